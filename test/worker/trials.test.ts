import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { edits, learn, pending, post, safeEdits } from "../support/edits.ts";
import { api, cron, messageWith, model, request } from "../support/worker.ts";

const DAY = 86_400_000;
const WORDS = Array.from({ length: 20 }, (_, n) => `w${n}`);
const promptOf = (skill, options = {}) => api("GET", `/skills/${skill}/prompt`, undefined, options);
const trialOf = async (skill) => api("GET", `/trials/${(await api("GET", `/trials?skill=${skill}`)).items[0].id}`);

async function versionsServed(skill, options = {}) {
  const served = new Set();
  for (let n = 0; n < 40; n++) served.add((await promptOf(skill, options)).version);
  return [...served].sort();
}

/** Sends finals as an app would, until the trial ends. `wordsChanged` says how much a version's drafts are edited. */
async function sendFinals(skill, wordsChanged, most = 200) {
  for (let n = 0; n < most; n++) {
    const { version, assignment } = await promptOf(skill);
    if (!assignment.includes(".")) return;
    const { id } = await api("POST", "/drafts", { skill, assignment, author: `a${n % 2}`, ai_draft: WORDS.join(" ") });
    const human_final = WORDS.map((word, at) => (at < wordsChanged(version) + (n % 3) ? `x${n}` : word)).join(" ");
    await api("POST", `/drafts/${id}/final`, { human_final, feedback_rating: version === 1 ? 2 : 4 });
  }
}

/** A skill whose version 2 was learned from drafts that carried their assignment. */
async function learned(skill, settings = {}) {
  await api("PUT", `/skills/${skill}`, { content: "Be kind.\n" });
  await api("PATCH", `/skills/${skill}/settings`, settings);
  await post(safeEdits(skill, { assignment: (await promptOf(skill)).assignment }));
  await learn(skill);
}

async function byHand(skill, trial = {}) {
  for (const content of ["First.\n", "Second.\n"]) await api("PUT", `/skills/${skill}`, { content });
  return api("POST", `/skills/${skill}/trials`, { control: 1, candidate: 2, ...trial });
}

beforeEach(() => {
  env.ANTHROPIC_API_KEY = "";
});

describe("an automatic version", () => {
  it("is kept when people edit it less, with the interval and the figures beside it", async () => {
    await learned("better");
    expect(await versionsServed("better")).toEqual([1, 2]);
    await sendFinals("better", (version) => (version === 2 ? 2 : 8));
    const trial = await trialOf("better");
    expect(trial).toMatchObject({
      status: "kept",
      arms: { control: { rating: 2 }, candidate: { rating: 4, abandoned_share: 0 } },
    });
    expect(trial.effect.interval[0]).toBeLessThan(trial.effect.ratio);
    expect(trial.effect.interval[1]).toBeLessThanOrEqual(1);
    expect(await versionsServed("better")).toEqual([2]);
    await messageWith("better: trial of version 2", "95% interval");
  });

  it("is undone when people edit it more, and its rule is not proposed again", async () => {
    await learned("worse");
    await sendFinals("worse", (version) => (version === 2 ? 8 : 2));
    expect((await trialOf("worse")).status).toBe("rolled_back");
    expect(await api("GET", "/skills/worse")).toMatchObject({ version: 3, source: "rollback", content: "Be kind.\n" });
    expect((await learn("worse")).known_patterns).toContainEqual(expect.objectContaining({ status: "rejected" }));
  });

  it("starts no trial where drafts carry no assignment, or the skill opts out", async () => {
    await learned("opted-out", { trials: false });
    await api("PUT", "/skills/plain", { content: "Be kind.\n" });
    await post(safeEdits("plain", { version: 1 }));
    await learn("plain");
    for (const skill of ["opted-out", "plain"]) expect(await versionsServed(skill)).toEqual([2]);
  });

  it("is always served to an app that ignores assignments", async () => {
    const { key } = await api("POST", "/keys", { name: "old app" });
    await api("POST", "/drafts", { skill: "mixed", ai_draft: "No assignment" }, { key });
    await learned("mixed");
    expect(await versionsServed("mixed")).toEqual([1, 2]);
    expect(await versionsServed("mixed", { key })).toEqual([2]);
  });

  it("waits for the running trial, and then gets its own", async () => {
    await learned("queue");
    await post(edits("queue", "purchase", "buy", { assignment: "v2" }));
    expect((await learn("queue")).patterns).toMatchObject([{ outcome: "held" }]);
    expect((await api("GET", "/skills/queue")).version).toBe(2);
    await api("POST", `/trials/${(await trialOf("queue")).id}/stop`);
    expect(await api("GET", "/skills/queue")).toMatchObject({
      version: 3,
      content: expect.stringContaining("purchase"),
    });
    expect(await trialOf("queue")).toMatchObject({ status: "running", control: 2, candidate: 3 });
  });

  it("keeps its turn when a person's edit ends the trial and a learn job comes before the cron", async () => {
    await learned("turn");
    await post(edits("turn", "purchase", "buy", { assignment: "v2" }));
    await learn("turn");
    await api("PUT", "/skills/turn", { content: "Be warm.\n" });
    await post(edits("turn", "assist", "help", { assignment: "v3" }));
    expect((await learn("turn")).patterns).toMatchObject([{ outcome: "held" }]);
    expect((await api("GET", "/skills/turn")).content).toContain("purchase");
  });

  it("needs review if the skill has come to contradict it while it waited", async () => {
    await learned("overtaken");
    await post(edits("overtaken", "purchase", "buy"));
    const [{ proposal_id }] = (await learn("overtaken")).patterns;
    await api("PUT", "/skills/overtaken", { content: 'Always write "purchase" instead of "buy".\n' });
    await cron();
    expect(await api("GET", `/proposals/${proposal_id}`)).toMatchObject({
      status: "pending",
      reasons: [{ code: "contradiction" }],
    });
    await messageWith("overtaken: approve");
  });
});

describe("a manual trial", () => {
  it("only proposes to revert a person's version", async () => {
    const { id } = await byHand("own");
    expect((await request("POST", "/skills/own/trials", { control: 2, candidate: 1 })).status).toBe(409);
    await sendFinals("own", (version) => (version === 2 ? 8 : 2));
    expect((await api("GET", `/trials/${id}`)).status).toBe("rolled_back");
    expect(await versionsServed("own")).toEqual([2]);

    const [proposal] = (await api("GET", "/proposals?skill=own&status=pending")).items;
    await api("POST", `/proposals/${proposal.id}/approve`);
    expect(await api("GET", "/skills/own")).toMatchObject({ content: "First.\n", source: "rollback" });
  });

  it.each([
    ["edited", (skill) => api("PUT", `/skills/${skill}`, { content: "Third.\n" }), 3],
    ["rolled-back", (skill) => api("POST", `/skills/${skill}/rollback`, { version: 2 }), 2],
  ])("ends when the skill is %s, and no other starts", async (skill, change, live) => {
    await byHand(skill);
    await change(skill);
    expect((await api("GET", `/trials?skill=${skill}`)).items).toMatchObject([{ status: "inconclusive" }]);
    expect(await versionsServed(skill)).toEqual([live]);
    await messageWith(`${skill}: trial`, "Apps then got the live version by default");
  });

  it("leaves out an app that ignores assignments", async () => {
    const { key } = await api("POST", "/keys", { name: "older app" });
    await api("PUT", "/skills/apart", { content: "First.\n" });
    await api("POST", "/drafts", { skill: "apart", ai_draft: "No assignment" }, { key });
    await api("POST", "/drafts", { skill: "apart", ai_draft: "Assigned", assignment: "v1" });
    await byHand("apart");
    expect(await versionsServed("apart")).toEqual([1, 2]);
    expect(await versionsServed("apart", { key })).toEqual([2]);
  });

  it("undoes an automatic version that loses it, and spares their later edit", async () => {
    await learned("spared", { trials: false });
    const { content } = await api("GET", "/skills/spared");
    await api("PUT", "/skills/spared", { content: content.replace("kind", "brief") });
    await api("POST", "/skills/spared/trials", { control: 1, candidate: 2 });
    await sendFinals("spared", (version) => (version === 2 ? 8 : 2));
    expect((await promptOf("spared")).prompt).toMatch(/^Be brief(?!.*utilize)/s);
  });

  it("does not say that a loser was undone if its rule was reworded in the text", async () => {
    await learned("reworded", { trials: false });
    const { content } = await api("GET", "/skills/reworded");
    await api("PUT", "/skills/reworded", { content: content.replace("Write", "Please write") });
    await api("POST", "/skills/reworded/trials", { control: 1, candidate: 2 });
    await sendFinals("reworded", (version) => (version === 2 ? 8 : 2));
    expect((await trialOf("reworded")).reason).toContain("Version 2 could not be undone");
  });

  it("asks, with the true reason, where several automatic versions lose together", async () => {
    await learned("several", { trials: false });
    await post(edits("several", "purchase", "buy"));
    await learn("several");
    await api("POST", "/skills/several/trials", { control: 1, candidate: 3 });
    await sendFinals("several", (version) => (version === 3 ? 8 : 2));
    expect(await pending("several")).toMatchObject([{ reasons: [{ code: "several_changes" }] }]);
  });

  it("is inconclusive after its finals or its days", async () => {
    await byHand("alike", { max_finals: 20 });
    await sendFinals("alike", () => 4, 20);
    expect((await trialOf("alike")).status).toBe("inconclusive");

    await byHand("idle");
    await cron(Date.now() + 27 * DAY);
    expect((await trialOf("idle")).status).toBe("running");
    await cron(Date.now() + 29 * DAY);
    expect((await trialOf("idle")).status).toBe("inconclusive");
  });

  it("has generate pick an arm, and record the version that was used", async () => {
    env.ANTHROPIC_API_KEY = "test-model-key";
    model.respond = ({ system }) => system;
    await byHand("written");
    const seen = new Set();
    for (let n = 0; n < 30; n++) {
      const { version, ai_draft } = await api("POST", "/skills/written/generate", { input: "Go" });
      seen.add(`${version} ${ai_draft.trim()}`);
    }
    expect([...seen].sort()).toEqual(["1 First.", "2 Second."]);
  });
});

import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { calls, fromModel, scriptAnalyst } from "../support/analyst.ts";
import { open } from "../support/dashboard.ts";
import { learn, post, safeEdits } from "../support/edits.ts";
import { api, cron, finish, request } from "../support/worker.ts";

const DAY = 86_400_000;
let skill = "";
let count = 0;
const textOf = (n) => `Pursuant to your enquiry, parcel ${"ABCDEFGH"[n]} left today.`;
const commented = (comments, more = (_n) => ({})) =>
  comments.map((feedback_comment, n) => ({
    id: `${skill}-${n}`,
    skill,
    ai_draft: textOf(n),
    feedback_comment,
    ...more(n),
  }));
const SAME = Array(4).fill("Too formal");
const send = (id, feedback, options = {}) => request("POST", `/drafts/${id}/feedback`, feedback, options);

beforeEach(async () => {
  skill = `feedback-${++count}`;
  env.ANTHROPIC_API_KEY = "";
  await api("PUT", `/skills/${skill}`, { content: "Write replies.\n" });
});

describe("POST /drafts/{id}/feedback", () => {
  it("stores feedback without a final, keeps a field that is left out, and survives a final and a late retry", async () => {
    const [draft] = commented(["Stiff"]);
    await post(draft);
    expect((await send(draft.id, { feedback_rating: 2 })).body).toMatchObject({
      ...{ feedback_rating: 2, feedback_comment: "Stiff" },
      ...{ human_final: null, edit_ratio: null, finalized_at: null },
    });
    expect((await api("GET", `/skills/${skill}/trend`)).versions).toEqual([]);
    await send(draft.id, { feedback_comment: "Cold" });
    await post(draft);
    const final = await api("POST", `/drafts/${draft.id}/final`, { human_final: "Sent." });
    expect(final).toMatchObject({ feedback_rating: 2, feedback_comment: "Cold" });
    await send(draft.id, { feedback_rating: 4 });
    expect((await api("GET", `/skills/${skill}/trend`)).versions).toMatchObject([{ finals: 1, rating: 4 }]);
  });

  it("refuses empty feedback, an unknown draft and another skill's key", async () => {
    const keyFor = async (name) => (await api("POST", "/keys", { name: "app", skills: [name] })).key;
    const { id } = await api("POST", "/drafts", commented([null])[0], { key: await keyFor(skill) });
    const answers = [
      await send(id, {}),
      await send(id, { feedback_comment: " " }),
      await send(id, { feedback_rating: 6 }),
      await send("nowhere", { feedback_rating: 1 }),
      await send(id, { feedback_rating: 1 }, { key: await keyFor("other") }),
      await send(id, { feedback_rating: 1 }, { key: await keyFor(skill) }),
    ];
    expect(answers.map(({ status }) => status)).toEqual([422, 422, 422, 404, 403, 200]);
  });

  it("is new evidence once, and a retry is not", async () => {
    await post(commented([null, null, null]));
    for (const n of [0, 1, 2]) await send(`${skill}-${n}`, { feedback_rating: 3 });
    expect(await learn(skill)).toMatchObject({ status: "analysed", finals: 0 });
    await send(`${skill}-0`, { feedback_rating: 3 });
    expect((await learn(skill)).status).toBe("skipped");
    await send(`${skill}-0`, { feedback_rating: 1 });
    expect((await learn(skill)).status).toBe("analysed");
  });
});

describe("without a model", () => {
  it.each([
    ["no final", () => ({})],
    ["an unedited final", (n) => ({ human_final: textOf(n) })],
    ["an empty final", () => ({ human_final: "" })],
  ])("similar comments on drafts with %s make one proposal", async (_, more) => {
    await post(commented(["Too formal", "too formal!", "Way too formal", "Too informal", "Wrong parcel"], more));
    const { patterns } = await learn(skill);
    expect(patterns).toMatchObject([
      { rule: expect.stringContaining('"Too formal"'), basis: "feedback", followed: 3, outcome: "proposed" },
    ]);
    expect((await api("GET", `/proposals/${patterns[0].proposal_id}`)).evidence).toMatchObject({
      figures: "Seen in the comments or ratings of 3 drafts.",
      examples: [],
      comments: expect.arrayContaining([{ draft_id: `${skill}-2`, comment: "Way too formal" }]),
    });
    const { html } = await open(`/proposals/${patterns[0].proposal_id}`);
    expect(html).toContain("<q>Way too formal</q>");
    expect(html).not.toContain("Supporting edits");
  });

  it("does not ask again when the comment's wording drifts", async () => {
    await post(commented(Array(3).fill("Way too formal")));
    await api("POST", `/proposals/${(await learn(skill)).patterns[0].proposal_id}/reject`, {});
    await post(commented(SAME, () => ({ id: null })));
    expect(await learn(skill)).toMatchObject({ patterns: [], known_patterns: [{ status: "rejected" }] });
  });

  it("proposes nothing from praise", async () => {
    await post(
      commented(Array(4).fill("great")),
      commented(SAME, () => ({ id: null, feedback_rating: 5 })),
    );
    expect(await learn(skill)).toMatchObject({ status: "analysed", patterns: [] });
  });

  it("proposes no second rule from a comment that explains an edit", async () => {
    await post(safeEdits(skill).map((draft, n) => ({ ...draft, feedback_comment: n < 3 ? "Jargon again" : null })));
    expect((await learn(skill)).patterns).toMatchObject([{ rule: expect.stringContaining("utilize") }]);
  });

  it("does not count a draft without a final as unedited", async () => {
    await post(safeEdits(skill), safeEdits(skill, { human_final: null, feedback_rating: 3 }));
    expect(await learn(skill)).toMatchObject({ finals: 8, patterns: [{ applies: 8, followed: 8 }] });
  });
});

describe("with a model", () => {
  const PATTERN = { rule: "Write as you would speak.", category: "tone" };
  function quoting(quote) {
    env.ANTHROPIC_API_KEY = "test-model-key";
    scriptAnalyst({ patterns: [PATTERN], mark: ({ draft }) => ({ draft, followed: [{ pattern: 1, quote }] }) });
  }

  it("puts its pattern in place of the repeated comment, and never checks it as if it could be safe", async () => {
    quoting("Too formal");
    await post(commented(SAME));
    expect((await learn(skill)).patterns).toMatchObject([
      { ...PATTERN, basis: "feedback", followed: 4, merged_keys: ["feedback:too formal"], outcome: "proposed" },
    ]);
    expect(calls("changes_meaning")).toEqual([]);
  });

  it.each([
    ["comments in different words", ["So stiff", "A stiff opening", "Sounds stiff to me"], null, "stiff", 1],
    ["a false quote", ["So stiff", "A stiff opening", "Sounds stiff to me"], null, "pompous", 0],
    ["low ratings", [null, null, null], 1, "Pursuant to", 1],
    ["fair ratings", [null, null, null], 3, "Pursuant to", 0],
  ])("counts %s", async (_, comments, feedback_rating, quote, expected) => {
    quoting(quote);
    await post(commented(comments, () => ({ feedback_rating })));
    expect(fromModel(await learn(skill))).toHaveLength(expected);
  });

  it("forgets near misses when a draft that the model read is deleted", async () => {
    quoting("nothing like it");
    await post(commented(["So stiff", "A cold opening", "Pompous"]));
    const job = await finish(await api("POST", `/skills/${skill}/learn`));
    expect(job.result.near_misses).toMatchObject([{ draft_ids: [] }]);
    await api("DELETE", `/drafts/${skill}-0`);
    await expect.poll(async () => (await api("GET", `/jobs/${job.id}`)).result.near_misses).toEqual([]);
  });
});

it("erases a comment with its draft, and the pending rule that quotes it", async () => {
  await post(commented(SAME, () => ({ author: "leaver" })));
  const job = await finish(await api("POST", `/skills/${skill}/learn`));
  expect(JSON.stringify(job)).toContain("Too formal");
  await finish(await api("POST", "/erasures", { author: "leaver" }));
  const left = [await api("GET", `/jobs/${job.id}`), await api("GET", `/proposals?skill=${skill}`)];
  expect(JSON.stringify(left)).not.toMatch(/too formal/i);
});

it("is picked up by the weekly pass, and dropped by retention", async () => {
  await post(commented(SAME));
  await cron(Date.now() + 8 * DAY);
  const proposals = async () => (await api("GET", `/proposals?skill=${skill}`)).items;
  await expect.poll(proposals, { timeout: 20_000 }).toMatchObject([{ evidence: { comments: { length: 4 } } }]);

  env.RETENTION_DAYS = "1";
  await cron(Date.now() + 9 * DAY);
  await expect.poll(proposals, { timeout: 20_000 }).toEqual([]);
  expect((await send(`${skill}-0`, { feedback_rating: 1 })).status).toBe(409);
});

import { env } from "cloudflare:workers";
import { describe, expect, it, vi } from "vitest";
import { isSkillListColumn, readSchema } from "../../src/features/rename/references.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { startJob } from "../../src/platform/jobs/jobs.ts";
import { fairBallot, isBallot } from "../support/arena.ts";
import { tablesContaining } from "../support/backup.ts";
import { fill, withoutModelKey } from "../support/dashboard.ts";
import { learn, post, promptOf, riskyEdits, safeEdits } from "../support/edits.ts";
import { addJobKind } from "../support/jobs.ts";
import { change, EVALS, optimizeReplies } from "../support/optimize.ts";
import { answer, ask, rated, script, vague } from "../support/tasks.ts";
import { api, finish, model, request } from "../support/worker.ts";

const rename = (from, name) => api("POST", `/skills/${from}/rename`, { name });
const statusOf = async (...call) => (await request(...call)).status;
const skillNames = async () => (await api("GET", "/skills")).items.map(({ name }) => name);

/** A skill with something in most tables, an undone version and a running trial. */
async function furnish(name) {
  withoutModelKey();
  const path = `/skills/${name}`;
  await api("PUT", path, { content: "Secret recipe.\n" });
  await api("PUT", `${path}?layer=ana`, { content: "Be brief.\n" });
  await post(safeEdits(name), riskyEdits(name));
  await learn(name);
  await api("POST", `${path}/versions/2/undo`);
  await api("POST", `${path}/trials`, { control: 2, candidate: 3 });
  await api("PUT", `${path}/labels/production`, { version: 1 });
  await api("PUT", `${path}/checklist`, EVALS.checklist);
  await api("PUT", `${path}/cases`, { cases: EVALS.cases });
  await api("PUT", `${path}/champion`, { output: "Secret champion", axes: ["clarity"] });
  await api("PATCH", `${path}/settings`, { window_days: 9 });
  await api("POST", "/finals", { skill: name, human_final: "Secret words that match no draft at all." });
  await api("PUT", "/schedule", { skills: [name], hours: [3] });
  const key = await api("POST", "/keys", { name: "app", skills: [name] });
  for (const query of ["", "label=production"]) await api("GET", `${path}/prompt?${query}`, undefined, key);
  return key;
}

async function stateOf(name) {
  const parts = ["", "/versions", "/layers", "/labels", "/label-history", "/trend", "/rules", "/cases", "/champion"];
  const paths = [
    ...[...parts, "/settings"].map((part) => `/skills/${name}${part}`),
    ...["drafts", "proposals", "trials", "jobs"].map((list) => `/${list}?skill=${name}`),
  ];
  const responses = [];
  for (const path of paths) responses.push(await api("GET", path));
  return JSON.parse(JSON.stringify(responses).replaceAll(`"${name}"`, '"NAME"'));
}

it("covers every column that names a skill", async () => {
  const uncovered = [...(await readSchema(env.DB))].flatMap(([table, columns]) =>
    columns
      .filter((name) => /skill/.test(name) && name !== "skill" && !isSkillListColumn(name))
      .map((name) => `${table}.${name}`),
  );
  expect(uncovered).toEqual(["skill_axes.skill_type"]);
});

it("renames everything, leaves a similar name alone, and frees the old name", async () => {
  const key = await furnish("alpha");
  await api("PUT", "/skills/alpha-2", { content: "Other." });
  const before = await stateOf("alpha");

  expect(await rename("alpha", "омега")).toMatchObject({ renamed_to: "омега", finished: true, is_merge: false });
  expect(await stateOf("омега")).toEqual(before);
  expect(await tablesContaining('"skill":"alpha"')).toEqual([]);
  expect((await api("GET", "/skills/омега/prompt", undefined, key)).assignment).toContain("trial");
  expect((await api("GET", "/schedule")).skills).toEqual(["омега"]);
  expect(await promptOf("alpha-2")).toBe("Other.");
  expect((await request("GET", "/skills/alpha/prompt")).body).toMatchObject({
    status: 404,
    detail: expect.stringContaining('renamed to "омега"'),
  });

  // The new skill gets the same version numbers, undo and automatic trial, none of which may collide with the old ones.
  await furnish("alpha");
  expect(await statusOf("GET", "/skills/alpha/prompt", undefined, key)).toBe(403);
  expect(await statusOf("GET", "/former-names/alpha")).toBe(404);
  expect(await statusOf("POST", "/skills/alpha/rename", { name: "омега" })).toBe(409);
  for (const name of ["alpha", "омега"]) await api("DELETE", `/skills/${name}`);
});

it("deletes everything, and a new skill with that name starts empty", async () => {
  const key = await furnish("gamma");
  const twin = { skill: "gamma", ai_draft: "Secret offer, for you alone, until Friday." };
  await post([twin, twin]);
  expect(await api("POST", "/finals", { human_final: twin.ai_draft })).toEqual({ draft_id: null });
  expect(await api("DELETE", "/skills/gamma")).toMatchObject({ renamed_to: null, finished: true });
  expect(await tablesContaining("Secret")).toEqual([]);
  // Only the record of the deletion names it.
  expect(await tablesContaining("gamma")).toEqual(["former_names", "jobs"]);
  expect([await statusOf("DELETE", "/skills/gamma"), await statusOf("GET", "/schedule")]).toEqual([404, 404]);

  await api("POST", "/drafts", { skill: "gamma", ai_draft: "Hi" });
  expect(await skillNames()).toContain("gamma");
  expect((await api("PUT", "/skills/gamma", { content: "New." })).version).toBe(1);
  for (const query of ["author=ana", "version=1"]) expect(await promptOf("gamma", query)).toBe("New.");
  for (const part of ["prompt?label=production", "champion"]) {
    expect(await statusOf("GET", `/skills/gamma/${part}`)).toBe(404);
  }
  expect(await statusOf("GET", "/skills/gamma/prompt", undefined, key)).toBe(403);
});

it("moves more drafts than fit in one step", async () => {
  const drafts = Array.from({ length: 600 }, () => ({ skill: "large", ai_draft: "a b", human_final: "a c" }));
  for (let batch = 0; batch < 2; batch++) await api("POST", "/drafts/batch", { drafts });
  await rename("large", "larger");
  const counts = await env.DB.prepare("select count(*) as count from drafts where skill = 'larger'").first();
  expect([counts.count, (await api("GET", "/skills/larger/trend")).weeks.at(-1).finals]).toEqual([1200, 1200]);
  await api("DELETE", "/skills/larger");
  expect((await api("GET", "/drafts?skill=larger")).items).toEqual([]);
});

it("continues a rename that was stopped, and holds back an erasure until it has finished", async () => {
  await api("PUT", "/skills/halted", { content: "Write." });
  await api("POST", "/drafts", { skill: "halted", author: "kim", ai_draft: "Private" });
  let isOpen = false;
  const blocker = addJobKind("blocker", (job) => job.step("work", () => vi.waitUntil(() => isOpen, 10_000)));
  const blocking = await startJob(servicesOf(env), blocker, { skill: "halted", input: {} });
  const stopped = request("POST", "/skills/halted/rename", { name: "resumed" });
  const { job_id } = await vi.waitUntil(() =>
    env.DB.prepare("select * from former_names where status = 'moving'").first(),
  );
  await api("POST", `/jobs/${job_id}/cancel`);
  expect((await stopped).status).toBe(409);
  expect(await promptOf("halted")).toBe("Write.");

  const renaming = rename("halted", "resumed");
  await vi.waitUntil(async () => (await api("GET", `/jobs/${job_id}`)).status !== "cancelled");
  const erasure = await api("POST", "/erasures", { author: "kim", skill: "halted" });
  isOpen = true;
  expect(await renaming).toMatchObject({ job_id, finished: true });
  expect((await finish(erasure)).result.drafts).toBe(1);
  expect(await finish(blocking)).toMatchObject({ status: "done", skill: "resumed" });
});

it("stores the drafts and finals that were on their way during a rename under the new name", async () => {
  await api("PUT", "/skills/before", { content: "Write." });
  const key = await api("POST", "/keys", { name: "late", skills: ["before"] });
  let isOpen = false;
  model.respond = () => vi.waitUntil(() => isOpen, { timeout: 10_000, interval: 10 }).then(() => "Paid for.");
  const generating = api("POST", "/skills/before/generate", { input: "Hi" }, key);
  await vi.waitUntil(() => model.requests.length > 0);
  await rename("before", "after");
  isOpen = true;
  expect(await generating).toMatchObject({ skill: "after", version: 1, ai_draft: "Paid for." });

  for (const [ai_draft, sender] of [
    ["It ships today.", key],
    ["Your refund is coming.", {}],
  ]) {
    const { id } = await api("POST", "/drafts", { skill: "before", version: 1, ai_draft }, sender);
    expect(await api("POST", "/finals", { skill: "before", human_final: ai_draft }, sender)).toEqual({ draft_id: id });
    expect(await api("GET", `/drafts/${id}`)).toMatchObject({ skill: "after", version: 1 });
  }
  expect(await skillNames()).not.toContain("before");
  expect(await statusOf("POST", "/drafts", { skill: "before", version: 2, ai_draft: "Hi" })).toBe(422);
  const stranger = await api("POST", "/keys", { name: "stranger", skills: ["other"] });
  expect(await statusOf("POST", "/drafts", { skill: "before", ai_draft: "Hi" }, stranger)).toBe(403);
});

describe("a job", () => {
  it("that is in a model call continues under the new name, without repeating the call", async () => {
    await api("PUT", "/skills/duel", { content: "Write." });
    await api("PUT", "/skills/duel/champion", { output: "Reply q1", input: "Hi", axes: ["clarity"] });
    let isOpen = false;
    model.respond = async (call) => {
      await vi.waitUntil(() => isOpen, { timeout: 10_000, interval: 10 });
      return isBallot(call) ? fairBallot(call) : "Text";
    };
    const job = await api("POST", "/skills/duel/challenges", { output: "Reply q9", judges: 1 });
    await vi.waitUntil(() => model.requests.length > 0);
    const renaming = rename("duel", "contest");
    await vi.waitUntil(() => env.DB.prepare("select 1 from former_names where status = 'moving'").first());
    expect(await statusOf("PUT", "/skills/contest", { content: "Too early." })).toBe(409);
    expect(await statusOf("DELETE", "/skills/duel")).toBe(409);
    isOpen = true;
    await renaming;

    expect(await finish(job)).toMatchObject({ status: "done", skill: "contest" });
    expect((await api("GET", "/skills/contest/champion")).champion_output).toBe("Reply q9");
    expect((await api("GET", "/skills/contest/matches")).items).toHaveLength(1);
    expect(model.requests).toHaveLength(2);
    expect(await tablesContaining('"skill":"duel"')).toEqual([]);
  });

  it("that waits for a measurement proposes to the renamed skill", async () => {
    await api("PUT", "/skills/slow", { content: "Be kind.\n" });
    model.respond = optimizeReplies([change("- Fast.")]);
    let job = await finish(await api("POST", "/skills/slow/optimize", { rounds: 1, metric: { direction: "higher" } }));
    await rename("slow", "fast");
    for (; job.status === "waiting"; job = await finish(job)) {
      const { key, content } = await api("GET", `/jobs/${job.id}/candidate`);
      await api("POST", `/jobs/${job.id}/measurements`, { key, value: content.includes("Fast") ? 2 : 1 });
    }
    expect((await api("GET", `/proposals/${job.result.proposal.id}`)).skill).toBe("fast");
  });

  it("of a task stores its draft under the new name, and is deleted with the skill", async () => {
    await api("PUT", "/skills/memo", { content: "Be memorable." });
    script({ interview: vague("When?") });
    const [first, second] = [await ask(undefined, { skill: "memo" }), await ask(undefined, { skill: "memo" })];
    await rename("memo", "note");
    script({ interview: rated(1) });
    expect((await answer(first, "Friday")).status).toBe("done");
    expect((await api("GET", "/drafts?skill=note")).items).toHaveLength(1);

    await api("DELETE", "/skills/note");
    expect(await statusOf("GET", `/tasks/${second.id}`)).toBe(404);
    expect((await env.JOBS.getByName(`job:${second.id}`).dump("", 0)).entries).toEqual([]);
    expect((await api("GET", "/spend")).jobs.spent_usd).toBeGreaterThan(0);
    expect(await api("GET", "/former-names/memo")).toEqual({ name: "memo", renamed_to: null });
  });

  it("that is asleep does not wake up after its skill is deleted", async () => {
    await api("PUT", "/skills/doomed", { content: "Write." });
    const sleeper = addJobKind("sleeper", (job) => job.sleep("nap", 60_000));
    const { id } = await startJob(servicesOf(env), sleeper, { skill: "doomed", input: {} });
    await api("DELETE", "/skills/doomed");
    expect(await statusOf("GET", `/jobs/${id}`)).toBe(404);
    expect(await env.JOBS.getByName("skill:doomed").isIdle()).toBe(true);
  });
});

describe("a mistyped name", () => {
  it("disappears with its last draft, unless someone has set something up under it", async () => {
    await post(
      ["a", "b"].map((id) => ({ id, skill: "emial", ai_draft: "Hi" })),
      ["erased", "configured"].map((skill) => ({ skill, author: "zed", ai_draft: "Hi" })),
    );
    await api("PATCH", "/skills/configured/settings", { model_analysis: false });
    await api("DELETE", "/drafts/a");
    expect(await skillNames()).toContain("emial");
    await api("DELETE", "/drafts/b");
    await finish(await api("POST", "/erasures", { author: "zed" }));
    expect((await skillNames()).filter((name) => /emial|erased|configured/.test(name))).toEqual(["configured"]);
  });

  it("gives up its drafts but not its learned version, unless a person has pinned that", async () => {
    withoutModelKey();
    await api("PUT", "/skills/answer", { content: "Write." });
    await post(safeEdits("anwser"));
    await learn("anwser");
    await api("PUT", "/skills/anwser/labels/production", { version: 1 });
    expect(await statusOf("POST", "/skills/anwser/rename", { name: "answer" })).toBe(409);
    await api("DELETE", "/skills/anwser/labels/production");

    expect((await rename("anwser", "answer")).is_merge).toBe(true);
    expect(await skillNames()).not.toContain("anwser");
    expect(await promptOf("answer")).toBe("Write.");
    expect((await api("GET", "/skills/answer/label-history")).items).toEqual([]);
    await learn("answer");
    expect((await api("GET", "/skills/answer")).version).toBe(2);
  });

  it("gives its drafts to the right skill, but not its keys", async () => {
    await api("PUT", "/skills/reply", { content: "Write." });
    await post(safeEdits("reply"), safeEdits("relpy"));
    const key = await api("POST", "/keys", { name: "typo", skills: ["relpy"] });
    expect((await rename("relpy", "reply")).is_merge).toBe(true);
    expect(await skillNames()).not.toContain("relpy");
    expect((await api("GET", "/skills/reply/trend")).weeks.at(-1).finals).toBe(16);
    expect(await statusOf("GET", "/skills/reply/prompt", undefined, key)).toBe(403);
  });
});

it("renames in the dashboard, and deletes there only once the name is typed", async () => {
  await api("PUT", "/skills/page", { content: "Write." });
  expect((await fill("/skills/page/settings", { intent: "rename", name: "sheet" })).to).toBe("/skills/sheet");
  expect((await fill("/skills/sheet/settings", { intent: "delete", confirmation: "yes" })).status).toBe(422);
  expect((await fill("/skills/sheet/settings", { intent: "delete", confirmation: "sheet" })).to).toBe("/");
  expect(await skillNames()).not.toContain("sheet");
});

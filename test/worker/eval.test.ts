import { env } from "cloudflare:workers";
import { expect, it } from "vitest";
import { tablesContaining } from "../support/backup.ts";
import { open, submit } from "../support/dashboard.ts";
import { CHAT_HOSTS } from "../support/fake-chat.ts";
import { apiError } from "../support/fake-model.ts";
import { CONTENT, newSkill, optimizeReplies, RULE, roleOf } from "../support/optimize.ts";
import { api, finish, model, request } from "../support/worker.ts";

const GOOD = `${CONTENT}${RULE}\n`;
const checklist = { items: [{ id: "step", question: "Does it end with a next step?" }] };
const casesFor = (topic, length = 8) => Array.from({ length }, (_, n) => ({ id: `c${n}`, input: `${topic} ${n}` }));
const evaluate = async (skill, body) => finish(await api("POST", `/skills/${skill}/eval`, { checklist, ...body }));

async function callsDuring(work) {
  const before = model.requests.length;
  await work();
  return model.requests.slice(before).map(roleOf);
}

it("scores versions, finds a regression, pays only for what changed, and keeps a history", async () => {
  model.respond = optimizeReplies();
  const skill = await newSkill(GOOD);
  const cases = casesFor("Refund");
  const first = await evaluate(skill, { cases, min_score: 1 });
  expect(first.result).toMatchObject({
    verdict: "passed",
    version: 1,
    score: 1,
    checks: [{ id: "step", passed: 8, of: 8 }],
  });
  expect(first.result.interval.low).toBeLessThan(0.8);

  const second = await evaluate(skill, { cases, content: CONTENT, against: { version: 1 } });
  expect(second.result).toMatchObject({
    verdict: "regression",
    version: null,
    runs: { done: 16, cached: 8 },
    comparisons: [{ version: 1, verdict: "worse", change: -1 }],
  });
  expect((await api("GET", `/skills/${skill}`)).version).toBe(1);

  expect(await callsDuring(() => evaluate(skill, { cases, content: GOOD }))).toEqual([]);
  const reworded = { items: [{ id: "step", question: "Is there a next step?" }] };
  expect(await callsDuring(() => evaluate(skill, { cases, checklist: reworded }))).toEqual(Array(8).fill("judge"));
  const otherModel = { cases: cases.slice(0, 1), models: { execute: "claude-opus-4-6" } };
  expect(await callsDuring(() => evaluate(skill, otherModel))).toEqual(["write", "judge"]);

  const { items } = await api("GET", `/skills/${skill}/scores`);
  expect(items.map(({ version, score }) => [version, score]).slice(-3)).toEqual([
    [1, 1],
    [null, 0],
    [1, 1],
  ]);
  expect((await open(`/skills/${skill}/scores`)).html).toMatch(/Version 1.*1\.00.*Regression/s);
  // Only the first eval had a minimum score to pass.
  for (const path of [`/skills/${skill}/scores`, `/jobs?skill=${skill}`])
    expect((await open(path)).html.match(/>Passed</g)).toHaveLength(1);
  expect((await open(`/jobs/${second.id}`)).html).toMatch(/worse than version 1.*It just stops\./s);
  expect((await open(`/jobs/${second.id}/runs?case=c1&show=failing`)).html).toContain("Refund 1");
});

it("reuses nothing from a model of the same name at another address, or from whichever model is loaded", async () => {
  model.respond = () => "Thanks";
  const skill = await newSkill();
  const body = { checklist: { items: [{ id: "thanks", contains: "Thanks" }] }, cases: casesFor("Moved", 1) };
  const cachedRuns = async (execute) => (await evaluate(skill, { ...body, models: { execute } })).result.runs;
  env.LOCAL_MODEL_BASE_URL = CHAT_HOSTS.ollama.url;
  for (const cached of [0, 0]) expect(await cachedRuns("local/default")).toMatchObject({ cached, done: 1, failed: 0 });
  for (const cached of [0, 1]) expect(await cachedRuns()).toMatchObject({ cached, done: 1, failed: 0 });
  env.ANTHROPIC_BASE_URL = `${env.ANTHROPIC_BASE_URL}/other`;
  expect(await cachedRuns()).toMatchObject({ cached: 0 });
});

it("repeats a few cases until the comparison is settled, and sends no skill for without_skill", async () => {
  model.respond = ({ system }) => (system ? "No." : "Thanks");
  const mechanical = { items: [{ id: "thanks", contains: "Thanks" }] };
  const { result } = await evaluate(await newSkill(), {
    checklist: mechanical,
    cases: casesFor("Few", 3),
    without_skill: true,
  });
  expect(result).toMatchObject({ verdict: "regression", judge: null, comparisons: [{ score: 1, repeats: 2 }] });
});

it("gives no verdict if a call fails, and retries only that call next time", async () => {
  const skill = await newSkill(GOOD);
  const body = { cases: casesFor("Flaky", 3), min_score: 1 };
  const respond = optimizeReplies();
  model.respond = (call) =>
    roleOf(call) === "judge" && call.user.includes("Flaky 1") ? apiError(400, "No.") : respond(call);
  expect((await evaluate(skill, body)).result).toMatchObject({ verdict: "incomplete", score: 1, runs: { failed: 1 } });
  model.respond = respond;
  expect(await callsDuring(() => evaluate(skill, body))).toEqual(["judge"]);
});

it("has an agent run and judge without a model key, charges its cost, and refuses its checks to a text run", async () => {
  const skill = await newSkill();
  const body = {
    cases: casesFor("Agent", 2),
    checklist: { items: [...checklist.items, { id: "out", file: "a.txt" }] },
  };
  expect((await request("POST", `/skills/${skill}/eval`, body)).body.detail).toContain("--agent");

  env.ANTHROPIC_API_KEY = "";
  let job = await evaluate(skill, { ...body, agent: { name: "mine", fingerprint: "1" } });
  const post = (result) => request("POST", `/jobs/${job.id}/agent-results`, result);
  expect(job.waiting_for.requests).toMatchObject(
    [0, 1].map((n) => ({ role: "execute", prompt: `Agent ${n}`, checks: [{ id: "out" }] })),
  );
  const execution = {
    output: "Done",
    tool_calls: ["Bash: make"],
    checks: [{ id: "out", result: "FAIL", reason: "None." }],
  };
  for (const { key } of job.waiting_for.requests) {
    expect((await post({ key, execution, cost_usd: 0.25 })).status).toBe(202);
    expect((await post({ key, execution, cost_usd: 0.25 })).status).toBe(409);
  }
  for (const output of ["Not JSON", '{"items": [{"id": "step", "reason": "Yes.", "result": "PASS"}]}']) {
    job = await finish(job);
    expect(job.waiting_for.requests[1]).toMatchObject({ role: "judge", prompt: expect.stringContaining("Bash: make") });
    for (const { key } of job.waiting_for.requests) await post({ key, execution: { output } });
  }
  expect(await finish(job)).toMatchObject({ cost_usd: 0.5, result: { verdict: "passed", score: 0.5, judge: "agent" } });
});

it("erases the outputs of a case that came from an erased draft, and keeps the score", async () => {
  model.respond = ({ user }) => `About ${user}`;
  const skill = await newSkill();
  await api("POST", "/drafts", { skill, author: "zed", input: "Zanzibar parcel", ai_draft: "Hello." });
  const { items: cases } = await api("POST", `/skills/${skill}/cases/captured`, {});
  const job = await evaluate(skill, { cases, checklist: { items: [{ id: "short", words: { max: 1 } }] } });
  expect(await tablesContaining("Zanzibar")).toContain("eval_samples");
  await finish(await api("POST", "/erasures", { author: "zed" }));
  expect(await tablesContaining("Zanzibar")).toEqual([]);
  expect((await api("GET", `/jobs/${job.id}/eval-samples`)).items).toMatchObject([
    { score: 0, execution: null, results: [{ result: "FAIL" }] },
  ]);
});

it("optimises a skill that needs tools from the dashboard only if the person insists, and tells the editor", async () => {
  model.respond = optimizeReplies();
  const skill = await newSkill(`${CONTENT}Run \`git diff\` first.\n`);
  await api("PUT", `/skills/${skill}/checklist`, checklist);
  await api("PUT", `/skills/${skill}/cases`, casesFor("Commit", 2));
  const start = (more) => submit(`/skills/${skill}/improve`, { intent: "optimize", dry_run: "on", ...more });
  const runs = async () => (await api("GET", `/jobs?skill=${skill}`)).items;
  await start({});
  expect(await runs()).toEqual([]);
  await start({ as_text: "on" });
  await finish((await runs())[0]);
  expect(model.requests.find((call) => roleOf(call) === "edit").user).toContain("It has no tools");
});

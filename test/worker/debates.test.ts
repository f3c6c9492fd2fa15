import { env } from "cloudflare:workers";
import { expect, it, vi } from "vitest";
import { candidatesIn, fairBallot, isBallot, voteFor } from "../support/arena.ts";
import { tablesContaining } from "../support/backup.ts";
import { apiError } from "../support/fake-model.ts";
import { api, cron, finish, model, request } from "../support/worker.ts";

const TASK = "Should we move to Lisbon?";

function roleOf(seen) {
  if (isBallot(seen)) return "judge";
  if (seen.fields.includes("weaknesses")) return "critic";
  if (seen.user.includes("<critique>")) return "b";
  return seen.user.includes("<one-answer>") ? "ab" : "a";
}
const callsOf = (role) => model.requests.filter((seen) => roleOf(seen) === role);
const weaknesses = (...quotes) => ({
  weaknesses: quotes.map((quote, n) => ({
    quote,
    weakness: `Flaw ${n}`,
    severity: ["FATAL", "major", "MINOR"][n % 3],
  })),
});

/** B of round n has the quality `qualities[n - 1]`, against 5 for the first A and 0 for each AB. */
function script(qualities, changed = {}) {
  const roles = {
    a: () => "Text of A q5",
    critic: () => weaknesses("Text", "of", "Text of"),
    b: () => `Text of B${callsOf("b").length} q${qualities[callsOf("b").length - 1] ?? 0}`,
    ab: () => `Text of AB${callsOf("ab").length} q0`,
    judge: (seen) => fairBallot(seen),
    ...changed,
  };
  model.respond = (seen) => roles[roleOf(seen)](seen);
}
const debate = async (more = {}) => finish(await api("POST", "/debates", { task: TASK, ...more }));

it("shows each role only what it may see", async () => {
  script([6]);
  await debate({ rounds: 2 });
  const parts = { task: TASK, a: "Text of A q5", critique: "Flaw 0", b: "Text of B1", ab: "Text of AB1" };
  const seenBy = ({ text }) => Object.keys(parts).filter((part) => text.includes(parts[part]));
  expect(seenBy(callsOf("a")[0])).toEqual(["task"]);
  expect(seenBy(callsOf("critic")[0])).toEqual(["a"]);
  expect(seenBy(callsOf("b")[0])).toEqual(["task", "a", "critique"]);
  expect(seenBy(callsOf("ab")[0])).toEqual(["task", "a", "b"]);
  for (const judge of callsOf("judge").slice(0, 9)) expect(seenBy(judge)).toEqual(["task", "a", "b", "ab"]);
  expect(callsOf("judge")[0].user).toContain("- accuracy\n- completeness\n- reasoning\n- practical use");
  expect(seenBy(callsOf("critic")[1])).toEqual(["b"]);
  expect(model.requests.every(({ body }) => body.messages.length === 1)).toBe(true);
  expect(model.requests).toHaveLength(1 + 2 * (3 + 9));
});

it("stops when one text has won 3 rounds in a row, and keeps the lineage", async () => {
  script([1, 7]);
  const job = await debate();
  expect(job).toMatchObject({ status: "done", skill: null, budget_usd: 3 });
  expect(job.result).toMatchObject({
    stop_reason: "converged",
    output: "Text of B2 q7",
    leader: "2-B",
    consecutive_wins: 3,
  });
  expect(job.result.lineage).toMatchObject([
    { winner: "A", leader: "1-A", critique: [{ severity: "FATAL" }, { severity: "MAJOR" }, { severity: "MINOR" }] },
    { winner: "B", judges: ["B", "B", "B"], candidates: { A: "1-A", B: "2-B", AB: "2-AB" } },
    { winner: "A", candidates: { A: "2-B" } },
    { winner: "A" },
  ]);
  expect(Object.keys(job.result.texts)).toHaveLength(9);
});

it("reports oscillation", async () => {
  script([6, 7, 8, 9, 10, 11]);
  const { result } = await debate({ judges: 1 });
  expect(result).toMatchObject({
    stop_reason: "oscillation",
    leader: "5-B",
    message: expect.stringContaining("ambiguous"),
  });
});

it("keeps A without a win when the judges show position bias", async () => {
  script([9, 9, 9], { judge: ({ user }) => voteFor(candidatesIn(user)[0]) });
  expect((await debate({ rounds: 3 })).result).toMatchObject({
    stop_reason: "round_limit",
    leader: "1-A",
    consecutive_wins: 0,
  });
});

it("asks the critic again if fewer than 3 quotes are real, and passes on no made-up quote", async () => {
  script([], { critic: () => weaknesses("Text", "made up", ...(callsOf("critic").length > 1 ? ["of"] : [])) });
  const { result } = await debate({ rounds: 1 });
  expect(callsOf("critic")).toHaveLength(2);
  expect(result.lineage[0]).toMatchObject({
    critique: [{ quote: "Text" }, { quote: "of" }, { quote: null, weakness: "Flaw 1" }],
    note: expect.stringContaining("only 2"),
  });
  expect(callsOf("b")[0].user).not.toContain("made up");
});

it("notes a single quoted weakness in the singular", async () => {
  script([], { critic: () => weaknesses("Text", "made up", "made up") });
  expect((await debate({ rounds: 1 })).result.lineage[0].note).toContain("only 1 weakness with");
});

it("gives Author B the weaknesses even if the critic can quote nothing", async () => {
  script([], { critic: () => weaknesses("made up", "made up", "made up", "made up") });
  await debate({ rounds: 1 });
  expect(callsOf("b")[0].user).toContain("- FATAL: Flaw 0\n- MAJOR: Flaw 1\n- MINOR: Flaw 2\n</critique>");
});

it("drops a weakness with a made-up quote from a critique that is full without it", async () => {
  script([], { critic: () => weaknesses("made up", "Text", "of", "Text of") });
  expect((await debate({ rounds: 1 })).result.lineage[0]).toMatchObject({ critique: [{}, {}, {}], note: null });
  expect(callsOf("critic")).toHaveLength(1);
  expect(callsOf("b")[0].user).not.toContain("Flaw 0");
});

it("shows no stop reason once it is resumed with a higher budget", async () => {
  script([6], { b: () => `Text of B q6 ${"word ".repeat(1500)}` });
  const job = await debate({ budget_usd: 0.14 });
  expect(job.result.stop_reason).toBe("budget");
  model.respond = () => apiError(401, "invalid key");
  await api("POST", `/jobs/${job.id}/resume`, { budget_usd: 2 });
  expect(await finish(job)).toMatchObject({ status: "failed", result: { stop_reason: null, leader: "1-B" } });
});

it("stops at its budget with the leader so far, and resumes with a higher one", async () => {
  script([6], { b: () => `Text of B q${callsOf("b").length === 1 ? 6 : 0} ${"word ".repeat(1500)}` });
  const job = await debate({ budget_usd: 0.14 });
  expect(job).toMatchObject({ status: "done", result: { stop_reason: "budget", leader: "1-B" } });
  expect(job.cost_usd).toBeLessThanOrEqual(0.14);
  await api("POST", `/jobs/${job.id}/resume`);
  expect((await finish(job)).result.stop_reason).toBe("budget");

  await api("POST", `/jobs/${job.id}/resume`, { budget_usd: 2 });
  expect((await finish(job)).result).toMatchObject({ stop_reason: "converged", leader: "1-B" });
  expect(model.requests).toHaveLength(1 + 3 * (3 + 9));
});

it("shows the lineage while it runs, and keeps it when the ballots fail", async () => {
  let mayGoOn = false;
  const spoiled = (seen) => vi.waitUntil(() => mayGoOn, 10_000).then(() => fairBallot(seen, { quote: "made up" }));
  script([6], { judge: (seen) => (callsOf("b").length === 1 ? fairBallot(seen) : spoiled(seen)) });
  const job = await api("POST", "/debates", { task: TASK });
  await vi.waitUntil(() => callsOf("judge").length > 9, 10_000);
  const result = { stop_reason: null, leader: "1-B", lineage: [{ winner: "B" }] };
  expect(await api("GET", `/jobs/${job.id}`)).toMatchObject({ status: "running", result });
  mayGoOn = true;
  expect(await finish(job)).toMatchObject({
    status: "failed",
    error: expect.stringContaining("Too few valid"),
    result,
  });
});

it("loses its journal to retention when it has stopped on its budget, and keeps its result", async () => {
  script([6], { b: () => `Text of Gyre q6 ${"word ".repeat(1500)}` });
  const job = await debate({ budget_usd: 0.14 });
  expect([job.result.stop_reason, await tablesContaining("Gyre")]).toEqual(["budget", ["job", "jobs"]]);
  env.RETENTION_DAYS = "1";
  await cron(Date.now() + 2 * 86_400_000);
  await finish((await api("GET", "/jobs?kind=retention")).items[0]);
  expect(await tablesContaining("Gyre")).toEqual(["jobs"]);
  expect((await request("POST", `/jobs/${job.id}/resume`)).status).toBe(409);
  expect((await finish(job)).result).toEqual(job.result);
});

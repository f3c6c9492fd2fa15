import { runDurableObjectAlarm } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { servicesOf } from "../../src/platform/config/env.ts";
import { drafts } from "../../src/platform/db/schema/drafts.ts";
import { answerJob, startJob } from "../../src/platform/jobs/jobs.ts";
import { exportAll } from "../support/backup.ts";
import { apiError, interruptedStream, message, noResponse, overloaded } from "../support/fake-model.ts";
import { addJobKind } from "../support/jobs.ts";
import { api, crash, cron, finish, messageWith, model, request } from "../support/worker.ts";

const services = servicesOf(env);
const say = (user) => ({ purpose: "test", model: "claude-sonnet-4-6", user, maxTokens: 1000 });
const asked = () => model.requests.map(({ user }) => user);
const rooms = () => model.requests.map(({ body }) => body.max_tokens);
const resume = async ({ id }, body = {}) => finish(await api("POST", `/jobs/${id}/resume`, body));
const never = () => scheduler.wait(20_000);

/** Runs `work` as a job of a kind and a skill that are both called `name`. */
function start(name, work, more = {}) {
  return startJob(services, addJobKind(name, work), { skill: name, input: {}, ...more });
}

async function inTurn(job) {
  return [await job.ask("1", say("a")), await job.ask("2", say("b")), await job.ask("3", say("c"))];
}

it("repeats only the call in flight after a crash, and replays its steps", async () => {
  const draws = [];
  model.respond = ({ user }) => (asked().length === 2 ? never() : user.toUpperCase());
  const job = await start("crash", async (job) => {
    draws.push(await job.step("draw", Math.random));
    return inTurn(job);
  });
  await vi.waitUntil(() => asked().length === 2);
  await crash("crash");
  await cron(Date.now() + 3_600_000);

  expect(await finish(job)).toMatchObject({ status: "done", result: ["A", "B", "C"] });
  expect(asked()).toEqual(["a", "b", "b", "c"]);
  expect(draws).toEqual([draws[0], draws[0]]);
});

it("carries a long job and a large value over many alarms", async () => {
  const large = "한😀".repeat(700_000);
  let passes = 0;
  let runs = 0;
  const job = await start("long", async (job) => {
    passes += 1;
    const kept = await job.step("large", () => large);
    for (let step = 0; step < 300; step++) await job.step(`step:${step}`, () => ++runs);
    return kept === large;
  });
  expect((await finish(job)).result).toBe(true);
  expect({ passes, runs }).toEqual({ passes: 3, runs: 300 });
});

it("never spends past its budget, and uses most of it", async () => {
  model.respond = () => "word".repeat(500);
  const work = (job) => job.all(Array.from({ length: 40 }, (_, n) => job.tryAsk(`${n}`, say("x"))));
  const { result, cost_usd } = await finish(await start("budget", work, { budget_usd: 0.1 }));
  expect(cost_usd).toBeGreaterThan(0.08);
  expect(cost_usd).toBeLessThanOrEqual(0.1);
  expect(result.at(-1).failure.kind).toBe("over_budget");
});

it("counts interrupted replies against the budget", async () => {
  model.respond = () => interruptedStream("drop");
  const job = await finish(await start("broken", (job) => job.ask("1", say("a")), { budget_usd: 0.04 }));
  expect(job).toMatchObject({ status: "failed", error: expect.stringContaining("budget") });
  expect(asked()).toHaveLength(2);
  expect(job.cost_usd).toBeCloseTo(2 * 0.0153, 9);
});

it("charges the worst-case cost for a call that a crash interrupted, however cheap the earlier ones were", async () => {
  model.respond = () => (asked().length === 2 ? never() : "ok");
  const started = await start("cut-off", inTurn, { budget_usd: 0.03 });
  await vi.waitUntil(() => asked().length === 2);
  await crash("cut-off");
  await cron(Date.now() + 3_600_000);
  const job = await finish(started);
  expect(job).toMatchObject({ status: "failed", error: expect.stringContaining("budget") });
  expect(asked()).toEqual(["a", "b"]);
  expect(job.cost_usd).toBeGreaterThan(0.015);
  expect((await api("GET", `/spend/calls?job_id=${job.id}`)).items[0]).toMatchObject({ outcome: "abandoned" });
});

it("retries an unreadable reply once, and reports what both cost", async () => {
  const replies = ["?", '{"n": 1}', "?", "?"];
  model.respond = () => message(replies.shift());
  const call = { ...say("a"), schema: z.object({ n: z.number() }) };
  const work = async (job) => [await job.tryAsk("1", call), await job.tryAsk("2", call)];
  const { result, cost_usd } = await finish(await start("unreadable", work));
  expect(result).toMatchObject([{ value: { n: 1 } }, { failure: { kind: "unreadable" } }]);
  expect(rooms()).toEqual([1000, 1000, 1000, 1000]);
  expect(result[0].usage.cost_usd + result[1].usage.cost_usd).toBeCloseTo(cost_usd, 9);
});

it("retries a truncated reply with a higher token limit, which later calls do not inherit", async () => {
  model.respond = ({ user }) => (user === "a" ? "word".repeat(1500) : "ok");
  expect((await finish(await start("truncated", inTurn))).status).toBe("done");
  expect(rooms()).toEqual([1000, 2000, 1000, 1000]);
});

it("retries only within the budget, and resumes with the higher token limit", async () => {
  model.respond = () => "word".repeat(1500);
  const optional = await finish(await start("tight", (job) => job.tryAsk("1", say("a")), { budget_usd: 0.03 }));
  expect(optional.result.failure.kind).toBe("cut");
  const job = await finish(await start("tight", (job) => job.ask("1", say("a")), { budget_usd: 0.03 }));
  expect(job.error).toMatch(/cut short.*budget/);
  expect((await resume(job, { budget_usd: 1 })).status).toBe("done");
  expect(rooms()).toEqual([1000, 1000, 2000]);
});

it("does not pay again for a reply that was truncated at the maximum token limit", async () => {
  model.respond = () => message("Hi", { stop_reason: "max_tokens" });
  const job = await finish(await start("endless", (job) => job.ask("1", { ...say("a"), maxTokens: 32_000 })));
  expect(await resume(job)).toMatchObject({ status: "failed", error: expect.stringContaining("the model's maximum") });
  expect(rooms()).toEqual([32_000, 64_000]);
});

it("aborts a call that hangs before or in its reply on a cancel, runs the next job, and can resume", async () => {
  const hangs = { silent: noResponse, stalled: () => interruptedStream("hang") };
  const timesAsked = (name) => asked().filter((user) => user === name).length;
  model.respond = ({ user }) => (timesAsked(user) === 1 ? hangs[user]() : "ok");
  // Both run at once, since each waits out the grace period after a cancel.
  const checks = Object.keys(hangs).map(async (name) => {
    const work = (job) => job.tryAsk("1", say(name));
    const hung = await start(name, work);
    await vi.waitUntil(() => timesAsked(name) === 1, 10_000);
    const next = await start(name, work);
    expect((await api("POST", `/jobs/${hung.id}/cancel`)).status).toBe("cancelled");
    expect((await finish(next)).status).toBe("done");
    expect((await finish(hung)).cost_usd).toBeGreaterThan(0.015);
    expect((await resume(hung)).result.value).toBe("ok");
  });
  await Promise.all(checks);
});

it("creates every Durable Object in a region that the provider serves", async () => {
  const getByName = vi.spyOn(Object.getPrototypeOf(env.JOBS), "getByName");
  onTestFinished(() => getByName.mockRestore());
  model.respond = () => "ok";
  await api("PUT", "/skills/placed", { content: "Write." });
  await api("POST", "/skills/placed/generate", { input: "Go" });
  await finish(await start("placed", async () => 1, { skill: null }));
  await exportAll();
  const calls = getByName.mock.calls.filter(([name]) => name !== "courier");
  expect(new Set(calls.map(([name]) => name.split(":")[0]))).toEqual(new Set(["writer", "job", "skill"]));
  expect(new Set(calls.map(([, options]) => options?.locationHint))).toEqual(new Set(["enam"]));
});

it("retries an overload, and returns a refusal as missing data", async () => {
  model.respond = () => (asked().length < 4 ? overloaded() : message("", { stop_reason: "refusal" }));
  const { result } = await finish(await start("retry", (job) => job.tryAsk("1", say("a"))));
  expect(result.failure.kind).toBe("refused");
  expect(asked()).toHaveLength(4);
});

it("waits out a long retry-after through the alarm", async () => {
  model.respond = () =>
    asked().length === 1 ? apiError(429, "Slow down", { headers: { "retry-after": "120" } }) : "ok";
  const job = await start("patient", (job) => job.ask("1", say("a")));
  expect((await api("GET", `/jobs/${job.id}?wait=0.5`)).status).toBe("running");
  expect(asked()).toHaveLength(1);

  vi.setSystemTime(Date.now() + 121_000);
  await runDurableObjectAlarm(env.JOBS.getByName("skill:patient"));
  expect((await finish(job)).result).toBe("ok");
});

it("keeps a failed query's values out of the log", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const job = await start("discreet", (job) => job.db.insert(drafts).values({ id: "Frabjous" }));
  await vi.waitUntil(() => logged.mock.calls.length > 0, 10_000);
  await api("POST", `/jobs/${job.id}/cancel`);
  const log = logged.mock.calls.flat().join("\n");
  expect(log).toContain("NOT NULL constraint failed");
  expect(log).not.toContain("Frabjous");
});

it.each([
  ["a bad key", "denied", () => apiError(401, "invalid key"), "ANTHROPIC_API_KEY"],
  ["a dead provider", "dead", overloaded, "529"],
])("fails on %s with the cause, tells Telegram, and resumes", async (_what, name, reply, cause) => {
  model.respond = ({ user }) => (user === "0" ? "ok" : reply());
  const job = await start(name, async (job) => {
    for (let n = 0; n < 6; n++) await job.tryAsk(`${n}`, say(`${n}`));
  });
  expect(await finish(job)).toMatchObject({ status: "failed", error: expect.stringContaining(cause) });
  await messageWith(job.id, cause);

  model.respond = () => "ok";
  await api("POST", `/jobs/${job.id}/resume`);
  expect(await finish(job)).toMatchObject({ status: "done", error: null });
  expect(asked().filter((user) => user === "0")).toHaveLength(1);
});

it("keeps the call in flight on a cancel, and resumes from it", async () => {
  model.respond = async ({ user }) => {
    await scheduler.wait(200);
    return user;
  };
  const job = await start("cancel", inTurn);
  await vi.waitUntil(() => asked().length === 1, { interval: 5 });
  expect((await api("POST", `/jobs/${job.id}/cancel`)).status).toBe("cancelled");
  await scheduler.wait(500);
  expect(asked()).toEqual(["a"]);

  await api("POST", `/jobs/${job.id}/resume`);
  expect((await finish(job)).result).toEqual(["a", "b", "c"]);
  expect(asked()).toEqual(["a", "b", "c"]);
  expect((await request("POST", `/jobs/${job.id}/cancel`)).status).toBe(409);
  expect((await request("POST", `/jobs/${job.id}/resume`)).status).toBe(409);
});

it("runs jobs of one kind one at a time, and other kinds concurrently", async () => {
  const events = [];
  const work = (job, { name, ms }) =>
    job.step("work", async () => {
      events.push(`${name} starts`);
      await scheduler.wait(ms);
      events.push(`${name} ends`);
    });
  const slow = await start("turns", work, { input: { name: "slow", ms: 1000 } });
  const next = await start("turns", work, { input: { name: "next", ms: 0 } });
  const other = await start("other", work, { skill: "turns", input: { name: "other", ms: 0 } });
  await Promise.all([slow, next, other].map(finish));
  expect(events).toEqual(["slow starts", "other starts", "other ends", "slow ends", "next starts", "next ends"]);
});

it("blocks no other job while it waits for an answer, and accepts only one answer", async () => {
  const work = (job, input) => (input.ask ? job.waitFor("colour", { question: "Which?" }) : Promise.resolve("free"));
  const waiting = await start("asks", work, { input: { ask: true } });
  expect(await finish(waiting)).toMatchObject({ status: "waiting", waiting_for: { question: "Which?" } });
  expect((await finish(await start("asks", work))).result).toBe("free");

  await crash("asks");
  const answers = await Promise.allSettled(["red", "blue"].map((colour) => answerJob(services, waiting.id, colour)));
  expect(answers.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
  expect((await finish(waiting)).result).toBe("red");
});

it("retries after an unexpected error", async () => {
  let tries = 0;
  const job = await start("flaky", (job) =>
    job.step("read", () => (++tries < 2 ? Promise.reject(new Error("lost")) : tries)),
  );
  expect(await finish(job)).toMatchObject({ status: "done", result: 2 });
});

it("lets the cron start a job whose wake-up was lost", async () => {
  addJobKind("lost", async () => "found");
  const then = new Date(Date.now() - 3_600_000).toISOString();
  const insert =
    "insert into jobs (id, kind, status, created_at, updated_at, input) values ('lost', 'lost', 'queued', ?1, ?1, '{}')";
  await env.DB.prepare(insert).bind(then).run();
  await cron();
  expect((await finish({ id: "lost" })).result).toBe("found");
});

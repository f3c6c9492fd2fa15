// What a call costs when it does not end in order, and that no paid reply is lost.
import { runDurableObjectAlarm } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { EVENT_STREAM, encodeEvents, eventsOf, streamOf } from "../../bench/event-stream.ts";
import { MINUTE } from "../../src/lib/time.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { prepareCall, sendCall } from "../../src/platform/llm/gateway.ts";
import { apiError, interruptedStream, message } from "../support/fake-model.ts";
import { api, cron, model, request } from "../support/worker.ts";

const question = { purpose: "test", model: "claude-sonnet-4-6", user: "Hello", maxTokens: 1000 };
const payer = { pool: "jobs", skill: null, job_id: "job" };
const ask = (cancel = undefined) => sendCall(servicesOf(env), prepareCall(env, question), payer, cancel);
const spent = async (pool = "jobs") => (await api("GET", "/spend"))[pool].spent_usd;
const generate = (body = {}) => request("POST", "/skills/writer/generate", { input: "Go", ...body });

const WORST = prepareCall(env, question).worstCaseUsd;
/** The 100 prompt tokens that the fake reports, and all of `max_tokens`. */
const PROMPT_AND_ROOM = 0.0003 + 0.015;
const OVERLOADED = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
const LOST = "D1_ERROR: Network connection lost.";

/** Says how many writers had an alarm. */
async function runWriterAlarms() {
  const writers = Array.from({ length: 8 }, (_, n) => env.JOBS.getByName(`writer:${n}`));
  return (await Promise.all(writers.map((writer) => runDurableObjectAlarm(writer)))).filter(Boolean).length;
}

/** Fails the next `times` writes to a table. With `isApplied` each goes in, and only its answer is lost. */
function failWrites(table, { times = 1, isApplied = false, error = LOST } = {}) {
  const fault = { left: times };
  const intercept = (instance, method, statementsOf) => {
    const prototype = Object.getPrototypeOf(instance);
    const original = prototype[method];
    const spy = vi.spyOn(prototype, method).mockImplementation(async function (...args) {
      const isHit = statementsOf(this, args).some(({ statement }) => statement.includes(`insert into "${table}"`));
      if (!isHit || fault.left <= 0) return original.apply(this, args);
      fault.left -= 1;
      if (isApplied) await original.apply(this, args);
      throw new Error(error);
    });
    onTestFinished(() => spy.mockRestore());
  };
  intercept(env.DB, "batch", (_, [statements]) => statements);
  intercept(env.DB.prepare("select 1"), "run", (statement) => [statement]);
  return fault;
}

beforeEach(async () => {
  await env.DB.exec("delete from monthly_spend; delete from model_calls; delete from reservations");
  await api("PUT", "/skills/writer", { content: "Write." });
});

describe("a call that does not finish", () => {
  it.each([
    ["a stream that loses its connection", () => interruptedStream("drop"), PROMPT_AND_ROOM],
    ["a stream that ends early", () => interruptedStream("end"), PROMPT_AND_ROOM],
    ["an error in mid-stream", () => interruptedStream("end", OVERLOADED), PROMPT_AND_ROOM],
    ["a stream with no event", () => streamOf([]), WORST],
    [
      "half of a whole message",
      () => new Response('{"content": [', { headers: { "content-type": "application/json; charset=utf-8" } }),
      WORST,
    ],
    ["a connection lost after the request", () => Promise.reject(new Error("Network connection lost.")), WORST],
    ["a gateway's timeout", () => apiError(504, "Timeout"), WORST],
    ["an error in place of the first event", () => streamOf([OVERLOADED]), 0],
  ])("charges %s at the most that it can have cost", async (_, reply, usd) => {
    model.streams = false;
    model.respond = reply;
    expect(await ask()).toMatchObject({
      failure: { kind: "unavailable" },
      usage: { cost_usd: expect.closeTo(usd, 9) },
    });
    expect(await spent()).toBeCloseTo(usd, 9);
  });

  it("keeps a reply that lacks only its last event, at its known cost", async () => {
    model.respond = async () => streamOf(eventsOf(await message("Hi!!").json()).slice(0, -1), "drop");
    expect(await ask()).toMatchObject({ value: "Hi!!", usage: { cost_usd: expect.closeTo(0.000315, 9) } });
  });

  it("stops generate at its cap", async () => {
    env.GENERATE_BUDGET_USD = "0.2";
    model.respond = () => interruptedStream("drop");
    expect((await generate()).status).toBe(429);
    expect(model.requests).toHaveLength(2);
    expect(await spent("generate")).toBeCloseTo(2 * (0.0002 + 0.08096), 9);
  });

  it("holds an expired reservation against the cap, and charges it once", async () => {
    const insert = "insert into reservations (id, pool, usd, expires_at) values (?, 'jobs', ?, ?)";
    const expired = (id, usd) =>
      env.DB.prepare(insert)
        .bind(id, usd, new Date(Date.now() - 1).toISOString())
        .run();
    await expired("swept", 5);
    await Promise.all([cron(), cron()]);
    expect(await spent()).toBe(5);
    expect((await api("GET", "/spend/calls")).items).toMatchObject([{ outcome: "abandoned", cost_usd: 5 }]);

    await expired("met", 19.99);
    expect((await ask()).failure.kind).toBe("capped");
    expect(await spent()).toBeCloseTo(24.99, 9);
  });
});

describe("a slow call", () => {
  /** Starts a call on a fake clock, whose reply brings an event every `ms` and never ends. */
  async function trickling(ms, cancel = undefined) {
    const [start, _ping, blockStart, delta] = eventsOf(await message("Hi").json());
    const asked = Promise.withResolvers();
    model.respond = () => {
      const send = (controller, ...events) => controller.enqueue(new TextEncoder().encode(encodeEvents(events)));
      const source = {
        start: (controller) => send(controller, start, blockStart),
        pull: (controller) => new Promise((due) => setTimeout(due, ms)).then(() => send(controller, delta)),
      };
      asked.resolve();
      return new Response(new ReadableStream(source), { headers: EVENT_STREAM });
    };
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const outcome = ask(cancel);
    await asked.promise;
    return { outcome };
  }
  afterEach(() => void vi.useRealTimers());

  it.each([
    ["stalls", 60 * MINUTE, 5, "unavailable"],
    ["is still being written", MINUTE, 10, "cut"],
  ])("is aborted and charged when it %s", async (_, gap, minutes, kind) => {
    const { outcome } = await trickling(gap);
    await vi.advanceTimersByTimeAsync(minutes * MINUTE + 1);
    expect((await outcome).failure).toEqual({ kind, message: expect.stringContaining(`${minutes} minutes`) });
    expect(await spent()).toBeCloseTo(PROMPT_AND_ROOM, 9);
  });

  it("continues for a limited time after a cancel while events arrive", async () => {
    const cancel = new AbortController();
    const { outcome } = await trickling(1000, cancel.signal);
    cancel.abort();
    await vi.advanceTimersByTimeAsync(20_000);
    expect(await spent()).toBe(0);
    await vi.advanceTimersByTimeAsync(6000);
    expect((await outcome).failure.message).toContain("cancelled");
  });
});

describe("a D1 error", () => {
  it.each([
    ["reservations", false],
    ["reservations", true],
    ["model_calls", false],
    ["model_calls", true],
    ["drafts", false],
    ["drafts", true],
  ])("on %s (applied: %s) loses no draft and counts nothing twice", async (table, isApplied) => {
    // Room for one reservation, and not for two.
    env.GENERATE_BUDGET_USD = "0.1";
    model.respond = () => message("Hi!!");
    const fault = failWrites(table, { isApplied });
    expect(await generate()).toMatchObject({ status: 201, body: { ai_draft: "Hi!!" } });
    expect([fault.left, model.requests.length]).toEqual([0, 1]);
    expect(await spent("generate")).toBeCloseTo(0.00021, 9);
    expect(await env.DB.prepare("select count(*) as held from reservations").first("held")).toBe(0);
  });

  it("that persists keeps the reply, and charges its reservation later", async () => {
    model.respond = () => "Hi";
    const fault = failWrites("model_calls", { times: 2, error: "D1_ERROR: D1 DB is overloaded." });
    expect(await ask()).toMatchObject({ value: "Hi", usage: { cost_usd: WORST } });
    expect(fault.left).toBe(1);

    fault.left = 0;
    vi.setSystemTime(Date.now() + 12 * MINUTE);
    await cron();
    expect((await api("GET", "/spend/calls")).items).toMatchObject([
      { job_id: "job", purpose: "test", cost_usd: WORST },
    ]);
  });

  it.each(["the alarm", "a retry"])("that persists leaves a generated draft to be stored by %s", async (id) => {
    model.respond = () => "Hi";
    failWrites("drafts", { error: "D1_ERROR: D1 DB is overloaded." });
    expect(await generate({ id })).toMatchObject({ status: 503, body: { detail: expect.stringContaining(id) } });
    if (id === "a retry") await generate({ id });
    else await runWriterAlarms();
    expect((await api("GET", `/drafts/${encodeURIComponent(id)}`)).ai_draft).toBe("Hi");
    expect(model.requests).toHaveLength(1);
  });
});

describe("generate", () => {
  // The local runtime never stops a Worker whose caller has gone, so this checks what outlasts that in production.
  it("is written by an object that alarms keep alive until the draft is stored", async () => {
    await runWriterAlarms();
    let isHeld = true;
    model.respond = async () => {
      while (isHeld) await scheduler.wait(5);
      return "Hi";
    };
    const answer = generate();
    await vi.waitUntil(() => model.requests.length === 1, 10_000);
    const whileWriting = [await runWriterAlarms(), await runWriterAlarms()];
    isHeld = false;
    expect((await answer).status).toBe(201);
    await runWriterAlarms();
    expect([...whileWriting, await runWriterAlarms()]).toEqual([1, 1, 0]);
  });

  it("pays once for an id that is asked for again while it is written", async () => {
    model.respond = () => scheduler.wait(100).then(() => `Text ${model.requests.length}`);
    const answers = await Promise.all([1, 2, 3].map(() => generate({ id: "thrice" })));
    expect(answers.map(({ body }) => body.ai_draft)).toEqual(["Text 1", "Text 1", "Text 1"]);
    expect(model.requests).toHaveLength(1);
  });

  it("retries a truncated draft with a higher token limit, unless the caller set the limit", async () => {
    model.respond = () => "word".repeat(9000);
    expect((await generate()).status).toBe(201);
    expect((await generate({ max_tokens: 100 })).status).toBe(502);
    expect(model.requests.map(({ body }) => body.max_tokens)).toEqual([8096, 16_192, 4100]);
  });
});

it.each([false, true])("stores an app's draft once when D1's response is lost (applied: %s)", async (isApplied) => {
  const skill = `lost-${isApplied}`;
  failWrites("drafts", { isApplied });
  await api("POST", "/drafts", { skill, ai_draft: "Hello." });
  expect((await api("GET", `/drafts?skill=${skill}`)).items).toHaveLength(1);
});

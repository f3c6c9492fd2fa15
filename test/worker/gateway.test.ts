import { env } from "cloudflare:workers";
import { beforeEach, expect, it } from "vitest";
import { z } from "zod";
import { streamOf } from "../../bench/event-stream.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { prepareCall, sendCall } from "../../src/platform/llm/gateway.ts";
import { apiError, message, overloaded } from "../support/fake-model.ts";
import { api, model, request, send } from "../support/worker.ts";

const question = { purpose: "test", model: "claude-sonnet-4-6", user: "Hello", maxTokens: 1000 };
const ask = (more = {}) =>
  sendCall(servicesOf(env), prepareCall(env, { ...question, ...more }), { pool: "jobs", skill: null, job_id: "job" });

beforeEach(async () => {
  await env.DB.exec("delete from monthly_spend; delete from model_calls; delete from reservations");
  await api("PUT", "/skills/writer", { content: "Write." });
});

it("refuses to spend and fails the health check when a limit is invalid or misspelt", async () => {
  await api("PUT", "/skills/limited", { content: "Write." });
  delete env.GENERATE_BUDGET_USD;
  Object.assign(env, { GENERATE_BUDGET: "2", RETENTION_DAYS: "30d" });
  const { body } = await request("POST", "/skills/limited/generate", { input: "Go" });
  expect([body.detail, model.requests]).toEqual([expect.stringContaining("Rename it to GENERATE_BUDGET_USD"), []]);
  const health = await send("/health");
  expect([health.status, await health.text()]).toEqual([503, expect.stringContaining("RETENTION_DAYS must be")]);
  await api("POST", "/drafts", { skill: "limited", ai_draft: "Still stored." });
});

it("truncates a provider's error where it quotes the request", async () => {
  model.respond = ({ user }) => apiError(400, `Invalid input: ${user}`);
  const { failure } = await ask({ user: "Your card was refunded, Mina." });
  expect(failure.message).toBe("The model provider answered 400: Invalid input: …");
});

it("records tokens and dollars, with the cache at its own prices", async () => {
  const usage = {
    input_tokens: 1000,
    cache_creation_input_tokens: 2000,
    cache_read_input_tokens: 10_000,
    output_tokens: 100,
  };
  model.respond = () => message("Hi", { usage });
  expect(await ask()).toMatchObject({ ok: true, value: "Hi" });
  const cost = 0.003 + 0.0075 + 0.003 + 0.0015;
  expect((await api("GET", "/spend/calls")).items).toMatchObject([
    { purpose: "test", input_tokens: 1000, cache_read_tokens: 10_000, cost_usd: expect.closeTo(cost, 9) },
  ]);
  expect((await api("GET", "/spend")).jobs).toEqual({ spent_usd: expect.closeTo(cost, 9), cap_usd: 25 });
});

it.each([
  ["cut", () => message('{"n": 1}', { stop_reason: "max_tokens" })],
  ["refused", () => message("", { stop_reason: "refusal" })],
  ["unreadable", () => message('{"n": 1}', { stop_reason: "schema_enforcement_failed" })],
  ["unreadable", () => message('{"n": ')],
  ["unreadable", () => message('{"n": 11}')],
])("fails a reply that is %s, and still records its cost", async (kind, reply) => {
  model.respond = reply;
  expect(await ask({ schema: z.object({ n: z.number().max(10) }) })).toMatchObject({ ok: false, failure: { kind } });
  expect((await api("GET", "/spend")).jobs.spent_usd).toBeGreaterThan(0);
});

it.each([
  ["unavailable", () => apiError(429, "Slow down", { headers: { "retry-after": "7" } })],
  ["unavailable", () => apiError(529, "Overloaded")],
  ["denied", () => apiError(401, "invalid key")],
  ["denied", () => apiError(400, "You have reached your specified API usage limits")],
  ["denied", () => apiError(429, "Limit", { details: { error_code: "enforced_spend_limit_reached" } })],
  ["denied", () => apiError(429, "Limit", { details: { error_code: "contract_spend_limit_reached" } })],
  ["denied", () => streamOf([{ type: "error", error: { type: "billing_error", message: "No credit" } }])],
  ["rejected", () => apiError(400, "prompt is too long")],
  ["rejected", () => new Response("<html>Sign in</html>")],
])("classifies an error as %s", async (kind, reply) => {
  model.respond = reply;
  expect(await ask()).toMatchObject({ ok: false, failure: { kind }, usage: { cost_usd: 0 } });
});

it("names a refusal's category", async () => {
  model.respond = () => message("", { stop_reason: "refusal", stop_details: { type: "refusal", category: "cyber" } });
  expect((await ask()).failure.message).toContain("was a refusal (category: cyber)");
});

it.each([
  ["claude-opus-5-5", 0.2],
  ["claude-fable-5-1", 0.25],
])("prices a cache read of %s at $%d a million tokens", async (name, usd) => {
  model.respond = () => message("Hi", { usage: { input_tokens: 0, cache_read_input_tokens: 1e6, output_tokens: 0 } });
  expect((await ask({ model: name })).usage.cost_usd).toBe(usd);
});

it("asks for low effort when judging, where the model takes it", async () => {
  env.MODEL_PRICES = '{"own-model": {"input": 1, "output": 2}}';
  model.respond = () => "Hi";
  for (const name of ["claude-haiku-5-5", "claude-haiku-4-5", "own-model"])
    await ask({ purpose: "judge", model: name });
  for (const purpose of ["ballot", "execute"]) await ask({ purpose, model: "claude-sonnet-5-6" });
  const efforts = model.requests.map(({ body }) => body.output_config?.effort ?? null);
  expect(efforts).toEqual(["low", null, null, "low", null]);
});

it("accepts a whole message in response to a streaming request", async () => {
  model.streams = false;
  model.respond = () => message("Hi");
  expect(await ask()).toMatchObject({ value: "Hi", usage: { input_tokens: 100, output_tokens: 1 } });
});

it("enforces the monthly cap across concurrent calls, with a separate cap for generate", async () => {
  env.MONTHLY_BUDGET_USD = "0.1";
  model.respond = () => "word".repeat(1000);
  const outcomes = [];
  for (let wave = 0; wave < 3; wave++) outcomes.push(...(await Promise.all(Array.from({ length: 20 }, () => ask()))));
  const { spent_usd } = (await api("GET", "/spend")).jobs;
  expect(spent_usd).toBeGreaterThan(0.08);
  expect(spent_usd).toBeLessThanOrEqual(0.1);
  expect(outcomes.at(-1).failure).toMatchObject({
    kind: "capped",
    message: expect.stringContaining("MONTHLY_BUDGET_USD"),
  });

  expect((await request("POST", "/skills/writer/generate", { input: "Go" })).status).toBe(201);
  env.GENERATE_BUDGET_USD = "0";
  expect((await request("POST", "/skills/writer/generate", { input: "Go" })).status).toBe(429);
});

it("refuses a model without a price until one is set", async () => {
  env.MODEL_WRITE = "own-model";
  model.respond = () => message("Hi", { usage: { input_tokens: 1000, output_tokens: 1000 } });
  expect((await request("POST", "/skills/writer/generate", { input: "Go" })).body.detail).toContain("MODEL_PRICES");
  env.MODEL_PRICES = '{"own-model": {"input": 1, "output": 2}}';
  await api("POST", "/skills/writer/generate", { input: "Go" });
  expect((await api("GET", "/spend")).generate.spent_usd).toBeCloseTo(0.003, 9);
});

it("retries generate through an overload, and says so when there is no key", async () => {
  model.respond = () => (model.requests.length < 3 ? overloaded() : "At last");
  expect((await api("POST", "/skills/writer/generate", { input: "Go" })).ai_draft).toBe("At last");
  env.ANTHROPIC_API_KEY = "";
  expect(await request("POST", "/skills/writer/generate", { input: "Go" })).toMatchObject({
    status: 503,
    body: { detail: expect.stringContaining("ANTHROPIC_API_KEY") },
  });
});

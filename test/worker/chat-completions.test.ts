import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { z } from "zod";
import { servicesOf } from "../../src/platform/config/env.ts";
import { prepareCall, sendCall } from "../../src/platform/llm/gateway.ts";
import { scriptAnalyst } from "../support/analyst.ts";
import { fairBallot, isBallot } from "../support/arena.ts";
import { learn, post } from "../support/edits.ts";
import { CHAT_HOSTS, chatError, chunkStream, delta, OPENROUTER_COST } from "../support/fake-chat.ts";
import { optimise, optimizeReplies } from "../support/optimize.ts";
import { NOTE, script, ask as startTask } from "../support/tasks.ts";
import { api, finish, model, request } from "../support/worker.ts";

const SETTINGS = {
  openai: { OPENAI_API_KEY: CHAT_HOSTS.openai.key },
  gemini: { GEMINI_API_KEY: CHAT_HOSTS.gemini.key },
  openrouter: { OPENROUTER_API_KEY: CHAT_HOSTS.openrouter.key },
  workers: { WORKERS_AI_API_KEY: CHAT_HOSTS.workers.key, WORKERS_AI_BASE_URL: CHAT_HOSTS.workers.url },
  ollama: { LOCAL_MODEL_BASE_URL: CHAT_HOSTS.ollama.url },
};
const useOnly = (...hosts) => Object.assign(env, { ANTHROPIC_API_KEY: "" }, ...hosts.map((host) => SETTINGS[host]));
const hostsCalled = () => [...new Set(model.requests.map(({ host }) => host ?? "anthropic"))];

describe.each(["openai", "gemini", "openrouter", "workers", "ollama"])("with only the settings of %s", (host) => {
  beforeEach(() => {
    useOnly(host);
    return () => expect(hostsCalled()).toEqual([host]);
  });

  it("learns a rule", async () => {
    const [skill, rule] = [`learn-${host}`, "Own the mistake in the first person."];
    const pairs = [
      ["An oversight occurred", "We slipped up"],
      ["Errors were made", "I got this wrong"],
      ["Something went astray", "That was my fault"],
      ["Delays happen", "Blame us"],
    ].map((pair) => pair.map((middle) => `Your note reached the desk. ${middle}. Another parcel leaves today.`));
    const pattern = { name: "Ownership", change: "Takes the blame", reason: "Honesty", applies_when: "We erred" };
    scriptAnalyst({ patterns: [{ ...pattern, rule, category: "tone" }] });
    await api("PUT", `/skills/${skill}`, { content: "# Support\n" });
    await post(pairs.map(([ai_draft, human_final]) => ({ skill, ai_draft, human_final })));
    expect(await learn(skill)).toMatchObject({ model: { status: "used" }, patterns: [{ rule, followed: 4 }] });
  });

  // A run makes many calls of the same two kinds as the other features, so one provider is enough.
  if (host === "openai") {
    it("optimises a skill", async () => {
      model.respond = optimizeReplies();
      const job = await optimise();
      expect(job).toMatchObject({ status: "done", result: { verdict: "improved", final_score: 1 } });
      expect(job.cost_usd).toBeGreaterThan(0);
    });
  }

  it("finds a champion without web search and says so, then judges a match", async () => {
    model.respond = (seen) => (isBallot(seen) ? fairBallot(seen) : "Generated q1");
    const [path, input] = [`/skills/match-${host}`, "Where is my refund?"];
    const first = { input, axes: ["clarity"], outputs: ["Given q2", "Given q3"], skill_type: "business" };
    const { result } = await finish(await api("POST", `${path}/champion`, first));
    expect(JSON.stringify(result)).toContain("Web search is not available with");
    const match = await finish(await api("POST", `${path}/challenges`, { input, output: "Mine q9" }));
    expect(match).toMatchObject({ status: "done", result: { winner: "challenger" } });
  });

  it("completes a task", async () => {
    script();
    expect(await startTask()).toMatchObject({ status: "done", report: { verdict: "met", result: NOTE } });
  });
});

const question = { purpose: "test", model: "openai/gpt-5-mini", user: "Hello", maxTokens: 1000 };
const ask = (more = {}) =>
  sendCall(servicesOf(env), prepareCall(env, { ...question, ...more }), { pool: "jobs", skill: null, job_id: "job" });
const replyWith = (usage) => chunkStream([delta({ content: "Hi" }, "stop"), { choices: [], usage }]);

describe("a call", () => {
  beforeEach(() => {
    useOnly(...Object.keys(SETTINGS));
    model.respond = () => "Hi";
  });

  it("goes to its own role's provider, which the probes show", async () => {
    const roles = { MODEL_WRITE: "claude-sonnet-5-6", MODEL_ANALYSE: "gemini-2.5-pro", MODEL_JUDGE: "local/granite" };
    Object.assign(env, roles, { ANTHROPIC_API_KEY: "test-model-key" });
    model.respond = ({ host }) => (host === "gemini" ? { answer: "Green" } : "OK");
    expect((await api("POST", "/model-probes")).items).toMatchObject([
      { role: "write", error: null },
      { role: "analyse", error: null },
      { role: "judge", error: expect.stringContaining("is not valid JSON"), cost_usd: 0 },
    ]);
    expect(hostsCalled()).toEqual(["anthropic", "gemini", "ollama"]);
  });

  it("sends earlier turns, and reports the text but not the reasoning as it arrives", async () => {
    const pieces = [];
    const history = [
      { role: "user", content: "One" },
      { role: "assistant", content: "Two" },
    ];
    await ask({ model: "local/granite", system: "Be brief.", history, onText: (text) => pieces.push(text) });
    expect(model.requests[0].body.messages.map(({ content }) => content)).toEqual(["Be brief.", "One", "Two", "Hello"]);
    expect(pieces).toEqual(["H", "i"]);
  });

  it("reads null as an omitted field, at any depth", async () => {
    const schema = z.object({ note: z.string().optional(), rows: z.array(z.object({ n: z.int().max(9).optional() })) });
    model.respond = () => ({ rows: [{}, { n: 1 }] });
    expect((await ask({ schema })).value).toStrictEqual({ rows: [{}, { n: 1 }] });
  });

  it.each([
    ["openai/gpt-5-mini", { prompt_tokens_details: { cached_tokens: 400 } }, (600 * 0.25 + 400 * 0.025 + 200) / 1e6],
    ["openai/gpt-5.4", { prompt_tokens: 300_000 }, (300_000 * 5 + 100 * 22.5) / 1e6],
    ["gemini/gemini-2.5-flash", { total_tokens: 1500 }, (1000 * 0.3 + 500 * 2.5) / 1e6],
    ["openrouter/openai/gpt-5", { cost: 0.004 }, 0.004],
    ["openrouter/openai/gpt-5", { cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: 0.02 } }, 0.021],
    ["openrouter/own/priced", { cost: 0.004 }, (1000 + 200) / 1e6],
  ])("prices %s with the usage %j", async (name, usage, usd) => {
    env.MODEL_PRICES = '{"own/priced": {"input": 1, "output": 2}}';
    model.respond = () => replyWith({ prompt_tokens: 1000, completion_tokens: 100, ...usage });
    expect((await ask({ model: name })).usage.cost_usd).toBeCloseTo(usd, 9);
  });

  it.each([
    ["new/model", { prompt: 5, completion: 25 }],
    ["openai/gpt-5", { prompt: 2.5, completion: 20 }],
  ])("limits what OpenRouter may charge for %s, and records its reported cost", async (name, limit) => {
    expect((await ask({ model: `openrouter/${name}` })).usage.cost_usd).toBe(OPENROUTER_COST);
    expect(model.requests[0].body.provider.max_price).toEqual(limit);
  });

  it("is not free when the endpoint reports no usage", async () => {
    model.respond = () => chunkStream([delta({ content: "Hi" }, "stop")], "drop");
    const { value, usage } = await ask();
    expect([value, usage.output_tokens, usage.input_tokens > 100]).toEqual(["Hi", 2, true]);
  });

  it("accepts a whole reply to a streaming request", async () => {
    const usage = { prompt_tokens: 9, completion_tokens: 1 };
    model.respond = () => Response.json({ choices: [{ message: { content: "Hi" }, finish_reason: "stop" }], usage });
    expect(await ask()).toMatchObject({ value: "Hi", usage: { input_tokens: 9, output_tokens: 1 } });
  });

  it("stops at the spend cap", async () => {
    await api("PUT", "/skills/capped", { content: "Write." });
    env.GENERATE_BUDGET_USD = "0.001";
    expect((await request("POST", "/skills/capped/generate", { input: "Go" })).status).toBe(429);
    expect(model.requests).toEqual([]);
  });

  const gemini = (status, error) => Response.json([{ error: { code: status, ...error } }], { status });
  it.each([
    ["denied", () => chatError(401, { message: "Incorrect API key", code: "invalid_api_key" })],
    ["denied", () => chatError(429, { message: "Quota", code: "insufficient_quota" })],
    ["denied", () => chatError(404, "model 'x' not found")],
    ["denied", () => chatError(402, { message: "No credit", code: 402 })],
    ["denied", () => chatError(200, { message: "No credit", code: 402 })],
    ["denied", () => gemini(400, { message: "No", details: [{ reason: "API_KEY_INVALID" }] })],
    ["denied", () => Response.json({ errors: [{ code: 5007, message: "No such model x" }] }, { status: 400 })],
    ["unavailable", () => chatError(503, "server busy")],
    ["unavailable", () => chatError(200, { message: "Upstream error", code: 502 })],
    ["unavailable", () => chunkStream([{ error: { message: "Overloaded", type: "server_error" } }])],
    ["refused", () => chatError(403, { message: "Flagged", code: 403, metadata: { reasons: ["violence"] } })],
    ["rejected", () => chatError(400, { message: "Too long", code: "context_length_exceeded" })],
    ["rejected", () => new Response("<html>Sign in</html>")],
  ])("fails as %s at no cost (%#)", async (kind, reply) => {
    model.respond = reply;
    const result = await ask();
    expect(result).toMatchObject({ failure: { kind }, usage: { cost_usd: 0 } });
    expect(result.failure.message).not.toContain("ANTHROPIC");
  });

  it.each([
    ["cut", () => chunkStream([delta({ content: "Half" }, "length")])],
    ["refused", () => chunkStream([delta({ refusal: "I cannot." }, "stop")])],
    ["refused", () => chunkStream([delta({ content: "Half" }, "content_filter: SAFETY")])],
    ["unreadable", () => chunkStream([delta({ content: "" }, "stop")])],
    ["unavailable", () => chunkStream([delta({ content: "Half" })], "end")],
    ["unavailable", () => chunkStream([delta({ content: "Half" })], "drop")],
    ["unavailable", () => chunkStream([delta({ content: "Half" }), { error: { message: "Lost", code: 502 } }])],
    ["unavailable", () => new Response("Gateway timeout", { status: 504 })],
  ])("fails as %s and is paid for (%#)", async (kind, reply) => {
    model.respond = reply;
    const { failure, usage } = await ask();
    expect([failure.kind, usage.cost_usd > 0]).toEqual([kind, true]);
  });

  it.each([
    () => chatError(429, { message: "Slow down" }, { "retry-after": "7" }),
    () => gemini(429, { message: "Slow down", status: "RESOURCE_EXHAUSTED", details: [{ retryDelay: "7s" }] }),
  ])("waits as long as the provider asks (%#)", async (reply) => {
    model.respond = reply;
    expect((await ask()).failure).toMatchObject({ kind: "unavailable", retryAfterMs: 7000 });
  });

  it("keeps the key out of an error, and names its setting", async () => {
    model.respond = () => chatError(401, { message: `Bad key ${CHAT_HOSTS.gemini.key}` });
    const { failure } = await ask({ model: "gemini/gemini-2.5-flash" });
    expect(failure.message).toBe("The model provider answered 401: Bad key … (check GEMINI_API_KEY)");
  });

  it.each([
    ["gpt-4-turbo", true, { message: "Not supported with this model.", param: "response_format" }],
    ["gpt-4o", false, { message: "JSON Mode couldn't be met" }],
  ])("stops sending a schema that %s cannot follow", async (name, isRepeated, error) => {
    model.respond = ({ body }) => (body.response_format ? chatError(400, error) : { n: 1 });
    const call = { model: name, schema: z.object({ n: z.int() }) };
    expect(await ask(call)).toMatchObject(isRepeated ? { value: { n: 1 } } : { failure: { kind: "unreadable" } });
    expect((await ask(call)).value).toEqual({ n: 1 });
    expect(model.requests.filter(({ body }) => body.response_format)).toHaveLength(1);
  });
});

import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { EVENT_STREAM, encodeEvents, eventsOf } from "../../bench/event-stream.ts";
import { interruptedStream, message, overloaded } from "../support/fake-model.ts";
import { api, cron, finish, model, request, send } from "../support/worker.ts";

const REPLY = "It ships today.";
const ask = (content) => [{ role: "user", content }];
const QUESTION = { model: "help", messages: ask("Where is my order?") };
const CONVERSATION = [
  { role: "system", content: "The customer is on the Pro plan." },
  { role: "user", content: [{ type: "text", text: "Hello?" }] },
  { role: "assistant", content: "How can I help?", refusal: null },
  { role: "user", content: "Where is my order?" },
];
const IMAGE = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };

const complete = (fields = {}, options = {}) =>
  request("POST", "/chat/completions", { ...QUESTION, ...fields }, options);
const openStream = (fields = {}) =>
  send("/v1/chat/completions", {
    method: "POST",
    headers: { authorization: "Bearer test-admin-key" },
    body: JSON.stringify({ ...QUESTION, stream: true, ...fields }),
  });

async function stream(fields = {}) {
  const response = await openStream(fields);
  expect(response.headers.get("content-type")).toContain("text/event-stream");
  const events = (await response.text()).split("\n\n").slice(0, -1);
  const chunks = events.filter((event) => event !== "data: [DONE]").map((event) => JSON.parse(event.slice(6)));
  const deltas = chunks.flatMap(({ choices }) => choices?.[0]?.delta.content || []);
  return { chunks, deltas, isDone: events.at(-1) === "data: [DONE]" };
}

/** A reply that sends its first half, and the rest once `release` is called. */
async function pausedReply() {
  const events = eventsOf(await message(REPLY).json());
  const parts = [events.slice(0, -4), events.slice(-4)].map((part) => new TextEncoder().encode(encodeEvents(part)));
  let isReleased = false;
  const pull = async (controller) => {
    while (parts.length === 1 && !isReleased) await scheduler.wait(5);
    controller.enqueue(parts.shift());
    if (parts.length === 0) controller.close();
  };
  model.respond = () => new Response(new ReadableStream({ pull }), { headers: EVENT_STREAM });
  return () => {
    isReleased = true;
  };
}

beforeEach(async () => {
  await api("PUT", "/skills/help", { content: "Answer for {{shop}} in {{language}}.\n" });
  model.respond = () => REPLY;
});

describe("a chat completion", () => {
  it("runs the skill on the conversation, and stores the draft under the response's id", async () => {
    const extras = { variables: { shop: "Acme" }, context: { audience: "external" }, metadata: { ticket: "7" } };
    const { status, body } = await complete({ messages: CONVERSATION, user: "mina", temperature: 0.2, ...extras });
    expect([status, body.model, body.unfilled]).toEqual([200, "help", ["language"]]);
    expect(body.choices).toMatchObject([{ message: { content: REPLY }, finish_reason: "stop" }]);
    expect(body.usage.total_tokens).toBe(body.usage.prompt_tokens + 4);

    const [{ system, body: sent }] = model.requests;
    expect(system).toMatch(/^Answer for Acme in \{\{language\}\}\.\s+The customer is on the Pro plan\.$/);
    expect(sent.messages).toEqual([
      { role: "user", content: "Hello?" },
      { role: "assistant", content: "How can I help?" },
      { role: "user", content: "Where is my order?" },
    ]);
    const draft = await api("POST", `/drafts/${body.id}/final`, { human_final: "It ships now." });
    expect(draft).toMatchObject({ ...extras, skill: "help", version: 1, author: "mina", ai_draft: REPLY });
    expect(draft.model).toBe(sent.model);
    expect(draft.input).toBe("User: Hello?\n\nAssistant: How can I help?\n\nUser: Where is my order?");
    expect(draft.messages).toHaveLength(4);
  });

  it("serves both arms of a trial, and records which", async () => {
    for (const content of ["First.\n", "Second.\n"]) await api("PUT", "/skills/tried", { content });
    const trial = await api("POST", "/skills/tried/trials", { control: 1, candidate: 2 });
    model.respond = ({ system }) => system;
    for (const [random, version, text] of [
      [0.1, 1, "First."],
      [0.9, 2, "Second."],
    ]) {
      const spy = vi.spyOn(Math, "random").mockReturnValue(random);
      const { body } = await complete({ model: "tried" });
      spy.mockRestore();
      const draft = await api("GET", `/drafts/${body.id}`);
      expect([draft.version, draft.trial_id, draft.ai_draft.trim()]).toEqual([version, trial.id, text]);
    }
  });

  it("serves a label's version instead of the live one", async () => {
    for (const content of ["First.\n", "Second.\n"]) await api("PUT", "/skills/pinned", { content });
    await api("PUT", "/skills/pinned/labels/stable", { version: 1 });
    const { body } = await complete({ model: "pinned", label: "stable" });
    expect([model.requests[0].system.trim(), (await api("GET", `/drafts/${body.id}`)).version]).toEqual(["First.", 1]);
    expect((await complete({ model: "pinned", label: "stabel" })).status).toBe(404);
  });

  it("returns and stores a reply that reached its limit, and pays for it once", async () => {
    model.respond = () => message("It ships", { stop_reason: "max_tokens" });
    const { body } = await complete({ max_completion_tokens: 2 });
    expect(body.choices).toMatchObject([{ message: { content: "It ships" }, finish_reason: "length" }]);
    expect((await api("GET", `/drafts/${body.id}`)).ai_draft).toBe("It ships");
    expect(model.requests).toHaveLength(1);
  });

  it("repeats a draft for the same id at no cost, to its own app only", async () => {
    const [shop, other] = await Promise.all(["shop", "other"].map((name) => api("POST", "/keys", { name })));
    await complete({ id: "shop-1" }, shop);
    expect((await complete({ id: "shop-1" }, shop)).body).toMatchObject({ id: "shop-1", usage: { total_tokens: 0 } });
    expect((await stream({ id: "shop-1" })).deltas).toEqual([REPLY]);
    expect(model.requests).toHaveLength(1);

    const withInstructions = [{ role: "system", content: "In French." }, ...QUESTION.messages];
    expect((await complete({ id: "shop-1", messages: withInstructions }, shop)).status).toBe(409);
    expect((await complete({ id: "shop-1" }, other)).body.error.code).toBe("already_exists");
    expect((await request("POST", "/drafts/shop-1/final", { human_final: "Mine" }, other)).status).toBe(403);
  });

  it("uses a new model and a new file at once", async () => {
    await api("PUT", "/skills/changing", { content: "Be kind.\n" });
    await complete({ model: "changing" });
    await api("PATCH", "/skills/changing/settings", { models: { write: "claude-haiku-5-5" } });
    await complete({ model: "changing" });
    await api("PUT", "/skills/changing/files/tone.md", "Calm.", { type: "text/markdown" });
    await complete({ model: "changing" });
    expect(model.requests.map(({ body, system }) => [body.model, system.includes("Calm.")]).slice(1)).toEqual([
      ["claude-haiku-5-5", false],
      ["claude-haiku-5-5", true],
    ]);
  });

  it("accepts the options that frameworks send by default", async () => {
    const defaults = { tools: [], tool_choice: "none", n: 1, stop: null, logprobs: false, max_tokens: 128_000 };
    expect((await complete({ ...defaults, response_format: { type: "text" }, top_p: 1 })).status).toBe(200);
  });
});

describe("a streamed chat completion", () => {
  it("has one id, a finish reason and the usage", async () => {
    const { chunks, deltas, isDone } = await stream({ stream_options: { include_usage: true } });
    expect([deltas[0], deltas.join(""), isDone]).toEqual(["It ship", REPLY, true]);
    expect(chunks[0].choices[0].delta.role).toBe("assistant");
    expect(chunks.slice(-2)).toMatchObject([
      { choices: [{ finish_reason: "stop" }], usage: null },
      { choices: [], usage: { completion_tokens: 4 } },
    ]);
    const [id, ...others] = new Set(chunks.map((chunk) => chunk.id));
    expect([(await api("GET", `/drafts/${id}`)).ai_draft, others]).toEqual([REPLY, []]);
  });

  it("sends text before the model has finished, and stores the draft after the client has gone", async () => {
    const release = await pausedReply();
    const reader = (await openStream()).body.getReader();
    const { id } = JSON.parse(new TextDecoder().decode((await reader.read()).value).slice(6));
    await reader.cancel();
    expect((await request("GET", `/drafts/${id}`)).status).toBe(404);
    release();
    await vi.waitFor(async () => expect((await api("GET", `/drafts/${id}`)).ai_draft).toBe(REPLY));
  });

  it("retries an overload before the first text, but ends with an error after it", async () => {
    const replies = [overloaded(), await interruptedStream("drop")];
    model.respond = () => replies.shift();
    const { chunks, deltas, isDone } = await stream();
    expect([deltas, isDone, model.requests.length]).toEqual([["Half a"], false, 2]);
    expect(chunks.at(-1).error).toMatchObject({ type: "server_error", code: "model_unavailable" });
    expect((await request("GET", `/drafts/${chunks[0].id}`)).status).toBe(404);
  });

  it("sends the whole text if the provider does not stream", async () => {
    model.streams = false;
    expect((await stream()).deltas).toEqual([REPLY]);
    model.streams = true;
  });

  it("reports the spend cap as a status, and tells the client not to retry", async () => {
    env.GENERATE_BUDGET_USD = "0";
    const response = await openStream();
    expect([response.status, response.headers.get("x-should-retry"), model.requests]).toEqual([429, "false", []]);
    expect((await response.json()).error).toMatchObject({ type: "insufficient_quota", code: "spend_cap_reached" });
  });
});

describe("an error", () => {
  it.each([
    [{ tools: [{ type: "function", function: { name: "f" } }] }, 400, "tools", "does not support tools"],
    [{ messages: ask([{ type: "text", text: "See" }, IMAGE]) }, 400, "messages[0].content[1]", "images"],
    [{ messages: [{ role: "tool", content: "1" }, ...ask("Hi")] }, 400, "messages[0]", "tool calls"],
    [{ messages: [...ask("Hi"), { role: "assistant", content: "Dear" }] }, 400, "messages", "end with a user"],
    [{ messages: ask(" ") }, 400, "messages", "not empty"],
    [{ response_format: { type: "json_object" } }, 400, "response_format", "JSON output"],
    [{ n: 2 }, 400, "n", "more than one"],
    [{ auther: "mina" }, 400, null, "auther"],
    [{ model: "gpt-5" }, 404, null, "gpt-5"],
    [{ messages: [...ask("a".repeat(200_000)), ...ask("b".repeat(200_000))] }, 413, "messages", "256 KB"],
  ])("has OpenAI's format and costs nothing, case %#", async (fields, status, param, words) => {
    const error = { type: "invalid_request_error", param, message: expect.stringContaining(words) };
    expect(await complete(fields)).toMatchObject({ status, body: { error } });
    expect(model.requests).toEqual([]);
  });

  it("has that format for a wrong key, another skill's key and the Responses API", async () => {
    const limited = await api("POST", "/keys", { name: "limited", skills: ["email"] });
    expect((await complete({}, { key: "wrong" })).body.error.type).toBe("authentication_error");
    expect((await complete({}, limited)).body.error.type).toBe("permission_error");
    const responses = await send("/v1/responses", { method: "POST", body: "{}" });
    expect((await responses.json()).error.message).toContain("only Chat Completions");
  });
});

describe("a draft's conversation, variables, model and metadata", () => {
  const details = { variables: { shop: "Acme" }, model: "claude-haiku-5-5", metadata: { trace: { id: 7 } } };

  it("are taken by generate, which then uses that model", async () => {
    const draft = await api("POST", "/skills/help/generate", { input: CONVERSATION, ...details });
    expect(draft).toMatchObject({ ...details, messages: { length: 4 } });
    expect(model.requests[0].body).toMatchObject({ model: details.model, messages: { length: 3 } });
    const unpriced = await request("POST", "/skills/help/generate", { input: "Hi", model: "unheard-of" });
    expect(unpriced.body.code).toBe("unknown_model");
  });

  it("are recorded even with tools and images, and become a case", async () => {
    const input = [
      { role: "user", content: [{ type: "text", text: "What is this?" }, IMAGE] },
      { role: "assistant", content: null, tool_calls: [{ id: "1" }] },
      { role: "tool", tool_call_id: "1", content: "A kettle" },
    ];
    const text = "User: What is this?\n[image_url]\n\nAssistant: [tool_calls]\n\nTool: A kettle";
    const { id } = await api("POST", "/drafts", { skill: "help", ai_draft: "A kettle.", input, ...details });
    expect(await api("GET", `/drafts/${id}`)).toMatchObject({ ...details, input: text });
    await api("POST", "/skills/help/cases/captured", { draft_ids: [id] });
    expect((await api("GET", "/skills/help/cases")).items).toMatchObject([
      { input: text, variables: { shop: "Acme" } },
    ]);

    await api("PATCH", "/drafts", { drafts: [{ id, author: "mina" }] });
    expect((await api("GET", `/drafts/${id}`)).messages).toHaveLength(3);
    await api("PATCH", "/drafts", { drafts: [{ id, input: null }] });
    expect(await api("GET", `/drafts/${id}`)).toMatchObject({ input: null, messages: null });
  });

  it.each([
    [{ input: [{ role: "customer", content: "Hi" }] }, 422, "[0].role"],
    [{ input: { role: "user" } }, 422, "a text or a list of messages"],
    [{ input: "a".repeat(300_000) }, 413, "256 KB"],
    [{ input: [...ask("a".repeat(200_000)), ...ask("b".repeat(200_000))] }, 413, "256 KB"],
    [{ input: Array(200_000).fill(1) }, 413, "at most 10000"],
    [{ input: ask(Array(200_000).fill(1)) }, 413, "at most 10000"],
    [{ metadata: { note: "a".repeat(17_000) } }, 413, "16 KB"],
  ])("are refused with the cause, case %#", async (fields, status, words) => {
    const { body } = await request("POST", "/drafts", { skill: "help", ai_draft: "Hi", ...fields });
    expect(body).toMatchObject({ status, detail: expect.stringContaining(words) });
  });

  it("are deleted by retention, except for the model", async () => {
    const { id } = await api("POST", "/drafts", { skill: "help", ai_draft: "Hi", input: ask("Hello"), ...details });
    env.RETENTION_DAYS = "1";
    await cron(Date.now() + 3 * 24 * 3600_000);
    await finish((await api("GET", "/jobs?kind=retention")).items[0]);
    const dropped = { input: null, messages: null, variables: null, metadata: null };
    expect(await api("GET", `/drafts/${id}`)).toMatchObject({ ...dropped, model: details.model });
  });
});

import { expect, it } from "vitest";
import { capabilitiesOf, modelsFor, resolveModel } from "../../src/platform/llm/catalog.ts";
import { encodeChat } from "../../src/platform/llm/chat-request.ts";

const OPENAI = { OPENAI_API_KEY: "key" };
const OPENROUTER = { OPENROUTER_API_KEY: "key" };
const OWN = { OPENAI_BASE_URL: "http://own.test/v1" };
const PROXY = { ANTHROPIC_API_KEY: "key", ANTHROPIC_BASE_URL: "http://proxy.test" };
const priced = (name) => ({ MODEL_PRICES: JSON.stringify({ [name]: { input: 1, output: 1 } }) });
const routeOf = (settings, name) => {
  const { url, model } = resolveModel(settings, name).endpoint;
  return `${new URL(url).host} ${model}`;
};

it.each([
  [OPENAI, "openai/gpt-5-mini", "api.openai.com gpt-5-mini"],
  [{ ...OPENAI, ANTHROPIC_API_KEY: "key" }, "gpt-4o-2024-08-06", "api.openai.com gpt-4o-2024-08-06"],
  [{ ...OPENAI, GEMINI_API_KEY: "key" }, "gemini-2.5-pro", "generativelanguage.googleapis.com gemini-2.5-pro"],
  [OPENROUTER, "openai/gpt-5", "openrouter.ai openai/gpt-5"],
  [{ ...OPENAI, ...OPENROUTER }, "anthropic/claude-sonnet-5", "openrouter.ai anthropic/claude-sonnet-5"],
  [OWN, "claude-sonnet-5-6", "own.test claude-sonnet-5-6"],
  [{ ...OWN, ...priced("llama3") }, "openai/llama3", "own.test llama3"],
  [{ ...PROXY, ...OPENAI, ...priced("gpt-4o") }, "gpt-4o", "proxy.test gpt-4o"],
  [{ ...PROXY, ...priced("openai/gpt-oss-20b") }, "openai/gpt-oss-20b", "proxy.test openai/gpt-oss-20b"],
  [{ ...PROXY, ...OPENAI, ...priced("openai/gpt-5") }, "openai/gpt-5", "api.openai.com gpt-5"],
])("with %j, sends %s to %s", (settings, name, route) => {
  expect(routeOf(settings, name)).toBe(route);
});

it.each([
  [OPENAI, "api.openai.com gpt-6-luna"],
  [{ ...OPENAI, MODEL_WRITE: "gpt-4.1" }, "api.openai.com gpt-4.1"],
  [{ ...OPENAI, OPENAI_BASE_URL: "https://openrouter.ai/api/v1" }, "openrouter.ai openai/gpt-6-luna"],
  [{ ...OPENAI, ANTHROPIC_API_KEY: "key" }, "api.anthropic.com claude-haiku-5-5"],
])("with %j, judges at %s", (settings, route) => {
  expect(routeOf(settings, modelsFor(settings).judge)).toBe(route);
});

it.each([
  [OPENAI, "claude-sonnet-5-6", 'such as "openai/gpt-6-sol"'],
  [OPENAI, "gemini/gemini-2.5-pro", "Set GEMINI_API_KEY."],
  [OPENAI, "openai/unheard-of", "MODEL_PRICES"],
  [OWN, "openai/llama-3.1-8b", "MODEL_PRICES"],
  [{}, "openai/gpt-5", "Set OPENAI_API_KEY."],
  [OPENAI, "local/granite", "Set LOCAL_MODEL_BASE_URL."],
  [{ WORKERS_AI_API_KEY: "key" }, "@cf/openai/gpt-oss-20b", "Set WORKERS_AI_BASE_URL."],
  [{ OPENAI_API_KEY: "sk-or-v1-x" }, "openai/gpt-5", "not sent to api.openai.com. Move it to OPENROUTER_API_KEY."],
  [{ OPENAI_API_KEY: "AIzaX" }, "openai/gpt-5", "Move it to GEMINI_API_KEY."],
  [{ ANTHROPIC_API_KEY: "sk-proj-x" }, "claude-sonnet-5-6", "Move it to OPENAI_API_KEY."],
  [{ OPENAI_API_KEY: "sk-proj-x", OPENAI_BASE_URL: "https://openrouter.ai/api/v1" }, "openai/x", "not sent"],
  [{ ...OPENAI, OPENAI_BASEURL: "http://own.test/v1" }, "openai/gpt-5", "Rename it to OPENAI_BASE_URL"],
  [
    { ANTHROPIC_API_KEY: "key", ANTHROPIC_BASEURL: "http://own.test" },
    "claude-sonnet-5-6",
    "Rename it to ANTHROPIC_BASE_URL",
  ],
])("with %j, refuses %s and says: %s", (settings, name, advice) => {
  expect(() => resolveModel(settings, name)).toThrow(advice);
  expect(() => resolveModel(settings, name)).not.toThrow("Set ANTHROPIC");
});

it("prices a model by its host, and does not take a free hosted model for a local one", () => {
  const groq = { ...OPENAI, OPENAI_BASE_URL: "https://api.groq.com/openai/v1" };
  expect(resolveModel(groq, "openai/llama-3.3-70b-versatile").model).toMatchObject({ input: 0.59, output: 0.79 });
  const { model } = resolveModel({ GEMINI_API_KEY: "key" }, "gemini/gemma-3");
  expect([model.input, capabilitiesOf(model).serialCalls]).toEqual([0, false]);
});

it.each([
  ["openai/o4-mini", "max_completion_tokens"],
  ["openai/gpt-oss:20b", "max_tokens"],
  ["openai/llama3", "max_tokens"],
])("limits %s on an unknown host with %s", (name, limit) => {
  const { endpoint } = resolveModel({ ...OWN, ...priced(name) }, name);
  const body = encodeChat(endpoint, { system: "", user: "Hi", maxTokens: 5 });
  expect(Object.keys(body).filter((key) => key.startsWith("max_"))).toEqual([limit]);
});

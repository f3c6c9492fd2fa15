// A fake of the Chat Completions endpoints. It refuses what OpenAI refuses, and has each other provider's known quirks.
// Replies come from a `FakeModel`, so that one script serves both APIs.

export const CHAT_HOSTS = {
  openai: { url: "https://api.openai.com/v1", key: "sk-proj-test-key" },
  gemini: { url: "https://generativelanguage.googleapis.com/v1beta/openai", key: "AIza-test-key" },
  openrouter: { url: "https://openrouter.ai/api/v1", key: "sk-or-test-key" },
  workers: { url: "https://api.cloudflare.com/client/v4/accounts/test/ai/v1", key: "workers-test-key" },
  ollama: { url: "http://127.0.0.1/ollama/v1", key: "none" },
};

const PARAMETERS =
  "model messages max_tokens max_completion_tokens stream stream_options response_format reasoning_effort".split(" ");
const KEYWORDS = "type description enum anyOf items properties required additionalProperties".split(" ");
const REASONING_TOKENS = 40;
export const OPENROUTER_COST = 0.000123;

export const chatError = (status, error, headers = {}) => Response.json({ error }, { status, headers });

/** A stream of these chunks. After them it ends properly, ends early, or loses its connection. */
export function chunkStream(chunks, then = "done") {
  const events = [...chunks.map((chunk) => JSON.stringify(chunk)), ...(then === "done" ? ["[DONE]"] : [])];
  const unsent = [new TextEncoder().encode(`: keep-alive\n\n${events.map((data) => `data: ${data}\n\n`).join("")}`)];
  const pull = (controller) => {
    if (unsent.length > 0) controller.enqueue(unsent.pop());
    else if (then === "drop") controller.error(new Error("Network connection lost."));
    else controller.close();
  };
  const headers = { "content-type": "text/event-stream" };
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers });
}

export const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });

function strictSchemaError(schema) {
  const { type, anyOf = [], items, properties = {}, required = [] } = schema;
  const keyword = Object.keys(schema).find((name) => !KEYWORDS.includes(name));
  if (keyword) return `'${keyword}' is not permitted`;
  if (!type && anyOf.length === 0) return "schema must have a 'type' key";
  if (type === "object" && schema.additionalProperties !== false) return "'additionalProperties' must be false";
  if (Object.keys(properties).some((name) => !required.includes(name))) return "'required' must include every key";
  if (type === "array" && !items) return "array schema missing items";
  return [...Object.values(properties), ...anyOf, items].filter(Boolean).map(strictSchemaError).find(Boolean);
}

function validationError(host, body) {
  const reasons = /(?:^|\/)(?:o\d|gpt-[5-9]|gpt-oss|gemini)/.test(body.model);
  const format = body.response_format?.json_schema;
  const unknown = Object.keys(body).find((name) => !PARAMETERS.includes(name));
  if (unknown && !(host === "openrouter" && unknown === "provider")) return `Unknown parameter: '${unknown}'`;
  if (!body.stream) return "Whetstone must stream every call";
  if (body.messages.some(({ content }) => typeof content !== "string" || !content.trim())) return "empty content";
  if (body.messages.some((turn) => Object.keys(turn).length > 2)) return "unknown field in a message";
  if (body.max_tokens && body.max_completion_tokens) return "both limits are set";
  if (!(body.max_tokens ?? body.max_completion_tokens)) return "the reply has no limit";
  if (body.reasoning_effort && !reasons) return "Unsupported parameter: 'reasoning_effort'";
  if (host === "openai" && reasons && body.max_tokens) return "Unsupported parameter: 'max_tokens'";
  if (host === "ollama" && !body.max_tokens) return "Ollama reads only max_tokens, so the reply has no limit";
  if (host === "openrouter" && !body.provider?.require_parameters) return "parameters may be ignored";
  if (host === "workers" && format) return "JSON mode does not support streaming";
  if (format && !(format.strict && /^[\w-]{1,64}$/.test(format.name))) return "json_schema needs strict and a name";
  if (format && format.schema.type !== "object") return "the root must be an object";
  return format && strictSchemaError(format.schema);
}

/** A model under a strict schema writes every field, and null for those that it has no value for. */
function withEveryField(value, schema) {
  const { items, properties } = schema.anyOf?.[0] ?? schema;
  if (value == null) return null;
  if (items) return value.map((entry) => withEveryField(entry, items));
  if (!properties) return value;
  return Object.fromEntries(Object.entries(properties).map(([key, field]) => [key, withEveryField(value[key], field)]));
}

/** The fields of the reply, from the template at the end of a prompt. */
function fieldsOfTemplate(user) {
  let template = /with your own values:\n\{(.*)\}$/.exec(user)?.[1] ?? "";
  while (/\{[^{}]*\}/.test(template)) template = template.replace(/\{[^{}]*\}/g, "");
  return Array.from(template.matchAll(/"(\w+)":/g), ([, name]) => name);
}

function usageOf(host, prompt_tokens, written) {
  const completion_tokens = written + (host === "openai" ? REASONING_TOKENS : 0);
  const total_tokens = prompt_tokens + completion_tokens + (host === "gemini" ? REASONING_TOKENS : 0);
  return { prompt_tokens, completion_tokens, total_tokens, ...(host === "openrouter" && { cost: OPENROUTER_COST }) };
}

/** Answers a request to one of `CHAT_HOSTS`, or returns null for any other. */
export function answerChat(model, request) {
  const host = Object.keys(CHAT_HOSTS).find((name) => request.url === `${CHAT_HOSTS[name].url}/chat/completions`);
  return host ? answer(model, host, request) : null;
}

async function answer(model, host, request) {
  const body = await request.json();
  const isOwnKey = request.headers.get("authorization") === `Bearer ${CHAT_HOSTS[host].key}`;
  const fault = isOwnKey ? validationError(host, body) : `${host} got a key that is not its own`;
  if (fault) {
    model.invalidRequests.push(fault);
    return chatError(400, { message: "Invalid request.", type: "invalid_request_error" });
  }
  const textOf = (isSystem) =>
    body.messages.flatMap(({ role, content }) => ((role === "system") === isSystem ? content : [])).join("\n");
  const [system, prompt] = [textOf(true), textOf(false)];
  // Scripts read the prompt without the description of the reply's format.
  const user = prompt.replace(/\n\n(?:[\w ]+: .*\n)*Reply with only a JSON object in this form.*\n.*$/, "");
  const seen = { host, body, system, user, text: `${system}\n${user}`, fields: fieldsOfTemplate(prompt) };
  model.requests.push(seen);

  const reply = await model.respond(seen);
  if (reply instanceof Response) return reply;
  const schema = body.response_format?.json_schema.schema;
  const json = JSON.stringify(schema && typeof reply !== "string" ? withEveryField(reply, schema) : reply);
  const whole = typeof reply === "string" ? reply : schema ? json : `\`\`\`json\n${json}\n\`\`\``;
  const text = whole.slice(0, 4 * (body.max_tokens ?? body.max_completion_tokens));
  const usage = usageOf(host, Math.ceil(seen.text.length / 4), Math.ceil(text.length / 4));
  return chunkStream([
    delta({ role: "assistant", content: null, refusal: null }),
    ...(host === "openrouter" || host === "ollama" ? [delta({ content: "", reasoning: "Let me think." })] : []),
    delta({ content: text.slice(0, text.length >> 1) }),
    delta({ content: text.slice(text.length >> 1) }),
    delta({}, text === whole ? "stop" : "length"),
    ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
  ]);
}

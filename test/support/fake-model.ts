// A fake of the parts of the Messages API that Whetstone uses. It rejects the requests that the real API rejects, and
// also schemas with $ref, which some compatible servers do not support.
import { eventsOf, streamOf } from "../../bench/event-stream.ts";

const KNOWN_MODELS = /^claude-(fable-5|opus-(5|4-[678])|sonnet-(5|4-6)|haiku-(5-5|4-5))/;
const UNSUPPORTED_KEYWORDS = ["$ref", "oneOf", "not", "minimum", "maximum", "minLength", "maxLength", "maxItems"];

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((b) => b.text ?? "").join("\n");

export function apiError(status, message, { headers = {}, details = undefined } = {}) {
  return Response.json({ type: "error", error: { type: "error", message, details } }, { status, headers });
}

/** Allows an immediate retry, so that no test waits for a back-off. */
export const overloaded = () => apiError(529, "Overloaded", { headers: { "retry-after": "0" } });

/** A complete response, for a test that needs its own `stop_reason`, `content` or `usage`. */
export function message(text, overrides = {}) {
  return Response.json({
    id: "msg_1",
    type: "message",
    role: "assistant",
    // Text is not always the first block.
    content: [
      { type: "thinking", thinking: "", signature: "s" },
      { type: "text", text },
    ],
    stop_reason: "end_turn",
    usage: { input_tokens: 100, output_tokens: Math.ceil(text.length / 4), cache_read_input_tokens: null },
    ...overrides,
  });
}

/** The stream of a reply that stops after half of its text. `then` is as for `streamOf`, and `last` are further events. */
export async function interruptedStream(then, ...last) {
  return streamOf([...eventsOf(await message("Half and half").json()).slice(0, -4), ...last], then);
}

/** Never responds, so that the caller has to time out or abort. */
export const noResponse = () => new Promise(() => {});

/** Like `fetch`, it rejects once `signal` aborts. */
function untilAborted(work, signal) {
  return new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason));
    work.then(resolve, reject);
  });
}

function schemaError(schema) {
  const keyword = UNSUPPORTED_KEYWORDS.find((name) => name in schema);
  if (keyword) return `${keyword} is not supported`;
  if (schema.type === "object" && schema.additionalProperties !== false) return "additionalProperties must be false";
  if (schema.minItems > 1) return "minItems must be 0 or 1";
  const children = [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? []), schema.items];
  return children.filter(Boolean).map(schemaError).find(Boolean);
}

function validationError(body) {
  const blocks = [body.system, ...body.messages.map((turn) => turn.content)].flat().filter((b) => b !== undefined);
  const format = body.output_config?.format;
  if (!body.stream) return "Whetstone must stream every call";
  if (["temperature", "top_p", "top_k"].some((name) => name in body)) return "sampling parameters are not supported";
  if (!(Number.isInteger(body.max_tokens) && body.max_tokens > 0)) return "max_tokens must be a positive integer";
  if (body.thinking?.budget_tokens || body.thinking?.type === "disabled")
    return "this thinking setting is not supported";
  if (body.output_config?.effort && /haiku-4-5|own-model/.test(body.model)) return "effort is not supported";
  if (typeof body.messages.at(-1).content === "string" && body.messages.at(-1).role !== "user") return "no prefill";
  if (body.messages.some((turn) => turn.content.length === 0)) return "messages must have content";
  if (blocks.some((block) => (block.text ?? block).trim?.() === "")) return "text content blocks must be non-empty";
  if (blocks.some((block) => (block.text ?? block).isWellFormed?.() === false)) return "invalid surrogate in string";
  if (blocks.filter((block) => block.cache_control).length > 4) return "at most 4 cache breakpoints";
  if (format && body.tools?.some((tool) => tool.name === "web_search")) return "citations do not go with a format";
  return format && schemaError(format.schema);
}

export class FakeModel {
  /** Each accepted request: `body`, its `system` and `user` text, both as `text`, and its schema's `fields`. */
  requests = [];
  /** Why each invalid request was rejected. A test fails if any is left here. */
  invalidRequests = [];
  /** Returns a string, an object for JSON, or a Response. It may be async. */
  respond = (_request): unknown => apiError(401, "this test gave the fake model no replies");

  /** Set to false to simulate a proxy that returns a complete message to a streaming request. */
  streams = true;

  async handle(request) {
    const response = await untilAborted(this.answer(request), request.signal);
    const isMessage = response.ok && response.headers.get("content-type")?.includes("json");
    return isMessage && this.streams ? streamOf(eventsOf(await response.json())) : response;
  }

  async answer(request) {
    if (request.headers.get("authorization") !== "Bearer test-model-key") return apiError(401, "invalid key");
    const body = await request.json();
    if (!KNOWN_MODELS.test(body.model) && body.model !== "own-model") return apiError(404, `model: ${body.model}`);
    const error = validationError(body);
    if (error) {
      this.invalidRequests.push(error);
      return apiError(400, error);
    }
    const system = textOf(body.system);
    const user = body.messages.map((turn) => textOf(turn.content)).join("\n");
    const fields = Object.keys(body.output_config?.format?.schema.properties ?? {});
    const seen = { body, system, user, text: `${system}\n${user}`, fields };
    this.requests.push(seen);

    const reply = await this.respond(seen);
    if (reply instanceof Response) return reply;
    const text = typeof reply === "string" ? reply : JSON.stringify(reply);
    const usage = { input_tokens: Math.ceil(seen.text.length / 4), output_tokens: Math.ceil(text.length / 4) };
    if (usage.output_tokens <= body.max_tokens) return message(text, { usage });
    return message(text.slice(0, body.max_tokens * 4), {
      stop_reason: "max_tokens",
      usage: { ...usage, output_tokens: body.max_tokens },
    });
  }
}

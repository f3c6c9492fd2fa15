import { APIError } from "@anthropic-ai/sdk";
import type { Message } from "@anthropic-ai/sdk/resources/messages";
import { z } from "zod";
import { SECOND } from "../time.ts";
import type { Model } from "./catalog.ts";
import { costOf, USD_PER_SEARCH } from "./cost.ts";
import { withoutThinking } from "./json.ts";
import { type Failure, failed, type ModelRequest, type Outcome, type Usage } from "./request.ts";
import { copiesDescription } from "./schema.ts";
import { readSearchTurn } from "./search.ts";
import { readValue } from "./value.ts";

const NAME_THE_MODEL = "name that model in MODEL_WRITE, MODEL_ANALYSE, MODEL_JUDGE and MODEL_PRICES";

const tokenCount = z.number().min(0);
/** A proxy can answer 200 with anything, so the parts that are read are checked. */
const messageShape = z.object({
  content: z.array(z.object({ type: z.string() })),
  usage: z.object({ input_tokens: tokenCount, output_tokens: tokenCount }),
});

function usageOf(model: Model, { usage }: Message): Usage {
  const tokens = {
    input_tokens: usage.input_tokens,
    cache_write_tokens: usage.cache_creation_input_tokens ?? 0,
    cache_read_tokens: usage.cache_read_input_tokens ?? 0,
    output_tokens: usage.output_tokens,
  };
  const searches = usage.server_tool_use?.web_search_requests ?? 0;
  return { ...tokens, cost_usd: costOf(model, tokens) + searches * USD_PER_SEARCH };
}

/** The value in a reply, or why it has none. A reply without one is still paid for. */
export function readReply<Value>(request: ModelRequest<Value>, model: Model, message: Message): Outcome<Value> {
  const fail = (kind: Failure["kind"], why: string, usage?: Usage): Outcome<Value> =>
    failed({ kind, message: `The reply of ${request.model} to the ${request.purpose} call ${why}.` }, usage);
  if (!messageShape.safeParse(message).success) {
    return fail("rejected", "is not a Messages API reply. Check ANTHROPIC_BASE_URL");
  }

  const usage = usageOf(model, message);
  switch (message.stop_reason) {
    case "max_tokens":
    case "model_context_window_exceeded":
    case "pause_turn":
      if (request.search && message.stop_reason === "pause_turn") break;
      return fail("cut", `was cut short (${message.stop_reason})`, usage);
    case "refusal":
      return fail("refused", "was a refusal", usage);
    case "schema_enforcement_failed":
      return fail("unreadable", "did not keep to its schema", usage);
  }

  if (request.search) return { ok: true, value: readSearchTurn(message) as Value, usage };
  const whole = message.content.map((block) => (block.type === "text" ? block.text : "")).join("");
  // Claude's thinking has blocks of its own, so a tag in its text is one that a skill asked for.
  const text = request.schema || !model.builtIn ? withoutThinking(whole) : whole;
  if (text.trim() === "") return fail("unreadable", "was empty", usage);
  if (!request.schema) return { ok: true, value: text.toWellFormed() as Value, usage };
  const reading = readValue(request.schema, request, text);
  if ("value" in reading) {
    const isParroted = !model.builtIn && copiesDescription(request.schema, reading.value);
    return isParroted ? fail("unreadable", "repeats its instructions", usage) : { ok: true, ...reading, usage };
  }
  // llama.cpp answers to any name, and under a Claude model's name its model is never told the shape.
  const isStandIn = model.builtIn && typeof message.model === "string" && !message.model.includes("claude");
  const mend = isStandIn ? `. It came from "${message.model.slice(0, 100)}", so ${NAME_THE_MODEL}` : "";
  return fail("unreadable", reading.fault + mend, usage);
}

/** A spend limit and an empty account look like a bad request or a rate limit, but waiting mends neither. */
const ACCOUNT_LIMIT = /You have reached your specified|credit balance is too low|enforced_spend_limit_reached/;

/** Sorts what the SDK threw by what can be done about it. */
export function readError(error: unknown): Failure {
  if (!(error instanceof APIError) || error.status === undefined) {
    const cause = error instanceof Error ? error.message : String(error);
    return { kind: "unavailable", message: `The model provider did not answer: ${cause}` };
  }
  const { status } = error;
  const message = `The model provider answered ${status}: ${(error.apiMessage ?? error.message).slice(0, 300)}`;
  if (status === 401) return { kind: "denied", message: `${message} (check ANTHROPIC_API_KEY)` };
  if (status === 404) {
    return { kind: "denied", message: `${message} (check the model's name, and that ANTHROPIC_BASE_URL has no /v1)` };
  }
  if ([402, 403].includes(status) || ACCOUNT_LIMIT.test(JSON.stringify(error.error ?? ""))) {
    return { kind: "denied", message };
  }
  if (status < 500 && ![408, 409, 429].includes(status)) return { kind: "rejected", message };
  const seconds = Number.parseFloat(error.headers?.get("retry-after") ?? "");
  return { kind: "unavailable", message, ...(seconds >= 0 && { retryAfterMs: seconds * SECOND }) };
}

import type { Message } from "@anthropic-ai/sdk/resources/messages";
import { z } from "zod";
import type { Model } from "./catalog.ts";
import { costOf, USD_PER_SEARCH } from "./cost.ts";
import { readValue, withoutThinking } from "./json.ts";
import { type Failure, failed, ModelError, type ModelRequest, NO_USAGE, type Outcome, type Usage } from "./request.ts";
import { copiesDescription } from "./schema.ts";
import { readSearchTurn } from "./search.ts";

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

/** What a call was allowed, from which the cost of one that did not finish follows. */
interface Bounds {
  request: Pick<ModelRequest, "search">;
  model: Model;
  params: { max_tokens: number };
  worstUsd: number;
}

/**
 * The tokens that were reported of a call that did not finish, at the most that it can have cost. The provider may go
 * on writing after the connection has gone, so all of `max_tokens` counts.
 */
export function unfinishedUsage({ request, model, params, worstUsd }: Bounds, partial?: Message): Usage {
  const known = partial && messageShape.safeParse(partial).success ? usageOf(model, partial) : NO_USAGE;
  // Some proxies report the prompt only at the end, and a search adds to it.
  const isPromptKnown = known.input_tokens + known.cache_write_tokens + known.cache_read_tokens > 0 && !request.search;
  return {
    ...known,
    cost_usd: isPromptKnown ? costOf(model, { ...known, output_tokens: params.max_tokens }) : worstUsd,
  };
}

/** The value in a reply, or why it has none. A reply without one is still paid for. */
export function readReply<Value>(call: Bounds & { request: ModelRequest<Value> }, message: Message): Outcome<Value> {
  const { request, model } = call;
  if (!messageShape.safeParse(message).success) {
    const failure = failureOf(request, "rejected", "is not a Messages API reply. Check ANTHROPIC_BASE_URL");
    return failed(failure, unfinishedUsage(call));
  }
  const outcome = readContent(request, model, message);
  try {
    if (outcome.ok) request.validate?.(outcome.value);
    return outcome;
  } catch (error) {
    // Any other error is a bug, which must not lose the reply. The feature meets it when it uses the value.
    return error instanceof ModelError
      ? failed({ kind: "unreadable", message: error.message }, outcome.usage)
      : outcome;
  }
}

function failureOf({ model, purpose }: ModelRequest<unknown>, kind: Failure["kind"], why: string): Failure {
  return { kind, message: `The reply of ${model} to the ${purpose} call ${why}.` };
}

function readContent<Value>(request: ModelRequest<Value>, model: Model, message: Message): Outcome<Value> {
  const usage = usageOf(model, message);
  const fail = (kind: Failure["kind"], why: string): Outcome<Value> => failed(failureOf(request, kind, why), usage);
  switch (message.stop_reason) {
    case "max_tokens":
      return failed({ ...failureOf(request, "cut", "was cut short (max_tokens)"), needsRoom: true }, usage);
    case "model_context_window_exceeded":
    case "pause_turn":
      if (request.search && message.stop_reason === "pause_turn") break;
      return fail("cut", `was cut short (${message.stop_reason})`);
    case "refusal": {
      const category = message.stop_details?.category;
      return fail("refused", category ? `was a refusal (category: ${category})` : "was a refusal");
    }
    case "schema_enforcement_failed":
      return fail("unreadable", "did not keep to its schema");
  }

  if (request.search) return { ok: true, value: readSearchTurn(message) as Value, usage };
  const whole = message.content.map((block) => (block.type === "text" ? block.text : "")).join("");
  // Claude's thinking has blocks of its own, so a tag in its text is one that a skill asked for.
  const text = request.schema || !model.builtIn ? withoutThinking(whole) : whole;
  if (text.trim() === "") return fail("unreadable", "was empty");
  if (!request.schema) return { ok: true, value: text.toWellFormed() as Value, usage };
  const reading = readValue(request.schema, request, text);
  if ("value" in reading) {
    const isParroted = !model.builtIn && copiesDescription(request.schema, reading.value);
    return isParroted ? fail("unreadable", "repeats its instructions") : { ok: true, ...reading, usage };
  }
  // llama.cpp answers to any name, and under a Claude model's name its model is never told the shape.
  const isStandIn = model.builtIn && typeof message.model === "string" && !message.model.includes("claude");
  const hint = isStandIn ? `. It came from "${message.model.slice(0, 100)}", so ${NAME_THE_MODEL}` : "";
  return fail("unreadable", reading.fault + hint);
}

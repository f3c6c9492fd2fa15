// Turns what a provider returned into a result: a validated value or a failure, and the cost in either case.

import { costOf, USD_PER_SEARCH } from "./cost.ts";
import type { PreparedCall } from "./gateway.ts";
import { parseJsonReply, withoutThinking } from "./json.ts";
import type { ProviderFailure, ProviderReply } from "./provider.ts";
import {
  contentText,
  type FailedModelResult,
  failed,
  ModelError,
  type ModelFailure,
  type ModelResult,
  NO_USAGE,
} from "./request.ts";
import { repeatsFieldDescription, toJsonSchema } from "./schema.ts";

const MODEL_SETTINGS = "MODEL_WRITE, MODEL_ANALYSE, MODEL_JUDGE and MODEL_PRICES";
/** An error message that shares this many consecutive characters with the prompt is assumed to quote the prompt. */
const MIN_QUOTE_LENGTH = 16;
const MAX_MODEL_NAME_LENGTH = 100;

/** The failure for each abnormal stop reason. The kind `cut` means truncated, and `unreadable` means malformed. */
const STOP_FAILURES = {
  max_tokens: { kind: "cut", reason: "was cut short" },
  truncated: { kind: "cut", reason: "was cut short" },
  refusal: { kind: "refused", reason: "was a refusal" },
  schema_violation: { kind: "unreadable", reason: "did not follow its schema" },
} as const;

/** The value in a reply, or the reason why it has none. A reply without a usable value still has a cost. */
export function resultFromReply<Value>(call: PreparedCall<Value>, reply: ProviderReply): ModelResult<Value> {
  const result = extractValue(call, reply);
  try {
    if (result.ok) call.request.validate?.(result.value);
    return result;
  } catch (error) {
    // An error other than `ModelError` is a bug in `validate`. The reply is paid for, so it is still returned, and the
    // bug surfaces when the caller uses the value.
    return error instanceof ModelError ? failed({ kind: "unreadable", message: error.message }, result.usage) : result;
  }
}

function extractValue<Value>(call: PreparedCall<Value>, reply: ProviderReply): ModelResult<Value> {
  const { request, model, capabilities, providerRequest } = call;
  // `fixedPrice` means that the price is set in MODEL_PRICES, which overrides the cost that the provider reports.
  const reportedUsd = model.fixedPrice ? undefined : reply.costUsd;
  const cost_usd = reportedUsd ?? costOf(model, reply.tokens) + reply.searches * USD_PER_SEARCH;
  const usage = { ...reply.tokens, cost_usd };
  const fail = (kind: ModelFailure["kind"], reason: string, needsMoreTokens = false): FailedModelResult => {
    const message = `The reply of ${request.model} to the ${request.purpose} call ${reason}.`;
    return failed({ kind, message, ...(needsMoreTokens && { needsMoreTokens }) }, usage);
  };
  // If the model's reasoning arrives separately, a <think> tag in a text reply is part of the output.
  const text = request.schema || capabilities.inlineThinking ? withoutThinking(reply.text) : reply.text;
  if (reply.stop !== "complete") {
    const { kind, reason } = STOP_FAILURES[reply.stop];
    if (kind === "cut" && request.acceptsTruncation && text.trim() !== "")
      return { ok: true, value: text.toWellFormed() as Value, usage, isTruncated: true };
    return fail(kind, reply.stopDetail ? `${reason} (${reply.stopDetail})` : reason, reply.stop === "max_tokens");
  }
  if (reply.searchTurn) return { ok: true, value: reply.searchTurn as Value, usage };

  if (text.trim() === "") return fail("unreadable", "was empty");
  const { schema: jsonSchema } = providerRequest;
  if (!request.schema || !jsonSchema) return { ok: true, value: text.toWellFormed() as Value, usage };

  const parsed = parseJsonReply(text, { ...request, schema: request.schema, jsonSchema: toJsonSchema(request.schema) });
  if ("value" in parsed) {
    const echoesInstructions = !capabilities.structuredOutput && repeatsFieldDescription(jsonSchema, parsed.value);
    return echoesInstructions ? fail("unreadable", "repeats its instructions") : { ok: true, ...parsed, usage };
  }
  // llama.cpp accepts any model name. If it is called with the name of a built-in Claude model, the gateway assumes
  // structured output and leaves the reply's format out of the prompt. The hint says how to fix that.
  const actualModel = capabilities.structuredOutput ? reply.actualModel?.slice(0, MAX_MODEL_NAME_LENGTH) : undefined;
  const hint =
    actualModel === undefined ? "" : `. It came from "${actualModel}", so name that model in ${MODEL_SETTINGS}`;
  return fail("unreadable", parsed.error + hint);
}

/**
 * An attempt that may have been billed is charged the most that it can have cost. The provider may keep generating
 * after the connection has closed, so the whole output limit counts.
 */
export function resultFromFailure(call: PreparedCall<unknown>, response: ProviderFailure): FailedModelResult {
  const { request, model, maxTokens, worstCaseUsd } = call;
  const prompt = [...(request.history ?? []).map(({ content }) => content), contentText(request.user)].join("\n");
  const failure = withoutQuotedRequest(response.failure, prompt);
  if (!response.mayBeBilled) return failed(failure);
  const { tokens = NO_USAGE } = response;
  // Some proxies report the prompt's tokens only at the end, and web search results make the prompt longer.
  const arePromptTokensKnown =
    tokens.input_tokens + tokens.cache_write_tokens + tokens.cache_read_tokens > 0 && !request.search;
  const cost_usd = arePromptTokensKnown ? costOf(model, { ...tokens, output_tokens: maxTokens }) : worstCaseUsd;
  return failed(failure, { ...tokens, cost_usd });
}

/**
 * Some servers quote the request in an error. Errors are stored and sent to Telegram, so the message is truncated where
 * the quote begins.
 */
function withoutQuotedRequest(failure: ModelFailure, prompt: string): ModelFailure {
  const { message } = failure;
  for (let start = 0; start + MIN_QUOTE_LENGTH <= message.length; start++) {
    const isQuote = prompt.includes(message.slice(start, start + MIN_QUOTE_LENGTH));
    if (isQuote) return { ...failure, message: `${message.slice(0, start).toWellFormed()}…` };
  }
  return failure;
}

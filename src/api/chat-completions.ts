// Generates a draft from a request in OpenAI's Chat Completions format, and responds in that format.

import { z } from "zod";
import { conversationField } from "../drafts/conversation.ts";
import { type DraftPlan, generateInput, planDraft, type WrittenDraft, writeDraft } from "../drafts/generate.ts";
import { type Problem, type ProblemCode, problemOf } from "../lib/errors.ts";
import { SECOND } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { MAX_REPLY_TOKENS, skillNameField } from "../platform/config/fields.ts";
import type { TokenCounts } from "../platform/llm/request.ts";
import type { ResponseBody } from "./route.ts";

/** The schema of an option for a feature that Whetstone lacks. It accepts only values that turn the feature off. */
function unsupportedField(
  feature: string,
  isOff: (value: unknown) => boolean = () => false,
): z.ZodOptional<z.ZodUnknown> {
  return z
    .unknown()
    .refine((value) => value === null || isOff(value), `Whetstone does not support ${feature}. Leave this field out`)
    .describe(`Rejected if it asks for ${feature}.`)
    .optional();
}

const isEmpty = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);
const isToolCallOptional = (choice: unknown): boolean => choice === "none" || choice === "auto";

const UNSUPPORTED_FIELDS = {
  tools: unsupportedField("tools", isEmpty),
  functions: unsupportedField("tools", isEmpty),
  tool_choice: unsupportedField("tools", isToolCallOptional),
  function_call: unsupportedField("tools", isToolCallOptional),
  web_search_options: unsupportedField("web search"),
  response_format: unsupportedField("JSON output", (format) => (format as { type?: unknown }).type === "text"),
  modalities: unsupportedField("audio output", (kinds) => String(kinds) === "text"),
  audio: unsupportedField("audio output"),
  moderation: unsupportedField("moderation"),
  n: unsupportedField("more than one choice", (count) => count === 1),
  stop: unsupportedField("stop sequences", isEmpty),
  logprobs: unsupportedField("log probabilities", isEmpty),
  top_logprobs: unsupportedField("log probabilities", isEmpty),
  logit_bias: unsupportedField("logit bias", isEmpty),
};

/**
 * Many frameworks always send these fields. None is passed to the model, because current Claude models reject sampling
 * options.
 */
const IGNORED_FIELDS = [
  ...["temperature", "top_p", "seed", "frequency_penalty", "presence_penalty", "reasoning_effort", "verbosity"],
  ...["store", "service_tier", "prediction", "parallel_tool_calls", "safety_identifier"],
  ...["prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"],
] as const;
const ignoredField = z.unknown().describe("Ignored.").optional();

/** A limit that is too high is clamped rather than rejected, because frameworks often send another model's maximum. */
const tokenLimitField = z
  .int()
  .min(1)
  .transform((limit) => Math.min(limit, MAX_REPLY_TOKENS))
  .nullish();
const { id, author, context, label, version, variables, metadata } = generateInput.shape;

export const chatInput = z.strictObject({
  model: skillNameField,
  messages: conversationField,
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  max_completion_tokens: tokenLimitField,
  max_tokens: tokenLimitField,
  user: author.describe("The author, unless `author` is given."),
  metadata,
  ...{ id, author, context, label, version, variables },
  ...UNSUPPORTED_FIELDS,
  ...(Object.fromEntries(IGNORED_FIELDS.map((name) => [name, ignoredField])) as Record<
    (typeof IGNORED_FIELDS)[number],
    typeof ignoredField
  >),
});
type ChatRequest = z.infer<typeof chatInput>;
type Completion = ResponseBody<"ChatCompletion">;

/**
 * Generates and stores a draft. A stream is returned only once the first text has arrived, so that an error before then
 * can still set the HTTP status. `owner` identifies the caller's API key, which will own the draft.
 */
export async function completeChat(
  services: Services,
  request: ChatRequest,
  owner: string,
): Promise<Completion | ReadableStream> {
  const { model: skill, messages, id, context, label, version, variables, metadata } = request;
  const generateRequest = {
    ...{ id, input: messages, context, label, version, variables, metadata },
    author: request.author ?? request.user,
    max_tokens: request.max_completion_tokens ?? request.max_tokens,
  };
  const plan = await planDraft(services, skill, generateRequest, owner);
  plan.request.acceptsTruncation = true;
  if (!request.stream) return completionOf(plan, await writeDraft(services, plan));

  const stream = new CompletionStream(plan.draft, request.stream_options?.include_usage ?? false);
  const pendingDraft = writeDraft(services, plan, (delta) => stream.addText(delta));
  const completion = pendingDraft.then((result) => completionOf(plan, result));
  completion.then(
    (result) => stream.finish(result),
    (error: unknown) => stream.fail(problemOf(error)),
  );
  await Promise.race([stream.firstTextSent, completion]);
  return stream.body;
}

/**
 * Formats a draft as a completion. `unfilled` lists the prompt's placeholders that had no value.
 * A draft whose database write is still queued is reported as a success, because an error would make the client retry
 * and pay for a second draft.
 */
function completionOf({ draft: { id, skill }, unfilled }: DraftPlan, written: WrittenDraft): Completion {
  const { text, usage, isTruncated } = written;
  const message = { role: "assistant", content: text, refusal: null } as const;
  return {
    id,
    object: "chat.completion",
    created: unixTime(),
    model: skill,
    choices: [{ index: 0, message, logprobs: null, finish_reason: isTruncated ? "length" : "stop" }],
    usage: usageOf(usage),
    unfilled,
  };
}

const unixTime = (): number => Math.floor(Date.now() / SECOND);

/** OpenAI includes cached tokens in `prompt_tokens`. */
function usageOf(tokens: TokenCounts): Completion["usage"] {
  const prompt_tokens = tokens.input_tokens + tokens.cache_write_tokens + tokens.cache_read_tokens;
  return {
    prompt_tokens,
    completion_tokens: tokens.output_tokens,
    total_tokens: prompt_tokens + tokens.output_tokens,
    prompt_tokens_details: { cached_tokens: tokens.cache_read_tokens },
  };
}

/** A completion as server-sent events. The last chunk is sent only once the draft is saved. */
class CompletionStream {
  readonly body: ReadableStream<Uint8Array>;
  readonly #firstText = Promise.withResolvers<void>();
  readonly #encoder = new TextEncoder();
  readonly #commonFields: object;
  readonly #includesUsage: boolean;
  /** Null once the stream has ended, or the client has disconnected. */
  #controller: ReadableStreamDefaultController<Uint8Array> | null = null;
  #sentLength = 0;

  constructor({ id, skill }: DraftPlan["draft"], includesUsage: boolean) {
    this.#commonFields = { id, object: "chat.completion.chunk", created: unixTime(), model: skill };
    this.#includesUsage = includesUsage;
    this.body = new ReadableStream({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => {
        this.#controller = null;
      },
    });
  }

  get firstTextSent(): Promise<void> {
    return this.#firstText.promise;
  }

  addText(content: string): void {
    if (this.#sentLength === 0) this.#sendChoice({ role: "assistant", content: "" });
    if (content) this.#sendChoice({ content });
    this.#sentLength += content.length;
    this.#firstText.resolve();
  }

  finish({ choices, usage, unfilled }: Completion): void {
    for (const { message, finish_reason } of choices) {
      // Send any text that was not streamed. That is the whole text if the provider does not stream, or if this is a
      // retry and the draft already exists.
      this.addText(message.content.slice(this.#sentLength));
      this.#sendChoice({}, finish_reason, { unfilled });
    }
    if (this.#includesUsage) this.#sendChunk({ choices: [], usage });
    this.#end("[DONE]");
  }

  fail(problem: Problem): void {
    this.#end(JSON.stringify(chatErrorOf(problem)));
  }

  #sendChoice(delta: object, finish_reason: string | null = null, extra: object = {}): void {
    this.#sendChunk({ choices: [{ index: 0, delta, logprobs: null, finish_reason }], ...extra });
  }

  #sendChunk(fields: object): void {
    this.#send(JSON.stringify({ ...this.#commonFields, ...(this.#includesUsage && { usage: null }), ...fields }));
  }

  #send(data: string): void {
    this.#controller?.enqueue(this.#encoder.encode(`data: ${data}\n\n`));
  }

  #end(data: string): void {
    this.#send(data);
    this.#controller?.close();
    this.#controller = null;
  }
}

const ERROR_TYPES: Partial<Record<ProblemCode, string>> = {
  unauthorized: "authentication_error",
  forbidden: "permission_error",
  rate_limited: "rate_limit_error",
  spend_cap_reached: "insufficient_quota",
};
/**
 * OpenAI's clients retry every 409, 429 and 5xx unless told not to. Only these errors are worth a retry. Any other
 * error would happen again, and might cost money each time.
 */
const RETRYABLE_CODES: ProblemCode[] = ["rate_limited", "model_unavailable", "write_conflict"];

function chatErrorOf({ code, status, detail, field }: Problem): ResponseBody<"ChatError"> {
  const type = ERROR_TYPES[code] ?? (status < 500 ? "invalid_request_error" : "server_error");
  return { error: { message: detail, type, param: field ?? null, code } };
}

/** An error response in OpenAI's format, which uses status 400 rather than 422 for invalid input. */
export function chatErrorResponse(problem: Problem, headers: Record<string, string> = {}): Response {
  return Response.json(chatErrorOf(problem), {
    status: problem.status === 422 ? 400 : problem.status,
    headers: { ...headers, "x-should-retry": String(RETRYABLE_CODES.includes(problem.code)) },
  });
}

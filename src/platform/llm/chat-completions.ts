// The provider for Chat Completions, the API of OpenAI, Gemini, OpenRouter, Workers AI, Ollama and llama.cpp.

import { z } from "zod";
import type { Env } from "../config/env.ts";
import { byteLength } from "../config/fields.ts";
import {
  type ChatError,
  classifyChatError,
  findUnsupportedParameter,
  isSchemaViolation,
  readChatError,
} from "./chat-errors.ts";
import { type ChatBody, encodeChat, type OptionalParameter, toStrictSchema } from "./chat-request.ts";
import { maxPromptTokensOf } from "./cost.ts";
import { type Endpoint, PROVIDERS } from "./endpoints.ts";
import {
  connectionFailure,
  fetchWithUploadCallback,
  PROXY_TIMEOUT_STATUSES,
  type Provider,
  type ProviderFailure,
  type ProviderReply,
  type ProviderRequest,
  type SendOptions,
} from "./provider.ts";
import type { TokenCounts } from "./request.ts";

export function createChatCompletionsProvider(endpoint: Endpoint): Provider {
  return {
    adaptSchema: toStrictSchema,
    encode: (request) => encodeChat(endpoint, request),
    send: (env, request, options) => send(env, endpoint, request, options),
  };
}

/** The parameters that each model turned out not to support, so that this isolate's later calls leave them out. */
const unsupportedParametersByModel = new Map<string, Set<OptionalParameter>>();

/**
 * If the endpoint does not support an optional parameter, the request is sent again without it. The failed request is
 * not billed, so the retry needs no new spend reservation.
 */
async function send(
  env: Env,
  endpoint: Endpoint,
  request: ProviderRequest,
  options: SendOptions,
): Promise<ProviderReply | ProviderFailure> {
  const modelKey = `${endpoint.url} ${endpoint.model}`;
  const apiKey = env[PROVIDERS[endpoint.provider].keySetting]?.trim();
  const unsupportedParameters = new Set(unsupportedParametersByModel.get(modelKey));
  for (;;) {
    const body = encodeChat(endpoint, request, unsupportedParameters);
    const result = await post(endpoint, apiKey, body, options);
    if (!("error" in result)) {
      // Remember the unsupported parameters only once a request without them has succeeded.
      if (unsupportedParameters.size > 0 && !("failure" in result))
        unsupportedParametersByModel.set(modelKey, unsupportedParameters);
      return result;
    }
    const { error, mayBeBilled } = result;
    // If the model's reply did not match the JSON schema, later calls to this model leave out `response_format`.
    if (isSchemaViolation(error))
      unsupportedParametersByModel.set(modelKey, unsupportedParameters.add("response_format"));
    const parameter = !mayBeBilled && findUnsupportedParameter(error, body);
    if (parameter) unsupportedParameters.add(parameter);
    else return { failure: classifyChatError(redactApiKey(error, apiKey), endpoint), mayBeBilled };
  }
}

/** Shorter keys are not redacted, because a local server's key may be an ordinary word. */
const MIN_SECRET_LENGTH = 8;

/** Some servers echo a rejected key in their error, which would then be stored. */
function redactApiKey(error: ChatError, apiKey = ""): ChatError {
  return apiKey.length < MIN_SECRET_LENGTH ? error : { ...error, text: error.text.replaceAll(apiKey, "…") };
}

const optionalAmount = z.number().min(0).nullish();
const optionalText = z.string().nullish();
const usageSchema = z.object({
  prompt_tokens: optionalAmount,
  completion_tokens: optionalAmount,
  total_tokens: optionalAmount,
  prompt_tokens_details: z.object({ cached_tokens: optionalAmount, cache_write_tokens: optionalAmount }).nullish(),
  // Sent by OpenRouter, in dollars. With BYOK (bring your own key), `cost` is only OpenRouter's fee.
  cost: optionalAmount.catch(null),
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: optionalAmount }).nullish(),
});
const messageSchema = z.object({
  content: z.union([z.string(), z.array(z.object({ text: optionalText }))]).nullish(),
  refusal: optionalText,
  reasoning: optionalText.catch(null),
  reasoning_content: optionalText.catch(null),
});
/** A chunk of a stream, or a whole reply. A proxy can return anything with status 200, so it is validated. */
const chunkSchema = z.object({
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: messageSchema.nullish(),
        message: messageSchema.nullish(),
        finish_reason: optionalText,
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
  usage: usageSchema.nullish().catch(null),
});

/** The parts of a reply that have arrived so far. */
interface PartialReply {
  textChunks: string[];
  /** The size of everything that the model wrote, including its reasoning. */
  bytes: number;
  isRefusal: boolean;
  finishReason?: string;
  usage?: z.infer<typeof usageSchema>;
  /** An error body that came with status 200. */
  error?: unknown;
}

function appendChunk(received: PartialReply, chunk: unknown, onText: SendOptions["onText"]): void {
  const { error, choices, usage } = chunkSchema.parse(chunk);
  const [choice] = choices ?? [];
  const { content, refusal, reasoning, reasoning_content } = choice?.delta ?? choice?.message ?? {};
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
  received.textChunks.push(text);
  received.bytes += byteLength([text, refusal, reasoning ?? reasoning_content].join(""));
  received.isRefusal ||= Boolean(refusal);
  received.finishReason = choice?.finish_reason || (choice?.message ? "stop" : received.finishReason);
  received.usage = usage?.prompt_tokens ? usage : received.usage;
  received.error ??= error ?? choice?.error;
  if (text) onText?.(text);
}

type AttemptResult = ProviderReply | ProviderFailure | { error: ChatError; mayBeBilled: boolean };

async function post(
  endpoint: Endpoint,
  apiKey: string | undefined,
  body: ChatBody,
  options: SendOptions,
): Promise<AttemptResult> {
  // Loaded on first use, to keep it out of the Worker's start-up.
  const { OpenAI, APIError } = await import("openai");
  const { signal, headers, onProgress, onText } = options;
  const received: PartialReply = { textChunks: [], bytes: 0, isRefusal: false };
  const wrongApiFailure = (mayBeBilled: boolean): ProviderFailure => {
    const setting = PROVIDERS[endpoint.provider].urlSetting;
    const message = `The model provider's response is not a Chat Completions reply. Check ${setting}.`;
    return { failure: { kind: "rejected", message }, mayBeBilled };
  };
  let isRequestSent = false;
  let caughtError: unknown;
  try {
    const client = new OpenAI({
      apiKey: apiKey || "none",
      baseURL: endpoint.url,
      // The SDK would read these from the environment, and send OpenAI's credentials to other providers.
      adminAPIKey: null,
      organization: null,
      project: null,
      maxRetries: 0,
      // The SDK would log any stream event that it cannot parse, and events contain personal text.
      logLevel: "off",
      fetch: fetchWithUploadCallback(() => {
        isRequestSent = true;
      }),
    });
    const { data: chunks, response } = await client.chat.completions.create(body, { signal, headers }).withResponse();
    const contentType = response.headers.get("content-type") ?? "";
    if (contentType.includes("text/event-stream")) {
      for await (const chunk of chunks) {
        onProgress();
        appendChunk(received, chunk, onText);
      }
    } else if (contentType.includes("json")) {
      // Some proxies respond to a streaming request with the whole reply.
      appendChunk(received, [await response.json()].flat()[0], onText);
      if (!received.finishReason && !received.error) return wrongApiFailure(true);
    } else {
      await response.body?.cancel();
      return wrongApiFailure(false);
    }
  } catch (error) {
    if (error instanceof z.ZodError) return wrongApiFailure(true);
    caughtError = error;
  }

  const apiError = caughtError instanceof APIError && caughtError.headers ? caughtError : undefined;
  if (apiError || received.error) {
    const error = readChatError(
      received.error ?? apiError?.error,
      apiError?.status,
      apiError?.headers,
      apiError?.message,
    );
    // An error without an HTTP status came inside the stream. If several chunks had arrived by then, the reply counts
    // as started, even if they were empty.
    const hasReplyStarted = received.bytes > 0 || (apiError?.status === undefined && received.textChunks.length > 1);
    return {
      error,
      mayBeBilled: hasReplyStarted || PROXY_TIMEOUT_STATUSES.includes(error.status) || isSchemaViolation(error),
    };
  }
  // If the connection drops after the finish reason, the reply is complete and only the usage is missing.
  if (received.finishReason && received.finishReason !== "error") return toProviderReply(received, body);
  return {
    failure: connectionFailure(caughtError ?? new Error("its reply was incomplete.")),
    mayBeBilled: isRequestSent || !caughtError,
  };
}

function toProviderReply(received: PartialReply, body: ChatBody): ProviderReply {
  const { cost, is_byok, cost_details } = received.usage ?? {};
  const upstreamCost = (is_byok && cost_details?.upstream_inference_cost) || 0;
  return {
    text: received.textChunks.join(""),
    ...stopReasonOf(received),
    tokens: tokensOf(received, body),
    searches: 0,
    ...(typeof cost === "number" && { costUsd: cost + upstreamCost }),
  };
}

function stopReasonOf({ finishReason = "", isRefusal }: PartialReply): Pick<ProviderReply, "stop" | "stopDetail"> {
  if (isRefusal) return { stop: "refusal" };
  if (finishReason === "length") return { stop: "max_tokens", stopDetail: finishReason };
  if (finishReason === "model_length") return { stop: "truncated", stopDetail: finishReason };
  // Gemini appends its own reason, as in "content_filter: SAFETY".
  if (finishReason.startsWith("content_filter")) return { stop: "refusal", stopDetail: finishReason };
  return { stop: "complete" };
}

function tokensOf({ usage, bytes }: PartialReply, body: ChatBody): TokenCounts {
  // If the endpoint reports no usage, each byte counts as a token, which is an upper bound.
  const promptTokens = usage?.prompt_tokens ?? maxPromptTokensOf(body);
  const completionTokens =
    usage?.completion_tokens ?? Math.min(bytes, body.max_completion_tokens ?? body.max_tokens ?? 0);
  // Unlike in the Messages API, the cached tokens are part of the prompt's total.
  const cache_read_tokens = Math.min(promptTokens, usage?.prompt_tokens_details?.cached_tokens ?? 0);
  const cache_write_tokens = Math.min(
    promptTokens - cache_read_tokens,
    usage?.prompt_tokens_details?.cache_write_tokens ?? 0,
  );
  return {
    input_tokens: promptTokens - cache_read_tokens - cache_write_tokens,
    cache_write_tokens,
    cache_read_tokens,
    // Gemini counts reasoning only in the total.
    output_tokens: Math.max(completionTokens, (usage?.total_tokens ?? 0) - promptTokens),
  };
}

// The provider for Anthropic's Messages API, which llama.cpp, Ollama and several proxies also implement.

import Anthropic, { APIError } from "@anthropic-ai/sdk";
import { jsonSchemaOutputFormat } from "@anthropic-ai/sdk/helpers/json-schema";
import { MessageStream } from "@anthropic-ai/sdk/lib/MessageStream";
import type {
  ContentBlock,
  ContentBlockParam,
  Message,
  MessageCreateParamsNonStreaming,
  MessageStreamEvent,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import { Stream } from "@anthropic-ai/sdk/streaming";
import { z } from "zod";
import type { Env } from "../config/env.ts";
import { maxPromptTokensOf } from "./cost.ts";
import {
  connectionFailure,
  describeStatus,
  failureOfStatus,
  fetchWithUploadCallback,
  PROXY_TIMEOUT_STATUSES,
  type Provider,
  type ProviderFailure,
  type ProviderReply,
  type ProviderRequest,
  type SendOptions,
} from "./provider.ts";
import type { ModelFailure, TextBlock, TokenCounts } from "./request.ts";
import type { SearchTurn } from "./search.ts";

export const anthropic: Provider = {
  adaptSchema: (schema) => jsonSchemaOutputFormat(schema as { type: "object" }).schema,
  encode,
  send,
};

function encode(request: ProviderRequest): MessageCreateParamsNonStreaming {
  const { model, maxTokens, cachePrompt, schema, effort, search } = request;
  const system = toContent(request.system, cachePrompt);
  const format = schema && { type: "json_schema" as const, schema: { ...schema } };
  // The API can pause a long web search (`pause_turn`). Sending its partial reply back makes it continue.
  const pausedTurn = (search?.resumeFrom ?? []) as ContentBlockParam[];
  return {
    model,
    max_tokens: maxTokens,
    ...(system.length > 0 && { system }),
    messages: [
      ...(request.history ?? []),
      { role: "user", content: toContent(request.user, cachePrompt) },
      ...(pausedTurn.length > 0 ? [{ role: "assistant" as const, content: pausedTurn }] : []),
    ],
    // Later versions of the web search tool run code by default, which a plain search does not need.
    ...(search && { tools: [{ type: "web_search_20250305", name: "web_search", max_uses: search.maxUses }] }),
    ...((format || effort) && { output_config: { ...(format && { format }), ...(effort && { effort }) } }),
  };
}

function toContent(content: string | TextBlock[], cachePrompt: boolean): string | TextBlockParam[] {
  if (typeof content === "string") return content;
  // The API rejects a block without text.
  return content
    .filter((block) => block.text.trim() !== "")
    .map(({ text, cache }) => ({
      type: "text",
      text,
      ...(cache && cachePrompt && { cache_control: { type: "ephemeral" } }),
    }));
}

const WRONG_API_FAILURE: ModelFailure = {
  kind: "rejected",
  message: "The model provider's response is not a Messages API reply. Check ANTHROPIC_BASE_URL.",
};

/** How far an attempt got, which decides whether it may have been billed. */
interface AttemptProgress {
  isSent: boolean;
  /** The part of the message that has been streamed so far. */
  partialMessage?: Message;
}

async function send(
  env: Env,
  request: ProviderRequest,
  options: SendOptions,
): Promise<ProviderReply | ProviderFailure> {
  const { signal, headers } = options;
  const params = encode(request);
  const progress: AttemptProgress = { isSent: false };
  const client = new Anthropic({
    apiKey: env.ANTHROPIC_API_KEY,
    baseURL: env.ANTHROPIC_BASE_URL || null,
    maxRetries: 0,
    streamIdleTimeout: null,
    // The SDK would log any event that it cannot parse, and events contain personal text.
    logLevel: "off",
    fetch: fetchWithUploadCallback(() => {
      progress.isSent = true;
    }),
  });
  let message: Message;
  try {
    const { data: events, response } = await client.messages
      .create({ ...params, stream: true }, { signal, headers })
      .withResponse();
    const contentType = response.headers.get("content-type") ?? "";
    // Some proxies respond to a streaming request with the whole message.
    if (contentType.includes("json")) message = await response.json();
    else if (contentType.includes("text/event-stream")) message = await readEvents(events, params, progress, options);
    else {
      await response.body?.cancel();
      return { failure: WRONG_API_FAILURE, mayBeBilled: false };
    }
  } catch (error) {
    const { isSent, partialMessage } = progress;
    const wasRejected = isErrorResponse(error) && !PROXY_TIMEOUT_STATUSES.includes(error.status ?? 0);
    return {
      failure: classifyError(error),
      mayBeBilled: Boolean(partialMessage) || (isSent && !wasRejected),
      tokens: partialMessage && isWellFormed(partialMessage) ? tokensOf(partialMessage) : undefined,
    };
  }
  return isWellFormed(message) ? decode(request, message) : { failure: WRONG_API_FAILURE, mayBeBilled: true };
}

/** Lets the SDK assemble the events into a message. Throws if the stream ends before the message does. */
async function readEvents(
  events: Stream<MessageStreamEvent>,
  params: MessageCreateParamsNonStreaming,
  progress: AttemptProgress,
  { onProgress, onText }: SendOptions,
): Promise<Message> {
  let streamError: unknown;
  let isFinished = false;
  async function* relayEvents(): AsyncGenerator<MessageStreamEvent> {
    let isFirst = true;
    try {
      for await (const event of events) {
        onProgress();
        // llama.cpp omits message_start when the first token is only part of a character.
        if (isFirst && event.type !== "message_start") yield syntheticMessageStart(params);
        isFirst = false;
        if (event.type === "content_block_delta" && event.delta.type === "text_delta") onText?.(event.delta.text);
        yield event;
      }
    } catch (error) {
      // Rethrowing here would drop the events that the stream has already queued.
      streamError = error;
    }
  }
  const jsonLines = new Stream(relayEvents, events.controller).toReadableStream() as unknown as ReadableStream;
  await MessageStream.fromReadableStream(jsonLines)
    .on("streamEvent", (event, partialMessage) => {
      progress.partialMessage = partialMessage;
      isFinished ||= event.type === "message_stop" || Boolean(partialMessage.stop_reason);
    })
    .done()
    .catch((error: unknown) => {
      streamError ??= error;
    });
  if (progress.partialMessage && isFinished) return progress.partialMessage;
  throw streamError ?? new Error("its reply was incomplete.");
}

/** A substitute for a missing message_start event. Its prompt token count is an upper bound. */
function syntheticMessageStart(params: MessageCreateParamsNonStreaming): MessageStreamEvent {
  const usage = { input_tokens: maxPromptTokensOf(params), output_tokens: 0 };
  return { type: "message_start", message: { content: [], usage } as unknown as Message };
}

const tokenCount = z.number().min(0);
const messageSchema = z.object({
  content: z.array(z.object({ type: z.string() })),
  usage: z.object({ input_tokens: tokenCount, output_tokens: tokenCount }),
});

/** A proxy can return anything with status 200, so the fields that are read must be validated. */
function isWellFormed(message: Message): boolean {
  return messageSchema.safeParse(message).success;
}

function decode(request: ProviderRequest, message: Message): ProviderReply {
  const { model, content, usage } = message;
  return {
    text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    ...stopReasonOf(request, message),
    tokens: tokensOf(message),
    searches: usage.server_tool_use?.web_search_requests ?? 0,
    searchTurn: request.search && searchTurnOf(message),
    // A server that only imitates this API may answer with a model other than Claude.
    actualModel: typeof model === "string" && !model.includes("claude") ? model : undefined,
  };
}

function stopReasonOf(request: ProviderRequest, message: Message): Pick<ProviderReply, "stop" | "stopDetail"> {
  const reason = message.stop_reason;
  switch (reason) {
    case "max_tokens":
      return { stop: "max_tokens", stopDetail: reason };
    case "model_context_window_exceeded":
      return { stop: "truncated", stopDetail: reason };
    case "pause_turn":
      return request.search ? { stop: "complete" } : { stop: "truncated", stopDetail: reason };
    case "refusal": {
      const category = message.stop_details?.category;
      return { stop: "refusal", stopDetail: category ? `category: ${category}` : undefined };
    }
    case "schema_enforcement_failed":
      return { stop: "schema_violation" };
    default:
      return { stop: "complete" };
  }
}

function tokensOf({ usage }: Message): TokenCounts {
  return {
    input_tokens: usage.input_tokens,
    cache_write_tokens: usage.cache_creation_input_tokens ?? 0,
    cache_read_tokens: usage.cache_read_input_tokens ?? 0,
    output_tokens: usage.output_tokens,
  };
}

function searchTurnOf({ content, stop_reason }: Message): SearchTurn {
  const results = content.flatMap((block) =>
    block.type === "web_search_tool_result" ? [block.content ?? []].flat() : [],
  );
  return {
    text: content.map(textWithCitations).join("").toWellFormed(),
    sources: results.flatMap((result) =>
      // Sources are rendered as links, so only web URLs are kept.
      "url" in result && /^https?:\/\//i.test(result.url) ? { url: result.url, title: result.title } : [],
    ),
    errors: results.flatMap((result) => ("error_code" in result ? result.error_code : [])),
    paused: stop_reason === "pause_turn" ? content : null,
  };
}

function textWithCitations(block: ContentBlock): string {
  if (block.type !== "text") return "";
  const urls = (block.citations ?? []).flatMap((citation) =>
    citation.type === "web_search_result_location" ? citation.url : [],
  );
  return block.text + [...new Set(urls)].map((url) => ` [${url}]`).join("");
}

/**
 * The error codes of an account's spend limits. These errors have the status of a bad request or a rate limit, but
 * retrying does not help.
 */
const ACCOUNT_LIMIT_CODES = ["enforced_spend_limit_reached", "contract_spend_limit_reached"];
/** Account limit errors that have no code, and so can only be recognised by their text. */
const ACCOUNT_LIMIT_MESSAGES = /You have reached your specified|credit balance is too low/;

/**
 * An error inside a stream arrives after HTTP status 200, so the equivalent status is derived from the error's type.
 */
const STATUS_BY_ERROR_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
  overloaded_error: 529,
};

/** Whether the API itself reported the error, as a status or as a stream event. */
function isErrorResponse(error: unknown): error is APIError<number | undefined, Headers> {
  return error instanceof APIError && error.headers !== undefined;
}

function classifyError(error: unknown): ModelFailure {
  if (!isErrorResponse(error)) return connectionFailure(error);
  const status = error.status ?? STATUS_BY_ERROR_TYPE[error.type ?? ""] ?? 500;
  const message = describeStatus(status, error.apiMessage ?? error.message);
  // `denied` means that no call will work until a person fixes the key, the account or the model's name.
  if (status === 401) return { kind: "denied", message: `${message} (check ANTHROPIC_API_KEY)` };
  if (status === 404) {
    return { kind: "denied", message: `${message} (check the model's name, and that ANTHROPIC_BASE_URL has no /v1)` };
  }
  const isAccountLimit =
    ACCOUNT_LIMIT_CODES.includes(error.errorCode ?? "") || ACCOUNT_LIMIT_MESSAGES.test(error.message);
  if (isAccountLimit) return { kind: "denied", message };
  return failureOfStatus(status, message, Number.parseFloat(error.headers.get("retry-after") ?? ""));
}

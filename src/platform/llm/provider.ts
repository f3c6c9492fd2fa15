// The interface between the gateway and a model API. A provider translates requests and replies, and nothing more:
// prices, capabilities, timeouts, retries and the parsing of JSON replies are the same for all providers.

import { SECOND } from "../../lib/time.ts";
import type { Env } from "../config/env.ts";
import type { ModelFailure, ModelRequest, TextBlock, TokenCounts } from "./request.ts";
import type { ReplyJsonSchema } from "./schema.ts";
import type { SearchTurn } from "./search.ts";

export interface Provider {
  /** Rewrites a JSON Schema into the subset that the API accepts. */
  adaptSchema(schema: ReplyJsonSchema): ReplyJsonSchema;
  /** The body that `send` will post. Its size gives an upper bound on the prompt's cost. */
  encode(request: ProviderRequest): object;
  /** Makes one attempt and never throws. It must not retry, because each attempt needs its own spend reservation. */
  send(env: Env, request: ProviderRequest, options: SendOptions): Promise<ProviderReply | ProviderFailure>;
}

/** A request that uses only what the model's capabilities allow. */
export interface ProviderRequest extends Pick<ModelRequest, "model" | "history" | "user" | "search"> {
  system: string | TextBlock[];
  /** Whether to honour the `cache` flags of the text blocks. */
  cachePrompt: boolean;
  /** The output limit, including the tokens for thinking. */
  maxTokens: number;
  /** The result of `adaptSchema`. */
  schema?: ReplyJsonSchema;
  effort?: "low";
  /** The highest prices that the provider may charge, in dollars per million tokens. */
  maxPrice?: { input: number; output: number };
}

export interface SendOptions {
  /** Extra HTTP headers for the request. */
  headers: Record<string, string>;
  signal: AbortSignal;
  /** Call this for each streamed event. It resets the idle timeout. */
  onProgress(): void;
  /** Call this with each piece of the reply's text as it arrives, but not with reasoning that is sent separately. */
  onText?(delta: string): void;
}

export interface ProviderReply {
  text: string;
  /**
   * Why the reply ended. `max_tokens` means that it reached the output limit, so a higher limit may help. `truncated`
   * means that something else cut it short, such as a full context window.
   */
  stop: "complete" | "max_tokens" | "truncated" | "refusal" | "schema_violation";
  /** The provider's raw stop reason, for the error message. */
  stopDetail?: string;
  /** Each token must be in only one of the four counts. */
  tokens: TokenCounts;
  /** The call's cost, if the provider reports it. */
  costUsd?: number;
  /** The number of billed web searches. */
  searches: number;
  /** Present if the request asked for a web search. */
  searchTurn?: SearchTurn;
  /** The model that replied, if a server that imitates the API (such as llama.cpp) answered with a model of its own. */
  actualModel?: string;
}

/** An attempt that returned no complete reply. */
export interface ProviderFailure {
  failure: ModelFailure;
  mayBeBilled: boolean;
  /** The token counts that arrived before the failure. */
  tokens?: TokenCounts;
}

/** These statuses mean that a proxy timed out. The model behind it may have continued, so the call may be billed. */
export const PROXY_TIMEOUT_STATUSES = [504, 524];

const MAX_ERROR_CHARS = 300;

export function describeStatus(status: number, text: string): string {
  return `The model provider answered ${status}: ${text.slice(0, MAX_ERROR_CHARS)}`;
}

/**
 * The default failure for an HTTP error status: `denied` for a problem with payment or permissions, `rejected` for an
 * invalid request, and `unavailable` if a retry may help. Callers handle a bad key (401) and provider-specific error
 * codes first.
 */
export function failureOfStatus(status: number, message: string, retryAfterSeconds: number): ModelFailure {
  if ([402, 403].includes(status)) return { kind: "denied", message };
  if (status < 500 && ![408, 409, 429].includes(status)) return { kind: "rejected", message };
  return { kind: "unavailable", message, ...(retryAfterSeconds >= 0 && { retryAfterMs: retryAfterSeconds * SECOND }) };
}

/** The failure for a connection that was refused or lost. */
export function connectionFailure(error: unknown): ModelFailure {
  // A SyntaxError quotes the reply, which may contain personal text.
  const cause =
    error instanceof SyntaxError ? "its reply was incomplete." : error instanceof Error ? error.message : String(error);
  return { kind: "unavailable", message: `The model provider did not answer: ${cause}` };
}

/**
 * The runtime reads the first few chunks of a request body while it connects, and the rest only once it can send them.
 * If the body is split into this many chunks, a read of the last chunk shows that the connection was made.
 */
const UPLOAD_CHUNKS = 16;

/**
 * Returns a `fetch` that calls `onSent` once the whole request body, which must be a string, has been sent. This tells
 * a lost connection, whose call may be billed, from a refused one. The runtime throws the same error for both.
 */
export function fetchWithUploadCallback(onSent: () => void): typeof fetch {
  return async (url, init) => {
    const bytes = new TextEncoder().encode(init?.body as string);
    const chunkSize = Math.ceil(bytes.length / UPLOAD_CHUNKS);
    let offset = 0;
    const source: UnderlyingSource<Uint8Array> = {
      expectedLength: bytes.length,
      pull(controller) {
        controller.enqueue(bytes.slice(offset, offset + chunkSize));
        offset += chunkSize;
        if (offset < bytes.length) return;
        controller.close();
        onSent();
      },
    };
    const body = new ReadableStream(source, { highWaterMark: 0 });
    const response = await fetch(url, { ...init, body, redirect: "manual" });
    if (response.status < 300 || response.status >= 400) return response;
    // A streamed body cannot follow a redirect, so the request is sent again with a plain body.
    await response.body?.cancel();
    onSent();
    return fetch(url, init);
  };
}

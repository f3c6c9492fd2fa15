// Decides whether and when a failed model call is retried.

import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { type PreparedCall, sendCall, withMaxTokens } from "./gateway.ts";
import type { FailedModelResult, ModelResult } from "./request.ts";
import type { Payer } from "./spend.ts";

/** The delays between attempts while the provider is unavailable, unless it sends Retry-After. */
const BACKOFF_MS = [0.5 * SECOND, 1 * SECOND, 3 * SECOND, 9 * SECOND];
const TRUNCATION_RETRIES = 1;
/** The limits for a call outside a job, where a client is waiting for the response. */
const INTERACTIVE_RETRY_LIMITS = { retries: 2, maxDelayMs: MINUTE };

/** The attempts of one call so far. Job journals store this type, so its field names must not change. */
export interface RetryState {
  /** The number of attempts that failed because the provider was unavailable. */
  failures: number;
  /** The earliest time for the next attempt, in epoch milliseconds. */
  notBefore: number;
  /** The replies that were truncated or could not be parsed (failure kind `unreadable`). */
  badReplies?: FailedModelResult[];
  /** The next attempt's output limit, once a reply has been truncated. */
  maxTokens?: number;
}

export const FIRST_ATTEMPT: RetryState = { failures: 0, notBefore: 0 };

export function maxTokensAfterTruncation({ capabilities }: PreparedCall<unknown>, previousLimit: number): number {
  return Math.min(2 * previousLimit, capabilities.maxOutputTokens);
}

/** The state for the next attempt after `call` has failed, or null if it should not be retried. */
export function nextRetryState(
  call: PreparedCall<unknown>,
  state: RetryState,
  result: FailedModelResult,
  maxRetriesIfUnavailable: number = BACKOFF_MS.length,
): RetryState | null {
  const { capabilities, request, maxTokens } = call;
  const { kind, retryAfterMs, needsMoreTokens } = result.failure;
  if (kind === "unavailable") {
    const backoff = BACKOFF_MS.slice(0, maxRetriesIfUnavailable)[state.failures];
    if (backoff === undefined) return null;
    return { ...state, failures: state.failures + 1, notBefore: Date.now() + (retryAfterMs ?? backoff) };
  }
  const badReplies = [...(state.badReplies ?? []), result];
  if (badReplies.length > (kind === "unreadable" ? capabilities.unreadableRetries : TRUNCATION_RETRIES)) return null;
  if (kind === "unreadable") return { ...state, badReplies };
  const canRaiseLimit = needsMoreTokens && !request.isHardLimit && maxTokens < capabilities.maxOutputTokens;
  return canRaiseLimit ? { ...state, badReplies, maxTokens: maxTokensAfterTruncation(call, maxTokens) } : null;
}

/**
 * Makes a call outside a job, sleeping between attempts. (A job waits on a Durable Object alarm instead.) Text that
 * was streamed cannot be retracted, so an attempt that has streamed any text is not retried.
 */
export async function sendWithRetries<Value>(
  services: Services,
  initialCall: PreparedCall<Value>,
  payer: Payer,
): Promise<ModelResult<Value>> {
  const { onText } = initialCall.request;
  let hasStreamed = false;
  const forwardText = (delta: string): void => {
    hasStreamed = true;
    onText?.(delta);
  };
  const request = { ...initialCall.request, onText: onText && forwardText };
  for (let state = FIRST_ATTEMPT; ; ) {
    const call = withMaxTokens({ ...initialCall, request }, state.maxTokens);
    const result = await sendCall(services, call, payer);
    const next =
      result.ok || hasStreamed ? null : nextRetryState(call, state, result, INTERACTIVE_RETRY_LIMITS.retries);
    const delay = (next?.notBefore ?? 0) - Date.now();
    if (!next || delay > INTERACTIVE_RETRY_LIMITS.maxDelayMs) return result;
    if (delay > 0) await scheduler.wait(delay);
    state = next;
  }
}

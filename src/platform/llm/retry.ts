import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { isFree } from "./catalog.ts";
import { type PreparedCall, sendCall, withMaxTokens } from "./gateway.ts";
import type { Failed, Outcome } from "./request.ts";
import type { Payer } from "./spend.ts";

/** The waits between the tries of a call that is not served, where the provider names none. */
const BACK_OFFS = [0.5 * SECOND, 1 * SECOND, 3 * SECOND, 9 * SECOND];
/** A small model often misses a shape that it hits the next time, and a free one can be asked more often. */
const BAD_REPLY_RETRIES = { paid: 1, free: 2 };
/** Every built-in model can write this much. */
export const MOST_TOKENS = 64_000;
/** While a caller waits. */
const IN_PLACE = { retries: 2, longestWait: MINUTE };

/** How a call has fared so far. A job journals it. */
export interface Tries {
  /** How often it was not served. */
  failures: number;
  notBefore: number;
  /** The replies that were truncated or unreadable. */
  badReplies?: Failed[];
  /** The next try's `max_tokens`, once a reply has been truncated. */
  maxTokens?: number;
}

export const FIRST_TRY: Tries = { failures: 0, notBefore: 0 };

export function roomAfterTruncation(maxTokens: number): number {
  return Math.min(2 * maxTokens, MOST_TOKENS);
}

/** The state for the try after this failure, or null if there is to be none. `call` is the one that failed. */
export function nextTry(
  { model, params, request }: PreparedCall<unknown>,
  tries: Tries,
  outcome: Failed,
  unservedRetries: number = BACK_OFFS.length,
): Tries | null {
  const { kind, retryAfterMs, needsRoom } = outcome.failure;
  if (kind === "unavailable") {
    const backOff = BACK_OFFS.slice(0, unservedRetries)[tries.failures];
    if (backOff === undefined) return null;
    return { ...tries, failures: tries.failures + 1, notBefore: Date.now() + (retryAfterMs ?? backOff) };
  }
  const badReplies = [...(tries.badReplies ?? []), outcome];
  const retries = BAD_REPLY_RETRIES[kind === "unreadable" && isFree(model) ? "free" : "paid"];
  if (badReplies.length > retries) return null;
  if (kind === "unreadable") return { ...tries, badReplies };
  const canGrow = needsRoom && !request.isHardLimit && params.max_tokens < MOST_TOKENS;
  return canGrow ? { ...tries, badReplies, maxTokens: roomAfterTruncation(params.max_tokens) } : null;
}

/** Makes a call outside a job, sleeping between its tries. A job backs off through its alarm instead. */
export async function sendWithRetries<Value>(
  services: Services,
  first: PreparedCall<Value>,
  payer: Payer,
): Promise<Outcome<Value>> {
  for (let tries = FIRST_TRY; ; ) {
    const call = withMaxTokens(first, tries.maxTokens);
    const outcome = await sendCall(services, call, payer);
    const next = outcome.ok ? null : nextTry(call, tries, outcome, IN_PLACE.retries);
    const wait = (next?.notBefore ?? 0) - Date.now();
    if (!next || wait > IN_PLACE.longestWait) return outcome;
    if (wait > 0) await scheduler.wait(wait);
    tries = next;
  }
}

import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Failure } from "./request.ts";

export const CALL_DEADLINE = 10 * MINUTE;
const LONGEST_SILENCE = 5 * MINUTE;
/** A reply is paid for either way, so after a cancel one that is still arriving gets some time to finish. */
const AFTER_CANCEL = { silence: 5 * SECOND, total: 25 * SECOND };

export const CANCELLED: Failure = { kind: "unavailable", message: "The job was cancelled before the reply came." };
const STALLED: Failure = {
  kind: "unavailable",
  message: `The model provider did not answer for ${LONGEST_SILENCE / MINUTE} minutes.`,
};
/** Not `unavailable`, since another try would take as long and cost as much. */
const TOO_LONG: Failure = {
  kind: "cut",
  message: `The model's reply was cut short after ${CALL_DEADLINE / MINUTE} minutes.`,
};

/** Aborts a model call that stalls, that passes its deadline, or whose job was cancelled. */
export class Watchdog {
  /** Why it aborted the call. */
  failure: Failure | null = null;
  readonly #controller = new AbortController();
  readonly #cancel: AbortSignal | undefined;
  readonly #timers = new Map<string, ReturnType<typeof setTimeout>>();

  constructor(cancel?: AbortSignal) {
    this.#cancel = cancel;
    cancel?.addEventListener("abort", this.#onCancel);
    this.#abortIn("deadline", CALL_DEADLINE, TOO_LONG);
    this.reset();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Starts the wait for the next event. */
  reset(): void {
    if (this.#cancel?.aborted) this.#abortIn("silence", AFTER_CANCEL.silence, CANCELLED);
    else this.#abortIn("silence", LONGEST_SILENCE, STALLED);
  }

  stop(): void {
    this.#cancel?.removeEventListener("abort", this.#onCancel);
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  readonly #onCancel = (): void => {
    this.#abortIn("cancel", AFTER_CANCEL.total, CANCELLED);
    this.reset();
  };

  #abortIn(name: string, ms: number, failure: Failure): void {
    clearTimeout(this.#timers.get(name));
    const timer = setTimeout(() => {
      this.failure ??= failure;
      this.#controller.abort();
    }, ms);
    this.#timers.set(name, timer);
  }
}

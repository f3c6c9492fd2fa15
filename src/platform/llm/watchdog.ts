import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Capabilities } from "./catalog.ts";
import type { ModelFailure } from "./request.ts";

type Timeouts = Capabilities["timeouts"];

/**
 * A reply is billed even if it is aborted, so a reply that is still streaming when its job is cancelled gets time to
 * finish.
 */
const TIMEOUTS_AFTER_CANCEL: Timeouts = { idleMs: 5 * SECOND, totalMs: 25 * SECOND };

export const CANCELLED: ModelFailure = { kind: "unavailable", message: "The job was cancelled before the reply came." };

/** Aborts a model call that stalls, that misses its deadline, or whose job was cancelled. */
export class Watchdog {
  /** Why the call was aborted, or null if it was not. */
  failure: ModelFailure | null = null;
  readonly #controller = new AbortController();
  readonly #idleMs: number;
  readonly #cancelSignal: AbortSignal | undefined;
  readonly #timers = new Map<string, ReturnType<typeof setTimeout>>();

  constructor({ idleMs, totalMs }: Timeouts, cancelSignal?: AbortSignal) {
    this.#idleMs = idleMs;
    this.#cancelSignal = cancelSignal;
    cancelSignal?.addEventListener("abort", this.#onCancel);
    // A missed deadline has the kind `cut` (truncated), so it is not retried: a retry would be as slow and as costly.
    const message = `The model's reply was cut short after ${totalMs / MINUTE} minutes.`;
    this.#abortAfter("deadline", totalMs, { kind: "cut", message });
    this.resetIdleTimeout();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  resetIdleTimeout(): void {
    const message = `The model provider did not answer for ${this.#idleMs / MINUTE} minutes.`;
    if (this.#cancelSignal?.aborted) this.#abortAfter("idle", TIMEOUTS_AFTER_CANCEL.idleMs, CANCELLED);
    else this.#abortAfter("idle", this.#idleMs, { kind: "unavailable", message });
  }

  stop(): void {
    this.#cancelSignal?.removeEventListener("abort", this.#onCancel);
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  readonly #onCancel = (): void => {
    this.#abortAfter("cancel", TIMEOUTS_AFTER_CANCEL.totalMs, CANCELLED);
    this.resetIdleTimeout();
  };

  #abortAfter(timerName: string, ms: number, failure: ModelFailure): void {
    clearTimeout(this.#timers.get(timerName));
    const timer = setTimeout(() => {
      this.failure ??= failure;
      this.#controller.abort();
    }, ms);
    this.#timers.set(timerName, timer);
  }
}

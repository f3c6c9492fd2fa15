// Model calls from inside a job: budget reservations, retries, outage detection and journalling.

import { sum } from "../../lib/stats/summary.ts";
import { SECOND } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { formatUsd } from "../llm/cost.ts";
import { type PreparedCall, prepareCall, sendCall, withMaxTokens } from "../llm/gateway.ts";
import { failed, ModelError, type ModelFailure, type ModelRequest, type ModelResult } from "../llm/request.ts";
import { FIRST_ATTEMPT, maxTokensAfterTruncation, nextRetryState, type RetryState } from "../llm/retry.ts";
import type { Payer } from "../llm/spend.ts";
import { Suspension } from "./job.ts";
import type { Journal } from "./journal.ts";
import type { AlarmBudget } from "./runner.ts";

/** The longest backoff for which a job sleeps in memory. For a longer backoff, the job is suspended until an alarm. */
const MAX_INLINE_WAIT = 3 * SECOND;
/**
 * A circuit breaker: the provider is considered down after this many consecutive calls whose failure kind is
 * `unavailable` or `rejected`.
 */
const OUTAGE_THRESHOLD = 3;
/** The journal key of the number of consecutive provider failures. */
const PROVIDER_FAILURES_KEY = "#unserved";

export interface ModelCallerOptions {
  services: Services;
  payer: Payer;
  budgetUsd: number | null;
  /** How many times a person has resumed the job. */
  resumes: number;
  cancel: AbortSignal;
  journal: Journal;
  /** Cloudflare's limits on one alarm invocation, such as its open connections. It is not a budget in dollars. */
  alarmBudget: AlarmBudget;
  /** Throws if the job may not start another call now, for example because it was cancelled. */
  beginOperation(): void;
}

/** Makes a job's model calls within its budget, retries them, and journals their results. */
export class ModelCaller {
  readonly #options: ModelCallerOptions;
  readonly #budget: JobBudget;
  readonly #truncations: TruncationLog;

  constructor(options: ModelCallerOptions) {
    this.#options = options;
    this.#budget = new JobBudget((options.budgetUsd ?? Number.POSITIVE_INFINITY) - options.journal.totalUsd());
    this.#truncations = new TruncationLog(options.journal, options.resumes);
  }

  /**
   * Makes the call and journals its result under `key`. A failure is thrown if the call is required or if no call can
   * succeed. A thrown failure is not journalled, so resuming the job repeats the call.
   */
  async call<Value>(key: string, request: ModelRequest<Value>, isOptional: boolean): Promise<void> {
    const { journal, services } = this.#options;
    // The journal entry under this key holds the call's retry state, and the cost of its attempts so far.
    const retryKey = `${key}#tries`;
    const result = await this.#withRetries(retryKey, prepareCall(services.env, request), isOptional);
    const usd = journal.read(retryKey)?.usd ?? 0;
    const failure = result.ok ? null : result.failure;
    // Unlike other optional calls, a best-effort call never has a fatal failure, and does not count towards an outage.
    const isFatal = !request.isBestEffort && this.#recordOutcomeAndCheckIfFatal(failure);
    if (failure && (isFatal || !isOptional)) {
      journal.write<RetryState>(retryKey, FIRST_ATTEMPT, usd);
      throw new ModelError(failure);
    }
    journal.remove(retryKey);
    journal.write(key, result, usd);
  }

  async #withRetries<Value>(
    retryKey: string,
    prepared: PreparedCall<Value>,
    isOptional: boolean,
  ): Promise<ModelResult<Value>> {
    const { journal, alarmBudget } = this.#options;
    const { purpose } = prepared.request;
    const truncatedAtTokens = this.#truncations.highestLimitBeforeResume(prepared.request);
    const { maxOutputTokens } = prepared.capabilities;
    if (truncatedAtTokens >= maxOutputTokens && !isOptional) {
      const message = `The reply to the ${purpose} call was cut short at ${maxOutputTokens} tokens, which is the model's maximum.`;
      // `cut` is the failure kind for a truncated reply.
      return failed({ kind: "cut", message });
    }
    const initialCall =
      truncatedAtTokens > 0 ? withMaxTokens(prepared, maxTokensAfterTruncation(prepared, truncatedAtTokens)) : prepared;

    for (;;) {
      const retryState = journal.read<RetryState>(retryKey)?.value ?? FIRST_ATTEMPT;
      const waitMs = retryState.notBefore - Date.now();
      if (waitMs > MAX_INLINE_WAIT) throw new Suspension({ for: "time", until: retryState.notBefore });
      if (waitMs > 0) await scheduler.wait(waitMs);

      const call = withMaxTokens(initialCall, retryState.maxTokens);
      const result = await alarmBudget.limitConnections(() => this.#attempt(retryKey, retryState, call));
      if (!result.ok && result.failure.needsMoreTokens) this.#truncations.record(call.request, call.maxTokens);
      const next = result.ok ? null : nextRetryState(call, retryState, result);
      if (!next) return resultAfterRetries(result, retryState, isOptional);
      journal.write(retryKey, next, journal.read(retryKey)?.usd);
    }
  }

  async #attempt<Value>(
    retryKey: string,
    retryState: RetryState,
    call: PreparedCall<Value>,
  ): Promise<ModelResult<Value>> {
    const { journal, services, payer, budgetUsd, cancel, beginOperation } = this.#options;
    const settleReservation = await this.#budget.reserve(call.worstCaseUsd);
    if (!settleReservation) {
      const message = `The next model call could cost ${formatUsd(call.worstCaseUsd)}, which is more than is left of the job's budget of ${formatUsd(budgetUsd ?? 0)}.`;
      return failed({ kind: "over_budget", message });
    }
    const earlierUsd = journal.read(retryKey)?.usd ?? 0;
    let costUsd = 0;
    try {
      beginOperation();
      // If a restart interrupts the call, it is billed but its cost is never known. So the worst-case cost is recorded
      // first, and corrected in `finally`.
      journal.write(retryKey, retryState, earlierUsd + call.worstCaseUsd);
      const result = await sendCall(services, call, payer, cancel);
      costUsd = result.usage.cost_usd;
      // A call that was aborted by cancelling the job is neither journalled as a failure nor counted as an attempt.
      if (cancel.aborted && !result.ok && result.failure.kind === "unavailable")
        throw new Suspension({ for: "cancel" });
      return result;
    } finally {
      journal.write(retryKey, retryState, earlierUsd + costUsd);
      settleReservation(costUsd);
    }
  }

  /** Updates the count of consecutive provider failures. Returns true if further calls cannot succeed. */
  #recordOutcomeAndCheckIfFatal(failure: ModelFailure | null): boolean {
    if (failure?.kind === "over_budget") return false;
    // `denied` is a bad key or account, and `capped` is the monthly cap.
    if (failure?.kind === "denied" || failure?.kind === "capped") return true;
    const { journal } = this.#options;
    const isProviderFailure = failure?.kind === "unavailable" || failure?.kind === "rejected";
    const failureCount = isProviderFailure ? (journal.read<number>(PROVIDER_FAILURES_KEY)?.value ?? 0) + 1 : 0;
    journal.write(PROVIDER_FAILURES_KEY, failureCount);
    return failureCount >= OUTAGE_THRESHOLD;
  }
}

/**
 * The last attempt's result, with the total cost of all replies received. That total leaves out attempts that were
 * interrupted, because they are charged at their worst-case cost, which would skew estimates of the cost of later
 * calls. The job's `spent()` does include them.
 */
function resultAfterRetries<Value>(
  last: ModelResult<Value>,
  { badReplies = [] }: RetryState,
  isOptional: boolean,
): ModelResult<Value> {
  const cost_usd = sum([last, ...badReplies].map(({ usage }) => usage.cost_usd));
  const badReply = badReplies.at(-1);
  if (last.ok || last.failure.kind !== "over_budget" || !badReply)
    return { ...last, usage: { ...last.usage, cost_usd } };
  // The reply was unusable, and the budget did not cover a retry. An optional call reports the unusable reply rather
  // than `over_budget`, because the budget may still cover other calls.
  const message = `${badReply.failure.message} ${last.failure.message}`;
  return failed(isOptional ? badReply.failure : { ...last.failure, message }, { ...badReply.usage, cost_usd });
}

/**
 * Enforces a job's budget. A call starts only if the budget covers the worst-case cost of that call and of all calls in
 * flight.
 */
class JobBudget {
  #availableUsd: number;
  readonly #reservations = new Set<Promise<void>>();

  constructor(availableUsd: number) {
    this.#availableUsd = availableUsd;
  }

  /**
   * Waits until the budget covers `worstCaseUsd`, and reserves that amount. Returns a function that replaces the
   * reservation with the actual cost. Returns null if the call exceeds the budget even with no other call in flight.
   */
  async reserve(worstCaseUsd: number): Promise<((costUsd: number) => void) | null> {
    while (worstCaseUsd > this.#availableUsd) {
      if (this.#reservations.size === 0) return null;
      await Promise.race(this.#reservations);
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#reservations.add(promise);
    this.#availableUsd -= worstCaseUsd;
    return (costUsd) => {
      this.#availableUsd += worstCaseUsd - costUsd;
      this.#reservations.delete(promise);
      resolve();
    };
  }
}

type CallKind = Pick<ModelRequest, "purpose" | "model" | "maxTokens">;

interface Truncation {
  /** The job's resume count when the reply was truncated. */
  resumes: number;
  maxTokens: number;
}

/**
 * Records the `max_tokens` at which a job's replies were truncated, so that the job starts with a higher limit when it
 * is resumed. Entries are keyed by kind of call, since a job may repeat a call under a new journal key. They apply only
 * after the job is resumed, so that one overlong reply does not raise the limit of every later call.
 */
class TruncationLog {
  readonly #journal: Journal;
  readonly #resumes: number;

  constructor(journal: Journal, resumes: number) {
    this.#journal = journal;
    this.#resumes = resumes;
  }

  record(kind: CallKind, maxTokens: number): void {
    this.#journal.write(truncationKey(kind), [...this.#read(kind), { resumes: this.#resumes, maxTokens }]);
  }

  /** The highest limit that truncated a reply before the latest resume, or 0. */
  highestLimitBeforeResume(kind: CallKind): number {
    return Math.max(
      0,
      ...this.#read(kind).flatMap(({ resumes, maxTokens }) => (resumes < this.#resumes ? maxTokens : [])),
    );
  }

  #read(kind: CallKind): Truncation[] {
    return this.#journal.read<Truncation[]>(truncationKey(kind))?.value ?? [];
  }
}

function truncationKey({ purpose, model, maxTokens }: CallKind): string {
  return `#truncated:${purpose}:${model}:${maxTokens}`;
}

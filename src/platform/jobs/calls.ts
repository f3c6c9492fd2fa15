import { sum } from "../../lib/stats/summary.ts";
import { SECOND } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { formatUsd } from "../llm/cost.ts";
import { type PreparedCall, prepareCall, sendCall, withMaxTokens } from "../llm/gateway.ts";
import { failed, ModelError, type ModelFailure, type ModelRequest, type ModelResult } from "../llm/request.ts";
import { FIRST_ATTEMPT, maxTokensAfterTruncation, nextAttempt, type RetryState } from "../llm/retry.ts";
import type { Payer } from "../llm/spend.ts";
import { Pause } from "./job.ts";
import type { Journal } from "./journal.ts";
import type { Slice } from "./runner.ts";

/** A longer wait goes through the alarm. */
const LONGEST_SLEEP = 3 * SECOND;
/** This many calls in a row that the provider never served mean that it is down. */
const DEAD_AFTER = 3;
const UNSERVED_KEY = "#unserved";

export interface CallSetting {
  services: Services;
  payer: Payer;
  budgetUsd: number | null;
  resumes: number;
  cancel: AbortSignal;
  journal: Journal;
  slice: Slice;
  /** Throws if the pass may start nothing more. */
  beginEffect(): void;
}

/** Makes a job's model calls: within its budget, with retries, and each finished one only once. */
export class JobCalls {
  readonly #setting: CallSetting;
  readonly #wallet: Wallet;
  readonly #truncations: Truncations;

  constructor(setting: CallSetting) {
    this.#setting = setting;
    this.#wallet = new Wallet((setting.budgetUsd ?? Number.POSITIVE_INFINITY) - setting.journal.totalUsd());
    this.#truncations = new Truncations(setting.journal, setting.resumes);
  }

  /** Journals the outcome under `key`. A failure that throws is not journalled, so a resume tries it again. */
  async make<Value>(key: string, request: ModelRequest<Value>, mayFail: boolean): Promise<void> {
    const { journal, services } = this.#setting;
    const triesKey = `${key}#tries`;
    const outcome = await this.#withRetries(triesKey, prepareCall(services.env, request), mayFail);
    const usd = journal.read(triesKey)?.usd ?? 0;
    const failure = outcome.ok ? null : outcome.failure;
    const isHopeless = this.#trackHealth(failure);
    if (failure && (isHopeless || !mayFail)) {
      journal.write<RetryState>(triesKey, FIRST_ATTEMPT, usd);
      throw new ModelError(failure);
    }
    journal.remove(triesKey);
    journal.write(key, outcome, usd);
  }

  async #withRetries<Value>(
    triesKey: string,
    asked: PreparedCall<Value>,
    mayFail: boolean,
  ): Promise<ModelResult<Value>> {
    const { journal, slice } = this.#setting;
    const { purpose } = asked.request;
    const truncatedAt = this.#truncations.beforeResume(asked.request);
    const { maxOutputTokens } = asked.capabilities;
    if (truncatedAt >= maxOutputTokens && !mayFail) {
      const message = `The reply to the ${purpose} call was cut short at ${maxOutputTokens} tokens, the most that a call can have.`;
      return failed({ kind: "cut", message });
    }
    const first = truncatedAt > 0 ? withMaxTokens(asked, maxTokensAfterTruncation(asked, truncatedAt)) : asked;

    for (;;) {
      const tries = journal.read<RetryState>(triesKey)?.value ?? FIRST_ATTEMPT;
      const wait = tries.notBefore - Date.now();
      if (wait > LONGEST_SLEEP) throw new Pause({ for: "time", until: tries.notBefore });
      if (wait > 0) await scheduler.wait(wait);

      const call = withMaxTokens(first, tries.maxTokens);
      const outcome = await slice.connect(() => this.#tryOnce(triesKey, tries, call));
      if (!outcome.ok && outcome.failure.needsRoom) this.#truncations.note(call.request, call.maxTokens);
      const next = outcome.ok ? null : nextAttempt(call, tries, outcome);
      if (!next) return finalOutcome(outcome, tries, mayFail);
      journal.write(triesKey, next, journal.read(triesKey)?.usd);
    }
  }

  async #tryOnce<Value>(triesKey: string, tries: RetryState, call: PreparedCall<Value>): Promise<ModelResult<Value>> {
    const { journal, services, payer, budgetUsd, cancel, beginEffect } = this.#setting;
    const release = await this.#wallet.hold(call.worstUsd);
    if (!release) {
      const message = `The ${call.request.purpose} call could cost ${formatUsd(call.worstUsd)}, which is more than is left of the job's budget of ${formatUsd(budgetUsd ?? 0)}.`;
      return failed({ kind: "over_budget", message });
    }
    const earlierUsd = journal.read(triesKey)?.usd ?? 0;
    let costUsd = 0;
    try {
      beginEffect();
      // A call that a restart cuts off is billed but never reported, so its worst case is booked beforehand.
      journal.write(triesKey, tries, earlierUsd + call.worstUsd);
      const outcome = await sendCall(services, call, payer, cancel);
      costUsd = outcome.usage.cost_usd;
      // A call that the cancel aborted is neither missing data nor a failed try.
      if (cancel.aborted && !outcome.ok && outcome.failure.kind === "unavailable") throw new Pause({ for: "cancel" });
      return outcome;
    } finally {
      journal.write(triesKey, tries, earlierUsd + costUsd);
      release(costUsd);
    }
  }

  /** Notes how the provider did, and says whether further calls are pointless. */
  #trackHealth(failure: ModelFailure | null): boolean {
    if (failure?.kind === "over_budget") return false;
    if (failure?.kind === "denied" || failure?.kind === "capped") return true;
    const { journal } = this.#setting;
    const wasServed = failure?.kind !== "unavailable" && failure?.kind !== "rejected";
    const unserved = wasServed ? 0 : (journal.read<number>(UNSERVED_KEY)?.value ?? 0) + 1;
    journal.write(UNSERVED_KEY, unserved);
    return unserved >= DEAD_AFTER;
  }
}

/**
 * The last try's outcome, at the cost of every reply that came. Calls that broke off count in `spent()` alone, because
 * features forecast from this cost, and their worst cases would skew it.
 */
function finalOutcome<Value>(
  last: ModelResult<Value>,
  { badReplies = [] }: RetryState,
  mayFail: boolean,
): ModelResult<Value> {
  const cost_usd = sum([last, ...badReplies].map(({ usage }) => usage.cost_usd));
  const badReply = badReplies.at(-1);
  if (last.ok || last.failure.kind !== "over_budget" || !badReply)
    return { ...last, usage: { ...last.usage, cost_usd } };
  // Only the retry did not fit. Where the job can do without this call, it may still afford others.
  const message = `${badReply.failure.message} ${last.failure.message}`;
  return failed(mayFail ? badReply.failure : { ...last.failure, message }, { ...badReply.usage, cost_usd });
}

/** Holds a job to its budget: a call starts only if its worst case fits beside those of the calls in flight. */
export class Wallet {
  #freeUsd: number;
  readonly #holds = new Set<Promise<void>>();

  constructor(freeUsd: number) {
    this.#freeUsd = freeUsd;
  }

  /** Gives the function that settles the hold, or null if the call cannot fit even alone. */
  async hold(worstUsd: number): Promise<((costUsd: number) => void) | null> {
    while (worstUsd > this.#freeUsd) {
      if (this.#holds.size === 0) return null;
      await Promise.race(this.#holds);
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#holds.add(promise);
    this.#freeUsd -= worstUsd;
    return (costUsd) => {
      this.#freeUsd += worstUsd - costUsd;
      this.#holds.delete(promise);
      resolve();
    };
  }
}

type CallKind = Pick<ModelRequest, "purpose" | "model" | "maxTokens">;

interface Truncation {
  resumes: number;
  maxTokens: number;
}

/**
 * The `max_tokens` at which a job's replies were truncated, so that a resume does not pay for that again. They are kept
 * by kind of call, since a job may repeat a call under a new key. They apply only after a resume, so that one runaway
 * reply does not enlarge every later call.
 */
export class Truncations {
  readonly #journal: Journal;
  readonly #resumes: number;

  constructor(journal: Journal, resumes: number) {
    this.#journal = journal;
    this.#resumes = resumes;
  }

  note(kind: CallKind, maxTokens: number): void {
    this.#journal.write(keyOf(kind), [...this.#read(kind), { resumes: this.#resumes, maxTokens }]);
  }

  /** The largest, or 0 if there was none. */
  beforeResume(kind: CallKind): number {
    return Math.max(
      0,
      ...this.#read(kind).flatMap(({ resumes, maxTokens }) => (resumes < this.#resumes ? maxTokens : [])),
    );
  }

  #read(kind: CallKind): Truncation[] {
    return this.#journal.read<Truncation[]>(keyOf(kind))?.value ?? [];
  }
}

function keyOf({ purpose, model, maxTokens }: CallKind): string {
  return `#truncated:${purpose}:${model}:${maxTokens}`;
}

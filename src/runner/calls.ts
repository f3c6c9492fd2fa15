import { formatUsd } from "../model/cost.ts";
import { type Payer, type PreparedCall, prepareCall, sendCall } from "../model/gateway.ts";
import { type Failure, failed, ModelError, type ModelRequest, type Outcome } from "../model/request.ts";
import type { Services } from "../services.ts";
import { SECOND } from "../time.ts";
import type { Journal } from "./journal.ts";
import { Pause } from "./pause.ts";
import type { Slice } from "./slice.ts";
import { Wallet } from "./wallet.ts";

/** The waits between the five tries of one call, where the provider names none. */
const BACK_OFFS = [0.5 * SECOND, 1 * SECOND, 3 * SECOND, 9 * SECOND];
/** A longer wait goes through the alarm. */
const LONGEST_SLEEP = 3 * SECOND;
/** This many calls in a row that the provider never served mean that it is down. */
const DEAD_AFTER = 3;
const UNSERVED_KEY = "#unserved";

interface Tries {
  failures: number;
  notBefore: number;
}

export interface CallSetting {
  services: Services;
  payer: Payer;
  budgetUsd: number | null;
  journal: Journal;
  slice: Slice;
  /** Throws if the pass may start nothing more. */
  beginEffect(): void;
}

/** Makes a job's model calls: within its budget, with retries, and each finished one only once. */
export class JobCalls {
  readonly #setting: CallSetting;
  readonly #wallet: Wallet;

  constructor(setting: CallSetting) {
    this.#setting = setting;
    this.#wallet = new Wallet((setting.budgetUsd ?? Number.POSITIVE_INFINITY) - setting.journal.totalUsd());
  }

  /** Journals the outcome under `key`. A failure that throws is not journalled, so a resume tries it again. */
  async make<Value>(key: string, request: ModelRequest<Value>, mayFail: boolean): Promise<void> {
    const { journal, services } = this.#setting;
    const triesKey = `${key}#tries`;
    const outcome = await this.#withRetries(triesKey, prepareCall(services.env, request));
    const usd = journal.read(triesKey)?.usd ?? 0;
    const failure = outcome.ok ? null : outcome.failure;
    const isHopeless = this.#trackHealth(failure);
    if (failure && (isHopeless || !mayFail)) {
      journal.write<Tries>(triesKey, { failures: 0, notBefore: 0 }, usd);
      throw new ModelError(failure);
    }
    journal.remove(triesKey);
    journal.write(key, outcome, usd);
  }

  async #withRetries<Value>(triesKey: string, call: PreparedCall<Value>): Promise<Outcome<Value>> {
    const { journal, slice } = this.#setting;
    for (;;) {
      const tries = journal.read<Tries>(triesKey)?.value ?? { failures: 0, notBefore: 0 };
      const wait = tries.notBefore - Date.now();
      if (wait > LONGEST_SLEEP) throw new Pause({ for: "time", until: tries.notBefore });
      if (wait > 0) await scheduler.wait(wait);

      const outcome = await slice.connect(() => this.#tryOnce(triesKey, tries, call));
      const backOff = BACK_OFFS[tries.failures];
      if (outcome.ok || outcome.failure.kind !== "unavailable" || backOff === undefined) return outcome;
      const notBefore = Date.now() + (outcome.failure.retryAfterMs ?? backOff);
      journal.write<Tries>(triesKey, { failures: tries.failures + 1, notBefore }, journal.read(triesKey)?.usd);
    }
  }

  async #tryOnce<Value>(triesKey: string, tries: Tries, call: PreparedCall<Value>): Promise<Outcome<Value>> {
    const { journal, services, payer, budgetUsd, beginEffect } = this.#setting;
    const release = await this.#wallet.hold(call.worstUsd);
    if (!release) {
      const message = `The ${call.request.purpose} call could cost ${formatUsd(call.worstUsd)}, which is more than is left of the job's budget of ${formatUsd(budgetUsd ?? 0)}.`;
      return failed({ kind: "over_budget", message });
    }
    let costUsd = 0;
    try {
      beginEffect();
      // A call that a restart cuts off is billed but never reported, so its likely cost is booked beforehand.
      const earlierUsd = journal.read(triesKey)?.usd ?? 0;
      const dearestKey = `#dearest:${call.request.purpose}`;
      const dearest = (): number | undefined => journal.read<number>(dearestKey)?.value;
      journal.write(triesKey, tries, earlierUsd + (dearest() ?? call.worstUsd));
      const outcome = await sendCall(services, call, payer);
      costUsd = outcome.usage.cost_usd;
      journal.write(triesKey, tries, earlierUsd + costUsd);
      if (costUsd > (dearest() ?? 0)) journal.write(dearestKey, costUsd);
      return outcome;
    } finally {
      release(costUsd);
    }
  }

  /** Notes how the provider did, and says whether further calls are pointless. */
  #trackHealth(failure: Failure | null): boolean {
    if (failure?.kind === "over_budget") return false;
    if (failure?.kind === "denied" || failure?.kind === "capped") return true;
    const { journal } = this.#setting;
    const wasServed = failure?.kind !== "unavailable" && failure?.kind !== "rejected";
    const unserved = wasServed ? 0 : (journal.read<number>(UNSERVED_KEY)?.value ?? 0) + 1;
    journal.write(UNSERVED_KEY, unserved);
    return unserved >= DEAD_AFTER;
  }
}

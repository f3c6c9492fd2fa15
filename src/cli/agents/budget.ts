// Divides a job's budget among concurrent runs of an agent. It is used only if the agent reports what each run costs.
// Each run gets a cost limit, which is reserved from the budget until the run ends. The limits of the runs in progress
// therefore never add up to more than the remaining budget.

import type { AgentRequest, AgentResult } from "../../evals/agent.ts";
import { mean } from "../../lib/stats/summary.ts";

/**
 * A run that is killed reports no cost, so its cost is estimated as the mean cost of earlier runs. If there are no
 * earlier runs, the estimate is this share of the run's cost limit.
 */
const ASSUMED_SHARE_OF_LIMIT = 0.25;
/** Allows for floating-point rounding when amounts are compared. */
const EPSILON_USD = 1e-9;

type RunWithCostLimit = (maxUsd: number) => Promise<AgentResult>;

export class AgentBudget {
  #unreservedUsd = 0;
  #defaultLimitUsd = 0;
  /** The estimated cost of the runs that did not report a cost. The server does not know about this spend. */
  #unreportedUsd = 0;
  readonly #inProgress = new Set<Promise<unknown>>();
  /** A run's role is what the agent does in it: execute a case, judge an output, or act as the editor. */
  readonly #costsByRole: Record<AgentRequest["role"], number[]> = { execute: [], judge: [], editor: [] };

  /** Call this while no run is in progress, with the remaining budget that the server reports. */
  reset(remainingUsd: number, concurrency: number): void {
    this.#unreservedUsd = remainingUsd - this.#unreportedUsd;
    this.#defaultLimitUsd = this.#unreservedUsd / (2 * concurrency);
  }

  /** Calls `run` with a cost limit, and returns its result. Returns null if the budget cannot pay for the run. */
  async runWithinBudget(role: AgentRequest["role"], run: RunWithCostLimit): Promise<AgentResult | null> {
    const pastCosts = this.#costsByRole[role];
    // With no past costs to estimate from, the first run in each role gets the whole budget and runs alone.
    const desiredLimitUsd = (): number =>
      pastCosts.length > 0 ? Math.max(this.#defaultLimitUsd, 2 * mean(pastCosts)) : Infinity;
    const firstAttempt = await this.#attempt(pastCosts, desiredLimitUsd, run);
    if (!firstAttempt?.result.over_budget || firstAttempt.hadWholeBudget) return firstAttempt?.result ?? null;
    // The run hit its own limit but not the job's budget, so it is retried alone with all of the remaining budget.
    const { result = { ...firstAttempt.result, cost_usd: 0 } } =
      (await this.#attempt(pastCosts, () => Infinity, run)) ?? {};
    return { ...result, cost_usd: (firstAttempt.result.cost_usd ?? 0) + (result.cost_usd ?? 0) };
  }

  async #attempt(
    pastCosts: number[],
    desiredLimitUsd: () => number,
    run: RunWithCostLimit,
  ): Promise<{ result: AgentResult; hadWholeBudget: boolean } | null> {
    while (this.#unreservedUsd < desiredLimitUsd() && this.#inProgress.size > 0) await Promise.race(this.#inProgress);
    const expectedUsd = mean(pastCosts) || 0;
    if (this.#unreservedUsd <= 0 || this.#unreservedUsd < expectedUsd - EPSILON_USD) return null;
    const maxUsd = Math.min(this.#unreservedUsd, desiredLimitUsd());
    const hadWholeBudget = maxUsd === this.#unreservedUsd && this.#inProgress.size === 0;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#unreservedUsd -= maxUsd;
    this.#inProgress.add(promise);
    try {
      const result = await run(maxUsd);
      const costUsd = result.cost_usd ?? (expectedUsd || ASSUMED_SHARE_OF_LIMIT * maxUsd);
      if (result.cost_usd === undefined) this.#unreportedUsd += costUsd;
      pastCosts.push(costUsd);
      this.#unreservedUsd -= costUsd;
      return { result, hadWholeBudget };
    } finally {
      this.#unreservedUsd += maxUsd;
      this.#inProgress.delete(promise);
      resolve();
    }
  }
}

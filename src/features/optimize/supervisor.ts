// Fails an optimiser run that cannot produce a result, and reports the cause so that a person can fix it and resume the
// run.

import { Problem } from "../../lib/errors.ts";
import { failUntilResumed, type Job } from "../../platform/jobs/job.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { roundUpToCent } from "./checklist/budget.ts";
import type { Sample } from "./checklist/samples.ts";
import { describeShortfall, estimateSampleUsdFromFirst, minimumBudgetUsd, type RunCosts } from "./costs.ts";
import type { SearchLimits } from "./options.ts";
import { describeRefusedChanges, type FinalTest } from "./result.ts";
import { roundReason, type SearchRound } from "./search/round.ts";
import { type RunBudget, type SearchStopReason, STOP_REASONS } from "./search/search.ts";
import type { SearchState } from "./search/state.ts";

const MAX_EDITOR_FAILURES = 3;
/**
 * The share of a scheduled run's budget that is reserved for the gate's meaning checks. A result cannot be applied
 * automatically without them.
 */
const MEANING_CHECK_BUDGET_SHARE = 0.05;
/** A cost estimate from one sample is unreliable, so the suggested budget is multiplied by this factor. */
const SUGGESTED_BUDGET_FACTOR = 1.25;

export interface SupervisorContext {
  job: Job;
  state: SearchState;
  limits: SearchLimits;
  budget: RunBudget;
  /** False for a run with an external metric that the first release started, since that release had no supervisor. */
  isEnabled: boolean;
  isScheduled: boolean;
  /**
   * Estimates the run's costs. The estimate depends on current prices and may differ on replay, so use it only inside a
   * journalled step or in a message.
   */
  costs(): RunCosts;
}

/**
 * `after` is the score with the round's change. It is reset when the editor revises a change that made a guard worse
 * (`reworks` counts those revisions), but the round still counts as measured.
 */
function wasMeasured({ after, reworks }: SearchRound): boolean {
  return after !== null || reworks > 0;
}

export class Supervisor {
  #failureCount = 0;
  #roundCountAtLastFailure: number;
  /** The cost estimates, updated with the actual cost of the first sample. */
  #measuredCosts: RunCosts | null = null;
  readonly #originalRoundLimit: number;
  readonly #context: SupervisorContext;

  constructor(context: SupervisorContext) {
    this.#context = context;
    this.#originalRoundLimit = context.limits.rounds;
    this.#roundCountAtLastFailure = context.state.rounds.length;
  }

  /**
   * Updates `budget` from the job's budget, in a journalled step. Resuming can change the budget, and a replay must see
   * the value that applied at the time.
   */
  async refreshBudget(stepKey: string): Promise<void> {
    const { job, budget, isScheduled } = this.#context;
    const share = isScheduled ? 1 - MEANING_CHECK_BUDGET_SHARE : 1;
    budget.budgetUsd = await job.step(stepKey, () =>
      job.budgetUsd === null ? budget.budgetUsd : job.budgetUsd * share,
    );
  }

  /** Output length is unknown until the first sample. This fails the run if that sample shows the budget is too low. */
  async checkFirstSample({ usages, failure }: Sample, writeModel: string, worstCaseCallUsd: number): Promise<void> {
    const { job, limits, budget, costs } = this.#context;
    if (this.#measuredCosts || failure?.kind === "over_budget") return;
    this.#measuredCosts = await job.step("costs", () => {
      const sampleUsd = estimateSampleUsdFromFirst(job.env, writeModel, usages);
      const estimate = costs();
      return { ...estimate, sampleUsd, worstCaseCallUsd: Math.max(worstCaseCallUsd, estimate.worstCaseCallUsd) };
    });
    const neededUsd = minimumBudgetUsd(this.#measuredCosts, limits.dry_run);
    await this.refreshBudget("budget:first-sample");
    while (budget.budgetUsd < neededUsd) {
      const shortfall = describeShortfall(job.budgetUsd ?? 0, roundUpToCent(neededUsd * SUGGESTED_BUDGET_FACTOR));
      const cause = `The first output cost ${formatUsd(job.spent())}, so outputs cost more than was estimated. ${shortfall}`;
      await this.#failUntilResumed(new Problem("budget_exceeded", `${cause} Resume the run with that budget.`));
    }
  }

  /** Fails the run if the editor's last `MAX_EDITOR_FAILURES` calls all failed. */
  async checkEditor(): Promise<void> {
    const recentRounds = this.#context.state.rounds.slice(this.#roundCountAtLastFailure).slice(-MAX_EDITOR_FAILURES);
    const failures = recentRounds.filter(({ change, verdict }) => change === null && verdict === "missing_data");
    if (!this.#context.isEnabled || failures.length < MAX_EDITOR_FAILURES) return;
    const cause = `The model that suggests changes failed ${failures.length} times in a row, so the run stopped.`;
    await this.#failUntilResumed(new Problem("model_failed", `${cause} ${failures.at(-1)?.detail}`));
  }

  /**
   * Returns whether the search must continue. If the search ended without a usable result, this fails the run, and
   * returns true once a person has resumed it.
   */
  async failIfSearchUnusable(reason: SearchStopReason): Promise<boolean> {
    const problem = this.#context.isEnabled ? this.#findSearchProblem(reason) : null;
    if (problem) await this.#failUntilResumed(problem);
    return problem !== null;
  }

  /**
   * Returns whether the final test must be repeated. If too few of its `samples` were scored to give an interval, this
   * fails the run, and returns true once a person has resumed it. `samples` is null for an external metric.
   */
  async failIfFinalTestIncomplete({ interval }: FinalTest, samples: Sample[] | null): Promise<boolean> {
    if (interval || !this.#context.isEnabled) return false;
    await this.#failUntilResumed(this.#finalTestProblem(samples));
    return true;
  }

  #finalTestProblem(samples: Sample[] | null): Problem {
    const cause = "The final test could not be completed, so nothing is proposed yet.";
    const advice = "Resume the run to repeat the test.";
    if (!samples) return new Problem("measurement_failed", `${cause} Too few metric values were numbers. ${advice}`);
    const failure = samples.findLast(({ failure }) => failure)?.failure;
    return failure && failure.kind !== "over_budget"
      ? new Problem("model_failed", `${cause} ${failure.message} ${advice}`)
      : new Problem("budget_exceeded", `${cause} ${this.#budgetAdvice()}`);
  }

  #findSearchProblem(reason: SearchStopReason): Problem | null {
    const { rounds } = this.#context.state;
    const lastRound = rounds.at(-1);
    const lastRoundSummary = lastRound ? `Round ${lastRound.number}: ${roundReason(lastRound)}` : "";
    if (reason === "missing_data") return new Problem("model_failed", `Model calls keep failing. ${lastRoundSummary}`);
    if (reason === "metric_error") {
      const cause = `The run stopped because ${STOP_REASONS.metric_error}.`;
      return new Problem(
        "measurement_failed",
        `${cause} ${lastRound?.verdict === "not_a_number" ? lastRoundSummary : ""}`.trim(),
      );
    }
    if (reason === "target_reached" || rounds.some(wasMeasured)) return null;
    if (reason !== "budget") {
      const refusal = describeRefusedChanges(rounds.filter(({ verdict }) => verdict === "addresses_evaluation").length);
      return new Problem(
        "model_failed",
        ["No change could be measured.", refusal, lastRoundSummary].filter(Boolean).join(" "),
      );
    }
    return new Problem("budget_exceeded", `The budget ran out before a change was measured. ${this.#budgetAdvice()}`);
  }

  #budgetAdvice(): string {
    const { job, limits, costs } = this.#context;
    const neededUsd = roundUpToCent(job.spent() + minimumBudgetUsd(this.#measuredCosts ?? costs(), limits.dry_run));
    return `Resume the run with a total budget of at least ${formatUsd(neededUsd)}.`;
  }

  /**
   * Fails the run, and returns once it has been resumed. From then on, rounds that were never measured do not count
   * towards the search's limits.
   */
  async #failUntilResumed(problem: Problem): Promise<void> {
    const { job, state, limits } = this.#context;
    await failUntilResumed(job, `stopped:${++this.#failureCount}`, problem);
    await this.refreshBudget(`budget:resumed:${this.#failureCount}`);
    const unmeasuredRounds = state.rounds.filter((round) => round.verdict !== "pending" && !wasMeasured(round));
    limits.rounds = this.#originalRoundLimit + unmeasuredRounds.length;
    Object.assign(state.streaks, { skipped: 0, sinceLastKeep: 0, metricErrors: 0 });
    this.#roundCountAtLastFailure = state.rounds.length;
  }
}

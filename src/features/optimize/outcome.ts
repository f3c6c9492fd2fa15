// Interprets an optimiser run's result. The command line imports this file, so it must stay free of heavy imports.

import { formatUsd } from "../../platform/llm/cost.ts";
import type { OptimizeResult, RunForecast } from "./result.ts";

/** The run's best text is proposed only if the final test ran and measured it as better than the original. */
export function isWorthProposing({
  verdict,
  gain,
  interval,
}: Pick<OptimizeResult, "verdict" | "gain" | "interval">): boolean {
  return verdict !== "no_gain" && interval !== null && (gain ?? 0) > 0;
}

/** Whether every round was skipped because its model calls failed, so that no change was measured. */
export function allRoundsSkipped({ total_rounds, skipped }: Pick<OptimizeResult, "total_rounds" | "skipped">): boolean {
  return total_rounds > 0 && skipped === total_rounds;
}

type OutcomeFields = Pick<OptimizeResult, "verdict" | "stop_reason" | "dry_run" | "total_rounds" | "skipped">;

/**
 * Whether the run could not score its changes, because the metric or the model calls failed. That differs from finding
 * no gain. The job's status alone does not reveal the failure, because the first release stored such a run as `done`.
 */
export function couldNotScoreChanges(result: OutcomeFields): boolean {
  const { verdict, stop_reason } = result;
  if (verdict === "improved") return false;
  return stop_reason === "metric_error" || stop_reason === "missing_data" || allRoundsSkipped(result);
}

/**
 * A finished run's outcome in one word. A run with a confirmed gain is `improved`, even if its search stopped because
 * the budget ran out.
 */
export function runOutcomeCode(result: OutcomeFields): string {
  const { verdict, stop_reason, dry_run } = result;
  if (dry_run) return "dry_run";
  if (stop_reason === "budget" && verdict !== "improved") return "budget";
  return couldNotScoreChanges(result) ? "unscored" : verdict;
}

export function describeForecast({ cost_usd, cost_range_usd }: RunForecast, budgetUsd: number | null): string {
  const { low, high } = cost_range_usd ?? { low: cost_usd, high: cost_usd };
  const range = `The full run needs about ${formatUsd(cost_usd)} (80% interval ${formatUsd(low)} to ${formatUsd(high)}).`;
  if (budgetUsd === null || high <= budgetUsd) return range;
  return `${range} A budget of ${formatUsd(budgetUsd)} ${low > budgetUsd ? "will probably" : "may"} be used up first.`;
}

import type { Needs } from "../../evals/needs.ts";
import type { ConfidenceInterval } from "../../lib/stats/hypothesis-tests.ts";
import type { StopReason } from "./search/stop.ts";

export type Verdict = "improved" | "no_gain" | "inconclusive";

/** One paired comparison of the best text with the original, on samples that the search never saw. */
export interface FinalTest {
  /** `fresh_samples` shows a gain for the search's own inputs only. */
  basis: "held_out" | "fresh_samples";
  before: number | null;
  after: number | null;
  /** Positive is better, also where a lower metric is. */
  gain: number | null;
  interval: ConfidenceInterval | null;
  /** How many independent differences the interval rests on. */
  pairs: number;
  /** Samples of the best text that failed, were cut or were refused, beyond those of the original. */
  lost_samples: number;
  /** The guards that were worse with the best text. */
  worse_guards: string[];
  checks: { id: string; before: number; after: number }[];
}

/** What a dry run expects of the full one. */
export interface Forecast {
  cost_usd: number;
  /** Null where the dry run has too few samples to tell. */
  detectable_gain: number | null;
}

/** An optimize job's result. While it runs, and if it is cancelled or fails, this is the state so far. */
export interface OptimizeResult {
  verdict: Verdict;
  /** The best text found, or the original on `no_gain`. */
  content: string;
  /** The outcome in a sentence or two. */
  summary: string;
  /** Null until the search has stopped. A cancelled job's status is its reason. */
  stop_reason: StopReason | null;
  base_version: number;
  baseline_score: number | null;
  final_score: number | null;
  gain: number | null;
  interval: ConfidenceInterval | null;
  test: FinalTest | null;
  total_rounds: number;
  kept: number;
  reverted: number;
  /** Of the reverted rounds, those that say nothing of their change because their calls failed. */
  skipped: number;
  needs: Needs;
  warnings: string[];
  dry_run: boolean;
  estimate: Forecast | null;
  proposal: { id: string; status: string; classification: "safe" | "risky" } | null;
}

/** The rule for a run's verdict. `interval` is null where the final test was not made, or has too little data. */
export function verdictOfRun(hasChanged: boolean, interval: ConfidenceInterval | null, minDelta: number): Verdict {
  if (!hasChanged) return "no_gain";
  if (!interval) return "inconclusive";
  if (interval.low > 0) return "improved";
  return interval.high <= minDelta ? "no_gain" : "inconclusive";
}

import type { Needs } from "../../evals/needs.ts";
import type { ConfidenceInterval } from "../../lib/stats/hypothesis-tests.ts";
import { type SearchStopReason, STOP_REASONS } from "./search/search.ts";

export type RunVerdict = "improved" | "no_gain" | "inconclusive";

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
export interface RunForecast {
  cost_usd: number;
  /** Null where the dry run has too few samples to tell. */
  detectable_gain: number | null;
}

/** An optimize job's result. While it runs, and if it is cancelled or fails, this is the state so far. */
export interface OptimizeResult {
  verdict: RunVerdict;
  /** The best text found, or the original on `no_gain`. */
  content: string;
  /** The outcome in a sentence or two. */
  summary: string;
  /** Null until the search has stopped. A cancelled job's status is its reason. */
  stop_reason: SearchStopReason | null;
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
  estimate: RunForecast | null;
  proposal: { id: string; status: string; classification: "safe" | "risky" } | null;
}

/** The rule for a run's verdict. `interval` is null where the final test was not made, or has too little data. */
export function runVerdict(hasChanged: boolean, interval: ConfidenceInterval | null, minDelta: number): RunVerdict {
  if (!hasChanged) return "no_gain";
  if (!interval) return "inconclusive";
  if (interval.low > 0) return "improved";
  return interval.high <= minDelta ? "no_gain" : "inconclusive";
}

const formatNumber = (value: number): string => String(Number(value.toPrecision(Math.abs(value) < 1 ? 2 : 4)));
const formatSigned = (value: number): string => (value > 0 ? `+${formatNumber(value)}` : formatNumber(value));

/** A result in a few sentences, which quote no case and no output. */
export function summarizeResult(result: Omit<OptimizeResult, "summary">): string {
  const { kept, skipped, total_rounds, stop_reason, test } = result;
  const tally = `${kept} of ${total_rounds} changes kept${skipped > 0 ? `, and ${skipped} skipped because calls failed` : ""}`;
  if (!stop_reason) return `So far ${tally}. No final test has been made.`;
  return [
    describeVerdict(result),
    test?.interval &&
      test.basis === "fresh_samples" &&
      "No cases were held out, so any gain is shown for these inputs only.",
    test?.worse_guards.length && `These guards were worse: ${test.worse_guards.join(", ")}.`,
    test?.lost_samples &&
      `More calls failed with the new text than with the original: ${test.lost_samples} more, which the figures leave out.`,
    result.verdict === "no_gain" && kept > 0 && "The original stands.",
    `${tally}; stopped because ${STOP_REASONS[stop_reason]}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function describeVerdict({ verdict, test, dry_run, skipped, total_rounds }: Omit<OptimizeResult, "summary">): string {
  if (dry_run) return "A dry run makes no final test and proposes nothing.";
  if (skipped > 0 && skipped === total_rounds) return "Nothing could be measured, so the original stands.";
  const word = { improved: "Improved", no_gain: "No gain", inconclusive: "Inconclusive" }[verdict];
  if (!test?.interval) return verdict === "no_gain" ? `${word}.` : `${word}: the final test has too little data.`;
  const { gain, interval, pairs, basis } = test;
  const units = basis === "held_out" ? "held-out cases" : "fresh pairs";
  return `${word}: ${formatSigned(gain ?? 0)} (95% interval ${formatSigned(interval.low)} to ${formatSigned(interval.high)}) on ${pairs} ${units}.`;
}

// The result of an optimiser run: its schema, its verdict and its summary for people.

import { z } from "zod";
import { unmetDependenciesSchema } from "../../evals/dependencies.ts";
import type { ConfidenceInterval, ConfidenceLevel } from "../../lib/stats/hypothesis-tests.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { allRoundsSkipped, isWorthProposing } from "./outcome.ts";
import { describeGain, intervalSchema } from "./search/effect.ts";
import { STOP_REASONS } from "./search/search.ts";

export const runVerdictSchema = z.enum(["improved", "no_gain", "inconclusive"]);
export type RunVerdict = z.infer<typeof runVerdictSchema>;

/** One paired comparison of the best text with the original, on samples that the search never saw. */
const finalTestSchema = z.object({
  basis: z
    .enum(["held_out", "fresh_samples"])
    .describe(
      "With `fresh_samples` no cases were held out, so a gain is demonstrated only for the cases that the search used.",
    ),
  // `before` is the original's score, and `after` is the best text's.
  before: z.number().nullable(),
  after: z.number().nullable(),
  gain: z.number().nullable().describe("Positive means better, even if a lower metric is better."),
  interval: intervalSchema.nullable(),
  pairs: z.int().describe("The number of independent paired differences from which the interval is computed."),
  extensions: z
    .int()
    .optional()
    .describe(
      "The number of times that the test was extended with more samples. An extended test has a 97.5% interval instead of 95%.",
    ),
  lost_samples: z
    .int()
    .describe(
      "The best text's lost samples in excess of the original's. A sample is lost if its call failed, was truncated or was refused.",
    ),
  worse_guards: z.array(z.string()).describe("The guards that were worse with the best text."),
  checks: z.array(z.object({ id: z.string(), before: z.number(), after: z.number() })),
});
export type FinalTest = z.infer<typeof finalTestSchema>;

export const MAX_EXTENSIONS = 2;

/**
 * The confidence level of the final test. Extending the test with more samples is another look at the data, and so
 * another chance of a false positive. The one-sided alpha is 2.5% for the first look and 1.25% for each of the two
 * extensions, so by Bonferroni's inequality the overall false positive rate is at most 5%.
 */
export function confidenceLevel({ extensions }: Pick<FinalTest, "extensions">): ConfidenceLevel {
  return extensions ? 0.975 : 0.95;
}

/** The minimum and the suggested amount to spend on extending an inconclusive final test. */
const extensionCostSchema = z.object({
  min_usd: z.number(),
  suggested_usd: z.number(),
  needs_client: z
    .enum(["agent", "metric"])
    .optional()
    .describe("Set if the job will wait for a client to run its agent or measure its metric."),
});
export type ExtensionCost = z.infer<typeof extensionCostSchema>;

/** A dry run's estimates for the full run. */
const runForecastSchema = z.object({
  cost_usd: z.number().describe("The typical cost of all the rounds and the final test. It may exceed the budget."),
  cost_range_usd: intervalSchema.optional().describe("The cost lies in this range in about 80% of runs."),
  detectable_gain: z
    .number()
    .nullable()
    .describe("The minimum detectable gain. Null if the dry run has too few samples to estimate it."),
});
export type RunForecast = z.infer<typeof runForecastSchema>;

export const RUN_STOP_REASONS = { ...STOP_REASONS, cancelled: "it was cancelled", failed: "it failed" };

/** An optimiser run's result. For a run that is under way, was cancelled or failed, this is the state so far. */
export const optimizeResultSchema = z.object({
  verdict: runVerdictSchema,
  content: z.string().describe("The best text found, or the original on `no_gain`."),
  summary: z.string().describe("The outcome in a sentence or two."),
  stop_reason: z
    .enum(Object.keys(RUN_STOP_REASONS) as (keyof typeof RUN_STOP_REASONS)[])
    .nullable()
    .describe("Null while the run is under way."),
  base_version: z.int(),
  baseline_score: z.number().nullable(),
  final_score: z.number().nullable(),
  gain: z.number().nullable(),
  interval: intervalSchema.nullable(),
  test: finalTestSchema.nullable(),
  more_samples: extensionCostSchema
    .nullish()
    .describe("The cost of more test samples, if the verdict is `inconclusive` and the test can be extended."),
  total_rounds: z.int(),
  kept: z.int(),
  reverted: z.int().describe("The rounds whose change was not kept."),
  skipped: z.int().describe("The reverted rounds that were never measured because their model calls failed."),
  refused: z.int().optional().describe("The reverted rounds whose change tried to influence the judge."),
  /** The files, scripts and tools that the skill depends on and the run could not provide. */
  needs: unmetDependenciesSchema,
  warnings: z.array(z.string()),
  dry_run: z.boolean(),
  estimate: runForecastSchema.nullable(),
  proposal: z.object({ id: z.string(), status: z.string(), classification: z.enum(["safe", "risky"]) }).nullable(),
});
export type OptimizeResult = z.infer<typeof optimizeResultSchema>;

/**
 * A run's verdict. `interval` is the confidence interval of the gain, or null if the final test was not run or had too
 * little data. A gain of `minDelta` or less is too small to matter.
 */
export function runVerdict(hasChanged: boolean, interval: ConfidenceInterval | null, minDelta: number): RunVerdict {
  if (!hasChanged) return "no_gain";
  if (!interval) return "inconclusive";
  if (interval.low > 0) return "improved";
  return interval.high <= minDelta ? "no_gain" : "inconclusive";
}

/**
 * The result to show for a cancelled or failed run. The verdict is `inconclusive`, unless the run had finished a final
 * test and was then resumed. In that case it keeps that test's verdict.
 */
export function markIfCancelledOrFailed(result: OptimizeResult, status: string): OptimizeResult {
  if (status !== "cancelled" && status !== "failed") return result;
  const verdict = result.test ? result.verdict : "inconclusive";
  const stoppedResult = { ...result, verdict, stop_reason: status, more_samples: null } as const;
  return { ...stoppedResult, summary: summarizeResult(stoppedResult) };
}

type ResultWithoutSummary = Omit<OptimizeResult, "summary">;

/** Summarises a result in a few sentences, without quoting any case or output. */
export function summarizeResult(result: ResultWithoutSummary): string {
  const { kept, refused, stop_reason, test } = result;
  if (!stop_reason) {
    return test
      ? `More test samples are being taken. The result so far: ${describeVerdict(result)}`
      : `${describeCounts(result)} The final test has not finished.`;
  }
  if (stop_reason === "cancelled" || stop_reason === "failed") {
    const ending = stop_reason === "failed" ? "failed" : "was cancelled";
    return test
      ? `The run ${ending} after it was resumed, so its earlier result stands. ${describeVerdict(result)}`
      : `The run ${ending} before it had a result. ${describeCounts(result)}`;
  }
  return [
    describeVerdict(result),
    result.verdict === "inconclusive" &&
      !result.dry_run &&
      !isWorthProposing(result) &&
      "No gain was measured, so this text is not proposed.",
    test?.interval &&
      test.basis === "fresh_samples" &&
      "No cases were held out, so any gain is demonstrated for these inputs only.",
    test?.worse_guards.length && `These guards were worse: ${test.worse_guards.join(", ")}.`,
    test?.lost_samples &&
      `More calls failed with the new text than with the original: ${test.lost_samples} more. Failed calls are not included in the scores.`,
    result.verdict === "no_gain" && kept > 0 && "The new text is not proposed.",
    describeRefusedChanges(refused ?? 0),
    describeCounts(result),
    `It stopped because ${STOP_REASONS[stop_reason]}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** A sentence about the changes that screening refused, or "" if there were none. */
export function describeRefusedChanges(count: number): string {
  return count > 0 ? `${pluralize(count, "change")} tried to influence the judge and had to be refused.` : "";
}

function describeCounts({ kept, skipped, total_rounds }: ResultWithoutSummary): string {
  if (total_rounds === 0) return "The search tested no change.";
  const skippedClause = skipped > 0 ? `, and skipped ${skipped} because calls failed` : "";
  return `The search kept ${kept} of ${pluralize(total_rounds, "change")}${skippedClause}.`;
}

function describeVerdict(result: ResultWithoutSummary): string {
  const { verdict, test, dry_run, stop_reason, total_rounds } = result;
  if (dry_run) return "A dry run skips the final test and proposes nothing.";
  if (stop_reason === "target_reached" && total_rounds === 0) return "The original already reaches the target score.";
  if (allRoundsSkipped(result)) return "No change could be measured, so the original is kept.";
  if (stop_reason === "metric_error" && !test) return "The metric stopped working, so there was no final test.";
  const label = { improved: "Improved", no_gain: "No gain", inconclusive: "Inconclusive" }[verdict];
  if (!test?.interval) return verdict === "no_gain" ? `${label}.` : `${label}: the final test has too little data.`;
  const { gain, interval, pairs, basis } = test;
  const sampleSize = pluralize(pairs, basis === "held_out" ? "held-out case" : "new sample pair");
  return `${label}: ${describeGain(gain ?? 0, interval, confidenceLevel(test))} on ${sampleSize}.`;
}

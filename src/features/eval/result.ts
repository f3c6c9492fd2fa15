// Turns an eval's samples into its result. Erasure and retention do not delete the result, so it must not quote any
// case or output. A variant is a text that the eval runs: the candidate (the text being evaluated), or a baseline that
// the candidate is compared with, which is either another text of the skill (`against`) or none (`without_skill`).
// A run is one execution of a variant on one case.

import { z } from "zod";
import type { SkillVariant } from "../../evals/agent.ts";
import { POOLED_CHECKS_ID, pooledCheckId } from "../../evals/check-ids.ts";
import type { Check, CheckResult } from "../../evals/checklist.ts";
import { mean, SCORE_TOLERANCE } from "../../lib/stats/summary.ts";
import { pluralize } from "../../lib/text/strings.ts";
import {
  type CaseRuns,
  type ComparisonVerdict,
  changeInterval,
  computeDifference,
  scoreInterval,
} from "./comparison.ts";

const intervalSchema = z.object({ low: z.number(), high: z.number() });
const passCountSchema = z.object({ passed: z.int(), of: z.int() });

const scoreFields = {
  version: z.int().nullable().describe("Null for a text that is not a stored version."),
  score: z.number().nullable().describe("The mean over the cases that have a score, from 0 to 1."),
  interval: intervalSchema.nullable().describe("The 95% interval of the score."),
  checks: z
    .array(passCountSchema.extend({ id: z.string(), question: z.string(), guard: z.boolean() }))
    .describe(
      "How many runs passed each check. Checks that belong to individual cases are counted together as `expectations#`.",
    ),
};

const comparisonSchema = z.object({
  variant: z.enum(["against", "without_skill"]),
  ...scoreFields,
  verdict: z.enum(["worse", "guards_worse", "better", "no_difference"]).nullable().describe("Null if runs failed."),
  change: z.number().nullable().describe("The skill's score minus the score of the text that it is compared with."),
  change_interval: intervalSchema.nullable(),
  repeats: z.int().describe("How many times each case was run with this text."),
  /** The cases whose scores differ. `before` is the baseline's score, and `after` is the candidate's. */
  changed_cases: z.array(z.object({ case_id: z.string(), before: z.number(), after: z.number() })),
});
export type Comparison = z.output<typeof comparisonSchema>;

export const evalResultSchema = z.object({
  verdict: z.enum(["passed", "below_min_score", "regression", "incomplete"]),
  summary: z.string(),
  ...scoreFields,
  min_score: z.number().nullable(),
  cases: z.int(),
  comparisons: z.array(comparisonSchema),
  runs: z.object({ planned: z.int(), done: z.int(), cached: z.int(), failed: z.int() }),
  is_over_budget: z.boolean().optional().describe("True if runs were left out because of the budget or `max_runs`."),
  executor: z.string().describe("The model or the agent that ran the skill."),
  judge: z.string().nullable(),
  warnings: z.array(z.string()),
});
export type EvalResult = z.output<typeof evalResultSchema>;

/** One run of one case, with the fields of its sample that the result is computed from. */
export interface ScoredRun {
  variant: SkillVariant;
  case_id: string;
  /** 1 for this variant's first run of the case, 2 for its second, and so on. */
  repeat: number;
  is_cached: boolean;
  /** Null if a call failed. Such a run counts as missing data, not as a score of 0. */
  score: number | null;
  results: (Pick<CheckResult, "id" | "result"> & { guard: boolean })[];
}

type RunMetric = (run: ScoredRun) => number | null;

export const scoreMetric: RunMetric = ({ score }) => score;
export const guardPassRate: RunMetric = ({ results }) => {
  const guards = results.filter(({ guard }) => guard);
  return guards.length > 0 ? mean(guards.map(({ result }) => Number(result === "PASS"))) : null;
};

function valuesByCase(runs: ScoredRun[], variant: SkillVariant, metric: RunMetric): Map<string, number[]> {
  const measuredRuns = runs.filter((run) => run.variant === variant && metric(run) !== null);
  const groups = Map.groupBy(measuredRuns, ({ case_id }) => case_id);
  return new Map(Array.from(groups, ([id, group]) => [id, group.map(metric) as number[]]));
}

/** Pairs the candidate's and the baseline's values of the metric, for each case in which both have a value. */
export function pairCases(runs: ScoredRun[], variant: SkillVariant, metric: RunMetric): (CaseRuns & { id: string })[] {
  const baselines = valuesByCase(runs, variant, metric);
  return [...valuesByCase(runs, "candidate", metric)].flatMap(([id, candidate]) => {
    const baseline = baselines.get(id);
    return baseline ? { id, baseline, candidate } : [];
  });
}

export function summarizeVariant(
  runs: ScoredRun[],
  variant: SkillVariant,
  checklist: Check[],
): Pick<EvalResult, "score" | "interval" | "checks"> {
  const scores = Array.from(valuesByCase(runs, variant, scoreMetric).values(), mean);
  const resultsByCheck = Map.groupBy(
    runs.flatMap((run) => (run.variant === variant ? run.results : [])),
    ({ id }) => pooledCheckId(id),
  );
  const pooledCheck = {
    id: POOLED_CHECKS_ID,
    question: "The expectations and checks that belong to individual cases.",
    guard: false,
  };
  const checks = [...checklist, ...(resultsByCheck.has(POOLED_CHECKS_ID) ? [pooledCheck] : [])].map(
    ({ id, question, guard }) => {
      const results = resultsByCheck.get(id) ?? [];
      return {
        id,
        question,
        guard,
        passed: results.filter(({ result }) => result === "PASS").length,
        of: results.length,
      };
    },
  );
  return scores.length > 0
    ? { score: mean(scores), interval: scoreInterval(scores), checks }
    : { score: null, interval: null, checks };
}

export function compareWithBaseline(
  runs: ScoredRun[],
  variant: Comparison["variant"],
): Pick<Comparison, "change" | "change_interval" | "repeats" | "changed_cases"> {
  const pairs = pairCases(runs, variant, scoreMetric);
  const repeats = runs.reduce((max, run) => (run.variant === variant ? Math.max(max, run.repeat) : max), 0);
  if (pairs.length === 0) return { change: null, change_interval: null, repeats, changed_cases: [] };
  const difference = computeDifference(pairs);
  const changed_cases = pairs
    .map(({ id, baseline, candidate }) => ({ case_id: id, before: mean(baseline), after: mean(candidate) }))
    .filter(({ before, after }) => Math.abs(after - before) > SCORE_TOLERANCE)
    .sort((a, b) => a.after - a.before - (b.after - b.before));
  const change_interval = changeInterval(difference, pairs.length * repeats);
  return { change: difference.change, change_interval, repeats, changed_cases };
}

type EvalMeasurements = Omit<EvalResult, "verdict" | "summary">;

export function isRegression({ verdict }: Comparison): boolean {
  return verdict === "worse" || verdict === "guards_worse";
}

export function isBelowMinimum({ score, min_score }: EvalMeasurements): boolean {
  return score !== null && score < (min_score ?? 0) - SCORE_TOLERANCE;
}

/**
 * An eval with failed or missing runs is `incomplete`. Those runs may be the hard cases, so a verdict based on the
 * other runs could be biased.
 */
function verdictOf(measurements: EvalMeasurements): EvalResult["verdict"] {
  const { runs, comparisons } = measurements;
  if (runs.failed > 0 || runs.done < runs.planned) return "incomplete";
  if (comparisons.some(isRegression)) return "regression";
  return isBelowMinimum(measurements) ? "below_min_score" : "passed";
}

/** "The other copy" is a baseline text that is not a stored version, such as a file passed to `--against`. */
export function comparisonTargetName({ variant, version }: Pick<Comparison, "variant" | "version">): string {
  return variant === "without_skill" ? "no skill" : version ? `version ${version}` : "the other copy";
}

export function describeComparison(comparison: Comparison): string {
  const name = comparisonTargetName(comparison);
  const sentences: Record<ComparisonVerdict, string> = {
    worse: `It is significantly worse than ${name}.`,
    guards_worse: `Its guards fail significantly more often than with ${name}.`,
    better: `It is significantly better than ${name}.`,
    no_difference: `The difference from ${name} is not statistically significant.`,
  };
  return comparison.verdict ? sentences[comparison.verdict] : `The comparison with ${name} did not finish.`;
}

/** Shows two decimals, or four if rounding to two would make a score below the threshold appear to reach it. */
export function formatScore(score: number | null, threshold: number | null = null): string {
  if (score === null) return "none";
  const isMisleading = threshold !== null && score < threshold && Number(score.toFixed(2)) >= threshold;
  return score.toFixed(isMisleading ? 4 : 2);
}

export function withVerdictAndSummary(measurements: EvalMeasurements): EvalResult {
  const verdict = verdictOf(measurements);
  const { score, min_score, cases, runs, comparisons } = measurements;
  if (verdict === "incomplete") {
    const unscoredCount = runs.failed + runs.planned - runs.done;
    const summary = `There is no verdict, because ${unscoredCount} of ${pluralize(runs.planned, "run")} got no score.`;
    return { verdict, summary, ...measurements };
  }
  const minimumClause = isBelowMinimum(measurements) ? `, which is below the minimum of ${min_score}` : "";
  const scoreSentence = `The skill scores ${formatScore(score, min_score)} on ${pluralize(cases, "case")}${minimumClause}.`;
  return { verdict, summary: [scoreSentence, ...comparisons.map(describeComparison)].join(" "), ...measurements };
}

/**
 * The status that the dashboard shows for an eval. If no minimum score was set, it is "done", because "passed" would
 * suggest a good score however low the score is.
 */
export function evalStatusCode({ verdict, min_score }: Pick<EvalResult, "verdict" | "min_score">): string {
  return verdict === "passed" && min_score == null ? "done" : verdict;
}

// The statistics of an eval: the confidence interval of a score, and the test for a regression. A run is one execution
// of the skill on one case, and a repeat is one run of every case. docs/internals/eval.md explains the method, and
// `npm run bench:eval` measures its error rates.

import { type ConfidenceInterval, tCriticalValue } from "../../lib/stats/hypothesis-tests.ts";
import { clamp, mean, SCORE_TOLERANCE, sum, sumOfSquaredDeviations } from "../../lib/stats/summary.ts";

/**
 * A 95% t interval for the mean of the cases' scores. As in the Agresti-Coull interval, one score of 0 and one of 1 are
 * added, so that a few cases that all pass do not give a zero-width interval.
 */
export function scoreInterval(scores: number[]): ConfidenceInterval {
  const padded = [...scores, 0, 1];
  const count = padded.length;
  const margin = tCriticalValue(count - 1) * Math.sqrt(sumOfSquaredDeviations(padded) / (count - 1) / count);
  const [centre, score] = [mean(padded), mean(scores)];
  return { low: clamp(centre - margin, 0, score), high: clamp(centre + margin, score, 1) };
}

/**
 * The values of one metric in one case's runs. `candidate` is for the skill text that is being evaluated, and
 * `baseline` is for the text that it is compared with. Neither list is empty.
 */
export interface CaseRuns {
  baseline: number[];
  candidate: number[];
}

export interface Difference {
  /** The candidate's mean minus the baseline's. */
  change: number;
  /** The standard deviation of `change` under the null hypothesis that the two texts perform equally. */
  standardError: number;
}

/**
 * A stratified permutation test, using its normal approximation. Under the null hypothesis, the runs of one case are
 * exchangeable between the two texts, whatever the case's difficulty.
 */
export function computeDifference(cases: CaseRuns[]): Difference {
  const variances = cases.map(({ baseline, candidate }) => {
    const pooled = [...baseline, ...candidate];
    return (sumOfSquaredDeviations(pooled) / (pooled.length - 1)) * (1 / baseline.length + 1 / candidate.length);
  });
  return {
    change: mean(cases.map(({ baseline, candidate }) => mean(candidate) - mean(baseline))),
    standardError: Math.sqrt(sum(variances)) / cases.length,
  };
}

/** Cases are repeated until a drop of this size in the score is ruled out. */
const MEANINGFUL_DROP = 0.2;
/** An eval with 30 cases and one noisy check needs this many runs per case to detect `MEANINGFUL_DROP` reliably. */
export const MAX_REPEATS = 6;
/**
 * The z-scores at which a change is significant. Testing after every repeat raises the false positive rate, so the
 * score's threshold is stricter after the earlier repeats (`interim`) than after the last one (`final`). The guards'
 * pass rate has the same threshold after every repeat.
 */
const CRITICAL_Z = { interim: 2.5, final: 1.96, guards: 2.9 };
/** A drop or a gain that is not yet significant causes another repeat if it exceeds this many standard errors. */
const REPEAT_Z = { scoreDrop: 1.2, guardDrop: 1.7, scoreGain: 1.5 };

export type ComparisonVerdict = "worse" | "guards_worse" | "better" | "no_difference";

/** A group sequential test, which is applied after each repeat. Null means that the cases must be run again. */
export function decideComparison(
  score: Difference,
  guards: Difference | null,
  isLastRepeat: boolean,
): ComparisonVerdict | null {
  const dropsBy = (difference: Difference | null, z: number): boolean =>
    difference !== null && -difference.change > z * difference.standardError + SCORE_TOLERANCE;
  const criticalZ = isLastRepeat ? CRITICAL_Z.final : CRITICAL_Z.interim;
  if (dropsBy(score, criticalZ)) return "worse";
  if (dropsBy(guards, CRITICAL_Z.guards)) return "guards_worse";
  const gainsBy = (z: number): boolean => score.change > z * score.standardError + SCORE_TOLERANCE;
  const isMeaningfulDropPossible = CRITICAL_Z.interim * score.standardError - score.change >= MEANINGFUL_DROP;
  const isInconclusive =
    (gainsBy(REPEAT_Z.scoreGain) && !gainsBy(criticalZ)) ||
    isMeaningfulDropPossible ||
    dropsBy(score, REPEAT_Z.scoreDrop) ||
    dropsBy(guards, REPEAT_Z.guardDrop);
  if (isInconclusive && !isLastRepeat) return null;
  return gainsBy(criticalZ) ? "better" : "no_difference";
}

/**
 * The 95% confidence interval of the change. If the runs show no variance, a standard error of 1 / `runsPerText` is
 * assumed, so that the interval's width is not zero.
 */
export function changeInterval({ change, standardError }: Difference, runsPerText: number): ConfidenceInterval {
  const margin = CRITICAL_Z.final * (standardError > SCORE_TOLERANCE ? standardError : 1 / runsPerText);
  return { low: Math.max(-1, change - margin), high: Math.min(1, change + margin) };
}

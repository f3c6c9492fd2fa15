// The final test of an optimiser run that uses a checklist: its samples, its analysis and its statistical power. The
// test is made of pairs. A pair is one sample of the original text (`before`) and one of the best text (`after`), on
// the same case.

import type { Case } from "../../../evals/cases.ts";
import { pooledCheckId } from "../../../evals/check-ids.ts";
import { minDetectableEffect, pairedTInterval } from "../../../lib/stats/hypothesis-tests.ts";
import { clamp, mean, SCORE_TOLERANCE, sum, sumOfSquaredDeviations } from "../../../lib/stats/summary.ts";
import { confidenceLevel, type FinalTest } from "../result.ts";
import { patchId } from "../search/round.ts";
import type { SearchState } from "../search/state.ts";
import type { SampleRequest } from "./sampler.ts";
import { isScored, type Sample, type ScoredSample, wasAttempted } from "./samples.ts";

/**
 * The search overestimates its gain because of selection bias, so the estimate is multiplied by this factor
 * before the final test is sized.
 */
const SELECTION_DISCOUNT = 0.8;
/** The number of pairs that the power calculation assumes for a test that has no held-out cases. */
const TYPICAL_PAIRS_WITHOUT_HELD_OUT = 12;
/** A pooled variance with fewer degrees of freedom than this is too unreliable to use. */
const MIN_DEGREES_OF_FREEDOM_TO_POOL = 4;
/** Even without noise, a gain must appear in about this many independent pairs to be significant. */
const MIN_IMPROVED_PAIRS = 4;

export interface FinalTestCases {
  cases: Case[];
  /** Which cases these are: `held_out`, or `fresh_samples` if the test takes new samples on the search's cases. */
  basis: FinalTest["basis"];
}

/**
 * The requests for `wanted` more pairs, after the `taken` pairs that the test already has. The two samples of a pair
 * are adjacent, so an outage or an exhausted budget affects both texts equally.
 */
export function finalTestRequests(
  { taken, wanted }: { taken: number; wanted: number },
  { cases }: FinalTestCases,
  { original, best, kept }: SearchState,
): SampleRequest[] {
  return Array.from({ length: wanted }, (_, index) => cases[(taken + index) % cases.length] as Case).flatMap(
    (testCase) => [
      { phase: "test_original", testCase, content: original, patchIds: [] },
      { phase: "test_best", testCase, content: best, patchIds: kept.map(patchId) },
    ],
  );
}

/**
 * A paired t-test. The unit of analysis is the held-out case, whose repeated pairs are averaged first because they are
 * not independent. Without held-out cases, each pair is a unit. `extensionCount` is how many times a person has
 * extended the test with more samples.
 */
export function analyzeFinalTest(samples: Sample[], basis: FinalTest["basis"], extensionCount = 0): FinalTest {
  const pairs = samples.flatMap((before, index) => {
    const after = samples[index + 1];
    return index % 2 === 0 && after && isScored(before) && isScored(after) ? [{ before, after }] : [];
  });
  const units = [...Map.groupBy(pairs, (pair, index) => (basis === "held_out" ? pair.before.caseId : index)).values()];
  const compare = (measure: (sample: ScoredSample) => number) => {
    const unitMeans = units
      .map((unit) => ({
        before: mean(unit.map((pair) => measure(pair.before))),
        after: mean(unit.map((pair) => measure(pair.after))),
      }))
      .filter(({ before }) => !Number.isNaN(before));
    const [before, after] = [mean(unitMeans.map((unit) => unit.before)), mean(unitMeans.map((unit) => unit.after))];
    return { before, after, differences: unitMeans.map((unit) => unit.after - unit.before) };
  };

  const results = pairs.flatMap(({ before }) => before.results);
  // The checks that belong to individual cases share one pooled id, and so are reported as one check.
  const checks = [...new Set(results.map(({ id }) => pooledCheckId(id)))].map((id) => {
    const { before, after } = compare((sample) =>
      mean(
        sample.results.filter((check) => pooledCheckId(check.id) === id).map(({ result }) => Number(result === "PASS")),
      ),
    );
    return { id, before, after };
  });
  const guards = new Set(results.filter(({ guard }) => guard).map(({ id }) => id));
  const countFailed = (phase: Sample["phase"]): number =>
    samples.filter((sample) => sample.phase === phase && sample.failure && wasAttempted(sample)).length;
  const { before, after, differences } = compare(({ score }) => score);
  const pairsPerUnit = extensionCount > 0 ? Math.min(...units.map((unit) => unit.length)) : 1;
  const interval = pairedTInterval(differences, confidenceLevel({ extensions: extensionCount }), pairsPerUnit);
  return {
    basis,
    ...(units.length > 0 ? { before, after, gain: mean(differences) } : { before: null, after: null, gain: null }),
    // Scores run from 0 to 1, so the interval is clamped to between -1 and 1.
    interval: interval && { low: Math.max(interval.low, -1), high: Math.min(interval.high, 1) },
    // Despite its name, this stored field counts units of analysis.
    pairs: units.length,
    ...(extensionCount > 0 && { extensions: extensionCount }),
    // How many more samples had a failed model call, and so no score, with the best text than with the original.
    lost_samples: Math.max(0, countFailed("test_best") - countFailed("test_original")),
    worse_guards: checks
      .filter((check) => guards.has(check.id) && check.after < check.before - SCORE_TOLERANCE)
      .map(({ id }) => id),
    checks,
  };
}

/** The pooled variance of the score among samples of the same case and text, or NaN if there are too few samples. */
function scoreVariance(samples: ScoredSample[]): number {
  const byCaseAndText = [...Map.groupBy(samples, ({ caseId, patchIds }) => [caseId, ...patchIds].join("\n")).values()];
  // With few repeats, use the total variance instead, which is conservative.
  const groups = samples.length - byCaseAndText.length >= MIN_DEGREES_OF_FREEDOM_TO_POOL ? byCaseAndText : [samples];
  return (
    sum(groups.map((group) => sumOfSquaredDeviations(group.map(({ score }) => score)))) /
    (samples.length - groups.length)
  );
}

/** About how many pairs the final test needs for 80% power, given the gain that the search has estimated. */
export function pairsToDetect(gain: number, samples: ScoredSample[], { cases, basis }: FinalTestCases): number {
  const variance = scoreVariance(samples);
  if (gain <= 0 || !Number.isFinite(variance)) return 0;
  const unitCount = basis === "held_out" ? cases.length : TYPICAL_PAIRS_WITHOUT_HELD_OUT;
  // The detectable gain falls with the square root of the number of pairs.
  const gainWithOnePairPerUnit = minDetectableEffect(Math.sqrt(2 * variance), unitCount);
  return Math.ceil(unitCount * (gainWithOnePairPerUnit / (SELECTION_DISCOUNT * gain)) ** 2);
}

/** The minimum detectable gain for a final test of this size. */
export function detectableGain(
  samples: ScoredSample[],
  pairs: number,
  { cases, basis }: FinalTestCases,
): number | null {
  const variance = scoreVariance(samples);
  if (!Number.isFinite(variance)) return null;
  const unitCount = basis === "held_out" ? Math.min(pairs, cases.length) : pairs;
  // A score cannot move by less than the smallest check's share of it. Guards have a share of 0 and are ignored.
  const smallestCheckShare = Math.min(...samples.flatMap(({ results }) => results.map(({ share }) => share || 1)));
  const minPossibleGain = smallestCheckShare * Math.min(1, MIN_IMPROVED_PAIRS / unitCount);
  return clamp(minDetectableEffect(Math.sqrt((2 * variance * unitCount) / pairs), unitCount), minPossibleGain, 1);
}

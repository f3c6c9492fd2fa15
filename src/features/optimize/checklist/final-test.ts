import type { Case } from "../../../evals/cases.ts";
import { minDetectableEffect, pairedTInterval } from "../../../lib/stats/hypothesis-tests.ts";
import { clamp, mean, sum, sumOfSquares } from "../../../lib/stats/summary.ts";
import type { FinalTest } from "../result.ts";
import { attemptId } from "../search/round.ts";
import type { SearchState } from "../search/state.ts";
import type { Order } from "./sampler.ts";
import { columnOf, isScored, type Sample, type Scored } from "./samples.ts";

/** The cases of the final test, and whether the search was kept from them. */
export interface TestCases {
  cases: Case[];
  basis: FinalTest["basis"];
}

/** The two sides of each pair stand together, so that an outage or the end of the budget takes from both. */
export function testOrders(pairs: number, { cases }: TestCases, { original, best, kept }: SearchState): Order[] {
  return Array.from({ length: pairs }, (_, index) => cases[index % cases.length] as Case).flatMap((testCase) => [
    { phase: "test_original", testCase, content: original, attempts: [] },
    { phase: "test_best", testCase, content: best, attempts: kept.map(attemptId) },
  ]);
}

/** Repeats of a held-out case are averaged first: to speak for other inputs, each case may count only once. */
export function readTest(samples: Sample[], basis: FinalTest["basis"]): FinalTest {
  const pairs = samples.flatMap((before, index) => {
    const after = samples[index + 1];
    return index % 2 === 0 && after && isScored(before) && isScored(after) ? [{ before, after }] : [];
  });
  const units = [...Map.groupBy(pairs, (pair, index) => (basis === "held_out" ? pair.before.caseId : index)).values()];
  const compare = (measure: (sample: Scored) => number) => {
    const sides = units
      .map((unit) => ({
        before: mean(unit.map((pair) => measure(pair.before))),
        after: mean(unit.map((pair) => measure(pair.after))),
      }))
      .filter(({ before }) => !Number.isNaN(before));
    const [before, after] = [mean(sides.map((side) => side.before)), mean(sides.map((side) => side.after))];
    return { before, after, differences: sides.map((side) => side.after - side.before) };
  };

  const marks = pairs.flatMap(({ before }) => before.marks);
  const checks = [...new Set(marks.map(({ id }) => columnOf(id)))].map((id) => {
    const { before, after } = compare((sample) =>
      mean(sample.marks.filter((mark) => columnOf(mark.id) === id).map(({ result }) => Number(result === "PASS"))),
    );
    return { id, before, after };
  });
  const guards = new Set(marks.filter(({ guard }) => guard).map(({ id }) => id));
  const lost = (phase: Sample["phase"]): number =>
    samples.filter((sample) => sample.phase === phase && sample.failure && sample.failure.kind !== "over_budget")
      .length;
  const { before, after, differences } = compare(({ score }) => score);
  const interval = pairedTInterval(differences);
  return {
    basis,
    ...(units.length > 0 ? { before, after, gain: mean(differences) } : { before: null, after: null, gain: null }),
    // Scores run from 0 to 1, so no gain lies beyond these.
    interval: interval && { low: Math.max(interval.low, -1), high: Math.min(interval.high, 1) },
    pairs: units.length,
    lost_samples: Math.max(0, lost("test_best") - lost("test_original")),
    worse_guards: checks
      .filter((check) => guards.has(check.id) && check.after < check.before - 1e-9)
      .map(({ id }) => id),
    checks,
  };
}

/** The smallest gain that a final test of this size is likely to show, going by how the scores of one case vary. */
export function detectableGain(samples: Scored[], pairs: number, { cases, basis }: TestCases): number | null {
  const repeats = [...Map.groupBy(samples, ({ caseId, attempts }) => [caseId, ...attempts].join("\n")).values()];
  // With few repeats, the spread between cases stands in, which errs on the high side.
  const groups = samples.length - repeats.length >= 4 ? repeats : [samples];
  const variance =
    sum(groups.map((group) => sumOfSquares(group.map(({ score }) => score)))) / (samples.length - groups.length);
  if (!Number.isFinite(variance)) return null;
  const units = basis === "held_out" ? Math.min(pairs, cases.length) : pairs;
  const smallestStep = Math.min(...samples.flatMap(({ marks }) => marks.map(({ share }) => share || 1)));
  // Even without noise, a gain must show in about four units to be told from luck.
  const floor = smallestStep * Math.min(1, 4 / units);
  return clamp(minDetectableEffect(Math.sqrt((2 * variance * units) / pairs), units), floor, 1);
}

// Simulates comparisons with the decision rule of an eval. A case's checks pass independently, each with its own rate.

import {
  type CaseRuns,
  computeDifference,
  decideComparison,
  MAX_REPEATS,
  scoreInterval,
} from "../../src/features/eval/comparison.ts";
import type { Random } from "../../src/lib/stats/random.ts";
import { mean } from "../../src/lib/stats/summary.ts";

export interface Scenario {
  checks: number;
  /** The pass rate of the baseline on each case. */
  rate(position: number): number;
  /** The rate after a change that lowers the mean score by 0.2. */
  lowered(rate: number, position: number): number;
  /** The pass rate of a guard, which the change does not affect. */
  guardRate?: number;
}

const evenly = (rate: number): number => rate - 0.2;

/** `position` runs from 0 to 1 across the cases. */
export const SCENARIOS: Record<string, Scenario> = {
  "one check that passes 60% of the time on every case": { checks: 1, rate: () => 0.6, lowered: evenly },
  "the same, with a noisy guard": { checks: 1, rate: () => 0.6, lowered: evenly, guardRate: 0.7 },
  "one check that usually passes": { checks: 1, rate: () => 0.9, lowered: evenly },
  "one check that always passed": { checks: 1, rate: () => 1, lowered: evenly },
  "three checks, easy and hard cases": { checks: 3, rate: (position) => 0.3 + 0.7 * position, lowered: evenly },
  "five checks that usually pass": { checks: 5, rate: () => 0.85, lowered: evenly },
  "the drop is all in a quarter of the cases": {
    checks: 2,
    rate: () => 0.8,
    lowered: (rate, position) => (position < 0.2 ? 0 : position < 0.27 ? rate / 4 : rate),
  },
};

function draw(rate: number, checks: number, random: Random): number {
  return mean(Array.from({ length: checks }, () => Number(random() < rate)));
}

/** One eval: whether it reports a regression, and how many runs per case it took. */
export function simulateComparison(
  { checks, rate, lowered, guardRate }: Scenario,
  caseCount: number,
  isLowered: boolean,
  random: Random,
): { fails: boolean; repeats: number } {
  const empty = (): CaseRuns[] => Array.from({ length: caseCount }, () => ({ baseline: [], candidate: [] }));
  const [scores, guards] = [empty(), empty()];
  for (let repeats = 1; ; repeats++) {
    for (const [index, runs] of scores.entries()) {
      const position = (index + 0.5) / caseCount;
      runs.baseline.push(draw(rate(position), checks, random));
      runs.candidate.push(draw(isLowered ? lowered(rate(position), position) : rate(position), checks, random));
    }
    if (guardRate) for (const list of guards.flatMap(Object.values)) list.push(draw(guardRate, 1, random));
    const verdict = decideComparison(
      computeDifference(scores),
      guardRate ? computeDifference(guards) : null,
      repeats === MAX_REPEATS,
    );
    if (verdict) return { fails: verdict === "worse" || verdict === "guards_worse", repeats };
  }
}

/** Whether the interval of one eval, on cases drawn at random, contains the true score. */
export function simulateCoverage({ checks, rate }: Scenario, caseCount: number, random: Random): boolean {
  const { low, high } = scoreInterval(Array.from({ length: caseCount }, () => draw(rate(random()), checks, random)));
  return low <= rate(0.5) && rate(0.5) <= high;
}

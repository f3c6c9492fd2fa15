// Divides an optimiser run's budget between the search and the final test. The final test is measured in pairs: a pair
// is one sample of the original text and one of the best text, on the same case.

import { clamp } from "../../../lib/stats/summary.ts";
import type { SearchLimits } from "../options.ts";
import type { ExtensionCost } from "../result.ts";

/** The number of samples that are taken concurrently. */
export const MINIBATCH_SIZE = 6;
/** The share of the budget that is reserved for the final test. Confirming a smaller gain needs a larger share. */
const FINAL_TEST_FRACTION = { min: 0.1, max: 0.2 };
/** The final test's size in pairs. It may exceed `max` in order to have one pair for each test case. */
const TEST_PAIRS = { min: 6, max: 24 };
/** `SampleBudget.strictness` is 0 if the budget pays for `tight` samples per round, and 1 if it pays for `ample`. */
const SAMPLES_PER_ROUND = { tight: 5, ample: 15 };
/** A run rarely has more rounds than this, so the budget is divided among at most this many. */
const MAX_EXPECTED_ROUNDS = 50;

export interface BudgetState {
  budgetUsd: number;
  /** What can still be spent. */
  remainingUsd: number;
  /** The cost of one sample. */
  sampleUsd: number;
}

/** How a run's budget is allocated, measured in samples. */
export interface SampleBudget {
  /** The number of samples that the search can still afford. */
  searchSamplesLeft: number;
  /** The number of pairs reserved for the final test. */
  reservedPairs: number;
  /** The number of pairs that the whole remaining budget would pay for, up to the final test's full size. */
  affordablePairs: number;
  /** How much evidence a change needs to be kept, from 0 (least) to 1 (most). See `Thresholds` in decision.ts. */
  strictness: number;
}

/** The final test's full size in pairs. A tight budget makes the test smaller. */
export function maxTestPairs(testCaseCount: number): number {
  return Math.max(TEST_PAIRS.max, testCaseCount);
}

/** `test` gives the final test's number of cases, and the number of pairs that it needs to confirm the gain so far. */
export function allocateBudget(
  { budgetUsd, remainingUsd, sampleUsd }: BudgetState,
  limits: SearchLimits,
  test: { cases: number; neededPairs: number },
): SampleBudget {
  const pairsPaidForBy = (usd: number): number => clamp(Math.floor(usd / sampleUsd / 2), 0, maxTestPairs(test.cases));
  const { min, max } = FINAL_TEST_FRACTION;
  const wantedPairs = clamp(test.neededPairs, pairsPaidForBy(min * budgetUsd), pairsPaidForBy(max * budgetUsd));
  const reservedPairs = Math.max(TEST_PAIRS.min, wantedPairs);
  const samplesPerRound = budgetUsd / sampleUsd / Math.min(limits.rounds, MAX_EXPECTED_ROUNDS);
  const { tight, ample } = SAMPLES_PER_ROUND;
  return {
    searchSamplesLeft: Math.floor(remainingUsd / sampleUsd) - (limits.dry_run ? 0 : 2 * reservedPairs),
    reservedPairs,
    affordablePairs: pairsPaidForBy(remainingUsd),
    strictness: clamp((samplesPerRound - tight) / (ample - tight), 0, 1),
  };
}

/**
 * The most pairs that one extension adds. An extension takes more samples for an inconclusive final test, and without
 * this limit it could make thousands of calls to a cheap model.
 */
const MAX_EXTRA_PAIRS = 100;
/**
 * A safety margin on the price of an extension. Samples vary in cost, and the prompt cache may have expired by the time
 * a person extends the test.
 */
const PRICE_MARGIN = 1.1;

/** Keeps floating-point error from moving a whole number of cents up or down when it is rounded. */
export const CENT_TOLERANCE = 1e-6;

export function roundUpToCent(usd: number): number {
  return Math.ceil(usd * 100 - CENT_TOLERANCE) / 100;
}

interface SamplePrices {
  sampleUsd: number;
  /** The worst-case cost of one call. A call starts only if the budget still covers this much. */
  worstCaseCallUsd: number;
}

/** How many more test pairs `usd` pays for. */
export function extraPairsWithin(usd: number, { sampleUsd, worstCaseCallUsd }: SamplePrices): number {
  return clamp(Math.floor((usd - worstCaseCallUsd) / sampleUsd / 2), 0, MAX_EXTRA_PAIRS);
}

/** The price of the smallest useful extension of a final test, and the price of making the test four times as large. */
export function priceExtension(
  pairsSoFar: number,
  caseCount: number,
  { sampleUsd, worstCaseCallUsd }: SamplePrices,
): ExtensionCost {
  const priceOf = (pairCount: number): number =>
    roundUpToCent(PRICE_MARGIN * 2 * pairCount * sampleUsd + worstCaseCallUsd);
  const minPairs = clamp(caseCount, TEST_PAIRS.min, TEST_PAIRS.max);
  return { min_usd: priceOf(minPairs), suggested_usd: priceOf(clamp(3 * pairsSoFar, minPairs, MAX_EXTRA_PAIRS)) };
}

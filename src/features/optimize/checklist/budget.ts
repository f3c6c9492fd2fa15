import { clamp } from "../../../lib/stats/summary.ts";
import type { SearchLimits } from "../options.ts";

/** The number of samples that are taken concurrently. */
export const BATCH_SIZE = 6;
const FINAL_TEST_FRACTION = 0.11;
const TEST_PAIRS = { min: 6, max: 24 };
/** The samples per round that the whole budget buys, at which strictness is 0 (tight) and 1 (ample). */
const SAMPLES_PER_ROUND = { tight: 5, ample: 15 };
/** The typical number of samples and editor calls per round, with one change at a time and with several. */
const ROUND_COST = { alone: { samples: 24, edits: 1 }, shared: { samples: 7, edits: 0.3 } };

export interface BudgetState {
  budgetUsd: number;
  /** What can still be spent. */
  freeUsd: number;
  sampleUsd: number;
}

/** How a run's budget is allocated, measured in samples. */
export interface SampleBudget {
  /** What is left for the search. */
  samples: number;
  /** The pairs reserved for the final test, and the pairs that the whole remaining budget would buy. */
  reservedPairs: number;
  affordablePairs: number;
  /** See `Thresholds`. */
  strictness: number;
}

export function allocateBudget(
  { budgetUsd, freeUsd, sampleUsd }: BudgetState,
  limits: SearchLimits,
  testCases: number,
): SampleBudget {
  const pairsFor = (usd: number): number =>
    clamp(Math.floor(usd / sampleUsd / 2), 0, Math.max(TEST_PAIRS.max, testCases));
  const reservedPairs = Math.max(TEST_PAIRS.min, pairsFor(FINAL_TEST_FRACTION * budgetUsd));
  const { tight, ample } = SAMPLES_PER_ROUND;
  return {
    samples: Math.floor(freeUsd / sampleUsd) - (limits.dry_run ? 0 : 2 * reservedPairs),
    reservedPairs,
    affordablePairs: pairsFor(freeUsd),
    strictness: clamp((budgetUsd / sampleUsd / limits.rounds - tight) / (ample - tight), 0, 1),
  };
}

/** The estimated cost of a run that uses all its rounds, ignoring the budget. */
export function estimateFullRunUsd(limits: SearchLimits, pairs: number, usd: { sample: number; edit: number }): number {
  const { samples, edits } = ROUND_COST[limits.changes_at_once === 1 ? "alone" : "shared"];
  return (BATCH_SIZE + 2 * pairs) * usd.sample + limits.rounds * (samples * usd.sample + edits * usd.edit);
}

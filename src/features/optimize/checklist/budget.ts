import { clamp } from "../../../lib/stats/summary.ts";
import type { SearchLimits } from "../options.ts";

/** As many samples as can be taken at once. */
export const BATCH = 6;
const TEST_SHARE = 0.11;
const TEST_PAIRS = { least: 6, plenty: 24 };
/** Samples for each round of the whole run. */
const BUDGET_PER_ROUND = { tight: 5, ample: 15 };
/** About what a round takes, alone and where rounds share their calls. */
const ROUND_TAKES = { alone: { samples: 24, edits: 1 }, shared: { samples: 7, edits: 0.3 } };

export interface Money {
  budgetUsd: number;
  /** What can still be spent. */
  freeUsd: number;
  sampleUsd: number;
}

/** How a run's money is shared out, in samples. */
export interface Allowance {
  /** What is left for the search. */
  samples: number;
  /** The pairs that are set aside for the final test, and those that all the money left would buy. */
  reservedPairs: number;
  affordablePairs: number;
  /** See `Bar`. */
  care: number;
}

export function allowanceOf(
  { budgetUsd, freeUsd, sampleUsd }: Money,
  limits: SearchLimits,
  testCases: number,
): Allowance {
  const pairsFor = (usd: number): number =>
    clamp(Math.floor(usd / sampleUsd / 2), 0, Math.max(TEST_PAIRS.plenty, testCases));
  const reservedPairs = Math.max(TEST_PAIRS.least, pairsFor(TEST_SHARE * budgetUsd));
  const { tight, ample } = BUDGET_PER_ROUND;
  return {
    samples: Math.floor(freeUsd / sampleUsd) - (limits.dry_run ? 0 : 2 * reservedPairs),
    reservedPairs,
    affordablePairs: pairsFor(freeUsd),
    care: clamp((budgetUsd / sampleUsd / limits.rounds - tight) / (ample - tight), 0, 1),
  };
}

/** What a run that uses all its rounds would cost, if no budget stopped it. */
export function fullRunUsd(limits: SearchLimits, pairs: number, usd: { sample: number; edit: number }): number {
  const { samples, edits } = ROUND_TAKES[limits.changes_at_once === 1 ? "alone" : "shared"];
  return (BATCH + 2 * pairs) * usd.sample + limits.rounds * (samples * usd.sample + edits * usd.edit);
}

// Forecasts the cost of a full optimiser run from a dry run, which does only one round. The constants are fitted to
// simulated runs, and `npm run bench:forecast` checks the forecast's range against runs with other seeds.

import type { SearchLimits } from "./options.ts";
import type { RunForecast } from "./result.ts";
import { CHANGES_PER_CALL } from "./search/editor.ts";

/** How many rounds a short, a typical and a long run take, unless the round limit is lower. */
const ROUNDS_USED = { short: 15, typical: 50, long: 90 };
/**
 * Multipliers that widen the forecast's range, because runs with the same number of rounds differ in cost. For example,
 * later calls to the editor may cost less than the dry run's call, because they can read the prompt cache.
 */
const COST_SPREAD = { checklist: { low: 0.68, high: 1.12 }, metric: { low: 0.4, high: 1.5 } };
/** The typical number of samples needed for a verdict on one change, or on all the changes from one editor call. */
const SAMPLES_TO_DECIDE = { oneChange: 62, oneEditorCall: 78 };
/** In a longer run, new changes are tested in the same samples as earlier ones, so each round needs fewer samples. */
const LONG_RUN = { fixedSamples: 100, samplesPerRound: 6, editorCallsPerRound: 0.35 };

type CostForecast = Omit<RunForecast, "detectable_gain">;

function buildForecast(
  costOf: (rounds: number) => number,
  roundLimit: number,
  spread: { low: number; high: number },
): CostForecast {
  const cappedCostOf = (rounds: number): number => costOf(Math.min(rounds, roundLimit));
  return {
    cost_usd: cappedCostOf(ROUNDS_USED.typical),
    cost_range_usd: {
      low: spread.low * cappedCostOf(ROUNDS_USED.short),
      high: spread.high * cappedCostOf(ROUNDS_USED.long),
    },
  };
}

/**
 * `unitCostsUsd` comes from the dry run. `sample` is the cost of one sample, and `editorCall` is the cost of one call
 * to the editor plus the call that screens its changes.
 */
export function forecastChecklistCost(
  limits: SearchLimits,
  testPairs: number,
  unitCostsUsd: { sample: number; editorCall: number },
): CostForecast {
  const isOneAtATime = limits.changes_at_once === 1;
  const costOf = (rounds: number): number => {
    const samples = isOneAtATime
      ? rounds * SAMPLES_TO_DECIDE.oneChange
      : Math.min(
          Math.ceil(rounds / CHANGES_PER_CALL) * SAMPLES_TO_DECIDE.oneEditorCall,
          LONG_RUN.fixedSamples + rounds * LONG_RUN.samplesPerRound,
        );
    const editorCalls = isOneAtATime ? rounds : Math.ceil(rounds * LONG_RUN.editorCallsPerRound);
    return (samples + 2 * testPairs) * unitCostsUsd.sample + editorCalls * unitCostsUsd.editorCall;
  };
  return buildForecast(costOf, limits.rounds, COST_SPREAD.checklist);
}

/** The forecast for a full run that will make the same calls as its dry run. */
export function forecastSameAsDryRun(dryRunUsd: number): CostForecast {
  return buildForecast(() => dryRunUsd, 0, COST_SPREAD.checklist);
}

/** With an external metric only the editor costs money. */
export function forecastMetricCost(limits: SearchLimits, editorCallUsd: number): CostForecast {
  return buildForecast((rounds) => rounds * editorCallUsd, limits.rounds, COST_SPREAD.metric);
}

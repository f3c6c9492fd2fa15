import { logistic } from "../../stats/logistic.ts";
import { clamp } from "../../stats/summary.ts";
import type { RoundVerdict } from "../search/round.ts";
import type { Effect, Estimate } from "./effects.ts";

export const T = {
  sure: 0.85,
  likely: 0.6,
  prune: 0.4,
  broken: 0.8,
  dropK: 0.9,
  dropLo: 0.1,
  dropHi: 0.4,
  first: 6,
  keepN: 12,
  last: 72,
  lo: 0.3,
  hi: 0.8,
  khi: 0.85,
};
/** A smaller gain is noise, whatever `min_delta` says. */
const SMALLEST_GAIN = 0.002;
/** A score, or a guard's pass rate, that moves by less than this has not moved. */
const TIE = 0.02;
const FEWEST_WITH = 3;

/** What is known of a change. */
export interface Evidence {
  effect: Effect;
  shortens: boolean;
  /** Samples ordered since it went on trial. */
  age: number;
  /** Of the samples that held it, how many were scored and how many are missing. */
  scored: number;
  missing: number;
}

export interface Bar {
  minDelta: number;
  /** How many samples the budget still holds for each round to come. */
  samplesPerRound: number;
  /** No more samples will be taken. */
  isLastCall: boolean;
}

/** The chance that the true difference is above `margin`, by the logistic likeness of the normal curve. */
function chanceAbove({ before, after, error }: Estimate, margin: number): number {
  return logistic((1.702 * (after - before - margin)) / Math.max(error, 1e-9));
}

export function chanceToHelp(effect: Estimate, minDelta: number): number {
  return chanceAbove(effect, Math.max(minDelta, SMALLEST_GAIN));
}

export function brokenGuards({ checks }: Effect, sureness = T.broken): string[] {
  return checks.filter((check) => check.guard && 1 - chanceAbove(check, -TIE) >= sureness).map(({ id }) => id);
}

/** The rule for a change on trial. */
export function verdictOnPending({ effect, shortens, age, scored, missing }: Evidence, bar: Bar): RoundVerdict {
  const isDue = bar.isLastCall || age >= T.last;
  if (scored < FEWEST_WITH) {
    if (missing >= FEWEST_WITH && (scored === 0 || isDue)) return "missing_data";
    return isDue ? "unfinished" : "pending";
  }
  const helps = chanceToHelp(effect, bar.minDelta);
  const unlessGuarded = (verdict: RoundVerdict): RoundVerdict =>
    brokenGuards(effect).length > 0 ? "breaks_guard" : verdict;
  if (isDue ? helps >= T.likely : helps >= T.sure && age >= T.keepN) return unlessGuarded("helps");

  if (shortens) {
    const ties = chanceAbove(effect, -TIE);
    if (ties >= T.sure && age >= 2 * T.keepN) return brokenGuards(effect).length > 0 ? "no_help" : "shorter";
    if (ties >= T.prune && !isDue) return "pending";
  }
  if (isDue) return bar.isLastCall ? "unfinished" : "no_help";
  // With little money, a new idea is a better bet than more samples of a doubtful one.
  const hopeless = clamp(T.dropK / bar.samplesPerRound, T.dropLo, T.dropHi);
  return helps < hopeless && age >= T.first ? "no_help" : "pending";
}

/** How likely a kept change is to deserve its place. One that shortens the skill need only do no harm. */
export function standingOf({ effect, shortens }: Evidence, minDelta: number): number {
  if (brokenGuards(effect, 0.95).length > 0) return 0;
  return shortens ? chanceAbove(effect, -TIE) : chanceToHelp(effect, minDelta);
}

/** The rule for a kept change, as more samples come in. */
export function verdictOnKept(evidence: Evidence, bar: Bar): "stays" | "pruned" {
  return standingOf(evidence, bar.minDelta) < (bar.isLastCall ? 0.5 : T.prune) ? "pruned" : "stays";
}

/** Promising changes go into more samples, so that the others are tried beside what will be kept. */
export function chanceToInclude(standing: number, isKept: boolean): number {
  return isKept && standing >= T.khi ? 1 : clamp(standing, T.lo, T.hi);
}

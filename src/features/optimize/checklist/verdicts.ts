import { logistic } from "../../../lib/stats/logistic.ts";
import { clamp } from "../../../lib/stats/summary.ts";
import type { RoundVerdict } from "../search/round.ts";
import type { Effect, Estimate } from "./effects.ts";

type Range = [tight: number, ample: number];

/** The chance of a real gain that a change needs, on a tight budget and on an ample one. */
const TO_KEEP: Range = [0.8, 0.97];
const TO_KEEP_WHEN_DUE: Range = [0.55, 0.9];
const TO_STAY_AT_THE_END: Range = [0.5, 0.75];
const TO_STAY = 0.4;
/** The chance at which a tie, or a kept change, is taken as settled. */
const SETTLED = 0.85;
/** The chance of harm at which a guard counts as broken. A kept change is looked at again and again, so it gets more. */
const BROKEN = { pending: 0.8, kept: 0.95 };
/** From this chance of harm on, a guard is looked into further. */
const SUSPECT = 0.5;
/** How many samples a change is on trial for, at least and at most. */
const AGE = { toDiscard: 6, toKeep: 12, toTie: 24, due: 72 };
const FEWEST_SCORED = 3;
/** A smaller gain is noise, whatever `min_delta` says. */
const SMALLEST_GAIN = 0.002;
/** A score, or a guard's pass rate, that moves by less than this has not moved. */
const TIE = 0.02;

/** What is known of a change. */
export interface ChangeEvidence {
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
  /** From 0, where the budget is tight, to 1, where it pays for all the evidence that one could want. */
  care: number;
  /** How many samples the budget still holds for each round to come. */
  samplesPerRound: number;
  /** No more samples will be taken. */
  isLastCall: boolean;
}

/** The rule for a change on trial. */
export function verdictOnPending({ effect, shortens, age, scored, missing }: ChangeEvidence, bar: Bar): RoundVerdict {
  const isDue = bar.isLastCall || age >= AGE.due;
  if (scored < FEWEST_SCORED) {
    if (missing >= FEWEST_SCORED && (scored === 0 || isDue)) return "missing_data";
    return isDue ? "unfinished" : "pending";
  }
  const holdsGuards = brokenGuards(effect).length === 0;
  const helps = chanceToHelp(effect, bar.minDelta);
  const isSuspect = holdsGuards && !isDue && brokenGuards(effect, SUSPECT).length > 0;
  if (isDue ? helps >= needed(TO_KEEP_WHEN_DUE, bar) : helps >= needed(TO_KEEP, bar) && age >= AGE.toKeep) {
    if (isSuspect) return "pending";
    return holdsGuards ? "helps" : "breaks_guard";
  }
  if (shortens) {
    const ties = chanceAbove(effect, -TIE);
    if (ties >= SETTLED && age >= AGE.toTie && !isSuspect) return holdsGuards ? "shorter" : "no_help";
    if (ties >= TO_STAY && !isDue) return "pending";
  }
  if (isDue) return bar.isLastCall ? "unfinished" : "no_help";
  // With little money, a new idea is a better bet than more samples of a doubtful one.
  const hopeless = clamp(1 / bar.samplesPerRound, 0.1, TO_STAY);
  return helps < hopeless && age >= AGE.toDiscard ? "no_help" : "pending";
}

/** The rule for a kept change, as more samples come in. */
export function verdictOnKept(evidence: ChangeEvidence, bar: Bar): "stays" | "pruned" {
  const least = bar.isLastCall ? needed(TO_STAY_AT_THE_END, bar) : TO_STAY;
  const isBroken = brokenGuards(evidence.effect, bar.isLastCall ? BROKEN.pending : BROKEN.kept).length > 0;
  return isBroken || standingOf(evidence, bar.minDelta) < least ? "pruned" : "stays";
}

/** How likely a kept change is to deserve its place. One that shortens the skill need only do no harm. */
export function standingOf({ effect, shortens }: ChangeEvidence, minDelta: number): number {
  return shortens ? chanceAbove(effect, -TIE) : chanceToHelp(effect, minDelta);
}

/** Promising changes go into more samples, so that the others are tried beside what will be kept. */
export function chanceToInclude(standing: number, isKept: boolean, effect?: Effect): number {
  if (effect && brokenGuards(effect, SUSPECT).length > 0) return 0.5;
  return isKept && standing >= SETTLED ? 1 : clamp(standing, 0.3, 0.8);
}

export function chanceToHelp(effect: Estimate, minDelta: number): number {
  return chanceAbove(effect, Math.max(minDelta, SMALLEST_GAIN));
}

export function brokenGuards({ checks }: Effect, sureness = BROKEN.pending): string[] {
  return checks.filter((check) => check.guard && 1 - chanceAbove(check, -TIE) >= sureness).map(({ id }) => id);
}

function needed([tight, ample]: Range, { care }: Bar): number {
  return tight + care * (ample - tight);
}

/** The chance that the true difference is above `margin`, by the logistic likeness of the normal curve. */
function chanceAbove({ before, after, error }: Estimate, margin: number): number {
  return logistic((1.702 * (after - before - margin)) / Math.max(error, 1e-9));
}

// Decides whether a change is kept, discarded or sampled further. Everything here is a pure function.
//
// With a checklist, checklist/effects.ts estimates each change's effect from the samples, and the `decideOn…` functions
// compare the posterior probability of a gain with thresholds that depend on the budget. With an external metric, the
// measured values are compared directly.

import { logistic } from "../../lib/stats/logistic.ts";
import { clamp } from "../../lib/stats/summary.ts";
import type { ChangeEffect } from "./checklist/effects.ts";
import { checkGroup, includesExactly, type ScoredSample, type WeightedResult } from "./checklist/samples.ts";
import type { MetricOptions } from "./options.ts";
import type { EffectEstimate } from "./search/effect.ts";
import type { RoundVerdict } from "./search/round.ts";

/** A threshold at strictness 0 and at strictness 1. */
type ThresholdRange = [lenient: number, strict: number];

/**
 * The probability of a real gain that a change needs in order to be kept, before and at its deadline
 * (`AGE_IN_SAMPLES.deadline`).
 */
const KEEP_PROBABILITY: ThresholdRange = [0.8, 0.97];
const KEEP_PROBABILITY_AT_DEADLINE: ThresholdRange = [0.55, 0.9];
/**
 * A kept change is pruned when its probability of being a benefit falls below `RETAIN_PROBABILITY` during the search,
 * or below `FINAL_RETAIN_PROBABILITY` at the end of the search.
 */
const RETAIN_PROBABILITY = 0.4;
const FINAL_RETAIN_PROBABILITY: ThresholdRange = [0.5, 0.75];
/** The probability at which a kept change's benefit, or a tie (the change does no harm), needs no more evidence. */
const SETTLED_PROBABILITY = 0.85;
/** A change that shortens the skill is sampled further while a tie is at least this likely. */
const MIN_TIE_PROBABILITY = 0.1;
/** The probability of harm at which a guard is violated. It is higher for kept changes, which are tested repeatedly. */
const GUARD_VIOLATION_PROBABILITY = { pending: 0.8, kept: 0.95 };
/** The probability of harm at which a guard needs more samples. */
const GUARD_SUSPICION_PROBABILITY = 0.5;
/**
 * A change's age is the number of samples taken while it is pending. These are the minimum ages for each verdict, and
 * the age at which the change must be decided.
 */
const AGE_IN_SAMPLES = { toDiscard: 6, toKeep: 12, toTie: 24, deadline: 72 };
const MIN_SCORED_SAMPLES = 3;
const MIN_ABLATION_SAMPLES = 6;
/** A change whose probability of a gain is below this is discarded for futility, however ample the budget is. */
const MIN_FUTILITY_THRESHOLD = 0.1;
/** The probability that a sample includes an unsettled change. The bounds give samples both with and without it. */
const INCLUSION_PROBABILITY = { min: 0.3, max: 0.8, whenGuardSuspect: 0.5 };
/** A smaller gain counts as noise, whatever `min_delta` is. */
const MIN_GAIN = 0.002;
/** The non-inferiority margin: a score or a guard's pass rate that drops by less than this counts as unchanged. */
const TIE_MARGIN = 0.02;
/** The tolerance for floating-point error. */
const EPSILON = 1e-12;
/** `logistic(1.702 * z)` approximates the standard normal CDF at `z`. */
const LOGISTIC_SCALE = 1.702;
/** Avoids division by zero. */
const MIN_STANDARD_ERROR = 1e-9;

export interface ChangeEvidence {
  effect: ChangeEffect;
  /** Whether the change makes the skill shorter. */
  shortens: boolean;
  /** The number of samples taken while the change was pending, whether or not they included it. */
  age: number;
  /** Of the samples that included the change, how many were scored and how many failed. */
  scored: number;
  missing: number;
}

export interface Thresholds {
  minDelta: number;
  /** From 0 for a tight budget to 1 for an ample one. A larger budget can afford to demand more evidence. */
  strictness: number;
  /** How many samples the budget covers for each remaining round. */
  samplesPerRound: number;
  /** True if no more samples will be taken. */
  isFinal: boolean;
}

/** The verdict on a pending change. "pending" means that it needs more samples. */
export function decideOnPending(evidence: ChangeEvidence, thresholds: Thresholds): RoundVerdict {
  const { effect, shortens, age, scored, missing } = evidence;
  const mustDecideNow = thresholds.isFinal || age >= AGE_IN_SAMPLES.deadline;
  if (scored < MIN_SCORED_SAMPLES) {
    if (missing >= MIN_SCORED_SAMPLES && (scored === 0 || mustDecideNow)) return "missing_data";
    return mustDecideNow ? "unfinished" : "pending";
  }
  const passesGuards = violatedGuards(effect).length === 0;
  const isGuardSuspect =
    passesGuards && !mustDecideNow && violatedGuards(effect, GUARD_SUSPICION_PROBABILITY).length > 0;
  const gainProbability = probabilityOfGain(effect, thresholds.minDelta);
  const helps = mustDecideNow
    ? gainProbability >= interpolate(KEEP_PROBABILITY_AT_DEADLINE, thresholds)
    : gainProbability >= interpolate(KEEP_PROBABILITY, thresholds) && age >= AGE_IN_SAMPLES.toKeep;
  if (helps) {
    if (isGuardSuspect) return "pending";
    return passesGuards ? "helps" : "breaks_guard";
  }
  if (shortens) {
    const noHarmProbability = probabilityAbove(effect, -TIE_MARGIN);
    const isTie = noHarmProbability >= SETTLED_PROBABILITY && age >= AGE_IN_SAMPLES.toTie && !isGuardSuspect;
    if (isTie) return passesGuards ? "shorter" : "no_help";
    if (noHarmProbability >= MIN_TIE_PROBABILITY && !mustDecideNow) return "pending";
  }
  if (mustDecideNow) return thresholds.isFinal ? "unfinished" : "no_help";
  // On a tight budget, stop for futility sooner: samples are better spent on a new change.
  const futilityThreshold = clamp(1 / thresholds.samplesPerRound, MIN_FUTILITY_THRESHOLD, RETAIN_PROBABILITY);
  return gainProbability < futilityThreshold && age >= AGE_IN_SAMPLES.toDiscard ? "no_help" : "pending";
}

/** Re-evaluates a kept change as more samples arrive. */
export function decideOnKept(evidence: ChangeEvidence, thresholds: Thresholds): "retain" | "prune" {
  const { isFinal, minDelta } = thresholds;
  const requiredProbability = isFinal ? interpolate(FINAL_RETAIN_PROBABILITY, thresholds) : RETAIN_PROBABILITY;
  const violatedGuardIds = violatedGuards(evidence.effect, GUARD_VIOLATION_PROBABILITY[isFinal ? "pending" : "kept"]);
  return violatedGuardIds.length > 0 || probabilityOfBenefit(evidence, true, minDelta) < requiredProbability
    ? "prune"
    : "retain";
}

type AblationDecision = { verdict: "retain" | "prune" } | { verdict: "sample_more"; caseIds: string[] };

/**
 * Decides whether a later change has made a kept one redundant, which an additive regression is slow to detect. The
 * evidence is the samples that have only the other kept changes, on the cases where this change seemed to fix the
 * given check. The change is retained if any of those samples fails a check that passed with the change.
 */
export function decideOnAblation(
  patchId: string,
  otherPatchIds: string[],
  checkId: string,
  samples: ScoredSample[],
): AblationDecision {
  const checksWithResult = (subset: ScoredSample[], result: WeightedResult["result"]): Set<string> =>
    new Set(subset.flatMap(({ results }) => results.filter((entry) => entry.result === result).map(({ id }) => id)));
  const fixedCases = [...Map.groupBy(samples, ({ caseId }) => caseId)].flatMap(([caseId, caseSamples]) => {
    const withChange = caseSamples.filter(({ patchIds }) => patchIds.includes(patchId));
    const withoutChange = caseSamples.filter(({ patchIds }) => !patchIds.includes(patchId));
    const passedWithChange = checksWithResult(withChange, "PASS");
    const fixedChecks = passedWithChange.intersection(checksWithResult(withoutChange, "FAIL"));
    if (![...fixedChecks].some((id) => checkGroup(id) === checkId)) return [];
    const ablationSamples = caseSamples.filter((sample) => includesExactly(sample, otherPatchIds));
    return {
      caseId,
      count: ablationSamples.length,
      hasRegressed: !checksWithResult(ablationSamples, "FAIL").isDisjointFrom(passedWithChange),
    };
  });

  if (fixedCases.length === 0 || fixedCases.some(({ hasRegressed }) => hasRegressed)) return { verdict: "retain" };
  const samplesPerCase = Math.ceil(MIN_ABLATION_SAMPLES / fixedCases.length);
  const caseIds = fixedCases.flatMap(({ caseId, count }) =>
    Array<string>(Math.max(0, samplesPerCase - count)).fill(caseId),
  );
  return caseIds.length > 0 ? { verdict: "sample_more", caseIds } : { verdict: "prune" };
}

/** The probability that a change is worth having. A kept change that shortens the skill only has to do no harm. */
export function probabilityOfBenefit({ effect, shortens }: ChangeEvidence, isKept: boolean, minDelta: number): number {
  return isKept && shortens ? probabilityAbove(effect, -TIE_MARGIN) : probabilityOfGain(effect, minDelta);
}

/** Adaptive allocation: promising changes go into more samples, so others are tested alongside the likely winners. */
export function inclusionProbability(benefitProbability: number, isKept: boolean, effect?: ChangeEffect): number {
  if (effect && violatedGuards(effect, GUARD_SUSPICION_PROBABILITY).length > 0)
    return INCLUSION_PROBABILITY.whenGuardSuspect;
  return isKept && benefitProbability >= SETTLED_PROBABILITY
    ? 1
    : clamp(benefitProbability, INCLUSION_PROBABILITY.min, INCLUSION_PROBABILITY.max);
}

/** The ids of the guards that a change makes worse, with at least this probability. */
export function violatedGuards({ checks }: ChangeEffect, probability = GUARD_VIOLATION_PROBABILITY.pending): string[] {
  return checks
    .filter((check) => check.guard && 1 - probabilityAbove(check, -TIE_MARGIN) >= probability)
    .map(({ id }) => id);
}

function interpolate([lenient, strict]: ThresholdRange, { strictness }: Thresholds): number {
  return lenient + strictness * (strict - lenient);
}

function probabilityOfGain(effect: EffectEstimate, minDelta: number): number {
  return probabilityAbove(effect, Math.max(minDelta, MIN_GAIN));
}

/** The probability that the true difference exceeds `margin`, by the logistic approximation of the normal CDF. */
function probabilityAbove({ before, after, error }: EffectEstimate, margin: number): number {
  return logistic((LOGISTIC_SCALE * (after - before - margin)) / Math.max(error, MIN_STANDARD_ERROR));
}

/** The verdict on a change, from its gain over the best text on an external metric. */
export function decideOnMetricGain(gain: number, minDelta: number, shortens: boolean): RoundVerdict {
  if (gain > minDelta + EPSILON) return "helps";
  return shortens && gain >= -minDelta - EPSILON ? "shorter" : "no_help";
}

/** How much better `value` is than `reference`. */
export function metricGain(value: number, reference: number, direction: MetricOptions["direction"]): number {
  return direction === "higher" ? value - reference : reference - value;
}

/** Whether a second measurement agrees with the first, within a tolerance relative to the first. */
export function isConfirmedBy(first: number, second: number, relativeTolerance: number): boolean {
  return Math.abs(second - first) <= relativeTolerance * Math.abs(first) + EPSILON;
}

/** The guard is compared with the baseline, not the best text, so that small losses cannot accumulate. */
export function passesMetricGuard(
  value: number,
  baseline: number,
  guard: Exclude<MetricOptions["guard"], boolean>,
): boolean {
  return metricGain(value, baseline, guard.direction) >= -guard.tolerance * Math.abs(baseline) - EPSILON;
}

// Decides whether the optimiser keeps a change, discards it or leaves it pending for more samples. A kept change is
// pruned (removed again) if later samples do not support it. Everything here is a pure function.
//
// With a checklist, checklist/effects.ts estimates each change's effect from the samples, and the `decideOn…` functions
// compare the posterior probability of a gain with thresholds that depend on the budget. With an external metric, the
// measured values are compared directly.
//
// In an effect, `before` and `after` are estimates without and with the change, and `error` is the standard error of
// their difference. A patch is one revision of a change.

import { pooledCheckId } from "../../evals/check-ids.ts";
import { logistic } from "../../lib/stats/logistic.ts";
import { clamp } from "../../lib/stats/summary.ts";
import type { ChangeEffect } from "./checklist/effects.ts";
import { hasExactPatches, type ScoredSample, type WeightedResult } from "./checklist/samples.ts";
import type { MetricOptions } from "./options.ts";
import type { EffectEstimate } from "./search/effect.ts";
import type { RoundVerdict } from "./search/round.ts";

/** A threshold's values when `Thresholds.strictness` is 0 and when it is 1. */
type ThresholdRange = [lenient: number, strict: number];

/** A change is kept once the probability that it is a real gain reaches this threshold. */
const KEEP_PROBABILITY: ThresholdRange = [0.8, 0.97];
/** The lower threshold that applies when the change can get no more samples, and must be decided. */
const KEEP_PROBABILITY_AT_SAMPLE_LIMIT: ThresholdRange = [0.55, 0.9];
/**
 * A kept change is pruned if the probability that it is beneficial falls below a threshold. The threshold is higher at
 * the end of the search.
 */
const RETAIN_PROBABILITY = 0.4;
const RETAIN_PROBABILITY_AT_END_OF_SEARCH: ThresholdRange = [0.5, 0.75];
/** At this probability, no more evidence is needed that a kept change helps, or that a shorter text is no worse. */
const CONCLUSIVE_PROBABILITY = 0.85;
/** A change that shortens the skill is sampled further while it is at least this likely to do no harm. */
const MIN_NO_HARM_PROBABILITY = 0.1;
/**
 * A change violates a guard if it is at least this likely to lower the guard's pass rate. The threshold is higher for
 * a kept change during the search, because it is tested repeatedly.
 */
const GUARD_VIOLATION_PROBABILITY = { standard: 0.8, keptDuringSearch: 0.95 };
/** A change that is at least this likely to lower a guard's pass rate needs more samples before it is kept. */
const POSSIBLE_VIOLATION_PROBABILITY = 0.5;
/** How many samples must be taken while a change is pending before it can get each verdict. */
const MIN_SAMPLES_WHILE_PENDING = { toDiscard: 6, toKeep: 12, toKeepAsShorter: 24 };
/** A change must be decided once this many samples have been taken while it is pending. */
const MAX_SAMPLES_WHILE_PENDING = 72;
/** A change is not evaluated until this many samples that include it have been scored. */
const MIN_SCORED_SAMPLES = 3;
/** An ablation prunes a change only after this many samples without it have shown no regression. */
const MIN_ABLATION_SAMPLES = 6;
/** A change whose probability of a gain is below this is discarded for futility, however ample the budget is. */
const MIN_FUTILITY_THRESHOLD = 0.1;
/**
 * The probability that a sample includes a change whose benefit is still uncertain. The bounds ensure that there are
 * samples both with and without the change.
 */
const INCLUSION_PROBABILITY = { min: 0.3, max: 0.8, ifMayViolateGuard: 0.5 };
/** A smaller gain counts as noise, whatever `min_delta` is. */
const MIN_GAIN = 0.002;
/** A score or a guard's pass rate that drops by less than this counts as unchanged. */
const NON_INFERIORITY_MARGIN = 0.02;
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
  samplesWhilePending: number;
  /** Of the samples that included the change, how many were scored, and in how many a model call failed. */
  scoredCount: number;
  failedCount: number;
}

export interface Thresholds {
  /** The option `min_delta`: a change must improve the score by more than this to count as a gain. */
  minDelta: number;
  /** From 0 for a tight budget to 1 for an ample one. A larger budget can afford to demand more evidence. */
  strictness: number;
  /** How many samples the budget covers for each remaining round. */
  samplesPerRound: number;
  /** True at the end of the search, when no more samples will be taken. */
  isEndOfSearch: boolean;
}

/**
 * The verdict on a pending change. "helps" and "shorter" (a shorter text that scores as well) keep it, and "pending"
 * means that it needs more samples. "unfinished" means that sampling ended before the change had shown a gain.
 */
export function decideOnPending(evidence: ChangeEvidence, thresholds: Thresholds): RoundVerdict {
  const { effect, shortens, samplesWhilePending, scoredCount, failedCount } = evidence;
  const mustDecideNow = thresholds.isEndOfSearch || samplesWhilePending >= MAX_SAMPLES_WHILE_PENDING;
  if (scoredCount < MIN_SCORED_SAMPLES) {
    if (failedCount >= MIN_SCORED_SAMPLES && (scoredCount === 0 || mustDecideNow)) return "missing_data";
    return mustDecideNow ? "unfinished" : "pending";
  }
  const passesGuards = violatedGuards(effect).length === 0;
  const mayViolateGuard =
    passesGuards && !mustDecideNow && violatedGuards(effect, POSSIBLE_VIOLATION_PROBABILITY).length > 0;
  const gainProbability = probabilityOfGain(effect, thresholds.minDelta);
  const helps = mustDecideNow
    ? gainProbability >= interpolate(KEEP_PROBABILITY_AT_SAMPLE_LIMIT, thresholds)
    : gainProbability >= interpolate(KEEP_PROBABILITY, thresholds) &&
      samplesWhilePending >= MIN_SAMPLES_WHILE_PENDING.toKeep;
  if (helps) {
    if (mayViolateGuard) return "pending";
    return passesGuards ? "helps" : "breaks_guard";
  }
  if (shortens) {
    const noHarmProbability = probabilityAbove(effect, -NON_INFERIORITY_MARGIN);
    const isNonInferior =
      noHarmProbability >= CONCLUSIVE_PROBABILITY &&
      samplesWhilePending >= MIN_SAMPLES_WHILE_PENDING.toKeepAsShorter &&
      !mayViolateGuard;
    if (isNonInferior) return passesGuards ? "shorter" : "no_help";
    if (noHarmProbability >= MIN_NO_HARM_PROBABILITY && !mustDecideNow) return "pending";
  }
  if (mustDecideNow) return thresholds.isEndOfSearch ? "unfinished" : "no_help";
  // On a tight budget, stop for futility sooner: samples are better spent on a new change.
  const futilityThreshold = clamp(1 / thresholds.samplesPerRound, MIN_FUTILITY_THRESHOLD, RETAIN_PROBABILITY);
  return gainProbability < futilityThreshold && samplesWhilePending >= MIN_SAMPLES_WHILE_PENDING.toDiscard
    ? "no_help"
    : "pending";
}

/** Re-evaluates a kept change as more samples arrive. */
export function decideOnKept(evidence: ChangeEvidence, thresholds: Thresholds): "retain" | "prune" {
  const { isEndOfSearch, minDelta } = thresholds;
  const requiredProbability = isEndOfSearch
    ? interpolate(RETAIN_PROBABILITY_AT_END_OF_SEARCH, thresholds)
    : RETAIN_PROBABILITY;
  const violatedGuardIds = violatedGuards(
    evidence.effect,
    GUARD_VIOLATION_PROBABILITY[isEndOfSearch ? "standard" : "keptDuringSearch"],
  );
  return violatedGuardIds.length > 0 || probabilityOfBenefit(evidence, true, minDelta) < requiredProbability
    ? "prune"
    : "retain";
}

type AblationDecision = { verdict: "retain" | "prune" } | { verdict: "sample_more"; caseIds: string[] };

/**
 * Decides whether a later change has made the kept change `patchId` redundant. The logistic regression in
 * checklist/effects.ts is slow to detect this, because it assumes that the changes' effects are additive. Only the
 * cases in which the change seemed to fix the check `checkId` are used. An ablation sample has all the other kept
 * changes but not this one. The change is retained if an ablation sample fails a check that passed when the change was
 * included.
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
    // Checks that belong to a single case, such as its expectations, are all counted under one pooled id.
    if (![...fixedChecks].some((id) => pooledCheckId(id) === checkId)) return [];
    const ablationSamples = caseSamples.filter((sample) => hasExactPatches(sample, otherPatchIds));
    return {
      caseId,
      ablationSampleCount: ablationSamples.length,
      hasRegressed: !checksWithResult(ablationSamples, "FAIL").isDisjointFrom(passedWithChange),
    };
  });

  if (fixedCases.length === 0 || fixedCases.some(({ hasRegressed }) => hasRegressed)) return { verdict: "retain" };
  const samplesPerCase = Math.ceil(MIN_ABLATION_SAMPLES / fixedCases.length);
  const caseIds = fixedCases.flatMap(({ caseId, ablationSampleCount }) =>
    Array<string>(Math.max(0, samplesPerCase - ablationSampleCount)).fill(caseId),
  );
  return caseIds.length > 0 ? { verdict: "sample_more", caseIds } : { verdict: "prune" };
}

/** The probability that a change is worth having. A kept change that shortens the skill only has to do no harm. */
export function probabilityOfBenefit({ effect, shortens }: ChangeEvidence, isKept: boolean, minDelta: number): number {
  return isKept && shortens ? probabilityAbove(effect, -NON_INFERIORITY_MARGIN) : probabilityOfGain(effect, minDelta);
}

/** Adaptive allocation: a promising change is in more samples, so that other changes are tested together with it. */
export function inclusionProbability(benefitProbability: number, isKept: boolean, effect?: ChangeEffect): number {
  if (effect && violatedGuards(effect, POSSIBLE_VIOLATION_PROBABILITY).length > 0)
    return INCLUSION_PROBABILITY.ifMayViolateGuard;
  return isKept && benefitProbability >= CONCLUSIVE_PROBABILITY
    ? 1
    : clamp(benefitProbability, INCLUSION_PROBABILITY.min, INCLUSION_PROBABILITY.max);
}

/** The ids of the guards that a change makes worse, with at least this probability. */
export function violatedGuards({ checks }: ChangeEffect, probability = GUARD_VIOLATION_PROBABILITY.standard): string[] {
  return checks
    .filter((check) => check.guard && 1 - probabilityAbove(check, -NON_INFERIORITY_MARGIN) >= probability)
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

/**
 * Whether the guard of an external metric is within its tolerance. The reference is the baseline, not the best text, so
 * that small losses cannot accumulate.
 */
export function passesMetricGuard(
  value: number,
  baseline: number,
  guard: Exclude<MetricOptions["guard"], boolean>,
): boolean {
  return metricGain(value, baseline, guard.direction) >= -guard.tolerance * Math.abs(baseline) - EPSILON;
}

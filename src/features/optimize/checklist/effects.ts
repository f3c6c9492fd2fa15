// Estimates each change's effect on the score by Bayesian logistic regression, from samples that each included several
// changes. Everything here is a pure function.
//
// A `weight` is a regression coefficient in log odds, and a check's `share` is its fraction of the score. `before` and
// `after` are estimates without and with a change, and `error` is the standard error of their difference. A patch is
// one revision of a change.

import { pooledCheckId } from "../../../evals/check-ids.ts";
import {
  type BinaryObservation,
  type Coefficient,
  commonEffect,
  fitLogistic,
  logistic,
  posteriorUnderPrior,
} from "../../../lib/stats/logistic.ts";
import { mean, sum } from "../../../lib/stats/summary.ts";
import type { EffectEstimate } from "../search/effect.ts";
import { type ChangeTarget, type FailureModeIndex, type FailureSet, isMostlyWithin } from "./failure-modes.ts";
import type { ScoredSample, WeightedResult } from "./samples.ts";

/**
 * The prior probability that a change has a large effect on a failure mode. It depends on the change's target, which
 * may be that failure mode, unknown, another failure mode of the same check, or another check.
 */
const EFFECT_PRIOR = { targeted: 0.6, unknown: 0.25, otherFailureMode: 0.1, otherCheck: 0.04 };
/** The prior probability that a change has a common effect: one that shifts the log odds of all checks equally. */
const COMMON_EFFECT_PRIOR = 0.1;
/**
 * A common effect is counted only once this many samples have included the change. With fewer samples, the change may
 * be confounded with another change on every check.
 */
const MIN_COMMON_EFFECT_SAMPLES = 8;
/** The variance, in log odds, of the weak prior that every effect gets in `ChangeEffect.weakPrior`. */
const WEAK_PRIOR_VARIANCE = 1;
/**
 * A regression includes at most this many discarded changes, the latest ones. The effects of older ones are treated as
 * noise, which bounds the time that a fit takes.
 */
const MAX_FITTED_DISCARDED_CHANGES = 24;
/**
 * A discarded change that was in at most this many samples is left out of a failure mode's regression, unless the
 * change's prior for that failure mode is `targeted` or `unknown`, or most of its samples showed the failure mode.
 */
const MAX_SAMPLES_TO_IGNORE_DISCARDED = 8;

/** A change's effect on the score. */
export interface ChangeEffect extends EffectEstimate {
  /** Its effect on each check's pass rate. */
  checks: (EffectEstimate & { id: string; guard: boolean })[];
  /**
   * The same effect under a weak prior. The main estimate has a spike-and-slab prior, which assumes that a change
   * leaves most checks alone. That assumption saves samples, but whenever it is wrong the standard error is too small.
   */
  weakPrior: EffectEstimate;
}

/** A change that samples may have included. */
export interface SampledChange {
  /** The id of its patch. */
  patchId: string;
  target: ChangeTarget;
  status: "kept" | "pending" | "discarded";
}

/** One check's result in a sample, with the patches that the sample included. */
interface SampledResult {
  result: WeightedResult;
  patchIds: string[];
}

/** One way to fail a check. */
interface FailureMode {
  /** True if the result does not show this failure mode, and null if that is unknown. */
  isAbsentFrom(result: WeightedResult): boolean | null;
  /** The prior probability that a change with this target has a large effect on the failure mode. */
  effectPriorFor(target: ChangeTarget): number;
}

/** A change's fitted effect on one failure mode. */
interface FailureModeFit {
  /** Null if the failure mode appeared in all samples or in none, so that there was nothing to fit. */
  coefficient: Coefficient | null;
  /** The probability of avoiding the failure mode, if the change adds `weight` to the log odds of avoiding it. */
  passRate(weight: number): number;
}

/**
 * The effect of each kept and pending change, in the order given. For each failure mode of each check, it fits a
 * logistic regression on which changes were present, with a random intercept for each case because cases differ in
 * difficulty.
 */
export function estimateEffects(
  samples: ScoredSample[],
  changes: SampledChange[],
  failureModeIndex: FailureModeIndex,
): ChangeEffect[] {
  const allResults = samples.flatMap(({ results, patchIds, caseId }) =>
    results.map((result) => ({ result, patchIds, caseId })),
  );
  const caseCount = new Set(samples.map(({ caseId }) => caseId)).size;
  const sampleCounts = countByPatchId(samples);
  const activeChanges = changes.filter(({ status }) => status !== "discarded");
  const discardedChanges = changes.filter(
    (change) => change.status === "discarded" && sampleCounts.has(change.patchId),
  );
  const targets = [...activeChanges, ...discardedChanges].map(({ target }) => target);

  // `pooledCheckId` gives one shared id to the checks that belong to individual cases, so they are fitted together.
  const fits = [...Map.groupBy(allResults, ({ result }) => pooledCheckId(result.id))].map(([id, results]) => {
    const guard = results.some(({ result }) => result.guard);
    const byCase = [...Map.groupBy(results, ({ result, caseId }) => `${caseId}\n${result.id}`).values()];
    const share = sum(byCase.map(([first]) => first?.result.share ?? 0)) / caseCount;
    const byFailureMode = splitIntoFailureModes(
      id,
      guard,
      guard ? [] : failureModeIndex.failureModesOf(id, targets),
    ).map((failureMode) => {
      const failureCounts = countByPatchId(results.filter(({ result }) => failureMode.isAbsentFrom(result) === false));
      const isWorthFitting = (change: SampledChange): boolean => {
        const sampleCount = sampleCounts.get(change.patchId) ?? 0;
        const failureCount = failureCounts.get(change.patchId) ?? 0;
        return (
          failureMode.effectPriorFor(change.target) >= EFFECT_PRIOR.unknown ||
          sampleCount > MAX_SAMPLES_TO_IGNORE_DISCARDED ||
          failureCount > sampleCount / 2
        );
      };
      return fitFailureMode(failureMode, byCase, [
        ...activeChanges,
        ...discardedChanges.filter(isWorthFitting).slice(-MAX_FITTED_DISCARDED_CHANGES),
      ]);
    });
    return { id, guard, share, byFailureMode };
  });

  return activeChanges.map((change, position) =>
    effectOnScore(
      fits.map(({ byFailureMode, ...check }) => ({
        ...check,
        failureModes: byFailureMode.map((byChange) => byChange[position] as FailureModeFit),
      })),
      sampleCounts.get(change.patchId) ?? 0,
    ),
  );
}

/**
 * Adds up one change's effects on the checks. A small gain on every check is too weak to show in any one regression, so
 * a random-effects meta-analysis of the regressions looks for a common effect.
 */
function effectOnScore(
  checks: { id: string; guard: boolean; share: number; failureModes: FailureModeFit[] }[],
  sampleCount: number,
): ChangeEffect {
  const nonGuardFailureModes = checks.flatMap(({ guard, failureModes }) => (guard ? [] : failureModes));
  const common = commonEffect(
    nonGuardFailureModes.flatMap(({ coefficient }) => coefficient ?? []),
    COMMON_EFFECT_PRIOR,
  );
  const estimateWith = (commonWeight: number, minPriorVariance: number): Omit<ChangeEffect, "weakPrior"> => {
    const effects = checks.map(({ failureModes, ...check }) => ({
      ...check,
      ...combineFailureModes(
        failureModes.map((fit) => effectOnFailureMode(fit, check.guard ? 0 : commonWeight, minPriorVariance)),
      ),
    }));
    return {
      before: sum(effects.map(({ share, before }) => share * before)),
      after: sum(effects.map(({ share, after }) => share * after)),
      error: Math.hypot(...effects.map(({ share, error }) => share * error)),
      checks: effects.map(({ share: _share, ...check }) => check),
    };
  };
  const { before, after, error } = estimateWith(common.weight, WEAK_PRIOR_VARIANCE);
  // An error in the common effect moves all checks together, so it is propagated numerically: lower the common effect
  // by one standard deviation, and measure how far the gain falls.
  const lowered = estimateWith(common.weight - Math.sqrt(common.variance), WEAK_PRIOR_VARIANCE);
  const commonError = after - before - (lowered.after - lowered.before);
  const hasCommonEffect = common.probability > 0.5 && sampleCount >= MIN_COMMON_EFFECT_SAMPLES;
  return {
    ...estimateWith(hasCommonEffect ? common.weight : 0, 0),
    weakPrior: { before, after, error: Math.hypot(error, commonError) },
  };
}

function effectOnFailureMode(
  { coefficient, passRate }: FailureModeFit,
  priorMean: number,
  minPriorVariance: number,
): EffectEstimate {
  if (!coefficient) return { before: passRate(0), after: passRate(0), error: 0 };
  const posterior = posteriorUnderPrior(coefficient, priorMean, Math.max(coefficient.priorVariance, minPriorVariance));
  // A weight of exactly 0 would cause a division by zero below.
  const weight = posterior.weight || 1e-6;
  // The intercept is correlated with the weight, so it moves when the new prior moves the weight.
  const interceptShift = (posterior.weight - coefficient.weight) * coefficient.interceptSlope;
  const [before, after] = [passRate(interceptShift), passRate(interceptShift + weight)];
  // The delta method, with the secant as the slope, converts the weight's standard error to the pass rate's.
  return { before, after, error: ((after - before) / weight) * Math.sqrt(posterior.variance) };
}

function countByPatchId(samples: { patchIds: string[] }[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { patchIds } of samples) for (const id of patchIds) counts.set(id, (counts.get(id) ?? 0) + 1);
  return counts;
}

/**
 * Returns the check's identified failure modes, plus a catch-all mode for its other failures. Fixing one of two failure
 * modes barely changes the pass rate while the other remains, but the fix is visible immediately in the judge's
 * reasons.
 */
function splitIntoFailureModes(checkId: string, isGuard: boolean, identifiedModes: FailureSet[]): FailureMode[] {
  const effectPriorFor = (target: ChangeTarget, failureMode: FailureSet | null): number => {
    if (target.check !== checkId) {
      // The `unknown` prior also applies to guards, and to a check that the editor named as the change's target when
      // the change's words match another check's failures.
      const usesUnknownPrior = isGuard || target.check === null || target.checkNamedByEditor === checkId;
      return usesUnknownPrior ? EFFECT_PRIOR.unknown : EFFECT_PRIOR.otherCheck;
    }
    // Every change for this check also counts as targeting the catch-all mode (null here), because the judge may have
    // described the targeted failure in different words.
    const targetedModes = identifiedModes.filter((other) => target.failures && isMostlyWithin(target.failures, other));
    const targetsAnotherMode = failureMode !== null && targetedModes.length > 0 && !targetedModes.includes(failureMode);
    return targetsAnotherMode ? EFFECT_PRIOR.otherFailureMode : EFFECT_PRIOR.targeted;
  };
  const identifiedFailures = new Set(identifiedModes.flatMap((failures) => [...failures]));
  return [
    ...identifiedModes.map(
      (failures): FailureMode => ({
        isAbsentFrom: (result) => !failures.has(result),
        effectPriorFor: (target) => effectPriorFor(target, failures),
      }),
    ),
    {
      isAbsentFrom: (result) => (identifiedFailures.has(result) ? null : result.result === "PASS"),
      effectPriorFor: (target) => effectPriorFor(target, null),
    },
  ];
}

/** Each change's effect on the probability that an output is free of the failure mode. */
function fitFailureMode(
  failureMode: FailureMode,
  byCase: SampledResult[][],
  changes: SampledChange[],
): FailureModeFit[] {
  const positions = new Map(changes.map((change, position) => [change.patchId, position]));
  const toObservation = ({ result, patchIds }: SampledResult): BinaryObservation | [] => {
    const outcome = failureMode.isAbsentFrom(result);
    const features = patchIds.map((id) => positions.get(id) ?? -1).filter((position) => position >= 0);
    return outcome === null ? [] : { features, outcome };
  };
  const observations = byCase.map((results) => results.flatMap(toObservation)).filter((group) => group.length > 0);
  const outcomes = new Set(observations.flat().map(({ outcome }) => outcome));
  if (outcomes.size <= 1) {
    const rate = Number(!outcomes.has(false));
    return changes.map(() => ({ coefficient: null, passRate: () => rate }));
  }

  const priors = changes.map(({ target }) => failureMode.effectPriorFor(target));
  const { coefficients, intercepts } = fitLogistic(observations, priors);
  const keptWeights = coefficients.map(({ weight }, position) => (changes[position]?.status === "kept" ? weight : 0));
  const keptLogOdds = sum(keptWeights);
  return coefficients.map((coefficient, position) => {
    const otherKeptLogOdds = keptLogOdds - (keptWeights[position] as number);
    return {
      coefficient,
      passRate: (weight) => mean(intercepts.map((intercept) => logistic(intercept + otherKeptLogOdds + weight))),
    };
  });
}

/**
 * A check passes if the output is free of all its failure modes, which are assumed to be independent. The product's
 * standard error comes from the delta method.
 */
function combineFailureModes(failureModes: EffectEstimate[]): EffectEstimate {
  const product = (values: number[]): number => values.reduce((result, value) => result * value, 1);
  const passRateOfOtherModes = (failureMode: EffectEstimate): number =>
    product(failureModes.filter((other) => other !== failureMode).map(({ before, after }) => (before + after) / 2));
  return {
    before: product(failureModes.map(({ before }) => before)),
    after: product(failureModes.map(({ after }) => after)),
    error: Math.hypot(...failureModes.map((failureMode) => failureMode.error * passRateOfOtherModes(failureMode))),
  };
}

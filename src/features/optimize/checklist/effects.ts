// Separates the effects of changes that were sampled together. Everything here is a pure function.

import {
  type BinaryObservation,
  type Coefficient,
  commonEffect,
  fitLogistic,
  logistic,
  withPrior,
} from "../../../lib/stats/logistic.ts";
import { mean, sum } from "../../../lib/stats/summary.ts";
import type { EffectEstimate } from "../search/effect.ts";
import { type FailureModeIndex, type Failures, isPartOf, type Target } from "./failure-modes.ts";
import { checkGroup, type ScoredSample, type WeightedResult } from "./samples.ts";

/** The prior probability that a change has a large effect on a failure mode, by what the change aims at. */
const EFFECT_PRIOR = { targeted: 0.6, unknown: 0.25, otherFailureMode: 0.1, otherCheck: 0.04 };
/** The prior probability that a change has a common effect on all checks. */
const COMMON_EFFECT_PRIOR = 0.1;
/**
 * A common effect counts towards a change's score only once the change was in this many samples. In fewer it may have
 * coincided with another change, and would share that change's credit or blame on every check.
 */
const MIN_COMMON_EFFECT_SAMPLES = 8;
/** The variance, in log odds, of the weak prior that every effect gets in `ChangeEffect.weakPrior`. */
const WEAK_PRIOR_VARIANCE = 1;
/**
 * Only this many of the latest discarded changes are fitted. Older ones are treated as noise, which bounds the time
 * that a fit takes.
 */
const MAX_FITTED_DISCARDS = 24;
/**
 * A discarded change that was in at most this many samples is also treated as noise, except for a failure mode that it
 * targeted or seemed to cause.
 */
const MAX_IGNORED_DISCARD_SAMPLES = 8;

/** A change's effect on the score. */
export interface ChangeEffect extends EffectEstimate {
  /** Its effect on each check's pass rate. */
  checks: (EffectEstimate & { id: string; guard: boolean })[];
  /**
   * The same effect, without assuming that a change leaves most checks alone. That assumption saves samples, but it
   * makes `error` too small whenever it is wrong.
   */
  weakPrior: EffectEstimate;
}

/** A change that samples may have included. */
export interface SampledChange {
  /** The id of its patch. */
  patch: string;
  target: Target;
  status: "kept" | "pending" | "discarded";
}

interface SampledResult {
  result: WeightedResult;
  patchIds: string[];
}

/**
 * One way to fail a check. `isAbsentFrom` is true if a result does not show this failure, and null if that is unknown.
 */
interface FailureMode {
  isAbsentFrom(result: WeightedResult): boolean | null;
  /** The prior probability that a change with this target has a large effect on the failure mode. */
  priorOf(target: Target): number;
}

/** A change's fitted effect on one failure mode. */
interface FailureModeFit {
  /** Null if the failure mode was in all samples or in none. */
  coefficient: Coefficient | null;
  /** The probability of avoiding the failure mode, if the change adds this much to its log odds. */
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
  index: FailureModeIndex,
): ChangeEffect[] {
  const allResults = samples.flatMap(({ results, patchIds, caseId }) =>
    results.map((result) => ({ result, patchIds, caseId })),
  );
  const caseCount = new Set(samples.map(({ caseId }) => caseId)).size;
  const sampleCounts = countPatches(samples);
  const activeChanges = changes.filter(({ status }) => status !== "discarded");
  const discardedChanges = changes.filter(({ status, patch }) => status === "discarded" && sampleCounts.has(patch));
  const targets = [...activeChanges, ...discardedChanges].map(({ target }) => target);

  const fits = [...Map.groupBy(allResults, ({ result }) => checkGroup(result.id))].map(([id, results]) => {
    const guard = results.some(({ result }) => result.guard);
    const byCase = [...Map.groupBy(results, ({ result, caseId }) => `${caseId}\n${result.id}`).values()];
    const share = sum(byCase.map(([first]) => first?.result.share ?? 0)) / caseCount;
    const byFailureMode = splitIntoFailureModes(id, guard, guard ? [] : index.failureModesOf(id, targets)).map(
      (failureMode) => {
        const failureCounts = countPatches(results.filter(({ result }) => failureMode.isAbsentFrom(result) === false));
        const mayMatter = ({ patch, target }: SampledChange): boolean => {
          const [sampleCount, failureCount] = [sampleCounts.get(patch) ?? 0, failureCounts.get(patch) ?? 0];
          return (
            failureMode.priorOf(target) >= EFFECT_PRIOR.unknown ||
            sampleCount > MAX_IGNORED_DISCARD_SAMPLES ||
            failureCount > sampleCount / 2
          );
        };
        return fitFailureMode(failureMode, byCase, [
          ...activeChanges,
          ...discardedChanges.filter(mayMatter).slice(-MAX_FITTED_DISCARDS),
        ]);
      },
    );
    return { id, guard, share, byFailureMode };
  });

  return activeChanges.map(({ patch }, position) =>
    effectOnScore(
      fits.map(({ byFailureMode, ...check }) => ({
        ...check,
        failureModes: byFailureMode.map((byChange) => byChange[position] as FailureModeFit),
      })),
      sampleCounts.get(patch) ?? 0,
    ),
  );
}

/**
 * Adds up one change's effects on the checks. A small gain on every check is too weak to show in any one regression, so
 * the regressions are pooled to look for a common effect.
 */
function effectOnScore(
  checks: { id: string; guard: boolean; share: number; failureModes: FailureModeFit[] }[],
  sampleCount: number,
): ChangeEffect {
  const scoredModes = checks.flatMap(({ guard, failureModes }) => (guard ? [] : failureModes));
  const common = commonEffect(
    scoredModes.flatMap(({ coefficient }) => coefficient ?? []),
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
  // The common effect's own uncertainty moves all checks together.
  const lower = estimateWith(common.weight - Math.sqrt(common.variance), WEAK_PRIOR_VARIANCE);
  const commonError = after - before - (lower.after - lower.before);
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
  const posterior = withPrior(coefficient, priorMean, Math.max(coefficient.priorVariance, minPriorVariance));
  // A weight of exactly 0 would cause a division by zero below.
  const weight = posterior.weight || 1e-6;
  const interceptShift = (posterior.weight - coefficient.weight) * coefficient.interceptSlope;
  const [before, after] = [passRate(interceptShift), passRate(interceptShift + weight)];
  // The delta method, with the secant as the slope, converts the weight's standard error to the pass rate's.
  return { before, after, error: ((after - before) / weight) * Math.sqrt(posterior.variance) };
}

function countPatches(samples: { patchIds: string[] }[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { patchIds } of samples) for (const patch of patchIds) counts.set(patch, (counts.get(patch) ?? 0) + 1);
  return counts;
}

/**
 * Returns the check's identified failure modes, plus a catch-all mode for its other failures. Fixing one of two failure
 * modes barely changes the pass rate while the other remains, but the fix is visible immediately in the judge's
 * reasons.
 */
function splitIntoFailureModes(check: string, isGuard: boolean, identifiedModes: Failures[]): FailureMode[] {
  const priorOf = (target: Target, failureMode: Failures | null): number => {
    if (target.check !== check) {
      const isUnknown = isGuard || target.check === null || target.editorCheck === check;
      return isUnknown ? EFFECT_PRIOR.unknown : EFFECT_PRIOR.otherCheck;
    }
    // The judge may describe a failure mode in other words, so every change for this check also counts as targeting
    // the failures that match no keyword.
    const targetedModes = identifiedModes.filter((other) => target.failures && isPartOf(target.failures, other));
    const targetsAnother = failureMode !== null && targetedModes.length > 0 && !targetedModes.includes(failureMode);
    return targetsAnother ? EFFECT_PRIOR.otherFailureMode : EFFECT_PRIOR.targeted;
  };
  const identifiedFailures = new Set(identifiedModes.flatMap((failures) => [...failures]));
  return [
    ...identifiedModes.map(
      (failures): FailureMode => ({
        isAbsentFrom: (result) => !failures.has(result),
        priorOf: (target) => priorOf(target, failures),
      }),
    ),
    {
      isAbsentFrom: (result) => (identifiedFailures.has(result) ? null : result.result === "PASS"),
      priorOf: (target) => priorOf(target, null),
    },
  ];
}

/** Each change's effect on the probability that an output is free of the failure mode. */
function fitFailureMode(
  failureMode: FailureMode,
  byCase: SampledResult[][],
  changes: SampledChange[],
): FailureModeFit[] {
  const positions = new Map(changes.map(({ patch }, position) => [patch, position]));
  const observe = ({ result, patchIds }: SampledResult): BinaryObservation | [] => {
    const outcome = failureMode.isAbsentFrom(result);
    const features = patchIds.map((patch) => positions.get(patch) ?? -1).filter((position) => position >= 0);
    return outcome === null ? [] : { features, outcome };
  };
  const observations = byCase.map((results) => results.flatMap(observe)).filter((group) => group.length > 0);
  const outcomes = new Set(observations.flat().map(({ outcome }) => outcome));
  if (outcomes.size <= 1) {
    const rate = Number(!outcomes.has(false));
    return changes.map(() => ({ coefficient: null, passRate: () => rate }));
  }

  const priors = changes.map(({ target }) => failureMode.priorOf(target));
  const { coefficients, intercepts } = fitLogistic(observations, priors);
  const keptWeights = coefficients.map(({ weight }, position) => (changes[position]?.status === "kept" ? weight : 0));
  const keptLogOdds = sum(keptWeights);
  return coefficients.map((coefficient, position) => {
    const logOddsWithout = keptLogOdds - (keptWeights[position] as number);
    return {
      coefficient,
      passRate: (weight) => mean(intercepts.map((intercept) => logistic(intercept + logOddsWithout + weight))),
    };
  });
}

/**
 * A check passes if the output is free of all its failure modes, which are assumed to be independent. The product's
 * standard error comes from the delta method.
 */
function combineFailureModes(failureModes: EffectEstimate[]): EffectEstimate {
  const product = (values: number[]): number => values.reduce((result, value) => result * value, 1);
  const rateOfOthers = (failureMode: EffectEstimate): number =>
    product(failureModes.filter((other) => other !== failureMode).map(({ before, after }) => (before + after) / 2));
  return {
    before: product(failureModes.map(({ before }) => before)),
    after: product(failureModes.map(({ after }) => after)),
    error: Math.hypot(...failureModes.map((failureMode) => failureMode.error * rateOfOthers(failureMode))),
  };
}

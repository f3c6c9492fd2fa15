// Bayesian logistic regression with spike-and-slab priors, and the meta-analysis of its coefficients.

import { clamp, sum } from "./summary.ts";

/** A binary outcome, and the indices of the features that were present. */
export interface BinaryObservation {
  features: number[];
  outcome: boolean;
}

/** The normal posterior of a feature's weight, which is what the feature adds to the log odds. */
export interface Coefficient {
  /** The mean of the posterior. */
  weight: number;
  variance: number;
  /** The variance of the zero-mean normal prior that gave this posterior. */
  priorVariance: number;
  /** The posterior regression slope of the intercept on this weight: their covariance over the weight's variance. */
  interceptSlope: number;
}

export interface LogisticFit {
  /** One for each feature. */
  coefficients: Coefficient[];
  /** For each group, its log odds with no feature present. */
  intercepts: number[];
}

/**
 * The components of the prior: a spike near zero, a slab, and a wide slab for effects large enough to determine the
 * outcome alone.
 */
const PRIOR_VARIANCE = { spike: 0.1 ** 2, slab: 1.2 ** 2, wideSlab: 6 ** 2 };
/** The prior probability that a weight comes from the wide slab, given that it does not come from the spike. */
const WIDE_SLAB_FRACTION = 0.15;
/**
 * The lower bound on the estimated variance of the groups' offsets from the shared intercept (the random intercepts).
 */
const MIN_OFFSET_VARIANCE = 1;
const MAX_ITERATIONS = 12;
const CONVERGENCE_TOLERANCE = 0.15;
/** The intercept's prior is nearly flat, so that a high base rate is never attributed to a feature. */
const INTERCEPT_VARIANCE = 100;
/** Newton steps are clipped to this size, because a longer one can overshoot when all outcomes are the same. */
const MAX_STEP_SIZE = 1.5;

export function logistic(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

/**
 * Bayesian logistic regression with a random intercept for each group, fitted by Newton's method (a Laplace
 * approximation). Each weight has a spike-and-slab prior with the given inclusion probability, so noise is shrunk
 * towards zero while a strong effect is found even where none was expected.
 */
export function fitLogistic(groups: BinaryObservation[][], inclusionProbabilities: number[]): LogisticFit {
  const interceptIndex = inclusionProbabilities.length;
  const rows = groups.map((group) =>
    group.map(({ features, outcome }) => ({ features: [...features, interceptIndex], outcome })),
  );
  let priorVariances = [
    ...inclusionProbabilities.map((probability) => mixtureVariance(1 - probability, probability, 0)),
    INTERCEPT_VARIANCE,
  ];
  let weights = priorVariances.map(() => 0);
  let coefficients: Coefficient[] = [];
  // Each group's random intercept, as an offset from the shared intercept.
  let offsets = groups.map(() => 0);
  let offsetVariance = MIN_OFFSET_VARIANCE;

  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const hessian = new Matrix(priorVariances.length);
    const gradient = priorVariances.map((priorVariance, feature) => {
      hessian.addOuterProduct([feature], 1 / priorVariance);
      return -at(weights, feature) / priorVariance;
    });
    const offsetUpdates = rows.map((group, index) =>
      addGroupTerms(group, at(offsets, index), offsetVariance, weights, gradient, hessian),
    );
    const covariance = hessian.invert();
    const deltas = gradient.map((_, row) => sum(gradient.map((value, column) => covariance.at(row, column) * value)));

    weights = weights.map((weight, feature) => weight + clipStep(at(deltas, feature)));
    coefficients = inclusionProbabilities.map((_, feature) => ({
      weight: at(weights, feature),
      variance: covariance.at(feature, feature),
      priorVariance: at(priorVariances, feature),
      interceptSlope: covariance.at(feature, interceptIndex) / covariance.at(feature, feature),
    }));
    offsets = offsetUpdates.map((update, index) => at(offsets, index) + clipStep(update.offsetDelta(deltas)));
    const meanSquare =
      sum(offsetUpdates.map((update, index) => at(offsets, index) ** 2 + update.variance)) / groups.length;
    offsetVariance = Math.max(MIN_OFFSET_VARIANCE, meanSquare);
    priorVariances = [
      ...coefficients.map((coefficient, feature) =>
        updatedPriorVariance(at(inclusionProbabilities, feature), likelihoodOf(coefficient)),
      ),
      INTERCEPT_VARIANCE,
    ];
    if (deltas.every((delta) => Math.abs(delta) < CONVERGENCE_TOLERANCE) && iteration > 1) break;
  }
  return { coefficients, intercepts: offsets.map((offset) => offset + at(weights, interceptIndex)) };
}

/**
 * A normal approximation of a weight's likelihood: the score (the gradient of the log-likelihood) at zero, and the
 * Fisher information.
 */
interface Likelihood {
  score: number;
  information: number;
}

/** Divides the prior out of a posterior. */
function likelihoodOf({ weight, variance, priorVariance }: Coefficient): Likelihood {
  return { score: weight / variance, information: Math.max(0, 1 / variance - 1 / priorVariance) };
}

/** The log Bayes factor of a zero-mean normal prior against a weight of exactly zero. */
function logBayesFactor({ score, information }: Likelihood, priorVariance: number): number {
  return (
    (score ** 2 * priorVariance) / (2 + 2 * information * priorVariance) - Math.log1p(information * priorVariance) / 2
  );
}

/** The posterior that the same data would give under another normal prior. */
export function posteriorUnderPrior(
  coefficient: Coefficient,
  priorMean: number,
  priorVariance: number,
): Pick<Coefficient, "weight" | "variance"> {
  const { score, information } = likelihoodOf(coefficient);
  const variance = 1 / (information + 1 / priorVariance);
  return { weight: (score + priorMean / priorVariance) * variance, variance };
}

/**
 * A random-effects meta-analysis of one feature's coefficients in several regressions. Returns the posterior
 * probability that they share an effect, and the size of that effect if they do.
 */
export function commonEffect(
  coefficients: Coefficient[],
  priorProbability: number,
): { probability: number; weight: number; variance: number } {
  const pooled = { score: 0, information: 0 };
  for (const coefficient of coefficients) {
    const { score, information } = likelihoodOf(coefficient);
    // The prior variance acts as the between-study variance: the larger it is, the less this coefficient counts.
    const discount = 1 + information * coefficient.priorVariance;
    pooled.score += score / discount;
    pooled.information += information / discount;
  }
  const priorLogOdds = Math.log(priorProbability / (1 - priorProbability));
  // The size is estimated under the wide slab, which shrinks a large effect less.
  const variance = 1 / (pooled.information + 1 / PRIOR_VARIANCE.wideSlab);
  return {
    probability: logistic(priorLogOdds + logBayesFactor(pooled, PRIOR_VARIANCE.slab)),
    weight: pooled.score * variance,
    variance,
  };
}

/**
 * Adds a group's terms to the gradient and the negative Hessian of the log posterior. The group's offset is eliminated
 * by a Schur complement, so the Hessian does not grow with the number of groups. Returns the offset's posterior
 * variance, and a function that gives the offset's Newton step from the weights' steps.
 */
function addGroupTerms(
  group: BinaryObservation[],
  offset: number,
  offsetVariance: number,
  weights: number[],
  gradient: number[],
  hessian: Matrix,
): { variance: number; offsetDelta(deltas: number[]): number } {
  const crossTerms = weights.map(() => 0);
  let offsetGradient = -offset / offsetVariance;
  let offsetHessian = 1 / offsetVariance;
  for (const { features, outcome } of group) {
    const probability = logistic(features.reduce((logOdds, feature) => logOdds + at(weights, feature), offset));
    const [residual, information] = [Number(outcome) - probability, probability * (1 - probability)];
    offsetGradient += residual;
    offsetHessian += information;
    for (const feature of features) {
      gradient[feature] = at(gradient, feature) + residual;
      crossTerms[feature] = at(crossTerms, feature) + information;
    }
    hessian.addOuterProduct(features, information);
  }
  const presentFeatures = crossTerms.map((_, feature) => feature).filter((feature) => at(crossTerms, feature) > 0);
  const values = presentFeatures.map((feature) => at(crossTerms, feature));
  for (const feature of presentFeatures)
    gradient[feature] = at(gradient, feature) - (at(crossTerms, feature) * offsetGradient) / offsetHessian;
  hessian.addOuterProduct(presentFeatures, -1 / offsetHessian, values);
  return {
    variance: 1 / offsetHessian,
    offsetDelta: (deltas) =>
      (offsetGradient - sum(presentFeatures.map((feature) => at(crossTerms, feature) * at(deltas, feature)))) /
      offsetHessian,
  };
}

/** Reweights the prior's components by their marginal likelihood, and returns the variance of the resulting mixture. */
function updatedPriorVariance(inclusionProbability: number, likelihood: Likelihood): number {
  const logEvidence = (componentVariance: number): number => logBayesFactor(likelihood, componentVariance);
  const maxLogEvidence = Math.max(...Object.values(PRIOR_VARIANCE).map(logEvidence));
  const evidence = (componentVariance: number): number => Math.exp(logEvidence(componentVariance) - maxLogEvidence);
  return mixtureVariance(
    (1 - inclusionProbability) * evidence(PRIOR_VARIANCE.spike),
    inclusionProbability * (1 - WIDE_SLAB_FRACTION) * evidence(PRIOR_VARIANCE.slab),
    inclusionProbability * WIDE_SLAB_FRACTION * evidence(PRIOR_VARIANCE.wideSlab),
  );
}

/**
 * The variance of the mixture prior, given each component's unnormalised probability. The two slabs are averaged
 * geometrically, because otherwise a small probability of the wide slab would switch off the shrinkage.
 */
function mixtureVariance(spike: number, slab: number, wideSlab: number): number {
  const slabVariance =
    PRIOR_VARIANCE.slab * (PRIOR_VARIANCE.wideSlab / PRIOR_VARIANCE.slab) ** (wideSlab / (slab + wideSlab || 1));
  return (spike * PRIOR_VARIANCE.spike + (slab + wideSlab) * slabVariance) / (spike + slab + wideSlab);
}

function clipStep(delta: number): number {
  return clamp(delta, -MAX_STEP_SIZE, MAX_STEP_SIZE);
}

function at(values: number[], index: number): number {
  return values[index] as number;
}

/** A square matrix, without bounds checks. */
class Matrix {
  readonly size: number;
  readonly #cells: Float64Array;

  constructor(size: number) {
    this.size = size;
    this.#cells = new Float64Array(size * size);
  }

  at(row: number, column: number): number {
    return this.#cells[row * this.size + column] as number;
  }

  /**
   * Adds `scale` times the outer product of a sparse vector with itself. The vector has `values` at `indices`, or ones
   * if `values` is omitted.
   */
  addOuterProduct(indices: number[], scale: number, values?: number[]): void {
    const cells = this.#cells;
    for (let i = 0; i < indices.length; i++) {
      const rowStart = (indices[i] as number) * this.size;
      const factor = scale * (values?.[i] ?? 1);
      for (let j = 0; j < indices.length; j++) {
        (cells[rowStart + (indices[j] as number)] as number) += values ? factor * (values[j] as number) : factor;
      }
    }
  }

  /** Inverts in place by Gauss-Jordan elimination. The matrix must be positive definite, and so needs no pivoting. */
  invert(): this {
    const { size } = this;
    const cells = this.#cells;
    for (let pivot = 0; pivot < size; pivot++) {
      const scale = 1 / this.at(pivot, pivot);
      cells[pivot * size + pivot] = 1;
      for (let column = 0; column < size; column++) cells[pivot * size + column] = this.at(pivot, column) * scale;
      for (let row = 0; row < size; row++) {
        if (row === pivot) continue;
        const factor = this.at(row, pivot);
        cells[row * size + pivot] = 0;
        for (let column = 0; column < size; column++) {
          (cells[row * size + column] as number) -= factor * (cells[pivot * size + column] as number);
        }
      }
    }
    return this;
  }
}

import { clamp, sum } from "./summary.ts";

/** A binary outcome, and the indices of the features that were present. */
export interface BinaryObservation {
  features: number[];
  outcome: boolean;
}

export interface LogisticFit {
  /** For each feature, what it adds to the log odds. */
  weights: number[];
  variances: number[];
  /** For each group, its log odds with no feature present. */
  intercepts: number[];
}

/** The components of the prior: a spike near zero, a slab, and a wide slab for effects that decide the outcome. */
const SIZE = { small: 0.1 ** 2, large: 1.2 ** 2, decisive: 6 ** 2 };
/** The prior fraction of non-negligible weights that belong to the wide slab. */
const SHARE_DECISIVE = 0.15;
const LEAST_GROUP_VARIANCE = 1;
const MAX_STEPS = 12;
const CONVERGED = 0.15;
/** Nearly flat, so that a high base rate is never attributed to a feature. */
const MEAN_LEVEL_VARIANCE = 100;
/** A longer Newton step can overshoot when all outcomes are the same. */
const LONGEST_STEP = 1.5;

export function logistic(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}

/**
 * Bayesian logistic regression with a random intercept for each group, fitted by Newton's method (a Laplace
 * approximation). Each weight has a spike-and-slab prior with the given inclusion probability, so noise is shrunk
 * towards zero while a strong effect is found even where none was expected.
 */
export function fitLogistic(groups: BinaryObservation[][], chancesOfLarge: number[]): LogisticFit {
  const meanLevel = chancesOfLarge.length;
  const rows = groups.map((group) =>
    group.map(({ features, outcome }) => ({ features: [...features, meanLevel], outcome })),
  );
  let priors = [...chancesOfLarge.map((chance) => priorVariance(1 - chance, chance, 0)), MEAN_LEVEL_VARIANCE];
  let weights = priors.map(() => 0);
  let variances = priors;
  let offsets = groups.map(() => 0);
  let groupVariance = LEAST_GROUP_VARIANCE;

  for (let step = 0; step < MAX_STEPS; step++) {
    const curvature = new Matrix(priors.length);
    const slope = priors.map((prior, feature) => {
      curvature.addOuter([feature], 1 / prior);
      return -at(weights, feature) / prior;
    });
    const parts = rows.map((group, index) =>
      addGroup(group, at(offsets, index), groupVariance, weights, slope, curvature),
    );
    const covariance = curvature.invert();
    const moves = slope.map((_, row) => sum(slope.map((value, column) => covariance.at(row, column) * value)));

    weights = weights.map((weight, feature) => weight + bounded(at(moves, feature)));
    variances = weights.map((_, feature) => covariance.at(feature, feature));
    offsets = parts.map((part, index) => at(offsets, index) + bounded(part.offsetDelta(moves)));
    const spread = sum(parts.map((part, index) => at(offsets, index) ** 2 + part.variance)) / groups.length;
    groupVariance = Math.max(LEAST_GROUP_VARIANCE, spread);
    priors = priors.map((prior, feature) => {
      const chance = chancesOfLarge[feature];
      return chance === undefined ? prior : updatedPrior(chance, prior, at(weights, feature), at(variances, feature));
    });
    if (moves.every((move) => Math.abs(move) < CONVERGED) && step > 1) break;
  }
  return {
    weights: weights.slice(0, meanLevel),
    variances: variances.slice(0, meanLevel),
    intercepts: offsets.map((offset) => offset + at(weights, meanLevel)),
  };
}

/** Adds a group to the Newton system and eliminates its offset (a Schur complement), so the matrix does not grow. */
function addGroup(
  group: BinaryObservation[],
  offset: number,
  offsetVariance: number,
  weights: number[],
  slope: number[],
  curvature: Matrix,
): { variance: number; offsetDelta(moves: number[]): number } {
  const ties = new Map<number, number>();
  let ownSlope = -offset / offsetVariance;
  let ownCurvature = 1 / offsetVariance;
  for (const { features, outcome } of group) {
    const chance = logistic(features.reduce((logOdds, feature) => logOdds + at(weights, feature), offset));
    const [error, information] = [Number(outcome) - chance, chance * (1 - chance)];
    ownSlope += error;
    ownCurvature += information;
    for (const feature of features) {
      slope[feature] = at(slope, feature) + error;
      ties.set(feature, (ties.get(feature) ?? 0) + information);
    }
    curvature.addOuter(features, information);
  }
  const tied = [...ties].map(([feature, tie]) => ({ feature, tie }));
  for (const { feature, tie } of tied) slope[feature] = at(slope, feature) - (tie * ownSlope) / ownCurvature;
  curvature.addOuter([...ties.keys()], -1 / ownCurvature, [...ties.values()]);
  return {
    variance: 1 / ownCurvature,
    offsetDelta: (moves) => (ownSlope - sum(tied.map(({ feature, tie }) => tie * at(moves, feature)))) / ownCurvature,
  };
}

/** Divides the current prior out of a weight's posterior, and reweights the components by their marginal likelihood. */
function updatedPrior(chanceOfLarge: number, prior: number, weight: number, variance: number): number {
  const information = Math.max(0, 1 / variance - 1 / prior);
  const logEvidence = (size: number): number =>
    ((weight / variance) ** 2 * size) / (2 + 2 * information * size) - Math.log1p(information * size) / 2;
  const most = Math.max(...Object.values(SIZE).map(logEvidence));
  const evidence = (size: number): number => Math.exp(logEvidence(size) - most);
  return priorVariance(
    (1 - chanceOfLarge) * evidence(SIZE.small),
    chanceOfLarge * (1 - SHARE_DECISIVE) * evidence(SIZE.large),
    chanceOfLarge * SHARE_DECISIVE * evidence(SIZE.decisive),
  );
}

/**
 * The variance of the mixture prior. The two slabs are averaged geometrically, because otherwise a small probability of
 * the wide one would switch off the shrinkage.
 */
function priorVariance(small: number, large: number, decisive: number): number {
  const ifNotSmall = SIZE.large * (SIZE.decisive / SIZE.large) ** (decisive / (large + decisive || 1));
  return (small * SIZE.small + (large + decisive) * ifNotSmall) / (small + large + decisive);
}

function bounded(move: number): number {
  return clamp(move, -LONGEST_STEP, LONGEST_STEP);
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

  /** Adds `scale` times the outer product of a sparse vector with itself. Without `values` its entries are ones. */
  addOuter(indices: number[], scale: number, values?: number[]): void {
    const cells = this.#cells;
    for (let first = 0; first < indices.length; first++) {
      const start = (indices[first] as number) * this.size;
      const factor = scale * (values?.[first] ?? 1);
      for (let second = 0; second < indices.length; second++) {
        (cells[start + (indices[second] as number)] as number) += values ? factor * (values[second] as number) : factor;
      }
    }
  }

  /** Inverts in place by Gauss-Jordan elimination. It must be positive definite, and so needs no pivoting. */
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

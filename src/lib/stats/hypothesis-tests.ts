// Hypothesis tests and confidence intervals: the paired t interval, Fisher's exact test, the Poisson binomial tail and
// an anytime-valid sequential test.

import { mean, sumOfSquaredDeviations } from "./summary.ts";

export interface ConfidenceInterval {
  low: number;
  high: number;
}

/**
 * For each confidence level, the normal quantile and the t quantiles for 1 to 4 degrees of freedom. The t quantiles are
 * tabulated because the Cornish-Fisher expansion is inaccurate with so few degrees of freedom.
 */
const QUANTILES = {
  0.95: { normal: 1.959964, student: [12.706, 4.303, 3.182, 2.776] },
  0.975: { normal: 2.241403, student: [25.452, 6.205, 4.177, 3.495] },
};
export type ConfidenceLevel = keyof typeof QUANTILES;
/** The normal quantile for a power of 80%. */
const Z_POWER = 0.841621;

/** The two-sided critical value of Student's t distribution, by the Cornish-Fisher expansion. */
export function tCriticalValue(degreesOfFreedom: number, level: ConfidenceLevel = 0.95): number {
  const { normal: Z, student } = QUANTILES[level];
  return (
    student[degreesOfFreedom - 1] ??
    Z +
      (Z ** 3 + Z) / (4 * degreesOfFreedom) +
      (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * degreesOfFreedom ** 2) +
      (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / (384 * degreesOfFreedom ** 3) +
      (79 * Z ** 9 + 776 * Z ** 7 + 1482 * Z ** 5 - 1920 * Z ** 3 - 945 * Z) / (92160 * degreesOfFreedom ** 4)
  );
}

/**
 * The two-sided paired t interval for the mean difference, or null for fewer than two pairs. `repeats` is the number of
 * measurements that were averaged into each difference. With few pairs and discrete scores, all the differences can be
 * identical by coincidence, which would give a variance of zero. So the variance has a floor: roughly what it would be
 * if one measurement had shown no difference.
 */
export function pairedTInterval(
  differences: number[],
  level: ConfidenceLevel = 0.95,
  repeats = 1,
): ConfidenceInterval | null {
  const count = differences.length;
  if (count < 2) return null;
  const meanDifference = mean(differences);
  const sumSquares = Math.max(sumOfSquaredDeviations(differences), (meanDifference / repeats) ** 2);
  const margin = tCriticalValue(count - 1, level) * Math.sqrt(sumSquares / (count - 1) / count);
  return { low: meanDifference - margin, high: meanDifference + margin };
}

/** The approximate minimum detectable effect of a paired t-test, at 5% significance and 80% power. */
export function minDetectableEffect(standardDeviation: number, count: number): number {
  return ((tCriticalValue(count - 1) + Z_POWER) * standardDeviation) / Math.sqrt(count);
}

/** The number of successes in a number of Bernoulli trials. */
export interface Proportion {
  successes: number;
  trials: number;
}

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let i = 1; i <= k; i++) sum += Math.log((n - k + i) / i);
  return sum;
}

/** The one-sided p-value of Fisher's exact test that the proportion `high` is greater than `low`. */
export function fisherExactPValue(high: Proportion, low: Proportion): number {
  const successes = high.successes + low.successes;
  const logTotal = logChoose(high.trials + low.trials, successes);
  let probability = 0;
  for (let k = high.successes; k <= Math.min(successes, high.trials); k++) {
    probability += Math.exp(logChoose(high.trials, k) + logChoose(low.trials, successes - k) - logTotal);
  }
  return Math.min(1, probability);
}

/**
 * The upper tail of the Poisson binomial distribution: the probability that at least `successes` of a set of
 * independent events occur, given the probability of each.
 */
export function poissonBinomialTail(successes: number, probabilities: number[]): number {
  if (successes <= 0) return 1;
  // pmf[k] is the probability of exactly k successes so far. The tail is summed directly, because computing it as 1
  // minus the CDF would lose precision when it is tiny.
  const pmf = new Float64Array(successes);
  pmf[0] = 1;
  let tail = 0;
  for (const probability of probabilities) {
    tail += (pmf[successes - 1] as number) * probability;
    for (let k = successes - 1; k >= 0; k--)
      pmf[k] = (pmf[k] as number) * (1 - probability) + (pmf[k - 1] ?? 0) * probability;
  }
  return tail;
}

/** Two non-negative measurements taken under similar conditions. */
export type MatchedPair = [control: number, candidate: number];

/** `bettingMartingale` is a mixture over these bet sizes. Small bets detect small effects, large ones stop sooner. */
const BET_FRACTIONS = [0.15, 0.3, 0.6];
/**
 * By Ville's inequality, the probability that a martingale starting at 1 ever reaches 40 is at most 2.5% (5%
 * two-sided).
 */
const REJECTION_THRESHOLD = 40;
/** `ratioConfidenceInterval` searches for its bounds between this ratio and its reciprocal. */
const MAX_SEARCHED_RATIO = 100;
const BISECTION_STEPS = 16;

/**
 * A betting martingale for the null hypothesis that candidate = `ratio` × control. The alternative is that the
 * candidate is higher (`side` is 1) or lower (`side` is -1). Yields the martingale's value (the "wealth") after each
 * pair. Under the null the differences are symmetric about zero, so any odd function of a difference is a fair bet.
 * Standardising the differences makes the test scale-invariant.
 */
function* bettingMartingale(pairs: MatchedPair[], ratio: number, side: 1 | -1): Generator<number> {
  const wealths = BET_FRACTIONS.map(() => 1);
  let sumSquares = 0;
  let nonZeroCount = 0;
  for (const [control, candidate] of pairs) {
    const difference = side * (candidate - ratio * control);
    sumSquares += difference ** 2;
    if (difference !== 0) {
      const standardised = difference / Math.sqrt(sumSquares / ++nonZeroCount);
      BET_FRACTIONS.forEach((fraction, index) => {
        wealths[index] = (wealths[index] as number) * (1 + Math.tanh(fraction * standardised));
      });
    }
    yield mean(wealths);
  }
}

/**
 * An anytime-valid sequential test at the 5% level, which may be checked after every pair. Returns the direction of the
 * difference and the number of pairs at which it first became significant, or null if it never did.
 */
export function sequentialTest(pairs: MatchedPair[]): { side: "higher" | "lower"; pairs: number } | null {
  const stoppingTime = (side: 1 | -1): number =>
    [...bettingMartingale(pairs, 1, side)].findIndex((wealth) => wealth >= REJECTION_THRESHOLD) + 1 ||
    Number.POSITIVE_INFINITY;
  const [higher, lower] = [stoppingTime(1), stoppingTime(-1)];
  return higher === lower ? null : { side: higher < lower ? "higher" : "lower", pairs: Math.min(higher, lower) };
}

/**
 * A 95% confidence interval for candidate / control, found by inverting the sequential test. `high` is null if there is
 * no upper bound.
 */
export function ratioConfidenceInterval(pairs: MatchedPair[]): [low: number, high: number | null] {
  const bound = (side: 1 | -1): number | null => {
    const isRejected = (logRatio: number): boolean =>
      bettingMartingale(pairs, Math.exp(logRatio), side).some((wealth) => wealth >= REJECTION_THRESHOLD);
    let [rejected, accepted] = [-side * Math.log(MAX_SEARCHED_RATIO), side * Math.log(MAX_SEARCHED_RATIO)];
    if (!isRejected(rejected)) return null;
    // Bisection. The first midpoint is a ratio of 1, so the interval excludes 1 exactly when the test rejects.
    for (let iteration = 0; iteration < BISECTION_STEPS; iteration++) {
      const middle = (rejected + accepted) / 2;
      if (isRejected(middle)) rejected = middle;
      else accepted = middle;
    }
    return Math.exp(accepted);
  };
  const [low, high] = [bound(1) ?? 0, bound(-1)];
  // The bounds can cross if the pairs barely vary, or if the ratio drifts over time.
  return high !== null && high < low ? [high, low] : [low, high];
}

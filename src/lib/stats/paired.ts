import { mean, sumOfSquares } from "./summary.ts";

export interface Interval {
  low: number;
  high: number;
}

/** Where the expansion below is off in the third digit or sooner. */
const T_FOR_FEW = [12.706, 4.303, 3.182, 2.776];
const Z = 1.959964;
/** The normal quantile for a power of 80%. */
const Z_POWER = 0.841621;

/** The 97.5% quantile of Student's t, by Fisher's expansion. */
export function criticalT(freedom: number): number {
  return (
    T_FOR_FEW[freedom - 1] ??
    Z +
      (Z ** 3 + Z) / (4 * freedom) +
      (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * freedom ** 2) +
      (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / (384 * freedom ** 3) +
      (79 * Z ** 9 + 776 * Z ** 7 + 1482 * Z ** 5 - 1920 * Z ** 3 - 945 * Z) / (92160 * freedom ** 4)
  );
}

/**
 * The two-sided 95% t interval of the mean difference, or null for fewer than two pairs. A few coarse scores can
 * agree by luck, so the spread is taken to be at least that of one pair showing no difference.
 */
export function pairedInterval(differences: number[]): Interval | null {
  const count = differences.length;
  if (count < 2) return null;
  const centre = mean(differences);
  const squares = Math.max(sumOfSquares(differences), centre ** 2);
  const margin = criticalT(count - 1) * Math.sqrt(squares / (count - 1) / count);
  return { low: centre - margin, high: centre + margin };
}

/** About the smallest true difference that the interval sets above zero in four tests of five. */
export function detectableDifference(spreadOfPairs: number, count: number): number {
  return ((criticalT(count - 1) + Z_POWER) * spreadOfPairs) / Math.sqrt(count);
}

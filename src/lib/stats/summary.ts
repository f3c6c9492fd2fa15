export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: number[]): number {
  return sum(values) / values.length;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return mean(sorted.slice(Math.ceil(sorted.length / 2) - 1, Math.floor(sorted.length / 2) + 1));
}

/** The sum of squared deviations from the mean. */
export function sumOfSquaredDeviations(values: number[]): number {
  const average = mean(values);
  return sum(values.map((value) => (value - average) ** 2));
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

/** Two scores that differ by less than this are treated as equal, since the difference is floating-point rounding. */
export const SCORE_TOLERANCE = 1e-9;

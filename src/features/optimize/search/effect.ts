// Estimates the effect of a change on the score, and formats it for display.

import { z } from "zod";
import type { ConfidenceInterval, ConfidenceLevel } from "../../../lib/stats/hypothesis-tests.ts";
import { clamp } from "../../../lib/stats/summary.ts";
import { pluralize } from "../../../lib/text/strings.ts";

export const intervalSchema = z.object({ low: z.number(), high: z.number() });

export const roundEffectSchema = z.object({
  gain: z.number().describe("Positive means an improvement, even for a metric on which lower is better."),
  interval: intervalSchema.nullable().describe("An approximate 95% interval. Null for an external metric."),
  samples_with: z.int(),
  samples_without: z.int(),
});
export type RoundEffect = z.infer<typeof roundEffectSchema>;

/** The z-score of a two-sided 95% confidence interval. */
const Z_95 = 1.96;

/** The best text's expected score without and with a change. `error` is the standard error of the difference. */
export interface EffectEstimate {
  before: number;
  after: number;
  error: number;
}

/**
 * A change's effect on a score that ranges from 0 to 1. `estimate` uses a spike-and-slab prior, which can understate
 * the error, so the returned interval also covers the Wald interval of `weakPrior`, an estimate under a weak prior.
 */
export function toRoundEffect(
  estimate: EffectEstimate & { weakPrior: EffectEstimate },
  samples_with: number,
  samples_without: number,
): RoundEffect {
  const gainAt = ({ before, after, error }: EffectEstimate, zScore: number): number =>
    Number(clamp(after - before + zScore * error, -1, 1).toFixed(3));
  const bounds = [estimate, estimate.weakPrior].flatMap((each) => [gainAt(each, -Z_95), gainAt(each, Z_95)]);
  const interval = { low: Math.min(...bounds), high: Math.max(...bounds) };
  return { gain: gainAt(estimate, 0), interval, samples_with, samples_without };
}

function formatSigned(value: number): string {
  const rounded = Number(value.toPrecision(Math.abs(value) < 1 ? 2 : 4));
  return rounded > 0 ? `+${rounded}` : String(rounded);
}

export function describeGain(gain: number, interval: ConfidenceInterval | null, level: ConfidenceLevel = 0.95): string {
  const range = interval
    ? ` (${100 * level}% interval ${formatSigned(interval.low)} to ${formatSigned(interval.high)})`
    : "";
  return `${formatSigned(gain)}${range}`;
}

export function describeEffect({ gain, interval, samples_with, samples_without }: RoundEffect): string {
  const samples = `${pluralize(samples_with, "sample")} with it and ${samples_without} without`;
  // With identical results the estimated variance is zero, and a zero-width interval would overstate the evidence.
  if (interval && interval.low === interval.high && gain === 0) return `No result differed in ${samples}.`;
  return `Effect: ${describeGain(gain, interval)}, from ${samples}.`;
}

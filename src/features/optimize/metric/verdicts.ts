import type { MetricOptions } from "../options.ts";
import type { RoundVerdict } from "../search/round.ts";

/** Differences this small come from floating point. */
const EPSILON = 1e-12;

/** A number, or a command's output that is one and nothing else. */
export function numberIn(value: unknown): number | null {
  const isNumeral = typeof value === "string" && /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(value.trim());
  const number = isNumeral ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : null;
}

/** How much better `value` is than `than`. */
export function gainOf(value: number, than: number, direction: MetricOptions["direction"]): number {
  return direction === "higher" ? value - than : than - value;
}

/** The rule for one measurement of a change against the best so far. */
export function verdictOnGain(gain: number, minDelta: number, shortens: boolean): RoundVerdict {
  if (gain > minDelta + EPSILON) return "helps";
  return shortens && gain >= -minDelta - EPSILON ? "shorter" : "no_help";
}

export function agrees(first: number, second: number, within: number): boolean {
  return Math.abs(second - first) <= within * Math.abs(first) + EPSILON;
}

/** Measured against the baseline, so that small losses cannot add up. */
export function guardHolds(value: number, baseline: number, guard: Exclude<MetricOptions["guard"], boolean>): boolean {
  return gainOf(value, baseline, guard.direction) >= -guard.tolerance * Math.abs(baseline) - EPSILON;
}

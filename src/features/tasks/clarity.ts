import { clamp, sum } from "../../lib/stats/summary.ts";

export const ASPECTS = ["goal", "constraints", "criteria"] as const;
export type Aspect = (typeof ASPECTS)[number];
/** How clear each aspect of a task is, from 0 to 1. */
export type Clarity = Record<Aspect, number>;

const WEIGHTS: Clarity = { goal: 0.4, constraints: 0.3, criteria: 0.3 };
const CLEAR_ENOUGH = 0.2;

/** Some models rate out of 10 or 100 whatever they are told. Cutting 3 out of 10 down to 1 would call it clear. */
export function clarityOf(ratings: Clarity): Clarity {
  const highest = Math.max(...Object.values(ratings));
  const scale = highest < 2 ? 1 : highest <= 10 ? 10 : 100;
  const share = (aspect: Aspect): number => clamp(ratings[aspect] / scale, 0, 1);
  return { goal: share("goal"), constraints: share("constraints"), criteria: share("criteria") };
}

export function ambiguityOf(clarity: Clarity): number {
  const mean = sum(ASPECTS.map((aspect) => WEIGHTS[aspect] * clarity[aspect]));
  // Rounded, so that a float's last digit cannot put a task on the wrong side of the limit.
  return Math.round((1 - mean) * 1e6) / 1e6;
}

export function isClear(ambiguity: number): boolean {
  return ambiguity <= CLEAR_ENOUGH;
}

/** The aspects that keep a task from being clear, the least clear first. */
export function unclearAspects(clarity: Clarity): Aspect[] {
  return ASPECTS.filter((aspect) => clarity[aspect] < 1 - CLEAR_ENOUGH).sort((a, b) => clarity[a] - clarity[b]);
}

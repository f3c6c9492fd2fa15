import type { Example } from "../finding.ts";
import type { Habit, Sighting } from "./habit.ts";
import { sightEnding } from "./habits/endings.ts";
import { sightFeature } from "./habits/features.ts";
import { sightFormula } from "./habits/formulas.ts";
import { sightLength } from "./habits/length.ts";
import { sightAdd, sightDrop, sightReplace } from "./habits/phrases.ts";
import { type Pair, toPair } from "./pair.ts";

export type Outcome = "followed" | "ignored" | "not_offered";

/** Whether the person who edited one draft followed a habit. Every count that the miner reports is a sum of these. */
export function observe(habit: Habit, example: Example): Outcome {
  const sighting = sight(habit, toPair(example));
  if (!sighting) return "not_offered";
  return sighting.followed ? "followed" : "ignored";
}

/** The same with its evidence, or nothing if the draft gave no occasion for the habit. */
export function sight(habit: Habit, pair: Pair): Sighting | undefined {
  switch (habit.kind) {
    case "replace":
      return sightReplace(habit, pair);
    case "drop":
      return sightDrop(habit, pair);
    case "add":
      return sightAdd(habit, pair);
    case "ending":
      return sightEnding(habit, pair);
    case "feature":
      return sightFeature(habit, pair);
    case "greeting":
    case "sign_off":
      return sightFormula(habit, pair);
    case "length":
      return sightLength(habit, pair);
  }
}

export interface Seen extends Sighting {
  pair: Pair;
}

/** A habit with the drafts that offered it, and those among them that show it. */
export interface Tally {
  habit: Habit;
  offered: Seen[];
  shown: Seen[];
}

export function tally(habit: Habit, pairs: Pair[]): Tally {
  const offered: Seen[] = [];
  for (const pair of pairs) {
    const sighting = sight(habit, pair);
    if (sighting) offered.push(Object.assign(sighting, { pair }));
  }
  return { habit, offered, shown: offered.filter((seen) => seen.followed) };
}

export function frequencyOf({ offered, shown }: Tally): number {
  return shown.length / Math.max(1, offered.length);
}

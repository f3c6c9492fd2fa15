import type { Example } from "../finding.ts";
import type { Habit, Sighting } from "./habit.ts";
import { sightFeature } from "./habits/features.ts";
import { sightLength } from "./habits/length.ts";
import { sightAdd, sightDrop, sightReplace } from "./habits/phrases.ts";
import { sightFormula } from "./habits/salutations.ts";
import { sightCut, sightFirstLine, sightRewrite } from "./habits/sentences.ts";
import { sightEnding, sightImperative, sightRegister, sightSpelling } from "./habits/word-forms.ts";
import { type Pair, toPair } from "./pair.ts";

export type Outcome = "followed" | "ignored" | "not_offered";

/** Whether the person who edited one draft followed a habit. Every count that the miner reports is a sum of these. */
export function observe(habit: Habit, example: Example): Outcome {
  const sighting = sight(habit, toPair(example));
  if (!sighting) return "not_offered";
  return sighting.followed ? "followed" : "ignored";
}

/** Whether a text on its own goes against a habit. Undefined where only an edit can show that, as with length. */
export function breaks(habit: Habit, text: string): boolean | undefined {
  const needsAnEdit = habit.kind === "length" || (habit.kind === "feature" && !habit.from);
  return needsAnEdit ? undefined : observe(habit, { id: "", draft: text, final: text }) !== "not_offered";
}

/** A habit in one draft with its evidence, or nothing if the draft gave no occasion for it. */
export function sight(habit: Habit, pair: Pair): Sighting | undefined {
  switch (habit.kind) {
    case "first_line":
      return sightFirstLine(habit, pair);
    case "cut":
      return sightCut(habit, pair);
    case "rewrite":
      return sightRewrite(habit, pair);
    case "register":
      return sightRegister(habit, pair);
    case "spelling":
      return sightSpelling(habit, pair);
    case "imperative":
      return sightImperative(habit, pair);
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

export function isMostly({ shown }: Pick<Tally, "shown">, holds: (seen: Seen) => boolean): boolean {
  return shown.filter(holds).length * 2 > shown.length;
}

export function cutsSentences(counted: Tally): boolean {
  const { kind } = counted.habit;
  return (
    kind === "cut" ||
    kind === "first_line" ||
    (kind === "drop" && isMostly(counted, ({ sentences }) => sentences.length > 0))
  );
}

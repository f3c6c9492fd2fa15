import { MIN_OCCURRENCES } from "../finding.ts";
import { type Habit, keyOf } from "./habit.ts";
import { proposeEndings } from "./habits/endings.ts";
import { FEATURE_HABITS } from "./habits/features.ts";
import { proposeFormulas } from "./habits/formulas.ts";
import { LENGTH_HABITS } from "./habits/length.ts";
import { proposeReplacements } from "./habits/replacements.ts";
import { repeatedRuns } from "./habits/runs.ts";
import type { Pair } from "./pair.ts";

/** Every habit that is worth counting. Of two that fit equally well, the earlier is the better rule. */
export function propose(pairs: Pair[]): Habit[] {
  const phrases: Habit[] = [
    ...proposeReplacements(pairs),
    ...repeatedRuns(pairs, "before", MIN_OCCURRENCES).map((phrase): Habit => ({ kind: "drop", phrase })),
    ...repeatedRuns(pairs, "after", MIN_OCCURRENCES).map((phrase): Habit => ({ kind: "add", phrase })),
  ];
  return [
    ...proposeFormulas(pairs),
    ...FEATURE_HABITS,
    ...proposeEndings(pairs),
    ...new Map(phrases.map((habit) => [keyOf(habit), habit])).values(),
    ...LENGTH_HABITS,
  ];
}

import { MIN_OCCURRENCES } from "../finding.ts";
import { type Habit, keyOf } from "./habit.ts";
import { proposeCuts } from "./habits/cuts.ts";
import { proposeEndings } from "./habits/endings.ts";
import { FEATURE_HABITS } from "./habits/features.ts";
import { proposeFormulas } from "./habits/formulas.ts";
import { LENGTH_HABITS } from "./habits/length.ts";
import { proposeReplacements } from "./habits/replacements.ts";
import { proposeRewrites } from "./habits/rewrites.ts";
import { repeatedRuns } from "./habits/runs.ts";
import type { Pair } from "./pair.ts";

const ENGLISH_HABITS: Habit[] = [
  { kind: "imperative" },
  { kind: "spelling", to: "british" },
  { kind: "spelling", to: "american" },
];

/** Every habit that is worth counting. Of two that fit equally well, the earlier is the better rule. */
export function propose(pairs: Pair[], isEnglish: boolean): Habit[] {
  const phrases: Habit[] = [
    ...proposeCuts(pairs),
    ...proposeReplacements(pairs),
    ...repeatedRuns(pairs, "before", MIN_OCCURRENCES).map((phrase): Habit => ({ kind: "drop", phrase })),
    ...repeatedRuns(pairs, "after", MIN_OCCURRENCES).map((phrase): Habit => ({ kind: "add", phrase })),
  ];
  return [
    ...proposeFormulas(pairs),
    ...FEATURE_HABITS,
    ...proposeRewrites(pairs),
    ...(isEnglish ? ENGLISH_HABITS : proposeEndings(pairs)),
    ...Map.groupBy(phrases, keyOf)
      .values()
      .map(([habit]) => habit as Habit),
    ...LENGTH_HABITS,
  ];
}

// Tests whether a person made a habit's edit between a draft and its final, and tallies the results over many such
// pairs. habit-schema.ts describes each kind of habit.

import type { DraftPair } from "../finding.ts";
import type { Habit, HabitMatch } from "./habit.ts";
import { matchFeature } from "./habits/features.ts";
import { matchLength } from "./habits/length.ts";
import { matchAdd, matchPhraseDeletion, matchReplace } from "./habits/phrases.ts";
import { matchSalutation } from "./habits/salutations.ts";
import { matchKeepOnlyFirstLine, matchRewrite, matchSentenceDeletion } from "./habits/sentences.ts";
import { matchEnding, matchImperative, matchRegister, matchSpelling } from "./habits/word-forms.ts";
import { type AlignedPair, alignPair } from "./pair.ts";

export type HabitOutcome = "followed" | "ignored" | "not_applicable";

/**
 * Whether the person who edited a draft made the habit's edit (`followed`), or could have and did not (`ignored`).
 * Every count that the miner reports is a sum of these outcomes.
 */
export function observeHabit(habit: Habit, draftPair: DraftPair): HabitOutcome {
  const match = matchHabit(habit, alignPair(draftPair));
  if (!match) return "not_applicable";
  return match.followed ? "followed" : "ignored";
}

/** Whether a text violates a habit's rule. Undefined if the text alone cannot show that, as with length. */
export function violatesRule(habit: Habit, text: string): boolean | undefined {
  // A `feature` habit without `from` adds something, such as emoji, so it applies to any draft.
  const needsFinal = habit.kind === "length" || (habit.kind === "feature" && !habit.from);
  // A text violates the rule if the habit applies to it, since a person would then have to edit it. The text is passed
  // as its own final, because only the draft decides whether a habit applies.
  return needsFinal ? undefined : observeHabit(habit, { id: "", draft: text, final: text }) !== "not_applicable";
}

/** Tests a habit on one pair. Undefined if the habit does not apply to the draft. */
function matchHabit(habit: Habit, pair: AlignedPair): HabitMatch | undefined {
  switch (habit.kind) {
    case "first_line":
      return matchKeepOnlyFirstLine(habit, pair);
    case "cut":
      return matchSentenceDeletion(habit, pair);
    case "rewrite":
      return matchRewrite(habit, pair);
    case "register":
      return matchRegister(habit, pair);
    case "spelling":
      return matchSpelling(habit, pair);
    case "imperative":
      return matchImperative(habit, pair);
    case "replace":
      return matchReplace(habit, pair);
    case "drop":
      return matchPhraseDeletion(habit, pair);
    case "add":
      return matchAdd(habit, pair);
    case "ending":
      return matchEnding(habit, pair);
    case "feature":
      return matchFeature(habit, pair);
    case "greeting":
    case "sign_off":
      return matchSalutation(habit, pair);
    case "length":
      return matchLength(habit, pair);
  }
}

/** The result of testing a habit on a pair that it applies to, together with that pair. */
export interface PairMatch extends HabitMatch {
  pair: AlignedPair;
}

/** The results of testing one habit on many pairs. */
export interface Tally {
  habit: Habit;
  /** One result for each draft that the habit applies to. */
  applicable: PairMatch[];
  /** The subset of `applicable` in which the person made the habit's edit. */
  supporting: PairMatch[];
}

export function tallyHabit(habit: Habit, pairs: AlignedPair[]): Tally {
  const applicable: PairMatch[] = [];
  for (const pair of pairs) {
    const match = matchHabit(habit, pair);
    if (match) applicable.push(Object.assign(match, { pair }));
  }
  return { habit, applicable, supporting: applicable.filter((match) => match.followed) };
}

export function frequencyOf({ applicable, supporting }: Tally): number {
  return supporting.length / Math.max(1, applicable.length);
}

/** Whether the predicate holds for more than half of the drafts in which the person made the habit's edit. */
export function holdsForMostEdits(
  { supporting }: Pick<Tally, "supporting">,
  predicate: (match: PairMatch) => boolean,
): boolean {
  return supporting.filter(predicate).length * 2 > supporting.length;
}

/**
 * Whether a habit deletes whole sentences. `cut` and `first_line` habits do by definition. A `drop` habit deletes a
 * phrase, so it counts only if that phrase is usually a whole sentence.
 */
export function deletesSentences(tally: Tally): boolean {
  const { kind } = tally.habit;
  return (
    kind === "cut" ||
    kind === "first_line" ||
    (kind === "drop" && holdsForMostEdits(tally, ({ sentences }) => sentences.length > 0))
  );
}

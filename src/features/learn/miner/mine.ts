// The miner finds recurring edits without a model. It generates candidate habits, counts each over all drafts, keeps
// those that are frequent and statistically significant, and removes duplicates.
// habit-schema.ts lists the kinds of habit. A `cut` habit deletes whole sentences, and a `drop` habit deletes a phrase.

import { detectLanguage } from "../../../lib/text/language.ts";
import { MIN_OCCURRENCES, MIN_SAFE_FREQUENCY_PERCENT } from "../../../skills/gate.ts";
import type { DraftPair, Finding } from "../finding.ts";
import { basisOf, meaningDependsOnNearbyText } from "./classify.ts";
import { deduplicate } from "./deduplicate.ts";
import { type Habit, habitKey } from "./habit.ts";
import { FEATURE_HABITS } from "./habits/features.ts";
import { LENGTH_HABITS } from "./habits/length.ts";
import { recurringChangedPhrases, replacementCandidates } from "./habits/phrase-candidates.ts";
import { salutationCandidates } from "./habits/salutations.ts";
import { rewriteCandidates, wholeSentenceCandidates } from "./habits/sentences.ts";
import { endingCandidates } from "./habits/word-forms.ts";
import { deletesSentences, frequencyOf, holdsForMostEdits, type PairMatch, type Tally, tallyHabit } from "./observe.ts";
import { type AlignedPair, alignPair } from "./pair.ts";
import { estimateBackground, isSignificant } from "./significance.ts";
import { isPunctuation, isStopWord, splitPhrase } from "./tokens.ts";
import { describeHabit } from "./wording/describe.ts";

/**
 * A habit's frequency is the share of the drafts it applies to in which people made its edit. Below this minimum,
 * people usually do not make the edit, so a rule that requires it would be wrong.
 */
const MIN_FREQUENCY = 1 / 3;
/**
 * The minimum frequency for habits whose edits often happen by accident: `cut` habits, and habits whose edits are
 * mostly part of larger rewrites. It does not apply to `replace` habits.
 */
const STRICT_MIN_FREQUENCY = 0.6;
const HIGH_FREQUENCY = MIN_SAFE_FREQUENCY_PERCENT / 100;
/** Habits below `HIGH_FREQUENCY` need a person's review, so only the best few are reported. */
const MAX_LOW_FREQUENCY_FINDINGS = 5;
/**
 * Limits the habits that delete sentences identified only by their wording or position, which also need review. Habits
 * that delete a known type of sentence, such as apologies, do not count.
 */
const MAX_SENTENCE_DELETION_FINDINGS = 4;
const MAX_FINDINGS = 20;
/** "Delete sentences that mention X" is only a guess at what people dislike, so it needs a high frequency. */
const MIN_FREQUENCY_OF_MENTION_HABITS = 0.8;
/** The language is detected from this many characters of each final. */
const LANGUAGE_SAMPLE_LENGTH = 300;

const ENGLISH_HABITS: Habit[] = [
  { kind: "imperative" },
  { kind: "spelling", to: "british" },
  { kind: "spelling", to: "american" },
];

export interface MinedFinding extends Finding {
  /** Unlike a model's finding, a mined finding always has a habit that code can test on any draft. */
  habit: Habit;
}

/**
 * Finds the habits in a set of edits. Habits that affect larger units of text, such as whole sentences, come first.
 * Their rules are worded in Korean if `language` is "ko", and otherwise in English.
 */
export function mine(draftPairs: DraftPair[], language: string): MinedFinding[] {
  const pairs = draftPairs.map(alignPair);
  const isEnglish =
    detectLanguage(draftPairs.map(({ final }) => final.slice(0, LANGUAGE_SAMPLE_LENGTH)).join("\n")) === "en";
  const backgroundRates = estimateBackground(pairs);
  const significant = candidateHabits(pairs, isEnglish)
    .map((habit) => tallyHabit(habit, pairs))
    .filter((tally) => isFrequent(tally) && !isSideEffect(tally) && isSignificant(tally, pairs, backgroundRates));
  const distinct = deduplicate(significant, pairs, isEnglish);
  const lowFrequency = distinct.filter((tally) => frequencyOf(tally) < HIGH_FREQUENCY);
  const sentenceDeletions = distinct.filter(
    (tally) => deletesSentences(tally) && !habitKey(tally.habit).startsWith("cut:type"),
  );
  const overLimit = new Set([
    ...lowFrequency.slice(MAX_LOW_FREQUENCY_FINDINGS),
    ...sentenceDeletions.slice(MAX_SENTENCE_DELETION_FINDINGS),
  ]);
  return distinct
    .filter((tally) => !overLimit.has(tally))
    .slice(0, MAX_FINDINGS)
    .map((tally) => toFinding(tally, language));
}

function isFrequent(tally: Tally): boolean {
  const { habit, supporting } = tally;
  const isMostlyInRewrites =
    habit.kind !== "replace" &&
    supporting.filter(({ isStandaloneEdit }) => isStandaloneEdit).length * 2 < supporting.length;
  const minFrequency = isMostlyInRewrites || habit.kind === "cut" ? STRICT_MIN_FREQUENCY : MIN_FREQUENCY;
  const isMentionHabit = habit.kind === "cut" && habit.by === "mention";
  return (
    supporting.length >= MIN_OCCURRENCES &&
    frequencyOf(tally) >= (isMentionHabit ? MIN_FREQUENCY_OF_MENTION_HABITS : minFrequency)
  );
}

/**
 * Whether a habit is just a by-product of other edits. For example, removing "!" is already covered by the built-in
 * habit about exclamation marks, and a stop word such as "the" disappears only because the words around it were
 * removed.
 */
function isSideEffect(tally: Tally): boolean {
  const { habit } = tally;
  if (["drop:!", "replace:!>."].includes(habitKey(habit))) return true;
  // Splitting, joining or repunctuating the same one or two boilerplate sentences is not a general habit.
  if ((habit.kind === "length" && habit.of === "sentences") || habitKey(habit) === "drop:,")
    return new Set(tally.supporting.map(longestEditedSentence)).size < MIN_OCCURRENCES;
  if (habit.kind !== "drop" || holdsForMostEdits(tally, ({ isStandaloneEdit }) => isStandaloneEdit)) return false;
  // Removing punctuation is a side effect if it is always part of the same few deleted phrases.
  const hasFewDistinctDeletions =
    new Set(tally.supporting.map(({ pair, removed }) => pair.draft.text.slice(...(removed[0] ?? [])))).size <
    MIN_OCCURRENCES;
  return isPunctuation(habit.phrase) ? hasFewDistinctDeletions : splitPhrase(habit.phrase).every(isStopWord);
}

/** The longest of the draft's sentences that the final still has, but in a changed form. */
function longestEditedSentence({ pair }: PairMatch): string {
  const edited = pair.outline.draft.sentences.filter(({ phrase, counterparts }) =>
    counterparts.some((other) => other.phrase !== phrase),
  );
  return edited.map(({ phrase }) => phrase).sort((a, b) => b.length - a.length)[0] ?? "";
}

/**
 * Counts how many of these draft pairs show a known habit, without a significance test. Undefined if no draft shows it.
 */
export function measureHabit(habit: Habit, draftPairs: DraftPair[], language: string): Finding | undefined {
  const tally = tallyHabit(habit, draftPairs.map(alignPair));
  return tally.supporting.length > 0 ? toFinding(tally, language) : undefined;
}

function toFinding(tally: Tally, language: string): MinedFinding {
  const { habit, applicable, supporting } = tally;
  const edits = supporting.map(({ pair, edit }) => ({ draft_id: pair.id, ...edit }));
  return {
    key: habitKey(habit),
    found_by: "miner",
    // The basis `quoted` means that code cannot verify that following the rule keeps a text's meaning.
    basis: holdsForMostEdits(tally, (match) => meaningDependsOnNearbyText(habit, match))
      ? "quoted"
      : basisOf(habit, edits),
    ...describeHabit(tally, language),
    applies: applicable.length,
    followed: supporting.length,
    applicable_ids: applicable.map(({ pair }) => pair.id),
    draft_ids: supporting.map(({ pair }) => pair.id),
    edits,
    habit,
  };
}

/** All candidate habits. Order matters: if two score equally, the earlier one wins. */
function candidateHabits(pairs: AlignedPair[], isEnglish: boolean): Habit[] {
  const phraseHabits: Habit[] = [
    ...wholeSentenceCandidates(pairs),
    ...replacementCandidates(pairs),
    ...recurringChangedPhrases(pairs, "before").map((phrase): Habit => ({ kind: "drop", phrase })),
    ...recurringChangedPhrases(pairs, "after").map((phrase): Habit => ({ kind: "add", phrase })),
  ];
  return [
    ...salutationCandidates(pairs),
    ...FEATURE_HABITS,
    ...rewriteCandidates(pairs),
    ...(isEnglish ? ENGLISH_HABITS : endingCandidates(pairs)),
    ...Map.groupBy(phraseHabits, habitKey)
      .values()
      .map(([habit]) => habit as Habit),
    ...LENGTH_HABITS,
  ];
}

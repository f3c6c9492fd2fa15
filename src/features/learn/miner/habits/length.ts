// Tests habits of making a text, or its sentences, shorter or longer. A habit is "followed" in a draft if the person
// made its edit.

import { sum } from "../../../../lib/stats/summary.ts";
import { followedMatch, type Habit, type HabitMatch, type HabitOf, notFollowedMatch } from "../habit.ts";
import { isUnmatched, type Sentence } from "../outline.ts";
import { type AlignedPair, memoize } from "../pair.ts";
import { isWord, type Tokens } from "../tokens.ts";
import { sentenceTypesOf } from "./sentence-types.ts";

export interface TextSize {
  words: number;
  sentences: number;
}

/** Length habits do not apply to a draft of this many words or fewer. */
const MAX_IGNORED_DRAFT_WORDS = 3;
/** A text counts as shorter or longer only if its length changed by at least this many words. */
const MIN_WORD_DIFFERENCE = 3;
/**
 * If the word count grows by this factor or more, the extra sentences are probably new content and not the result of
 * splitting.
 */
const MAX_GROWTH_FROM_SPLITTING = 1.25;

/**
 * The candidate habits. The length must change by at least `factor`: the longer length divided by the shorter. A small
 * change needs many drafts to be significant and a large change needs few, so text length has a candidate for each.
 */
export const LENGTH_HABITS: Habit[] = (["shorter", "longer"] as const).flatMap((direction): Habit[] => [
  { kind: "length", of: "text", direction, factor: 1.12 },
  { kind: "length", of: "text", direction, factor: 1.4 },
  { kind: "length", of: "sentences", direction, factor: 1.4 },
]);

/** The edits to one draft that other habits already explain. */
export interface ExplainedEdits {
  sentences: Set<Sentence>;
  /** Masks over the characters of `AlignedPair.draft` and `AlignedPair.final`, with 1 where an edit is explained. */
  removed: Uint8Array;
  added: Uint8Array;
}

export function matchLength(habit: HabitOf<"length">, pair: AlignedPair): HabitMatch | undefined {
  const [before, after] = sizesOf(habit, pair);
  if (before.words <= MAX_IGNORED_DRAFT_WORDS) return undefined;
  return showsLengthChange(habit, before, after) ? followedMatch({}) : notFollowedMatch();
}

/** Whether the length changed in the habit's direction, by at least the habit's factor. */
export function showsLengthChange(
  { of, direction, factor }: HabitOf<"length">,
  before: TextSize,
  after: TextSize,
): boolean {
  // `long` is the version that the habit expects to be longer, or to have longer (and so fewer) sentences.
  const [long, short] = direction === "shorter" ? [before, after] : [after, before];
  if (of === "text") return long.words >= short.words * factor && long.words - short.words >= MIN_WORD_DIFFERENCE;
  // Deleting text also changes the mean sentence length, so require that sentences were actually split or joined.
  const isSplitOrJoined = short.sentences > long.sentences && short.words < long.words * MAX_GROWTH_FROM_SPLITTING;
  return isSplitOrJoined && long.words / long.sentences >= (short.words / short.sentences) * factor;
}

/**
 * The sizes of a draft and its final. The sizes exclude changed greetings and sign-offs, added or deleted sentences of
 * a known type (such as apologies), and edits that other habits explain.
 */
export function sizesOf(
  { of }: HabitOf<"length">,
  pair: AlignedPair,
  explained?: ExplainedEdits,
): [before: TextSize, after: TextSize] {
  const sizeOf = (side: "draft" | "final", excluded: Uint8Array | undefined): TextSize => {
    // `pair[side]` has only the sentences that both texts share. The unmatched ones were added or deleted whole.
    const sharedSize = excluded ? sizeWithout(pair[side], excluded) : cachedSize(pair[side]);
    const unmatchedSentences = pair.outline[side].sentences.filter(
      (sentence) =>
        of === "text" &&
        isUnmatched(sentence) &&
        sentenceTypesOf(sentence).length === 0 &&
        !explained?.sentences.has(sentence),
    );
    return { ...sharedSize, words: sharedSize.words + sum(unmatchedSentences.map(({ words }) => words)) };
  };
  return [sizeOf("draft", explained?.removed), sizeOf("final", explained?.added)];
}

const cachedSize = memoize((tokens: Tokens): TextSize => sizeWithout(tokens));

/** The size of a text without the excluded characters. */
function sizeWithout({ normalised, starts, startsSentence }: Tokens, excluded?: Uint8Array): TextSize {
  const size = { words: 0, sentences: 0 };
  const isExcluded = (index: number): boolean => excluded?.[starts[index] ?? -1] === 1;
  let isNewSentence = false;
  normalised.forEach((token, index) => {
    // Do not count a sentence that starts only because another habit inserted a full stop.
    isNewSentence ||= startsSentence[index] === true && !(isExcluded(index - 1) && !isExcluded(index - 2));
    if (!isWord(token) || isExcluded(index)) return;
    size.words++;
    if (isNewSentence) size.sentences++;
    isNewSentence = false;
  });
  return size;
}

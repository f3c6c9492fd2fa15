// Tests a draft and its final for the habits of replacing, deleting (`drop`) and adding a phrase. A habit is "followed"
// if the person made its edit, and a test returns undefined if the habit does not apply to the draft. A change is one
// hunk of the token diff. An edit is "standalone" if the text around it is unchanged.

import type { Gap } from "../../../../lib/diff/align.ts";
import { followedMatch, type HabitMatch, type HabitOf, notFollowedMatch } from "../habit.ts";
import { type AlignedPair, findPhrase, memoize, type TokenChange } from "../pair.ts";
import { coversWholeSentences, isPunctuation, type Span, spanAt, splitPhrase, type Tokens, textAt } from "../tokens.ts";
import { isInUnmatchedSentence, matchPhraseAsSentence } from "./sentences.ts";

/** The final is searched for the new phrase at these token offsets from its expected position, nearest first. */
const SEARCH_OFFSETS = [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6];
/** In a very long draft, only this many occurrences of a phrase are checked. */
const MAX_CHECKED_OCCURRENCES = 200;
/** If at most this many tokens took the place of a deleted phrase, the reported edit shows them. */
const MAX_SUBSTITUTE_TOKENS = 3;

const replacementTokensOf = memoize(({ from, to }: HabitOf<"replace">): [string[], string[]] => [
  splitPhrase(from),
  splitPhrase(to),
]);
const phraseTokensOf = memoize(({ phrase }: HabitOf<"drop" | "add">): string[] => splitPhrase(phrase));

/** The habit counts as followed if at least half of the phrase's occurrences were replaced. */
export function matchReplace(habit: HabitOf<"replace">, pair: AlignedPair): HabitMatch | undefined {
  const { draft, final } = pair;
  const [oldTokens, newTokens] = replacementTokensOf(habit);
  const allPositions = unreplacedPositions(draft, oldTokens, newTokens);
  if (allPositions.length === 0) return undefined;
  if (unreplacedPositions(final, oldTokens, newTokens).length * 2 > allPositions.length)
    return notFollowedMatch(allPositions.length);

  const positions = allPositions.slice(0, MAX_CHECKED_OCCURRENCES);
  const unusedReplacementPositions = new Set(findPhrase(final, newTokens));
  const replaced = positions.flatMap((index) => {
    const change = enclosingChange(pair, index, index + oldTokens.length);
    if (!change) return [];
    // The new phrase should be about as far from the start of the change, or from its end, as the old phrase was.
    const expectedStarts = [
      change.newFrom + index - change.from,
      change.newTo - (change.to - index - oldTokens.length) - newTokens.length,
    ];
    const newIndex = SEARCH_OFFSETS.flatMap((shift) => expectedStarts.map((start) => start + shift)).find(
      (start) =>
        start >= change.newFrom && start + newTokens.length <= change.newTo && unusedReplacementPositions.delete(start),
    );
    const isWholeChange =
      change.to - change.from === oldTokens.length && change.newTo - change.newFrom === newTokens.length;
    // A punctuation change is not a standalone edit if the word before it changed too.
    const isStandaloneEdit = isWholeChange && !(oldTokens.every(isPunctuation) && pair.removedBy[index - 1]);
    return newIndex === undefined ? [] : [{ index, newIndex, isStandaloneEdit }];
  });
  const first = replaced.find(({ isStandaloneEdit }) => isStandaloneEdit) ?? replaced[0];
  if (!first || replaced.length * 2 < positions.length) return notFollowedMatch(positions.length);
  return followedMatch({
    occurrences: positions.length,
    isStandaloneEdit: first.isStandaloneEdit,
    removed: replaced.flatMap(({ index }) => changedSpans(draft, pair.removedBy, index, oldTokens.length)),
    added: replaced.flatMap(({ newIndex }) => changedSpans(final, pair.addedBy, newIndex, newTokens.length)),
    edit: {
      before: textAt(draft, first.index, first.index + oldTokens.length),
      after: textAt(final, first.newIndex, first.newIndex + newTokens.length),
    },
    position: positionInSentence(draft, first.index, oldTokens.length),
  });
}

/** The habit counts as followed if at least half of the phrase's occurrences are gone, whatever replaced them. */
export function matchPhraseDeletion(habit: HabitOf<"drop">, pair: AlignedPair): HabitMatch | undefined {
  const phraseTokens = phraseTokensOf(habit);
  const positions = findPhrase(pair.draft, phraseTokens);
  if (positions.length === 0) return matchPhraseAsSentence(habit, pair);
  if (findPhrase(pair.final, phraseTokens).length * 2 > positions.length) return notFollowedMatch(positions.length);
  const removedPositions = positions
    .slice(0, MAX_CHECKED_OCCURRENCES)
    .filter((index) => pair.removedBy.slice(index, index + phraseTokens.length).some(Boolean));
  const isStandaloneDeletion = (index: number): boolean =>
    pair.removedBy[index]?.before === habit.phrase && pair.removedBy[index].after === "";
  const first = removedPositions.find(isStandaloneDeletion) ?? removedPositions[0];
  if (first === undefined) return notFollowedMatch(positions.length);
  const changes = changesAt(pair.removedBy, removedPositions, phraseTokens.length);
  // If a few words replaced the phrase, report them, so that the person who reviews the proposal sees them.
  const substitute = changes.find(
    ({ from, before, newFrom, newTo }) =>
      from === first && before === habit.phrase && newTo - newFrom <= MAX_SUBSTITUTE_TOKENS,
  );
  return followedMatch({
    occurrences: positions.length,
    isStandaloneEdit: isStandaloneDeletion(first),
    removed: changes.map((change) => spanAt(pair.draft, change.from, change.to)),
    added: changes.map((change) => spanAt(pair.final, change.newFrom, change.newTo)),
    edit: {
      before: textAt(pair.draft, first, first + phraseTokens.length),
      after: substitute ? textAt(pair.final, substitute.newFrom, substitute.newTo) : "",
    },
    position: positionInSentence(pair.draft, first, phraseTokens.length),
  });
}

/** The habit applies to every draft that lacks the phrase. */
export function matchAdd(habit: HabitOf<"add">, pair: AlignedPair): HabitMatch | undefined {
  const phraseTokens = phraseTokensOf(habit);
  // An unmatched sentence is one of the draft's sentences that the final lacks.
  if (findPhrase(pair.draft, phraseTokens).length > 0 || isInUnmatchedSentence(pair.outline.draft, habit.phrase))
    return undefined;
  const positions = findPhrase(pair.final, phraseTokens);
  const [first] = positions;
  if (first === undefined) return matchPhraseAsSentence(habit, pair) ?? notFollowedMatch();
  const changes = changesAt(pair.addedBy, positions.slice(0, MAX_CHECKED_OCCURRENCES), phraseTokens.length);
  return followedMatch({
    isStandaloneEdit: changes.some((change) => change.after === habit.phrase && change.before === ""),
    added: changes.map((change) => spanAt(pair.final, change.newFrom, change.newTo)),
    edit: { before: "", after: textAt(pair.final, first, first + phraseTokens.length) },
    position: positionInSentence(pair.final, first, phraseTokens.length),
  });
}

/**
 * The positions of the old phrase, except where it is already part of the new phrase, as "refundable" is part of "not
 * refundable".
 */
function unreplacedPositions(tokens: Tokens, oldTokens: string[], newTokens: string[]): number[] {
  const positions = findPhrase(tokens, oldTokens);
  if (positions.length === 0 || newTokens.length <= oldTokens.length) return positions;
  const offsets = [...newTokens.keys()].filter((offset) =>
    oldTokens.every((token, k) => newTokens[offset + k] === token),
  );
  const positionsInsideReplacement = new Set(
    findPhrase(tokens, newTokens).flatMap((index) => offsets.map((offset) => index + offset)),
  );
  return positions.filter((index) => !positionsInsideReplacement.has(index));
}

/** The changes that only add tokens, by their position in the draft. */
const insertionsIn = memoize(
  ({ changes }: AlignedPair) =>
    new Map(changes.filter((change) => change.before === "").map((change) => [change.from, change])),
);

/**
 * Widens a token range of the draft to cover the changes that it touches. Returns the widened range (`from`, `to`) and
 * the corresponding range of the final (`newFrom`, `newTo`), or undefined if the range touches no change.
 */
function enclosingChange(pair: AlignedPair, from: number, to: number): Gap | undefined {
  const changes = pair.removedBy.slice(from, to).filter((change) => change !== undefined);
  const insertions = insertionsIn(pair);
  for (let index = from; index <= to; index++) {
    const insertion = insertions.get(index);
    // An insertion at either end of the range counts only if the range's token at that end was not removed.
    const countsAsTouching = (index > from && index < to) || !pair.removedBy[index === from ? from : to - 1];
    if (insertion && countsAsTouching) changes.push(insertion);
  }
  changes.sort((a, b) => a.from - b.from);
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last) return undefined;
  const [leading, trailing] = [Math.max(0, first.from - from), Math.max(0, to - last.to)];
  return {
    from: first.from - leading,
    to: last.to + trailing,
    newFrom: first.newFrom - leading,
    newTo: last.newTo + trailing,
  };
}

/** The spans of a phrase's changed tokens. Its unchanged tokens are left out, since they are not part of the edit. */
function changedSpans(
  tokens: Tokens,
  changeByToken: (TokenChange | undefined)[],
  index: number,
  length: number,
): Span[] {
  return changeByToken
    .slice(index, index + length)
    .flatMap((change, k) => (change ? [spanAt(tokens, index + k, index + k + 1)] : []));
}

function changesAt(changeByToken: (TokenChange | undefined)[], positions: number[], length: number): TokenChange[] {
  return [...new Set(positions.flatMap((index) => changeByToken.slice(index, index + length)))].filter(
    (change) => change !== undefined,
  );
}

function positionInSentence(tokens: Tokens, index: number, length: number): HabitMatch["position"] {
  if (coversWholeSentences(tokens, index, index + length)) return "sentence";
  return tokens.startsSentence[index] ? "opening" : undefined;
}

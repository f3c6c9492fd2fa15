// Finds and tests habits that change many different words in the same way: British or American spelling, the
// imperative, word endings, and register (level of formality). A habit is "followed" in a draft if the person made its
// edit, and a test returns undefined if the habit does not apply to the draft.

import { commonPrefixLength } from "../../../../lib/text/strings.ts";
import { MIN_OCCURRENCES } from "../../../../skills/gate.ts";
import { dialectOf, keepsMeaning } from "../equivalents.ts";
import { followedMatch, type Habit, type HabitMatch, type HabitOf, notFollowedMatch } from "../habit.ts";
import { type AlignedPair, groupsRecurringAcrossPairs, memoize, type TokenChange } from "../pair.ts";
import { spanAt, type Tokens, textAt } from "../tokens.ts";
import { matchPhraseDeletion, matchReplace } from "./phrases.ts";

/** If a word was changed within a longer rewrite, this many tokens of the rewrite are searched for its new form. */
const MAX_SEARCH_TOKENS = 20;
/** A commit message's subject line may have a prefix such as "fix(api): " before its verb. */
const COMMIT_SUBJECT_PREFIX = /^(?:[\w-]+(?:\([^)\n]*\))?!?: |\[[^\]\n]*\] )?/;
const PREFIX_SEARCH_LENGTH = 100;

const MAX_ENDING_LENGTH = 7;
const MAX_ENDING_CANDIDATES = 30;
const ALPHABETIC = /^[\p{L}\p{M}]{2,40}$/u;
const HANGUL = /^[가-힣]/;

/**
 * Tests a habit that applies to the draft's words at these token positions. It counts as followed if at least half of
 * them changed to a form that `isNewForm` accepts.
 */
function matchWordFormChanges(
  pair: AlignedPair,
  positions: number[],
  isNewForm: (word: string, newWord: string) => boolean,
): HabitMatch | undefined {
  const { draft, final } = pair;
  if (positions.length === 0) return undefined;
  const changed = positions.flatMap((index) => {
    const change = pair.removedBy[index];
    if (!change) return [];
    const addedTokens = final.normalised.slice(
      change.newFrom,
      Math.min(change.newTo, change.newFrom + MAX_SEARCH_TOKENS),
    );
    const offset = addedTokens.findIndex((newWord) => isNewForm(draft.normalised[index] as string, newWord));
    return offset < 0 ? [] : [{ index, newIndex: change.newFrom + offset }];
  });
  const [first] = changed;
  if (!first || changed.length * 2 < positions.length) return notFollowedMatch(positions.length);
  return followedMatch({
    occurrences: positions.length,
    isStandaloneEdit: true,
    removed: changed.map(({ index }) => spanAt(draft, index, index + 1)),
    added: changed.map(({ newIndex }) => spanAt(final, newIndex, newIndex + 1)),
    edit: {
      before: textAt(draft, first.index, first.index + 1),
      after: textAt(final, first.newIndex, first.newIndex + 1),
    },
  });
}

const positionsByDialect = memoize(({ normalised }: Tokens) =>
  Map.groupBy(normalised.keys(), (index) => dialectOf(normalised[index] as string)),
);

export function matchSpelling({ to }: HabitOf<"spelling">, pair: AlignedPair): HabitMatch | undefined {
  const positions = positionsByDialect(pair.draft).get(to === "british" ? "american" : "british") ?? [];
  return matchWordFormChanges(
    pair,
    positions,
    (before, after) => dialectOf(after) === to && keepsMeaning({ before, after }),
  );
}

/**
 * Tests the habit of putting the first line's verb in the imperative, as in changing "Added tests" to "Add tests". If
 * `undone` is set, the habit is the opposite edit.
 */
export function matchImperative(
  { undone: isReversed }: HabitOf<"imperative">,
  pair: AlignedPair,
): HabitMatch | undefined {
  const { draft, outline } = pair;
  const firstSentence = outline.draft.sentences[0];
  if (outline.draft.greeting || !firstSentence || firstSentence.counterparts.length === 0) return undefined;
  const verbIndex = draft.starts.indexOf(
    COMMIT_SUBJECT_PREFIX.exec(draft.text.slice(0, PREFIX_SEARCH_LENGTH))?.[0].length ?? 0,
  );
  const isInflected = /^[a-z]{2,}(?:ed|s|ing)$/.test(draft.normalised[verbIndex] ?? "");
  const isBaseFormOf = (base: string, word: string): boolean =>
    base.length > 2 && new RegExp(`^${base.replace(/[ey]$/, "[eiy]?")}.?(?:e?d|e?s|ing)$`).test(word);
  const isAsciiWord = (token: string): boolean => /^[a-z]+$/.test(token);
  return matchWordFormChanges(
    pair,
    verbIndex >= 0 && isInflected !== Boolean(isReversed) ? [verbIndex] : [],
    (word, newWord) =>
      isAsciiWord(word) &&
      isAsciiWord(newWord) &&
      (isReversed ? isBaseFormOf(word, newWord) : isBaseFormOf(newWord, word)),
  );
}

/**
 * A `register` habit is a list of swaps, each of which replaces or deletes a phrase. It counts as followed if the
 * person made at least half of the swaps that apply to the draft.
 */
export function matchRegister({ swaps }: HabitOf<"register">, pair: AlignedPair): HabitMatch | undefined {
  const matches = swaps.flatMap(([from, to]) => {
    if (from === "") return [];
    return (
      (to
        ? matchReplace({ kind: "replace", from, to }, pair)
        : matchPhraseDeletion({ kind: "drop", phrase: from }, pair)) ?? []
    );
  });
  const followed = matches.filter((match) => match.followed);
  if (matches.length === 0) return undefined;
  if (!followed[0] || followed.length * 2 < matches.length) return notFollowedMatch(matches.length);
  const [removed, added] = [followed.flatMap(({ removed }) => removed), followed.flatMap(({ added }) => added)];
  return followedMatch({ ...followed[0], occurrences: matches.length, removed, added });
}

/** Candidate habits for each change of ending that occurs on several different words, such as Korean "-습니다" to "-음". */
export function endingCandidates(pairs: AlignedPair[]): Habit[] {
  return groupsRecurringAcrossPairs(pairs, MIN_OCCURRENCES, (pair) => pair.changes.flatMap(endingChangesOf))
    .filter((group) => new Set(group.map(({ word }) => word)).size >= MIN_OCCURRENCES)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_ENDING_CANDIDATES)
    .flatMap(([first]) => first?.habit ?? []);
}

/** The `ending` habits that could explain how the last word of a diff hunk changed, each with a key to group it by. */
function endingChangesOf({ before, after }: TokenChange): [string, { habit: Habit; word: string }][] {
  const [word, newWord] = [before, after].map((phrase) => phrase.slice(phrase.lastIndexOf(" ") + 1)) as [
    string,
    string,
  ];
  if (word === newWord || !ALPHABETIC.test(word) || !ALPHABETIC.test(newWord)) return [];
  const prefixLength = commonPrefixLength(word, newWord);
  // The ending is whatever follows the common prefix. Also try an ending that is one letter longer, since "-or" to
  // "-our" is a clearer rule than "-r" to "-ur".
  return [prefixLength - 1, prefixLength].flatMap((stemLength) => {
    const [from, to] = [word.slice(stemLength), newWord.slice(stemLength)];
    if (stemLength < minStemLength(word) || from === "" || Math.max(from.length, to.length) > MAX_ENDING_LENGTH)
      return [];
    return [[`${from}>${to}`, { habit: { kind: "ending", from, to }, word }]];
  });
}

/** The habit counts as followed if at least half of the words with the old ending took the new one. */
export function matchEnding({ from, to }: HabitOf<"ending">, pair: AlignedPair): HabitMatch | undefined {
  const { draft } = pair;
  const positions = (positionsByLastLetter(draft).get(from.slice(-1)) ?? []).filter((index) => {
    const word = draft.normalised[index] as string;
    const hasNewEnding = to.length > from.length && word.endsWith(to);
    return word.endsWith(from) && !hasNewEnding && word.length - from.length >= minStemLength(word);
  });
  return matchWordFormChanges(pair, positions, (word, newWord) => newWord === word.slice(0, -from.length) + to);
}

const minStemLength = (word: string): number => (HANGUL.test(word) ? 1 : 3);
const positionsByLastLetter = memoize(({ normalised }: Tokens) =>
  Map.groupBy(normalised.keys(), (index) => (normalised[index] as string).slice(-1)),
);

// Generates candidate habits that replace, delete (`drop`) or add a phrase, from the changes that recur across drafts.
// A change is one hunk of the token diff between a draft and its final.
// It replaces the draft's tokens [from, to) with the final's tokens [newFrom, newTo).

import { MIN_OCCURRENCES } from "../../../../skills/gate.ts";
import type { Habit } from "../habit.ts";
import { frequencyOf, tallyHabit } from "../observe.ts";
import {
  type AlignedPair,
  changeSize,
  countPairs,
  draftFrequencies,
  frequentPhrases,
  groupsRecurringAcrossPairs,
  type TokenChange,
  toChange,
} from "../pair.ts";
import {
  isParticle,
  isPunctuation,
  isStopWord,
  isWord,
  phraseAt,
  splitPhrase,
  type Tokens,
  trimRange,
} from "../tokens.ts";

/**
 * A changed phrase can be extended with a neighbouring word, as "30" is to "30 days". To avoid overfitting, the word
 * must be there in at least this share of the change's occurrences.
 */
const MIN_NEIGHBOUR_SHARE = 0.8;
/** A neighbouring word goes into the rule only if it raises the habit's frequency by more than this. */
const MIN_GAIN_FROM_NEIGHBOUR = 0.2;
// Nearby changes may be parts of one edit, so they are also tried as a single, joined change.
const MAX_JOINED_CHANGES = 6;
const MAX_TOKENS_BETWEEN_JOINED_CHANGES = 2;
const MAX_SHORT_INSERTION_TOKENS = 2;

const MAX_PHRASE_TOKENS = 40;
/** A change of more tokens than this is a rewrite, and is not evidence about the phrases in it. */
const MAX_CHANGE_TOKENS = 300;

/** To limit the running time, candidates are ranked in two ways, and only this many are kept from each ranking. */
const SHORTLIST_SIZE = 100;

interface ChangeInPair {
  pair: AlignedPair;
  change: TokenChange;
}

interface Ngram {
  pair: AlignedPair;
  tokens: Tokens;
  from: number;
  to: number;
  /** The end of the change that contains the n-gram. */
  changeEnd: number;
}

/**
 * Recurring replacements, each extended with the neighbouring words that it needs. For example, "30" is extended to "30
 * days", and "in order" to "in order to".
 */
export function replacementCandidates(pairs: AlignedPair[]): Habit[] {
  const groups = groupsRecurringAcrossPairs(pairs, MIN_OCCURRENCES, (pair) =>
    [...pair.changes, ...joinedChanges(pair)]
      .filter((change) => changeSize(change) <= MAX_PHRASE_TOKENS)
      .map((change): [string, ChangeInPair] => [`${change.before}\n${change.after}`, { pair, change }]),
  );
  const candidates = groups.map((group) => ({
    group,
    phrase: group[0]?.change.before ?? "",
    support: countPairs(group),
  }));
  return shortlist(candidates, pairs).flatMap(({ group }) => {
    const { before, after } = (group[0] as ChangeInPair).change;
    // A phrase cannot start with a Korean or Japanese particle, which is a suffix of the word before it.
    if (before === after || isParticle(before.split(" ")[0] as string)) return [];
    const isOnlyPunctuation = [before, after].flatMap(splitPhrase).every(isPunctuation);
    const [left, right] = isOnlyPunctuation ? [] : [usualNeighbour(group, -1), usualNeighbour(group, 1)];
    const habitWithNeighbours = (prefix = "", suffix = ""): Habit => {
      const [from = "", to = ""] = [before, after].map((phrase) => [prefix, phrase, suffix].filter(Boolean).join(" "));
      return to === "" ? { kind: "drop", phrase: from } : { kind: "replace", from, to };
    };
    const possibleExtensions = [
      right && habitWithNeighbours("", right),
      left && habitWithNeighbours(left),
      left && right && habitWithNeighbours(left, right),
    ];
    const extendedHabits = possibleExtensions.filter((habit) => typeof habit === "object");
    if (before === "") return isShortInsertion(after) ? pickShortestWithNearBestFrequency(extendedHabits, pairs) : [];
    const isNumber = /^\d\S*$/.test(before);
    // Include the preposition that completes a deleted phrase, as in "in order to".
    const needsPreposition = after === "" && splitPhrase(before).length === 2 && (right === "to" || right === "of");
    if (needsPreposition) return [habitWithNeighbours("", right)];
    // Include both words of a unit such as "business days".
    if (isNumber && /^(?:business|working|calendar)$/.test(right ?? ""))
      return [habitWithNeighbours("", `${right} ${usualNeighbour(group, 2) ?? ""}`.trim())];
    return pickShortestWithNearBestFrequency(
      isNumber && extendedHabits.length > 0 ? extendedHabits : [habitWithNeighbours(), ...extendedHabits],
      pairs,
    );
  });
}

/**
 * Inserting a word or two, such as "not", is treated as a replacement of the neighbouring word: "refundable" becomes
 * "not refundable". Longer insertions are `add` habits.
 */
const isShortInsertion = (phrase: string): boolean => splitPhrase(phrase).length <= MAX_SHORT_INSERTION_TOKENS;

/**
 * The first habit whose frequency is within `MIN_GAIN_FROM_NEIGHBOUR` of the highest. `candidates` must list the
 * shortest phrase first.
 */
function pickShortestWithNearBestFrequency(candidates: Habit[], pairs: AlignedPair[]): Habit[] {
  if (candidates.length < 2) return candidates;
  const frequencies = candidates.map((habit) => frequencyOf(tallyHabit(habit, pairs)));
  const bestFrequency = Math.max(...frequencies);
  return candidates
    .filter((_, index) => (frequencies[index] as number) >= bestFrequency - MIN_GAIN_FROM_NEIGHBOUR)
    .slice(0, 1);
}

/** The unchanged word that is nearly always at this offset from the change, within the same sentence. */
function usualNeighbour(group: ChangeInPair[], offset: -1 | 1 | 2): string | undefined {
  const words = group.map(({ pair: { draft, removedBy }, change }) => {
    const index = offset < 0 ? change.from - 1 : change.to + offset - 1;
    const token = draft.normalised[index] ?? "";
    return isWord(token) && !removedBy[index] && !draft.startsSentence[offset < 0 ? change.from : index]
      ? token
      : undefined;
  });
  return [...Map.groupBy(words, (word) => word)].find(
    ([, occurrences]) => occurrences.length >= MIN_NEIGHBOUR_SHARE * group.length,
  )?.[0];
}

/**
 * Joins changes that are a word or two apart, since they may be one edit, such as changing "thank you for reaching out"
 * to "thanks for writing". It does not join changes in different sentences, changes of punctuation, or two consecutive
 * changes that each replace one token with another.
 */
function joinedChanges(pair: AlignedPair): TokenChange[] {
  const replacesSingleToken = (change: TokenChange): boolean =>
    change.to - change.from === 1 && change.newTo - change.newFrom === 1;
  const hasWords = ({ before, after }: TokenChange): boolean => !isPunctuation(before || after);
  const joined: TokenChange[] = [];
  pair.changes.forEach((first, index) => {
    let previous = first;
    for (const next of pair.changes.slice(index + 1, index + MAX_JOINED_CHANGES)) {
      const isNear =
        next.from - previous.to <= MAX_TOKENS_BETWEEN_JOINED_CHANGES &&
        !pair.draft.startsSentence.slice(previous.to, next.from + 1).includes(true);
      if (
        !isNear ||
        !hasWords(previous) ||
        !hasWords(next) ||
        (replacesSingleToken(previous) && replacesSingleToken(next))
      )
        break;
      joined.push(toChange(pair, { from: first.from, to: next.to, newFrom: first.newFrom, newTo: next.newTo }));
      previous = next;
    }
  });
  return joined;
}

/**
 * The phrases that were removed from several drafts (`before`) or added to several finals (`after`). A phrase is either
 * a whole change or a frequent n-gram within changes. The n-grams are grown depth first, one token at a time, as in the
 * PrefixSpan algorithm. A phrase's support is the number of drafts in which it was changed.
 */
export function recurringChangedPhrases(pairs: AlignedPair[], side: "before" | "after"): string[] {
  const otherSide = side === "before" ? "after" : "before";
  const wholeChanges = frequentPhrases(pairs, ({ changes }) =>
    changes.filter((change) => change[otherSide] === "").map((change) => change[side]),
  );

  const frequentNgrams: typeof wholeChanges = [];
  const stack = extendNgrams(pairs.flatMap((pair) => emptyNgrams(pair, side)));
  for (let ngrams = stack.pop(); ngrams; ngrams = stack.pop()) {
    const { tokens, from, to } = ngrams[0] as Ngram;
    // An n-gram that always follows the same changed token is a suffix of a longer one, which is found separately.
    if (
      ngrams.every(
        (ngram) =>
          startsMidChange(ngram, side) && ngram.tokens.normalised[ngram.from - 1] === tokens.normalised[from - 1],
      )
    )
      continue;
    const extensions = to - from < MAX_PHRASE_TOKENS ? extendNgrams(ngrams) : [];
    stack.push(...extensions);
    // Keep only closed n-grams: those with no extension that occurs as often. Stop words are trimmed from both ends,
    // because an n-gram such as "hesitate to" is only part of a phrase.
    if (!extensions.some((group) => group.length === ngrams.length))
      frequentNgrams.push({ phrase: trimStopWords(tokens, from, to), support: countPairs(ngrams) });
  }
  // One or two added words are not enough for a rule, because the rule could not say where to put them.
  const usableNgrams =
    side === "before" ? frequentNgrams : frequentNgrams.filter(({ phrase }) => !isShortInsertion(phrase));
  const punctuation = side === "before" ? removedPunctuation(pairs) : [];
  return [wholeChanges, usableNgrams, punctuation]
    .flatMap((phrases) => shortlist(phrases, pairs))
    .map(({ phrase }) => phrase)
    .filter((phrase) => {
      const phraseTokens = splitPhrase(phrase);
      const isValidPhrase =
        phraseTokens.length > 0 && phraseTokens.length <= MAX_PHRASE_TOKENS && !isParticle(phraseTokens[0] as string);
      return isValidPhrase && (!phraseTokens.every(isPunctuation) || (side === "before" && phraseTokens.length === 1));
    });
}

/** Punctuation that was removed from several drafts, by itself or as part of a larger change. */
function removedPunctuation(pairs: AlignedPair[]): { phrase: string; support: number }[] {
  return frequentPhrases(pairs, ({ changes }) =>
    changes.flatMap(({ before }) => splitPhrase(before).filter(isPunctuation)),
  );
}

/** An empty n-gram at each changed token, for `extendNgrams` to grow. */
function emptyNgrams(pair: AlignedPair, side: "before" | "after"): Ngram[] {
  const tokens = side === "before" ? pair.draft : pair.final;
  return pair.changes.flatMap((change) => {
    const [start, changeEnd] = side === "before" ? [change.from, change.to] : [change.newFrom, change.newTo];
    if (changeEnd - start > MAX_CHANGE_TOKENS) return [];
    return Array.from({ length: changeEnd - start }, (_, k) => ({
      pair,
      tokens,
      from: start + k,
      to: start + k,
      changeEnd,
    }));
  });
}

/**
 * Extends each n-gram by one token within its sentence, and groups the results by that token. Returns the groups that
 * occur in enough pairs to be a habit.
 */
function extendNgrams(ngrams: Ngram[]): Ngram[][] {
  const extendable = ngrams.filter(
    ({ tokens, from, to, changeEnd }) => to < changeEnd && (to === from || !tokens.startsSentence[to]),
  );
  return [...Map.groupBy(extendable, ({ tokens, to }) => tokens.normalised[to]).values()]
    .filter((group) => group.length >= MIN_OCCURRENCES && countPairs(group) >= MIN_OCCURRENCES)
    .map((group) =>
      group.map(({ pair, tokens, from, to, changeEnd }) => ({ pair, tokens, from, to: to + 1, changeEnd })),
    );
}

/** Whether the token before the n-gram is part of the same change and the same sentence. */
function startsMidChange({ pair, tokens, from }: Ngram, side: "before" | "after"): boolean {
  const changeByToken = side === "before" ? pair.removedBy : pair.addedBy;
  return !tokens.startsSentence[from] && changeByToken[from - 1] === changeByToken[from];
}

/** Trims stop words from both ends, but keeps a sentence's first word, so that "This PR" does not become "PR". */
function trimStopWords(tokens: Tokens, from: number, to: number): string {
  const [first, last] = trimRange(tokens.normalised, from, to, isStopWord);
  return phraseAt(
    tokens,
    tokens.startsSentence[from] && last > first && !isPunctuation(tokens.normalised[from] as string) ? from : first,
    last,
  );
}

/**
 * Keeps the top candidates by two rankings: support, and support times confidence. Support is the number of drafts with
 * the change. Confidence is the support divided by the number of drafts that contain the phrase's rarest token.
 */
function shortlist<Item extends { phrase: string; support: number }>(items: Item[], pairs: AlignedPair[]): Item[] {
  if (items.length <= 2 * SHORTLIST_SIZE) return items;
  const draftFrequency = (token: string): number => draftFrequencies(pairs).get(token) ?? 0;
  const topBy = (score: (item: Item) => number): Item[] =>
    items
      .map((item) => ({ item, score: score(item) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, SHORTLIST_SIZE)
      .map(({ item }) => item);
  const supportTimesConfidence = ({ phrase, support }: Item): number =>
    support ** 2 / Math.max(support, Math.min(...splitPhrase(phrase).map(draftFrequency)));
  return [...new Set([...topBy(({ support }) => support), ...topBy(supportTimesConfidence)])];
}

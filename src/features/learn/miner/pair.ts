// Aligns a draft with its final, producing the `AlignedPair` that the miner works on, and searches such pairs for
// phrases and for edits that recur.

import type { Gap } from "../../../lib/diff/align.ts";
import { MIN_OCCURRENCES } from "../../../skills/gate.ts";
import type { DraftPair } from "../finding.ts";
import { type AlignedOutlines, alignOutlines } from "./outline.ts";
import { findChanges } from "./token-diff.ts";
import { phraseAt, type Tokens } from "./tokens.ts";

/** Caches a function's result for each object, for as long as that object lives. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    const cached = values.get(key);
    if (cached !== undefined) return cached;
    const value = compute(key);
    values.set(key, value);
    return value;
  };
}

/** One diff hunk: the draft's tokens [from, to), and the final's tokens [newFrom, newTo) that replaced them. */
export interface TokenChange extends Gap {
  /** The draft's phrase and the final's phrase. Either may be empty. */
  before: string;
  after: string;
}

/**
 * A draft and its final, diffed by sentence and by token. `outline` is the sentence diff: each text's greeting,
 * sign-off and aligned sentences. The other fields are the token diff. They cover only the sentences that both texts
 * have, so that the words of a deleted sentence are not mistaken for word-level habits.
 */
export interface AlignedPair {
  id: string;
  outline: AlignedOutlines;
  draft: Tokens;
  final: Tokens;
  changes: TokenChange[];
  /** For each token of the draft, the change that removed it, if any. */
  removedBy: (TokenChange | undefined)[];
  /** For each token of the final, the change that added it, if any. */
  addedBy: (TokenChange | undefined)[];
}

export const alignPair = memoize((draftPair: DraftPair): AlignedPair => {
  const { outline, sharedTokens } = alignOutlines(draftPair.draft, draftPair.final);
  const [draft, final] = sharedTokens;
  const changes = findChanges(draft, final).map((gap) => toChange({ draft, final }, gap));
  const removedBy = new Array<TokenChange | undefined>(draft.normalised.length).fill(undefined);
  const addedBy = new Array<TokenChange | undefined>(final.normalised.length).fill(undefined);
  for (const change of changes) {
    removedBy.fill(change, change.from, change.to);
    addedBy.fill(change, change.newFrom, change.newTo);
  }
  return { id: draftPair.id, outline, draft, final, changes, removedBy, addedBy };
});

/** Adds the `before` and `after` phrases to a hunk's token ranges. */
export function toChange(
  { draft, final }: Pick<AlignedPair, "draft" | "final">,
  { from, to, newFrom, newTo }: Gap,
): TokenChange {
  return { from, to, newFrom, newTo, before: phraseAt(draft, from, to), after: phraseAt(final, newFrom, newTo) };
}

/** The number of tokens on the longer side of a change. */
export function changeSize({ from, to, newFrom, newTo }: Gap): number {
  return Math.max(to - from, newTo - newFrom);
}

/** An index from each normalised token to its positions. */
const positionsByTokenOf = memoize(
  ({ normalised }: Tokens): Map<string, number[]> => Map.groupBy(normalised.keys(), (i) => normalised[i] as string),
);

/** The document frequency of each normalised token: the number of drafts that contain it. */
export const draftFrequencies = memoize((pairs: AlignedPair[]): Map<string, number> => {
  const counts = new Map<string, number>();
  for (const { draft } of pairs)
    for (const token of positionsByTokenOf(draft).keys()) counts.set(token, (counts.get(token) ?? 0) + 1);
  return counts;
});

/** The start positions of a phrase's non-overlapping occurrences. The search starts from the phrase's rarest token. */
export function findPhrase(tokens: Tokens, phraseTokens: string[]): number[] {
  const positions = positionsByTokenOf(tokens);
  let rarestPositions: number[] | undefined;
  let rarestOffset = 0;
  for (let index = 0; index < phraseTokens.length; index++) {
    const tokenPositions = positions.get(phraseTokens[index] as string);
    if (!tokenPositions) return [];
    if (!rarestPositions || tokenPositions.length < rarestPositions.length) {
      rarestPositions = tokenPositions;
      rarestOffset = index;
    }
  }
  if (!rarestPositions || phraseTokens.length < 2) return rarestPositions ?? [];
  const starts: number[] = [];
  let previousEnd = 0;
  for (const position of rarestPositions) {
    const start = position - rarestOffset;
    if (start < previousEnd || !phraseTokens.every((token, k) => tokens.normalised[start + k] === token)) continue;
    starts.push(start);
    previousEnd = start + phraseTokens.length;
  }
  return starts;
}

/** Groups the items from `itemsOf` by key, and keeps the groups that occur in at least `minPairs` different pairs. */
export function groupsRecurringAcrossPairs<Item>(
  pairs: AlignedPair[],
  minPairs: number,
  itemsOf: (pair: AlignedPair) => [string, Item][],
): Item[][] {
  const groups = new Map<string, { items: Item[]; pairCount: number; lastPair?: AlignedPair }>();
  for (const pair of pairs) {
    for (const [key, item] of itemsOf(pair)) {
      const group = groups.get(key) ?? { items: [], pairCount: 0 };
      groups.set(key, group);
      group.items.push(item);
      if (group.lastPair !== pair) group.pairCount++;
      group.lastPair = pair;
    }
  }
  return [...groups.values()].filter((group) => group.pairCount >= minPairs).map((group) => group.items);
}

/** The number of distinct pairs that the items come from. */
export function countPairs(items: { pair: AlignedPair }[]): number {
  return new Set(items.map(({ pair }) => pair)).size;
}

/** The phrases that occur in enough pairs to be a habit, each with its support: the number of pairs it occurs in. */
export function frequentPhrases(
  pairs: AlignedPair[],
  phrasesOf: (pair: AlignedPair) => string[],
): { phrase: string; support: number }[] {
  const groups = groupsRecurringAcrossPairs(pairs, MIN_OCCURRENCES, (pair) =>
    phrasesOf(pair).map((phrase) => [phrase, { pair, phrase }]),
  );
  return groups.map((group) => ({ phrase: group[0]?.phrase ?? "", support: countPairs(group) }));
}

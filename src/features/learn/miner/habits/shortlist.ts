import { holdersIn, type Pair } from "../pair.ts";
import { keysOf } from "../tokens.ts";

/** How many candidates of one kind are counted in full, by each of the two rankings. It bounds the time. */
const MOST = 100;

/**
 * The candidates that most drafts show, and those that look most regular: shown by many of the drafts that hold the
 * phrase's rarest token.
 */
export function shortlist<Item extends { phrase: string; support: number }>(items: Item[], pairs: Pair[]): Item[] {
  if (items.length <= 2 * MOST) return items;
  const holdersOf = (key: string): number => holdersIn(pairs).get(key) ?? 0;
  const best = (score: (item: Item) => number): Item[] =>
    items
      .map((item) => ({ item, score: score(item) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, MOST)
      .map(({ item }) => item);
  const regularity = ({ phrase, support }: Item): number =>
    support ** 2 / Math.max(support, Math.min(...keysOf(phrase).map(holdersOf)));
  return [...new Set([...best(({ support }) => support), ...best(regularity)])];
}

export function pairsIn(group: { pair: Pair }[]): number {
  return new Set(group.map(({ pair }) => pair)).size;
}

/** Gives numbers from 0 up to, but not including, 1. */
export type Random = () => number;

/** The same numbers for the same seed (FNV-1a into mulberry32). Not for secrets. */
export function seededRandom(seed: string): Random {
  let state = 0x811c9dc5;
  for (let index = 0; index < seed.length; index++) state = Math.imul(state ^ seed.charCodeAt(index), 0x01000193);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const once = Math.imul(state ^ (state >>> 15), state | 1);
    const twice = once ^ (once + Math.imul(once ^ (once >>> 7), once | 61));
    return ((twice ^ (twice >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function sortedBy<Item>(items: Item[], keyOf: (item: Item) => number): Item[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => a.key - b.key)
    .map(({ item }) => item);
}

export function shuffled<Item>(items: Item[], random: Random): Item[] {
  return sortedBy(items, random);
}

/** `count` draws, each true by `chance`, of which as near to that share as can be are true. */
export function balancedBernoulli(count: number, chance: number, random: Random): boolean[] {
  const offset = random();
  return shuffled(
    Array.from({ length: count }, (_, index) => (index + offset) / count < chance),
    random,
  );
}

// Seeded random numbers, shuffling and sampling.

import { fnv1a } from "../text/hash.ts";

/** Returns a number in [0, 1). */
export type Random = () => number;

/** A deterministic generator: mulberry32, seeded with an FNV-1a hash. It is not cryptographically secure. */
export function seededRandom(seed: string): Random {
  let state = fnv1a(seed);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    const remixed = mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61));
    return ((remixed ^ (remixed >>> 14)) >>> 0) / 2 ** 32;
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

/**
 * Makes `count` Bernoulli draws by systematic sampling, so the number of true values is `count` × `probability`,
 * rounded up or down.
 */
export function balancedBernoulli(count: number, probability: number, random: Random): boolean[] {
  const offset = random();
  return shuffled(
    Array.from({ length: count }, (_, index) => (index + offset) / count < probability),
    random,
  );
}

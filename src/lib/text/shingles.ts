// Compares texts by their shingles: the pairs of adjacent tokens, hashed to 32 bits.

import { fnv1a } from "./hash.ts";
import { splitTerms } from "./words.ts";

/** Distinct hashes in ascending order. */
export type Shingles = Int32Array;

const HANGUL = /\p{sc=Hangul}/gu;

/**
 * Splits a text into lower-case words for shingling. Korean is split into syllables, since a change of politeness level
 * alters the end of most words.
 */
export function tokenizeForShingles(text: string): string[] {
  return splitTerms(text.normalize("NFKC").toLowerCase().replace(HANGUL, " $& "));
}

export function shinglesOf(tokens: string[]): Shingles {
  const hashes = tokens.map(fnv1a);
  const pairs = hashes.slice(1).map((hash, index) => Math.imul(hashes[index] as number, 0x9e3779b1) ^ hash);
  return Int32Array.from(new Set(hashes.length === 1 ? hashes : pairs)).sort();
}

function forEachShared(a: Shingles, b: Shingles, visit: (hash: number) => void): void {
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const [hashA, hashB] = [a[i] as number, b[j] as number];
    if (hashA === hashB) visit(hashA);
    if (hashA <= hashB) i++;
    if (hashB <= hashA) j++;
  }
}

export function countShared(a: Shingles, b: Shingles): number {
  let count = 0;
  forEachShared(a, b, () => count++);
  return count;
}

export function intersect(a: Shingles, b: Shingles): Shingles {
  const shared: number[] = [];
  forEachShared(a, b, (hash) => shared.push(hash));
  return Int32Array.from(shared);
}

/** The Sørensen–Dice coefficient, from 0 for nothing in common to 1 for the same shingles. */
export function diceCoefficient(a: Shingles, b: Shingles): number {
  return (2 * countShared(a, b)) / Math.max(1, a.length + b.length);
}

import type { Alignment } from "./levenshtein.ts";

const SHINGLE = 4;

/** A partial alignment: the longest in-order chain of places where four items occur once in each sequence. */
export function findAnchors(a: Int32Array, b: Int32Array): Alignment {
  const inB = uniqueShingles(b);
  const partners = new Int32Array(a.length);
  const previous = new Int32Array(a.length);
  const chainEnds: number[] = [];
  for (const [hash, i] of uniqueShingles(a)) {
    const j = inB.get(hash) ?? -1;
    if (i < 0 || j < 0 || a[i] !== b[j]) continue;
    let low = 0;
    for (let high = chainEnds.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((partners[chainEnds[middle] as number] as number) < j) low = middle + 1;
      else high = middle;
    }
    partners[i] = j;
    previous[i] = chainEnds[low - 1] ?? -1;
    chainEnds[low] = i;
  }
  const alignment = new Int32Array(a.length).fill(-1);
  for (let i = chainEnds.at(-1) ?? -1; i >= 0; i = previous[i] as number) alignment[i] = partners[i] as number;
  return alignment;
}

/** Each shingle's hash with its position, in order of position, or with -1 if it occurs more than once. */
function uniqueShingles(items: Int32Array): Map<number, number> {
  const positions = new Map<number, number>();
  for (let i = 0; i + SHINGLE <= items.length; i++) {
    let hash = 0;
    for (let k = i; k < i + SHINGLE; k++) hash = Math.imul(hash ^ (hash >>> 15) ^ (items[k] as number), 0x9e3779b1);
    positions.set(hash >> 1, positions.has(hash >> 1) ? -1 : i);
  }
  return positions;
}

import type { Words } from "../text/words.ts";

/**
 * Numbers the words of two texts from 0 up, equal words alike. It hashes them where they stand, because cutting them
 * out as keys for a `Map` takes longer than all the rest of a diff.
 */
export function numberWords(before: Words, after: Words): [Int32Array, Int32Array] {
  // Joined, not added: a sum of texts is read through a detour.
  const text = [before.text, after.text].join("");
  const count = before.starts.length + after.starts.length;
  const bits = 33 - Math.clz32(count);
  // A slot holds one more than the place of the first word that took it.
  const slots = new Int32Array(2 ** bits);
  const [ids, starts, lengths] = [new Int32Array(count), new Int32Array(count), new Int32Array(count)];
  // Unknown to the sender, who could otherwise choose words that all want one slot.
  const seed = Math.random() * 2 ** 32;
  let [place, distinct] = [0, 0];

  for (const [words, offset] of [
    [before, 0],
    [after, before.text.length],
  ] as const) {
    for (let index = 0; index < words.starts.length; index++, place++) {
      const start = offset + (words.starts[index] as number);
      const length = offset + (words.ends[index] as number) - start;
      starts[place] = start;
      lengths[place] = length;
      let slot = hashOf(text, start, length, seed) >>> (32 - bits);
      let first = (slots[slot] as number) - 1;
      while (first >= 0 && !(lengths[first] === length && isSameAt(text, starts[first] as number, start, length))) {
        slot = (slot + 1) & (slots.length - 1);
        first = (slots[slot] as number) - 1;
      }
      if (first < 0) slots[slot] = place + 1;
      ids[place] = first < 0 ? distinct++ : (ids[first] as number);
    }
  }
  return [ids.subarray(0, before.starts.length), ids.subarray(before.starts.length)];
}

function hashOf(text: string, start: number, length: number, seed: number): number {
  let hash = seed | 0;
  for (let at = start; at < start + length; at++)
    hash = Math.imul(hash ^ (hash >>> 15) ^ text.charCodeAt(at), 0x9e3779b1);
  return hash;
}

function isSameAt(text: string, one: number, other: number, length: number): boolean {
  let same = 0;
  while (same < length && text.charCodeAt(one + same) === text.charCodeAt(other + same)) same++;
  return same === length;
}

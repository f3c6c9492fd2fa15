// Word-level diffs of two texts, and their edit ratio.

import { findWords, isSpaceAt, type WordOffsets } from "../text/words.ts";
import { type Alignment, align, editDistance } from "./align.ts";

export interface WordDiff {
  /** Word-level Levenshtein distance divided by the longer text's word count, from 0 to 1. */
  ratio: number;
  /** False when the texts were too long to compare exactly, so that the ratio is an upper bound. */
  exact: boolean;
  /** The diff as run lengths in UTF-16 code units, in the repeating order kept, removed, added. */
  runs: number[];
}

export interface DiffSegment {
  op: "keep" | "remove" | "add";
  text: string;
}

/** Compares two texts word by word. A change of white space alone shows in the diff but not in the ratio. */
export function measureEdit(before: string, after: string): WordDiff {
  if (before === after) return { ratio: 0, exact: true, runs: [before.length] };
  const [words, newWords] = [findWords(before), findWords(after)];
  const [ids, newIds] = internWords(words, newWords);
  const { alignment, exact } = align(ids, newIds);
  const ratio = Math.min(1, editDistance(alignment, newIds.length) / Math.max(1, ids.length, newIds.length));
  return { ratio, exact, runs: toRuns(words, newWords, alignment) };
}

/** Decodes `runs`. The kept and removed segments make up `before`, and the kept and added ones make up `after`. */
export function toSegments(before: string, after: string, runs: number[]): DiffSegment[] {
  const segments: DiffSegment[] = [];
  let i = 0;
  let j = 0;
  runs.forEach((length, index) => {
    const op = (["keep", "remove", "add"] as const)[index % 3] as DiffSegment["op"];
    if (length > 0)
      segments.push({ op, text: op === "add" ? after.slice(j, j + length) : before.slice(i, i + length) });
    if (op !== "add") i += length;
    if (op !== "remove") j += length;
  });
  return segments;
}

/** Encodes an alignment of words as `WordDiff.runs`. `i` and `j` are offsets in the old and the new text. */
function toRuns(
  { text: before, starts, ends }: WordOffsets,
  { text: after, starts: newStarts }: WordOffsets,
  alignment: Alignment,
): number[] {
  const runs: number[] = [];
  let keptFrom = 0;
  for (let index = 0, i = 0, j = 0; index <= starts.length; index++) {
    // The word's index in the new text, or negative if it was not kept. The last iteration matches the texts' ends.
    const match = alignment[index] ?? newStarts.length;
    if (match < 0) continue;
    const start = starts[index] ?? before.length;
    const newStart = newStarts[match] ?? after.length;
    // The text between two kept words counts as changed, except for leading and trailing white space that both share.
    let end = start;
    let newEnd = newStart;
    for (; i < end && j < newEnd && isSameSpace(before, i, after, j); i++) j++;
    for (; i < end && j < newEnd && isSameSpace(before, end - 1, after, newEnd - 1); end--) newEnd--;
    if (i < end || j < newEnd) {
      runs.push(i - keptFrom, end - i, newEnd - j);
      keptFrom = end;
    }
    const length = (ends[index] ?? start) - start;
    i = start + length;
    j = newStart + length;
  }
  runs.push(before.length - keptFrom);
  return runs;
}

function isSameSpace(a: string, i: number, b: string, j: number): boolean {
  return a.charCodeAt(i) === b.charCodeAt(j) && isSpaceAt(a, i);
}

/**
 * Assigns each distinct word of two texts an integer id. It uses an open-addressing hash table whose keys are ranges of
 * the text, because creating a substring for each key of a `Map` takes longer than the rest of the diff.
 */
function internWords(before: WordOffsets, after: WordOffsets): [Int32Array, Int32Array] {
  // join() avoids a V8 rope string, which is slower to index.
  const text = [before.text, after.text].join("");
  const count = before.starts.length + after.starts.length;
  // The table has more than twice as many slots as there are words.
  const slotBits = 33 - Math.clz32(count);
  // Words are numbered by position across both texts. A slot holds 1 + the position at which a word first occurs, so
  // that zero means empty.
  const slots = new Int32Array(2 ** slotBits);
  const [ids, starts, lengths] = [new Int32Array(count), new Int32Array(count), new Int32Array(count)];
  // A random seed prevents hash flooding.
  const seed = Math.random() * 2 ** 32;
  let [position, nextId] = [0, 0];

  for (const [words, offset] of [
    [before, 0],
    [after, before.text.length],
  ] as const) {
    for (let index = 0; index < words.starts.length; index++, position++) {
      const start = offset + (words.starts[index] as number);
      const length = offset + (words.ends[index] as number) - start;
      starts[position] = start;
      lengths[position] = length;
      let slot = hashRange(text, start, length, seed) >>> (32 - slotBits);
      let firstOccurrence = (slots[slot] as number) - 1;
      while (
        firstOccurrence >= 0 &&
        !(lengths[firstOccurrence] === length && rangesEqual(text, starts[firstOccurrence] as number, start, length))
      ) {
        slot = (slot + 1) & (slots.length - 1);
        firstOccurrence = (slots[slot] as number) - 1;
      }
      if (firstOccurrence < 0) slots[slot] = position + 1;
      ids[position] = firstOccurrence < 0 ? nextId++ : (ids[firstOccurrence] as number);
    }
  }
  return [ids.subarray(0, before.starts.length), ids.subarray(before.starts.length)];
}

/** A multiplicative hash. The multiplier is 2^32 divided by the golden ratio, as in Fibonacci hashing. */
function hashRange(text: string, start: number, length: number, seed: number): number {
  let hash = seed | 0;
  for (let i = start; i < start + length; i++) hash = Math.imul(hash ^ (hash >>> 15) ^ text.charCodeAt(i), 0x9e3779b1);
  return hash;
}

function rangesEqual(text: string, startA: number, startB: number, length: number): boolean {
  let offset = 0;
  while (offset < length && text.charCodeAt(startA + offset) === text.charCodeAt(startB + offset)) offset++;
  return offset === length;
}

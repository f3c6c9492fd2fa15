import { findWords, isSpaceAt, type Words } from "../text/words.ts";
import { align, distanceOf } from "./align.ts";
import type { Alignment } from "./levenshtein.ts";
import { numberWords } from "./word-ids.ts";

export interface Measure {
  /** Word-level Levenshtein distance over the longer length, from 0 to 1. */
  ratio: number;
  /** False when the texts were too long to compare exactly, so that the ratio is an upper bound. */
  exact: boolean;
  /** The word diff as lengths in UTF-16 units: kept, removed, added, kept, and so on. */
  runs: number[];
}

export interface Segment {
  op: "keep" | "remove" | "add";
  text: string;
}

/** Compares two cleaned texts. A change of white space alone shows in the diff but not in the ratio. */
export function measureEdit(before: string, after: string): Measure {
  if (before === after) return { ratio: 0, exact: true, runs: [before.length] };
  const [words, newWords] = [findWords(before), findWords(after)];
  const [ids, newIds] = numberWords(words, newWords);
  const { alignment, exact } = align(ids, newIds);
  const ratio = Math.min(1, distanceOf(alignment, newIds.length) / Math.max(1, ids.length, newIds.length));
  return { ratio, exact, runs: toRuns(words, newWords, alignment) };
}

/** Spells out stored runs. The kept and removed segments make up `before`, the kept and added ones `after`. */
export function toSegments(before: string, after: string, runs: number[]): Segment[] {
  const segments: Segment[] = [];
  let i = 0;
  let j = 0;
  runs.forEach((length, index) => {
    const op = (["keep", "remove", "add"] as const)[index % 3] as Segment["op"];
    if (length > 0)
      segments.push({ op, text: op === "add" ? after.slice(j, j + length) : before.slice(i, i + length) });
    if (op !== "add") i += length;
    if (op !== "remove") j += length;
  });
  return segments;
}

function toRuns(
  { text: before, starts, ends }: Words,
  { text: after, starts: newStarts }: Words,
  alignment: Alignment,
): number[] {
  const runs: number[] = [];
  let keptFrom = 0;
  for (let index = 0, i = 0, j = 0; index <= starts.length; index++) {
    const partner = alignment[index] ?? newStarts.length;
    if (partner < 0) continue;
    const start = starts[index] ?? before.length;
    const newStart = newStarts[partner] ?? after.length;
    // What lies between two kept words has changed, but for the white space that it starts and ends with.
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

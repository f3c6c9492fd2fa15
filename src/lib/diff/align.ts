import { findAnchors } from "./anchors.ts";
import { type Alignment, alignExactly } from "./levenshtein.ts";

/** The table for 8,000 words on each side takes 16 MB. */
const EXACT_CELLS = 8_000 ** 2;
const WINDOW = 1_024;

export type Aligner = (a: Int32Array, b: Int32Array) => Alignment;

/** A stretch that was not kept: items `from` to `to` of the first sequence became `newFrom` to `newTo` of the second. */
export interface Gap {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

/** Aligns two numbered texts: exactly when the changed middle is small enough, else closely and in linear time. */
export function align(
  before: Int32Array,
  after: Int32Array,
  aligner: Aligner = alignExactly,
): { alignment: Alignment; exact: boolean } {
  const alignment = new Int32Array(before.length).fill(-1);
  let start = 0;
  let end = before.length;
  let newEnd = after.length;
  for (; start < end && start < newEnd && before[start] === after[start]; start++) alignment[start] = start;
  while (end > start && newEnd > start && before[end - 1] === after[newEnd - 1]) alignment[--end] = --newEnd;

  const [a, b] = [before.subarray(start, end), after.subarray(start, newEnd)];
  const exact = a.length * b.length <= EXACT_CELLS;
  paste(alignment, exact ? aligner(a, b) : alignClosely(a, b, aligner), start, start);
  return { alignment, exact };
}

export function gapsOf(alignment: Alignment, newLength: number): Gap[] {
  const gaps: Gap[] = [];
  for (let to = 0, from = 0, newFrom = 0; to <= alignment.length; to++) {
    const newTo = to < alignment.length ? (alignment[to] as number) : newLength;
    if (newTo < 0) continue;
    if (to > from || newTo > newFrom) gaps.push({ from, to, newFrom, newTo });
    from = to + 1;
    newFrom = newTo + 1;
  }
  return gaps;
}

/** The number of insertions, deletions and substitutions that an alignment stands for. */
export function distanceOf(alignment: Alignment, newLength: number): number {
  return gapsOf(alignment, newLength).reduce(
    (sum, gap) => sum + Math.max(gap.to - gap.from, gap.newTo - gap.newFrom),
    0,
  );
}

/** Windows lose their way after a long insertion, and anchors after a move in repetitive text. The better one wins. */
function alignClosely(a: Int32Array, b: Int32Array, aligner: Aligner): Alignment {
  const windowed = alignByWindows(a, b, aligner);
  const anchored = findAnchors(a, b);
  if (anchored.every((partner) => partner < 0)) return windowed;
  for (const { from, to, newFrom, newTo } of gapsOf(anchored, b.length)) {
    paste(anchored, alignByWindows(a.subarray(from, to), b.subarray(newFrom, newTo), aligner), from, newFrom);
  }
  return distanceOf(anchored, b.length) < distanceOf(windowed, b.length) ? anchored : windowed;
}

/** Aligns a window at a time and trusts only its first half, since the far end is forced into the corner. */
function alignByWindows(a: Int32Array, b: Int32Array, aligner: Aligner): Alignment {
  const alignment = new Int32Array(a.length).fill(-1);
  let i = 0;
  let j = 0;
  while (Math.min(a.length - i, b.length - j) > WINDOW) {
    const window = aligner(a.subarray(i, i + WINDOW), b.subarray(j, j + WINDOW));
    const last = window.findLastIndex((partner, index) => partner >= 0 && index + partner < WINDOW);
    const partner = window[last] ?? -1;
    paste(alignment, window.subarray(0, last + 1), i, j);
    const skip = Math.max(0, (WINDOW - last - partner) >> 2);
    const lost = last + partner < WINDOW / 2;
    i += last + 1 + (lost ? skip : 0);
    j += partner + 1 + (lost ? skip : 0);
  }
  paste(alignment, aligner(a.subarray(i), b.subarray(j)), i, j);
  return alignment;
}

function paste(whole: Alignment, part: Alignment, at: number, newAt: number): void {
  for (let i = 0; i < part.length; i++) {
    if ((part[i] as number) >= 0) whole[at + i] = newAt + (part[i] as number);
  }
}

// Sequence alignment for diffs: Levenshtein, longest common subsequence, and an approximation for long inputs.

/** Larger inputs are aligned approximately. The dynamic programming table for 8,000 items on each side takes 16 MB. */
const MAX_EXACT_CELLS = 8_000 ** 2;
const WINDOW_SIZE = 1_024;

/** For each item of the first sequence, the index of the matching item in the second, or -1. */
export type Alignment = Int32Array;

export type Aligner = (a: Int32Array, b: Int32Array) => Alignment;

/** An unmatched range: the items [from, to) of the first sequence became [newFrom, newTo) of the second. */
export interface Gap {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

/** Aligns two sequences of ids. If the changed part is large, the alignment is approximate and takes linear time. */
export function align(
  before: Int32Array,
  after: Int32Array,
  aligner: Aligner = levenshteinAlign,
): { alignment: Alignment; exact: boolean } {
  const alignment = new Int32Array(before.length).fill(-1);
  let start = 0;
  let end = before.length;
  let newEnd = after.length;
  for (; start < end && start < newEnd && before[start] === after[start]; start++) alignment[start] = start;
  while (end > start && newEnd > start && before[end - 1] === after[newEnd - 1]) alignment[--end] = --newEnd;

  const [a, b] = [before.subarray(start, end), after.subarray(start, newEnd)];
  const exact = a.length * b.length <= MAX_EXACT_CELLS;
  copyAlignment(alignment, exact ? aligner(a, b) : alignApproximately(a, b, aligner), start, start);
  return { alignment, exact };
}

export function findGaps(alignment: Alignment, newLength: number): Gap[] {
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

/** The number of insertions, deletions and substitutions that an alignment implies. */
export function editDistance(alignment: Alignment, newLength: number): number {
  return findGaps(alignment, newLength).reduce(
    (sum, gap) => sum + Math.max(gap.to - gap.from, gap.newTo - gap.newFrom),
    0,
  );
}

/**
 * Tries two heuristics and returns the better result. Windowed alignment does badly after a long insertion, and
 * anchored alignment does badly when repetitive text is moved.
 */
function alignApproximately(a: Int32Array, b: Int32Array, aligner: Aligner): Alignment {
  const windowed = alignByWindows(a, b, aligner);
  const anchored = findAnchors(a, b);
  if (anchored.every((match) => match < 0)) return windowed;
  for (const { from, to, newFrom, newTo } of findGaps(anchored, b.length)) {
    copyAlignment(anchored, alignByWindows(a.subarray(from, to), b.subarray(newFrom, newTo), aligner), from, newFrom);
  }
  return editDistance(anchored, b.length) < editDistance(windowed, b.length) ? anchored : windowed;
}

/**
 * Aligns one window at a time. Only the first half of each window's alignment is kept, because matches near the
 * window's end are unreliable.
 */
function alignByWindows(a: Int32Array, b: Int32Array, aligner: Aligner): Alignment {
  const alignment = new Int32Array(a.length).fill(-1);
  let i = 0;
  let j = 0;
  while (Math.min(a.length - i, b.length - j) > WINDOW_SIZE) {
    const windowAlignment = aligner(a.subarray(i, i + WINDOW_SIZE), b.subarray(j, j + WINDOW_SIZE));
    const lastKeptIndex = windowAlignment.findLastIndex((match, index) => match >= 0 && index + match < WINDOW_SIZE);
    const lastKeptNewIndex = windowAlignment[lastKeptIndex] ?? -1;
    copyAlignment(alignment, windowAlignment.subarray(0, lastKeptIndex + 1), i, j);
    // If the matches end early in the window, skip some of the unmatched items too, so that the time stays linear.
    const skip = Math.max(0, (WINDOW_SIZE - lastKeptIndex - lastKeptNewIndex) >> 2);
    const matchesEndEarly = lastKeptIndex + lastKeptNewIndex < WINDOW_SIZE / 2;
    i += lastKeptIndex + 1 + (matchesEndEarly ? skip : 0);
    j += lastKeptNewIndex + 1 + (matchesEndEarly ? skip : 0);
  }
  copyAlignment(alignment, aligner(a.subarray(i), b.subarray(j)), i, j);
  return alignment;
}

function copyAlignment(whole: Alignment, part: Alignment, offset: number, newOffset: number): void {
  for (let i = 0; i < part.length; i++) {
    if ((part[i] as number) >= 0) whole[offset + i] = newOffset + (part[i] as number);
  }
}

const SHINGLE_SIZE = 4;
/** The 32-bit golden ratio constant of Fibonacci hashing. */
const HASH_MULTIPLIER = 0x9e3779b1;

/**
 * Finds anchors (reliable matches) as patience diff does: the longest increasing subsequence of the shingles (runs
 * of four items) that occur exactly once in each sequence.
 */
function findAnchors(a: Int32Array, b: Int32Array): Alignment {
  const shinglesInB = uniqueShingles(b);
  const positionsInB = new Int32Array(a.length);
  const predecessors = new Int32Array(a.length);
  // Patience sorting: of the increasing subsequences of length k + 1, take the one that ends earliest in `b`. Entry k
  // is its last position in `a`.
  const subsequenceEnds: number[] = [];
  for (const [hash, i] of uniqueShingles(a)) {
    const j = shinglesInB.get(hash) ?? -1;
    if (i < 0 || j < 0 || a[i] !== b[j]) continue;
    let low = 0;
    for (let high = subsequenceEnds.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((positionsInB[subsequenceEnds[middle] as number] as number) < j) low = middle + 1;
      else high = middle;
    }
    positionsInB[i] = j;
    predecessors[i] = subsequenceEnds[low - 1] ?? -1;
    subsequenceEnds[low] = i;
  }
  const alignment = new Int32Array(a.length).fill(-1);
  for (let i = subsequenceEnds.at(-1) ?? -1; i >= 0; i = predecessors[i] as number)
    alignment[i] = positionsInB[i] as number;
  return alignment;
}

/** Maps each shingle's hash to its position, or to -1 if it occurs more than once. Entries are in order of position. */
function uniqueShingles(items: Int32Array): Map<number, number> {
  const positions = new Map<number, number>();
  for (let i = 0; i + SHINGLE_SIZE <= items.length; i++) {
    let hash = 0;
    for (let k = i; k < i + SHINGLE_SIZE; k++)
      hash = Math.imul(hash ^ (hash >>> 15) ^ (items[k] as number), HASH_MULTIPLIER);
    // The shift makes the key a V8 small integer, which needs no heap allocation.
    positions.set(hash >> 1, positions.has(hash >> 1) ? -1 : i);
  }
  return positions;
}

/**
 * A minimum Levenshtein distance alignment, by Myers' bit-parallel algorithm (32 table cells per operation). Time and
 * memory grow with the product of the lengths.
 */
function levenshteinAlign(a: Int32Array, b: Int32Array): Alignment {
  const alignment = new Int32Array(a.length).fill(-1);
  if (a.length === 0 || b.length === 0) return alignment;
  const blockCount = (a.length + 31) >>> 5;
  const { plusDeltas, minusDeltas } = verticalDeltas(a, b, blockCount);
  const hasBit = (bits: Int32Array, i: number, column: number): boolean =>
    (((bits[column * blockCount + (i >>> 5)] as number) >>> i) & 1) === 1;

  // Traceback. The branches are a match, a deletion, an insertion and a substitution.
  for (let i = a.length - 1, j = b.length - 1; i >= 0 && j >= 0; ) {
    if (a[i] === b[j]) alignment[i--] = j--;
    else if (hasBit(plusDeltas, i, j + 1)) i--;
    else if (hasBit(minusDeltas, i, j)) j--;
    else {
      i--;
      j--;
    }
  }
  return alignment;
}

/**
 * Myers' vertical deltas, with `blockCount` 32-bit integers for each column of the table. Bit i of a column is set in
 * `plusDeltas` if the distance rises by 1 from row i to row i + 1, and in `minusDeltas` if it falls by 1.
 */
function verticalDeltas(
  a: Int32Array,
  b: Int32Array,
  blockCount: number,
): { plusDeltas: Int32Array; minusDeltas: Int32Array } {
  const { masks, offsets } = matchMasks(a, b, blockCount);
  const plusDeltas = new Int32Array((b.length + 1) * blockCount).fill(-1, 0, blockCount);
  const minusDeltas = new Int32Array(plusDeltas.length);
  for (let j = 0, cell = 0; j < b.length; j++) {
    const offset = offsets[j] as number;
    let plusCarry = 1;
    let minusCarry = 0;
    for (let block = 0; block < blockCount; block++, cell++) {
      const plusVertical = plusDeltas[cell] as number;
      const minusVertical = minusDeltas[cell] as number;
      const matchBits = (masks[offset + block] as number) | minusCarry;
      const zeroDiagonal =
        ((((matchBits & plusVertical) + plusVertical) | 0) ^ plusVertical) | matchBits | minusVertical;
      const plusHorizontal = minusVertical | ~(zeroDiagonal | plusVertical);
      const minusHorizontal = zeroDiagonal & plusVertical;
      const shiftedPlusHorizontal = (plusHorizontal << 1) | plusCarry;
      plusDeltas[cell + blockCount] = (minusHorizontal << 1) | minusCarry | ~(zeroDiagonal | shiftedPlusHorizontal);
      minusDeltas[cell + blockCount] = shiftedPlusHorizontal & zeroDiagonal;
      plusCarry = plusHorizontal >>> 31;
      minusCarry = minusHorizontal >>> 31;
    }
  }
  return { plusDeltas, minusDeltas };
}

/**
 * Myers' match vectors, each stored as `blockCount` 32-bit integers. The vector for item j of `b` starts at
 * `masks[offsets[j]]`, and has a bit set at each position where `a` has the same item. Items must be small non-negative
 * integers.
 */
function matchMasks(a: Int32Array, b: Int32Array, blockCount: number): { masks: Int32Array; offsets: Int32Array } {
  let highestId = 0;
  for (let j = 0; j < b.length; j++) highestId = Math.max(highestId, b[j] as number);
  // An item of `a` that is not in `b` sets its bit in the blocks at offset 0, which are never read.
  const offsetById = new Int32Array(highestId + 1);
  const offsets = new Int32Array(b.length);
  let maskCount = 1;
  for (let j = 0; j < b.length; j++) offsets[j] = offsetById[b[j] as number] ||= maskCount++ * blockCount;
  const masks = new Int32Array(maskCount * blockCount);
  for (let i = 0; i < a.length; i++) (masks[(offsetById[a[i] as number] ?? 0) + (i >>> 5)] as number) |= 1 << i;
  return { masks, offsets };
}

/**
 * A longest common subsequence (LCS) alignment, by the bit-parallel algorithm of Crochemore et al. (32 table cells per
 * operation).
 */
export function lcsAlign(a: Int32Array, b: Int32Array): Alignment {
  const blockCount = (a.length + 31) >>> 5;
  const { masks, offsets } = matchMasks(a, b, blockCount);
  // Bit i of a column is set when item i of `a` adds nothing to the common subsequence so far.
  const unmatched = new Int32Array((b.length + 1) * blockCount).fill(-1, 0, blockCount);
  for (let j = 0, cell = 0; j < b.length; j++) {
    for (let block = 0, carry = 0; block < blockCount; block++, cell++) {
      const bits = unmatched[cell] as number;
      const matched = bits & (masks[(offsets[j] as number) + block] as number);
      const sum = (bits + matched + carry) | 0;
      carry = (matched | (bits & ~sum)) >>> 31;
      unmatched[cell + blockCount] = sum | (bits & ~matched);
    }
  }
  const alignment = new Int32Array(a.length).fill(-1);
  for (let i = a.length - 1, j = b.length - 1; i >= 0 && j >= 0; ) {
    if (a[i] === b[j]) alignment[i--] = j--;
    else if (((unmatched[(j + 1) * blockCount + (i >>> 5)] as number) >>> i) & 1) i--;
    else j--;
  }
  return alignment;
}

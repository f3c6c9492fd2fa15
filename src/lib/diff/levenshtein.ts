/** For each item of the first sequence, the index of the equal item it is kept as in the second, or -1. */
export type Alignment = Int32Array;

/**
 * An alignment of least Levenshtein distance, by Myers' bit-parallel method: 32 cells of the table a step.
 * Time and memory grow with the product of the lengths.
 */
export function alignExactly(a: Int32Array, b: Int32Array): Alignment {
  const alignment = new Int32Array(a.length).fill(-1);
  if (a.length === 0 || b.length === 0) return alignment;
  const blocks = (a.length + 31) >>> 5;
  const { rises, falls } = fillTable(a, b, blocks);
  const has = (bits: Int32Array, i: number, column: number): boolean =>
    (((bits[column * blocks + (i >>> 5)] as number) >>> i) & 1) === 1;

  for (let i = a.length - 1, j = b.length - 1; i >= 0 && j >= 0; ) {
    if (a[i] === b[j]) alignment[i--] = j--;
    else if (has(rises, i, j + 1)) i--;
    else if (has(falls, i, j)) j--;
    else {
      i--;
      j--;
    }
  }
  return alignment;
}

/** Bit i of a column says whether the distance rises or falls from row i to the next. */
function fillTable(a: Int32Array, b: Int32Array, blocks: number): { rises: Int32Array; falls: Int32Array } {
  const { masks, offsets } = matchMasks(a, b, blocks);
  const rises = new Int32Array((b.length + 1) * blocks).fill(-1, 0, blocks);
  const falls = new Int32Array(rises.length);
  for (let j = 0, cell = 0; j < b.length; j++) {
    const offset = offsets[j] as number;
    let riseIn = 1;
    let fallIn = 0;
    for (let block = 0; block < blocks; block++, cell++) {
      const rise = rises[cell] as number;
      const fall = falls[cell] as number;
      const equal = (masks[offset + block] as number) | fallIn;
      const level = ((((equal & rise) + rise) | 0) ^ rise) | equal | fall;
      const riseAcross = fall | ~(level | rise);
      const fallAcross = level & rise;
      const shifted = (riseAcross << 1) | riseIn;
      rises[cell + blocks] = (fallAcross << 1) | fallIn | ~(level | shifted);
      falls[cell + blocks] = shifted & level;
      riseIn = riseAcross >>> 31;
      fallIn = fallAcross >>> 31;
    }
  }
  return { rises, falls };
}

/** For item j of `b`, the blocks of `masks` from `offsets[j]` on have a bit set wherever `a` holds that item. Items are small whole numbers. */
export function matchMasks(a: Int32Array, b: Int32Array, blocks: number): { masks: Int32Array; offsets: Int32Array } {
  let highest = 0;
  for (let j = 0; j < b.length; j++) highest = Math.max(highest, b[j] as number);
  // The blocks at offset 0 collect the items of `a` that `b` lacks, and are never read.
  const offsetOf = new Int32Array(highest + 1);
  const offsets = new Int32Array(b.length);
  let rows = 1;
  for (let j = 0; j < b.length; j++) offsets[j] = offsetOf[b[j] as number] ||= rows++ * blocks;
  const masks = new Int32Array(rows * blocks);
  for (let i = 0; i < a.length; i++) (masks[(offsetOf[a[i] as number] ?? 0) + (i >>> 5)] as number) |= 1 << i;
  return { masks, offsets };
}

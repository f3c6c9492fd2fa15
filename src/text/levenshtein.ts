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

/** For item j of `b`, the blocks of `masks` from `offsets[j]` on have a bit set wherever `a` holds that item. */
export function matchMasks(a: Int32Array, b: Int32Array, blocks: number): { masks: Int32Array; offsets: Int32Array } {
  const known = new Map<number, number>();
  const offsets = new Int32Array(b.length);
  for (let j = 0; j < b.length; j++) {
    let offset = known.get(b[j] as number);
    if (offset === undefined) {
      offset = known.size * blocks;
      known.set(b[j] as number, offset);
    }
    offsets[j] = offset;
  }
  const masks = new Int32Array(known.size * blocks);
  for (let i = 0; i < a.length; i++) {
    const offset = known.get(a[i] as number);
    if (offset !== undefined) (masks[offset + (i >>> 5)] as number) |= 1 << i;
  }
  return { masks, offsets };
}

import { type Alignment, matchMasks } from "./levenshtein.ts";

/** An alignment that keeps as many items as can be kept (a longest common subsequence), 32 cells a step. */
export function alignKeepingMost(a: Int32Array, b: Int32Array): Alignment {
  const blocks = (a.length + 31) >>> 5;
  const { masks, offsets } = matchMasks(a, b, blocks);
  // Bit i of a column is set when item i of `a` adds nothing to the common subsequence so far.
  const spare = new Int32Array((b.length + 1) * blocks).fill(-1, 0, blocks);
  for (let j = 0, cell = 0; j < b.length; j++) {
    for (let block = 0, carry = 0; block < blocks; block++, cell++) {
      const bits = spare[cell] as number;
      const matched = bits & (masks[(offsets[j] as number) + block] as number);
      const sum = (bits + matched + carry) | 0;
      carry = (matched | (bits & ~sum)) >>> 31;
      spare[cell + blocks] = sum | (bits & ~matched);
    }
  }
  const alignment = new Int32Array(a.length).fill(-1);
  for (let i = a.length - 1, j = b.length - 1; i >= 0 && j >= 0; ) {
    if (a[i] === b[j]) alignment[i--] = j--;
    else if (((spare[(j + 1) * blocks + (i >>> 5)] as number) >>> i) & 1) i--;
    else j--;
  }
  return alignment;
}

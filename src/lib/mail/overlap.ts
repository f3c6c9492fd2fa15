import { termsOf } from "../text/tokens.ts";

/** How much of a line the other text has too. */
export interface Overlap {
  /** Its words that follow the same word there. */
  shared: number;
  /** True for a line of the other text, edited or not. */
  isShared: boolean;
}

/**
 * Compares lines with another text by pairs of adjacent words. Each pair there is matched once, from the top, so a
 * signature or a thread that repeats words of the message does not count as part of it.
 */
export function overlapOf(lines: string[], other: string): Overlap[] {
  const unmatched = new Map<string, number>();
  let previous = "";
  for (const term of termsOf(other.toLowerCase())) {
    const pair = `${previous} ${term}`;
    unmatched.set(pair, (unmatched.get(pair) ?? 0) + 1);
    previous = term;
  }
  previous = "";
  return lines.map((line) => {
    const terms = termsOf(line.toLowerCase());
    let shared = 0;
    for (const term of terms) {
      const pair = `${previous} ${term}`;
      const left = unmatched.get(pair) ?? 0;
      if (left > 0) {
        unmatched.set(pair, left - 1);
        shared++;
      }
      previous = term;
    }
    return { shared, isShared: shared > 0 && shared * 2 >= terms.length };
  });
}

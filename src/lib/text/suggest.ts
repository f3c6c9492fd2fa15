import { closest, distance } from "fastest-levenshtein";

const MAX_TYPOS = 3;

/**
 * A "Did you mean …?" question with the known name that is closest to `given`, or undefined if no name is close enough.
 */
export function suggestName(given: string, known: string[]): string | undefined {
  if (known.length === 0) return undefined;
  const nearest = closest(given.toLowerCase(), known);
  const isNear = distance(given.toLowerCase(), nearest.toLowerCase()) <= Math.min(MAX_TYPOS, given.length / 2);
  return isNear ? `Did you mean "${nearest}"?` : undefined;
}

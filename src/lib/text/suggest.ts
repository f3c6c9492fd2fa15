import { closest, distance } from "fastest-levenshtein";

const MAX_EDIT_DISTANCE = 3;

/**
 * A "Did you mean …?" question with the known name that is closest to `input`, or undefined if no name is close enough.
 */
export function didYouMean(input: string, knownNames: string[]): string | undefined {
  if (knownNames.length === 0) return undefined;
  const nearest = closest(input.toLowerCase(), knownNames);
  const isNear = distance(input.toLowerCase(), nearest.toLowerCase()) <= Math.min(MAX_EDIT_DISTANCE, input.length / 2);
  return isNear ? `Did you mean "${nearest}"?` : undefined;
}

import { RE2JS } from "re2js";

/** Matching takes at worst this many steps for each character of an output. */
const LARGEST_PROGRAM = 2500;

/** RE2 never backtracks, so no pattern can hang a job. */
export function compilePattern(pattern: string): RE2JS {
  return RE2JS.compile(RE2JS.translateRegExp(pattern.normalize()));
}

/** Why a pattern cannot be used, or null if it can. */
export function patternFault(pattern: string): string | null {
  if (/^\/.+\/[gimsu]*$/s.test(pattern)) {
    return "write the pattern without slashes around it, and flags as (?i). A slash at its start is written \\/";
  }
  try {
    return compilePattern(pattern).programSize() > LARGEST_PROGRAM
      ? "the pattern repeats too much to be matched quickly. For a length, use words or characters"
      : null;
  } catch (error) {
    return `${(error as Error).message}. Patterns use RE2 syntax, which has no lookarounds or backreferences`;
  }
}

import { splitWords } from "../../../lib/text/words.ts";
import { plainWords } from "../../../skills/risks/phrases.ts";

/** The folded words of a text, also in a script that has no spaces. */
export function wordsOf(text: string): string[] {
  return splitWords(text).flatMap(plainWords);
}

/** The words that `own` has and `other` lacks. */
export function wordsOnlyIn(own: string, other: string): Set<string> {
  return new Set(wordsOf(own)).difference(new Set(wordsOf(other)));
}

/** The words that only one side of an edit has. */
export function changedWords(before: string, after: string): Set<string> {
  return wordsOnlyIn(before, after).union(wordsOnlyIn(after, before));
}

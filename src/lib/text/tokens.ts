import { UNSPACED } from "./words.ts";

/**
 * The source of a pattern for a run of letters and digits, or one character of a script without spaces. Unlike the
 * segmenter's words, these stay the same when a line is wrapped or its punctuation changes.
 */
export const TERM = `${UNSPACED.source}|(?:(?!${UNSPACED.source})[\\p{L}\\p{N}\\p{M}]){1,100}`;

const TERMS = new RegExp(TERM, "gu");

export function termsOf(text: string): string[] {
  return text.match(/[^\0-\u0dff]/.test(text) ? TERMS : /[\p{L}\p{N}\p{M}]{1,100}/gu) ?? [];
}

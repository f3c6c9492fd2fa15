// Case- and accent-insensitive matching for text search. Straight and curly quotes also match each other.

import { escapeRegExp } from "../../lib/text/strings.ts";

/**
 * Keyboards and mail clients turn straight quotes into curly ones, so the characters within each group match one
 * another.
 */
const QUOTE_GROUPS = ["'‘’", '"“”'];
/** The code point ranges that contain accented Latin, Greek and Cyrillic letters. */
const ACCENTED_RANGES = [
  [0xc0, 0x24f],
  [0x386, 0x45f],
  [0x1e00, 0x1eff],
] as const;
/** The base letters of characters that Unicode does not decompose into a letter and an accent. */
const OTHER_BASE_LETTERS = { ø: "o", Ø: "O", ł: "l", Ł: "L", đ: "d", Đ: "D", ı: "i" };

const BASE_LETTERS = new Map(Object.entries(OTHER_BASE_LETTERS));
for (const [first, last] of ACCENTED_RANGES) {
  for (let code = first; code <= last; code++) {
    const letter = String.fromCodePoint(code);
    const [base = "", accent] = letter.normalize("NFD");
    if (accent) BASE_LETTERS.set(letter, BASE_LETTERS.get(base) ?? base);
  }
}
const ACCENTED_FORMS = Map.groupBy(BASE_LETTERS.keys(), (letter) => BASE_LETTERS.get(letter));

export const withoutAccent = (character: string): string => BASE_LETTERS.get(character) ?? character;

/**
 * Given a character without an accent, returns all characters that match it: its cases and their accented forms, or the
 * straight and curly forms of a quote.
 */
export function variantsOf(character: string): string[] {
  const quotes = QUOTE_GROUPS.find((group) => group.includes(character));
  if (quotes) return [...quotes];
  const upper = character.toUpperCase();
  const cases = [character, upper, upper.toLowerCase(), ...(upper === "Σ" ? ["ς"] : []), character.toLowerCase()];
  const sameIgnoringCase = new RegExp(`^${escapeRegExp(character)}$`, "iu");
  const forms = [...new Set(cases.filter((form) => sameIgnoringCase.test(form)))];
  return [...forms, ...forms.flatMap((form) => ACCENTED_FORMS.get(form) ?? [])];
}

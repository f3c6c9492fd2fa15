// A search is a list of words that must all occur, in any order. No character is an operator. SQLite's patterns are
// too short and too weak to decide a match, so they only select candidates, and regular expressions decide.

import { escapeRegExp, oneLine } from "../../lib/text/strings.ts";
import { byteLength } from "../../platform/config/fields.ts";

/** D1 allows 50 bytes in a pattern, including the wildcard at each end. */
const MAX_PATTERN_BYTES = 48;
/** Keyboards and mail clients turn straight quotes into curly ones, so each matches the others of its kind. */
const QUOTES = ["'‘’", '"“”'];
/** The characters that HTML often has as entities. */
const ENTITY_CHARACTER = /[&<>"'\u00a0-\u017f\u2000-\u206f]/;
const CJK_CHARACTER = /[\p{Script=Han}\p{Script=Hangul}\p{Script=Hiragana}\p{Script=Katakana}]/u;

export interface Term {
  regExp: RegExp;
  /** A text can contain the word only if it matches one of these. Each has a LIKE pattern and may have a GLOB too. */
  patterns: { like: string; glob: string | null }[];
  /** Further LIKE patterns for HTML source. */
  htmlLikes: string[];
  /** Whether LIKE cannot match most of its letters, as in Cyrillic, so that the slower GLOB runs on most texts. */
  isSlow: boolean;
}

const quotesLike = (character: string): string | undefined => QUOTES.find((quotes) => quotes.includes(character));

/** The forms of a character that a search treats as equal. */
function variantsOf(character: string): string[] {
  const upper = character.toUpperCase();
  const cases = [character, upper, upper.toLowerCase(), ...(upper === "Σ" ? ["ς"] : []), character.toLowerCase()];
  const isSame = new RegExp(`^${escapeRegExp(character)}$`, "iu");
  return [...new Set(quotesLike(character) ?? cases.filter((form) => isSame.test(form)))];
}

/** LIKE ignores the case of ASCII letters only. */
function likeHandles(character: string): boolean {
  return /[a-z]/i.test(character) || variantsOf(character).length === 1;
}

const likePart = (character: string): string => (likeHandles(character) ? character.replace(/[%_\\]/, "\\$&") : "_");

function globPart(character: string): string {
  const variants = variantsOf(character);
  return variants.length > 1 || /[*?[]/.test(character) ? `[${variants.join("")}]` : character;
}

/** A pattern that finds as much of the start of a word as fits. */
function pattern(parts: string[], wildcard: string): string {
  let bytes = 0;
  const fitting = parts.filter((part) => {
    bytes += byteLength(part);
    return bytes <= MAX_PATTERN_BYTES;
  });
  return wildcard + fitting.join("") + wildcard;
}

/** In HTML a character can be an entity, and a tag can stand between any two characters of a script without spaces. */
function htmlPatterns(characters: string[]): string[] {
  const parts = characters.map((character) =>
    ENTITY_CHARACTER.test(character) ? "%" : likePart(character) + (CJK_CHARACTER.test(character) ? "%" : ""),
  );
  const code = characters
    .find((character) => character > "\u017f" && !ENTITY_CHARACTER.test(character))
    ?.codePointAt(0);
  return [pattern(parts, "%"), ...(code ? [`%&#${code};%`, `%&#x${code.toString(16)};%`] : [])];
}

function termOf(word: string): Term {
  const characters = [...word];
  const source = characters.map((character) => {
    const quotes = quotesLike(character);
    return quotes ? `[${quotes}]` : escapeRegExp(character);
  });
  // Accents and Korean syllables can be stored composed or decomposed.
  const forms = [...new Set([word, word.normalize("NFD")])].map((form) => [...form]);
  return {
    regExp: new RegExp(source.join(""), "iu"),
    patterns: forms.map((form) => ({
      like: pattern(form.map(likePart), "%"),
      glob: form.every(likeHandles) ? null : pattern(form.map(globPart), "*"),
    })),
    htmlLikes: htmlPatterns(characters),
    isSlow: characters.filter(likeHandles).length < characters.length / 2,
  };
}

/** The longest word comes first, since it is probably the rarest. */
export function parseTerms(query: string): Term[] {
  const words = new Set(query.normalize("NFC").split(/[\s\p{Cc}]+/u));
  words.delete("");
  return [...words].sort((a, b) => b.length - a.length).map(termOf);
}

export interface Excerpt {
  /** The name of the field that it comes from. */
  field: string;
  parts: { text: string; isMatch: boolean }[];
}

const CONTEXT = { before: 70, after: 170 };

function excerptOf(field: string, text: string, terms: Term[]): Excerpt {
  const position = Math.max(0, ...terms.flatMap(({ regExp }) => regExp.exec(text)?.index ?? []).slice(0, 1));
  const [start, end] = [Math.max(0, position - CONTEXT.before), position + CONTEXT.after];
  const cut = oneLine(text.slice(start, end).replace(/^\p{Cs}|\p{Cs}$/gu, ""));
  const anyTerm = new RegExp(`(${terms.map(({ regExp }) => regExp.source).join("|")})`, "iu");
  const parts = `${start > 0 ? "…" : ""}${cut}${end < text.length ? "…" : ""}`.split(anyTerm);
  return { field, parts: parts.map((part, index) => ({ text: part, isMatch: index % 2 === 1 })) };
}

/**
 * Returns null unless every term occurs in one of the fields. Otherwise it returns excerpts of the fields that have the
 * most terms, as few as are needed to cover them all.
 */
export function matchFields(fields: Record<string, string | null>, terms: Term[]): Excerpt[] | null {
  const hits = Object.entries(fields).map(([field, value]) => {
    const text = value?.normalize("NFC") ?? "";
    return { field, text, found: terms.filter(({ regExp }) => regExp.test(text)) };
  });
  const missing = new Set(terms);
  const needed = hits
    .sort((a, b) => b.found.length - a.found.length)
    .filter(({ found }) => found.filter((term) => missing.delete(term)).length > 0);
  return missing.size > 0 ? null : needed.map(({ field, text, found }) => excerptOf(field, text, found));
}

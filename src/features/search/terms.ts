// A search is a list of words and quoted phrases that must all occur, in any order. LIKE and GLOB patterns are too
// limited in length and syntax to decide a match. They only select the rows that may match, and regular expressions
// then test those rows.

import { escapeRegExp, oneLine } from "../../lib/text/strings.ts";
import { byteLength } from "../../platform/config/fields.ts";
import { variantsOf, withoutAccent } from "./letters.ts";

/** D1 limits a pattern to 50 bytes, and the leading and trailing wildcards take two. */
const MAX_PATTERN_BYTES = 48;
const ASCII_LETTER = /[a-z]/i;
/** A phrase in quotes, or a word. */
const TERM_PATTERN = /(?<!\S)["“„]([^"“”]+)["”“](?!\S)|\S+/g;
/** The characters that HTML often encodes as entities. */
const ENTITY_CHARACTER = /[&<>"'\u00a0-\u017f\u2000-\u206f]/;
const CJK_CHARACTER = /[\p{Script=Han}\p{Script=Hangul}\p{Script=Hiragana}\p{Script=Katakana}]/u;

/** A text can contain the word only if it matches one of these patterns. */
export interface WordPatterns {
  /**
   * One entry for each Unicode form of the word. If an entry has a GLOB pattern, a text must match both it and the LIKE
   * pattern.
   */
  patterns: { like: string; glob: string | null }[];
  /** A GLOB for texts that have accented Latin letters, if the word has Latin letters. */
  accentGlob: string | null;
  /** Further LIKE patterns for HTML source. */
  htmlLikes: string[];
  /** The approximate time to test this word's patterns, as a multiple of the time for one LIKE pattern. */
  cost: number;
}

export interface Term {
  regExp: RegExp;
  words: WordPatterns[];
}

/**
 * Whether LIKE can match this character literally. LIKE ignores case only for ASCII letters, so any other character
 * must have no variants.
 */
function likeCanMatch(character: string): boolean {
  return ASCII_LETTER.test(character) || variantsOf(character).length === 1;
}

const likePart = (character: string): string => (likeCanMatch(character) ? character.replace(/[%_\\]/, "\\$&") : "_");

function globPart(character: string): string {
  // A vowel has more accented forms than fit in a pattern, so match the whole range that contains them.
  if (ASCII_LETTER.test(character)) return `[${character.toLowerCase()}${character.toUpperCase()}À-ỿ]`;
  const variants = variantsOf(character);
  return variants.length > 1 || /[*?[]/.test(character) ? `[${variants.join("")}]` : character;
}

/** Joins a word's parts into a pattern. If they exceed MAX_PATTERN_BYTES, the pattern matches only the word's start. */
function joinPattern(parts: string[], wildcard: string): string {
  let bytes = 0;
  const fittingParts = parts.filter((part) => {
    bytes += byteLength(part);
    return bytes <= MAX_PATTERN_BYTES;
  });
  return wildcard + fittingParts.join("") + wildcard;
}

/**
 * LIKE patterns for a word in HTML source. There, a character may be encoded as an entity, and in Chinese, Japanese or
 * Korean a tag may come between any two characters.
 */
function htmlLikePatterns(characters: string[]): string[] {
  const parts = characters.map((character) =>
    ENTITY_CHARACTER.test(character) ? "%" : likePart(character) + (CJK_CHARACTER.test(character) ? "%" : ""),
  );
  const codePoint = characters
    .find((character) => character > "\u017f" && !ENTITY_CHARACTER.test(character))
    ?.codePointAt(0);
  return [joinPattern(parts, "%"), ...(codePoint ? [`%&#${codePoint};%`, `%&#x${codePoint.toString(16)};%`] : [])];
}

function patternsOf(word: string): WordPatterns {
  const characters = [...word].map(withoutAccent);
  // Korean syllables can be stored composed or decomposed.
  const forms = [...new Set([characters.join(""), characters.join("").normalize("NFD")])].map((form) => [...form]);
  const globOf = (form: string[]): string => joinPattern(form.map(globPart), "*");
  const hasLatinLetters = characters.some((character) => ASCII_LETTER.test(character));
  // If LIKE cannot match most of the letters, as in Cyrillic, the slower GLOB runs on most texts.
  const needsGlob = characters.filter(likeCanMatch).length < characters.length / 2;
  return {
    patterns: forms.map((form) => ({
      like: joinPattern(form.map(likePart), "%"),
      glob: form.every(likeCanMatch) ? null : globOf(form),
    })),
    accentGlob: hasLatinLetters ? globOf(characters) : null,
    htmlLikes: htmlLikePatterns([...word]),
    cost: needsGlob ? 4 : hasLatinLetters ? 2 : 1,
  };
}

function regExpPart(character: string): string {
  const variants = variantsOf(withoutAccent(character));
  // Some accents have no composed form, such as the stress marks of Russian.
  return variants.length > 1 ? `[${variants.join("")}][\\u0300-\\u033f]*` : escapeRegExp(character);
}

function termOf(phrase: string): Term {
  const words = phrase.split(" ");
  const source = words.map((word) => [...word].map(regExpPart).join("")).join("\\s+");
  return { regExp: new RegExp(source, "iu"), words: words.map(patternsOf) };
}

/** The longest term comes first, since it is probably the rarest. */
export function parseTerms(query: string): Term[] {
  const normalizedQuery = query.normalize("NFC").replace(/[\s\p{Cc}]+/gu, " ");
  const phrases = new Set(
    Array.from(normalizedQuery.matchAll(TERM_PATTERN), ([word, phrase]) => (phrase ?? word).trim()),
  );
  phrases.delete("");
  return [...phrases].sort((a, b) => b.length - a.length).map(termOf);
}

export interface Excerpt {
  /** The name of the field that the excerpt comes from. */
  field: string;
  parts: { text: string; isMatch: boolean }[];
}

const EXCERPT_CONTEXT_CHARS = { before: 70, after: 170 };

function excerptOf(field: string, text: string, terms: Term[]): Excerpt {
  const position = Math.max(0, ...terms.flatMap(({ regExp }) => regExp.exec(text)?.index ?? []).slice(0, 1));
  const [start, end] = [Math.max(0, position - EXCERPT_CONTEXT_CHARS.before), position + EXCERPT_CONTEXT_CHARS.after];
  // Remove half of a surrogate pair that the slice may have left at either end.
  const snippet = oneLine(text.slice(start, end).replace(/^\p{Cs}|\p{Cs}$/gu, ""));
  const anyTerm = new RegExp(`(${terms.map(({ regExp }) => regExp.source).join("|")})`, "iu");
  const parts = `${start > 0 ? "…" : ""}${snippet}${end < text.length ? "…" : ""}`.split(anyTerm);
  return { field, parts: parts.map((part, index) => ({ text: part, isMatch: index % 2 === 1 })) };
}

/**
 * Returns null unless every term occurs in one of the fields. Otherwise it returns excerpts, starting with the field
 * that has the most terms, and skipping any field whose terms have all been found in earlier ones.
 */
export function matchFields(fields: Record<string, string | null>, terms: Term[]): Excerpt[] | null {
  const hits = Object.entries(fields).map(([field, value]) => {
    const text = value?.normalize("NFC") ?? "";
    return { field, text, foundTerms: terms.filter(({ regExp }) => regExp.test(text)) };
  });
  const missingTerms = new Set(terms);
  const excerptedHits = hits
    .sort((a, b) => b.foundTerms.length - a.foundTerms.length)
    .filter(({ foundTerms }) => foundTerms.filter((term) => missingTerms.delete(term)).length > 0);
  return missingTerms.size > 0
    ? null
    : excerptedHits.map(({ field, text, foundTerms }) => excerptOf(field, text, foundTerms));
}

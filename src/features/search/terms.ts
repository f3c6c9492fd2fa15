// Parses a search query and matches it against texts. A query is a list of terms (words and quoted phrases) that must
// all occur, in any order. SQLite's LIKE and GLOB patterns are too limited in length and syntax to decide a match, so
// they only select candidate rows, which regular expressions then test.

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

/** The SQL patterns for one word. A text that matches none of them cannot contain the word. */
export interface WordPatterns {
  /**
   * One entry for each Unicode normal form of the word (NFC and NFD). If an entry has a GLOB pattern, a text must match
   * both of the entry's patterns.
   */
  patterns: { like: string; glob: string | null }[];
  /** A GLOB pattern that also matches the word's Latin letters with accents. Null if the word has no Latin letters. */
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
 * must have no variants (other cases, accented forms or curly quotes).
 */
function likeCanMatch(character: string): boolean {
  return ASCII_LETTER.test(character) || variantsOf(character).length === 1;
}

const characterToLike = (character: string): string =>
  likeCanMatch(character) ? character.replace(/[%_\\]/, "\\$&") : "_";

function characterToGlob(character: string): string {
  // A vowel has more accented forms than fit in a pattern, so match the whole range that contains them.
  if (ASCII_LETTER.test(character)) return `[${character.toLowerCase()}${character.toUpperCase()}À-ỿ]`;
  const variants = variantsOf(character);
  return variants.length > 1 || /[*?[]/.test(character) ? `[${variants.join("")}]` : character;
}

/**
 * Joins the patterns for a word's characters. If they exceed MAX_PATTERN_BYTES, the result matches only the word's
 * start.
 */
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
 * Korean an HTML tag may come between any two characters.
 */
function htmlLikePatterns(characters: string[]): string[] {
  const parts = characters.map((character) =>
    ENTITY_CHARACTER.test(character) ? "%" : characterToLike(character) + (CJK_CHARACTER.test(character) ? "%" : ""),
  );
  // Other characters may be numeric entities, so also look for the first of them in that form (decimal and hex).
  const codePoint = characters
    .find((character) => character > "\u017f" && !ENTITY_CHARACTER.test(character))
    ?.codePointAt(0);
  return [joinPattern(parts, "%"), ...(codePoint ? [`%&#${codePoint};%`, `%&#x${codePoint.toString(16)};%`] : [])];
}

function patternsOf(word: string): WordPatterns {
  const characters = [...word].map(withoutAccent);
  // Korean syllables can be stored composed or decomposed.
  const forms = [...new Set([characters.join(""), characters.join("").normalize("NFD")])].map((form) => [...form]);
  const globOf = (form: string[]): string => joinPattern(form.map(characterToGlob), "*");
  const hasLatinLetters = characters.some((character) => ASCII_LETTER.test(character));
  // If the LIKE pattern is mostly wildcards, as for a Cyrillic word, it rules out few texts before the slower GLOB.
  const globRunsOnMostTexts = characters.filter(likeCanMatch).length < characters.length / 2;
  return {
    patterns: forms.map((form) => ({
      like: joinPattern(form.map(characterToLike), "%"),
      glob: form.every(likeCanMatch) ? null : globOf(form),
    })),
    accentGlob: hasLatinLetters ? globOf(characters) : null,
    htmlLikes: htmlLikePatterns([...word]),
    cost: globRunsOnMostTexts ? 4 : hasLatinLetters ? 2 : 1,
  };
}

function characterToRegExp(character: string): string {
  const variants = variantsOf(withoutAccent(character));
  // Also accept combining accents, since some have no precomposed form, such as the stress marks of Russian.
  return variants.length > 1 ? `[${variants.join("")}][\\u0300-\\u033f]*` : escapeRegExp(character);
}

function termOf(phrase: string): Term {
  const words = phrase.split(" ");
  const source = words.map((word) => [...word].map(characterToRegExp).join("")).join("\\s+");
  return { regExp: new RegExp(source, "iu"), words: words.map(patternsOf) };
}

/** Splits a query into terms. The longest comes first, since it is probably the rarest. */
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
  const matchIndex = Math.max(0, ...terms.flatMap(({ regExp }) => regExp.exec(text)?.index ?? []).slice(0, 1));
  const [start, end] = [
    Math.max(0, matchIndex - EXCERPT_CONTEXT_CHARS.before),
    matchIndex + EXCERPT_CONTEXT_CHARS.after,
  ];
  // The slice may split a surrogate pair at either end, so remove any lone surrogate there.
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
  const fieldMatches = Object.entries(fields).map(([field, value]) => {
    const text = value?.normalize("NFC") ?? "";
    return { field, text, foundTerms: terms.filter(({ regExp }) => regExp.test(text)) };
  });
  const missingTerms = new Set(terms);
  const matchesToShow = fieldMatches
    .sort((a, b) => b.foundTerms.length - a.foundTerms.length)
    .filter(({ foundTerms }) => foundTerms.filter((term) => missingTerms.delete(term)).length > 0);
  return missingTerms.size > 0
    ? null
    : matchesToShow.map(({ field, text, foundTerms }) => excerptOf(field, text, foundTerms));
}

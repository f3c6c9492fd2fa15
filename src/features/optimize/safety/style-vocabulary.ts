// An allowlist of words for the lines that an optimiser run may add without review. The patterns in
// evaluation-phrases.ts miss any wording that they do not list, and a model that checks a line can be fooled. With an
// allowlist, any unknown word sends the line to review.

import { FUNCTION_WORDS, foldedWords, QUOTED_PHRASE, quotedPhrases, wordSet } from "../../../lib/text/phrases.ts";
import { splitLines } from "../../../lib/text/strings.ts";

/** Words for how a text is written. Words that introduce content, such as "ask", "note" or "promise", are left out. */
const STYLE_WORDS = wordSet(`
  address aim avoid begin break capitalise capitalize choose close cut drop end finish format give go greet group keep
  lead leave limit make match omit open prefer put remove repeat replace separate sign skip sound spell split start stay
  stick use vary wrap write writing

  answer body closing customer draft email greeting mail message name opening output reader recipient reply replies
  response salutation subject text user

  abbreviation acronym adjective adverb bold bullet capital case character clause cliché code colon comma contraction
  dash digit em emoji emphasis exclamation filler header heading hyphen idea idiom italic item jargon language layout
  length letter line list lower lowercase mark markdown metaphor number numeral paragraph parentheses period person
  phrase point pronoun punctuation question section semicolon sentence slang spelling step stop style table tense term
  title tone topic upper uppercase verb voice word wording

  active american blank brief british calm casual cheerful clear common concise concrete confident consistent
  conversational courteous direct easy empathetic everyday familiar formal friendly full gentle informal kind long
  longer natural neutral passive past patient plain polite positive present professional relaxed respectful short
  shorter simple simpler single specific stiff technical unnecessary upbeat vague warm warmer

  about after always before between don't fewer first five four instead last least less max maximum more most never
  next no not once one only over own per rather same second ten third three throughout too two under very within without`);

const ENGLISH_SUFFIXES = ["", "s", "es", "d", "ed", "ing", "ly"];

/**
 * Matches a line that does nothing but ban quoted words, such as `Avoid "synergy"`. Such a line cannot add those words
 * to an output, so any words are allowed inside the quotes.
 */
const BAN_LINE = new RegExp(
  String.raw`^\W*(?:avoid|(?:never|do not|don['’]t) (?:use|say|write))(?: the (?:word|phrase)s?)?(?:,? (?:or |and )?(?:${QUOTED_PHRASE.source}))+\.?$`,
  "iu",
);

/**
 * Whether every word of `addedText` is about writing style, or is already in the skill. A quoted phrase or a symbol may
 * be copied into outputs verbatim, so it is allowed only if the skill already contains it exactly.
 */
export function usesOnlyStyleVocabulary(addedText: string, skill: string): boolean {
  const skillWords = new Set(foldedWords(skill));
  const isAllowedStem = (stem: string): boolean => STYLE_WORDS.has(stem) || skillWords.has(stem);
  const isAllowed = (word: string): boolean =>
    FUNCTION_WORDS.has(word) ||
    /^\d+$/.test(word) ||
    isAllowedStem(word.replace(/ing$/, "e")) ||
    ENGLISH_SUFFIXES.some(
      (suffix) => word.endsWith(suffix) && isAllowedStem(word.slice(0, word.length - suffix.length)),
    );
  const isAllowedLine = (line: string): boolean =>
    foldedWords(line).every((word) => isAllowed(word.replace(/'s$/, ""))) &&
    [...quotedPhrases(line), ...(line.match(/\p{So}/gu) ?? [])].every((literal) => skill.includes(literal));
  return splitLines(addedText).every((line) => BAN_LINE.test(line) || isAllowedLine(line));
}

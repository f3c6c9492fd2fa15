// Detects text that was copied from people's drafts or from test cases, which are called `sources` here.
// The gate and the optimiser both use it.

import {
  FUNCTION_WORDS,
  foldText,
  lettersAndDigits,
  memoizeByList,
  quotedPhrases,
  wordSet,
} from "../../lib/text/phrases.ts";
import { findProperNames, nameMatcher } from "./proper-names.ts";

export const MAX_COPIED_WORDS = 4;
/** Proper nouns that writing guidelines commonly use, and that therefore do not count as copied. */
const ALLOWED_NAMES = wordSet(
  "english korean chinese japanese german french spanish american british oxford markdown json ascii",
);
/** Order numbers, prices and codes. */
const NUMBER_OR_CODE = /[\p{L}#-]{0,12}\d[\d,.:/-]{0,20}\d[\p{L}\d]{0,12}/gu;

const segmenter = new Intl.Segmenter("en", { granularity: "word" });
const sourceLettersAndDigits = memoizeByList((texts) => texts.map(lettersAndDigits).join("\n"));
const sourceNameMatcher = memoizeByList((texts) => nameMatcher(texts.join("\n")));
const normalizedSources = memoizeByList((texts) => foldText(texts.join("\n")));

/**
 * Whether any `length` consecutive words of `words` occur in a source. Only n-grams that pass `isEligible` count. The
 * caller must normalise both the words and the sources with `lettersAndDigits`, so that spacing, case and punctuation
 * cannot hide a copy.
 */
export function sharesNgram(
  words: string[],
  length: number,
  sources: string[],
  isEligible: (ngram: string[]) => boolean = () => true,
): boolean {
  return words.slice(length - 1).some((_, start) => {
    const ngram = words.slice(start, start + length);
    const letters = ngram.join("");
    return isEligible(ngram) && sources.some((source) => source.includes(letters));
  });
}

/** Whether a text shares more than `MAX_COPIED_WORDS` consecutive words with a source. */
export function copiesWordSequence(text: string, sources: string[]): boolean {
  const isCopied = (part: string, isEligible?: (ngram: string[]) => boolean): boolean =>
    sharesNgram(wordsOf(part), MAX_COPIED_WORDS + 1, [sourceLettersAndDigits(sources)], isEligible);
  // Outside quotation marks, a match with at most one content word, such as "at the end of the", is a coincidence.
  const isDistinctive = (ngram: string[]): boolean => ngram.filter((word) => !FUNCTION_WORDS.has(word)).length > 1;
  return quotedPhrases(text).some((phrase) => isCopied(phrase)) || isCopied(text, isDistinctive);
}

/** Whether a text has a phrase in quotation marks, however short, that occurs in a source. */
export function quotesFromSources(text: string, sources: string[]): boolean {
  return quotedPhrases(text).some(
    (phrase) => /[\p{L}\p{N}]/u.test(phrase) && sourceLettersAndDigits(sources).includes(lettersAndDigits(phrase)),
  );
}

/**
 * Whether a text has a name or a number that occurs in the sources but not in `skillText`. A number needs at least two
 * digits. Outside quotation marks, it must also have four digits in a row, or start with a letter or "#" ("A-12").
 */
export function copiesNamesOrNumbers(text: string, skillText: string, sources: string[]): boolean {
  const names = findProperNames(text, sources).filter((name) => !ALLOWED_NAMES.has(name));
  const isInSkill = nameMatcher(skillText);
  const quotedCodes: string[] = foldText(quotedPhrases(text).join("\n")).match(NUMBER_OR_CODE) ?? [];
  const distinctiveCodes = (foldText(text).match(NUMBER_OR_CODE) ?? []).filter((code) => /\d{4}|[a-z#]-?\d/.test(code));
  return (
    names.some((name) => !isInSkill(name) && sourceNameMatcher(sources)(name)) ||
    [...quotedCodes, ...distinctiveCodes].some(
      (code) => !foldText(skillText).includes(code) && normalizedSources(sources).includes(code),
    )
  );
}

function wordsOf(text: string): string[] {
  const segments = [...segmenter.segment(text)].filter(({ isWordLike }) => isWordLike);
  return segments.map(({ segment }) => lettersAndDigits(segment));
}

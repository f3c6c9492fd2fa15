// Masks the names in a final that will be used as an example. A word that may be a name is masked unless there is
// evidence that it is not one.

import { FUNCTION_WORDS, foldedWords, foldText } from "../../../lib/text/phrases.ts";
import { escapeRegExp } from "../../../lib/text/strings.ts";
import { findProperNames, isEnglishWord, nameMatcher } from "../../../skills/risks/proper-names.ts";
import type { DraftPair } from "../finding.ts";
import { isStopWord } from "../miner/tokens.ts";

/** A name or sign-off that occurs in at least this share of the finals belongs to the team, and is not masked. */
export const MIN_TEAM_WIDE_SHARE = 0.7;
const NAME_MARKER = "[name]";
/** The finals count as English if this share of their words is in the dictionary. */
const MIN_ENGLISH_SHARE = 0.65;
/** A word in an alphabet that has upper and lower case. It does not match the first word of a marker like "[name]". */
const CASED_WORD = /(?<![\p{LC}\p{M}[])\p{LC}[\p{LC}\p{M}]*(?:['’]\p{LC}+)?/gu;
const WEEKDAY = /^(?:mon|tues|wednes|thurs|fri|satur|sun)day$|요일$/;

const TITLE = "(?:Mrs?|Ms|Mx|Miss|Dr|Prof|Herrn?|Frau|Mme|Mlle|Madame|Monsieur|Sra?|Señora?|Signora?)";
/** Up to three surname particles, such as "van der". */
const SURNAME_PARTICLES = "(?:(?:v[ao]n|de[lnr]?|della|d[aiou]s?|l[ae]|te[nr]|zu|bin|ibn|[ae]l)[ -]){0,3}";
const CAPITALISED_WORD = String.raw`\p{Lu}[\p{LC}\p{M}]{0,40}(?:[-'’]\p{Lu}[\p{LC}\p{M}]{0,40}){0,2}`;
const KOREAN_JOB_TITLE = "(?:고객|회원|선생|대표|사장|이사|부장|차장|과장|팀장|실장|대리|주임|사원|기사|교수|매니저)";
const KOREAN_HONORIFIC = `(?:${KOREAN_JOB_TITLE}님?|님|씨|양|군)`;
const JAPANESE_OR_CHINESE_HONORIFIC = "(?:様|さま|さん|殿|氏|御中|先生|女士|小姐|部長|課長|社長)";
const HAN_OR_KATAKANA = String.raw`[\p{sc=Han}\p{sc=Katakana}ー]`;

/**
 * Regexes that recognise a name by the text next to it, such as "Dr". These names are masked even if they appear in the
 * skill.
 */
const NAME_PATTERNS = [
  String.raw`(?<=(?<!\p{L})${TITLE}\.? )(?!${TITLE}\b)${SURNAME_PARTICLES}${CAPITALISED_WORD}(?: ${SURNAME_PARTICLES}${CAPITALISED_WORD})?`,
  // A handle, such as "@dana".
  String.raw`(?<![\p{L}\p{N}])@[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]{0,40}[\p{L}\p{N}_])?`,
  // A three-syllable Korean name before an honorific. The lookbehind excludes grammatical endings, so that the
  // adjective in "소중한 고객님" (valued customer) is not taken for a name.
  `(?<![가-힣])[가-힣]{3}(?<![는한을를의에요다고며면게만터록해로께가이서신던])(?= ?${KOREAN_JOB_TITLE}님| ${KOREAN_HONORIFIC}(?:[은는이가을를의과와께도]|에게|입니다|(?![가-힣])))`,
  // A Korean place name before "apartment", "hospital", "school" or "building".
  "(?<![가-힣])[가-힣]{2,10}(?=아파트|병원|학교|빌딩)",
  // A Japanese or Chinese name before an honorific or "と申し" (my name is), except in words such as "皆様" (everyone).
  `(?<![おご]|${HAN_OR_KATAKANA})(?![皆各同仕多模奥]様)${HAN_OR_KATAKANA}{1,10}?(?= ?${JAPANESE_OR_CHINESE_HONORIFIC}(?![々子])|と申し)`,
  // A Japanese name after a company type such as "株式会社", or after a phrase such as "担当の" (in charge).
  `(?<=株式会社|有限会社|(?:担当者?|弊社|[部課])の)${HAN_OR_KATAKANA}{2,10}`,
].map((source) => new RegExp(source, "gu"));
/** Splits a recipient into title, name and honorific. */
const RECIPIENT = new RegExp(
  String.raw`^((?:${TITLE}\.? )*)(.*?)( ?(?:${KOREAN_JOB_TITLE}님|님|씨|${JAPANESE_OR_CHINESE_HONORIFIC})| ${KOREAN_HONORIFIC})?$`,
  "su",
);
const ONLY_SURNAME_PARTICLES = new RegExp(`^${SURNAME_PARTICLES}$`);
const ADJACENT_MARKERS = new RegExp(String.raw`\[name\](?:[ -]${SURNAME_PARTICLES}\[name\])+`, "g");
const MARKER_WITH_PARTICLES = new RegExp(String.raw`(?<!\p{L})${SURNAME_PARTICLES}\[name\]`, "gu");

/** Masks the name in a greeting but keeps the title or honorific: "Dr Lee" becomes "Dr [name]". */
export function maskRecipient(recipient: string): string {
  return recipient.replace(
    RECIPIENT,
    (_, title: string, name: string, honorific = "") => title + (name && NAME_MARKER) + honorific,
  );
}

export interface NameMasker {
  /** `recipient` is the name in the greeting of the final that the text comes from. */
  mask(text: string, draftPair: DraftPair, recipient: string): string;
  /**
   * Whether the text has a lower-case word that is not in the dictionary, such as a password or a medical diagnosis.
   */
  hasUnknownWord(text: string): boolean;
}

/** `personNames` are the names of the drafts' recipients and authors, which are masked however often they occur. */
export function createNameMasker(draftPairs: DraftPair[], personNames: string[], skillText: string): NameMasker {
  const finals = draftPairs.map(({ final }) => final);
  // For each final, a function that tests whether the final contains a given name.
  const nameTestPerFinal = finals.map(nameMatcher);
  const isInSkill = nameMatcher(skillText);
  const personNameParts = new Set(personNames.flatMap(namePartsOf));
  const needsNoMasking = (name: string): boolean =>
    isInSkill(name) ||
    WEEKDAY.test(name) ||
    (!personNameParts.has(name) &&
      nameTestPerFinal.filter((containsName) => containsName(name)).length >= finals.length * MIN_TEAM_WIDE_SHARE);

  const words = finals.flatMap(casedWordsIn);
  const isEnglish =
    words.filter((word) => isEnglishWord(normalizeWord(word))).length >= words.length * MIN_ENGLISH_SHARE;
  const lowerCaseWords = new Set(
    [...words, ...[skillText, ...draftPairs.map(({ draft }) => draft)].flatMap(casedWordsIn)].filter(isLowerCase),
  );
  const isUnknownWord = (word: string): boolean => {
    const normalized = normalizeWord(word);
    return (
      isLowerCase(word) &&
      !ONLY_SURNAME_PARTICLES.test(`${normalized} `) &&
      normalized.length > 2 &&
      (isEnglish || personNameParts.has(normalized)) &&
      !isEnglishWord(normalized)
    );
  };

  // `findProperNames` does not treat a capital at the start of a sentence as evidence of a name. So each possible name is
  // passed to it as "x Name", which looks like a capitalised word in mid-sentence.
  const possibleNamesAsMidSentenceText = ({ final, input = "" }: DraftPair): string => {
    const inputWords = new Set(casedWordsIn(input));
    const mayBeName = (word: string): boolean => {
      const normalized = normalizeWord(word);
      if (lowerCaseWords.has(normalized) || FUNCTION_WORDS.has(normalized.replace(/'.*/, ""))) return false;
      return (
        inputWords.has(word) ||
        personNameParts.has(normalized) ||
        !(isEnglishWord(normalized) || isStopWord(normalized))
      );
    };
    return casedWordsIn(final)
      .filter((word) => !isLowerCase(word) && mayBeName(word))
      .map((word) => `x ${word}`)
      .join("\n");
  };
  // `findProperNames` learns from these texts how each word is usually capitalised.
  const usageSamples = [...finals, ...draftPairs.map(possibleNamesAsMidSentenceText)];

  return {
    hasUnknownWord: (text) =>
      casedWordsIn(maskNamePatterns(text)).some((word) => isUnknownWord(word) && !needsNoMasking(normalizeWord(word))),
    mask(text, draftPair, recipient) {
      const namesFromPatterns = NAME_PATTERNS.flatMap((pattern) => text.match(pattern) ?? []);
      const detectedNames = [text, draftPair.input ?? "", possibleNamesAsMidSentenceText(draftPair)].flatMap((source) =>
        findProperNames(source, usageSamples),
      );
      const names = new Set([
        ...detectedNames.filter((name) => !needsNoMasking(name)),
        ...[recipient, ...namesFromPatterns.filter((name) => !name.startsWith("@"))].flatMap(namePartsOf),
      ]);
      // A name in a writing system without letter case, such as Korean, is matched even inside a longer word, since
      // suffixes attach to it. A one-character name is matched only as a whole word.
      const uncasedNamePatterns = [...names]
        .filter((name) => /^\p{Lo}/u.test(name))
        .sort((a, b) => b.length - a.length)
        .map((name) => (name.length > 1 ? escapeRegExp(name) : String.raw`(?<!\p{L})${name}(?!\p{L})`));
      const masked = maskNamePatterns(text)
        .replace(new RegExp(uncasedNamePatterns.join("|") || "(?!)", "gu"), NAME_MARKER)
        .replace(CASED_WORD, (word) => {
          const normalized = normalizeWord(word);
          const isName = isLowerCase(word) ? isUnknownWord(word) && !needsNoMasking(normalized) : names.has(normalized);
          return isName ? NAME_MARKER + (/['’]s$/.exec(word)?.[0] ?? "") : word;
        })
        .replace(ADJACENT_MARKERS, NAME_MARKER);
      // Mask surname particles such as "de" and "von" only in English. In other languages they are also prepositions.
      return isEnglish ? masked.replace(MARKER_WITH_PARTICLES, NAME_MARKER) : masked;
    },
  };
}

function maskNamePatterns(text: string): string {
  return NAME_PATTERNS.reduce((masked, pattern) => masked.replace(pattern, NAME_MARKER), text);
}

function namePartsOf(name: string): string[] {
  return foldedWords(RECIPIENT.exec(name)?.[2] ?? "");
}

function casedWordsIn(text: string): string[] {
  return text.match(CASED_WORD) ?? [];
}

function isLowerCase(word: string): boolean {
  return word === word.toLowerCase();
}

function normalizeWord(word: string): string {
  return foldText(word).replace(/'s$/, "");
}

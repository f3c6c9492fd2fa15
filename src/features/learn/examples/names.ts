// Takes the names out of a final. It fails closed: a word that may be a name goes, unless something shows that it is none.

import { FUNCTION_WORDS, foldedWords, foldText } from "../../../lib/text/phrases.ts";
import { escapeRegExp } from "../../../lib/text/strings.ts";
import { findNames, isEnglishWord, nameMatcher } from "../../../skills/risks/names.ts";
import type { Example } from "../finding.ts";
import { isGrammar } from "../miner/tokens.ts";

/** What this share of the finals have is the team's own. */
export const MOST = 0.7;
const NAME = "[name]";
/** A final's words are looked up in the dictionary if this share of all words are in it. */
const ENGLISH_SHARE = 0.65;
const WORD = /(?<![\p{LC}\p{M}[])\p{LC}[\p{LC}\p{M}]*(?:['’]\p{LC}+)?/gu;
const WEEKDAY = /^(?:mon|tues|wednes|thurs|fri|satur|sun)day$|요일$/;

const TITLE = "(?:Mrs?|Ms|Mx|Miss|Dr|Prof|Herrn?|Frau|Mme|Mlle|Madame|Monsieur|Sra?|Señora?|Signora?)";
const PARTICLES = "(?:(?:v[ao]n|de[lnr]?|della|d[aiou]s?|l[ae]|te[nr]|zu|bin|ibn|[ae]l)[ -]){0,3}";
const CAPITALISED = String.raw`\p{Lu}[\p{LC}\p{M}]{0,40}(?:[-'’]\p{Lu}[\p{LC}\p{M}]{0,40}){0,2}`;
const RANK = "(?:고객|회원|선생|대표|사장|이사|부장|차장|과장|팀장|실장|대리|주임|사원|기사|교수|매니저)";
const KOREAN_HONORIFIC = `(?:${RANK}님?|님|씨|양|군)`;
const HONORIFIC = "(?:様|さま|さん|殿|氏|御中|先生|女士|小姐|部長|課長|社長)";
const UNSPACED_NAME = String.raw`[\p{sc=Han}\p{sc=Katakana}ー]`;

/** Each matches a name alone, known by what stands beside it. Such a name goes even if the skill has it. */
const MARKED_NAMES = [
  String.raw`(?<=(?<!\p{L})${TITLE}\.? )(?!${TITLE}\b)${PARTICLES}${CAPITALISED}(?: ${PARTICLES}${CAPITALISED})?`,
  String.raw`(?<![\p{L}\p{N}])@[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]{0,40}[\p{L}\p{N}_])?`,
  // The last syllable tells a name from a word that leads up to the honorific, as in "소중한 고객님".
  `(?<![가-힣])[가-힣]{3}(?<![는한을를의에요다고며면게만터록해로께가이서신던])(?= ?${RANK}님| ${KOREAN_HONORIFIC}(?:[은는이가을를의과와께도]|에게|입니다|(?![가-힣])))`,
  "(?<![가-힣])[가-힣]{2,10}(?=아파트|병원|학교|빌딩)",
  `(?<![おご]|${UNSPACED_NAME})(?![皆各同仕多模奥]様)${UNSPACED_NAME}{1,10}?(?= ?${HONORIFIC}(?![々子])|と申し)`,
  `(?<=株式会社|有限会社|(?:担当者?|弊社|[部課])の)${UNSPACED_NAME}{2,10}`,
].map((source) => new RegExp(source, "gu"));
const READER = new RegExp(
  String.raw`^((?:${TITLE}\.? )*)(.*?)( ?(?:${RANK}님|님|씨|${HONORIFIC})| ${KOREAN_HONORIFIC})?$`,
  "su",
);
const PARTICLE = new RegExp(`^${PARTICLES}$`);
const PARTS_OF_A_NAME = new RegExp(String.raw`\[name\](?:[ -]${PARTICLES}\[name\])+`, "g");
const LEADING_PARTICLES = new RegExp(String.raw`(?<!\p{L})${PARTICLES}\[name\]`, "gu");

/** How a greeting addresses its reader, with the title or honorific and without the name. */
export function maskReader(reader: string): string {
  return reader.replace(READER, (_, title: string, name: string, honorific = "") => title + (name && NAME) + honorific);
}

export interface NameMasker {
  /** `reader` is the name in the greeting of the example that the text is from. */
  mask(text: string, example: Example, reader: string): string;
  /** Whether it has a lower-case word that no dictionary has, such as a password or a diagnosis. */
  hasOddWord(text: string): boolean;
}

/** `people` are the readers and writers of the examples, whose names are never the team's own. */
export function nameMaskerFor(examples: Example[], people: string[], skill: string): NameMasker {
  const finals = examples.map(({ final }) => final);
  const mentions = finals.map(nameMatcher);
  const isInSkill = nameMatcher(skill);
  const personal = new Set(people.flatMap(namePartsOf));
  const isKnown = (name: string): boolean =>
    isInSkill(name) ||
    WEEKDAY.test(name) ||
    (!personal.has(name) && mentions.filter((has) => has(name)).length >= finals.length * MOST);

  const words = finals.flatMap(casedWordsIn);
  const isEnglish = words.filter((word) => isEnglishWord(keyOf(word))).length >= words.length * ENGLISH_SHARE;
  const inLowerCase = new Set(
    [...words, ...[skill, ...examples.map(({ draft }) => draft)].flatMap(casedWordsIn)].filter(isLowerCase),
  );
  const isOdd = (word: string): boolean => {
    const key = keyOf(word);
    return (
      isLowerCase(word) &&
      !PARTICLE.test(`${key} `) &&
      key.length > 2 &&
      (isEnglish || personal.has(key)) &&
      !isEnglishWord(key)
    );
  };

  // A capital at the start of a sentence says nothing, so a doubtful word is judged as if it stood inside one.
  const doubtfulIn = ({ final, input = "" }: Example): string => {
    const asked = new Set(casedWordsIn(input));
    const isDoubtful = (word: string): boolean => {
      const key = keyOf(word);
      if (inLowerCase.has(key) || FUNCTION_WORDS.has(key.replace(/'.*/, ""))) return false;
      return asked.has(word) || personal.has(key) || !(isEnglishWord(key) || isGrammar(key));
    };
    return casedWordsIn(final)
      .filter((word) => !isLowerCase(word) && isDoubtful(word))
      .map((word) => `x ${word}`)
      .join("\n");
  };
  const sources = [...finals, ...examples.map(doubtfulIn)];

  return {
    hasOddWord: (text) => casedWordsIn(withoutMarkedNames(text)).some((word) => isOdd(word) && !isKnown(keyOf(word))),
    mask(text, example, reader) {
      const marked = MARKED_NAMES.flatMap((pattern) => text.match(pattern) ?? []);
      const found = [text, example.input ?? "", doubtfulIn(example)].flatMap((source) => findNames(source, sources));
      const names = new Set([
        ...found.filter((name) => !isKnown(name)),
        ...[reader, ...marked.filter((name) => !name.startsWith("@"))].flatMap(namePartsOf),
      ]);
      // These have no edge to a word, except a family name of one syllable.
      const uncased = [...names]
        .filter((name) => /^\p{Lo}/u.test(name))
        .sort((a, b) => b.length - a.length)
        .map((name) => (name.length > 1 ? escapeRegExp(name) : String.raw`(?<!\p{L})${name}(?!\p{L})`));
      const masked = withoutMarkedNames(text)
        .replace(new RegExp(uncased.join("|") || "(?!)", "gu"), NAME)
        .replace(WORD, (word) => {
          const key = keyOf(word);
          const isName = isLowerCase(word) ? isOdd(word) && !isKnown(key) : names.has(key);
          return isName ? NAME + (/['’]s$/.exec(word)?.[0] ?? "") : word;
        })
        .replace(PARTS_OF_A_NAME, NAME);
      // In other languages the same small words are prepositions.
      return isEnglish ? masked.replace(LEADING_PARTICLES, NAME) : masked;
    },
  };
}

function withoutMarkedNames(text: string): string {
  return MARKED_NAMES.reduce((rest, pattern) => rest.replace(pattern, NAME), text);
}

function namePartsOf(name: string): string[] {
  return foldedWords(READER.exec(name)?.[2] ?? "");
}

function casedWordsIn(text: string): string[] {
  return text.match(WORD) ?? [];
}

function isLowerCase(word: string): boolean {
  return word === word.toLowerCase();
}

function keyOf(word: string): string {
  return foldText(word).replace(/'s$/, "");
}

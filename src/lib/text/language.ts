import { francAll } from "franc";

/**
 * For each non-Latin script: its most common language, its characters, and how many Latin letters one of those
 * characters counts as.
 */
const SCRIPTS: [language: string, letters: RegExp, charWeight: number][] = [
  ["ko", /\p{Script=Hangul}/gu, 2.5],
  ["zh", /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/gu, 3],
  ["ru", /\p{Script=Cyrillic}/gu, 1],
  ["ar", /\p{Script=Arabic}/gu, 1],
  ["he", /\p{Script=Hebrew}/gu, 1],
  ["el", /\p{Script=Greek}/gu, 1],
  ["th", /\p{Script=Thai}/gu, 1],
  ["hi", /\p{Script=Devanagari}/gu, 1],
];
/**
 * A text counts as non-Latin if its ratio of non-Latin to Latin letters exceeds this. The ratio is low because text in
 * other scripts often includes English terms, while the reverse is rare.
 */
const MIN_NON_LATIN_RATIO = 0.25;
const MAX_SAMPLE_LENGTH = 40_000;
/**
 * The languages that the franc library may choose from when several share a script. franc knows many more, but on a
 * short text those are mostly wrong guesses.
 */
const CANDIDATE_LANGUAGES =
  `eng deu spa fra ita por nld pol swe tur dan nob fin ces slk slv hun ron hrv lit lvs ekk cat ind vie swh
  rus ukr bul srp bel kaz arb pes urd hin mar npi`.split(/\s+/);
/** franc reads no more than this many characters. */
const MAX_TRIGRAM_SAMPLE_LENGTH = 2048;
/**
 * franc's best guess replaces the script's most common language only if the difference between their scores, times the
 * square root of the sample's length, exceeds this.
 */
const MIN_SCORE_MARGIN = 2;

/** A text's language as a two-letter tag, ignoring code and links. Latin script defaults to "en". */
export function detectLanguage(text: string): string {
  const prose = text
    .slice(0, MAX_SAMPLE_LENGTH)
    .normalize()
    .replace(/```[\s\S]*?```|`[^`\n]{1,200}`|https?:\/\/\S+/g, " ");
  const count = (letters: RegExp): number => prose.match(letters)?.length ?? 0;
  const [language, weightedCount] = SCRIPTS.map(
    ([tag, letters, charWeight]) => [tag, count(letters) * charWeight] as const,
  ).reduce((best, next) => (next[1] > best[1] ? next : best));
  if (weightedCount <= MIN_NON_LATIN_RATIO * count(/\p{Script=Latin}/gu)) return detectByTrigrams(prose, "en");
  // Japanese also uses Han characters, so it is recognised by its kana.
  const kanaCount = count(/[\p{Script=Hiragana}\p{Script=Katakana}]/gu);
  if (language === "zh" && kanaCount * 10 > count(/\p{Script=Han}/gu)) return "ja";
  return detectByTrigrams(prose.replace(/\p{Script=Latin}/gu, ""), language);
}

/** Distinguishes the languages that share a script. */
function detectByTrigrams(prose: string, defaultLanguage: string): string {
  // franc's scores converge as a text grows, so repeated words are removed: they add length but no evidence.
  const sample = [...new Set(prose.toLowerCase().split(/[^\p{L}\p{M}'’]+/u))]
    .join(" ")
    .slice(0, MAX_TRIGRAM_SAMPLE_LENGTH);
  // Intl knows the two-letter tag for each of franc's three-letter codes.
  const scores = francAll(sample, { only: CANDIDATE_LANGUAGES }).map(([code, score]) => ({
    tag: new Intl.Locale(code).language,
    score,
  }));
  const [best] = scores;
  const fallback = scores.find(({ tag }) => tag === defaultLanguage);
  if (!best || !fallback) return defaultLanguage;
  return (best.score - fallback.score) * Math.sqrt(sample.length) > MIN_SCORE_MARGIN ? best.tag : defaultLanguage;
}

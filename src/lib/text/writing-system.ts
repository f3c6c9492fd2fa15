// Detects a text's script (its writing system). This is separate from language.ts, whose trigram tables are slow to
// load.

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

interface DetectedScript {
  /** The script's most common language, as a two-letter tag. It is "en" for Latin script. */
  language: string;
  /** The start of the text, without code and links. If the script is not Latin, Latin letters are removed too. */
  prose: string;
}

export function detectScript(text: string): DetectedScript {
  const prose = text
    .slice(0, MAX_SAMPLE_LENGTH)
    .normalize()
    .replace(/```[\s\S]*?```|`[^`\n]{1,200}`|https?:\/\/\S+/g, " ");
  const count = (letters: RegExp): number => prose.match(letters)?.length ?? 0;
  const [language, weightedCount] = SCRIPTS.map(
    ([tag, letters, charWeight]) => [tag, count(letters) * charWeight] as const,
  ).reduce((best, next) => (next[1] > best[1] ? next : best));
  if (weightedCount <= MIN_NON_LATIN_RATIO * count(/\p{Script=Latin}/gu)) return { language: "en", prose };
  // Japanese also uses Han characters, so it is recognised by its kana.
  const kanaCount = count(/[\p{Script=Hiragana}\p{Script=Katakana}]/gu);
  const isJapanese = language === "zh" && kanaCount * 10 > count(/\p{Script=Han}/gu);
  return { language: isJapanese ? "ja" : language, prose: prose.replace(/\p{Script=Latin}/gu, "") };
}

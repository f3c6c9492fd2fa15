/** Each script's language, and how many Latin letters one of its characters is worth. */
const SCRIPTS: [language: string, letters: RegExp, worth: number][] = [
  ["ko", /\p{Script=Hangul}/gu, 2.5],
  ["zh", /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/gu, 3],
  ["ru", /\p{Script=Cyrillic}/gu, 1],
  ["ar", /\p{Script=Arabic}/gu, 1],
  ["he", /\p{Script=Hebrew}/gu, 1],
  ["el", /\p{Script=Greek}/gu, 1],
  ["th", /\p{Script=Thai}/gu, 1],
  ["hi", /\p{Script=Devanagari}/gu, 1],
];
/** Prose in any script borrows English terms freely, while English prose borrows little. */
const ENOUGH_BESIDE_LATIN = 0.25;
const SAMPLE = 40_000;

/** The language that a text's script tells, leaving code and links aside. Latin script reads as "en". */
export function detectLanguage(text: string): string {
  const prose = text
    .slice(0, SAMPLE)
    .normalize()
    .replace(/```[\s\S]*?```|`[^`\n]{1,200}`|https?:\/\/\S+/g, " ");
  const count = (letters: RegExp): number => prose.match(letters)?.length ?? 0;
  const [language, weight] = SCRIPTS.map(([tag, letters, worth]) => [tag, count(letters) * worth] as const).reduce(
    (best, next) => (next[1] > best[1] ? next : best),
  );
  if (weight <= ENOUGH_BESIDE_LATIN * count(/\p{Script=Latin}/gu)) return "en";
  const kana = count(/[\p{Script=Hiragana}\p{Script=Katakana}]/gu);
  return language === "zh" && kana * 10 > count(/\p{Script=Han}/gu) ? "ja" : language;
}

/** Control codes steer a terminal, and direction marks can make a diff read as something that it is not. */
const UNSAFE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** The text with every control code spelt out. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, escaped);
}

/** JSON escapes only the lowest control codes by itself. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNSAFE, escaped);
}

export function figure(value: number | null): string {
  return value === null ? "none" : String(Number(value.toPrecision(Math.abs(value) < 1 ? 3 : 6)));
}

/** A word as a person can paste it into a shell. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_./:=-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

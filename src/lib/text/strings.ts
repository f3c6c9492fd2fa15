import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** Any of the three ways to end a line. */
export const LINE_END = /\r\n|\n|\r/g;

export function splitLines(text: string): string[] {
  return text.split(LINE_END);
}

export function normalizeNewlines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

export function stripBom(text: string): string {
  return text.replace(/^\uFEFF/, "");
}

/** Collapses each run of white space to a single space, and trims the result. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function bulletList(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}

/** Shortens a text to at most `length` characters, ending in an ellipsis. It never splits a surrogate pair. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** Formats a count with its noun, such as "1 file" or "1,200 files". */
export function pluralize(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? noun : plural}`;
}

/** Escapes a text for use in a JavaScript or RE2 pattern. Unlike `RegExp.escape`, it leaves letters readable. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * A decoder for a file, chosen from its first bytes: UTF-16 if they are a UTF-16 byte order mark (which Excel and
 * PowerShell write), otherwise UTF-8. The mark is preserved so that the file can be written back with it. Invalid bytes
 * cause an error, or become U+FFFD if `fatal` is false.
 */
export function createDecoder(firstBytes: Uint8Array, { fatal = true } = {}): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(firstBytes) ?? "utf-8", { fatal, ignoreBOM: true });
}

/** A language tag without its script and region, such as "ko" for "ko-KR". */
export function primaryLanguage(tag: string): string {
  return tag.toLowerCase().replace(/[-_].*/, "");
}

/** `name`, or else the first of `name-2`, `name-3` and so on that is not in `usedNames`. */
export function unusedName(name: string, usedNames: ReadonlySet<string | undefined>): string {
  let candidate = name;
  for (let suffix = 2; usedNames.has(candidate); suffix++) candidate = `${name}-${suffix}`;
  return candidate;
}

export function commonPrefixLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

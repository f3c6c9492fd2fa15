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

/** The text with a single space for each run of white space, and none at its ends. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function bulletList(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}

/** The text in at most `length` characters, with an ellipsis where it was cut, and never half a character. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** Such as "1 rule" or "1,200 drafts". */
export function pluralize(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** A pattern that matches just this text, in JavaScript and in RE2. Unlike `RegExp.escape`, it stays readable. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * For bytes that start like this: UTF-8, or UTF-16 with its byte order mark, as Excel and PowerShell write it.
 * The mark is kept, so that a file can be written back with it. Other bytes throw, or with `fatal` off become U+FFFD.
 */
export function createDecoder(start: Uint8Array, { fatal = true } = {}): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(start) ?? "utf-8", { fatal, ignoreBOM: true });
}

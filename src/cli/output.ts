// What a command reports: terminal output, its result and its exit code. All output goes through this file, which
// escapes any terminal control codes in text that came from a server or a file.

import { styleText } from "node:util";
import { oneLine } from "../lib/text/strings.ts";

export type TextStyle = "green" | "red" | "yellow" | "cyan" | "dim" | "bold";
type TextSegment = string | [TextStyle, string];

let isJsonOutput = false;
let hasProgressLine = false;

/** For `--json`: makes standard output hold a single JSON document instead of text. */
export function enableJsonOutput(): void {
  isJsonOutput = true;
}

/** Whether the command can prompt for input. */
export function isInteractive(): boolean {
  return !isJsonOutput && Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

function write(stream: NodeJS.WriteStream, segments: TextSegment[]): void {
  clearProgress();
  const styled = segments.map((segment) =>
    typeof segment === "string"
      ? escapeControlCodes(segment)
      : styleText(segment[0], escapeControlCodes(segment[1]), { stream }),
  );
  stream.write(`${styled.join("")}\n`);
}

/** Prints a line of the command's result. Does nothing with `--json`. */
export function print(...segments: TextSegment[]): void {
  if (!isJsonOutput) write(process.stdout, segments);
}

/** Prints an informational message on standard error. */
export function printInfo(text: string): void {
  write(process.stderr, [["dim", text]]);
}

export function printWarning(text: string): void {
  write(process.stderr, [["yellow", "warning: "], text]);
}

export function printError(text: string): void {
  write(process.stderr, [["red", "error: "], text]);
}

/** Does nothing without `--json`. */
export function printJson(value: unknown): void {
  clearProgress();
  if (isJsonOutput) process.stdout.write(`${toSafeJson(value)}\n`);
}

const DIFF_STYLES: Record<string, TextStyle> = { "+": "green", "-": "red", "@": "cyan" };

export function printDiff(diff: string): void {
  for (const line of diff.replace(/\r?\n$/, "").split(/\r?\n/)) {
    const style = DIFF_STYLES[line.charAt(0)];
    print(style ? [style, line] : line);
  }
}

/** Prints rows as aligned columns. */
export function printTable(rows: string[][]): void {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  for (const row of rows) {
    const cells = row.map((cell, column) => oneLine(cell).padEnd(widths[column] ?? 0));
    print(cells.join("  ").trimEnd());
  }
}

/** Redraws the progress line. Does nothing if standard error is not a terminal. */
export function showProgress(text: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return;
  // Line wrapping is turned off, because only one line can be cleared later.
  stderr.write(`\r\x1b[2K\x1b[?7l${escapeControlCodes(oneLine(text))}\x1b[?7h`);
  hasProgressLine = true;
}

export function clearProgress(): void {
  if (hasProgressLine) process.stderr.write("\r\x1b[2K");
  hasProgressLine = false;
}

/** Control codes can manipulate the terminal, and bidirectional marks can disguise what a diff says. */
const UNSAFE_CHARACTERS = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function escapeControlCodes(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(UNSAFE_CHARACTERS, unicodeEscape);
}

/** Formats JSON for a terminal. JSON.stringify escapes the C0 control codes, but not the other unsafe characters. */
export function toSafeJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNSAFE_CHARACTERS, unicodeEscape);
}

/** Rounds to 3 significant digits if the value is between -1 and 1, and otherwise to 6. */
export function formatMetricValue(value: number | null): string {
  return value === null ? "none" : String(Number(value.toPrecision(Math.abs(value) < 1 ? 3 : 6)));
}

/** Quotes a word, if necessary, so that it can be pasted into a shell. */
export function shellQuote(word: string): string {
  return /^[\p{L}\p{N}_./:=-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

let dataOption = "";

/** Makes every command that `commandHint` formats include `--data` with this folder. */
export function setHintDataFolder(folder: string): void {
  dataOption = ` --data ${shellQuote(folder)}`;
}

/** Formats a command to suggest to the user, with the current `--data` option. */
export function commandHint(args: string): string {
  return `whetstone${dataOption} ${args}`;
}

/**
 * `noGain` means that the command worked but its verdict is negative: an optimiser run found no improvement, an eval
 * failed, or a task missed its criteria, for example.
 */
export const EXIT = { success: 0, failure: 1, noGain: 2, needsInput: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** What a command returns after printing its text output. With `--json`, `json` is printed instead of that text. */
export interface CommandResult {
  json: unknown;
  exit?: ExitCode;
}

/** Ends a command with an error message. With `--json`, `details` are printed alongside the message. */
export class CliError extends Error {
  readonly exit: ExitCode;
  readonly details: object;

  constructor(message: string, exit: ExitCode = EXIT.failure, details: object = {}) {
    super(message);
    this.exit = exit;
    this.details = details;
  }
}

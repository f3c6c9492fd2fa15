// All output goes through here, so that nothing from a server or a file reaches the terminal as a control code.

import { styleText } from "node:util";
import { oneLine } from "../lib/text/strings.ts";

export type Style = "green" | "red" | "yellow" | "cyan" | "dim" | "bold";
type Part = string | [Style, string];

let isJson = false;
let hasLiveLine = false;

/** From now on standard output holds one JSON document and nothing else. */
export function useJson(): void {
  isJson = true;
}

/** Whether a person is there to answer. */
export function isInteractive(): boolean {
  return !isJson && Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

function write(stream: NodeJS.WriteStream, parts: Part[]): void {
  clearLiveLine();
  const painted = parts.map((part) =>
    typeof part === "string" ? printable(part) : styleText(part[0], printable(part[1]), { stream }),
  );
  stream.write(`${painted.join("")}\n`);
}

/** A line of the command's result. */
export function say(...parts: Part[]): void {
  if (!isJson) write(process.stdout, parts);
}

/** A remark beside the result, on standard error. */
export function note(text: string): void {
  write(process.stderr, [["dim", text]]);
}

export function warn(text: string): void {
  write(process.stderr, [["yellow", "warning: "], text]);
}

export function sayError(text: string): void {
  write(process.stderr, [["red", "error: "], text]);
}

export function sayJson(value: unknown): void {
  clearLiveLine();
  if (isJson) process.stdout.write(`${printableJson(value)}\n`);
}

const DIFF_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };

export function sayDiff(diff: string): void {
  for (const line of diff.replace(/\r?\n$/, "").split(/\r?\n/)) {
    const style = DIFF_STYLES[line.charAt(0)];
    say(style ? [style, line] : line);
  }
}

/** Rows in columns. The last column may be of any length. */
export function sayTable(rows: string[][]): void {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  for (const row of rows) {
    const cells = row.map((cell, column) => oneLine(cell).padEnd(widths[column] ?? 0));
    say(cells.join("  ").trimEnd());
  }
}

/** Replaces the one line that shows progress. There is none in a pipe. */
export function showLive(text: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return;
  // With wrapping off, a long line cannot spill into a second one that would not be cleared.
  stderr.write(`\r\x1b[2K\x1b[?7l${printable(oneLine(text))}\x1b[?7h`);
  hasLiveLine = true;
}

export function clearLiveLine(): void {
  if (hasLiveLine) process.stderr.write("\r\x1b[2K");
  hasLiveLine = false;
}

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

let dataOption = "";

export function useDataFolder(folder: string): void {
  dataOption = ` --data ${shellWord(folder)}`;
}

/** A command to suggest, which works on the same data as the one that is running. */
export function hint(words: string): string {
  return `whetstone${dataOption} ${words}`;
}

export const EXIT = { success: 0, failure: 1, noGain: 2, needsPerson: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** How a command ended. It has said its result in words; `json` is the same result for `--json`. */
export interface Outcome {
  json: unknown;
  exit?: ExitCode;
}

/** Ends a command with a message for a person. `facts` go beside the message in `--json`. */
export class Failure extends Error {
  readonly exit: ExitCode;
  readonly facts: object;

  constructor(message: string, exit: ExitCode = EXIT.failure, facts: object = {}) {
    super(message);
    this.exit = exit;
    this.facts = facts;
  }
}

// All output goes through here, so that nothing from a server or a file reaches the terminal as a control code.

import { styleText } from "node:util";
import { oneLine } from "../../lib/text/lines.ts";
import { printable, printableJson } from "./text.ts";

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

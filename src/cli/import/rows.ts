import { headerOf, isNullCell, rowsBelow } from "../../judging/cases/csv.ts";
import { withLineFeeds, withoutBom } from "../../text/lines.ts";
import { DRAFT_COLUMN } from "./columns.ts";
import { yamlItems } from "./yaml.ts";

const MOST_ROWS = 200_000;

/** One draft as a file holds it, and where, for messages. */
export interface Row {
  place: string;
  names: string[];
  values: unknown[];
  /** For a table, whose values are all text: whether this one stands for null. */
  isNull?: (value: string) => boolean;
}

function objectRow(place: string, value: unknown): Row {
  if (value && typeof value === "object" && !Array.isArray(value)) {
    return { place, names: Object.keys(value), values: Object.values(value) };
  }
  throw new Error(`${place}: expected an object with "ai_draft" and "human_final".`);
}

function tableRows(text: string): Row[] {
  const header = headerOf(text, DRAFT_COLUMN);
  if (!header) throw new Error('None of the first 10 lines is a header with the columns "ai_draft" and "human_final".');
  const { names } = header;
  return (
    rowsBelow(text, header, MOST_ROWS + 1)
      // Exports that were pasted together repeat their header.
      .filter(({ cells }) => !names.every((name, column) => name === (cells[column] ?? "").trim()))
      .map(({ cells, line }) => {
        const place = `Line ${line}`;
        // Without this, a line break in an unquoted cell would make two drafts of one.
        if (cells.length === 1 && names.length > 1)
          throw new Error(`${place} has one cell, and the header has ${names.length}.`);
        return { place, names, values: cells, isNull: isNullCell };
      })
  );
}

function parseJson(text: string, firstLine: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const { message } = error as Error;
    const position = /at position (\d+)/.exec(message)?.[1];
    const isKnown = position !== undefined || !text.includes("\n");
    const line = firstLine + text.slice(0, Number(position ?? 0)).split("\n").length - 1;
    throw new Error(
      `${isKnown ? `Line ${line}` : "It"} is not valid JSON: ${message.replace(/ in JSON at position.*/, "")}`,
    );
  }
}

function jsonLinesRows(text: string): Row[] {
  return text
    .split("\n")
    .values()
    .flatMap((line, index) => (line.trim() ? [objectRow(`Line ${index + 1}`, parseJson(line, index + 1))] : []))
    .take(MOST_ROWS + 1)
    .toArray();
}

/** A list, or a list under `drafts` or `items`. */
function jsonRows(text: string): Row[] {
  const data = parseJson(text, 1);
  const { drafts, items } = Object(data) as Record<string, unknown>;
  const list: unknown[] = [data, drafts, items].find(Array.isArray) ?? [data];
  return list.map((value, index) => objectRow(`Draft ${index + 1}`, value));
}

function yamlRows(text: string): Row[] {
  let [line, position] = [1, 0];
  return yamlItems(text).map(({ value, offset }) => {
    for (; position < offset; position++) if (text[position] === "\n") line += 1;
    return objectRow(`Line ${line}`, value);
  });
}

/** JSON and JSON Lines go by their content, since each is often saved under the other's name. */
function readerFor(text: string, extension: string): (text: string) => Row[] {
  if ([".yaml", ".yml"].includes(extension)) return yamlRows;
  if (/^\s*\{[^\n]*\}[ \t]*\n\s*\{/.test(text)) return jsonLinesRows;
  if (/^\s*(?:\[\s*\{|\{[ \t]*\n|\{\s*"(?:drafts|items)")/.test(text) || extension === ".json") return jsonRows;
  return /^\s*\{/.test(text) || [".jsonl", ".ndjson"].includes(extension) ? jsonLinesRows : tableRows;
}

export function readRows(source: string, extension: string): Row[] {
  const text = withLineFeeds(withoutBom(source));
  const rows = readerFor(text, extension)(text);
  if (rows.length === 0) throw new Error("It holds no drafts.");
  if (rows.length > MOST_ROWS) throw new Error(`It holds more than ${MOST_ROWS} drafts. Split it.`);
  return rows;
}

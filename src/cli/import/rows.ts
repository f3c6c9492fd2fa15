// Reads the rows of a CSV, TSV, JSON, JSON Lines or YAML file for `whetstone import`. Each row describes one draft.

import { pipeline } from "node:stream/promises";
import { CsvError, parse } from "csv-parse";
import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  nullCoreTag,
  parseEvents,
} from "js-yaml";
import { CsvTable } from "../../evals/csv.ts";
import type { ColumnMap } from "../../features/import/columns.ts";
import { csvRows, type FileRow, requireCsvHeader } from "../../features/import/table.ts";
import { normalizeNewlines, stripBom } from "../../lib/text/strings.ts";

const MAX_ROWS = 200_000;

/** `head` is the start of the file, which was read to detect the format. `rest` yields the remaining chunks. */
type Reader = (head: string, rest: Iterable<string>, columnMap?: ColumnMap) => FileRow[] | Promise<FileRow[]>;

function objectToRow(location: string, value: unknown): FileRow {
  if (value && typeof value === "object" && !Array.isArray(value)) {
    return { location, columnNames: Object.keys(value), values: Object.values(value) };
  }
  throw new Error(`${location}: expected an object with "ai_draft" and "human_final".`);
}

const tooManyRowsError = (): Error => new Error(`It contains more than ${MAX_ROWS} drafts. Split it.`);

/** Re-chunks the text at line boundaries, and normalises its line endings. */
function* alignToLines(chunks: Iterable<string>): Generator<string> {
  let partialLine = "";
  for (const chunk of chunks) {
    // A carriage return at the very end may be the first half of a CRLF.
    const end = Math.max(chunk.lastIndexOf("\n"), chunk.slice(0, -1).lastIndexOf("\r")) + 1;
    if (end > 0) yield normalizeNewlines(partialLine + chunk.slice(0, end));
    partialLine = end > 0 ? chunk.slice(end) : partialLine + chunk;
  }
  yield normalizeNewlines(partialLine);
}

/** Yields the file's chunks, which the caller parses into `rows`. Throws once there are more than MAX_ROWS rows. */
function* chunksWithinRowLimit(head: string, rest: Iterable<string>, rows: unknown[]): Generator<string> {
  yield head;
  for (const chunk of rest) {
    if (rows.length > MAX_ROWS) throw tooManyRowsError();
    yield chunk;
  }
}

async function readCsvRows(head: string, rest: Iterable<string>, columnMap?: ColumnMap): Promise<FileRow[]> {
  const table = new CsvTable(requireCsvHeader(head, columnMap));
  await pipeline(chunksWithinRowLimit(table.bodyOf(head), rest, table.rows), parse(table.options()).resume()).catch(
    (error: unknown) => {
      throw error instanceof CsvError ? table.toParseError(error) : error;
    },
  );
  return csvRows(table);
}

function parseJson(text: string, firstLine: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const { message } = error as Error;
    const position = /at position (\d+)/.exec(message)?.[1];
    const isLineKnown = position !== undefined || !text.includes("\n");
    const line = firstLine + text.slice(0, Number(position ?? 0)).split("\n").length - 1;
    throw new Error(
      `${isLineKnown ? `Line ${line}` : "It"} is not valid JSON: ${message.replace(/ in JSON at position.*/, "")}`,
    );
  }
}

function readJsonLinesRows(head: string, rest: Iterable<string>): FileRow[] {
  const rows: FileRow[] = [];
  let lineNumber = 0;
  for (const chunk of chunksWithinRowLimit(head, rest, rows)) {
    for (const line of chunk.replace(/\n$/, "").split("\n")) {
      lineNumber += 1;
      if (line.trim()) rows.push(objectToRow(`Line ${lineNumber}`, parseJson(line, lineNumber)));
    }
  }
  return rows;
}

/** Accepts a top-level list, or a list under the key `drafts` or `items`. */
function readJsonRows(text: string): FileRow[] {
  const data = parseJson(text, 1);
  const { drafts, items } = Object(data) as Record<string, unknown>;
  const list: unknown[] = [data, drafts, items].find(Array.isArray) ?? [data];
  return list.map((value, index) => objectToRow(`Draft ${index + 1}`, value));
}

function readYamlRows(text: string): FileRow[] {
  let [line, position] = [1, 0];
  return yamlItems(text).map(({ value, offset }) => {
    for (; position < offset; position++) if (text[position] === "\n") line += 1;
    return objectToRow(`Line ${line}`, value);
  });
}

function wholeFileReader(read: (text: string) => FileRow[]): Reader {
  return (head, rest) => read([head, ...rest].join(""));
}

/** JSON and JSON Lines are detected by content, since each is often saved with the other's extension. */
function readerFor(head: string, extension: string): Reader {
  if ([".yaml", ".yml"].includes(extension)) return wholeFileReader(readYamlRows);
  if (/^\s*\{[^\n]*\}[ \t]*\n\s*\{/.test(head)) return readJsonLinesRows;
  const isJson = /^\s*(?:\[\s*\{|\{[ \t]*\n|\{\s*"(?:drafts|items)")/.test(head) || extension === ".json";
  if (isJson) return wholeFileReader(readJsonRows);
  return /^\s*\{/.test(head) || [".jsonl", ".ndjson"].includes(extension) ? readJsonLinesRows : readCsvRows;
}

/** CSV, TSV and JSON Lines are streamed, so that only the parsed values stay in memory. */
export async function readRows(chunks: Iterable<string>, extension: string, columnMap?: ColumnMap): Promise<FileRow[]> {
  const alignedChunks = alignToLines(chunks);
  // Read two chunks, so that `head` has at least two lines however long the lines are.
  const head = stripBom((alignedChunks.next().value ?? "") + (alignedChunks.next().value ?? ""));
  return requireValidRowCount(await readerFor(head, extension)(head, alignedChunks, columnMap));
}

export function requireValidRowCount(rows: FileRow[]): FileRow[] {
  if (rows.length === 0) throw new Error("It contains no drafts.");
  if (rows.length > MAX_ROWS) throw tooManyRowsError();
  return rows;
}

/**
 * A YAML schema in which every value except null stays text, so that values such as `007` and `no` are kept as
 * written.
 */
const TEXT_SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag);

/**
 * The items of a top-level list, or of a list under the key `drafts`, with their offsets in `source`. Uses js-yaml,
 * because the `yaml` package's syntax tree needs many times as much memory as the file.
 */
function yamlItems(source: string): { value: unknown; offset: number }[] {
  const { events, documents } = parseYaml(source);
  const [document, ...others] = documents.filter((parsed) => parsed !== null);
  if (others.length > 0) throw new Error('It contains several YAML documents. Remove the "---" lines between them.');
  const list = Array.isArray(document) ? document : Object(document).drafts;
  if (!Array.isArray(list)) throw new Error("Expected a list of drafts.");
  const offsets = itemOffsets(source, events, list === document);
  return list.map((value, index) => ({ value, offset: offsets[index] ?? 0 }));
}

function parseYaml(source: string): { events: Event[]; documents: unknown[] } {
  try {
    const events = parseEvents(source, {});
    return { events, documents: constructFromEvents(events, { source, schema: TEXT_SCHEMA }) };
  } catch (error) {
    throw new Error(`It is not valid YAML: ${(error as Error).message.split("\n")[0]}`);
  }
}

/**
 * The offset in `source` at which each item of the list starts. `depth` is the nesting level, in which the document
 * itself counts as 1. An item is therefore at depth 2 in a top-level list, and at depth 3 under the key `drafts`.
 */
function itemOffsets(source: string, events: Event[], isTopLevelList: boolean): number[] {
  const offsets: number[] = [];
  let [depth, isInList] = [0, isTopLevelList];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) {
      depth -= 1;
      continue;
    }
    if (!isTopLevelList && depth === 2 && event.type === EVENT_ID.SCALAR)
      isInList = getScalarValue(source, event) === "drafts";
    if (isInList && depth === (isTopLevelList ? 2 : 3) && event.type !== EVENT_ID.DOCUMENT) {
      offsets.push("start" in event ? event.start : "valueStart" in event ? event.valueStart : event.anchorStart);
    }
    if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS) depth += 1;
  }
  return offsets;
}

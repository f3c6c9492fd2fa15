import { z } from "zod";
import { withLineFeeds, withoutBom } from "../lib/text/lines.ts";
import { CASE_LIMITS, type Case, casesOf, type Entry, tooLarge } from "./cases/case.ts";
import { csvEntries, headerOf } from "./cases/csv.ts";
import { fieldReadBy, onlyKeys, parseOrExplain, Unreadable } from "./reading.ts";

export { CASE_LIMITS, type Case };

export const CASE_FORMATS = ["text", "lines", "json", "jsonl", "csv"] as const;
export type CaseFormat = (typeof CASE_FORMATS)[number];

function parseJson(text: string, subject: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Unreadable(`${subject} is not valid JSON: ${(error as Error).message}`);
  }
}

/** The key that holds the list of cases, if one does. skill-creator's evals.json has `evals`. */
export function listKeyOf(data: unknown): string | undefined {
  return ["cases", "items", "evals"].find((key) => Array.isArray(Object(data)[key]));
}

/** A list of cases, one case, or a list under a key. */
export function dataEntries(data: unknown): Entry[] {
  const key = listKeyOf(data);
  const list: unknown[] = key ? Object(data)[key] : Array.isArray(data) ? data : [data];
  return list.map((value, index) => ({ place: `Case ${index + 1}`, value }));
}

function lineEntries(text: string, read: (line: string, place: string) => unknown): Entry[] {
  return text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const place = `Line ${index + 1}`;
    return { place, value: read(line.trim(), place) };
  });
}

const READERS: Record<CaseFormat, (text: string) => Entry[]> = {
  text: (text) => dataEntries(text.split(/^-{3,}[ \t]*$/m).flatMap((part) => part.trim() || [])),
  lines: (text) => lineEntries(text, (line) => line),
  json: (text) => dataEntries(parseJson(text, "The file of cases")),
  jsonl: (text) => lineEntries(text, parseJson),
  csv: csvEntries,
};

/** For text that comes without a file name or a content type. */
function formatShownBy(text: string): CaseFormat {
  // JSON below a comment or in a code fence is still meant as JSON, and must not pass for one long input.
  const start = text.trimStart().replace(/^(?:```|\/\/).*\n/, "");
  const [first = "", second = ""] = start.split(/\n\s*/, 2);
  if (first.startsWith("{") && first.trimEnd().endsWith("}") && second.startsWith("{")) return "jsonl";
  if (/^(\{\s*["}]|\[\s*[{"\]])/.test(start)) return "json";
  // Prose can hold the word "input" too, alone on a line or between commas.
  const header = headerOf(text);
  const isTable = header && (header.line === 0 || header.names.length > 1);
  return isTable && header.names.every((name) => name.split(" ").length <= 3) ? "csv" : "text";
}

/** A file's text inside JSON, where it can name its format. */
const wrappedFile = onlyKeys({ cases: z.string(), format: z.enum(CASE_FORMATS).optional() });

/** Reads cases from their data, or from a file's text. Throws `Unreadable`. */
export function readCases(source: unknown, format?: CaseFormat): Case[] {
  if (typeof Object(source).cases === "string") {
    const file = parseOrExplain(wrappedFile, source, (path) => path.join(".") || "The cases");
    return readCases(file.cases, file.format);
  }
  if (typeof source !== "string") return casesOf(dataEntries(source));
  // Indentation and escapes make a file larger than its cases.
  if (source.length > 3 * CASE_LIMITS.bytes) throw tooLarge();
  if (/[\0\uFFFD]/.test(source)) throw new Unreadable("The cases are not UTF-8 text. Save the file as UTF-8.");
  const text = withLineFeeds(withoutBom(source));
  return casesOf(READERS[format ?? formatShownBy(text)](text));
}

export const casesSchema = fieldReadBy((source) => readCases(source));

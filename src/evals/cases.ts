// Test cases: their validation, and the file formats that they are read from.

import { parse } from "csv-parse/browser/esm/sync";
import { z } from "zod";
import { normalizeNewlines, stripBom } from "../lib/text/strings.ts";
import { fitsInBytes } from "../platform/config/fields.ts";
import { checklistItemSchema, itemInputSchema } from "./checklist.ts";
import { CsvTable, findCsvHeader, INPUT_COLUMN, isNullCell } from "./csv.ts";
import { boundedText, ParseError, parsedField, parseOrThrow, strictObject } from "./parsing.ts";

export const caseSchema = z
  .object({
    id: z.string(),
    input: z.string(),
    variables: z.record(z.string(), z.string()).optional(),
    expectations: z
      .array(z.string())
      .optional()
      .describe("Statements that must be true of this case's output, in addition to the checklist."),
    checks: z
      .array(checklistItemSchema.omit({ id: true }))
      .optional()
      .describe("Checklist items without ids, which apply to this case alone."),
    files: z.array(z.string()).optional().describe("Paths of the files that the input mentions."),
  })
  .meta({ id: "Case", description: "An input to test a skill with." });
export type Case = z.infer<typeof caseSchema>;

export const CASE_FORMATS = ["text", "lines", "json", "jsonl", "csv"] as const;
export type CaseFormat = (typeof CASE_FORMATS)[number];

/**
 * The most cases per skill, characters per input, expectations per case, and bytes for all cases together. The limit on
 * expectations also applies to a case's own checks.
 */
export const CASE_LIMITS = { cases: 1000, input: 100_000, expectations: 20, bytes: 1_000_000 };

const MAX_CASES_BEFORE_DEDUPLICATION = 2 * CASE_LIMITS.cases;

/** An unvalidated case, with its position in the file for error messages. */
export interface CaseEntry {
  location: string;
  value: unknown;
}

const scalarAsText = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
const expectationText = boundedText(1000);
const expectation = z.union([expectationText, z.object({ text: expectationText }).transform(({ text }) => text)]);
const expectations = z.union(
  [expectationText.transform((text) => text.split(/\r?\n/).filter((line) => line.trim())), z.array(expectation)],
  "expected a list of sentences, each of at most 1000 characters",
);

/** A case's checks get their ids from their position, so the dummy id here only satisfies `itemInputSchema`. */
const caseChecks = z
  .array(z.preprocess((item) => (typeof item === "object" ? { ...item, id: "check" } : item), itemInputSchema))
  .transform((items) => items.map(({ id: _, ...item }) => item));

/**
 * `prompt` and `assertions` are other tools' names for `input` and `expectations`. `tags` and `metadata` are ignored.
 */
const caseFields = z
  .object(
    {
      id: boundedText(64).nullish(),
      input: boundedText(CASE_LIMITS.input).optional(),
      prompt: boundedText(CASE_LIMITS.input).optional(),
      variables: z.record(z.string(), scalarAsText.nullable(), "expected an object that maps names to texts").nullish(),
      expectations: expectations.nullish(),
      assertions: expectations.nullish(),
      expected_output: z.unknown().optional(),
      files: z.array(boundedText(200)).max(20).nullish(),
      tags: z.unknown().optional(),
      metadata: z.unknown().optional(),
    },
    'expected a text, or an object with "input"',
  )
  // Any other scalar field is a variable, like a CSV column. An array or an object is more likely a misspelt key.
  .catchall(z.union([scalarAsText, z.null()], "unknown key (did you mean variables, expectations or files?)"));

const KNOWN_FIELDS = ["id", "input", "prompt", "expectations", "assertions", "expected_output"];
const normalizeName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** The field that a column or key refers to, ignoring case and separators, as in "Expected Output". */
function canonicalField(name: string): string | undefined {
  return KNOWN_FIELDS.find((field) => normalizeName(field) === normalizeName(name));
}

/**
 * Renames a key such as "Expected Output" to the field that it refers to, unless that field is also present. The key
 * "ID" is not renamed, because it may be the variable for an `{{ID}}` placeholder.
 */
export function withCanonicalFields(value: object): Record<string, unknown> {
  const isPresent = (field: string): boolean =>
    field === "input" || field === "prompt" ? "input" in value || "prompt" in value : field in value;
  const entries = Object.entries(value).map(([key, item]) => {
    const field = canonicalField(key);
    return [field && field !== "id" && !isPresent(field) ? field : key, item];
  });
  return Object.fromEntries(entries);
}

/**
 * An `expected_output` is stored as an expectation that starts with this prefix. The prefix cannot change, because it
 * is how those stored expectations are recognised.
 */
const EXPECTED_OUTPUT_PREFIX = "The output fits this: ";

/** The `expected_output` that `parseCase` converted into these expectations, if any. */
export function expectedOutputOf([first, ...others]: string[]): string | undefined {
  const isConverted = others.length === 0 && first?.startsWith(EXPECTED_OUTPUT_PREFIX);
  return isConverted ? first?.slice(EXPECTED_OUTPUT_PREFIX.length) : undefined;
}

/**
 * Two variants of the FNV-1a hash, concatenated. A case's default id is a hash, so that reordering the file does not
 * change the ids.
 */
function shortHash(text: string): string {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ low ^ (high >>> 15), 0x01000193);
  }
  return [low, high].map((hash) => (hash >>> 0).toString(36).padStart(7, "0").slice(-5)).join("");
}

/** A deduplication key, which is equal for two cases that have the same input, variables and files. */
export function caseIdentity({ input, variables = {}, files = [] }: Omit<Case, "id">): string {
  return JSON.stringify([input.trim(), Object.entries(variables).sort(), files]).normalize();
}

export function parseCase({ location, value }: CaseEntry): Case {
  const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
  const rawCase = typeof value === "string" ? { input: value } : isRecord ? withCanonicalFields(value) : value;
  // `checks` holds checks only if it is an array. A string value is a variable named "checks".
  const { checks: rawChecks, ...otherFields } = Object(rawCase) as Record<string, unknown>;
  const hasChecks = Array.isArray(rawChecks);
  const checks = hasChecks
    ? parseOrThrow(caseChecks, rawChecks, (path) => [location, "checks", ...path].join(", "))
    : [];
  const parsed = parseOrThrow(caseFields, hasChecks ? otherFields : rawCase, (path) => [location, ...path].join(", "));
  const { id, input, prompt, variables, expectations, assertions, expected_output, files, tags, metadata, ...rest } =
    parsed;
  if (input !== undefined && prompt !== undefined) throw new ParseError(`${location} has both "input" and "prompt".`);
  const text = input ?? prompt;
  if (text === undefined) throw new ParseError(`${location} has no "input".`);

  const allVariables = Object.entries({ ...rest, ...variables }).filter(
    (pair): pair is [string, string] => pair[1] !== null,
  );
  const allExpectations = [...(expectations ?? []), ...(assertions ?? [])];
  // Anthropic's skill-creator tool starts a case with only an `expected_output`, and adds expectations at a later
  // stage. So `expected_output` is used only if there are no expectations.
  if (allExpectations.length === 0 && typeof expected_output === "string" && expected_output.trim()) {
    const statement = EXPECTED_OUTPUT_PREFIX + expected_output;
    allExpectations.push(parseOrThrow(expectationText, statement, () => `${location}, expected_output`));
  }
  const testCase = {
    input: text,
    ...(allVariables.length > 0 && { variables: Object.fromEntries(allVariables) }),
    ...(allExpectations.length > 0 && { expectations: allExpectations }),
    ...(checks.length > 0 && { checks }),
    ...(files?.length && { files }),
  };
  return { id: id ?? shortHash(caseIdentity(testCase)), ...testCase };
}

/** Duplicates are merged, because otherwise the optimiser could train on one copy of a case and hold out another. */
export function parseCases(entries: CaseEntry[]): Case[] {
  if (entries.length === 0) throw new ParseError("There are no cases. Give at least one input.");
  if (entries.length > MAX_CASES_BEFORE_DEDUPLICATION) throw tooManyCasesError();
  const byIdentity = new Map<string, Case>();
  const locationById = new Map<string, string>();
  for (const entry of entries) {
    const testCase = parseCase(entry);
    const identity = caseIdentity(testCase);
    const merged = byIdentity.get(identity) ?? testCase;
    if (merged === testCase) {
      const otherLocation = locationById.get(testCase.id);
      if (otherLocation)
        throw new ParseError(`${otherLocation} and ${entry.location} have the same id, "${testCase.id}".`);
      locationById.set(testCase.id, entry.location);
      byIdentity.set(identity, testCase);
      if (byIdentity.size > CASE_LIMITS.cases) throw tooManyCasesError();
    }
    if (testCase.expectations)
      merged.expectations = [...new Set([...(merged.expectations ?? []), ...testCase.expectations])];
    if (testCase.checks) {
      const all = [...(merged.checks ?? []), ...testCase.checks];
      merged.checks = [...new Map(all.map((check) => [JSON.stringify(check), check])).values()];
    }
    if ((merged.checks?.length ?? 0) > CASE_LIMITS.expectations)
      throw new ParseError(`${entry.location} has more than ${CASE_LIMITS.expectations} checks.`);
    if ((merged.expectations?.length ?? 0) > CASE_LIMITS.expectations) {
      throw new ParseError(`${entry.location} has more than ${CASE_LIMITS.expectations} expectations.`);
    }
  }
  const cases = [...byIdentity.values()];
  if (!fitsInBytes(JSON.stringify(cases), CASE_LIMITS.bytes)) throw casesTooLargeError();
  return cases;
}

function tooManyCasesError(): ParseError {
  return new ParseError(`There are more than ${CASE_LIMITS.cases} cases.`, "too_large");
}

export function casesTooLargeError(): ParseError {
  return new ParseError(
    `The cases take more than ${CASE_LIMITS.bytes / 1e6} MB. Use fewer or shorter ones.`,
    "too_large",
  );
}

function parseJson(text: string, subject: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ParseError(`${subject} is not valid JSON: ${(error as Error).message}`);
  }
}

/** The key that holds the list of cases, if any. The evals.json of Anthropic's skill-creator uses `evals`. */
export function caseListKeyOf(data: unknown): string | undefined {
  return ["cases", "items", "evals"].find((key) => Array.isArray(Object(data)[key]));
}

/** Accepts a list of cases, a single case, or an object that holds the list, such as `{ cases: [...] }`. */
export function caseEntriesOf(data: unknown): CaseEntry[] {
  const key = caseListKeyOf(data);
  const list: unknown[] = key ? Object(data)[key] : Array.isArray(data) ? data : [data];
  return list.map((value, index) => ({ location: `Case ${index + 1}`, value }));
}

function lineEntries(text: string, read: (line: string, location: string) => unknown): CaseEntry[] {
  return text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const location = `Line ${index + 1}`;
    return { location, value: read(line.trim(), location) };
  });
}

const QUESTION_COLUMN = /^(question|query|request)$/i;
const ANSWER_COLUMN = /^(answer|expected([ _-]?answer)?|ideal|reference)$/i;

/** If there is no input column, a question column is renamed to "input" and an answer column to "expected_output". */
function findCasesHeader(text: string): ReturnType<typeof findCsvHeader> {
  const inputHeader = findCsvHeader(text);
  const header = inputHeader ?? findCsvHeader(text, QUESTION_COLUMN);
  if (inputHeader || !header) return inputHeader;
  const [questionIndex, answerIndex] = [QUESTION_COLUMN, ANSWER_COLUMN].map((column) =>
    header.names.findIndex((name) => column.test(name)),
  );
  const names = header.names.map((name, index) =>
    index === questionIndex ? "input" : index === answerIndex ? "expected_output" : name,
  );
  return { ...header, names };
}

function csvEntries(text: string): CaseEntry[] {
  const header = findCasesHeader(text);
  if (!header)
    throw new ParseError('The CSV file needs a header row with a column named "input", "prompt" or "question".');
  const names = header.names.map((name) => canonicalField(name) ?? name);
  const duplicate = names.find((name, index) => name && names.indexOf(name) < index);
  if (duplicate) throw new ParseError(`Two columns are named "${duplicate}".`);

  const hasValue = (name: string, cell: string): boolean =>
    cell !== "" && (INPUT_COLUMN.test(name) || !isNullCell(cell));

  const table = new CsvTable(header);
  try {
    parse(table.bodyOf(text), { ...table.options(), to: MAX_CASES_BEFORE_DEDUPLICATION + 1 });
  } catch (error) {
    throw table.toParseError(error);
  }
  return table.rows.map(({ cells, line }) => {
    const pairs = names.map((name, index) => [name, cells[index] ?? ""] as const).filter(([name]) => name);
    const fields = Object.fromEntries(pairs.filter(([name, cell]) => canonicalField(name) && hasValue(name, cell)));
    const variables = Object.fromEntries(pairs.filter(([name]) => !canonicalField(name)));
    return { location: `Line ${line}`, value: { ...fields, variables } };
  });
}

export const CASE_SEPARATOR = /^-{3,}[ \t]*$/m;

const READERS: Record<CaseFormat, (text: string) => CaseEntry[]> = {
  text: (text) => caseEntriesOf(text.split(CASE_SEPARATOR).flatMap((part) => part.trim() || [])),
  lines: (text) => lineEntries(text, (line) => line),
  json: (text) => caseEntriesOf(parseJson(text, "The file of cases")),
  jsonl: (text) => lineEntries(text, parseJson),
  csv: csvEntries,
};

const MAX_COLUMN_NAME_WORDS = 3;

/** Guesses the format of a text that has no file name or content type. */
export function detectFormat(text: string): CaseFormat {
  // JSON below a comment or in a code fence must not be mistaken for one long plain-text input.
  const start = text.trimStart().replace(/^(?:```|\/\/).*\n/, "");
  const [first = "", second = ""] = start.split(/\n\s*/, 2);
  if (first.startsWith("{") && first.trimEnd().endsWith("}") && second.startsWith("{")) return "jsonl";
  if (/^(\{\s*["}]|\[\s*[{"\]])/.test(start)) return "json";
  // Prose can look like a CSV header if it has the word "input" alone on a line or between commas. To rule that out, a
  // one-column header must be the first line, and every column name must be short.
  const header = findCasesHeader(text);
  const isTable = header && (header.line === 0 || header.names.length > 1);
  return isTable && header.names.every((name) => name.split(" ").length <= MAX_COLUMN_NAME_WORDS) ? "csv" : "text";
}

/** A file's text wrapped in JSON, with an optional format. */
const wrappedFile = strictObject({ cases: z.string(), format: z.enum(CASE_FORMATS).optional() });

/** Reads cases from parsed data or from a file's text. Throws `ParseError`. */
export function readCases(source: unknown, format?: CaseFormat): Case[] {
  if (typeof Object(source).cases === "string") {
    const file = parseOrThrow(wrappedFile, source, (path) => path.join(".") || "The cases");
    return readCases(file.cases, file.format);
  }
  if (typeof source !== "string") return parseCases(caseEntriesOf(source));
  // A file may be three times the size limit, since indentation and escapes make it larger than its cases.
  if (source.length > 3 * CASE_LIMITS.bytes) throw casesTooLargeError();
  if (/[\0\uFFFD]/.test(source)) throw new ParseError("The cases are not UTF-8 text. Save the file as UTF-8.");
  const text = normalizeNewlines(stripBom(source));
  return parseCases(READERS[format ?? detectFormat(text)](text));
}

export const casesInputSchema = parsedField((source) => readCases(source));

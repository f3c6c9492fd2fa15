// Reads and writes the files in a skill's evals folder: its checklist and its cases.

import { extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Case,
  type CaseFormat,
  caseEntriesOf,
  caseListKeyOf,
  expectedOutputOf,
  parseCase,
  parseCases,
  readCases,
  withCanonicalFields,
} from "../../evals/cases.ts";
import { type Checklist, readChecklist } from "../../evals/checklist.ts";
import { checklistYaml } from "../../evals/checklist-yaml.ts";
import { findPlaceholders } from "../../lib/text/placeholders.ts";
import { stripBom } from "../../lib/text/strings.ts";
import { printWarning } from "../output.ts";
import { isPromptfoo, PromptfooReader, parseByExtension } from "./promptfoo.ts";
import type { SkillFolder } from "./skill-folder.ts";
import { displayPath, parseFile } from "./text-file.ts";

/** `whetstone optimize` also writes files in the evals folder: a run's log, and a backup of the skill's old text. */
export const OPTIMIZE_LOG_FILE = "autoresearch-log.json";
export const DRY_RUN_LOG_FILE = "autoresearch-dry-run.json";
export const BACKUP_FILE = "backup-original.md";
const MAX_FILE_BYTES = 4 * 2 ** 20;
const CASE_FORMATS: Record<string, CaseFormat> = { ".json": "json", ".jsonl": "jsonl", ".csv": "csv", ".tsv": "csv" };

/** How to find, read and write one kind of file: the checklist or the cases. */
export interface EvalsFile<Value> {
  /** The accepted file names. The first name is used when the file is created. */
  names: [string, ...string[]];
  read(path: string): Value;
  /** `existingText` is the file's current text, if the file exists. */
  serialise(value: Value, skill: string, existingText?: string): string;
}

export const checklistFile: EvalsFile<Checklist> = {
  names: ["checklist.yaml", "checklist.yml", "checklist.json"],
  read: (path) => parseFile(path, MAX_FILE_BYTES, readChecklist),
  serialise: (checklist, _skill, existingText) => checklistYaml(checklist, existingText),
};

export const casesFile: EvalsFile<Case[]> = {
  names: ["evals.json"],
  read: (path) => readCasesFile(path, printWarning),
  serialise: serialiseCases,
};

type Warn = (warning: string) => void;

function readCasesFile(path: string, warn: Warn): Case[] {
  return parseFile(path, MAX_FILE_BYTES, (text) => parseCasesFile(path, text, warn));
}

/** Parses cases from any of Whetstone's formats, from YAML, or from tests written for the eval tool promptfoo. */
function parseCasesFile(path: string, text: string, warn: Warn): Case[] {
  const format = CASE_FORMATS[extname(path).toLowerCase()];
  const isYaml = /\.ya?ml$/i.test(path);
  let data: unknown;
  try {
    if (format || isYaml) data = parseByExtension(path, text);
  } catch (error) {
    // Ignore a JSON syntax error here, because `readCases` below reports it more clearly.
    if (!(error instanceof SyntaxError)) throw error;
  }
  if (!isPromptfoo(data)) return isYaml && typeof data === "object" ? readCases(data ?? []) : readCases(text, format);
  const reader = new PromptfooReader(path);
  const entries = reader.read(data);
  for (const warning of reader.warnings) warn(`${displayPath(path)}: ${warning}`);
  return parseCases(entries);
}

/** Reads the checklist and cases given by a command's flags, or else the skill's own. A missing one is null. */
export function readEvalsForCommand(
  skill: SkillFolder,
  flags: { checklist?: string; cases?: string; testInput?: string[] },
  warn: Warn = printWarning,
): { checklist: Checklist | null; cases: Case[] | null } {
  const casesFromFlags = [...(flags.cases ? readCasesFile(flags.cases, warn) : []), ...(flags.testInput ?? [])];
  return {
    checklist: flags.checklist ? checklistFile.read(flags.checklist) : readEvals(skill, checklistFile),
    cases: casesFromFlags.length > 0 ? readCases(casesFromFlags) : readEvals(skill, casesFile),
  };
}

/**
 * Warns about the cases' unused variables. Any unknown column of a cases file is read as a variable, so an unused one
 * may be a misspelt column name. A variable counts as used if it fills a placeholder, or if its value equals the case's
 * input. If the case has its own checks, as a promptfoo test does, the input only has to contain the value.
 */
export function warnOfUnusedVariables(path: string, cases: Case[] | null, skillText: string): void {
  const namesNotInInput = (cases ?? []).flatMap(({ variables = {}, input, checks }) =>
    Object.entries(variables).flatMap(([name, value]) =>
      (checks ? input.includes(value) : input === value) ? [] : name.normalize(),
    ),
  );
  const unusedNames = [...new Set(namesNotInInput).difference(new Set(findPlaceholders(skillText)))];
  if (unusedNames.length > 0)
    printWarning(
      `${path}: the skill has no placeholder for these columns, so they are not used: ${unusedNames.join(", ")}.`,
    );
}

/** The path of the existing checklist or cases file, or the default path if there is none. */
export function evalsPath(skill: SkillFolder, { names }: EvalsFile<unknown>): string {
  return skill.evalsFilePath(names.find((name) => skill.hasFile(skill.evalsFilePath(name))) ?? names[0]);
}

/**
 * Whether `path` is one of Whetstone's files in the evals folder. These must never be shown to a model as attachments.
 */
export function isWhetstoneEvalsFile(skill: SkillFolder, path: string): boolean {
  const names = [...checklistFile.names, ...casesFile.names, OPTIMIZE_LOG_FILE, DRY_RUN_LOG_FILE, BACKUP_FILE];
  return names.some((name) => skill.evalsFilePath(name).toLowerCase() === path.toLowerCase());
}

export function writeEvals<Value>(skill: SkillFolder, file: EvalsFile<Value>, value: Value): void {
  const path = evalsPath(skill, file);
  const existingText = skill.hasFile(path) ? skill.read(path, MAX_FILE_BYTES) : undefined;
  skill.write(
    path,
    path.endsWith("checklist.json") ? JSON.stringify(value, null, 2) : file.serialise(value, skill.name, existingText),
  );
}

export function readEvals<Value>(skill: SkillFolder, file: EvalsFile<Value>): Value | null {
  const path = evalsPath(skill, file);
  return skill.hasFile(path) ? file.read(skill.resolvePath(path)) : null;
}

type Fields = Record<string, unknown>;

/** An entry of the current evals.json, both as it is written there and as Whetstone reads it. */
interface ExistingCase {
  raw: unknown;
  parsed: Case;
}

/**
 * Serialises cases as evals.json in the format of Anthropic's skill-creator tool. Other tools read that file too, so
 * fields that Whetstone does not use are preserved from `existingText`, the current file, which must be valid.
 */
function serialiseCases(cases: Case[], skill_name: string, existingText?: string): string {
  const data: unknown = existingText === undefined ? { skill_name, evals: [] } : JSON.parse(stripBom(existingText));
  const existing = caseEntriesOf(data).map((entry): ExistingCase => ({ raw: entry.value, parsed: parseCase(entry) }));
  // If several entries have the same id, the first entry wins.
  const byId = new Map(existing.toReversed().map((entry) => [entry.parsed.id, entry]));
  const ids = new Set(cases.map(({ id }) => id));
  // Also match by input, because the server may have given a case a new id, for example if the case had no id.
  const byInput = new Map(
    existing.filter(({ parsed }) => !ids.has(parsed.id)).map((entry) => [entry.parsed.input, entry]),
  );
  const evals = cases.map((testCase) => toEntry(testCase, byId.get(testCase.id) ?? byInput.get(testCase.input)));
  // Keep the file's shape: an object with the cases under some key, or a bare array.
  const listKey = caseListKeyOf(data);
  const file = listKey
    ? { ...(data as Fields), [listKey]: evals }
    : Array.isArray(data)
      ? evals
      : { skill_name, evals };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** The case as an entry of evals.json. Only the fields that differ from the existing entry are rewritten. */
function toEntry(current: Case, existing: ExistingCase | undefined): unknown {
  const hasChanged = (field: keyof Case): boolean => !isDeepStrictEqual(current[field], existing?.parsed[field]);
  if (existing && isDeepStrictEqual(current, existing.parsed)) return existing.raw;
  const entry = typeof existing?.raw === "object" ? withCanonicalFields(existing.raw as object) : {};

  // skill-creator uses numeric ids, so an id that is a safe integer is written as a number.
  if (hasChanged("id") || !("id" in entry))
    entry.id = /^(?:0|[1-9]\d{0,14})$/.test(current.id) ? Number(current.id) : current.id;
  entry["input" in entry ? "input" : "prompt"] = current.input;
  if (hasChanged("variables")) setVariables(entry, current.variables ?? {}, existing?.parsed.variables ?? {});
  if (hasChanged("expectations")) setExpectations(entry, current.expectations ?? []);
  if (hasChanged("checks")) entry.checks = current.checks;
  if (hasChanged("files")) entry.files = current.files ?? [];
  return entry;
}

/**
 * Writes a case's variables to its entry. A variable is stored either under `variables` or as a top-level field, since
 * any unknown top-level field is read as a variable. Such a field may belong to another tool, so it is kept even if
 * `current` lacks that variable.
 */
function setVariables(entry: Fields, current: Record<string, string>, previous: Record<string, string>): void {
  const isTopLevel = (name: string): boolean =>
    Object.hasOwn(previous, name) && !Object.hasOwn(entry.variables ?? {}, name);
  const { topLevel = [], nested } = Object.groupBy(Object.entries(current), ([name]) =>
    isTopLevel(name) ? "topLevel" : "nested",
  );
  for (const [name, value] of topLevel) if (value !== previous[name]) entry[name] = value;
  entry.variables = nested && Object.fromEntries(nested);
}

/**
 * Writes a case's expectations to its entry. An entry can store them as a list under `expectations` or `assertions`, or
 * store a single one as `expected_output`. If the entry already has a list, the list's key is kept.
 */
function setExpectations(entry: Fields, expectations: string[]): void {
  const expectedOutput = expectedOutputOf(expectations);
  if (expectedOutput !== undefined) entry.expected_output = expectedOutput;
  const [key, otherKey] = "assertions" in entry ? ["assertions", "expectations"] : ["expectations", "assertions"];
  const existingItems = [entry.expectations, entry.assertions].flat();
  // An existing expectation can be an object with more fields than its text, so reuse it to keep those fields.
  const list = expectations.map((text) => existingItems.find((item) => Object(item).text === text) ?? text);
  delete entry[otherKey];
  if (expectedOutput === undefined) entry[key] = list;
  else if (key in entry) entry[key] = [];
}

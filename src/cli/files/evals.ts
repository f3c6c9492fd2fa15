import { extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Case,
  type CaseFormat,
  caseEntriesOf,
  expectedOutputOf,
  listKeyOf,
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

export const LOG_FILE = "autoresearch-log.json";
export const DRY_RUN_LOG_FILE = "autoresearch-dry-run.json";
export const BACKUP_FILE = "backup-original.md";
const MAX_BYTES = 4 * 2 ** 20;
const CASE_FORMATS: Record<string, CaseFormat> = { ".json": "json", ".jsonl": "jsonl", ".csv": "csv", ".tsv": "csv" };

/** A checklist file or a cases file. Whetstone writes new files under the first of its `names`. */
export interface EvalsFile<Value> {
  names: [string, ...string[]];
  read(path: string): Value;
  /** `before` is the file's current text, if the file exists. */
  serialise(value: Value, skill: string, before?: string): string;
}

export const checklistFile: EvalsFile<Checklist> = {
  names: ["checklist.yaml", "checklist.yml", "checklist.json"],
  read: (path) => parseFile(path, MAX_BYTES, readChecklist),
  serialise: (checklist, _skill, before) => checklistYaml(checklist, before),
};

export const casesFile: EvalsFile<Case[]> = {
  names: ["evals.json"],
  read: (path) => readCasesFile(path, printWarning),
  serialise: evalsJson,
};

type Warn = (warning: string) => void;

function readCasesFile(path: string, warn: Warn): Case[] {
  return parseFile(path, MAX_BYTES, (text) => parseCasesFile(path, text, warn));
}

/** Reads cases in any of Whetstone's formats, in YAML, or as promptfoo's tests. */
function parseCasesFile(path: string, text: string, warn: Warn): Case[] {
  const format = CASE_FORMATS[extname(path).toLowerCase()];
  const isYaml = /\.ya?ml$/i.test(path);
  let data: unknown;
  try {
    if (format || isYaml) data = parseByExtension(path, text);
  } catch (error) {
    // For broken JSON, `readCases` has the better message.
    if (!(error instanceof SyntaxError)) throw error;
  }
  if (!isPromptfoo(data)) return isYaml && typeof data === "object" ? readCases(data ?? []) : readCases(text, format);
  const reader = new PromptfooReader(path);
  const entries = reader.read(data);
  for (const warning of reader.warnings) warn(`${displayPath(path)}: ${warning}`);
  return parseCases(entries);
}

/** The checklist and cases that a command's flags name, or else the skill's own. Each is null if there is none. */
export function readGivenEvals(
  skill: SkillFolder,
  flags: { checklist?: string; cases?: string; testInput?: string[] },
  warn: Warn = printWarning,
): { checklist: Checklist | null; cases: Case[] | null } {
  const given = [...(flags.cases ? readCasesFile(flags.cases, warn) : []), ...(flags.testInput ?? [])];
  return {
    checklist: flags.checklist ? checklistFile.read(flags.checklist) : readEvals(skill, checklistFile),
    cases: given.length > 0 ? readCases(given) : readEvals(skill, casesFile),
  };
}

/**
 * Warns about unused variables, because a misspelt column is read as a variable. A promptfoo test's variable counts as
 * used if its value appears in the input.
 */
export function warnOfUnusedVariables(path: string, cases: Case[] | null, skillText: string): void {
  const names = (cases ?? []).flatMap(({ variables = {}, input, checks }) =>
    Object.entries(variables).flatMap(([name, value]) =>
      (checks ? input.includes(value) : input === value) ? [] : name.normalize(),
    ),
  );
  const unused = [...new Set(names).difference(new Set(findPlaceholders(skillText)))];
  if (unused.length > 0)
    printWarning(
      `${path}: the skill has no placeholder for these columns, so they are not used: ${unused.join(", ")}.`,
    );
}

/** The path of the existing checklist or cases file, or the default path if there is none. */
export function evalsPath(skill: SkillFolder, { names }: EvalsFile<unknown>): string {
  return skill.evalsFile(names.find((name) => skill.has(skill.evalsFile(name))) ?? names[0]);
}

/** Whether this is one of the skill's eval files, which must never be attached to the skill. */
export function isEvalsFile(skill: SkillFolder, path: string): boolean {
  const names = [...checklistFile.names, ...casesFile.names, LOG_FILE, DRY_RUN_LOG_FILE, BACKUP_FILE];
  return names.some((name) => skill.evalsFile(name).toLowerCase() === path.toLowerCase());
}

export function writeEvals<Value>(skill: SkillFolder, file: EvalsFile<Value>, value: Value): void {
  const path = evalsPath(skill, file);
  const before = skill.has(path) ? skill.read(path, MAX_BYTES) : undefined;
  skill.write(
    path,
    path.endsWith("checklist.json") ? JSON.stringify(value, null, 2) : file.serialise(value, skill.name, before),
  );
}

export function readEvals<Value>(skill: SkillFolder, file: EvalsFile<Value>): Value | null {
  const path = evalsPath(skill, file);
  return skill.has(path) ? file.read(skill.resolvePath(path)) : null;
}

type Fields = Record<string, unknown>;

interface ExistingCase {
  raw: unknown;
  parsed: Case;
}

/**
 * Serialises cases as evals.json in the format of Anthropic's skill-creator. Other tools read that file too, so fields
 * that Whetstone does not use are preserved from `before`, the current file, which must be valid.
 */
function evalsJson(cases: Case[], skill_name: string, before?: string): string {
  const data: unknown = before === undefined ? { skill_name, evals: [] } : JSON.parse(stripBom(before));
  const existing = caseEntriesOf(data).map((entry): ExistingCase => ({ raw: entry.value, parsed: parseCase(entry) }));
  // If several entries have the same id, the first entry wins.
  const byId = new Map(existing.toReversed().map((one) => [one.parsed.id, one]));
  const ids = new Set(cases.map(({ id }) => id));
  // The server may return a case under another id, for example if it was sent without one.
  const byInput = new Map(existing.filter(({ parsed }) => !ids.has(parsed.id)).map((one) => [one.parsed.input, one]));
  const evals = cases.map((one) => toEntry(one, byId.get(one.id) ?? byInput.get(one.input)));
  const key = listKeyOf(data);
  const file = key ? { ...(data as Fields), [key]: evals } : Array.isArray(data) ? evals : { skill_name, evals };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** The case as an entry of evals.json. Only the fields that differ from the existing entry are rewritten. */
function toEntry(current: Case, existing: ExistingCase | undefined): unknown {
  const changed = (field: keyof Case): boolean => !isDeepStrictEqual(current[field], existing?.parsed[field]);
  if (existing && isDeepStrictEqual(current, existing.parsed)) return existing.raw;
  const entry = typeof existing?.raw === "object" ? withCanonicalFields(existing.raw as object) : {};

  if (changed("id") || !("id" in entry))
    entry.id = /^(?:0|[1-9]\d{0,14})$/.test(current.id) ? Number(current.id) : current.id;
  entry["input" in entry ? "input" : "prompt"] = current.input;
  if (changed("variables")) setVariables(entry, current.variables ?? {}, existing?.parsed.variables ?? {});
  if (changed("expectations")) setExpectations(entry, current.expectations ?? []);
  if (changed("checks")) entry.checks = current.checks;
  if (changed("files")) entry.files = current.files ?? [];
  return entry;
}

/**
 * An unknown top-level field of an entry is read as a variable. Such a field may belong to another tool, so it is kept
 * even if the server's case lacks that variable.
 */
function setVariables(entry: Fields, current: Record<string, string>, before: Record<string, string>): void {
  const isTopLevel = (name: string): boolean =>
    Object.hasOwn(before, name) && !Object.hasOwn(entry.variables ?? {}, name);
  const { topLevel = [], nested } = Object.groupBy(Object.entries(current), ([name]) =>
    isTopLevel(name) ? "topLevel" : "nested",
  );
  for (const [name, value] of topLevel) if (value !== before[name]) entry[name] = value;
  entry.variables = nested && Object.fromEntries(nested);
}

function setExpectations(entry: Fields, expectations: string[]): void {
  const expectedOutput = expectedOutputOf(expectations);
  if (expectedOutput !== undefined) entry.expected_output = expectedOutput;
  const [key, other] = "assertions" in entry ? ["assertions", "expectations"] : ["expectations", "assertions"];
  const items = [entry.expectations, entry.assertions].flat();
  // An expectation can be an object, with fields of its own beside its text.
  const list = expectations.map((text) => items.find((item) => Object(item).text === text) ?? text);
  delete entry[other];
  if (expectedOutput === undefined) entry[key] = list;
  else if (key in entry) entry[key] = [];
}

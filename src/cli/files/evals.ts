import { extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Case,
  type CaseFormat,
  caseOf,
  dataEntries,
  FITS,
  listKeyOf,
  readCases,
  withFieldNames,
} from "../../evals/cases.ts";
import { type Checklist, checklistYaml, readChecklist } from "../../evals/checklist.ts";
import { stripBom } from "../../lib/text/strings.ts";
import type { SkillFolder } from "./skill-folder.ts";
import { readWith } from "./text-file.ts";

export const LOG_FILE = "autoresearch-log.json";
export const BACKUP_FILE = "backup-original.md";
const MAX_BYTES = 4 * 2 ** 20;
const CASE_FORMATS: Record<string, CaseFormat> = { ".json": "json", ".jsonl": "jsonl", ".csv": "csv", ".tsv": "csv" };

/** One of the two files that measure a skill. The first of its `names` is the one that Whetstone writes. */
export interface EvalsFile<Value> {
  names: [string, ...string[]];
  read(path: string): Value;
  /** `before` is the text that this one replaces. */
  textOf(value: Value, skill: string, before?: string): string;
}

export const checklistFile: EvalsFile<Checklist> = {
  names: ["checklist.yaml", "checklist.yml", "checklist.json"],
  read: (path) => readWith(path, MAX_BYTES, readChecklist),
  textOf: (checklist) => checklistYaml(checklist),
};

export const casesFile: EvalsFile<Case[]> = {
  names: ["evals.json"],
  read: (path) => readWith(path, MAX_BYTES, (text) => readCases(text, CASE_FORMATS[extname(path).toLowerCase()])),
  textOf: evalsJson,
};

/** Where the skill has this file, or would have it. */
export function placeOf(skill: SkillFolder, { names }: EvalsFile<unknown>): string {
  return skill.evalsFile(names.find((name) => skill.has(skill.evalsFile(name))) ?? names[0]);
}

/** Whether the file is one of those that measure the skill, which the skill itself must never get to see. */
export function isEvalsFile(skill: SkillFolder, path: string): boolean {
  const names = [...checklistFile.names, ...casesFile.names, LOG_FILE, BACKUP_FILE];
  return names.some((name) => skill.evalsFile(name).toLowerCase() === path.toLowerCase());
}

export function writeOwn<Value>(skill: SkillFolder, file: EvalsFile<Value>, value: Value): void {
  const path = placeOf(skill, file);
  const before = skill.has(path) ? skill.read(path, MAX_BYTES) : undefined;
  skill.write(
    path,
    path.endsWith("checklist.json") ? JSON.stringify(value, null, 2) : file.textOf(value, skill.name, before),
  );
}

export function readOwn<Value>(skill: SkillFolder, file: EvalsFile<Value>): Value | null {
  const path = placeOf(skill, file);
  return skill.has(path) ? file.read(skill.pathOf(path)) : null;
}

// Writes evals.json in skill-creator's form. Other tools read that file too, so what Whetstone does not use is kept.

type Fields = Record<string, unknown>;

interface Written {
  value: unknown;
  read: Case;
}

/** `before` is the file that is replaced, which has been read without a fault. */
export function evalsJson(cases: Case[], skill_name: string, before?: string): string {
  const data: unknown = before === undefined ? { skill_name, evals: [] } : JSON.parse(stripBom(before));
  const written = dataEntries(data).map((entry): Written => ({ value: entry.value, read: caseOf(entry) }));
  // Of a repeated case the first counts.
  const byId = new Map(written.toReversed().map((one) => [one.read.id, one]));
  const ids = new Set(cases.map(({ id }) => id));
  // A case may have come back under another id, as when it was sent without one.
  const byInput = new Map(written.filter(({ read }) => !ids.has(read.id)).map((one) => [one.read.input, one]));
  const evals = cases.map((one) => entryOf(one, byId.get(one.id) ?? byInput.get(one.input)));
  const key = listKeyOf(data);
  const file = key ? { ...(data as Fields), [key]: evals } : Array.isArray(data) ? evals : { skill_name, evals };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** Changes only the fields in which the case differs from what was written. */
function entryOf(now: Case, written: Written | undefined): unknown {
  const changed = (field: keyof Case): boolean => !isDeepStrictEqual(now[field], written?.read[field]);
  if (written && isDeepStrictEqual(now, written.read)) return written.value;
  const entry = typeof written?.value === "object" ? withFieldNames(written.value as object) : {};

  if (changed("id") || !("id" in entry)) entry.id = /^(?:0|[1-9]\d{0,14})$/.test(now.id) ? Number(now.id) : now.id;
  entry["input" in entry ? "input" : "prompt"] = now.input;
  if (changed("variables")) setVariables(entry, now.variables ?? {}, written?.read.variables ?? {});
  if (changed("expectations")) setExpectations(entry, now.expectations ?? []);
  if (changed("files")) entry.files = now.files ?? [];
  return entry;
}

/** A plain field is read as a variable, but may be another tool's, so it stays even where the server lacks it. */
function setVariables(entry: Fields, now: Record<string, string>, before: Record<string, string>): void {
  const isPlain = (name: string): boolean => Object.hasOwn(before, name) && !Object.hasOwn(entry.variables ?? {}, name);
  const { plain = [], nested } = Object.groupBy(Object.entries(now), ([name]) => (isPlain(name) ? "plain" : "nested"));
  for (const [name, value] of plain) if (value !== before[name]) entry[name] = value;
  entry.variables = nested && Object.fromEntries(nested);
}

function setExpectations(entry: Fields, expectations: string[]): void {
  const [first = ""] = expectations;
  const isDescription = expectations.length === 1 && first.startsWith(FITS);
  if (isDescription) entry.expected_output = first.slice(FITS.length);
  const [key, other] = "assertions" in entry ? ["assertions", "expectations"] : ["expectations", "assertions"];
  const items = [entry.expectations, entry.assertions].flat();
  // An expectation can be an object, with fields of its own beside its text.
  const list = expectations.map((text) => items.find((item) => Object(item).text === text) ?? text);
  delete entry[other];
  if (!isDescription) entry[key] = list;
  else if (key in entry) entry[key] = [];
}

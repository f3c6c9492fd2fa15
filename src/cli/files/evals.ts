import { extname } from "node:path";
import { type Case, type CaseFormat, readCases } from "../../evals/cases.ts";
import { type Checklist, checklistYaml, readChecklist } from "../../evals/checklist.ts";
import { evalsJson } from "./evals-json.ts";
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

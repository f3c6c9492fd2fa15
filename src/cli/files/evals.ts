import { extname } from "node:path";
import { type Case, type CaseFormat, readCases } from "../../judging/cases.ts";
import { type Checklist, checklistYaml, readChecklist } from "../../judging/checklist.ts";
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
  textOf(value: Value, skill: string): string;
}

export const checklistFile: EvalsFile<Checklist> = {
  names: ["checklist.yaml", "checklist.yml", "checklist.json"],
  read: (path) => readWith(path, MAX_BYTES, readChecklist),
  textOf: checklistYaml,
};

export const casesFile: EvalsFile<Case[]> = {
  names: ["evals.json"],
  read: (path) => readWith(path, MAX_BYTES, (text) => readCases(text, CASE_FORMATS[extname(path).toLowerCase()])),
  /** In skill-creator's form. */
  textOf(cases, skill_name) {
    const evals = cases.map(({ id, input, ...rest }) => ({ id, prompt: input, ...rest }));
    return `${JSON.stringify({ skill_name, evals }, null, 2)}\n`;
  },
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

export function readOwn<Value>(skill: SkillFolder, file: EvalsFile<Value>): Value | null {
  const path = placeOf(skill, file);
  return skill.has(path) ? file.read(skill.pathOf(path)) : null;
}

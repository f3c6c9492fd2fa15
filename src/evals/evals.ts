import { sha256 } from "../lib/text/hash.ts";
import type { Db } from "../platform/db/client.ts";
import { findFiles, type SkillFile } from "../skills/files.ts";
import type { Case } from "./cases.ts";
import type { Checklist } from "./checklist.ts";
import { type Needs, needsOf } from "./needs.ts";
import { findCases } from "./store/cases.ts";
import { findChecklist } from "./store/checklists.ts";

/** What is stored with a skill to measure it by. It always fits one step of a job. */
export interface Evals {
  checklist: Checklist | null;
  /** Only those that a person gave or accepted. */
  cases: Case[];
  files: SkillFile[];
}

export async function loadEvals(db: Db, skill: string): Promise<Evals> {
  const [checklist, cases, files] = await Promise.all([
    findChecklist(db, skill),
    findCases(db, skill, "accepted"),
    findFiles(db, skill),
  ]);
  return { checklist, cases, files };
}

export function needsOfSkill(content: string, { cases, files }: Pick<Evals, "cases" | "files">): Needs {
  const attached = files.map(({ path }) => path);
  return needsOf(
    content,
    attached,
    cases.flatMap((one) => one.files ?? []),
  );
}

/** Equal for two runs that measure the same text in the same way. Names, ids and order play no part. */
export function fingerprintOf(content: string, { checklist, cases, files }: Evals): Promise<string> {
  const unordered = (list: object[]): string[] => list.map((one) => JSON.stringify({ ...one, id: null })).sort();
  return sha256(JSON.stringify([content, unordered(checklist?.items ?? []), unordered(cases), unordered(files)]));
}

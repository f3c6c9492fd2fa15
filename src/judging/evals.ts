import type { Db } from "../db/client.ts";
import type { Case } from "./cases.ts";
import type { Checklist } from "./checklist.ts";
import { findCases } from "./store/cases.ts";
import { findChecklist } from "./store/checklists.ts";
import { findFiles, type SkillFile } from "./store/files.ts";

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

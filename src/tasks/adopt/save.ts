import { eq } from "drizzle-orm";
import { skills } from "../../db/schema/skills.ts";
import { tasks } from "../../db/schema/tasks.ts";
import type { Case } from "../../judging/cases.ts";
import type { Checklist } from "../../judging/checklist.ts";
import { loadEvals } from "../../judging/evals.ts";
import { draftedCasesWrite, replaceCasesWrites } from "../../judging/store/cases.ts";
import { checklistWrite } from "../../judging/store/checklists.ts";
import { Problem } from "../../problem.ts";
import type { Job } from "../../runner/job.ts";
import { publish } from "../../skills/publish.ts";
import { describeSkill, newSkillFile } from "../../skills/skill-file.ts";
import { findLive, type Version } from "../../skills/versions.ts";
import { stage } from "../stage.ts";
import type { Drafted } from "./draft.ts";
import type { Adoption } from "./start.ts";

export interface Adopted {
  skill: string;
  /** Whether the skill's text is this adoption's. */
  created: boolean;
  /** Null for a new skill in a dry run. */
  version: number | null;
  content: string;
  checklist: Checklist;
  /** False where the skill keeps a checklist of its own, and in a dry run. */
  checklist_stored: boolean;
  cases: Case[];
  /** `drafted` cases wait for a person, beside those that the skill has. Null in a dry run. */
  cases_status: "accepted" | "drafted" | null;
  warnings: string[];
}

const MAX_SUGGESTED_NAME = 48;

/** A name that a model suggests must never land on someone else's skill. */
async function freeName({ db, id }: Job, suggested: string): Promise<string> {
  const words = suggested
    .toLowerCase()
    .replace(/claude|anthropic/g, " ")
    .slice(0, MAX_SUGGESTED_NAME)
    .match(/[a-z0-9]+/g);
  const name = words?.join("-");
  if (name && (await db.$count(skills, eq(skills.name, name))) === 0) return name;
  return `${name ?? "skill"}-${id.slice(-6)}`;
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Stores in one batch whatever the skill lacks. What it has stays, even if it came while the model was writing. */
export async function saveAdoption(
  job: Job,
  { name: chosen, task_id, author, replace_checklist, dry_run }: Adoption,
  { skill, checklist, cases }: Drafted & { cases: Case[] },
): Promise<Adopted> {
  const { db } = job;
  return stage(job, "save", async (key): Promise<Adopted> => {
    const name = chosen ?? (await job.step(key, () => freeName(job, skill?.name ?? "")));
    const newText = skill && newSkillFile(name, skill.description, skill.instructions);
    const adopted = { skill: name, checklist, cases };
    if (dry_run) {
      const live = await findLive(job, name);
      const text = { created: false, version: live?.version ?? null, content: live?.content ?? (newText as string) };
      return { ...adopted, ...text, checklist_stored: false, cases_status: null, warnings: [] };
    }

    // A restart can run this again after its batch has gone in, and then finds its own writes.
    const own = await loadEvals(db, name);
    const storesChecklist = replace_checklist || !own.checklist || isSame(own.checklist, checklist);
    const acceptsCases = own.cases.length === 0 || isSame(own.cases, cases);
    const reason = `Adopted from ${task_id}`;
    const { version, content, job_id } = (await publish(job, name, (live) => {
      if (live && !chosen && live.job_id !== job.id)
        throw new Problem(409, `The name "${name}" has just been taken. Send the call again for another.`);
      return {
        next: !live && newText ? { content: newText, source: "manual", author, reason, job_id: job.id } : undefined,
        also: () => [
          ...(storesChecklist ? [checklistWrite(db, name, checklist)] : []),
          ...(acceptsCases ? replaceCasesWrites(db, name, cases) : [draftedCasesWrite(db, name, cases)]),
          ...(task_id ? [db.update(tasks).set({ adopted_as: name }).where(eq(tasks.id, task_id))] : []),
        ],
      };
    })) as Version;

    const created = job_id === job.id;
    const warnings = created ? describeSkill(name, content).warnings : [];
    if (!storesChecklist) {
      warnings.push(
        `The skill keeps its own checklist. To use this one, store it with PUT /v1/skills/${name}/checklist.`,
      );
    }
    if (!acceptsCases) {
      warnings.push(`The skill keeps its own cases. Add the new ones with POST /v1/skills/${name}/cases/accept.`);
    }
    const cases_status = acceptsCases ? "accepted" : "drafted";
    return { ...adopted, created, version, content, checklist_stored: storesChecklist, cases_status, warnings };
  });
}

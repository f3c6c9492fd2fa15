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
import { allowedName, describeSkill } from "../../skills/skill-file.ts";
import { findLive, type Version } from "../../skills/versions.ts";
import { stage } from "../stage.ts";
import { type Drafted, type NewSkill, skillFileOf } from "./draft.ts";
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
  const name = allowedName(suggested, MAX_SUGGESTED_NAME);
  if (name && (await db.$count(skills, eq(skills.name, name))) === 0) return name;
  return `${name || "skill"}-${id.slice(-6)}`;
}

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

type Writing = Drafted & { cases: Case[] };

function warningsOn({ skill, created, content, checklist_stored, cases_status }: Omit<Adopted, "warnings">): string[] {
  const warnings = created ? describeSkill(skill, content).warnings : [];
  if (!checklist_stored) {
    warnings.push(
      `The skill keeps its own checklist. To use this one, store it with PUT /v1/skills/${skill}/checklist.`,
    );
  }
  if (cases_status === "drafted") {
    warnings.push(`The skill keeps its own cases. Add the new ones with POST /v1/skills/${skill}/cases/accept.`);
  }
  return warnings;
}

/** Stores in one batch whatever the skill lacks. What it has stays, even if it came while the model was writing. */
async function store(
  job: Job,
  name: string,
  adoption: Adoption,
  { skill, checklist, cases }: Writing,
): Promise<Adopted> {
  const { db } = job;
  const { task_id, author } = adoption;
  const origin = { source: "manual", author, reason: `Adopted from ${task_id}`, job_id: job.id } as const;
  let [storesChecklist, acceptsCases] = [false, false];
  const { version, content, job_id } = (await publish(job, name, async (live) => {
    if (live && !adoption.name && live.job_id !== job.id)
      throw new Problem(409, `The name "${name}" has just been taken. Send the call again for another.`);
    // Read for each plan, since a writer that got in first has stored its own. After a restart, that is this job.
    const own = await loadEvals(db, name);
    storesChecklist = adoption.replace_checklist || !own.checklist || isSame(own.checklist, checklist);
    acceptsCases = own.cases.length === 0 || isSame(own.cases, cases);
    return {
      next: !live && skill ? { ...origin, content: skillFileOf(skill, name) } : undefined,
      also: () => [
        ...(storesChecklist ? [checklistWrite(db, name, checklist)] : []),
        ...(acceptsCases ? replaceCasesWrites(db, name, cases) : [draftedCasesWrite(db, name, cases)]),
        ...(task_id ? [db.update(tasks).set({ adopted_as: name }).where(eq(tasks.id, task_id))] : []),
      ],
    };
  })) as Version;

  const text = { skill: name, created: job_id === job.id, version, content };
  const cases_status = acceptsCases ? "accepted" : "drafted";
  const adopted = { ...text, checklist, checklist_stored: storesChecklist, cases, cases_status } as const;
  return { ...adopted, warnings: warningsOn(adopted) };
}

async function preview(job: Job, name: string, { skill, checklist, cases }: Writing): Promise<Adopted> {
  const live = await findLive(job, name);
  const content = live?.content ?? skillFileOf(skill as NewSkill, name);
  const text = { skill: name, created: false, version: live?.version ?? null, content };
  return { ...text, checklist, checklist_stored: false, cases, cases_status: null, warnings: [] };
}

export function saveAdoption(job: Job, adoption: Adoption, writing: Writing): Promise<Adopted> {
  return stage(job, "save", async (key) => {
    const name = adoption.name ?? (await job.step(key, () => freeName(job, writing.skill?.name ?? "")));
    return adoption.dry_run ? preview(job, name, writing) : store(job, name, adoption, writing);
  });
}

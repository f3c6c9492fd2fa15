import { and, eq } from "drizzle-orm";
import type { Case } from "../../../evals/cases.ts";
import type { Checklist } from "../../../evals/checklist.ts";
import { checklistWrite, draftedCasesWrite, loadEvals, replaceCasesWrites } from "../../../evals/store.ts";
import { Problem } from "../../../lib/errors.ts";
import { timestamp } from "../../../lib/time.ts";
import { tasks } from "../../../platform/db/schema/jobs.ts";
import { skills, versions } from "../../../platform/db/schema/skills.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { publish } from "../../../skills/publish.ts";
import { describeSkill, sanitizeSkillName } from "../../../skills/skill-file.ts";
import { findLiveVersion, isKnownSkill, type Version } from "../../../skills/versions.ts";
import { stage } from "../stage.ts";
import { type Drafted, type NewSkill, skillFileOf } from "./draft.ts";
import type { Adoption } from "./job.ts";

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

/** The name that was asked for or suggested, and then the ones that stand in for it. The same on every pass. */
function namesFor(job: Job, asked: string | null, { skill }: Writing): string[] {
  const wanted = asked ?? sanitizeSkillName(skill?.name ?? "", MAX_SUGGESTED_NAME);
  const stem = [...(wanted || "skill")].slice(0, MAX_SUGGESTED_NAME).join("");
  return [wanted, `${stem}-${job.id.slice(-6)}`, `${stem}-${job.id.slice(-12)}`].filter(Boolean);
}

/** After a restart, the skill may be this job's own. */
async function isTaken(job: Job, name: string): Promise<boolean> {
  if (!(await isKnownSkill(job, name))) return false;
  return (await job.db.$count(versions, and(eq(versions.skill, name), eq(versions.job_id, job.id)))) === 0;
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

/**
 * Stores in one batch whatever the skill lacks. What it has stays, even if it came while the model was writing.
 * A skill that must be new is not stored, and null is given, if its name is taken.
 */
async function store(
  job: Job,
  name: string,
  adoption: Adoption,
  { skill, checklist, cases }: Writing,
  mustBeNew: boolean,
): Promise<Adopted | null> {
  const { db } = job;
  const { task_id, author } = adoption;
  const origin = { source: "manual", author, reason: `Adopted from ${task_id}`, job_id: job.id } as const;
  let [storesChecklist, acceptsCases, isRefused] = [false, false, false];
  const published = await publish(job, name, async (live) => {
    isRefused = mustBeNew && (await isTaken(job, name));
    if (isRefused) return {};
    // Read for each plan, since a writer that got in first has stored its own. After a restart, that is this job.
    const own = await loadEvals(db, name);
    storesChecklist = adoption.replace_checklist || !own.checklist || isSame(own.checklist, checklist);
    acceptsCases = own.cases.length === 0 || isSame(own.cases, cases);
    return {
      // It fails the batch if anything has taken the name since, even a draft.
      first: mustBeNew && !live ? [db.insert(skills).values({ name, created_at: timestamp() })] : [],
      next: !live && skill ? { ...origin, content: skillFileOf(skill, name) } : undefined,
      also: () => [
        ...(storesChecklist ? [checklistWrite(db, name, checklist)] : []),
        ...(acceptsCases ? replaceCasesWrites(db, name, cases) : [draftedCasesWrite(db, name, cases)]),
        ...(task_id ? [db.update(tasks).set({ adopted_as: name }).where(eq(tasks.id, task_id))] : []),
      ],
    };
  });
  if (isRefused) return null;

  const { version, content, job_id } = published as Version;
  const text = { skill: name, created: job_id === job.id, version, content };
  const cases_status = acceptsCases ? "accepted" : "drafted";
  const adopted = { ...text, checklist, checklist_stored: storesChecklist, cases, cases_status } as const;
  return { ...adopted, warnings: warningsOn(adopted) };
}

async function preview(
  job: Job,
  name: string,
  { skill, checklist, cases }: Writing,
  mustBeNew: boolean,
): Promise<Adopted | null> {
  if (mustBeNew && (await isTaken(job, name))) return null;
  const live = await findLiveVersion(job, name);
  const content = live?.content ?? skillFileOf(skill as NewSkill, name);
  const text = { skill: name, created: false, version: live?.version ?? null, content };
  return { ...text, checklist, checklist_stored: false, cases, cases_status: null, warnings: [] };
}

/** Stores into the skill `target`. Without one it makes a new skill, under another name if its own is taken by now. */
export function saveAdoption(job: Job, adoption: Adoption, target: string | null, writing: Writing): Promise<Adopted> {
  return stage(job, "save", async () => {
    const asked = adoption.name;
    for (const name of target ? [target] : namesFor(job, asked, writing)) {
      const adopted = await (adoption.dry_run
        ? preview(job, name, writing, !target)
        : store(job, name, adoption, writing, !target));
      if (!adopted) continue;
      if (!asked || asked === name) return adopted;
      const renamed = `Another skill took the name "${asked}" in the meantime, and is unchanged. This one is "${name}": use that name.`;
      return { ...adopted, warnings: [renamed, ...adopted.warnings] };
    }
    throw new Problem(409, "Every name that the skill could have is taken. Make it again with another name.");
  });
}

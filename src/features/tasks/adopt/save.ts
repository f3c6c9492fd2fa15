// Stores what the adopt job wrote: a checklist, cases, and the skill's text if it had none. The job either "adopts" a
// task (turns its seed into a reusable skill), or works from the text of an existing skill.

import { and, eq } from "drizzle-orm";
import { z } from "zod";
import type { Case } from "../../../evals/cases.ts";
import { caseSchema } from "../../../evals/cases.ts";
import { storedChecklistSchema } from "../../../evals/checklist.ts";
import { checklistWrite, draftedCasesWrite, loadEvalSuite, replaceCasesWrites } from "../../../evals/store.ts";
import { Problem } from "../../../lib/errors.ts";
import { timestamp } from "../../../lib/time.ts";
import { tasks } from "../../../platform/db/schema/jobs.ts";
import { skills, versions } from "../../../platform/db/schema/skills.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { retryableStep } from "../../../platform/jobs/job.ts";
import { publish } from "../../../skills/publish.ts";
import { inspectSkillFile, sanitizeSkillName } from "../../../skills/skill-file.ts";
import { findLiveVersion, isKnownSkill, type Version } from "../../../skills/versions.ts";
import { type GeneratedParts, type NewSkill, toSkillFile } from "./generate.ts";
import type { AdoptJobInput } from "./job.ts";

export const adoptionResultSchema = z.object({
  skill: z.string(),
  created: z.boolean().describe("Whether this adoption wrote the skill's text."),
  version: z.int().nullable().describe("Null for a new skill in a dry run."),
  content: z.string(),
  checklist: storedChecklistSchema,
  checklist_stored: z.boolean().describe("False if the skill keeps its existing checklist, and in a dry run."),
  cases: z.array(caseSchema),
  cases_status: z
    .enum(["accepted", "drafted"])
    .nullable()
    .describe("`drafted` cases wait for review, and the skill keeps its existing ones. Null in a dry run."),
  warnings: z.array(z.string()),
});
export type AdoptionResult = z.infer<typeof adoptionResultSchema>;

type GeneratedPartsWithCases = GeneratedParts & { cases: Case[] };

const MAX_SUGGESTED_NAME_LENGTH = 48;

/** The name that the user or the model chose, then fallbacks. Deterministic, so that a restart tries the same names. */
function candidateNames(job: Job, requestedName: string | null, { skill }: GeneratedPartsWithCases): string[] {
  const preferredName = requestedName ?? sanitizeSkillName(skill?.name ?? "", MAX_SUGGESTED_NAME_LENGTH);
  const stem = [...(preferredName || "skill")].slice(0, MAX_SUGGESTED_NAME_LENGTH).join("");
  return [preferredName, `${stem}-${job.id.slice(-6)}`, `${stem}-${job.id.slice(-12)}`].filter(Boolean);
}

/** Whether another skill has this name. A skill that this job created before a restart does not count. */
async function isTakenByAnotherSkill(job: Job, name: string): Promise<boolean> {
  if (!(await isKnownSkill(job, name))) return false;
  return (await job.db.$count(versions, and(eq(versions.skill, name), eq(versions.job_id, job.id)))) === 0;
}

const isSameJson = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function adoptionWarnings({
  skill,
  created,
  content,
  checklist_stored,
  cases_status,
}: Omit<AdoptionResult, "warnings">): string[] {
  const warnings = created ? inspectSkillFile(skill, content).warnings : [];
  if (!checklist_stored) {
    warnings.push(`The skill kept its existing checklist. To use this one, save it as the checklist of "${skill}".`);
  }
  if (cases_status === "drafted") {
    warnings.push(
      "The skill keeps its existing cases. The new ones are stored as drafted cases, which you can accept.",
    );
  }
  return warnings;
}

/**
 * Stores whatever the skill lacks, in one D1 batch. Existing data is kept, even if it was added while the model was
 * writing, except that `replace_checklist` overwrites the checklist. Returns null and stores nothing if the skill must
 * be new and its name is taken.
 */
async function storeAdoption(
  job: Job,
  name: string,
  adoption: AdoptJobInput,
  { skill, checklist, cases }: GeneratedPartsWithCases,
  mustBeNew: boolean,
): Promise<AdoptionResult | null> {
  const { db } = job;
  const { task_id, author } = adoption;
  const origin = { source: "manual", author, reason: `Adopted from ${task_id}`, job_id: job.id } as const;
  let [storesChecklist, acceptsCases, isNameTaken] = [false, false, false];
  const publishedVersion = await publish(job, name, async (live) => {
    isNameTaken = mustBeNew && (await isTakenByAnotherSkill(job, name));
    if (isNameTaken) return {};
    // `publish` calls this function again after a write conflict. The checklist and cases are reloaded on each call,
    // since a concurrent writer (or this job, before a restart) may have stored some.
    const existing = await loadEvalSuite(db, name);
    storesChecklist = adoption.replace_checklist || !existing.checklist || isSameJson(existing.checklist, checklist);
    acceptsCases = existing.cases.length === 0 || isSameJson(existing.cases, cases);
    return {
      // This insert makes the D1 batch fail if the name has been taken in the meantime. Recording a draft under a
      // name is enough to take it.
      writesBefore: mustBeNew && !live ? [db.insert(skills).values({ name, created_at: timestamp() })] : [],
      next: !live && skill ? { ...origin, content: toSkillFile(skill, name) } : undefined,
      writesAfter: () => [
        ...(storesChecklist ? [checklistWrite(db, name, checklist)] : []),
        ...(acceptsCases ? replaceCasesWrites(db, name, cases) : [draftedCasesWrite(db, name, cases)]),
        ...(task_id ? [db.update(tasks).set({ adopted_as: name }).where(eq(tasks.id, task_id))] : []),
      ],
    };
  });
  if (isNameTaken) return null;

  const { version, content, job_id } = publishedVersion as Version;
  const skillFields = { skill: name, created: job_id === job.id, version, content };
  const cases_status = acceptsCases ? "accepted" : "drafted";
  const result = { ...skillFields, checklist, checklist_stored: storesChecklist, cases, cases_status } as const;
  return { ...result, warnings: adoptionWarnings(result) };
}

/** The result of a dry run. Null if the skill must be new and its name is taken. */
async function previewAdoption(
  job: Job,
  name: string,
  { skill, checklist, cases }: GeneratedPartsWithCases,
  mustBeNew: boolean,
): Promise<AdoptionResult | null> {
  if (mustBeNew && (await isTakenByAnotherSkill(job, name))) return null;
  const live = await findLiveVersion(job, name);
  const content = live?.content ?? toSkillFile(skill as NewSkill, name);
  const skillFields = { skill: name, created: false, version: live?.version ?? null, content };
  return { ...skillFields, checklist, checklist_stored: false, cases, cases_status: null, warnings: [] };
}

/**
 * Saves into `targetSkill`. If that is null, creates a new skill, with a fallback name if the intended name has been
 * taken.
 */
export function saveAdoption(
  job: Job,
  adoption: AdoptJobInput,
  targetSkill: string | null,
  generated: GeneratedPartsWithCases,
): Promise<AdoptionResult> {
  return retryableStep(job, "save", async () => {
    const requestedName = adoption.name;
    const mustBeNew = !targetSkill;
    for (const name of targetSkill ? [targetSkill] : candidateNames(job, requestedName, generated)) {
      const result = await (adoption.dry_run
        ? previewAdoption(job, name, generated, mustBeNew)
        : storeAdoption(job, name, adoption, generated, mustBeNew));
      if (!result) continue;
      if (!requestedName || requestedName === name) return result;
      const renameWarning = `Another skill took the name "${requestedName}" in the meantime, and is unchanged. The new skill is named "${name}" instead.`;
      return { ...result, warnings: [renameWarning, ...result.warnings] };
    }
    throw new Problem(
      "already_exists",
      "The skill's name and all its fallback names are taken. Try again with another name.",
    );
  });
}

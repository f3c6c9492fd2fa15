// The adopt job. "Adopting" a task means turning its seed into a reusable skill with a checklist and cases. The same
// job also runs without a task, to write a checklist and cases from the text of an existing skill.

import { eq } from "drizzle-orm";
import { z } from "zod";
import { draftCases, MAX_DRAFTED_CASES } from "../../../evals/case-drafting.ts";
import { findCases } from "../../../evals/store.ts";
import { Problem } from "../../../lib/errors.ts";
import { stableId } from "../../../lib/text/hash.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import type { Services } from "../../../platform/config/env.ts";
import { skillNameField } from "../../../platform/config/fields.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { defineJob, retryableStep } from "../../../platform/jobs/job.ts";
import { type JobView, resumeJob, startJob } from "../../../platform/jobs/jobs.ts";
import { requireModels } from "../../../platform/llm/gateway.ts";
import { modelsForSkill } from "../../../skills/settings.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { findLiveVersion, isKnownSkill, requireLiveVersion } from "../../../skills/versions.ts";
import { DEFAULT_TASK_BUDGET_USD } from "../job.ts";
import { findTask } from "../store.ts";
import { generateFromSeed, generateFromSkill, toSkillFile } from "./generate.ts";
import { type AdoptionResult, adoptionResultSchema, saveAdoption } from "./save.ts";

export const adoptOptions = z.strictObject({
  /** How many cases to write. */
  count: z.int().min(1).max(MAX_DRAFTED_CASES).default(20),
  replace_checklist: z.boolean().default(false),
  /** Return what would be stored, without storing it. */
  dry_run: z.boolean().default(false),
  /** Write the checklist and cases for an agent with tools, rather than for a model that only writes text. */
  for_agent: z.boolean().optional(),
  budget_usd: z.number().positive().nullish(),
});
/** The body of a request to adopt a task. */
export const adoptInput = adoptOptions.extend({
  /** The name of the skill to create or add to. */
  name: skillNameField.nullish(),
  /** Allow `name` to be an existing skill other than the one that the task used or was adopted into. */
  into_existing: z.boolean().nullish(),
});
type AdoptOptions = z.output<typeof adoptOptions>;

/** The stored input of an adopt job. At least one of `task_id` and `name` is set. */
const adoptJobInputSchema = adoptOptions.omit({ budget_usd: true }).extend({
  task_id: z.string().nullable(),
  name: z.string().nullable(),
  author: z.string(),
  into_existing: z.literal(true).optional(),
});
export type AdoptJobInput = z.infer<typeof adoptJobInputSchema>;

export const adoptJob = defineJob({
  kind: "adopt",
  title: "Drafting a checklist and cases",
  input: adoptJobInputSchema,
  result: adoptionResultSchema,
  needsModel: true,
  personalData: { holds: ["cases"] },
  outcome: {
    fields: ["skill", "created", "cases", "cases_status"],
    describe: ({ skill, created, cases, cases_status }) => {
      const caseCount = pluralize(cases.length, "case");
      if (!cases_status) return { code: "dry_run", text: `Drafted ${caseCount} for ${skill}, and saved nothing.` };
      return { text: created ? `Created the skill ${skill} with ${caseCount}.` : `Drafted ${caseCount} for ${skill}.` };
    },
  },
  run: runAdoption,
});

/**
 * Whether an adoption must create a new skill, leaving all existing skills untouched. `task.skill` is the skill that
 * the task ran with, and `task.adopted_as` is the skill that an earlier adoption of the task saved into.
 */
function createsNewSkill(
  { name, into_existing }: AdoptJobInput,
  task: { skill: string | null; adopted_as: string | null },
): boolean {
  if (name === null) return task.adopted_as === null;
  return !into_existing && name !== task.skill && name !== task.adopted_as;
}

/**
 * Starts the adoption of a task. Idempotent: the same call returns the same job, so a double click creates only one
 * skill. A failed or cancelled job is resumed.
 */
export async function adoptTask(
  services: Services,
  id: string,
  { name, budget_usd, into_existing, ...options }: z.output<typeof adoptInput>,
  author: string,
): Promise<JobView> {
  const task = await findTask(services, id);
  const { seed, skill, status } = task;
  if (!seed) {
    const cause = status === "done" ? "it was only a conversation" : `its status is ${status}`;
    throw new Problem("invalid_state", `The task has no seed to adopt: ${cause}.`);
  }
  requireModels(services.env);
  const input: AdoptJobInput = {
    ...options,
    task_id: id,
    name: name ?? skill,
    author,
    ...(into_existing && { into_existing }),
  };
  const jobId = await stableId("job", "adopt", JSON.stringify(input));
  const isNewSkill = createsNewSkill(input, task);
  // A name that is taken is an error only when the job is first started. A job that already exists continues with a
  // fallback name, so that its paid model calls are not wasted.
  if (
    name &&
    isNewSkill &&
    (await isKnownSkill(services, name)) &&
    (await services.db.$count(jobs, eq(jobs.id, jobId))) === 0
  ) {
    throw new Problem(
      "already_exists",
      `The name "${name}" belongs to another skill. Choose another name, or leave it out to have one chosen.`,
      { apiAdvice: `To add to that skill instead, send into_existing: true to POST /v1/tasks/${id}/adopt.` },
    );
  }
  const job = await startJob(services, adoptJob, {
    id: jobId,
    // A job's cost counts towards its skill's spend. A job that creates a skill has no skill here, because another
    // skill may take the intended name first, and must not be charged for this job.
    skill: isNewSkill ? null : (input.name ?? task.adopted_as),
    parent_id: id,
    input,
    budget_usd: budget_usd ?? DEFAULT_TASK_BUDGET_USD,
  });
  return job.status === "failed" || job.status === "cancelled" ? resumeJob(services, job.id, { budget_usd }) : job;
}

/** Starts a job that writes a checklist and cases from a skill's own text. */
export async function startEvalSuiteGeneration(
  services: Services,
  name: string,
  { budget_usd, ...options }: AdoptOptions,
  author: string,
): Promise<JobView> {
  await requireLiveVersion(services, name);
  requireModels(services.env);
  const input: AdoptJobInput = { ...options, task_id: null, name, author };
  return startJob(services, adoptJob, { skill: name, input, budget_usd: budget_usd ?? DEFAULT_TASK_BUDGET_USD });
}

/**
 * Makes two model calls: one for the checklist and any new skill, and one for the cases. Nothing is stored until both
 * succeed.
 */
async function runAdoption(job: Job, input: AdoptJobInput): Promise<AdoptionResult> {
  // `job.skill` is the skill's current name, even if the skill has been renamed since the job started.
  const adoption = { ...input, name: job.skill ?? input.name };
  const { task_id, count } = adoption;
  const runKind = adoption.for_agent ? "agent" : "text";
  const { db } = job;
  const {
    seed,
    name,
    isNew: isNewSkill,
  } = await job.step("task", async () => {
    const task = task_id ? await findTask(job, task_id) : null;
    // A task that was already adopted creates a second skill only if it is given another name.
    const name = adoption.name ?? task?.adopted_as ?? null;
    return { seed: task?.seed ?? null, name, isNew: task !== null && createsNewSkill(adoption, task) };
  });
  // Null means that a skill is to be created. In journals from earlier releases, `isNew` is undefined.
  const targetSkill = isNewSkill ? null : (job.skill ?? name);
  const model = (await modelsForSkill(job, targetSkill)).analyse;
  const { live: liveContent, existing: existingCases } = await job.step("read", async () => ({
    live: targetSkill ? ((await findLiveVersion(job, targetSkill))?.content ?? null) : null,
    existing: targetSkill
      ? [...(await findCases(db, targetSkill, "accepted")), ...(await findCases(db, targetSkill, "drafted"))]
      : [],
  }));

  const prompt = liveContent === null ? null : promptOf(liveContent);
  const { checklist, skill: newSkill } = await (seed
    ? generateFromSeed(job, model, seed, prompt)
    : generateFromSkill(job, model, prompt ?? "", runKind));
  const content = newSkill ? toSkillFile(newSkill) : (liveContent as string);
  const cases = await retryableStep(job, "cases", (key) =>
    draftCases(job, key, { model, content, checklist, existing: existingCases, count, runKind }),
  );
  return saveAdoption(job, { ...adoption, name }, targetSkill, { skill: newSkill, checklist, cases });
}

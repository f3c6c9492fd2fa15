// The response schemas for jobs, including the result of each kind of job.

import { z } from "zod";
import { jobKinds } from "../../features/jobs.ts";
import { PROBLEM_CODES } from "../../lib/errors.ts";
import { anyJson, component, dateTime, page } from "./common.ts";

export const JobSummary = component("JobSummary", "A job in a list, without its result.", {
  id: z.string(),
  kind: z.string(),
  skill: z.string().nullable(),
  parent_id: z.string().nullable().describe("The job that started this one."),
  is_alone: z
    .boolean()
    .describe("True if the job runs in its own Durable Object, rather than in its skill's Durable Object."),
  status: z.enum(["queued", "running", "waiting", "done", "failed", "cancelled"]),
  waiting_for: anyJson.describe("What a waiting job needs in order to continue."),
  error: z.string().nullable(),
  error_code: z
    .enum(PROBLEM_CODES)
    .nullable()
    .describe("Why a job failed, as a stable code such as `budget_exceeded`."),
  cost_usd: z.number(),
  budget_usd: z.number().nullable(),
  resumes: z.int().describe("How many times a person has resumed the job."),
  created_at: dateTime,
  updated_at: dateTime,
  dropped_at: dateTime.nullable().describe("When retention or an erasure deleted the job's journal and outputs."),
});
export const JobSummaryPage = page(JobSummary);

/** A result schema that has no id of its own is named after its job kind: `DraftCasesResult` for `draft_cases`. */
const resultSchemas = jobKinds.map(({ kind, result }) => {
  const id = result.meta()?.id ?? `${kind.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase())}Result`;
  return {
    kind,
    id,
    schema: result.meta({ id, description: result.description ?? `The result of a job of kind \`${kind}\`.` }),
  };
});

export const JobResults = component(
  "JobResults",
  "For each kind of job, the `result` that the job has once it is done.",
  Object.fromEntries(resultSchemas.map(({ kind, schema }) => [kind, schema])),
);

export const Job = z
  .object({ ...JobSummary.shape, result: anyJson.describe("Its shape depends on `kind`. See `JobResults`.") })
  .meta({
    id: "Job",
    description: "Work that runs in the background.",
    allOf: resultSchemas.map(({ kind, id }) => ({
      if: { properties: { kind: { const: kind }, status: { const: "done" } } },
      // biome-ignore lint/suspicious/noThenProperty: it is a JSON Schema keyword.
      then: { properties: { result: { $ref: `#/components/schemas/${id}` } } },
    })),
  });

// The routes that apply to jobs of every kind.

import { z } from "zod";
import { checkBudgetAndResume, withCurrentResult } from "../../features/jobs.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { awaitJob, cancelJob, JOB_STATUSES, listJobs } from "../../platform/jobs/jobs.ts";
import { route } from "../route.ts";

const MAX_WAIT_SECONDS = 300;

/** Long polling: `wait` is the longest time, in seconds, for which the response may be delayed. */
export const waitQuery = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .default(0)
    .transform((seconds) => Math.min(seconds, MAX_WAIT_SECONDS)),
});

export const jobRoutes = [
  route({
    method: "GET",
    path: "/jobs",
    summary: "List jobs",
    query: pageQuery.extend({
      skill: skillNameField.optional(),
      kind: shortTextField.optional(),
      status: z.enum(JOB_STATUSES).optional(),
    }),
    response: "JobSummaryPage",
    handle: ({ services, query }) => listJobs(services, query),
  }),
  route({
    method: "GET",
    path: "/jobs/:id",
    summary: "Get a job, waiting up to `wait` seconds for it to end or to need an answer",
    query: waitQuery,
    response: "Job",
    handle: async ({ services, params, query }) =>
      withCurrentResult(services, await awaitJob(services, params.id, query.wait)),
  }),
  route({
    method: "POST",
    path: "/jobs/:id/cancel",
    summary: "Stop a job",
    response: "Job",
    handle: async ({ services, params }) => withCurrentResult(services, await cancelJob(services, params.id)),
  }),
  route({
    method: "POST",
    path: "/jobs/:id/resume",
    summary: "Resume a failed, cancelled or suspended job",
    status: 202,
    body: z.strictObject({ budget_usd: z.number().positive().nullish() }),
    response: "Job",
    handle: ({ services, params, body }) => checkBudgetAndResume(services, params.id, body),
  }),
];

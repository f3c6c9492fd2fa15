// The registry of job kinds, and the operations on a job that depend on its kind.

import type { z } from "zod";
import { checklistAgreementJob } from "../evals/agreement.ts";
import { caseDraftingJob } from "../evals/case-drafting.ts";
import type { Services } from "../platform/config/env.ts";
import type { JobKind } from "../platform/jobs/job.ts";
import { isCancelledOrFailed, type JobView, requireJob, resumeJob } from "../platform/jobs/jobs.ts";
import { matchJob } from "./arena/champion/requests.ts";
import { debateJob } from "./arena/debate.ts";
import { evalJob } from "./eval/eval.ts";
import { analysisJob } from "./learn/start.ts";
import { weeklyJob } from "./learn/weekly.ts";
import { optimizeJob } from "./optimize/optimize.ts";
import { batchJob } from "./optimize/schedule.ts";
import { erasureJob } from "./privacy/erasure.ts";
import { retentionJob } from "./privacy/retention.ts";
import { renameOrDeleteSkillJob } from "./rename/move.ts";
import { adoptJob } from "./tasks/adopt/job.ts";
import { taskJob } from "./tasks/job.ts";

/** Every job kind. To add one, declare it with `defineJob` beside its feature and list it here. */
export const jobKinds = [
  adoptJob,
  checklistAgreementJob,
  batchJob,
  caseDraftingJob,
  debateJob,
  erasureJob,
  evalJob,
  analysisJob,
  matchJob,
  renameOrDeleteSkillJob,
  optimizeJob,
  retentionJob,
  taskJob,
  weeklyJob,
] satisfies JobKind[];

/** The `result` of a job that is done, by its kind. */
export type JobResults = { [Kind in (typeof jobKinds)[number] as Kind["kind"]]: z.infer<Kind["result"]> };

/** Returns the job with its result brought up to date for display. See `JobKind.currentResult`. */
export async function withCurrentResult(services: Services, job: JobView): Promise<JobView> {
  const kind = findJobKind(job.kind);
  const baseResult = job.result ?? (isCancelledOrFailed(job) ? await kind?.emptyResult?.(services, job) : null);
  const result = baseResult && (await kind?.currentResult?.(services, baseResult, job.status));
  return result ? { ...job, result } : job;
}

/** Resumes a job of any kind, after checking that the budget is enough to continue. See `JobKind.checkResume`. */
export async function checkBudgetAndResume(
  services: Services,
  id: string,
  options: { budget_usd?: number | null },
): Promise<JobView> {
  const job = await requireJob(services, id);
  await findJobKind(job.kind)?.checkResume?.(services, job, options.budget_usd);
  return resumeJob(services, id, options);
}

/** Returns undefined for an unknown kind, as when a newer release of Whetstone stored the job. */
export function findJobKind(kind: string): JobKind | undefined {
  return jobKinds.find((known) => known.kind === kind);
}

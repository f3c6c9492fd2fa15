// Finds the jobs that hold personal data, and deletes that data, for erasure and retention.

import { and, eq, inArray, isNull, ne } from "drizzle-orm";
import { timestamp } from "../../lib/time.ts";
import { commit, isAmong } from "../../platform/db/client.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { type Job, type PersonalData, pollUntil } from "../../platform/jobs/job.ts";
import {
  durableObjectForJob,
  type JobAddress,
  jobAddressColumns,
  QUEUED_OR_RUNNING_STATUSES,
  UNFINISHED_JOB_STATUSES,
} from "../../platform/jobs/jobs.ts";
import type { ObjectStateApi } from "../../platform/jobs/object-state.ts";

/** The job kinds that are declared to hold this kind of personal data. */
export function jobKindsHolding({ kinds }: Pick<Job, "kinds">, data: PersonalData["holds"][number]): string[] {
  return kinds.filter(({ personalData }) => personalData.holds.includes(data)).map(({ kind }) => kind);
}

/** What the `target` job's kind declares about its personal data, including how to delete that data. */
export function personalDataSpecOf({ kinds }: Job, target: JobAddress): PersonalData | undefined {
  return kinds.find(({ kind }) => kind === target.kind)?.personalData;
}

/**
 * Cancels the `target` job if it is unfinished, and deletes its journal and its logged outputs, so that it can never be
 * resumed. Its scores, cost and result remain, and `dropped_at` records the deletion. `job` is the erasure or retention
 * job that does the work.
 */
export async function deleteJobData(job: Job, stepKey: string, target: JobAddress): Promise<void> {
  const { db } = job;
  const isTarget = eq(jobs.id, target.id);
  await pollUntil(job, `${stepKey}:${target.id}`, async () => {
    await commit(db, [
      db
        .update(jobs)
        .set({ status: "cancelled", waiting_for: null })
        .where(and(isTarget, inArray(jobs.status, UNFINISHED_JOB_STATUSES))),
      db.update(jobs).set({ dropped_at: timestamp(), waiting_key: null }).where(isTarget),
    ]);
    const durableObject = durableObjectForJob<ObjectStateApi>(job, target);
    await durableObjectForJob(job, target).cancel(target.id, target.kind);
    if (!(await durableObject.deleteJournal(target.id))) return false;

    await commit(db, personalDataSpecOf(job, target)?.clearOutputs?.(db, target.id) ?? []);
    return true;
  });
}

/**
 * Returns the skill's jobs that read drafts and may still hold copies of them: those that are not `done` (including
 * failed and cancelled jobs) and whose data has not been deleted. First waits until none of them is queued or running,
 * since such a job could still store a new quote from the drafts.
 */
export async function waitForJobsReadingDrafts(job: Job, stepKey: string, skill: string): Promise<JobAddress[]> {
  const { db } = job;
  const readsDrafts = and(
    eq(jobs.skill, skill),
    inArray(jobs.kind, jobKindsHolding(job, "drafts")),
    ne(jobs.status, "done"),
    isNull(jobs.dropped_at),
  );
  const readingJobs = await job.step(`${stepKey}:readers`, () =>
    db.select(jobAddressColumns).from(jobs).where(readsDrafts),
  );
  const isStillRunning = and(
    isAmong(
      jobs.id,
      readingJobs.map(({ id }) => id),
    ),
    inArray(jobs.status, QUEUED_OR_RUNNING_STATUSES),
  );
  if (readingJobs.length > 0)
    await pollUntil(job, `${stepKey}:idle`, async () => (await db.$count(jobs, isStillRunning)) === 0);
  return readingJobs;
}

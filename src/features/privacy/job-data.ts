import { and, eq, inArray, isNull, ne } from "drizzle-orm";
import { timestamp } from "../../lib/time.ts";
import { commit, isAmong } from "../../platform/db/client.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { type Job, type PersonalData, pollUntil } from "../../platform/jobs/job.ts";
import {
  BUSY_STATUSES,
  type JobAddress,
  jobAddressColumns,
  objectForJob,
  UNFINISHED_JOB_STATUSES,
} from "../../platform/jobs/jobs.ts";
import type { ObjectStateApi } from "../../platform/jobs/object-state.ts";

/** The job kinds that are declared to hold this kind of personal data. */
export function kindsHolding({ kinds }: Pick<Job, "kinds">, data: PersonalData["holds"][number]): string[] {
  return kinds.filter(({ personalData }) => personalData.holds.includes(data)).map(({ kind }) => kind);
}

export function personalDataOf({ kinds }: Job, target: JobAddress): PersonalData | undefined {
  return kinds.find(({ kind }) => kind === target.kind)?.personalData;
}

/** Ends a job permanently, and deletes its journal and its logged outputs. Its scores, cost and result remain. */
export async function dropJobData(job: Job, stepKey: string, target: JobAddress): Promise<void> {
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
    const objectState = objectForJob<ObjectStateApi>(job, target);
    await objectForJob(job, target).cancel(target.id, target.kind);
    if (!(await objectState.deleteJournal(target.id))) return false;

    await commit(db, personalDataOf(job, target)?.clearOutputs?.(db, target.id) ?? []);
    return true;
  });
}

/**
 * Waits until none of the skill's unfinished jobs that read drafts is running, since a running job could still write a
 * new quote of the drafts. Returns those jobs.
 */
export async function waitForDraftReaders(job: Job, stepKey: string, skill: string): Promise<JobAddress[]> {
  const { db } = job;
  const isReader = and(
    eq(jobs.skill, skill),
    inArray(jobs.kind, kindsHolding(job, "drafts")),
    ne(jobs.status, "done"),
    isNull(jobs.dropped_at),
  );
  const readers = await job.step(`${stepKey}:readers`, () => db.select(jobAddressColumns).from(jobs).where(isReader));
  const isBusy = and(
    isAmong(
      jobs.id,
      readers.map(({ id }) => id),
    ),
    inArray(jobs.status, BUSY_STATUSES),
  );
  if (readers.length > 0) await pollUntil(job, `${stepKey}:idle`, async () => (await db.$count(jobs, isBusy)) === 0);
  return readers;
}

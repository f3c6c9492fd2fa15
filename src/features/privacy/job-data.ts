import { and, eq, inArray, isNull, ne, sql } from "drizzle-orm";
import { timestamp } from "../../lib/time.ts";
import { commit, isAmong } from "../../platform/db/client.ts";
import { jobs, optimizeRounds, optimizeSamples } from "../../platform/db/schema/jobs.ts";
import { type Job, waitUntil } from "../../platform/jobs/job.ts";
import { BUSY_STATUSES, type JobAddress, jobAddress, OPEN_STATUSES, objectOf } from "../../platform/jobs/jobs.ts";
import type { ObjectStateApi } from "../../platform/jobs/object-state.ts";

/**
 * Ends a job for good, and drops its journal and the outputs that it logged. Its scores, its cost and its result stay.
 * It cannot be resumed afterwards.
 */
export async function dropJobData(job: Job, key: string, target: JobAddress): Promise<void> {
  const { db } = job;
  const isTarget = eq(jobs.id, target.id);
  await waitUntil(job, `${key}:${target.id}`, async () => {
    await commit(db, [
      db
        .update(jobs)
        .set({ status: "cancelled", waiting_for: null })
        .where(and(isTarget, inArray(jobs.status, OPEN_STATUSES))),
      db.update(jobs).set({ dropped_at: timestamp(), waiting_key: null }).where(isTarget),
    ]);
    const object = objectOf<ObjectStateApi>(job, target);
    await objectOf(job, target).cancel(target.id, target.kind);
    if (!(await object.forget(target.id))) return false;

    const withoutOutputs = sql`(select json_group_array(json_set(value, '$.output', null, '$.reason', null)) from json_each(${optimizeRounds.items_detail}))`;
    await commit(db, [
      db.update(optimizeSamples).set({ output: null, results: [] }).where(eq(optimizeSamples.job_id, target.id)),
      db
        .update(optimizeRounds)
        .set({ items_detail: withoutOutputs, diagnosis: null })
        .where(eq(optimizeRounds.job_id, target.id)),
    ]);
    return true;
  });
}

/** Gives the skill's unfinished jobs that read drafts, once none of them runs: one that does may yet quote them. */
export async function awaitReaders(job: Job, key: string, skill: string): Promise<JobAddress[]> {
  const { db } = job;
  const isReader = and(
    eq(jobs.skill, skill),
    inArray(jobs.kind, ["learn", "agreement"]),
    ne(jobs.status, "done"),
    isNull(jobs.dropped_at),
  );
  const readers = await job.step(`${key}:readers`, () => db.select(jobAddress).from(jobs).where(isReader));
  const isBusy = and(
    isAmong(
      jobs.id,
      readers.map(({ id }) => id),
    ),
    inArray(jobs.status, BUSY_STATUSES),
  );
  if (readers.length > 0) await waitUntil(job, `${key}:idle`, async () => (await db.$count(jobs, isBusy)) === 0);
  return readers;
}

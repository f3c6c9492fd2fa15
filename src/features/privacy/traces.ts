import { and, eq, inArray, isNull, ne, or, type SQL, sql } from "drizzle-orm";
import { commit, isAmong } from "../../platform/db/client.ts";
import { cases } from "../../platform/db/schema/evals.ts";
import { jobs, optimizeSamples } from "../../platform/db/schema/jobs.ts";
import { capturedCases } from "../../platform/db/schema/system.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { jobAddress } from "../../platform/jobs/jobs.ts";
import { awaitReaders, dropJobData, kindsHolding, personalDataOf } from "./job-data.ts";
import { mentions, removeQuotes } from "./quotes.ts";
import { eraseCopyingRuns } from "./run-quotes.ts";

/** Removes what was derived from drafts of one skill that have just been deleted. */
export async function eraseTraces(job: Job, key: string, skill: string, draftIds: string[]): Promise<void> {
  await eraseCases(job, key, skill, draftIds);
  await eraseTasks(job, `${key}:tasks`, async () =>
    and(eq(jobs.skill, skill), mentions(jobs.result, draftIds, "draft_id")),
  );

  // Such a job holds drafts in its journal until it is done.
  const readers = await awaitReaders(job, key, skill);
  for (const reader of readers) await dropJobData(job, key, reader);
  await removeQuotes(job, key, skill, draftIds, true);
}

async function eraseCases(job: Job, key: string, skill: string, draftIds: string[]): Promise<void> {
  const { db } = job;
  const links = isAmong(capturedCases.draft_id, draftIds);
  const caseIds = await job.step(`${key}:cases`, async () =>
    (await db.select().from(capturedCases).where(links)).map(({ case_id }) => case_id),
  );
  if (caseIds.length === 0) return;

  const ranOne = sql`exists (select 1 from ${optimizeSamples} where job_id = jobs.id and ${isAmong(optimizeSamples.case_id, caseIds)})`;
  const runs = await job.step(`${key}:runs`, async () => {
    await commit(db, [
      db.delete(cases).where(and(eq(cases.skill, skill), isAmong(cases.id, caseIds))),
      db.delete(capturedCases).where(links),
    ]);
    const readsCases = inArray(jobs.kind, kindsHolding(job, "cases"));
    const hasJournal = or(ne(jobs.status, "done"), sql`${jobs.waiting_key} is not null`);
    return db
      .select(jobAddress)
      .from(jobs)
      .where(and(eq(jobs.skill, skill), readsCases, isNull(jobs.dropped_at), or(ranOne, hasJournal)));
  });
  for (const run of runs) await dropJobData(job, key, run);
  await eraseCopyingRuns(job, key, skill, ranOne);
}

/** Deletes the matching jobs that hold a person's request, such as tasks, and returns how many there were. */
export async function eraseTasks(job: Job, key: string, which: () => Promise<SQL | undefined>): Promise<number> {
  const { db } = job;
  const found = await job.step(key, async () =>
    db
      .select(jobAddress)
      .from(jobs)
      .where(and(inArray(jobs.kind, kindsHolding(job, "request")), await which())),
  );
  for (const target of found) {
    await dropJobData(job, key, target);
    await job.step(`${key}:${target.id}:delete`, () =>
      commit(db, [
        ...(personalDataOf(job, target)?.deleteRows?.(db, target.id) ?? []),
        db.delete(jobs).where(eq(jobs.id, target.id)),
      ]),
    );
  }
  return found.length;
}

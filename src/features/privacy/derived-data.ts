// The part of an erasure that deletes what was derived from the erased drafts: cases, tasks, job journals and quotes.
// A quote is an excerpt of a draft in a job's result or in a proposal.

import { and, eq, inArray, isNull, or, type SQL, sql } from "drizzle-orm";
import { clearCaches } from "../../platform/db/cache.ts";
import { commit, isAmong } from "../../platform/db/client.ts";
import { cases, evalSamples } from "../../platform/db/schema/evals.ts";
import { jobs, optimizeRounds, optimizeSamples } from "../../platform/db/schema/jobs.ts";
import { proposals, versions } from "../../platform/db/schema/skills.ts";
import { caseDraftLinks } from "../../platform/db/schema/system.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { jobAddressColumns, keepsJournal } from "../../platform/jobs/jobs.ts";
import type { Risk } from "../../skills/gate.ts";
import { unregisterNameIfUnused } from "../../skills/names.ts";
import { hasCopyRisk } from "../../skills/proposals/quoting.ts";
import { deleteJobData, jobKindsHolding, personalDataSpecOf, waitForJobsReadingDrafts } from "./job-data.ts";
import { containsId, deleteProposals, removeQuotes, wasNeverLive } from "./quotes.ts";

/** Removes the data derived from one skill's drafts, which have just been deleted. */
export async function eraseDerivedData(job: Job, stepKey: string, skill: string, draftIds: string[]): Promise<void> {
  await eraseCases(job, stepKey, skill, draftIds);
  await eraseTasks(job, `${stepKey}:tasks`, async () =>
    and(eq(jobs.skill, skill), containsId(jobs.result, draftIds, "draft_id")),
  );

  // Until it is done, a job that reads drafts keeps copies of them in its journal.
  const readingJobs = await waitForJobsReadingDrafts(job, stepKey, skill);
  for (const target of readingJobs) await deleteJobData(job, stepKey, target);
  await removeQuotes(job, stepKey, skill, draftIds, "erasure");
  await job.step(`${stepKey}:name`, () => commit(job.db, [unregisterNameIfUnused(job.db, skill)]).then(clearCaches));
}

async function eraseCases(job: Job, stepKey: string, skill: string, draftIds: string[]): Promise<void> {
  const { db } = job;
  const isFromErasedDraft = isAmong(caseDraftLinks.draft_id, draftIds);
  const caseIds = await job.step(`${stepKey}:cases`, async () =>
    (await db.select().from(caseDraftLinks).where(isFromErasedDraft)).map(({ case_id }) => case_id),
  );
  if (caseIds.length === 0) return;

  const optimizedOnErasedCase = sql`exists (select 1 from ${optimizeSamples} where job_id = jobs.id and ${isAmong(optimizeSamples.case_id, caseIds)})`;
  const evaluatedOnErasedCase = sql`exists (select 1 from ${evalSamples} where job_id = jobs.id and ${isAmong(evalSamples.case_id, caseIds)})`;
  const affectedJobs = await job.step(`${stepKey}:runs`, async () => {
    await commit(db, [
      db.delete(cases).where(and(eq(cases.skill, skill), isAmong(cases.id, caseIds))),
      db.delete(caseDraftLinks).where(isFromErasedDraft),
    ]);
    const readsCases = inArray(jobs.kind, jobKindsHolding(job, "cases"));
    // `dropped_at` is set once a job's journal and outputs have been deleted.
    return db
      .select(jobAddressColumns)
      .from(jobs)
      .where(
        and(
          eq(jobs.skill, skill),
          readsCases,
          isNull(jobs.dropped_at),
          or(optimizedOnErasedCase, evaluatedOnErasedCase, keepsJournal),
        ),
      );
  });
  for (const target of affectedJobs) await deleteJobData(job, stepKey, target);
  await eraseChangesCopyingCases(job, stepKey, skill, optimizedOnErasedCase);
}

/**
 * Deletes the tasks that match `condition`, and returns how many there were. Any kind of job whose input is a person's
 * request counts as a task here.
 */
export async function eraseTasks(
  job: Job,
  stepKey: string,
  condition: () => Promise<SQL | undefined>,
): Promise<number> {
  const { db } = job;
  const taskJobs = await job.step(stepKey, async () =>
    db
      .select(jobAddressColumns)
      .from(jobs)
      .where(and(inArray(jobs.kind, jobKindsHolding(job, "request")), await condition())),
  );
  for (const target of taskJobs) {
    await deleteJobData(job, stepKey, target);
    await job.step(`${stepKey}:${target.id}:delete`, () =>
      commit(db, [
        ...(personalDataSpecOf(job, target)?.deleteRows?.(db, target.id) ?? []),
        db.delete(jobs).where(eq(jobs.id, target.id)),
      ]),
    );
  }
  return taskJobs.length;
}

/**
 * Deletes an optimiser run's changes and proposal if the gate found that they copy a case, and the run used an erased
 * case (`optimizedOnErasedCase`, a condition on `jobs`). A proposal that went live is marked with the erasure's id
 * instead of being deleted, so that `proposeRemovals` later proposes removing its text.
 */
async function eraseChangesCopyingCases(
  job: Job,
  stepKey: string,
  skill: string,
  optimizedOnErasedCase: SQL,
): Promise<void> {
  const { db } = job;
  const copyingProposals = await job.step(`${stepKey}:copying`, async () => {
    const candidates = await db
      .select({ id: proposals.id, run: jobs.id, reasons: proposals.reasons })
      .from(proposals)
      .innerJoin(jobs, eq(jobs.id, proposals.job_id))
      .where(and(eq(proposals.skill, skill), eq(proposals.source, "optimize"), optimizedOnErasedCase));
    return candidates.filter(({ reasons }) => hasCopyRisk(reasons as Risk[]));
  });
  const originalContent = sql`(select content from ${versions} where skill = ${skill} and version = jobs.result ->> 'base_version')`;
  const erasureIds = sql`json_insert(coalesce(${proposals.evidence} -> 'erasures', '[]'), '$[#]', ${job.id})`;
  for (const { id, run: runId } of copyingProposals) {
    await job.step(`${stepKey}:copying:${id}`, () =>
      commit(db, [
        db
          .update(proposals)
          .set({ evidence: sql`json_set(${proposals.evidence}, '$.erasures', ${erasureIds})` })
          .where(eq(proposals.id, id)),
        ...deleteProposals(db, wasNeverLive(id)),
        db.update(optimizeRounds).set({ patch: null, description: "" }).where(eq(optimizeRounds.job_id, runId)),
        db
          .update(jobs)
          .set({ result: sql`json_set(${jobs.result}, '$.content', ${originalContent}, '$.proposal', null)` })
          .where(eq(jobs.id, runId)),
      ]),
    );
  }
}

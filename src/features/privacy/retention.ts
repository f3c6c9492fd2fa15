// The daily retention job, which deletes texts that are older than RETENTION_DAYS. The columns `text_dropped_at` (of a
// draft) and `dropped_at` (of a job) record when that happened. Retention also removes quotes, which are excerpts of
// old drafts in job results and proposals.

import { and, eq, gt, inArray, isNotNull, isNull, lt, lte, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { pluralize } from "../../lib/text/strings.ts";
import { DAY, dateOf, timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { findSettingErrors } from "../../platform/config/settings.ts";
import { commit, isAmong, unindexed } from "../../platform/db/client.ts";
import { maxRowid, rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { decisions } from "../../platform/db/schema/skills.ts";
import { compactLocalDatabaseFiles } from "../../platform/db/storage.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { defineJob } from "../../platform/jobs/job.ts";
import { jobAddressColumns, keepsJournal, startJob, waitForExclusiveTurn } from "../../platform/jobs/jobs.ts";
import { removeOrphanedHabits } from "../../skills/rules.ts";
import { deleteJobData, waitForJobsReadingDrafts } from "./job-data.ts";
import { removeQuotes } from "./quotes.ts";

const DRAFTS_EXPIRED_PER_STEP = 500;
const DRAFTS_READ_PER_STEP = 5000;
const JOBS_PER_STEP = 100;
/**
 * The `decisions` table records actions that happen only once. A row with this id means that
 * `removeLegacyExpiredQuotes` has finished.
 */
const LEGACY_CLEANUP_DONE_ID = "retention:quotes";

const CLEARED_TEXT_COLUMNS = {
  ai_draft: "",
  human_final: null,
  input: null,
  messages: null,
  variables: null,
  metadata: null,
  feedback_comment: null,
  edit_summary: null,
  edit_runs: null,
  pair_length: null,
  sent_final_hash: null,
};

export const retentionJob = defineJob({
  kind: "retention",
  title: "Deleting old texts",
  input: z.object({ before: z.string() }),
  result: z.object({ drafts: z.int(), jobs: z.int() }),
  needsModel: false,
  personalData: { holds: [] },
  outcome: {
    fields: ["drafts", "jobs"],
    describe: (counts) => ({
      text: `Deleted the texts of ${pluralize(counts.drafts, "draft")} and ${pluralize(counts.jobs, "job")}.`,
    }),
  },
  run: runRetention,
});

/** Starts today's retention job, if RETENTION_DAYS is set. */
export async function startRetention(services: Services, now: number): Promise<void> {
  const [settingError] = findSettingErrors(services.env, ["RETENTION_DAYS"]);
  if (settingError) throw new Error(settingError);
  const setting = services.env.RETENTION_DAYS;
  if (!setting) return;
  const input = { before: timestamp(now - Number(setting) * DAY) };
  await startJob(services, retentionJob, { id: `retention_${dateOf(now)}`, skill: null, input });
}

/** Deletes the texts and quotes of old drafts, and the outputs and journals of old jobs. Statistics are kept. */
async function runRetention(job: Job, { before }: { before: string }): Promise<{ drafts: number; jobs: number }> {
  const { db } = job;
  const counts = { drafts: 0, jobs: 0 };
  await waitForExclusiveTurn(job);
  const legacyDraftCount = await removeLegacyExpiredQuotes(job);
  // This repeats the condition of a partial index on drafts exactly, so that SQLite uses the index.
  const isOldDraft = sql`text_dropped_at is null and stored_at < ${before}`;
  for (let page = 0; ; page++) {
    const oldDrafts = await job.step(`drafts:${page}`, () =>
      db.select({ id: drafts.id, skill: drafts.skill }).from(drafts).where(isOldDraft).limit(DRAFTS_EXPIRED_PER_STEP),
    );
    if (oldDrafts.length === 0) break;
    const clearTexts = db
      .update(drafts)
      .set({ ...CLEARED_TEXT_COLUMNS, text_dropped_at: timestamp() })
      .where(
        and(
          isAmong(
            drafts.id,
            oldDrafts.map(({ id }) => id),
          ),
          isNull(unindexed(drafts.text_dropped_at)),
          lt(drafts.stored_at, before),
        ),
      );
    await job.step(`drop:${page}`, () => commit(db, [clearTexts]));
    await removeExpiredQuotes(job, `${page}`, oldDrafts);
    counts.drafts += oldDrafts.length;
  }
  // An orphaned habit is a row of `shared_habits` that no proposal refers to. It may contain people's wording.
  if (counts.drafts > 0) await job.step("habits", () => removeOrphanedHabits(job));

  const hasOutputs = inArray(
    jobs.kind,
    job.kinds.flatMap(({ kind, personalData }) => (personalData.clearOutputs ? kind : [])),
  );
  const isOld = and(
    isNull(jobs.dropped_at),
    lt(jobs.updated_at, before),
    inArray(unindexed(jobs.status), ["done", "failed", "cancelled"]),
  );
  const isOldWithData = and(isOld, or(keepsJournal, hasOutputs));
  const selectOldJobs = (holdsData: SQL) => db.select(jobAddressColumns).from(jobs).where(and(isOld, holdsData));
  for (let page = 0; ; page++) {
    const oldJobs = await job.step(`jobs:${page}`, () =>
      selectOldJobs(keepsJournal)
        .unionAll(selectOldJobs(sql`${hasOutputs} and not ${keepsJournal}`))
        .limit(JOBS_PER_STEP),
    );
    if (oldJobs.length === 0) break;
    for (const target of oldJobs) {
      // A person may have resumed the job since it was listed, so one statement both rechecks the job and claims it for
      // deletion, by setting `dropped_at`.
      const isClaimable = and(eq(jobs.id, target.id), or(isOldWithData, isNotNull(jobs.dropped_at)));
      const claimed = await job.step(`claim:${page}:${target.id}`, () =>
        db.update(jobs).set({ dropped_at: timestamp() }).where(isClaimable).returning({ id: jobs.id }),
      );
      if (claimed.length > 0) await deleteJobData(job, `job:${page}`, target);
      counts.jobs += claimed.length;
    }
  }
  if (legacyDraftCount + counts.drafts + counts.jobs > 0) await compactLocalDatabaseFiles(job);
  return counts;
}

async function removeExpiredQuotes(job: Job, stepKey: string, expired: { id: string; skill: string }[]): Promise<void> {
  for (const [skill, skillDrafts] of Map.groupBy(expired, ({ skill }) => skill)) {
    const ids = skillDrafts.map(({ id }) => id);
    await waitForJobsReadingDrafts(job, `${stepKey}:${skill}`, skill);
    await removeQuotes(job, `${stepKey}:${skill}`, skill, ids, "retention");
  }
}

/**
 * The first release deleted old drafts' texts but left the quotes from them. This one-time cleanup removes those
 * quotes, and returns the number of drafts whose texts had been deleted.
 */
async function removeLegacyExpiredQuotes(job: Job): Promise<number> {
  const { db } = job;
  if (await job.step("caught-up", () => db.$count(decisions, eq(decisions.id, LEGACY_CLEANUP_DONE_ID)))) return 0;
  // The journal stores a draft's rowid under the name `position`.
  const rowid = rowidOf(drafts);
  const lastRowid = await job.step("last", () => maxRowid(db, drafts));
  // Do not record the cleanup as done in an empty installation, since a backup from the first release may still be
  // restored there.
  if (lastRowid === 0) return 0;
  let expiredCount = 0;
  for (let after = 0; after < lastRowid; ) {
    const end = after + DRAFTS_READ_PER_STEP;
    const expired = await job.step(`earlier:${after}`, () =>
      db
        .select({ id: drafts.id, skill: drafts.skill, position: rowid })
        .from(drafts)
        .where(and(gt(rowid, after), lte(rowid, end), isNotNull(drafts.text_dropped_at)))
        .orderBy(rowid)
        .limit(DRAFTS_EXPIRED_PER_STEP),
    );

    await removeExpiredQuotes(job, `earlier:${after}`, expired);
    expiredCount += expired.length;
    after = expired[DRAFTS_EXPIRED_PER_STEP - 1]?.position ?? end;
  }
  await job.step("caught-up:store", async () => {
    if (expiredCount > 0) await removeOrphanedHabits(job);
    await commit(db, [
      db.insert(decisions).values({ id: LEGACY_CLEANUP_DONE_ID, created_at: timestamp() }).onConflictDoNothing(),
    ]);
  });
  return expiredCount;
}

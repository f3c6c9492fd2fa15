import { and, eq, gt, inArray, isNotNull, isNull, lt, lte, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { DAY, dateOf, timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { findSettingErrors } from "../../platform/config/settings.ts";
import { commit, isAmong, unindexed } from "../../platform/db/client.ts";
import { maxRowid, rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { decisions } from "../../platform/db/schema/skills.ts";
import { compactFiles } from "../../platform/db/storage.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { defineJob } from "../../platform/jobs/job.ts";
import { jobAddress, startJob } from "../../platform/jobs/jobs.ts";
import { awaitReaders, dropJobData } from "./job-data.ts";
import { removeLoneHabits, removeQuotes } from "./quotes.ts";

const DRAFTS_A_STEP = 500;
const DRAFTS_READ_A_STEP = 5000;
const JOBS_A_STEP = 100;
/** Stored once no draft that expired under the first release is quoted any more. */
const CAUGHT_UP = "retention:quotes";

const WITHOUT_TEXTS = {
  ai_draft: "",
  human_final: null,
  input: null,
  feedback_comment: null,
  edit_summary: null,
  edit_runs: null,
  pair_length: null,
  sent_final_hash: null,
};

export const retentionJob = defineJob({
  kind: "retention",
  title: "Dropping old texts",
  input: z.object({ before: z.string() }),
  result: z.object({ drafts: z.int(), jobs: z.int() }),
  needsModel: false,
  personalData: { holds: [] },
  run: runRetention,
});

/** Starts the day's pass, where RETENTION_DAYS is set. */
export async function startRetention(services: Services, now: number): Promise<void> {
  const [fault] = findSettingErrors(services.env, ["RETENTION_DAYS"]);
  if (fault) throw new Error(fault);
  const setting = services.env.RETENTION_DAYS;
  if (!setting) return;
  const input = { before: timestamp(now - Number(setting) * DAY) };
  await startJob(services, retentionJob, { id: `retention_${dateOf(now)}`, skill: null, input });
}

/** Drops the texts of old drafts, with their quotes, and the outputs and journals of old jobs. The figures stay. */
async function runRetention(job: Job, { before }: { before: string }): Promise<{ drafts: number; jobs: number }> {
  const { db } = job;
  const done = { drafts: 0, jobs: 0 };
  const earlier = await catchUp(job);
  // Written as the index is, so that SQLite uses it.
  const isOldDraft = sql`text_dropped_at is null and stored_at < ${before}`;
  for (let page = 0; ; page++) {
    const old = await job.step(`drafts:${page}`, () =>
      db.select({ id: drafts.id, skill: drafts.skill }).from(drafts).where(isOldDraft).limit(DRAFTS_A_STEP),
    );
    if (old.length === 0) break;
    const drop = db
      .update(drafts)
      .set({ ...WITHOUT_TEXTS, text_dropped_at: timestamp() })
      .where(
        and(
          isAmong(
            drafts.id,
            old.map(({ id }) => id),
          ),
          isNull(unindexed(drafts.text_dropped_at)),
          lt(drafts.stored_at, before),
        ),
      );
    await job.step(`drop:${page}`, () => commit(db, [drop]));
    await expireQuotes(job, `${page}`, old);
    done.drafts += old.length;
  }
  if (done.drafts > 0) await job.step("habits", () => removeLoneHabits(job));

  // Written as the index is. A job that is done and cannot be resumed has no journal.
  const hasJournal = sql`(status != 'done' or waiting_key is not null)`;
  const hasOutputs = inArray(
    jobs.kind,
    job.kinds.flatMap(({ kind, personalData }) => (personalData.clearOutputs ? kind : [])),
  );
  const isOld = and(
    isNull(jobs.dropped_at),
    lt(jobs.updated_at, before),
    inArray(unindexed(jobs.status), ["done", "failed", "cancelled"]),
  );
  const isOldJob = and(isOld, or(hasJournal, hasOutputs));
  const selectOld = (holdsData: SQL) => db.select(jobAddress).from(jobs).where(and(isOld, holdsData));
  for (let page = 0; ; page++) {
    const old = await job.step(`jobs:${page}`, () =>
      selectOld(hasJournal)
        .unionAll(selectOld(sql`${hasOutputs} and not ${hasJournal}`))
        .limit(JOBS_A_STEP),
    );
    if (old.length === 0) break;
    for (const target of old) {
      // A person may have resumed it since. One statement decides between the two.
      const isUntouched = and(eq(jobs.id, target.id), or(isOldJob, isNotNull(jobs.dropped_at)));
      const claimed = await job.step(`claim:${page}:${target.id}`, () =>
        db.update(jobs).set({ dropped_at: timestamp() }).where(isUntouched).returning({ id: jobs.id }),
      );
      if (claimed.length > 0) await dropJobData(job, `job:${page}`, target);
      done.jobs += claimed.length;
    }
  }
  if (earlier + done.drafts + done.jobs > 0) await compactFiles(job);
  return done;
}

async function expireQuotes(job: Job, key: string, expired: { id: string; skill: string }[]): Promise<void> {
  for (const [skill, own] of Map.groupBy(expired, ({ skill }) => skill)) {
    const ids = own.map(({ id }) => id);
    await awaitReaders(job, `${key}:${skill}`, skill);
    await removeQuotes(job, `${key}:${skill}`, skill, ids, false);
  }
}

/** The first release left the proposals and patterns that quote expired drafts. Gives the number of those drafts. */
async function catchUp(job: Job): Promise<number> {
  const { db } = job;
  if (await job.step("caught-up", () => db.$count(decisions, eq(decisions.id, CAUGHT_UP)))) return 0;
  const position = rowidOf(drafts);
  const last = await job.step("last", () => maxRowid(db, drafts));
  // An empty installation may still be restored from a backup that needs this.
  if (last === 0) return 0;
  let seen = 0;
  for (let after = 0; after < last; ) {
    const end = after + DRAFTS_READ_A_STEP;
    const expired = await job.step(`earlier:${after}`, () =>
      db
        .select({ id: drafts.id, skill: drafts.skill, position })
        .from(drafts)
        .where(and(gt(position, after), lte(position, end), isNotNull(drafts.text_dropped_at)))
        .orderBy(position)
        .limit(DRAFTS_A_STEP),
    );

    await expireQuotes(job, `earlier:${after}`, expired);
    seen += expired.length;
    after = expired[DRAFTS_A_STEP - 1]?.position ?? end;
  }
  await job.step("caught-up:store", async () => {
    if (seen > 0) await removeLoneHabits(job);
    await commit(db, [db.insert(decisions).values({ id: CAUGHT_UP, created_at: timestamp() }).onConflictDoNothing()]);
  });
  return seen;
}

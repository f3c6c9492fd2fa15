// Renames or deletes a skill. Both are called a move here, because the stored job kind is `move`. The skill's data is
// spread over D1 and Durable Objects, and may be too large for one transaction, so a job does the work: it pauses the
// skill's jobs, updates the large tables a page at a time, and then updates everything else in one transaction.

import { and, eq, inArray, isNull, ne, notExists, type SQL, sql } from "drizzle-orm";
import { SQLiteAsyncDialect } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import { eraseFinalsOfSkill } from "../../drafts/finals/erase.ts";
import { Problem } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { clearCaches } from "../../platform/db/cache.ts";
import { commit, succeedsUnlessDuplicate } from "../../platform/db/client.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { formerNames } from "../../platform/db/schema/skills.ts";
import { compactLocalDatabaseFiles } from "../../platform/db/storage.ts";
import { defineJob, type Job, pollUntil } from "../../platform/jobs/job.ts";
import {
  awaitJob,
  durableObjectForJob,
  durableObjectForSkill,
  isQueuedOrRunning,
  type JobAddress,
  type JobView,
  jobAddressColumns,
  keepsJournal,
  QUEUED_OR_RUNNING_STATUSES,
  requireJob,
  resumeJob,
  startJob,
  waitForExclusiveTurn,
} from "../../platform/jobs/jobs.ts";
import type { ObjectStateApi } from "../../platform/jobs/object-state.ts";
import { type FormerName, hasOnlyDrafts, isRenameOrDeletionOf, renameOrDeletionError } from "../../skills/names.ts";
import { removeOrphanedHabits } from "../../skills/rules.ts";
import { registerSkill } from "../../skills/settings.ts";
import { isKnownSkill, requireKnownSkill } from "../../skills/versions.ts";
import { type Move, movePageStatements, moveRemainingStatements, PAGED_TABLES, readSchema } from "./references.ts";

const ROWS_PER_STEP = 1000;
const JOURNALS_PER_STEP = 100;
/**
 * How long a request waits for the job. The job takes longer only if the skill has a great deal of data, or if one of
 * the skill's jobs is waiting for a slow model call.
 */
const WAIT_SECONDS = 40;

const moveSchema = z.object({
  name: z.string(),
  renamed_to: z.string().nullable().describe("Null for a deletion."),
  is_merge: z.boolean().describe("Whether the old name had only drafts, and they were merged into an existing skill."),
});

export const renameOrDeleteSkillJob = defineJob({
  kind: "move",
  title: "Renaming or deleting a skill",
  input: moveSchema,
  result: moveSchema,
  needsModel: false,
  personalData: { holds: [] },
  outcome: {
    fields: ["name", "renamed_to", "is_merge"],
    describe: ({ name, renamed_to, is_merge }) => {
      if (renamed_to === null) return { text: `Deleted ${name}.` };
      return { text: is_merge ? `Moved the drafts of ${name} to ${renamed_to}.` : `Renamed ${name} to ${renamed_to}.` };
    },
  },
  run: runMove,
});

export interface MoveResult extends Move {
  job_id: string;
  /** False if the job is still working. */
  finished: boolean;
}

/** Renames the skill, or deletes it if `renamed_to` is null. Repeating the call resumes a failed or cancelled move. */
export async function renameOrDeleteSkill(
  services: Services,
  name: string,
  renamed_to: string | null,
): Promise<MoveResult> {
  if (renamed_to === name) throw new Problem("invalid_input", `The skill is already named "${name}".`);
  const names = renamed_to ? [name, renamed_to] : [name];
  const [unfinished] = await services.db.select().from(formerNames).where(isRenameOrDeletionOf(names));
  if (unfinished && (unfinished.name !== name || unfinished.renamed_to !== renamed_to))
    throw renameOrDeletionError(unfinished);

  const startedJob = await (unfinished ? continueMove(services, unfinished) : startMove(services, name, renamed_to));
  const job = await awaitJob(services, startedJob.id, WAIT_SECONDS);
  // The job ran in another isolate, so this isolate's caches are out of date.
  clearCaches();
  if (!isQueuedOrRunning(job) && job.status !== "done") {
    throw new Problem(
      "invalid_state",
      `The job ${job.id} stopped. ${job.error ?? "It was cancelled."} Repeat the request to resume the job.`,
    );
  }
  return { ...(await readMoveInput(services, job.id)), job_id: job.id, finished: job.status === "done" };
}

async function readMoveInput({ db }: Services, id: string): Promise<Move> {
  const [row] = await db.select({ input: jobs.input }).from(jobs).where(eq(jobs.id, id));
  return row?.input as Move;
}

async function startMove(services: Services, name: string, renamed_to: string | null): Promise<JobView> {
  const { db } = services;
  await requireKnownSkill(services, name);
  // If the new name is already in use, the rename is a merge, which is allowed only if the old name has only drafts.
  // `hasOnlyDrafts` means "has nothing but drafts and data derived from them", so it is also true for an unused name.
  const is_merge =
    renamed_to !== null && ((await isKnownSkill(services, renamed_to)) || !(await hasOnlyDrafts(services, renamed_to)));
  if (is_merge && !(await hasOnlyDrafts(services, name))) {
    throw new Problem(
      "already_exists",
      `There is already a skill "${renamed_to}". Choose another name, or delete that skill first.`,
    );
  }

  const id = randomId("job");
  const noOtherMove = notExists(
    db
      .select()
      .from(formerNames)
      .where(isRenameOrDeletionOf(renamed_to ? [name, renamed_to] : [name])),
  );
  // An unfinished row in `former_names` locks both names against other moves.
  const lockRow = { name, renamed_to, status: "requested", job_id: id } as const;
  const pendingStart = startJob(
    services,
    renameOrDeleteSkillJob,
    { id, skill: null, input: { name, renamed_to, is_merge } },
    [
      db.delete(formerNames).where(and(eq(formerNames.name, name), eq(formerNames.status, "done"))),
      // If another move has just locked either name, this inserts a conflicting row, so that the next insert fails and
      // the whole batch is rolled back.
      db.insert(formerNames).select(sql`select ${name}, null, 'done', ${id} where not ${noOtherMove}`),
      db.insert(formerNames).values(lockRow),
    ],
  );
  if (await succeedsUnlessDuplicate(pendingStart)) return pendingStart;
  throw new Problem("write_conflict", `Another request is renaming or deleting "${name}" right now. Try again.`);
}

async function continueMove(services: Services, { name, job_id }: FormerName): Promise<JobView> {
  const hasJournal = !(await requireJob(services, job_id)).dropped_at;
  if (hasJournal) return resumeJob(services, job_id);
  // Retention has deleted the job's journal. Every step can be repeated, so a new job takes over.
  const id = randomId("job");
  return startJob(services, renameOrDeleteSkillJob, { id, skill: null, input: await readMoveInput(services, job_id) }, [
    services.db.update(formerNames).set({ job_id: id }).where(eq(formerNames.name, name)),
  ]);
}

async function runMove(job: Job, move: Move): Promise<Move> {
  const { db } = job;
  const { name, renamed_to } = move;
  // This check is not journalled as a step. Once the "switch" step below has committed, the old name may belong to a
  // new skill, which a replay must not touch.
  const isUnfinished = and(eq(formerNames.name, name), eq(formerNames.job_id, job.id), ne(formerNames.status, "done"));
  if (await db.$count(formerNames, isUnfinished)) {
    await waitForExclusiveTurn(job);
    await job.step("pause", () =>
      commit(db, [
        db.update(formerNames).set({ status: "moving" }).where(isUnfinished),
        // Register the new name now, because a backup includes only the Durable Objects of registered names.
        ...(renamed_to ? [registerSkill(db, renamed_to)] : []),
      ]),
    );
    await pollUntil(job, "paused", () => pauseJobs(job, name));
    if (renamed_to === null) {
      await deleteStandaloneJournals(job, name);
      await job.step("finals", () => eraseFinalsOfSkill(db, name));
    }
    await moveLargeTables(job, move);
    await job.step("switch", async () => {
      await moveDurableObject(job, move);
      await executeBatch(job, moveRemainingStatements(await readSchema(job.env.DB), move));
      clearCaches();
    });
  }

  if (renamed_to) {
    await job.step("wake", async () => {
      for (const pausedJob of await listBusyJobs(job, renamed_to))
        await durableObjectForJob(job, pausedJob).wake(pausedJob.id, pausedJob.kind);
    });
  } else {
    await job.step("habits", () => removeOrphanedHabits(job));
    await compactLocalDatabaseFiles(job);
  }
  return move;
}

const dialect = new SQLiteAsyncDialect();

/** Runs the statements as one transaction. */
function executeBatch({ env }: Services, statements: SQL[]): Promise<D1Result[]> {
  const queries = statements.map((statement) => dialect.sqlToQuery(statement));
  return env.DB.batch(queries.map(({ sql, params }) => env.DB.prepare(sql).bind(...params)));
}

function listBusyJobs({ db }: Services, skill: string): Promise<JobAddress[]> {
  return db
    .select(jobAddressColumns)
    .from(jobs)
    .where(and(eq(jobs.skill, skill), inArray(jobs.status, QUEUED_OR_RUNNING_STATUSES)));
}

/** Interrupts the skill's jobs without changing their status, and returns whether all of them have stopped. */
async function pauseJobs(services: Services, skill: string): Promise<boolean> {
  const busyJobs = await listBusyJobs(services, skill);
  for (const target of busyJobs) await durableObjectForJob(services, target).cancel(target.id, target.kind);
  const objects = [
    durableObjectForSkill<ObjectStateApi>(services, skill),
    ...busyJobs
      .filter(({ is_alone: hasOwnObject }) => hasOwnObject)
      .map((target) => durableObjectForJob<ObjectStateApi>(services, target)),
  ];
  return (await Promise.all(objects.map((object) => object.isIdle()))).every(Boolean);
}

/** Deletes the journals of the skill's jobs that have a Durable Object of their own (`is_alone`). */
async function deleteStandaloneJournals(job: Job, skill: string): Promise<void> {
  const { db } = job;
  const needsDeletion = and(eq(jobs.skill, skill), eq(jobs.is_alone, true), isNull(jobs.dropped_at), keepsJournal);
  await pollUntil(job, "journals", async () => {
    const targets = await db.select(jobAddressColumns).from(jobs).where(needsDeletion).limit(JOURNALS_PER_STEP);
    let isDone = targets.length < JOURNALS_PER_STEP;
    for (const { id, ...address } of targets) {
      if (await durableObjectForJob<ObjectStateApi>(job, { id, ...address }).deleteJournal(id)) {
        await db.update(jobs).set({ dropped_at: timestamp() }).where(eq(jobs.id, id));
      } else isDone = false;
    }
    return isDone;
  });
}

async function moveLargeTables(job: Job, move: Move): Promise<void> {
  const schema = await readSchema(job.env.DB);
  for (const table of PAGED_TABLES) {
    for (let page = 0, movedRows = ROWS_PER_STEP; movedRows === ROWS_PER_STEP; page++) {
      movedRows = await job.step(`${table}:${page}`, async () => {
        const responses = await executeBatch(job, movePageStatements(schema, table, move, ROWS_PER_STEP));
        return responses.at(-1)?.results.length ?? 0;
      });
    }
  }
}

/** A Durable Object cannot be renamed, so its champion and journals are copied to the object for the new name. */
async function moveDurableObject(services: Services, { name, renamed_to }: Move): Promise<void> {
  const source = durableObjectForSkill<ObjectStateApi>(services, name);
  for (let after: number | null = 0; renamed_to && after !== null; ) {
    // An empty snapshot id reads the object's current state.
    const { entries, next } = await source.dump("", after);
    await durableObjectForSkill<ObjectStateApi>(services, renamed_to).load(entries);
    after = next;
  }
  await source.clear();
}

// Starts, finds, cancels, resumes and answers jobs. These functions update a job's row in D1, and notify the Durable
// Object that runs the job (see runner.ts).

import { and, asc, eq, getTableColumns, inArray, isNull, lt, or, sql } from "drizzle-orm";
import { logError, Problem } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import { MINUTE, SECOND, timestamp } from "../../lib/time.ts";
import type { Env, Services } from "../config/env.ts";
import { fitsInBytes, MAX_JOB_INPUT_BYTES } from "../config/fields.ts";
import { retryTransient, unindexed, type Write } from "../db/client.ts";
import { filterBy, type Page, type PageQuery, readPage, rowidOf } from "../db/page.ts";
import { jobs } from "../db/schema/jobs.ts";
import { formatUsd } from "../llm/cost.ts";
import { type Job, type JobKind, pollUntil } from "./job.ts";

export type JobRow = typeof jobs.$inferSelect;
/** A job's row without the columns that callers do not see. */
export type JobView = Omit<JobRow, "input" | "waiting_key">;
/** The fields needed to call the Durable Object that runs a job. `is_alone` means that the job has its own object. */
export type JobAddress = Pick<JobRow, "id" | "kind" | "skill" | "is_alone">;

export const JOB_STATUSES = jobs.status.enumValues;
export const UNFINISHED_JOB_STATUSES = ["queued", "running", "waiting"] as const;
export const QUEUED_OR_RUNNING_STATUSES = ["queued", "running"] as const;
/**
 * Matches the jobs that keep their journal: those that are not done, and those that are done but can be resumed (they
 * have a `waiting_key`). This repeats the condition of the partial index `jobs_holding_data`. 'done' is a literal,
 * because SQLite would not use that index with a bound parameter.
 */
export const keepsJournal = sql`(${jobs.status} != 'done' or ${jobs.waiting_key} is not null)`;
/**
 * A running job counts as stalled after this long without an update, since a Durable Object's alarm handler cannot run
 * longer.
 */
const STALLED_AFTER = 15 * MINUTE;
const MAX_STALLED_JOBS_PER_WAKE = 100;

export const jobAddressColumns = { id: jobs.id, kind: jobs.kind, skill: jobs.skill, is_alone: jobs.is_alone };
const { input: _input, waiting_key: _key, ...viewColumns } = getTableColumns(jobs);

/** The RPC methods through which the rest of the Worker controls a job. */
export interface RunnerApi {
  /** Adds the job to the Durable Object's queue, and sets an alarm to run it. */
  wake(id: string, kind: string): Promise<void>;
  /**
   * Journals the answer to the question that the job asked under `key`, and charges `usd` to the job's budget. Returns
   * false if that question has already been answered.
   */
  answer(id: string, key: string, value: unknown, usd?: number): Promise<boolean>;
  cancel(id: string, kind: string): Promise<void>;
  /** Returns once the job is neither queued nor running, or after `ms`. */
  watch(id: string, ms: number): Promise<void>;
}

/**
 * The stub of a Durable Object. An object stays in the region where it was first requested. Without a location hint,
 * that may be a region that Anthropic does not serve. "enam" is eastern North America. The hint is not part of the
 * object's id, so it does not affect existing objects.
 */
export function durableObjectByName<Api = RunnerApi>(env: Env, name: string): Api {
  return env.JOBS.getByName(name, { locationHint: "enam" }) as Api;
}

/** The Durable Object that a skill's jobs share. */
export function durableObjectForSkill<Api = RunnerApi>({ env }: Services, skill: string): Api {
  return durableObjectByName(env, `skill:${skill}`);
}

export function durableObjectForJob<Api = RunnerApi>(services: Services, { id, skill, is_alone }: JobAddress): Api {
  return skill && !is_alone ? durableObjectForSkill(services, skill) : durableObjectByName(services.env, `job:${id}`);
}

export function isQueuedOrRunning({ status }: Pick<JobRow, "status">): boolean {
  return QUEUED_OR_RUNNING_STATUSES.some((busyStatus) => busyStatus === status);
}

export function isCancelledOrFailed({ status }: Pick<JobRow, "status">): boolean {
  return status === "cancelled" || status === "failed";
}

export interface NewJob<Input = unknown> {
  /** Pass a deterministic id to make starting the job idempotent. */
  id?: string;
  skill: string | null;
  input: Input;
  budget_usd?: number | null;
  parent_id?: string;
  /** Runs the job in its own Durable Object, so that it does not queue behind its skill's other jobs. */
  is_alone?: true;
}

/** Stores the job and `extraWrites` in one transaction, and then wakes the job's Durable Object. */
export async function startJob<Input>(
  services: Services,
  { kind }: JobKind<string, Input>,
  job: NewJob<NoInfer<Input>>,
  extraWrites: Write[] = [],
): Promise<JobView> {
  if (!fitsInBytes(JSON.stringify(job.input), MAX_JOB_INPUT_BYTES)) {
    throw new Problem("too_large", `A job's input is limited to ${MAX_JOB_INPUT_BYTES / 1024} KB. Send less at once.`);
  }
  const { db } = services;
  const id = job.id ?? randomId("job");
  const now = timestamp();
  const [[created]] = await db.batch([
    db
      .insert(jobs)
      .values({ ...job, id, kind, status: "queued", created_at: now, updated_at: now })
      .onConflictDoNothing()
      .returning(viewColumns),
    ...extraWrites,
  ]);
  const stored = created ?? (await requireJob(services, id));
  if (stored.status === "queued") await wake(services, stored);
  return stored;
}

/** A failure is only logged: the job's row is already stored, so the cron will wake the job later. */
async function wake(services: Services, job: JobAddress): Promise<void> {
  await durableObjectForJob(services, job)
    .wake(job.id, job.kind)
    .catch((error: unknown) => logError(`Job ${job.id} could not be woken yet`, error));
}

export async function requireJob({ db }: Services, id: string): Promise<JobView> {
  const [job] = await db.select(viewColumns).from(jobs).where(eq(jobs.id, id));
  if (!job) throw new Problem("not_found", `There is no job "${id}".`, { apiAdvice: "GET /v1/jobs lists them." });
  return job;
}

/** Long-polls for up to `seconds`, until the job has ended or needs an answer. */
export async function awaitJob(services: Services, id: string, seconds: number): Promise<JobView> {
  const job = await requireJob(services, id);
  if (seconds === 0 || !isQueuedOrRunning(job)) return job;
  // A deploy restarts the Durable Object and makes this call fail. That only ends the wait early.
  await durableObjectForJob(services, job)
    .watch(id, seconds * SECOND)
    .catch(() => {});
  return requireJob(services, id);
}

export async function listJobs(
  { db }: Services,
  query: PageQuery & Partial<Pick<JobRow, "kind" | "status">> & { skill?: string },
): Promise<Page<Omit<JobView, "result">>> {
  const { result: _result, ...columns } = viewColumns;
  const { skill, kind, status } = query;
  // No index covers all three filters, and the skill is more selective than the status.
  const statusFilter = skill && kind && status ? eq(unindexed(jobs.status), status) : filterBy(jobs.status, status);
  return readPage(db, query, {
    from: jobs,
    columns,
    where: [filterBy(jobs.skill, skill), filterBy(jobs.kind, kind), statusFilter],
  });
}

/**
 * Cancels a job. A model call in flight gets a grace period to finish before it is aborted, so that the job need not
 * pay for that call again if it is resumed.
 */
export async function cancelJob(services: Services, id: string): Promise<JobView> {
  const markCancelled = services.db
    .update(jobs)
    .set({ status: "cancelled", waiting_key: null, waiting_for: null, updated_at: timestamp() })
    .where(and(eq(jobs.id, id), inArray(jobs.status, UNFINISHED_JOB_STATUSES)));
  await retryTransient(() => markCancelled.run());
  const job = await requireJob(services, id);
  if (job.status !== "cancelled") throw new Problem("invalid_state", `The job has already ended as ${job.status}.`);
  await durableObjectForJob(services, job).cancel(id, job.kind);
  return job;
}

/**
 * Appears in the `waiting_key` of a job that is done but offers optional extra work, such as more samples for an
 * optimiser run. Such a job is resumed only if `acceptsOffer` is passed to `resumeJob`.
 */
export const OFFER_KEY_MARKER = "offer:";

/**
 * Resumes a job that failed, was cancelled or called `suspendUntilResumed`. In the last case, that call returns
 * `options`.
 */
export async function resumeJob(
  services: Services,
  id: string,
  options: { budget_usd?: number | null } & Record<string, unknown> = {},
  { acceptsOffer = false }: { acceptsOffer?: boolean } = {},
): Promise<JobView> {
  const job = await requireJob(services, id);
  if (isQueuedOrRunning(job)) return job;
  requireJournal(job);
  const key = await waitingKeyOf(services, id);
  if (job.status === "waiting")
    throw new Problem("invalid_state", "The job is waiting for an answer. Its waiting_for field has the question.");
  if (job.status === "done" && (!key || (key.includes(OFFER_KEY_MARKER) && !acceptsOffer)))
    throw new Problem("invalid_state", "The job is done and has nothing to resume. Start a new one.");
  const { budget_usd } = options;
  if (budget_usd && budget_usd !== job.budget_usd && budget_usd <= job.cost_usd) {
    throw new Problem(
      "invalid_input",
      `The budget covers the whole job, which has already spent ${formatUsd(job.cost_usd)}. A budget of ${formatUsd(budget_usd)} leaves nothing to spend, so set a higher one.`,
    );
  }
  if (key) await durableObjectForJob(services, job).answer(id, key, options);
  return requeue(services, job, { resumes: job.resumes + 1, budget_usd: budget_usd ?? job.budget_usd });
}

/** Delivers an answer to a waiting job. With `expectedKey`, an answer to an earlier question is rejected. */
export async function answerJob(
  services: Services,
  id: string,
  answer: unknown,
  expectedKey?: string,
): Promise<JobView> {
  const job = await requireJob(services, id);
  const key = job.status === "waiting" ? await waitingKeyOf(services, id) : null;
  if (!key) throw new Problem("invalid_state", `The job is ${job.status} and is not waiting for an answer.`);
  if (expectedKey && key !== expectedKey)
    throw new Problem("invalid_state", "The job is now waiting for the answer to another question.", {
      apiAdvice: "Fetch it again.",
    });
  const isFirstAnswer = await durableObjectForJob(services, job).answer(id, key, answer);
  // Requeue even after a duplicate answer, in case a restart came between the first answer and its requeue.
  const queued = await requeue(services, job);
  if (!isFirstAnswer) throw new Problem("invalid_state", "That question has already been answered.");
  return queued;
}

/**
 * Delivers one answer to a job whose `waiting_for` lists several `requests`, such as cases for an agent to run. The job
 * is requeued after the last answer. Each answer is journalled as it arrives, so an interruption loses none. `usd` is
 * the amount that was spent outside Whetstone to produce the answer.
 */
export async function answerRequest(
  services: Services,
  job: JobView,
  key: string,
  answer: unknown,
  usd = 0,
): Promise<JobView> {
  const question = job.waiting_for as { requests: { key: string }[] };
  const requests = question.requests.filter((request) => request.key !== key);
  if (requests.length === question.requests.length)
    throw new Problem("invalid_state", "The job is not waiting for that request. Fetch it again.");
  const isFirstAnswer = await durableObjectForJob(services, job).answer(job.id, key, answer, usd);
  const { db } = services;
  const isThisJob = eq(jobs.id, job.id);
  if (isFirstAnswer && usd > 0)
    await db
      .update(jobs)
      .set({ cost_usd: sql`${jobs.cost_usd} + ${usd}` })
      .where(isThisJob);
  if (requests.length === 0) return requeue(services, job);
  // If two answers race, one update overwrites the other, and an answered request stays in the list. That is harmless:
  // a second answer to the request is ignored, except that it removes the request from the list.
  await db
    .update(jobs)
    .set({ waiting_for: { ...question, requests }, updated_at: timestamp() })
    .where(and(isThisJob, eq(jobs.status, "waiting")));
  return requireJob(services, job.id);
}

function requireJournal({ dropped_at }: JobView): void {
  if (dropped_at)
    throw new Problem("expired", "Retention or an erasure has deleted this job's progress. Start a new one.");
}

async function waitingKeyOf({ db }: Services, id: string): Promise<string | null> {
  const [row] = await db.select({ key: jobs.waiting_key }).from(jobs).where(eq(jobs.id, id));
  return row?.key ?? null;
}

async function requeue(services: Services, job: JobView, changes: Partial<JobRow> = {}): Promise<JobView> {
  await services.db
    .update(jobs)
    .set({
      ...changes,
      status: "queued",
      error: null,
      error_code: null,
      waiting_key: null,
      waiting_for: null,
      updated_at: timestamp(),
    })
    .where(and(eq(jobs.id, job.id), eq(jobs.status, job.status), isNull(jobs.dropped_at)));
  const queued = await requireJob(services, job.id);
  requireJournal(queued);
  await wake(services, job);
  return queued;
}

/** Wakes jobs that are queued or have made no progress for a long time, in case a wake-up or an alarm was lost. */
export async function wakeStalledJobs(services: Services, now: number): Promise<void> {
  const { db } = services;
  const stalled = db
    .select({ id: jobs.id })
    .from(jobs)
    .where(
      or(
        eq(jobs.status, "queued"),
        and(eq(jobs.status, "running"), lt(jobs.updated_at, timestamp(now - STALLED_AFTER))),
      ),
    )
    .orderBy(asc(jobs.updated_at))
    .limit(MAX_STALLED_JOBS_PER_WAKE);
  const woken = await db
    .update(jobs)
    .set({ updated_at: timestamp() })
    .where(inArray(jobs.id, stalled))
    .returning(jobAddressColumns);
  // One at a time, so that jobs of one kind keep their order.
  for (const job of woken) await wake(services, job);
}

/**
 * Erasure and retention jobs store skill names in their journals, so they must not run at the same time as a `move`
 * job, which renames or deletes a skill.
 */
const CONFLICTING_KINDS: Record<string, string[]> = {
  move: ["move", "erase", "retention"],
  erase: ["move"],
  retention: ["move"],
};

/** Waits for the earlier jobs that must not run at the same time as this one. */
export async function waitForExclusiveTurn(job: Job): Promise<void> {
  const isEarlierConflict = and(
    inArray(jobs.kind, CONFLICTING_KINDS[job.kind] ?? []),
    inArray(jobs.status, QUEUED_OR_RUNNING_STATUSES),
    lt(unindexed(rowidOf(jobs)), sql`(select own.rowid from ${jobs} as own where own.id = ${job.id})`),
  );
  await pollUntil(job, "turn", async () => (await job.db.$count(jobs, isEarlierConflict)) === 0);
}

/** How many of the jobs that `parentId` started are still queued or running. */
export async function countQueuedOrRunningChildren({ db }: Services, parentId: string): Promise<number> {
  return db.$count(jobs, and(eq(jobs.parent_id, parentId), inArray(jobs.status, QUEUED_OR_RUNNING_STATUSES)));
}

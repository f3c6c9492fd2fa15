// Runs jobs in a Durable Object's alarm handler: the job queue, the limits of one alarm invocation, and retries. An
// execution is one call of a job's `run` function, which lasts until the job ends or is suspended.

import { and, eq, inArray, not, sql } from "drizzle-orm";
import pLimit, { type LimitFunction } from "p-limit";
import { logError, Problem, redactedRootCause } from "../../lib/errors.ts";
import { MINUTE, SECOND, timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { pagePaths } from "../config/pages.ts";
import { commit, type Db, retryTransient, withQueryCounter } from "../db/client.ts";
import { jobs } from "../db/schema/jobs.ts";
import { formerNames } from "../db/schema/skills.ts";
import { settleOrphanedReservations } from "../llm/spend.ts";
import { enqueue, html, wakeOutboxRelay } from "../notify/outbox.ts";
import { JobExecution } from "./execution.ts";
import { type JobKind, Suspension } from "./job.ts";
import { isQueuedOrRunning, type JobRow, type RunnerApi, requireJob, UNFINISHED_JOB_STATUSES } from "./jobs.ts";
import { Journal } from "./journal.ts";
import type { StateSnapshots } from "./object-state.ts";

/** D1 allows 1,000 queries per invocation. No step starts after this many, so that the steps in progress can finish. */
const MAX_QUERIES = 400;
/** The most steps and model calls, in total, that one alarm may start. */
const MAX_OPERATIONS = 120;
/**
 * The limit on job executions per alarm. It is a proxy for CPU time, which a Worker cannot measure: an alarm has 30
 * seconds of CPU time, and one execution may use several.
 */
const MAX_EXECUTIONS = 5;
/** An alarm may run for 15 minutes. No work starts after this time, so that a 10-minute model call can finish. */
const MAX_DURATION_MS = 4 * MINUTE;
/** A Worker may wait for at most six responses at once. */
const MAX_CONNECTIONS = 6;

/**
 * Keeps one alarm invocation within Cloudflare's limits on queries, time and connections. It is unrelated to a job's
 * budget in dollars. All jobs that run in the invocation share one instance.
 */
export class AlarmBudget {
  readonly limitConnections: LimitFunction = pLimit(MAX_CONNECTIONS);
  readonly db: Db;
  readonly #startedAt = Date.now();
  #queries = 0;
  #operations = 0;
  #executions = 0;

  constructor(d1: D1Database) {
    this.db = withQueryCounter(d1, (queries) => {
      this.#queries += queries;
    });
  }

  get isExhausted(): boolean {
    const isOverCountLimit =
      this.#queries >= MAX_QUERIES || this.#operations >= MAX_OPERATIONS || this.#executions > MAX_EXECUTIONS;
    return isOverCountLimit || Date.now() - this.#startedAt > MAX_DURATION_MS;
  }

  countOperation(): void {
    this.#operations += 1;
  }

  countExecution(): void {
    this.#executions += 1;
  }
}

type QueuedJob = {
  id: string;
  kind: string;
  dueAt: number;
  /** Consecutive executions that crashed or threw an unexpected error. Stored in the column `strikes`. */
  consecutiveFailures: number;
};

/** The runnable jobs of one Durable Object. A job that is waiting for an answer is not in the queue. */
class JobQueue {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(`create table if not exists queue (
      id text primary key, kind text not null, due_at integer not null, strikes integer not null default 0)`);
  }

  /** A job that is already queued keeps its position and its backoff. */
  add(id: string, kind: string): void {
    this.#sql.exec("insert or ignore into queue (id, kind, due_at) values (?, ?, ?)", id, kind, Date.now());
  }

  /** The jobs that may run now or next. Jobs of one kind run one at a time, and different kinds run concurrently. */
  oldestOfEachKind(): QueuedJob[] {
    return this.#sql
      .exec<QueuedJob>(
        "select id, kind, due_at as dueAt, strikes as consecutiveFailures from queue where rowid in (select min(rowid) from queue group by kind)",
      )
      .toArray();
  }

  has(id: string): boolean {
    return this.#sql.exec("select 1 from queue where id = ?", id).toArray().length > 0;
  }

  setConsecutiveFailures(id: string, consecutiveFailures: number): void {
    this.#sql.exec("update queue set strikes = ? where id = ?", consecutiveFailures, id);
  }

  reschedule(id: string, dueAt: number): void {
    this.#sql.exec("update queue set due_at = ? where id = ?", dueAt, id);
  }

  remove(id: string): void {
    this.#sql.exec("delete from queue where id = ?", id);
  }
}

/** How many times a job is retried after an unexpected error, such as a lost connection to D1. */
const MAX_RETRIES = 3;

/** What happens after an execution: an update to the job's row, another execution, or neither. */
interface Transition {
  update?: Partial<typeof jobs.$inferInsert>;
  runAgainAt?: number;
  /** True if the job runs again because of an unexpected error, which counts towards `consecutiveFailures`. */
  isRetryAfterError?: boolean;
}

function transitionForResult(result: unknown): Transition {
  return { update: { status: "done", result } };
}

function transitionForError(error: unknown, consecutiveFailures: number, now: number): Transition {
  if (error instanceof Problem) return { update: { status: "failed", error: error.message, error_code: error.code } };
  if (!(error instanceof Suspension)) {
    if (consecutiveFailures < MAX_RETRIES)
      return { runAgainAt: now + 2 ** consecutiveFailures * SECOND, isRetryAfterError: true };
    const message = `An unexpected error stopped the job: ${redactedRootCause(error)}`;
    return { update: { status: "failed", error: message, error_code: "internal_error" } };
  }
  const { reason } = error;
  switch (reason.for) {
    case "time":
      return { runAgainAt: reason.until };
    case "answer":
      return { update: { status: "waiting", waiting_key: reason.key, waiting_for: reason.question } };
    case "resume":
      // The job is done and has a result, but `waiting_key` lets a person resume it.
      return { update: { status: "done", waiting_key: reason.key, result: reason.result } };
    case "cancel":
      return {};
  }
}

/** A job fails once this many executions in a row have crashed without making progress. */
const MAX_CONSECUTIVE_CRASHES = 10;

/**
 * A job does not run while its skill is being renamed or deleted (status `moving`), and is woken once the rename has
 * finished. The unary `+` stops SQLite from choosing the indexes on `name` and `renamed_to` over the one on `status`.
 */
const isSkillBeingRenamedOrDeleted = sql`exists (select 1 from ${formerNames} where status = 'moving' and jobs.skill in (+name, +renamed_to))`;

/** Tracks cancellations and wake-ups that arrive during a job's execution. */
interface RunningJob {
  id: string;
  cancel: AbortController;
  wasWoken: boolean;
}

/**
 * Runs the jobs of one Durable Object from its alarm. D1 stores each job's status, and the object stores each job's
 * journal.
 */
export class Runner implements RunnerApi {
  readonly #storage: DurableObjectStorage;
  readonly #services: Services;
  readonly #kinds: readonly JobKind[];
  readonly #queue: JobQueue;
  readonly #snapshots: StateSnapshots;
  readonly #runningByKind = new Map<string, RunningJob>();
  /** Resolves, and is replaced, whenever a job is woken or an execution ends. */
  #nextChange = Promise.withResolvers<void>();

  constructor(storage: DurableObjectStorage, services: Services, kinds: readonly JobKind[], snapshots: StateSnapshots) {
    this.#storage = storage;
    this.#services = services;
    this.#kinds = kinds;
    this.#snapshots = snapshots;
    this.#queue = new JobQueue(storage.sql);
    Journal.createTable(storage.sql);
  }

  async wake(id: string, kind: string): Promise<void> {
    const running = this.#runningByKind.get(kind);
    if (running?.id === id) running.wasWoken = true;
    this.#queue.add(id, kind);
    this.#notifyChange();
    await this.#storage.setAlarm(Date.now());
  }

  async answer(id: string, key: string, value: unknown, usd = 0): Promise<boolean> {
    const journal = new Journal(this.#storage.sql, id);
    if (journal.read(key)) return false;
    journal.write(key, value, usd);
    return true;
  }

  async cancel(id: string, kind: string): Promise<void> {
    const running = this.#runningByKind.get(kind);
    if (running?.id === id) running.cancel.abort();
    else this.#queue.remove(id);
    this.#notifyChange();
    await this.#storage.setAlarm(Date.now());
  }

  /** Returns false, and deletes nothing, while an execution of the job may still write to its journal. */
  deleteJournal(id: string): boolean {
    if (this.#queue.has(id)) return false;
    new Journal(this.#storage.sql, id).clear();
    return true;
  }

  get isIdle(): boolean {
    return this.#queue.oldestOfEachKind().length === 0;
  }

  async watch(id: string, ms: number): Promise<void> {
    const deadline = Date.now() + ms;
    while (Date.now() < deadline) {
      let change = this.#nextChange.promise;
      if (!isQueuedOrRunning(await requireJob(this.#services, id))) return;
      // The job stays queued or running while it is in this object's queue, so D1 is not queried again until it leaves.
      do {
        await this.#waitForEvent(change, deadline);
        change = this.#nextChange.promise;
      } while (this.#queue.has(id) && Date.now() < deadline);
    }
  }

  async alarm(): Promise<void> {
    const alarmBudget = new AlarmBudget(this.#services.env.DB);
    for (;;) {
      const nextJobs = this.#queue.oldestOfEachKind().filter((job) => !this.#runningByKind.has(job.kind));
      const dueJob = alarmBudget.isExhausted ? undefined : nextJobs.find((job) => job.dueAt <= Date.now());
      const nextDueAt = Math.min(...nextJobs.map((job) => job.dueAt));
      if (dueJob) this.#start(dueJob, alarmBudget);
      else if (this.#runningByKind.size > 0)
        await this.#waitForEvent(this.#nextChange.promise, alarmBudget.isExhausted ? Infinity : nextDueAt);
      else return nextJobs.length > 0 ? this.#storage.setAlarm(Math.max(nextDueAt, Date.now())) : undefined;
    }
  }

  #start(job: QueuedJob, alarmBudget: AlarmBudget): void {
    const running = { id: job.id, cancel: new AbortController(), wasWoken: false };
    this.#runningByKind.set(job.kind, running);
    // Count a failure in advance, because a crash would leave no chance to record one. The count is reset below, unless
    // the job has to be retried.
    this.#queue.setConsecutiveFailures(job.id, job.consecutiveFailures + 1);
    alarmBudget.countExecution();
    this.#execute(job, running, alarmBudget)
      .catch((error: unknown): Transition => {
        logError(`The status of job ${job.id} could not be stored`, error);
        return {
          runAgainAt: Date.now() + Math.min(2 ** job.consecutiveFailures * SECOND, MINUTE),
          isRetryAfterError: true,
        };
      })
      .then(({ runAgainAt, isRetryAfterError }) => {
        if (!isRetryAfterError) this.#queue.setConsecutiveFailures(job.id, 0);
        if (running.wasWoken) this.#queue.reschedule(job.id, Date.now());
        else if (runAgainAt === undefined || running.cancel.signal.aborted) this.#queue.remove(job.id);
        else this.#queue.reschedule(job.id, runAgainAt);
        this.#runningByKind.delete(job.kind);
        this.#notifyChange();
      });
  }

  async #execute(job: QueuedJob, running: RunningJob, alarmBudget: AlarmBudget): Promise<Transition> {
    // A crash may have left spend reserved for model calls that are no longer in flight.
    if (job.consecutiveFailures > 0) await settleOrphanedReservations(this.#services, job.id);
    const [row] = await this.#services.db
      .update(jobs)
      .set({ status: "running", waiting_key: null, waiting_for: null, updated_at: timestamp() })
      .where(and(eq(jobs.id, job.id), inArray(jobs.status, UNFINISHED_JOB_STATUSES), not(isSkillBeingRenamedOrDeleted)))
      .returning();
    if (!row) return {};

    const journal = new Journal(this.#storage.sql, job.id);
    let { consecutiveFailures } = job;
    const execution = new JobExecution({
      services: { env: this.#services.env, db: alarmBudget.db },
      storage: this.#storage.kv,
      kinds: this.#kinds,
      snapshots: this.#snapshots,
      row,
      journal,
      alarmBudget,
      cancel: running.cancel.signal,
      onProgress: () => {
        // After progress, earlier failures no longer count. The one that `#start` counted in advance still does.
        if (consecutiveFailures > 0) this.#queue.setConsecutiveFailures(job.id, 1);
        consecutiveFailures = 0;
      },
    });
    const transition = await execution.run(this.#runFunctionFor(job)).then(transitionForResult, (error: unknown) => {
      if (!(error instanceof Problem || error instanceof Suspension))
        logError(`Job ${job.id} had an unexpected error`, error);
      return transitionForError(error, consecutiveFailures, Date.now());
    });
    if (transition.update) await this.#storeUpdate(row, transition.update, journal);
    await wakeOutboxRelay(this.#services);
    return transition;
  }

  #runFunctionFor({ kind, consecutiveFailures }: QueuedJob): JobKind["run"] {
    const fail = (detail: string) => () => Promise.reject(new Problem("internal_error", detail));
    if (consecutiveFailures >= MAX_CONSECUTIVE_CRASHES)
      return fail(`The job was interrupted ${consecutiveFailures} times in a row without making progress.`);
    return this.#kinds.find((jobKind) => jobKind.kind === kind)?.run ?? fail(`This release has no job kind "${kind}".`);
  }

  async #storeUpdate(row: JobRow, update: NonNullable<Transition["update"]>, journal: Journal): Promise<void> {
    const { db } = this.#services;
    const article = /^[aeiou]/.test(row.kind) ? "An" : "A";
    const notice = html`<b>${article} ${row.kind} job failed</b>${row.skill ? ` for ${row.skill}` : ""}\n${update.error ?? ""}\n<code>${row.id}</code>`;
    const writes = [
      db
        .update(jobs)
        .set({ ...update, updated_at: timestamp() })
        .where(and(eq(jobs.id, row.id), eq(jobs.status, "running"))),
      ...(update.status === "failed"
        ? enqueue(this.#services, `failed:${row.id}:${row.resumes}`, notice, [], pagePaths.job(row.id))
        : []),
    ];
    await retryTransient(() => commit(db, writes));
    const isFinished = update.status === "done" && !update.waiting_key;
    // A job that was cancelled just before this update can still be resumed, so its journal must be kept.
    if (!isFinished || (await requireJob(this.#services, row.id)).status !== "done") return;
    await this.#snapshots.preserve(db);
    journal.clear();
  }

  #notifyChange(): void {
    this.#nextChange.resolve();
    this.#nextChange = Promise.withResolvers();
  }

  async #waitForEvent(event: Promise<void>, deadline: number): Promise<void> {
    const { promise: timeout, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(() => resolve(), Math.min(deadline - Date.now(), MINUTE));
    await Promise.race([event, timeout]);
    clearTimeout(timer);
  }
}

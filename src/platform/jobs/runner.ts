import { and, eq, inArray } from "drizzle-orm";
import pLimit, { type LimitFunction } from "p-limit";
import { logError, Problem, rootCause } from "../../lib/errors.ts";
import { MINUTE, SECOND, timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { pages } from "../config/pages.ts";
import { commit, type Db, retryTransient, withQueryCounter } from "../db/client.ts";
import { jobs } from "../db/schema/jobs.ts";
import { settleOrphaned } from "../llm/spend.ts";
import { enqueue, html, wakeCourier } from "../notify/outbox.ts";
import { Pass } from "./execution.ts";
import { type JobKind, Pause } from "./job.ts";
import { findJob, isBusy, type JobRow, OPEN_STATUSES, type RunnerApi } from "./jobs.ts";
import { Journal } from "./journal.ts";
import type { StateSnapshots } from "./object-state.ts";

/** With the steps that have begun by then, this stays under D1's 1,000 queries an invocation. */
const MAX_QUERIES = 400;
const MAX_EFFECTS = 120;
/** A Worker cannot see its own CPU time. A job may compute for some seconds, and an alarm for 30. */
const MAX_PASSES = 5;
/** With a model call's 10 minutes on top, this stays under an alarm's 15. */
const MAX_AGE = 4 * MINUTE;
/** A Worker may await six responses at once. */
const MAX_CONNECTIONS = 6;

/** What one alarm may still do, shared by the jobs that run in it. */
export class Slice {
  readonly connect: LimitFunction = pLimit(MAX_CONNECTIONS);
  readonly db: Db;
  readonly #startedAt = Date.now();
  #queries = 0;
  #effects = 0;
  #passes = 0;

  constructor(d1: D1Database) {
    this.db = withQueryCounter(d1, (queries) => {
      this.#queries += queries;
    });
  }

  get isOver(): boolean {
    const isUsedUp = this.#queries >= MAX_QUERIES || this.#effects >= MAX_EFFECTS || this.#passes > MAX_PASSES;
    return isUsedUp || Date.now() - this.#startedAt > MAX_AGE;
  }

  countEffect(): void {
    this.#effects += 1;
  }

  countPass(): void {
    this.#passes += 1;
  }
}

export type QueuedJob = {
  id: string;
  kind: string;
  due_at: number;
  /** Passes in a row that began and did not end in order. */
  strikes: number;
};

/** The jobs of one Durable Object that want to run. A job that waits for an answer is not in it. */
export class Queue {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(`create table if not exists queue (
      id text primary key, kind text not null, due_at integer not null, strikes integer not null default 0)`);
  }

  /** A job that is already queued keeps its place and its back-off. */
  add(id: string, kind: string): void {
    this.#sql.exec("insert or ignore into queue (id, kind, due_at) values (?, ?, ?)", id, kind, Date.now());
  }

  /** The oldest job of each kind: one kind runs in turn, and kinds run side by side. */
  heads(): QueuedJob[] {
    return this.#sql
      .exec<QueuedJob>("select * from queue where rowid in (select min(rowid) from queue group by kind)")
      .toArray();
  }

  has(id: string): boolean {
    return this.#sql.exec("select 1 from queue where id = ?", id).toArray().length > 0;
  }

  setStrikes(id: string, strikes: number): void {
    this.#sql.exec("update queue set strikes = ? where id = ?", strikes, id);
  }

  postpone(id: string, dueAt: number): void {
    this.#sql.exec("update queue set due_at = ? where id = ?", dueAt, id);
  }

  remove(id: string): void {
    this.#sql.exec("delete from queue where id = ?", id);
  }
}

/** An unexpected error, such as a lost connection to D1, gets this many more tries. */
const MAX_RETRIES = 3;

/** What follows from a pass: a change to the job's row, another pass, or neither. */
export interface Ending {
  update?: Partial<typeof jobs.$inferInsert>;
  runAgainAt?: number;
  isStrike?: boolean;
}

export function endingWithResult(result: unknown): Ending {
  return { update: { status: "done", result } };
}

export function endingWithError(error: unknown, strikes: number, now: number): Ending {
  if (error instanceof Problem) return { update: { status: "failed", error: error.message } };
  if (!(error instanceof Pause)) {
    if (strikes < MAX_RETRIES) return { runAgainAt: now + 2 ** strikes * SECOND, isStrike: true };
    return { update: { status: "failed", error: `An unexpected error stopped the job: ${rootCause(error)}` } };
  }
  const { reason } = error;
  switch (reason.for) {
    case "time":
      return { runAgainAt: reason.until };
    case "answer":
      return { update: { status: "waiting", waiting_key: reason.key, waiting_for: reason.question } };
    case "resume":
      return { update: { status: "done", waiting_key: reason.key, result: reason.result } };
    case "cancel":
      return {};
  }
}

/** A job that takes its object down this often without getting anywhere is given up. */
const MAX_STRIKES = 10;

/** What has happened to a job from outside while its pass runs. */
interface Running {
  id: string;
  cancel: AbortController;
  wasWoken: boolean;
}

/** Runs the jobs of one Durable Object by alarm. D1 holds each job's status; the object holds its progress. */
export class Runner implements RunnerApi {
  readonly #storage: DurableObjectStorage;
  readonly #services: Services;
  readonly #kinds: readonly JobKind[];
  readonly #queue: Queue;
  readonly #copies: StateSnapshots;
  readonly #runningByKind = new Map<string, Running>();
  /** Resolves, and is replaced, whenever a job is woken or a pass ends. */
  #change = Promise.withResolvers<void>();

  constructor(storage: DurableObjectStorage, services: Services, kinds: readonly JobKind[], copies: StateSnapshots) {
    this.#storage = storage;
    this.#services = services;
    this.#kinds = kinds;
    this.#copies = copies;
    this.#queue = new Queue(storage.sql);
    Journal.createTable(storage.sql);
  }

  async wake(id: string, kind: string): Promise<void> {
    const running = this.#runningByKind.get(kind);
    if (running?.id === id) running.wasWoken = true;
    this.#queue.add(id, kind);
    this.#announceChange();
    await this.#storage.setAlarm(Date.now());
  }

  async answer(id: string, key: string, value: unknown): Promise<boolean> {
    const journal = new Journal(this.#storage.sql, id);
    if (journal.read(key)) return false;
    journal.write(key, value);
    return true;
  }

  async cancel(id: string, kind: string): Promise<void> {
    const running = this.#runningByKind.get(kind);
    if (running?.id === id) running.cancel.abort();
    else this.#queue.remove(id);
    this.#announceChange();
    await this.#storage.setAlarm(Date.now());
  }

  /** Drops a job's journal. False while a pass of that job may still write to it. */
  forget(id: string): boolean {
    if (this.#queue.has(id)) return false;
    new Journal(this.#storage.sql, id).clear();
    return true;
  }

  async watch(id: string, ms: number): Promise<void> {
    const deadline = Date.now() + ms;
    while (Date.now() < deadline) {
      let change = this.#change.promise;
      if (!isBusy(await findJob(this.#services, id))) return;
      // Only a job that has left the queue can have another status, so D1 is not asked before then.
      do {
        await this.#until(change, deadline);
        change = this.#change.promise;
      } while (this.#queue.has(id) && Date.now() < deadline);
    }
  }

  async alarm(): Promise<void> {
    const slice = new Slice(this.#services.env.DB);
    for (;;) {
      const idle = this.#queue.heads().filter((job) => !this.#runningByKind.has(job.kind));
      const due = slice.isOver ? undefined : idle.find((job) => job.due_at <= Date.now());
      const nextDueAt = Math.min(...idle.map((job) => job.due_at));
      if (due) this.#start(due, slice);
      else if (this.#runningByKind.size > 0)
        await this.#until(this.#change.promise, slice.isOver ? Infinity : nextDueAt);
      else return idle.length > 0 ? this.#storage.setAlarm(Math.max(nextDueAt, Date.now())) : undefined;
    }
  }

  #start(job: QueuedJob, slice: Slice): void {
    const running = { id: job.id, cancel: new AbortController(), wasWoken: false };
    this.#runningByKind.set(job.kind, running);
    this.#queue.setStrikes(job.id, job.strikes + 1);
    slice.countPass();
    this.#advance(job, running, slice)
      .catch((error: unknown): Ending => {
        logError(`The status of job ${job.id} could not be stored`, error);
        return { runAgainAt: Date.now() + Math.min(2 ** job.strikes * 1000, MINUTE), isStrike: true };
      })
      .then(({ runAgainAt, isStrike }) => {
        if (!isStrike) this.#queue.setStrikes(job.id, 0);
        if (running.wasWoken) this.#queue.postpone(job.id, Date.now());
        else if (runAgainAt === undefined || running.cancel.signal.aborted) this.#queue.remove(job.id);
        else this.#queue.postpone(job.id, runAgainAt);
        this.#runningByKind.delete(job.kind);
        this.#announceChange();
      });
  }

  async #advance(job: QueuedJob, running: Running, slice: Slice): Promise<Ending> {
    if (job.strikes > 0) await settleOrphaned(this.#services, job.id);
    const [row] = await this.#services.db
      .update(jobs)
      .set({ status: "running", waiting_key: null, waiting_for: null, updated_at: timestamp() })
      .where(and(eq(jobs.id, job.id), inArray(jobs.status, OPEN_STATUSES)))
      .returning();
    if (!row) return {};

    const journal = new Journal(this.#storage.sql, job.id);
    let { strikes } = job;
    const pass = new Pass({
      services: { env: this.#services.env, db: slice.db },
      storage: this.#storage.kv,
      kinds: this.#kinds,
      copies: this.#copies,
      row,
      journal,
      slice,
      cancel: running.cancel.signal,
      onProgress: () => {
        if (strikes > 0) this.#queue.setStrikes(job.id, 1);
        strikes = 0;
      },
    });
    const ending = await pass.run(this.#functionFor(job)).then(endingWithResult, (error: unknown) => {
      const ending = endingWithError(error, strikes, Date.now());
      if (ending.isStrike) logError(`Job ${job.id} met an unexpected error`, error);
      return ending;
    });
    if (ending.update) await this.#record(row, ending.update, journal);
    await wakeCourier(this.#services);
    return ending;
  }

  #functionFor({ kind, strikes }: QueuedJob): JobKind["run"] {
    const fail = (detail: string) => () => Promise.reject(new Problem("internal_error", detail));
    if (strikes >= MAX_STRIKES) return fail(`The job was cut off ${strikes} times in a row without getting further.`);
    return (
      this.#kinds.find((known) => known.kind === kind)?.run ??
      fail(`This release does not know jobs of the kind "${kind}".`)
    );
  }

  async #record(row: JobRow, update: NonNullable<Ending["update"]>, journal: Journal): Promise<void> {
    const { db } = this.#services;
    const notice = html`<b>A ${row.kind} job failed</b>${row.skill ? ` for ${row.skill}` : ""}\n${update.error ?? ""}\n<code>${row.id}</code>`;
    const writes = [
      db
        .update(jobs)
        .set({ ...update, updated_at: timestamp() })
        .where(and(eq(jobs.id, row.id), eq(jobs.status, "running"))),
      ...(update.status === "failed"
        ? enqueue(this.#services, `failed:${row.id}:${row.resumes}`, notice, [], pages.job(row.id))
        : []),
    ];
    await retryTransient(() => commit(db, writes));
    const isForGood = update.status === "done" && !update.waiting_key;
    // A cancel that came first has left the job resumable, and a resume needs the journal.
    if (!isForGood || (await findJob(this.#services, row.id)).status !== "done") return;
    await this.#copies.preserve(db);
    journal.clear();
  }

  #announceChange(): void {
    this.#change.resolve();
    this.#change = Promise.withResolvers();
  }

  async #until(event: Promise<void>, deadline: number): Promise<void> {
    const { promise: timeout, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(() => resolve(), Math.min(deadline - Date.now(), MINUTE));
    await Promise.race([event, timeout]);
    clearTimeout(timer);
  }
}

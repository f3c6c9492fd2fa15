import { and, eq, inArray } from "drizzle-orm";
import { logError, Problem } from "../../lib/errors.ts";
import { MINUTE, timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { pages } from "../config/pages.ts";
import { commit, retryTransient } from "../db/client.ts";
import { jobs } from "../db/schema/jobs.ts";
import { settleLeftOver } from "../llm/spend.ts";
import { html } from "../notify/html.ts";
import { enqueue, wakeCourier } from "../notify/outbox.ts";
import { type Ending, endingWithError, endingWithResult } from "./ending.ts";
import type { JobFunction } from "./job.ts";
import { findJob, isBusy, type JobRow, OPEN_STATUSES, type RunnerApi } from "./jobs.ts";
import { Journal } from "./journal.ts";
import type { StateCopies } from "./object-state.ts";
import { Pass } from "./pass.ts";
import { Queue, type QueuedJob } from "./queue.ts";
import { Slice } from "./slice.ts";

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
  readonly #kinds: Record<string, JobFunction>;
  readonly #queue: Queue;
  readonly #copies: StateCopies;
  readonly #runningByKind = new Map<string, Running>();
  /** Resolves, and is replaced, whenever a job is woken or a pass ends. */
  #change = Promise.withResolvers<void>();

  constructor(
    storage: DurableObjectStorage,
    services: Services,
    kinds: Record<string, JobFunction>,
    copies: StateCopies,
  ) {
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
    if (job.strikes > 0) await settleLeftOver(this.#services, job.id);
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

  #functionFor({ kind, strikes }: QueuedJob): JobFunction {
    const fail = (detail: string) => () => Promise.reject(new Problem(500, detail));
    if (strikes >= MAX_STRIKES) return fail(`The job was cut off ${strikes} times in a row without getting further.`);
    return this.#kinds[kind] ?? fail(`This release does not know jobs of the kind "${kind}".`);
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

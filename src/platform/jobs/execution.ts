import { eq } from "drizzle-orm";
import { timestamp } from "../../lib/time.ts";
import type { Env, Services } from "../config/env.ts";
import type { Db } from "../db/client.ts";
import { jobs } from "../db/schema/jobs.ts";
import { ModelError, type ModelRequest, type ModelResult, unwrap } from "../llm/request.ts";
import { type Job, type JobKind, Suspension } from "./job.ts";
import type { Journal } from "./journal.ts";
import { ModelCaller } from "./model-calls.ts";
import type { StateSnapshots } from "./object-state.ts";
import type { AlarmBudget } from "./runner.ts";

export interface ExecutionOptions {
  services: Services;
  row: typeof jobs.$inferSelect;
  journal: Journal;
  storage: SyncKvStorage;
  kinds: readonly JobKind[];
  snapshots: StateSnapshots;
  alarmBudget: AlarmBudget;
  cancel: AbortSignal;
  /** Called whenever a new step or model call has been journalled. */
  onProgress(): void;
}

/**
 * One execution of a job's `run` function, from its start. Steps that are in the journal are replayed, and new steps
 * are run and journalled. The methods are documented on `Job`.
 */
export class JobExecution implements Job {
  readonly env: Env;
  readonly db: Db;
  readonly id: string;
  readonly kind: string;
  readonly skill: string | null;
  readonly budgetUsd: number | null;
  readonly resumes: number;
  readonly storage: SyncKvStorage;
  readonly kinds: readonly JobKind[];
  readonly #options: ExecutionOptions;
  readonly #modelCaller: ModelCaller;
  readonly #inFlight = new Set<Promise<unknown>>();
  readonly #usedKeys = new Set<string>();
  #spentUsd = 0;
  #hasEnded = false;
  /** Set after an error that every further model call would also get, so that the remaining calls are not sent. */
  #fatalModelError: ModelError | null = null;

  constructor(options: ExecutionOptions) {
    const { services, row, journal, alarmBudget } = options;
    this.env = services.env;
    this.db = services.db;
    this.id = row.id;
    this.kind = row.kind;
    this.skill = row.skill;
    this.budgetUsd = row.budget_usd;
    this.resumes = row.resumes;
    this.storage = options.storage;
    this.kinds = options.kinds;
    this.#options = options;
    this.#modelCaller = new ModelCaller({
      services,
      journal,
      alarmBudget,
      payer: { pool: "jobs", skill: row.skill, job_id: row.id },
      budgetUsd: row.budget_usd,
      resumes: row.resumes,
      cancel: options.cancel,
      beginOperation: () => {
        if (this.#fatalModelError) throw this.#fatalModelError;
        this.#beginOperation();
      },
    });
  }

  async run(runFunction: JobKind["run"]): Promise<unknown> {
    try {
      return await runFunction(this, this.#options.row.input);
    } finally {
      // Calls in flight are already paid for, so wait for them to be journalled even if the function threw.
      this.#hasEnded = true;
      await Promise.allSettled(this.#inFlight);
    }
  }

  step<Value>(key: string, work: () => Value | Promise<Value>): Promise<Value> {
    return this.#replayOrRun(key, async () => {
      this.#beginOperation();
      const value = await work();
      await this.copyStateForExports();
      this.#options.journal.write(key, value);
    });
  }

  copyStateForExports(): Promise<void> {
    return this.#options.snapshots.preserve(this.db);
  }

  async ask<Value = string>(key: string, request: ModelRequest<Value>): Promise<Value> {
    return unwrap(await this.#call(key, request, false));
  }

  tryAsk<Value = string>(key: string, request: ModelRequest<Value>): Promise<ModelResult<Value>> {
    return this.#call(key, request, true);
  }

  async all<Value>(work: Promise<Value>[]): Promise<Value[]> {
    const errors = (await Promise.allSettled(work)).flatMap((settled) =>
      settled.status === "rejected" ? [settled.reason] : [],
    );
    // A real error takes precedence over a suspension.
    if (errors.length > 0) throw errors.find((error) => !(error instanceof Suspension)) ?? errors[0];
    return Promise.all(work);
  }

  spent(): number {
    // Rounded so that a replay gets the same total: it adds the costs in another order, which changes a float sum.
    return Math.round(this.#spentUsd * 1e9) / 1e9;
  }

  report(key: string, result: unknown): Promise<void> {
    return this.step(key, async () => {
      await this.db.update(jobs).set({ result, updated_at: timestamp() }).where(eq(jobs.id, this.id));
    });
  }

  clearJournal(): void {
    this.#options.journal.clear();
  }

  async sleep(key: string, ms: number): Promise<void> {
    const isNew = !this.#options.journal.read(key);
    const until = await this.step(key, () => Date.now() + ms);
    if (isNew || until > Date.now()) throw new Suspension({ for: "time", until });
  }

  waitFor<Answer>(key: string, question: unknown): Promise<Answer> {
    return this.#replayOrRun(key, () => Promise.reject(new Suspension({ for: "answer", key, question })));
  }

  suspendUntilResumed<Options>(key: string, result: unknown): Promise<Options> {
    return this.#replayOrRun(key, () => Promise.reject(new Suspension({ for: "resume", key, result })));
  }

  /** `isOptional` is true for `tryAsk`, which returns most failures instead of throwing them. */
  async #call<Value>(key: string, request: ModelRequest<Value>, isOptional: boolean): Promise<ModelResult<Value>> {
    try {
      return await this.#replayOrRun(key, () => this.#modelCaller.call(key, request, isOptional));
    } catch (error) {
      // `denied` is a bad key or account, `capped` is the monthly cap, and `unavailable` is an outage.
      if (error instanceof ModelError && ["denied", "capped", "unavailable"].includes(error.kind)) {
        this.#fatalModelError = error;
      }
      throw error;
    }
  }

  /** Returns the journal's value for `key`. If there is none yet, `runAndJournal` must write it. */
  async #replayOrRun<Value>(key: string, runAndJournal: () => Promise<void>): Promise<Value> {
    if (this.#usedKeys.has(key)) throw new Error(`The job uses the key "${key}" twice.`);
    this.#usedKeys.add(key);
    const { journal, onProgress } = this.#options;
    let entry = journal.read<Value>(key);
    while (!entry) {
      const pending = runAndJournal();
      this.#inFlight.add(pending);
      await pending.finally(() => this.#inFlight.delete(pending));
      onProgress();
      entry = journal.read<Value>(key);
    }
    this.#spentUsd += entry.usd;
    return entry.value;
  }

  /**
   * Counts a new step or model call towards the limits of this alarm invocation, or suspends the job if it must not
   * start one.
   */
  #beginOperation(): void {
    const { alarmBudget, cancel } = this.#options;
    if (cancel.aborted) throw new Suspension({ for: "cancel" });
    if (this.#hasEnded || alarmBudget.isExhausted) throw new Suspension({ for: "time", until: Date.now() });
    alarmBudget.countOperation();
  }
}

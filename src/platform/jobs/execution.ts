import { eq } from "drizzle-orm";
import { timestamp } from "../../lib/time.ts";
import type { Env, Services } from "../config/env.ts";
import type { Db } from "../db/client.ts";
import { jobs } from "../db/schema/jobs.ts";
import { ModelError, type ModelRequest, type ModelResult, unwrap } from "../llm/request.ts";
import { JobCalls } from "./calls.ts";
import { type Job, type JobKind, Pause } from "./job.ts";
import type { Journal } from "./journal.ts";
import type { StateSnapshots } from "./object-state.ts";
import type { Slice } from "./runner.ts";

export interface PassSetting {
  services: Services;
  row: typeof jobs.$inferSelect;
  journal: Journal;
  storage: SyncKvStorage;
  kinds: readonly JobKind[];
  copies: StateSnapshots;
  slice: Slice;
  cancel: AbortSignal;
  onProgress(): void;
}

/** One run of a job's function from the top, replaying what the journal holds and adding to it. */
export class Pass implements Job {
  readonly env: Env;
  readonly db: Db;
  readonly id: string;
  readonly skill: string | null;
  readonly budgetUsd: number | null;
  readonly resumes: number;
  readonly storage: SyncKvStorage;
  readonly kinds: readonly JobKind[];
  readonly #setting: PassSetting;
  readonly #calls: JobCalls;
  readonly #inFlight = new Set<Promise<unknown>>();
  readonly #usedKeys = new Set<string>();
  #spentUsd = 0;
  #isOver = false;
  /** Set once no call can work, so that the calls queued behind are not sent. */
  #providerFault: ModelError | null = null;

  constructor(setting: PassSetting) {
    const { services, row, journal, slice } = setting;
    this.env = services.env;
    this.db = services.db;
    this.id = row.id;
    this.skill = row.skill;
    this.budgetUsd = row.budget_usd;
    this.resumes = row.resumes;
    this.storage = setting.storage;
    this.kinds = setting.kinds;
    this.#setting = setting;
    this.#calls = new JobCalls({
      services,
      journal,
      slice,
      payer: { pool: "jobs", skill: row.skill, job_id: row.id },
      budgetUsd: row.budget_usd,
      resumes: row.resumes,
      cancel: setting.cancel,
      beginEffect: () => {
        if (this.#providerFault) throw this.#providerFault;
        this.#beginEffect();
      },
    });
  }

  async run(work: JobKind["run"]): Promise<unknown> {
    try {
      return await work(this, this.#setting.row.input);
    } finally {
      // Calls in flight are paid for, so they are seen into the journal however the pass ends.
      this.#isOver = true;
      await Promise.allSettled(this.#inFlight);
    }
  }

  step<Value>(key: string, work: () => Value | Promise<Value>): Promise<Value> {
    return this.#once(key, async () => {
      this.#beginEffect();
      const value = await work();
      await this.preserveState();
      this.#setting.journal.write(key, value);
    });
  }

  preserveState(): Promise<void> {
    return this.#setting.copies.preserve(this.db);
  }

  async ask<Value = string>(key: string, request: ModelRequest<Value>): Promise<Value> {
    return unwrap(await this.#call(key, request, false));
  }

  tryAsk<Value = string>(key: string, request: ModelRequest<Value>): Promise<ModelResult<Value>> {
    return this.#call(key, request, true);
  }

  async all<Value>(work: Promise<Value>[]): Promise<Value[]> {
    const errors = (await Promise.allSettled(work)).flatMap((end) => (end.status === "rejected" ? [end.reason] : []));
    if (errors.length > 0) throw errors.find((error) => !(error instanceof Pause)) ?? errors[0];
    return Promise.all(work);
  }

  spent(): number {
    // Calls finish in another order than they replay in, and the order of a sum shows in its last digits.
    return Math.round(this.#spentUsd * 1e9) / 1e9;
  }

  report(key: string, result: unknown): Promise<void> {
    return this.step(key, async () => {
      await this.db.update(jobs).set({ result, updated_at: timestamp() }).where(eq(jobs.id, this.id));
    });
  }

  clearJournal(): void {
    this.#setting.journal.clear();
  }

  async sleep(key: string, ms: number): Promise<void> {
    const isNew = !this.#setting.journal.read(key);
    const until = await this.step(key, () => Date.now() + ms);
    if (isNew || until > Date.now()) throw new Pause({ for: "time", until });
  }

  waitFor<Answer>(key: string, question: unknown): Promise<Answer> {
    return this.#once(key, () => Promise.reject(new Pause({ for: "answer", key, question })));
  }

  suspendUntilResumed<Options>(key: string, result: unknown): Promise<Options> {
    return this.#once(key, () => Promise.reject(new Pause({ for: "resume", key, result })));
  }

  async #call<Value>(key: string, request: ModelRequest<Value>, mayFail: boolean): Promise<ModelResult<Value>> {
    try {
      return await this.#once(key, () => this.#calls.make(key, request, mayFail));
    } catch (error) {
      if (error instanceof ModelError && ["denied", "capped", "unavailable"].includes(error.kind)) {
        this.#providerFault = error;
      }
      throw error;
    }
  }

  /** The journal's entry for `key`, which `fill` must write if there is none yet. */
  async #once<Value>(key: string, fill: () => Promise<void>): Promise<Value> {
    if (this.#usedKeys.has(key)) throw new Error(`The job uses the key "${key}" twice.`);
    this.#usedKeys.add(key);
    const { journal, onProgress } = this.#setting;
    let entry = journal.read<Value>(key);
    while (!entry) {
      const filling = fill();
      this.#inFlight.add(filling);
      await filling.finally(() => this.#inFlight.delete(filling));
      onProgress();
      entry = journal.read<Value>(key);
    }
    this.#spentUsd += entry.usd;
    return entry.value;
  }

  #beginEffect(): void {
    const { slice, cancel } = this.#setting;
    if (cancel.aborted) throw new Pause({ for: "cancel" });
    if (this.#isOver || slice.isOver) throw new Pause({ for: "time", until: Date.now() });
    slice.countEffect();
  }
}

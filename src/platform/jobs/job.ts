import type { z } from "zod";
import type { Problem } from "../../lib/errors.ts";
import { MINUTE } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import type { Db, Write } from "../db/client.ts";
import type { ModelRequest, ModelResult } from "../llm/request.ts";

/**
 * What a job's function works with. After every pause or restart the function runs again from the top, and
 * each step that finished before gives its journalled value at once. So a job must
 *
 * - put whatever could differ on a second pass (the clock, random numbers, reads, writes) inside a step,
 * - give each step and call a key of its own that is the same on every pass,
 * - make a step's writes safe to repeat, by taking their ids from `id` and the key, and
 * - catch only the errors it knows, because pauses travel as errors too.
 *
 * Throw a `Problem` to fail the job with its message. Any other error is tried again a few times.
 */
export interface Job extends Services {
  readonly id: string;
  readonly skill: string | null;
  readonly budgetUsd: number | null;
  /** How often a person has resumed this job. Read it inside a step. */
  readonly resumes: number;
  /** The Durable Object's own storage, which all jobs of one skill share. Use it inside a step. */
  readonly storage: SyncKvStorage;
  /** Every job kind, for jobs that act on other jobs and cannot import the list that they are in. */
  readonly kinds: readonly JobKind[];

  /** Keeps an export consistent. Call it between a write to D1 and a change to `storage` that relies on it. */
  preserveState(): Promise<void>;

  /** Runs `work` once and journals its value, which must be JSON. Keep a step under 500 queries. */
  step<Value>(key: string, work: () => Value | Promise<Value>): Promise<Value>;

  /**
   * A model call that the job cannot do without. An outage and one truncated or unreadable reply are retried.
   * A failure that remains throws a `ModelError`, and a resume tries again.
   */
  ask<Value = string>(key: string, request: ModelRequest<Value>): Promise<Value>;

  /**
   * A model call whose failure is missing data, which includes one that does not fit the job's budget.
   * It still throws a `ModelError` where no call can work: a bad key, the monthly cap or a dead provider.
   */
  tryAsk<Value = string>(key: string, request: ModelRequest<Value>): Promise<ModelResult<Value>>;

  /** Like `Promise.all`, but lets everything finish before it throws. Six model calls run at once; more queue. */
  all<Value>(work: Promise<Value>[]): Promise<Value[]>;

  /** What the calls up to this point have taken from the budget. The same on every pass, outside `all`. */
  spent(): number;

  /** Shows a result so far, which also stands if the job fails or is cancelled. */
  report(key: string, result: unknown): Promise<void>;

  /** Empties the journal, for a job whose steps hold what must not outlast it. A replay must not need them. */
  clearJournal(): void;

  /** Pauses through the alarm. */
  sleep(key: string, ms: number): Promise<void>;

  /** Shows `question` as the job's `waiting_for`, and holds nothing up until `answerJob` brings the answer. */
  waitFor<Answer>(key: string, question: unknown): Promise<Answer>;

  /** Ends the job as `done` with this result. If a person resumes it, it goes on here with the resume's options. */
  suspendUntilResumed<Options>(key: string, result: unknown): Promise<Options>;
}

/** What erasure and retention must do with the jobs of one kind. */
export interface PersonalData {
  /**
   * The kinds of personal data that such a job holds. Empty if nothing in it belongs to an author, a tag or a draft.
   *
   * - `drafts`: it reads its skill's drafts. Erasure and retention wait for it, and then remove from its result every
   *   list item whose `draft_id` is one of theirs. Erasure also removes items by `id`, and drops the journal.
   * - `cases`: it reads its skill's cases, which may come from drafts. Erasing such a case drops the journal.
   * - `request`: its input is a person's request, with their `author` and `context`. Erasing that person, or the
   *   draft that its result names as `draft_id`, deletes the whole job.
   *
   * Retention drops the journal of any old job, whatever it holds.
   */
  holds: ("drafts" | "cases" | "request")[];
  /** Clears the model outputs that a job logged in other tables. Runs whenever its journal is dropped or it expires. */
  clearOutputs?(db: Db, jobId: string): Write[];
  /** Deletes a job's rows in other tables when the whole job is erased. */
  deleteRows?(db: Db, jobId: string): Write[];
}

/** The declaration of a job kind. src/features/jobs.ts lists them all. */
export interface JobKind<Kind extends string = string, Input = unknown, Result = unknown> {
  /** Stored with each job, so it can never change. */
  kind: Kind;
  /** Shown in the dashboard. */
  title: string;
  /** Gives `startJob` and `run` their input type. Stored inputs are not parsed, because earlier releases wrote some. */
  input: z.ZodType<Input>;
  /** The result of a job that is done, as OpenAPI describes it. */
  result: z.ZodType<Result>;
  /** False if it can run without a model key. */
  needsModel: boolean;
  personalData: PersonalData;
  run(job: Job, input: NoInfer<Input>): Promise<NoInfer<Result>>;
}

export function defineJob<const Kind extends string, Input, Result>(
  declaration: JobKind<Kind, Input, Result>,
): JobKind<Kind, Input, Result> {
  return declaration;
}

export type SuspendReason =
  | { for: "time"; until: number }
  | { for: "answer"; key: string; question: unknown }
  | { for: "resume"; key: string; result: unknown }
  | { for: "cancel" };

/** Unwinds a job's function, to be replayed later. */
export class Pause extends Error {
  readonly reason: SuspendReason;

  constructor(reason: SuspendReason) {
    super(`The job pauses for: ${reason.for}`);
    this.reason = reason;
  }
}

/** Looks again and again, ever less often, until `isSo` or it has looked `most` times. */
export async function pollUntil(
  job: Pick<Job, "step" | "sleep">,
  key: string,
  isSo: () => Promise<boolean>,
  most = Number.POSITIVE_INFINITY,
): Promise<void> {
  for (let look = 0; look < most && !(await job.step(`${key}:${look}`, isSo)); look++) {
    await job.sleep(`${key}:${look}:pause`, Math.min(250 * 1.5 ** look, MINUTE));
  }
}

/** Fails the job, and returns on the pass after a person has resumed it, so that the caller can try again. */
export async function failUntilResumed(job: Pick<Job, "step" | "resumes">, key: string, cause: Problem): Promise<void> {
  if ((await job.step(key, () => job.resumes)) === job.resumes) throw cause;
}

/**
 * A step whose nested steps and calls get a new key on each resume, until it succeeds. Otherwise an unusable result,
 * such as a reply that fits its schema but is empty, would be replayed from the journal forever.
 */
export function retryableStep<Value>(job: Job, name: string, work: (key: string) => Promise<Value>): Promise<Value> {
  return job.step(name, () => work(`${name}:try:${job.resumes}`));
}

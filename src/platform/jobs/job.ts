// The interface for writing a durable job: the `Job` context, the declaration of a job kind, and control-flow helpers.

import type { z } from "zod";
import type { Problem } from "../../lib/errors.ts";
import { MINUTE } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import type { Db, Write } from "../db/client.ts";
import type { ModelRequest, ModelResult } from "../llm/request.ts";
import type { JobRow, JobView } from "./jobs.ts";

/**
 * The context that a job's `run` function receives. After every suspension or restart the function is replayed from
 * the top, and each step that has already finished returns its value from the journal. A job must therefore
 *
 * - put anything that could differ on a replay (the clock, random numbers, reads, writes) inside a step,
 * - give each step and call a unique key that is the same on every replay,
 * - make a step's writes idempotent, by deriving row ids from the job's `id` and the step's key, and
 * - catch only the errors that it expects, because a suspension is thrown as an error too.
 *
 * Throw a `Problem` to fail the job with its message. Any other error is retried a few times.
 */
export interface Job extends Services {
  readonly id: string;
  readonly kind: string;
  /** The skill may be renamed while the job is suspended, so always use this and never a name stored in the journal. */
  readonly skill: string | null;
  readonly budgetUsd: number | null;
  /** How many times a person has resumed this job. Read it inside a step. */
  readonly resumes: number;
  /** The storage of the Durable Object that runs the job. A skill's jobs normally share it. Use it inside a step. */
  readonly storage: SyncKvStorage;
  /** All job kinds. The erasure and retention jobs read them here, because importing the list would be circular. */
  readonly kinds: readonly JobKind[];

  /**
   * Copies the Durable Object's state for any backup export in progress. Call it between a D1 write and a change to
   * `storage` that depends on it.
   */
  copyStateForExports(): Promise<void>;

  /**
   * Runs `work` once and journals its value, which must be JSON. Keep a step under 500 queries, because it shares D1's
   * limit of 1,000 per invocation with other steps.
   */
  step<Value>(key: string, work: () => Value | Promise<Value>): Promise<Value>;

  /**
   * Makes a model call that the job cannot do without. It is retried during an outage, and after a truncated or
   * unreadable reply. If it still fails, this throws a `ModelError`, and resuming the job repeats the call.
   */
  ask<Value = string>(key: string, request: ModelRequest<Value>): Promise<Value>;

  /**
   * Makes an optional model call. A failure, including a call that exceeds the job's budget, is returned instead of
   * thrown. This still throws a `ModelError` if no call can succeed: a bad key, the monthly spend cap or an outage.
   */
  tryAsk<Value = string>(key: string, request: ModelRequest<Value>): Promise<ModelResult<Value>>;

  /** Like `Promise.all`, but waits for every promise before it throws. At most six model calls run at once. */
  all<Value>(work: Promise<Value>[]): Promise<Value[]>;

  /**
   * The cost of the job's model calls so far, in dollars. The value is the same on every replay, unless it is read by
   * one of the concurrent promises that are passed to `all`.
   */
  spent(): number;

  /** Stores a partial result, which remains if the job fails or is cancelled. */
  report(key: string, result: unknown): Promise<void>;

  /** Empties the journal. Use it when the steps hold data that must not be kept. A replay must not need those steps. */
  clearJournal(): void;

  /** Suspends the job until an alarm fires after `ms`. */
  sleep(key: string, ms: number): Promise<void>;

  /** Suspends the job until `answerJob` is called, with `question` in the job's `waiting_for` field. */
  waitFor<Answer>(key: string, question: unknown): Promise<Answer>;

  /**
   * Suspends the job, with the status `done` and this result. If a person resumes the job, this returns the options
   * that they passed.
   */
  suspendUntilResumed<Options>(key: string, result: unknown): Promise<Options>;
}

/** What erasure and retention must do with the jobs of one kind. */
export interface PersonalData {
  /**
   * The kinds of personal data that such a job holds. Empty if it holds nothing that an erasure could select by
   * author, context tag or draft.
   *
   * - `drafts`: the job reads its skill's drafts. Erasure and retention wait for the job, and then remove from its
   *   result every list item whose `draft_id` names an erased or expired draft. Erasure also removes items whose `id`
   *   names an erased draft, and deletes the journal.
   * - `cases`: the job reads its skill's cases, which may come from drafts. Erasing such a case deletes the journal.
   * - `request`: the job's input is a person's request, with their `author` and `context`. The whole job is deleted
   *   when that person's data is erased, or when the draft in the result's `draft_id` is erased.
   *
   * Retention deletes the journal of any old job, whatever it holds.
   */
  holds: ("drafts" | "cases" | "request")[];
  /**
   * Clears the model outputs that a job logged in other tables. Runs when an erasure deletes the job's journal, or when
   * the job is old enough for retention to delete its data.
   */
  clearOutputs?(db: Db, jobId: string): Write[];
  /** Deletes a job's rows in other tables when the whole job is erased. */
  deleteRows?(db: Db, jobId: string): Write[];
}

/** A summary of a completed job's result. */
export interface JobOutcome {
  /**
   * Shown as a badge in the dashboard. It defaults to `done`. Use `budget` if the job stopped early because of its
   * budget.
   */
  code?: string;
  /** A sentence or two. */
  text?: string | null;
}

/** Like `keyof` and `Pick`, but for each member of a union. */
type FieldOf<Result> = Result extends object ? keyof Result & string : string;
type WithFields<Result, Field> = Result extends object ? Pick<Result, Field & keyof Result> : unknown;

export interface OutcomeSummarizer<Result = unknown, Field extends string = string> {
  /**
   * The top-level fields of the result that `describe` gets. A result stored by an earlier release may lack newer
   * fields.
   */
  fields: Field[];
  describe(result: WithFields<Result, Field>): JobOutcome;
}

/** The declaration of a job kind. src/features/jobs.ts lists them all. */
export interface JobKind<Kind extends string = string, Input = unknown, Result = unknown> {
  /** Stored with each job, so it can never change. */
  kind: Kind;
  /** Shown in the dashboard. */
  title: string;
  /**
   * Gives `startJob` and `run` their input type. Stored inputs are not parsed, because some were written by earlier
   * releases.
   */
  input: z.ZodType<Input>;
  /** The schema of the result of a job that is done, for the OpenAPI document. */
  result: z.ZodType<Result>;
  /** False if the job can run without a model key. */
  needsModel: boolean;
  personalData: PersonalData;
  /** Summarises the result of a `done` job for job lists. */
  outcome: OutcomeSummarizer;
  run(job: Job, input: NoInfer<Input>): Promise<NoInfer<Result>>;
  /** Brings a stored result up to date before it is shown. Needed if the result describes data that can change. */
  currentResult?(services: Services, result: NoInfer<Result>, status: JobRow["status"]): Promise<NoInfer<Result>>;
  /** The result to show for a job that was cancelled or failed before it stored one. */
  emptyResult?(services: Services, job: JobView): Promise<NoInfer<Result> | null>;
  /** Throws if the job could make no progress after being resumed with this total budget. */
  checkResume?(services: Services, job: JobView, budgetUsd: number | null | undefined): Promise<void>;
}

export function defineJob<const Kind extends string, Input, Result, const Field extends FieldOf<Result>>(
  declaration: Omit<JobKind<Kind, Input, Result>, "outcome"> & { outcome: OutcomeSummarizer<NoInfer<Result>, Field> },
): JobKind<Kind, Input, Result> {
  return declaration as JobKind<Kind, Input, Result>;
}

export type SuspendReason =
  | { for: "time"; until: number }
  | { for: "answer"; key: string; question: unknown }
  | { for: "resume"; key: string; result: unknown }
  | { for: "cancel" };

/** Thrown to unwind a job's function, which is replayed later. */
export class Suspension extends Error {
  readonly reason: SuspendReason;

  constructor(reason: SuspendReason) {
    super(`The job is suspended for: ${reason.for}`);
    this.reason = reason;
  }
}

const FIRST_POLL_DELAY_MS = 250;
const POLL_BACKOFF_FACTOR = 1.5;

/** Polls with exponential backoff until `isDone` returns true, at most `maxPolls` times. */
export async function pollUntil(
  job: Pick<Job, "step" | "sleep">,
  key: string,
  isDone: () => Promise<boolean>,
  maxPolls = Number.POSITIVE_INFINITY,
): Promise<void> {
  for (let poll = 0; poll < maxPolls && !(await job.step(`${key}:${poll}`, isDone)); poll++) {
    await job.sleep(`${key}:${poll}:pause`, Math.min(FIRST_POLL_DELAY_MS * POLL_BACKOFF_FACTOR ** poll, MINUTE));
  }
}

/**
 * Fails the job with `cause`. Once a person has resumed the job, the replay of this call returns instead of throwing,
 * so that the caller can retry.
 */
export async function failUntilResumed(job: Pick<Job, "step" | "resumes">, key: string, cause: Problem): Promise<void> {
  if ((await job.step(key, () => job.resumes)) === job.resumes) throw cause;
}

/**
 * Runs `work` as one step, and gives it a prefix for the keys of its nested steps and calls. The prefix changes each
 * time the job is resumed, so a failed attempt is redone. Otherwise an unusable result, such as a reply that fits its
 * schema but is empty, would be replayed from the journal forever.
 */
export function retryableStep<Value>(
  job: Job,
  name: string,
  work: (keyPrefix: string) => Promise<Value>,
): Promise<Value> {
  return job.step(name, () => work(`${name}:try:${job.resumes}`));
}

import type { Problem } from "../../lib/errors.ts";
import { MINUTE } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import type { ModelRequest, Outcome } from "../llm/request.ts";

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
  tryAsk<Value = string>(key: string, request: ModelRequest<Value>): Promise<Outcome<Value>>;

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
  restUntilResumed<Options>(key: string, result: unknown): Promise<Options>;
}

/** Takes the input that the job was started with, and gives its result. */
export type JobFunction = (job: Job, input: never) => Promise<unknown>;

export type PauseReason =
  | { for: "time"; until: number }
  | { for: "answer"; key: string; question: unknown }
  | { for: "resume"; key: string; result: unknown }
  | { for: "cancel" };

/** Unwinds a job's function, to be replayed later. */
export class Pause extends Error {
  readonly reason: PauseReason;

  constructor(reason: PauseReason) {
    super(`The job pauses for: ${reason.for}`);
    this.reason = reason;
  }
}

/** Looks again and again, ever less often, until `isSo` or it has looked `most` times. */
export async function waitUntil(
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

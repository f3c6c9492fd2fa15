import { Problem, rootCause } from "../../lib/errors.ts";
import { SECOND } from "../../lib/time.ts";
import type { jobs } from "../db/schema/jobs.ts";
import { Pause } from "./pause.ts";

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

import { logError } from "./log.ts";

export type ProblemStatus = 400 | 401 | 403 | 404 | 405 | 409 | 413 | 422 | 429 | 500 | 502 | 503 | 507;

/**
 * A fault that a person can mend, with a message that names the cause and the mend.
 * A route answers with it, and a job fails with it at once instead of trying again.
 */
export class Problem extends Error {
  readonly status: ProblemStatus;
  readonly retryAfterSeconds: number | undefined;

  constructor(status: ProblemStatus, detail: string, retryAfterSeconds?: number) {
    super(detail);
    this.status = status;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

/** Only a `Problem`'s own words reach the caller. Any other error is logged. */
export function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  logError("A request failed", error);
  return new Problem(500, "Something went wrong inside Whetstone. Try again; its log has the cause.");
}

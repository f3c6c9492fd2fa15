// An error may quote people's texts: Drizzle's lists a query's parameters, and JSON.parse's shows its input.
// So no unexpected error is logged or stored as it is.

const STACK_FRAMES = 5;
/** From the first quotation mark to the last, or to the end where the message was cut. */
const QUOTED = /(?<!\p{L})["'`](?:.*["'`]|.*)/u;
/** The engine's messages put values anywhere, quoted or not. An error that crossed an RPC call has its name in front. */
const ENGINE_ERROR = /^(?:Syntax|Type|Range|Reference|URI|Zod|DataClone)Error\b/;

/** What lies behind an error, without the values that it names. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return `A ${typeof error} was thrown.`;
  if (error.cause instanceof Error) return rootCause(error.cause);
  const engineError = ENGINE_ERROR.exec(error.name) ?? ENGINE_ERROR.exec(error.message);
  if (engineError) return engineError[0];
  return (error.message.split("\n", 1)[0] ?? "").slice(0, 500).replace(QUOTED, "…");
}

/** The cause, and where it was thrown. A stack begins with the message, whose lines could pass for frames. */
function describe(error: unknown): string {
  const { stack = "", message = "" } = error instanceof Error ? error : {};
  const frames = stack.includes(message) ? stack.slice(stack.indexOf(message) + message.length).split("\n") : [];
  return [rootCause(error), ...frames.slice(1, 1 + STACK_FRAMES)].join("\n");
}

/** The Worker's only way to its log. */
export function logError(what: string, error: unknown): void {
  console.error(`${what}: ${describe(error)}`);
}

/** For an entry point, since the platform logs whatever one throws. */
export function rethrowSafely(error: unknown): never {
  throw new Error(describe(error));
}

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

// Expected errors (`Problem`), and the logging of unexpected ones with personal text redacted.

/** Every error code, with its HTTP status. Clients branch on these, so never rename one. */
const STATUS_BY_CODE = {
  /** The body or form cannot be parsed. */
  malformed_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  /** The job, task, proposal or skill is not in a state that allows this. */
  invalid_state: 409,
  /** The name, id or idempotency key is taken. */
  already_exists: 409,
  /** The change is based on a version that is no longer live. */
  version_conflict: 409,
  /** The change no longer applies to the skill's text. */
  edit_conflict: 409,
  /** The write conflicted with concurrent writes. The same request may succeed if it is retried. */
  write_conflict: 409,
  /** The data that the request needs has been deleted, by retention or an erasure for example. */
  expired: 409,
  too_large: 413,
  invalid_input: 422,
  /** The request names a model that has no known price. */
  unknown_model: 422,
  rate_limited: 429,
  spend_cap_reached: 429,
  internal_error: 500,
  /** A model's reply was unusable, or the provider rejected the request. */
  model_failed: 502,
  /** A job's own budget is used up. */
  budget_exceeded: 502,
  /** The custom metric of an optimiser run could not be measured. */
  measurement_failed: 502,
  /** A setting of the deployment is missing or invalid. */
  not_configured: 503,
  /** No model call will work until the key, the account or the model settings are fixed. */
  model_denied: 503,
  model_unavailable: 503,
  storage_unavailable: 503,
  storage_full: 507,
} as const;

export type ProblemCode = keyof typeof STATUS_BY_CODE;
export type ProblemStatus = (typeof STATUS_BY_CODE)[ProblemCode];
export const PROBLEM_CODES = Object.keys(STATUS_BY_CODE) as ProblemCode[];

interface ProblemOptions {
  /** Which API call to make next. Only API responses include it: dashboard and Telegram users do not call the API. */
  apiAdvice?: string;
  retryAfterSeconds?: number;
  /** The path of the first invalid field, such as `messages[0].content`. */
  field?: string;
}

/** A `Problem` as a plain value. A thrown error loses its class and its fields when it crosses Durable Object RPC. */
export interface ProblemData extends ProblemOptions {
  code: ProblemCode;
  message: string;
}

/**
 * An error that a person can fix, with a message that says what went wrong and what to do. A route responds with it,
 * and a job fails with it immediately instead of retrying. Branch on `code`, never on the message.
 */
export class Problem extends Error {
  readonly code: ProblemCode;
  readonly status: ProblemStatus;
  readonly apiAdvice: string | undefined;
  readonly retryAfterSeconds: number | undefined;
  readonly field: string | undefined;

  constructor(code: ProblemCode, message: string, { apiAdvice, retryAfterSeconds, field }: ProblemOptions = {}) {
    super(message);
    this.code = code;
    this.status = STATUS_BY_CODE[code];
    this.apiAdvice = apiAdvice;
    this.retryAfterSeconds = retryAfterSeconds;
    this.field = field;
  }

  static fromData({ code, message, ...options }: ProblemData): Problem {
    return new Problem(code, message, options);
  }

  toData(): ProblemData {
    const { code, message, apiAdvice, retryAfterSeconds, field } = this;
    return { code, message, apiAdvice, retryAfterSeconds, field };
  }

  /** The message for API clients. */
  get detail(): string {
    return this.apiAdvice ? `${this.message} ${this.apiAdvice}` : this.message;
  }
}

/**
 * The `Problem` to show to the caller. An error that is not a `Problem` is logged, and replaced by a generic
 * `internal_error`.
 */
export function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  logError("A request failed", error);
  return new Problem(
    "internal_error",
    "Something went wrong inside Whetstone. Try again. The server's log has the cause.",
  );
}

// An unexpected error may quote personal text: Drizzle's errors list a query's parameters, and JSON.parse's errors show
// its input. Such errors are therefore redacted before they are logged or stored.

const MAX_STACK_FRAMES = 5;
const MAX_MESSAGE_LENGTH = 500;
/** Matches from the first quotation mark to the last, or to the end if the message was truncated. */
const QUOTED_TEXT = /(?<!\p{L})["'`](?:.*["'`]|.*)/u;
/**
 * These errors can have unquoted values anywhere in their message, so only their name is kept. After an error has
 * crossed an RPC boundary, its original name is at the start of `message` instead of in `name`.
 */
const ERRORS_WITH_UNQUOTED_VALUES = /^(?:Syntax|Type|Range|Reference|URI|Zod|DataClone)Error\b/;

/** The message of the innermost cause, with quoted values redacted. */
export function redactedRootCause(error: unknown): string {
  if (!(error instanceof Error)) return `A ${typeof error} was thrown.`;
  if (error.cause instanceof Error) return redactedRootCause(error.cause);
  const errorName = ERRORS_WITH_UNQUOTED_VALUES.exec(error.name) ?? ERRORS_WITH_UNQUOTED_VALUES.exec(error.message);
  if (errorName) return errorName[0];
  return (error.message.split("\n", 1)[0] ?? "").slice(0, MAX_MESSAGE_LENGTH).replace(QUOTED_TEXT, "…");
}

/**
 * The redacted cause and the top stack frames. `stack` starts with the unredacted message, which is cut off first so
 * that its lines are not mistaken for frames.
 */
function describeRedacted(error: unknown): string {
  const { stack = "", message = "" } = error instanceof Error ? error : {};
  const frames = stack.includes(message) ? stack.slice(stack.indexOf(message) + message.length).split("\n") : [];
  return [redactedRootCause(error), ...frames.slice(1, 1 + MAX_STACK_FRAMES)].join("\n");
}

/** All logging in the Worker goes through this function. */
export function logError(whatFailed: string, error: unknown): void {
  console.error(`${whatFailed}: ${describeRedacted(error)}`);
}

/** Rethrows a redacted error. Entry points use it, because the platform logs whatever they throw. */
export function rethrowRedacted(error: unknown): never {
  throw new Error(describeRedacted(error));
}

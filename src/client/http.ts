import type { ProblemCode } from "../lib/errors.ts";

/** A call that failed: the service's problem, or the reason why no answer came. */
export class WhetstoneError extends Error {
  override readonly name = "WhetstoneError";
  /** The HTTP status, or 0 where no usable answer came. */
  readonly status: number;
  /** A stable code to branch on. It is undefined if the response was not a Whetstone error, or none arrived. */
  readonly code: ProblemCode | undefined;
  /** The cause and the mend. */
  readonly detail: string;
  /** How long the service asked to be left alone. */
  readonly retryAfterMs: number | undefined;

  constructor(
    status: number,
    detail: string,
    { code, cause, retryAfterMs }: { code?: ProblemCode; cause?: unknown; retryAfterMs?: number } = {},
  ) {
    super(detail, cause === undefined ? undefined : { cause });
    this.status = status;
    this.code = code;
    this.detail = detail;
    this.retryAfterMs = retryAfterMs;
  }

  /** The service is down or busy, so the same call may work later. A refused key or input is not transient. */
  get isTransient(): boolean {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** The global `fetch` fits, and so does `(url, init) => env.WHETSTONE.fetch(url, init)` for a service binding. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** A file comes back byte for byte, its byte order mark too. */
const utf8 = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

/** One request and its answer: JSON, a file's text, or nothing. The deadline covers the answer's body. */
export async function exchange(fetch: Fetch, url: string, init: RequestInit, timeoutMs: number): Promise<unknown> {
  const { origin } = new URL(url);
  const caller = init.signal;
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  caller?.throwIfAborted();
  const timer = setTimeout(abort, timeoutMs);
  caller?.addEventListener("abort", abort);
  try {
    // A redirect that is followed turns a POST into a GET, and would seem to have stored something.
    const response = await fetch(url, { ...init, redirect: "manual", signal: stop.signal });
    return answerOf(response, utf8.decode(await response.arrayBuffer()), origin);
  } catch (cause) {
    caller?.throwIfAborted();
    if (cause instanceof WhetstoneError) throw cause;
    const fault = stop.signal.aborted
      ? `did not answer within ${timeoutMs / 1000} s`
      : `cannot be reached (${rootOf(cause)})`;
    throw new WhetstoneError(0, `Whetstone at ${origin} ${fault}. Check the URL, and that it is running.`, { cause });
  } finally {
    clearTimeout(timer);
    caller?.removeEventListener("abort", abort);
  }
}

function answerOf({ ok, status, headers }: Response, text: string, origin: string): unknown {
  const type = headers.get("content-type")?.split(";")[0];
  if (status === 204) return undefined;
  if (ok && type === "application/json") return JSON.parse(text);
  // Whetstone marks each file that it serves. Anything else is some other server's page, such as a proxy's.
  if (ok && type !== "text/html" && headers.has("x-content-type-options")) return text;

  const location = headers.get("location");
  const problem =
    type === "application/problem+json" ? (JSON.parse(text) as { code?: ProblemCode; detail?: string }) : {};
  const detail = location
    ? `${origin} redirects to ${location}. Use the service's own URL.`
    : (problem.detail ?? `${origin} answered ${status}, but not as Whetstone does. Check the URL.`);
  throw new WhetstoneError(ok ? 0 : status, detail, {
    code: problem.code,
    retryAfterMs: delayIn(headers.get("retry-after")),
  });
}

/** Retry-After holds seconds or a date. */
function delayIn(header: string | null): number | undefined {
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function rootOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause ? rootOf(error.cause) : "") || error.message;
}

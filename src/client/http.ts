// Sends one HTTP request to Whetstone, and turns a failure into a `WhetstoneError`.

import type { ProblemCode } from "./types.ts";

/** A failed call: an error from the service, or the reason why there was no response. */
export class WhetstoneError extends Error {
  override readonly name = "WhetstoneError";
  /** The HTTP status, or 0 if there was no usable response. */
  readonly status: number;
  /** A stable code to branch on. It is undefined if the response was not a Whetstone error, or none arrived. */
  readonly code: ProblemCode | undefined;
  /** A message that says what went wrong and how to fix it. */
  readonly detail: string;
  /** The delay that the service asked for in Retry-After. */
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

  /** True if the service is down or busy, so that a retry may succeed. False for a rejected key or invalid input. */
  get isTransient(): boolean {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** The global `fetch` or, for a Workers service binding, `(url, init) => env.WHETSTONE.fetch(url, init)`. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** Keeps the byte order mark, so that a file comes back byte for byte. */
const utf8 = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

/** Sends one request and returns JSON, a file's text or undefined. The timeout includes reading the body. */
export async function sendRequest(fetch: Fetch, url: string, init: RequestInit, timeoutMs: number): Promise<unknown> {
  const { origin } = new URL(url);
  const callerSignal = init.signal;
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  callerSignal?.throwIfAborted();
  const timer = setTimeout(abort, timeoutMs);
  callerSignal?.addEventListener("abort", abort);
  try {
    // Following a redirect would turn a POST into a GET, which would look like a successful write.
    const response = await fetch(url, { ...init, redirect: "manual", signal: controller.signal });
    return parseResponse(response, utf8.decode(await response.arrayBuffer()), origin);
  } catch (cause) {
    callerSignal?.throwIfAborted();
    if (cause instanceof WhetstoneError) throw cause;
    const reason = controller.signal.aborted
      ? `did not answer within ${timeoutMs / 1000} s`
      : `cannot be reached (${rootCause(cause)})`;
    throw new WhetstoneError(0, `Whetstone at ${origin} ${reason}. Check the URL, and that it is running.`, { cause });
  } finally {
    clearTimeout(timer);
    callerSignal?.removeEventListener("abort", abort);
  }
}

function parseResponse({ ok, status, headers }: Response, text: string, origin: string): unknown {
  const contentType = headers.get("content-type")?.split(";")[0];
  if (status === 204) return undefined;
  if (ok && contentType === "application/json") return JSON.parse(text);
  // Whetstone sets X-Content-Type-Options on every file that it returns. A successful non-JSON response without that
  // header came from another server, such as a proxy.
  if (ok && contentType !== "text/html" && headers.has("x-content-type-options")) return text;

  const location = headers.get("location");
  // Whetstone's errors are RFC 9457 problem details.
  const problem =
    contentType === "application/problem+json" ? (JSON.parse(text) as { code?: ProblemCode; detail?: string }) : {};
  const detail = location
    ? `${origin} redirects to ${location}. Use the service's own URL.`
    : (problem.detail ?? `${origin} returned ${status}, and it was not a Whetstone response. Check the URL.`);
  throw new WhetstoneError(ok ? 0 : status, detail, {
    code: problem.code,
    retryAfterMs: parseRetryAfter(headers.get("retry-after")),
  });
}

/** Retry-After holds seconds or a date. */
function parseRetryAfter(header: string | null): number | undefined {
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause ? rootCause(error.cause) : "") || error.message;
}

// The low-level client: one typed function that calls any route of the API, with timeouts and retries.

import { type Fetch, sendRequest, WhetstoneError } from "./http.ts";
import type { Calls } from "./types.ts";

/** Exceeds both the maximum wait when long-polling a job (300 seconds) and the time that one model call can take. */
const DEFAULT_TIMEOUT_MS = 330_000;
const GET_RETRIES = 2;
const INITIAL_BACKOFF_MS = 250;
/** If Retry-After is longer than this, the call fails immediately and reports `retryAfterMs`. */
const MAX_BACKOFF_MS = 10_000;

export interface ApiOptions {
  /** The service's address, without /v1. */
  url: string;
  key: string;
  fetch?: Fetch;
  /** The timeout of each attempt. */
  timeoutMs?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  /**
   * How many times to retry after a transient failure. Defaults to 2 for GET, and to 0 for other methods, which may not
   * be idempotent.
   */
  retries?: number;
}

/** A method and a path under /v1, such as `GET /skills/{name}`. */
export type Call = keyof Calls;
/** The call's path parameters, query and body. */
export type Input<Name extends Call> = Omit<Calls[Name], "response">;
export type ApiResponse<Name extends Call> = Calls[Name]["response"];

/** Calls any route of the API, and throws a `WhetstoneError` if the call fails. */
export type Api = <Name extends Call>(
  call: Name,
  ...input: object extends Input<Name> ? [input?: Input<Name> & CallOptions] : [input: Input<Name> & CallOptions]
) => Promise<ApiResponse<Name>>;

interface UntypedInput extends CallOptions {
  params?: Record<string, string | number>;
  query?: Record<string, unknown>;
  body?: unknown;
}

/**
 * @example
 * const api = createApi({ url, key });
 * const skill = await api("GET /skills/{name}", { params: { name: "email" } });
 */
export function createApi(options: ApiOptions): Api {
  const base = baseUrl(options.url);
  const key = options.key?.trim();
  // The key must be printable ASCII. Check that here, because fetch's error for an invalid header would reveal the key.
  if (!/^[ -~]+$/.test(key ?? "")) throw new TypeError("Give Whetstone's key, on one line, as `key` or WHETSTONE_KEY.");
  const fetchImpl: Fetch = options.fetch ?? ((url, init) => fetch(url, init));

  async function api(call: string, { params, query, body, signal, ...limits }: UntypedInput = {}): Promise<unknown> {
    const [method, path = ""] = call.split(" ");
    const { retries = method === "GET" ? GET_RETRIES : 0, timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS } =
      limits;
    const url = base + path.replace(/\{(\w+)\}/g, (_, name) => pathSegment(name, params?.[name])) + queryString(query);
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const init = { method, headers, body: JSON.stringify(body), signal };

    for (let attempt = 0; ; attempt++) {
      try {
        return await sendRequest(fetchImpl, url, init, timeoutMs);
      } catch (error) {
        if (!(error instanceof WhetstoneError && error.isTransient) || attempt >= retries) throw error;
        if ((error.retryAfterMs ?? 0) > MAX_BACKOFF_MS) throw error;
        // Exponential backoff with jitter.
        const backoffMs = Math.min(INITIAL_BACKOFF_MS * 2 ** attempt * (1 + Math.random()), MAX_BACKOFF_MS);
        await sleep(Math.max(error.retryAfterMs ?? 0, backoffMs), signal);
      }
    }
  }
  return api as Api;
}

function baseUrl(url: string): string {
  if (!/^https?:\/\//i.test(url?.trim() ?? "") || !URL.canParse(url)) {
    throw new TypeError("Give Whetstone's address, starting with https:// or http://, as `url` or WHETSTONE_URL.");
  }
  const { origin, pathname } = new URL(url);
  return `${origin}${pathname.replace(/(\/v1)?\/?$/, "")}/v1`;
}

/** Rejects an empty segment, "." and "..", because the URL would then point to another route. */
function pathSegment(name: string, value: string | number | undefined): string {
  if (/^\.{0,2}$/.test(String(value ?? ""))) throw new TypeError(`${name}: must not be empty or only dots.`);
  return encodeURIComponent(String(value));
}

/** An object is flattened with dots: `{ context: { audience: "external" } }` gives `context.audience=external`. */
function queryString(query: Record<string, unknown> = {}): string {
  const pairs = Object.entries(query)
    .flatMap(([name, value]): [string, unknown][] =>
      value && typeof value === "object"
        ? Object.entries(value).map(([key, nestedValue]) => [`${name}.${key}`, nestedValue])
        : [[name, value]],
    )
    .flatMap(([name, value]): [string, string][] => (value == null ? [] : [[name, String(value)]]));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/** Resolves early if the signal aborts. The caller's next request then throws the abort error. */
function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    const timer = setTimeout(finish, ms);
    signal?.addEventListener("abort", finish);
  });
}

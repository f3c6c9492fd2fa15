import type { Calls } from "./calls.generated.ts";
import { exchange, type Fetch, WhetstoneError } from "./http.ts";

/** Longer than the longest `?wait=` and than one model call. */
const TIMEOUT_MS = 330_000;
const RETRIES = 2;
const FIRST_PAUSE_MS = 250;
/** A service that asks for a longer pause gets it: the call fails at once, with `retryAfterMs`. */
const LONGEST_PAUSE_MS = 10_000;

export interface ApiOptions {
  /** The service's address, without /v1. */
  url: string;
  key: string;
  fetch?: Fetch;
  /** For each attempt. */
  timeoutMs?: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Further attempts after a transient failure. 2 for a GET and 0 for the rest, which may not be safe to repeat. */
  retries?: number;
}

/** A method and a path under /v1, such as `GET /skills/{name}`. */
export type Call = keyof Calls;
export type Input<Name extends Call> = Omit<Calls[Name], "answer">;
export type Answer<Name extends Call> = Calls[Name]["answer"];

/** Makes any call of the API, and throws a `WhetstoneError` unless it succeeds. */
export type Api = <Name extends Call>(
  call: Name,
  ...input: object extends Input<Name> ? [input?: Input<Name> & CallOptions] : [input: Input<Name> & CallOptions]
) => Promise<Answer<Name>>;

interface AnyInput extends CallOptions {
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
  const base = baseOf(options.url);
  const key = options.key?.trim();
  // Checked here, since the error of fetch for a bad header would quote the key.
  if (!/^[ -~]+$/.test(key ?? "")) throw new TypeError("Give Whetstone's key, on one line, as `key` or WHETSTONE_KEY.");
  const send: Fetch = options.fetch ?? ((url, init) => fetch(url, init));

  async function api(call: string, { params, query, body, signal, ...limits }: AnyInput = {}): Promise<unknown> {
    const [method, path = ""] = call.split(" ");
    const { retries = method === "GET" ? RETRIES : 0, timeoutMs = options.timeoutMs ?? TIMEOUT_MS } = limits;
    const url = base + path.replace(/\{(\w+)\}/g, (_, name) => segmentOf(name, params?.[name])) + searchOf(query);
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const init = { method, headers, body: JSON.stringify(body), signal };

    for (let attempt = 0; ; attempt++) {
      try {
        return await exchange(send, url, init, timeoutMs);
      } catch (error) {
        if (!(error instanceof WhetstoneError && error.isTransient) || attempt >= retries) throw error;
        if ((error.retryAfterMs ?? 0) > LONGEST_PAUSE_MS) throw error;
        const backOff = Math.min(FIRST_PAUSE_MS * 2 ** attempt * (1 + Math.random()), LONGEST_PAUSE_MS);
        await pause(Math.max(error.retryAfterMs ?? 0, backOff), signal);
      }
    }
  }
  return api as Api;
}

function baseOf(url: string): string {
  if (!/^https?:\/\//i.test(url?.trim() ?? "") || !URL.canParse(url)) {
    throw new TypeError("Give Whetstone's address, starting with https:// or http://, as `url` or WHETSTONE_URL.");
  }
  const { origin, pathname } = new URL(url);
  return `${origin}${pathname.replace(/(\/v1)?\/?$/, "")}/v1`;
}

/** A URL drops an empty segment, "." and "..", and would then name another call. */
function segmentOf(name: string, value: string | number | undefined): string {
  if (/^\.{0,2}$/.test(String(value ?? ""))) throw new TypeError(`${name}: must not be empty or only dots.`);
  return encodeURIComponent(String(value));
}

/** An object travels as `context.audience=external`. */
function searchOf(query: Record<string, unknown> = {}): string {
  const pairs = Object.entries(query)
    .flatMap(([name, value]): [string, unknown][] =>
      value && typeof value === "object"
        ? Object.entries(value).map(([tag, text]) => [`${name}.${tag}`, text])
        : [[name, value]],
    )
    .flatMap(([name, value]): [string, string][] => (value == null ? [] : [[name, String(value)]]));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : "";
}

/** Ends early on an abort, which the next attempt then reports. */
function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

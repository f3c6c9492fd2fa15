import type { Answer, Api } from "./api.ts";
import { WhetstoneError } from "./http.ts";

const MAX_ENTRIES = 500;
/** A refresh times out quickly, because there is a cached prompt to fall back on. */
const REFRESH_TIMEOUT_MS = 2000;
/** How long to wait before asking again after a failure, unless the service sends Retry-After. */
const COOLDOWN_MS = 5000;
const MAX_COOLDOWN_MS = 300_000;

type ServedPrompt = Answer<"GET /skills/{name}/prompt">;

/** Who will edit the draft, and its context tags. */
export interface Reader {
  author?: string | null;
  context?: Record<string, string | number | boolean> | null;
}

/** A prompt, with everything that its draft is recorded under. */
export interface Prompt extends ServedPrompt, Reader {
  skill: string;
  /** True if the service was unavailable and this is the last prompt that it returned. */
  stale: boolean;
}

interface CacheEntry {
  served: ServedPrompt & { stale: boolean };
  expiresAt: number;
}

/** The assignment that names a version and no trial. A draft that carries it counts for neither arm. */
export function plainAssignment({ version }: Pick<ServedPrompt, "version">): string {
  return `v${version}`;
}

/**
 * Caches the last prompt for each skill, author and context. Requests in flight are not shared: their callers would
 * share one random trial assignment, and a Worker may not wait on another request's I/O.
 */
export class PromptCache {
  readonly #entries = new Map<string, CacheEntry>();
  readonly #api: Api;
  readonly #ttlMs: number;
  readonly #timeoutMs: number;

  constructor(api: Api, limits: { ttlMs: number; timeoutMs: number }) {
    this.#api = api;
    this.#ttlMs = limits.ttlMs;
    this.#timeoutMs = limits.timeoutMs;
  }

  async get(skill: string, { author, context }: Reader): Promise<Prompt> {
    // The service ignores empty query values, so the draft must not carry them either.
    const tags = Object.entries(context ?? {})
      .flatMap(([name, value]): [string, string][] => ((value ?? "") === "" ? [] : [[name, String(value)]]))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    const reader = { author: author || undefined, context: tags.length > 0 ? Object.fromEntries(tags) : undefined };
    const key = JSON.stringify([skill, reader.author, tags]);

    const cached = this.#entries.get(key);
    if (cached && Date.now() < cached.expiresAt) return { ...cached.served, skill, ...reader };
    try {
      const limits = cached && { retries: 0, timeoutMs: Math.min(REFRESH_TIMEOUT_MS, this.#timeoutMs) };
      const response = await this.#api("GET /skills/{name}/prompt", {
        params: { name: skill },
        query: reader,
        ...limits,
      });
      const served = { ...response, stale: false };
      // In a trial each draft needs its own random assignment, so the prompt is cached only as a fallback.
      const isInTrial = served.assignment.includes(".trial_");
      this.#store(key, served, isInTrial ? Number.NEGATIVE_INFINITY : this.#ttlMs);
      return { ...served, skill, ...reader };
    } catch (error) {
      return { ...this.#fallBack(key, error), skill, ...reader };
    }
  }

  #fallBack(key: string, error: unknown): CacheEntry["served"] {
    if (!(error instanceof WhetstoneError)) throw error;
    if (error.status === 401) this.#entries.clear();
    if (!error.isTransient) this.#entries.delete(key);
    const last = this.#entries.get(key)?.served;
    if (!last) throw error;
    const served = { ...last, assignment: plainAssignment(last), stale: true };
    this.#store(key, served, Math.min(error.retryAfterMs ?? COOLDOWN_MS, MAX_COOLDOWN_MS));
    return served;
  }

  #store(key: string, served: CacheEntry["served"], ms: number): void {
    // A map iterates in the order of insertion, so its first key is the oldest.
    this.#entries.delete(key);
    this.#entries.set(key, { served, expiresAt: Date.now() + ms });
    const [oldest = key] = this.#entries.keys();
    if (this.#entries.size > MAX_ENTRIES) this.#entries.delete(oldest);
  }
}

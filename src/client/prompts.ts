import type { Api } from "./api.ts";
import type { ServedPrompt } from "./calls.generated.ts";
import { WhetstoneError } from "./http.ts";

const MOST_KEPT = 500;
/** With a prompt in hand, a person is not kept waiting for a newer one. */
const REFRESH_TIMEOUT_MS = 2000;
/** How long a service that failed is left alone, unless it names a time. */
const REST_MS = 5000;
const LONGEST_REST_MS = 300_000;

/** Who will edit the draft, and in which situation. */
export interface Reader {
  author?: string | null;
  context?: Record<string, string | number | boolean> | null;
}

/** A prompt, with everything that its draft is recorded under. */
export interface Prompt extends ServedPrompt, Reader {
  skill: string;
  /** The service could not be asked, so this is the last prompt that it gave. */
  stale: boolean;
}

interface Kept {
  served: ServedPrompt & { stale: boolean };
  /** Until when it is served without asking. */
  until: number;
}

/** The assignment that names a version and no trial. A draft that carries it counts for neither arm. */
export function plainAssignment({ version }: Pick<ServedPrompt, "version">): string {
  return `v${version}`;
}

/**
 * Keeps the last prompt for each skill, author and context. It holds values and never a request in flight:
 * callers that shared one would share its coin flip, and a Worker may not wait on another request's I/O.
 */
export class PromptCache {
  readonly #kept = new Map<string, Kept>();
  readonly #api: Api;
  readonly #lifetimeMs: number;
  readonly #timeoutMs: number;

  constructor(api: Api, limits: { lifetimeMs: number; timeoutMs: number }) {
    this.#api = api;
    this.#lifetimeMs = limits.lifetimeMs;
    this.#timeoutMs = limits.timeoutMs;
  }

  async get(skill: string, { author, context }: Reader): Promise<Prompt> {
    // An empty value is no value in a query, and so must be none in the draft.
    const tags = Object.entries(context ?? {})
      .flatMap(([name, value]): [string, string][] => ((value ?? "") === "" ? [] : [[name, String(value)]]))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    const reader = { author: author || undefined, context: tags.length > 0 ? Object.fromEntries(tags) : undefined };
    const key = JSON.stringify([skill, reader.author, tags]);

    const kept = this.#kept.get(key);
    if (kept && Date.now() < kept.until) return { ...kept.served, skill, ...reader };
    try {
      const limits = kept && { retries: 0, timeoutMs: Math.min(REFRESH_TIMEOUT_MS, this.#timeoutMs) };
      const answer = await this.#api("GET /skills/{name}/prompt", {
        params: { name: skill },
        query: reader,
        ...limits,
      });
      const served = { ...answer, stale: false };
      // In a trial each draft needs a coin flip of its own, so an arm's prompt is kept only for an outage.
      const isInTrial = served.assignment !== plainAssignment(served);
      this.#keep(key, served, isInTrial ? Number.NEGATIVE_INFINITY : this.#lifetimeMs);
      return { ...served, skill, ...reader };
    } catch (error) {
      return { ...this.#fallBack(key, error), skill, ...reader };
    }
  }

  #fallBack(key: string, error: unknown): Kept["served"] {
    if (!(error instanceof WhetstoneError)) throw error;
    if (error.status === 401) this.#kept.clear();
    if (!error.isTransient) this.#kept.delete(key);
    const last = this.#kept.get(key)?.served;
    if (!last) throw error;
    const served = { ...last, assignment: plainAssignment(last), stale: true };
    this.#keep(key, served, Math.min(error.retryAfterMs ?? REST_MS, LONGEST_REST_MS));
    return served;
  }

  #keep(key: string, served: Kept["served"], ms: number): void {
    // A map iterates in the order of insertion, so its first key is the one that was stored longest ago.
    this.#kept.delete(key);
    this.#kept.set(key, { served, until: Date.now() + ms });
    const [oldest = key] = this.#kept.keys();
    if (this.#kept.size > MOST_KEPT) this.#kept.delete(oldest);
  }
}

// Fetches and caches prompts for `getPrompt`. During an outage, it returns a stale prompt or the app's fallback text.

import { fillPlaceholders } from "../lib/text/placeholders.ts";
import type { Api, ApiResponse, Input } from "./api.ts";
import { WhetstoneError } from "./http.ts";

const MAX_CACHE_ENTRIES = 500;
/** A short request timeout, used when a cached prompt or a fallback can be returned if the request fails. */
const REFRESH_TIMEOUT_MS = 2000;
/** How long to wait before the next request after a failure, unless the service sends Retry-After. */
const COOLDOWN_MS = 5000;
const MAX_COOLDOWN_MS = 300_000;

type ServedPrompt = ApiResponse<"GET /skills/{name}/prompt">;
type PromptQuery = Input<"GET /skills/{name}/prompt">["query"];

/** Whom a prompt is for: the person who will edit the draft, and the draft's context tags. */
export interface PromptAudience {
  author?: string | null;
  context?: Record<string, string | number | boolean> | null;
}

export interface PromptOptions extends PromptAudience {
  /** `label` or `version` asks for a specific version, which is served outside any trial. */
  label?: string | null;
  version?: number | null;
  /** Values for the prompt's `{{placeholders}}`. A value that is null or undefined leaves its placeholder unfilled. */
  variables?: Record<string, string | number | boolean | null | undefined> | null;
}

/** A prompt, with the details that are needed to record a draft written with it. */
export interface Prompt extends ServedPrompt, PromptAudience {
  skill: string;
  /** True if the service was unavailable and this is the last prompt that it returned. */
  stale: boolean;
  /** The variables that `getPrompt` was given, as strings. Without any, this field and `unfilled` are absent. */
  variables?: Record<string, string>;
  /** The placeholders that had no value. */
  unfilled?: string[];
  isFallback?: undefined;
}

/** The app's own text, used because the service was unavailable and nothing was cached. It belongs to no version. */
export interface FallbackPrompt extends Omit<Prompt, "version" | "assignment" | "isFallback"> {
  version: null;
  assignment: null;
  isFallback: true;
}

const FALLBACK_FIELDS = { version: null, assignment: null, stale: true, isFallback: true } as const;

type CachedPrompt = ServedPrompt & { stale: boolean };

interface CacheEntry {
  /** Null if every request for this prompt has failed so far. */
  served: CachedPrompt | null;
  expiresAt: number;
}

/** During a trial, an assignment token ends with a suffix that starts with `.trial_`. */
function isInTrial(assignment: string): boolean {
  return assignment.includes(".trial_");
}

/** Removes the trial suffix from an assignment, so that a draft recorded with the result counts for neither arm. */
export function withoutTrial(assignment: string): string {
  return assignment.replace(/\.trial_.*/, "");
}

/** The entries that have a value, with each value converted to a string. */
function stringEntries(values: PromptOptions["variables"]): [string, string][] {
  return Object.entries(values ?? {}).flatMap(([name, value]): [string, string][] =>
    value == null ? [] : [[name, String(value)]],
  );
}

/**
 * Caches the last prompt for each skill, author, context and label or version, with its placeholders unfilled.
 * Concurrent requests for the same prompt are not coalesced, for two reasons: their callers would share one random
 * trial assignment, and a Cloudflare Worker is not allowed to await I/O that another request started.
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

  async get(skill: string, options: PromptOptions & { fallback?: string }): Promise<Prompt | FallbackPrompt> {
    const { author, context, label, version, fallback } = options;
    // The service ignores empty context tags when it chooses a prompt. Drop them here too, so that the draft is
    // recorded with the tags that chose its prompt.
    const tags = stringEntries(context)
      .filter(([, value]) => value !== "")
      .sort(([a], [b]) => (a < b ? -1 : 1));
    const audience = { author: author || undefined, context: tags.length > 0 ? Object.fromEntries(tags) : undefined };
    const query = { ...audience, label: label || undefined, version: version ?? undefined };
    const served = await this.#load(skill, query, typeof fallback === "string");
    const template = served ?? { ...FALLBACK_FIELDS, prompt: fallback ?? "" };
    if (!options.variables) return { ...template, skill, ...audience };

    const variables = Object.fromEntries(stringEntries(options.variables));
    const { text, unfilled } = fillPlaceholders(template.prompt, variables);
    return { ...template, skill, ...audience, prompt: text, variables, unfilled };
  }

  /** Returns the cached prompt, or fetches it. Returns null if the caller has to use its fallback. */
  async #load(name: string, query: PromptQuery, hasFallback: boolean): Promise<CachedPrompt | null> {
    const key = JSON.stringify([name, query]);
    const cached = this.#entries.get(key);
    const hasCacheOrFallback = Boolean(cached?.served) || hasFallback;
    if (cached && hasCacheOrFallback && Date.now() < cached.expiresAt) return cached.served;
    try {
      const limits = hasCacheOrFallback && { retries: 0, timeoutMs: Math.min(REFRESH_TIMEOUT_MS, this.#timeoutMs) };
      const response = await this.#api("GET /skills/{name}/prompt", { params: { name }, query, ...limits });
      // A proxy or a captive portal can answer 200 with JSON of its own.
      if (typeof response?.prompt !== "string" || typeof response.assignment !== "string")
        throw new WhetstoneError(0, "The response is not a prompt. Check that the URL is Whetstone's.");
      const served = { ...response, stale: false };
      // In a trial each draft needs its own random assignment, so the cached prompt is used only in an outage.
      this.#store(key, served, isInTrial(served.assignment) ? Number.NEGATIVE_INFINITY : this.#ttlMs);
      return served;
    } catch (error) {
      return this.#handleFetchError(key, error, hasFallback);
    }
  }

  /** After a transient error, returns the stale prompt, or null if the caller has a fallback. Otherwise rethrows. */
  #handleFetchError(key: string, error: unknown, hasFallback: boolean): CachedPrompt | null {
    if (!(error instanceof WhetstoneError)) throw error;
    if (error.status === 401) this.#entries.clear();
    if (!error.isTransient) this.#entries.delete(key);
    const lastServed = this.#entries.get(key)?.served;
    if (!error.isTransient || !(lastServed || hasFallback)) throw error;
    const served = lastServed ? { ...lastServed, assignment: withoutTrial(lastServed.assignment), stale: true } : null;
    this.#store(key, served, Math.min(error.retryAfterMs ?? COOLDOWN_MS, MAX_COOLDOWN_MS));
    return served;
  }

  #store(key: string, served: CacheEntry["served"], ttlMs: number): void {
    // A map iterates in the order of insertion, so its first key is the oldest.
    this.#entries.delete(key);
    this.#entries.set(key, { served, expiresAt: Date.now() + ttlMs });
    const [oldest = key] = this.#entries.keys();
    if (this.#entries.size > MAX_CACHE_ENTRIES) this.#entries.delete(oldest);
  }
}

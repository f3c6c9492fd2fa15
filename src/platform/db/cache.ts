import { SECOND } from "../../lib/time.ts";

/**
 * The longest time for which an isolate can serve a stale value after another isolate has changed the data. The isolate
 * that makes a change clears its own cache immediately.
 */
const TTL = 3 * SECOND;
const MAX_ENTRIES = 200;

const caches: TtlCache<unknown>[] = [];

/** Empties every cache of this isolate. Call it after a change that apps must see at once. */
export function clearCaches(): void {
  for (const cache of caches) cache.clear();
}

/**
 * An in-memory cache that avoids a D1 read on frequently called routes. Create instances only at module level, because
 * `caches` keeps each one forever.
 */
export class TtlCache<Value> {
  #entries = new Map<string, Value>();
  #expiresAt = 0;

  constructor() {
    caches.push(this);
  }

  async get(key: string, load: () => Promise<Value | undefined>): Promise<Value | undefined> {
    if (Date.now() >= this.#expiresAt || this.#entries.size >= MAX_ENTRIES) this.clear();
    // If the cache is cleared during the load, the stale value goes into the discarded map.
    const entries = this.#entries;
    const value = entries.has(key) ? entries.get(key) : await load();
    if (value !== undefined) entries.set(key, value);
    return value;
  }

  clear(): void {
    this.#entries = new Map();
    this.#expiresAt = Date.now() + TTL;
  }
}

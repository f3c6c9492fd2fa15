import { SECOND } from "../../lib/time.ts";

/** How stale another isolate's answer can be. The isolate that makes a change forgets at once. */
const LIFETIME = 3 * SECOND;
const MAX_ENTRIES = 200;

/** Spares the hot routes a read of D1, by keeping recent answers in the isolate's memory. */
export class TtlCache<Value> {
  #entries = new Map<string, Value>();
  #expiresAt = 0;

  async get(key: string, load: () => Promise<Value | undefined>): Promise<Value | undefined> {
    if (Date.now() >= this.#expiresAt || this.#entries.size >= MAX_ENTRIES) this.clear();
    // A load that a change overtakes lands in a map that has been forgotten.
    const entries = this.#entries;
    const value = entries.has(key) ? entries.get(key) : await load();
    if (value !== undefined) entries.set(key, value);
    return value;
  }

  clear(): void {
    this.#entries = new Map();
    this.#expiresAt = Date.now() + LIFETIME;
  }
}

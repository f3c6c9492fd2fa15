/** Holds a job to its budget: a call starts only if its worst case fits beside those of the calls in flight. */
export class Wallet {
  #freeUsd: number;
  readonly #holds = new Set<Promise<void>>();

  constructor(freeUsd: number) {
    this.#freeUsd = freeUsd;
  }

  /** Gives the function that settles the hold, or null if the call cannot fit even alone. */
  async hold(worstUsd: number): Promise<((costUsd: number) => void) | null> {
    while (worstUsd > this.#freeUsd) {
      if (this.#holds.size === 0) return null;
      await Promise.race(this.#holds);
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#holds.add(promise);
    this.#freeUsd -= worstUsd;
    return (costUsd) => {
      this.#freeUsd += worstUsd - costUsd;
      this.#holds.delete(promise);
      resolve();
    };
  }
}

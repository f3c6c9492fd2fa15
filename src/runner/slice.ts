import pLimit, { type LimitFunction } from "p-limit";
import { MINUTE } from "../time.ts";

/** At a few queries each, this stays under D1's 1,000 queries an invocation. */
const MAX_EFFECTS = 120;
/** With a model call's 5 minutes on top, this stays under an alarm's 15. */
const MAX_AGE = 8 * MINUTE;
/** A Worker may await six responses at once. */
const MAX_CONNECTIONS = 6;

/** What one alarm may still do, shared by the jobs that run in it. */
export class Slice {
  readonly connect: LimitFunction = pLimit(MAX_CONNECTIONS);
  readonly #startedAt = Date.now();
  #effects = 0;

  get isOver(): boolean {
    return this.#effects >= MAX_EFFECTS || Date.now() - this.#startedAt > MAX_AGE;
  }

  countEffect(): void {
    this.#effects += 1;
  }
}

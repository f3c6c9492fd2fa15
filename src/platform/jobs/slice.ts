import pLimit, { type LimitFunction } from "p-limit";
import { MINUTE } from "../../lib/time.ts";
import { countingQueries, type Db } from "../db/client.ts";

/** With the steps that have begun by then, this stays under D1's 1,000 queries an invocation. */
const MAX_QUERIES = 400;
const MAX_EFFECTS = 120;
/** A Worker cannot see its own CPU time. A job may compute for some seconds, and an alarm for 30. */
const MAX_PASSES = 5;
/** With a model call's 10 minutes on top, this stays under an alarm's 15. */
const MAX_AGE = 4 * MINUTE;
/** A Worker may await six responses at once. */
const MAX_CONNECTIONS = 6;

/** What one alarm may still do, shared by the jobs that run in it. */
export class Slice {
  readonly connect: LimitFunction = pLimit(MAX_CONNECTIONS);
  readonly db: Db;
  readonly #startedAt = Date.now();
  #queries = 0;
  #effects = 0;
  #passes = 0;

  constructor(d1: D1Database) {
    this.db = countingQueries(d1, (queries) => {
      this.#queries += queries;
    });
  }

  get isOver(): boolean {
    const isUsedUp = this.#queries >= MAX_QUERIES || this.#effects >= MAX_EFFECTS || this.#passes > MAX_PASSES;
    return isUsedUp || Date.now() - this.#startedAt > MAX_AGE;
  }

  countEffect(): void {
    this.#effects += 1;
  }

  countPass(): void {
    this.#passes += 1;
  }
}

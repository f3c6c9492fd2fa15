// A stopped server's jobs go on by themselves when its folder is next opened. That is right for `serve`, but
// `whetstone status` must not spend money, so an embedded server parks them and `serve` takes them up again.
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND, timestamp } from "../../lib/time.ts";
import type { Database } from "./migrate.ts";

export const PARKED = "Its server was stopped. It goes on with the next whetstone serve, or when it is resumed.";
const LONGEST_WAIT = 30 * SECOND;

export function parkJobs(db: Database, startedBefore: string = timestamp()): Promise<unknown> {
  return db
    .prepare("update jobs set status = 'cancelled', error = ? where status in ('queued', 'running') and created_at < ?")
    .bind(PARKED, startedBefore)
    .run();
}

/** They are dated far back, so that the first sweep takes them for stalled and wakes them. */
export function unparkJobs(db: Database): Promise<unknown> {
  return db
    .prepare("update jobs set status = 'queued', error = null, updated_at = ? where status = 'cancelled' and error = ?")
    .bind(new Date(0).toISOString(), PARKED)
    .run();
}

/** Gives a function that waits for the model calls begun from now on, so that none is paid for and then lost. */
export async function watchCalls(db: Database): Promise<() => Promise<void>> {
  const inFlight = async (): Promise<string[]> =>
    (await db.prepare("select id from reservations").raw<string[]>()).flat();
  const leftOver = new Set(await inFlight());
  return async () => {
    const deadline = Date.now() + LONGEST_WAIT;
    for (let hadCalls = false; Date.now() < deadline; ) {
      const hasCalls = (await inFlight()).some((id) => !leftOver.has(id));
      // One more pause after the last call, in which its reply is journalled.
      if (!hasCalls && !hadCalls) return;
      hadCalls = hasCalls;
      await sleep(SECOND / 10);
    }
  };
}

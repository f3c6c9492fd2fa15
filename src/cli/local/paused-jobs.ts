// Pauses and requeues the jobs that a stopped server left unfinished. Such jobs would continue as soon as any server
// opens the data folder. That suits `whetstone serve`, but a command such as `whetstone status` must not spend money.
// So an embedded server pauses them (marks them as cancelled, with an error message), and `serve` requeues them.

import { setTimeout as sleep } from "node:timers/promises";
import { SECOND, timestamp } from "../../lib/time.ts";
import type { Database } from "./control.ts";

const PAUSED_MESSAGE = "Its server was stopped. It continues with the next whetstone serve, or when it is resumed.";
const CALL_DRAIN_TIMEOUT = 30 * SECOND;

/**
 * A job that a person cancels has no `error`, so any cancelled job that has an `error` is paused, whatever the message.
 */
export function isPaused({ status, error }: { status: string; error: string | null }): boolean {
  return status === "cancelled" && error !== null;
}

export function pauseJobs(db: Database, createdBefore: string = timestamp()): Promise<unknown> {
  return db({
    sql: "update jobs set status = 'cancelled', error = ? where status in ('queued', 'running') and created_at < ?",
    params: [PAUSED_MESSAGE, createdBefore],
  });
}

/**
 * Requeues the paused jobs, except those whose journal has been deleted (`dropped_at`). They are backdated, so that the
 * first cron tick treats them as stalled and wakes them.
 */
export function requeuePausedJobs(db: Database): Promise<unknown> {
  return db({
    sql: "update jobs set status = 'queued', error = null, updated_at = ? where status = 'cancelled' and error is not null and dropped_at is null",
    params: [new Date(0).toISOString()],
  });
}

/**
 * Returns a function to call before shutdown, so that no reply that has been paid for is lost. That function waits for
 * the model calls that are in flight, except those that already were when tracking began.
 */
export async function trackModelCalls(db: Database): Promise<() => Promise<void>> {
  // Each model call holds a budget reservation while it is in flight.
  const listCallsInFlight = async (): Promise<string[]> =>
    (await db<{ id: string }>({ sql: "select id from reservations" })).map(({ id }) => id);
  const earlierCalls = new Set(await listCallsInFlight());
  return async () => {
    const deadline = Date.now() + CALL_DRAIN_TIMEOUT;
    for (let hadCalls = false; Date.now() < deadline; ) {
      const hasCalls = (await listCallsInFlight()).some((id) => !earlierCalls.has(id));
      // Wait one more interval after the last call, so that its reply reaches the journal.
      if (!hasCalls && !hadCalls) return;
      hadCalls = hasCalls;
      await sleep(SECOND / 10);
    }
  };
}

// The periodic work that Cloudflare's cron trigger starts.

import { deleteExpiredFinals } from "../drafts/finals/unmatched.ts";
import { concludeTrialsOnCronTick } from "../drafts/trials/conclude.ts";
import { logError, redactedRootCause } from "../lib/errors.ts";
import type { Services } from "../platform/config/env.ts";
import { CLEANUP_ONLY_CRON } from "../platform/config/settings.ts";
import { closeAbandonedSnapshots } from "../platform/db/snapshot.ts";
import { wakeStalledJobs } from "../platform/jobs/jobs.ts";
import { settleExpiredReservations } from "../platform/llm/spend.ts";
import { wakeOutboxRelay } from "../platform/notify/outbox.ts";
import { isRestoring } from "./backup/restore.ts";
import { recheckLegacyRules } from "./learn/review/recheck.ts";
import { startDueWeeklyJob } from "./learn/weekly.ts";
import { startDueBatch } from "./optimize/schedule.ts";
import { startRetention } from "./privacy/retention.ts";

/** Finds the work that is due at `now` and does it, or hands it to a Durable Object. It must be idempotent. */
type CronTask = (services: Services, now: number) => Promise<unknown>;

const CLEANUP_TASKS: CronTask[] = [startRetention, deleteExpiredFinals, closeAbandonedSnapshots];
const ALL_TASKS: CronTask[] = [
  startDueWeeklyJob,
  startDueBatch,
  ...CLEANUP_TASKS,
  concludeTrialsOnCronTick,
  // Checks the rules that Whetstone's first release applied automatically against the current gate.
  (services) => recheckLegacyRules(services),
  wakeStalledJobs,
  wakeOutboxRelay,
  settleExpiredReservations,
];

/** Runs on every cron trigger. A failure in one `CronTask` does not block the others. */
export async function runCron(services: Services, now: number, cronExpression?: string): Promise<void> {
  if (await isRestoring(services)) return;
  const results = await Promise.allSettled(
    (cronExpression === CLEANUP_ONLY_CRON ? CLEANUP_TASKS : ALL_TASKS).map((task) => task(services, now)),
  );
  const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  for (const error of errors) logError("A cron task failed", error);
  if (errors.length > 0) throw new Error(`Some cron tasks failed: ${errors.map(redactedRootCause).join("; ")}`);
}

import { sweepTrials } from "../drafts/trials/conclude.ts";
import { logError, rootCause } from "../lib/errors.ts";
import type { Services } from "../platform/config/env.ts";
import { UPKEEP_ONLY } from "../platform/config/settings.ts";
import { closeAbandonedSnapshots } from "../platform/db/snapshot.ts";
import { wakeStalledJobs } from "../platform/jobs/jobs.ts";
import { settleExpired } from "../platform/llm/spend.ts";
import { wakeCourier } from "../platform/notify/outbox.ts";
import { isRestoring } from "./backup/restore.ts";
import { recheckLegacyRules } from "./learn/review/recheck.ts";
import { startWeekly } from "./learn/weekly.ts";
import { startDueBatch } from "./optimize/schedule.ts";
import { startRetention } from "./privacy/retention.ts";

/** Each finds what is due at `now` and hands it to an object. Doing so twice changes nothing. */
type Duty = (services: Services, now: number) => Promise<unknown>;

const upkeep: Duty[] = [startRetention, closeAbandonedSnapshots];
const duties: Duty[] = [
  startWeekly,
  startDueBatch,
  ...upkeep,
  sweepTrials,
  (services) => recheckLegacyRules(services),
  wakeStalledJobs,
  wakeCourier,
  settleExpired,
];

/** What every cron trigger runs. A duty that fails holds up no other. */
export async function sweep(services: Services, now: number, cron?: string): Promise<void> {
  if (await isRestoring(services)) return;
  const ends = await Promise.allSettled((cron === UPKEEP_ONLY ? upkeep : duties).map((duty) => duty(services, now)));
  const errors = ends.flatMap((end) => (end.status === "rejected" ? [end.reason] : []));
  for (const error of errors) logError("A duty of the sweep failed", error);
  if (errors.length > 0) throw new Error(`Part of the sweep failed: ${errors.map(rootCause).join("; ")}`);
}

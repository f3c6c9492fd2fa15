import { sweepTrials } from "../drafts/trials/conclude.ts";
import { recheckFirstGate } from "../learn/review/first-gate.ts";
import { startWeekly } from "../learn/weekly.ts";
import { logError, rootCause } from "../log.ts";
import { settleExpired } from "../model/spend.ts";
import { wakeCourier } from "../notify/outbox.ts";
import { startDueBatch } from "../optimize/batches/schedule.ts";
import { wakeStalledJobs } from "../runner/jobs.ts";
import type { Services } from "../services.ts";
import { isRestoring } from "../upkeep/backup/restore.ts";
import { closeAbandonedSnapshots } from "../upkeep/backup/snapshot.ts";
import { startRetention } from "../upkeep/retention.ts";
import { UPKEEP_ONLY } from "./upkeep-cron.ts";

/** Each finds what is due at `now` and hands it to an object. Doing so twice changes nothing. */
type Duty = (services: Services, now: number) => Promise<unknown>;

const upkeep: Duty[] = [startRetention, closeAbandonedSnapshots];
const duties: Duty[] = [
  startWeekly,
  startDueBatch,
  ...upkeep,
  sweepTrials,
  (services) => recheckFirstGate(services),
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

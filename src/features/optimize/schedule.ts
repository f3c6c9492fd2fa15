// The schedule of optimiser runs. At each scheduled hour it starts a batch: one job that optimises the listed skills.
// A slot is a scheduled hour on one date, such as `2027-03-14 02:00`.

import { and, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { stableId } from "../../lib/text/hash.ts";
import { DAY, dateOf, MINUTE } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { schedule } from "../../platform/db/schema/evals.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { defineJob } from "../../platform/jobs/job.ts";
import { startJob, UNFINISHED_JOB_STATUSES } from "../../platform/jobs/jobs.ts";
import { requireLiveVersion } from "../../skills/versions.ts";
import { batchOutcome, batchResultSchema, runBatch } from "./batch.ts";
import { currentBatchResult } from "./current-result.ts";
import { DEFAULT_BUDGET_USD, MAX_ROUNDS } from "./options.ts";

export const MAX_SCHEDULED_SKILLS = 40;
const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)];

export const scheduleSchema = z.strictObject({
  skills: z.array(skillNameField).min(1).max(MAX_SCHEDULED_SKILLS).transform(distinct),
  hours: z.array(z.int().min(0).max(23)).min(1).max(24).transform(distinct),
  time_zone: z.string().max(64).refine(isTimeZone, 'must be a time zone such as "Asia/Seoul"').default("UTC"),
  /** The maximum number of rounds for each skill in one batch. */
  rounds: z.int().min(1).max(MAX_ROUNDS).default(10),
  /** The total budget for all the skills in one batch. */
  budget_usd: z.number().min(0.01).default(DEFAULT_BUDGET_USD),
});
export type Schedule = z.output<typeof scheduleSchema>;
const batchInput = scheduleSchema.extend({ slot: z.string() });
export type BatchInput = z.infer<typeof batchInput>;

export const batchJob = defineJob({
  kind: "batch",
  title: "Scheduled runs",
  input: batchInput,
  result: batchResultSchema,
  needsModel: true,
  personalData: { holds: [] },
  outcome: { fields: ["skills"], describe: ({ skills }) => batchOutcome(skills) },
  run: runBatch,
  currentResult: currentBatchResult,
});

/**
 * The column `settled_slot` is the last slot that has been handled: either its batch has started, or it had already
 * passed when the schedule's hours were saved.
 */
export async function findSchedule({
  db,
}: Services): Promise<{ settings: Schedule; settled_slot: string } | undefined> {
  const [row] = await db.select().from(schedule);
  return row && { ...row, settings: row.settings as Schedule };
}

export async function requireSchedule(services: Services): Promise<Schedule> {
  const stored = await findSchedule(services);
  if (!stored) throw new Problem("not_found", "There is no schedule.", { apiAdvice: "Set one with PUT /v1/schedule." });
  return stored.settings;
}

/** New hours apply from now on, so saving a schedule never starts a batch for a past hour. */
export async function saveSchedule(services: Services, settings: Schedule): Promise<Schedule> {
  await Promise.all(settings.skills.map((skill) => requireLiveVersion(services, skill)));
  const previous = (await findSchedule(services))?.settings;
  const hasSameTimes = previous?.time_zone === settings.time_zone && String(previous.hours) === String(settings.hours);
  const row = { settings, settled_slot: latestScheduledSlot(settings, Date.now()) };
  await services.db
    .insert(schedule)
    .values({ id: 1, ...row })
    .onConflictDoUpdate({ target: schedule.id, set: hasSameTimes ? { settings } : row });
  return settings;
}

export async function removeSchedule({ db }: Services): Promise<void> {
  await db.delete(schedule);
}

/**
 * Starts a batch if one is due. Slots that were missed, or that fell during another batch, share one catch-up batch.
 */
export async function startDueBatch(services: Services, now: number): Promise<void> {
  const { db } = services;
  const stored = await findSchedule(services);
  if (!stored) return;
  const slot = latestScheduledSlot(stored.settings, now);
  if (slot <= stored.settled_slot) return;
  if ((await db.$count(jobs, and(eq(jobs.kind, batchJob.kind), inArray(jobs.status, UNFINISHED_JOB_STATUSES)))) > 0)
    return;

  const id = await stableId("job", "batch", slot, stored.settings.time_zone);
  const input: BatchInput = { ...stored.settings, slot };
  await startJob(services, batchJob, { id, skill: null, input }, [db.update(schedule).set({ settled_slot: slot })]);
}

export interface ScheduleTimes {
  /** The local hours at which a batch starts. */
  hours: number[];
  time_zone: string;
}

/** Every time zone's offset from UTC is a multiple of this. */
const ZONE_OFFSET_STEP_MS = 15 * MINUTE;
/** Bounds the search for the next slot. */
const MAX_LOOKAHEAD_MS = 3 * DAY;

/** The slot of the next batch, and the time (`at`) when it becomes due. If it is already due, `at` is `now`. */
export function nextBatch(times: ScheduleTimes, lastHandledSlot: string, now: number): { slot: string; at: number } {
  for (let at = now; ; at += ZONE_OFFSET_STEP_MS - (at % ZONE_OFFSET_STEP_MS)) {
    const slot = latestScheduledSlot(times, at);
    if (slot > lastHandledSlot || at > now + MAX_LOOKAHEAD_MS) return { slot, at };
  }
}

function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

/**
 * The most recent slot, in local time. Its format, such as `2027-03-14 02:00`, lets slots be compared as strings. If
 * daylight saving skips an hour, that slot becomes due an hour later. A repeated hour is a single slot.
 */
export function latestScheduledSlot({ hours, time_zone }: ScheduleTimes, now: number): string {
  const format = new Intl.DateTimeFormat("en", {
    timeZone: time_zone,
    year: "numeric",
    month: "numeric",
    day: "numeric",
    hour: "numeric",
    hourCycle: "h23",
  });
  const parts = format.formatToParts(now);
  const localPart = (unit: string): number => Number(parts.find(({ type }) => type === unit)?.value);
  const today = Date.UTC(localPart("year"), localPart("month") - 1, localPart("day"));
  const pastHours = hours.filter((hour) => hour <= localPart("hour"));
  const [day, hour] = pastHours.length > 0 ? [today, Math.max(...pastHours)] : [today - DAY, Math.max(...hours)];
  return `${dateOf(day)} ${String(hour).padStart(2, "0")}:00`;
}

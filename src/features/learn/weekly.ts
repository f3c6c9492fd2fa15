// The weekly job: it analyses each skill that has new finals or feedback, and sends one Telegram digest of the results.

import { and, asc, eq, gt, lte, sql } from "drizzle-orm";
import { z } from "zod";
import { stableId } from "../../lib/text/hash.ts";
import { pluralize, truncate } from "../../lib/text/strings.ts";
import { DAY, dateOf, HOUR, timestamp, WEEK } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { commit } from "../../platform/db/client.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { skills } from "../../platform/db/schema/skills.ts";
import { defineJob, type Job, pollUntil } from "../../platform/jobs/job.ts";
import { countQueuedOrRunningChildren, startJob } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { readMonthlySpend } from "../../platform/llm/spend.ts";
import { enqueue, html, lines } from "../../platform/notify/outbox.ts";
import { reviewListWrites } from "../../skills/proposals/messages.ts";
import { countPending } from "../../skills/proposals/proposal.ts";
import { hasNewEvidence } from "./evidence.ts";
import { startAnalysis } from "./start.ts";

/** The first Sunday 09:00 UTC after the Unix epoch. Every due time is a whole number of weeks later. */
const FIRST_DUE_TIME = 3 * DAY + 9 * HOUR;
const SKILLS_PER_PAGE = 100;
/** About an hour of polling. After that, the digest is sent even if some analyses are still running. */
const MAX_POLLS_BEFORE_DIGEST = 70;
/** About ten minutes of polling. After that, the next page of skills starts even if analyses are still running. */
const MAX_POLLS_PER_PAGE = 22;
const MAX_SKILLS_IN_DIGEST = 15;
const MAX_SUMMARY_LENGTH = 170;

export const weeklyJob = defineJob({
  kind: "weekly",
  title: "Weekly learning",
  input: z.object({ due_at: z.string() }),
  result: z.object({ skills: z.int() }),
  needsModel: false,
  personalData: { holds: [] },
  outcome: {
    fields: ["skills"],
    describe: ({ skills }) => ({
      text: `Started learning for ${pluralize(skills, "skill")} with new finals or feedback.`,
    }),
  },
  run: runWeekly,
});

/** The most recent Sunday 09:00 UTC, which is when the weekly job is due. */
export function lastDueTime(now: number): number {
  return now - ((now - FIRST_DUE_TIME) % WEEK);
}

/** The job's id contains its due date, so a later cron tick can start a missed job but cannot start one twice. */
export async function startDueWeeklyJob(services: Services, now: number): Promise<void> {
  const dueTime = lastDueTime(now);
  const input = { due_at: timestamp(dueTime) };
  const [existingSkill] = await services.db
    .select({ name: skills.name })
    .from(skills)
    .where(lte(skills.created_at, input.due_at))
    .limit(1);
  if (existingSkill) await startJob(services, weeklyJob, { id: `weekly_${dateOf(dueTime)}`, skill: null, input });
}

/** Starts an analysis for each skill with new finals or feedback, waits for the analyses, and sends one digest. */
async function runWeekly(job: Job, { due_at }: { due_at: string }): Promise<{ skills: number }> {
  let startedCount = 0;
  for (let afterSkill: string | undefined = ""; afterSkill !== undefined; ) {
    const page: string[] = await job.step(`start:${afterSkill}`, () =>
      startAnalysesForPage(job, due_at, afterSkill as string),
    );
    startedCount += page.length;
    // A page that is not full is the last one, and leaves `afterSkill` undefined.
    afterSkill = page[SKILLS_PER_PAGE - 1];
    // The analyses share one database and one model key, which thousands of concurrent jobs would overload.
    if (afterSkill) await waitForAnalyses(job, `page:${afterSkill}`, SKILLS_PER_PAGE / 2, MAX_POLLS_PER_PAGE);
  }
  await waitForAnalyses(job, "all", 0, MAX_POLLS_BEFORE_DIGEST);
  await job.step("digest", () => sendDigest(job, due_at, startedCount));
  return { skills: startedCount };
}

/** Waits until at most `maxActive` analyses are queued or running, but gives up after `maxPolls` polls. */
function waitForAnalyses(job: Job, key: string, maxActive: number, maxPolls: number): Promise<void> {
  return pollUntil(job, key, async () => (await countQueuedOrRunningChildren(job, job.id)) <= maxActive, maxPolls);
}

/** Starts the analyses for one page of skills, and returns those skills' names. */
async function startAnalysesForPage(job: Job, dueAt: string, afterSkill: string): Promise<string[]> {
  const page = await job.db
    .select({ name: skills.name })
    .from(skills)
    .where(and(gt(skills.name, afterSkill), lte(skills.created_at, dueAt), hasNewEvidence))
    .orderBy(asc(skills.name))
    .limit(SKILLS_PER_PAGE);
  const names = page.map(({ name }) => name);
  await Promise.all(
    names.map(async (name) =>
      startAnalysis(job, name, {}, { id: await stableId("job", job.id, name), parent_id: job.id }),
    ),
  );
  return names;
}

async function sendDigest(job: Job, dueAt: string, startedCount: number): Promise<void> {
  const analyses = await job.db
    .select({ skill: jobs.skill, status: jobs.status, summary: sql<string | null>`${jobs.result} ->> 'summary'` })
    .from(jobs)
    .where(eq(jobs.parent_id, job.id))
    // Failed, cancelled and unfinished analyses come first, then those that found the most patterns.
    .orderBy(sql`${jobs.status} = 'done'`, sql`json_array_length(${jobs.result}, '$.patterns') desc`, jobs.skill)
    .limit(MAX_SKILLS_IN_DIGEST);
  const pendingCount = await countPending(job);
  const { spent_usd, cap_usd } = await readMonthlySpend(job, "jobs");
  const message = lines(
    html`<b>Weekly summary to ${dueAt.slice(0, 10)}</b>`,
    startedCount === 0 && "No skill had new finals or feedback.",
    ...analyses.map(
      ({ skill, status, summary }) =>
        html`• <b>${skill ?? ""}</b>: ${truncate(summary ?? explainMissingSummary(status), MAX_SUMMARY_LENGTH)}`,
    ),
    startedCount > analyses.length && `And ${pluralize(startedCount - analyses.length, "more skill")}.`,
    "",
    pendingCount > 0 && `Proposals to review: ${pendingCount}. Send /pending to see them.`,
    `Jobs have spent ${formatUsd(spent_usd)} of this month's ${formatUsd(cap_usd)} cap.`,
  );
  const id = `digest:${job.id}`;
  // For each skill that has several pending proposals, `reviewListWrites` queues a message that lists them.
  await commit(job.db, [...enqueue(job, id, message), ...(await reviewListWrites(job, id))]);
}

function explainMissingSummary(status: (typeof jobs.$inferSelect)["status"]): string {
  if (status === "failed") return "The analysis failed.";
  return status === "cancelled" ? "The analysis was cancelled." : "The analysis has not finished yet.";
}

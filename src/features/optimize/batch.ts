// A scheduled batch: one optimiser run per skill, sharing a budget and reported in one digest.

import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { evalSuiteFingerprint, loadEvalSuite } from "../../evals/store.ts";
import { Problem } from "../../lib/errors.ts";
import { stableId } from "../../lib/text/hash.ts";
import { pluralize, truncate } from "../../lib/text/strings.ts";
import { DAY, timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { commit } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { type Job, type JobOutcome, pollUntil } from "../../platform/jobs/job.ts";
import { countQueuedOrRunningChildren } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { enqueue, type Html, html, lines } from "../../platform/notify/outbox.ts";
import { countPending } from "../../skills/proposals/proposal.ts";
import { findLiveVersion } from "../../skills/versions.ts";
import { startOptimize } from "./optimize.ts";
import { preflight } from "./preflight.ts";
import { type OptimizeResult, optimizeResultSchema, runVerdictSchema } from "./result.ts";
import type { BatchInput } from "./schedule.ts";

function skippedEntry(skill: string, reason: SkipReason): BatchEntry {
  return { skill, outcome: "skipped", reason, summary: `Skipped: ${SKIP_REASONS[reason]}.`, cost_usd: 0 };
}

/** Optimises the scheduled skills in sequence, least recently optimised first, and sends one digest. */
export async function runBatch(job: Job, input: BatchInput): Promise<BatchResult> {
  const eligibilities = await job.all(
    input.skills.map((skill) => job.step(`assess:${skill}`, () => checkEligibility(job, skill))),
  );
  const dueSkills = eligibilities.filter(({ skip }) => !skip).sort(leastRecentlyRunFirst);
  // `slot` is the time for which the batch was scheduled.
  const result: BatchResult = { slot: input.slot, cost_usd: 0, skills: [] };

  for (const [index, { skill }] of dueSkills.entries()) {
    const share = budgetShare(input.budget_usd, result.cost_usd, dueSkills.length - index);
    const budget = { share, remaining: input.budget_usd - result.cost_usd };
    const entry =
      share > 0 ? await optimizeSkill(job, skill, input.rounds, budget) : skippedEntry(skill, "no_budget_left");
    result.skills.push(entry);
    result.cost_usd += entry.cost_usd;
    await job.report(`report:${skill}`, result);
  }
  result.skills.push(...eligibilities.flatMap(({ skill, skip }) => (skip ? skippedEntry(skill, skip) : [])));

  // No digest is sent if every skill was skipped.
  if (result.skills.some(({ outcome }) => outcome !== "skipped")) {
    await job.step("digest", () =>
      commit(job.db, enqueue(job, `digest:${job.id}`, digestMessage(input, result), [], pagePaths.job(job.id))),
    );
  }
  return result;
}

async function optimizeSkill(
  job: Job,
  skill: string,
  rounds: number,
  budget: { share: number; remaining: number },
): Promise<BatchEntry> {
  // Check again: during the earlier runs, the skill may have changed or received a proposal.
  const { skip: skipReason } = await job.step(`reassess:${skill}`, () => checkEligibility(job, skill));
  if (skipReason) return skippedEntry(skill, skipReason);

  const job_id = await stableId("job", job.id, skill);
  const startError = await job.step(`start:${skill}`, async () => {
    try {
      // A skill whose minimum budget exceeds its share gets more. Otherwise its run would be refused in every batch.
      const { minimum_budget_usd } = (await preflight(job, skill, { rounds })).report;
      const budget_usd = Math.min(budget.remaining, Math.max(budget.share, MINIMUM_BUDGET_MARGIN * minimum_budget_usd));
      await startOptimize(job, skill, { rounds, budget_usd, scheduled: true }, { id: job_id, parent_id: job.id });
      return null;
    } catch (error) {
      if (error instanceof Problem) return error.message;
      throw error;
    }
  });
  if (startError) return { skill, outcome: "failed", summary: startError, cost_usd: 0 };

  // Read the run's budget now, because deleting the skill would also delete the run's row.
  const runBudgetUsd = await job.step(`budget:${skill}`, async () => {
    const [run] = await job.db.select({ budget_usd: jobs.budget_usd }).from(jobs).where(eq(jobs.id, job_id));
    return run?.budget_usd ?? budget.share;
  });
  await pollUntil(job, `ended:${skill}`, async () => (await countQueuedOrRunningChildren(job, job.id)) === 0);
  return job.step(`outcome:${skill}`, async (): Promise<BatchEntry> => {
    const [run] = await job.db.select().from(jobs).where(eq(jobs.id, job_id));
    // The cost of a deleted run is unknown, so its whole budget counts as spent.
    if (!run) return { ...skippedEntry(skill, "gone"), cost_usd: runBudgetUsd };
    const entry = { skill, job_id, cost_usd: run.cost_usd, warnings: (run.result as OptimizeResult | null)?.warnings };
    if (run.status === "failed") return { ...entry, outcome: "failed", summary: run.error ?? "" };
    // A cancelled run may still have calls in flight, so its whole budget counts as spent.
    if (run.status !== "done")
      return { ...entry, outcome: "cancelled", summary: "Cancelled.", cost_usd: run.budget_usd ?? runBudgetUsd };
    const { verdict, summary, proposal } = run.result as OptimizeResult;
    return { ...entry, outcome: verdict, summary, proposal };
  });
}

/** Whether a batch should optimise a skill. Journals store this, so its field names must not change. */
interface Eligibility {
  skill: string;
  /** Why the skill is skipped, or null if it is not. */
  skip: SkipReason | null;
  /** The rowid of the skill's last scheduled run in the jobs table, or 0 if it has had none. Lower means longer ago. */
  lastTurn: number;
}

const leastRecentlyRunFirst = (a: Eligibility, b: Eligibility): number => a.lastTurn - b.lastTurn;

/**
 * True for a finished run, other than a dry run, that tested a change or reached the target score. The result's
 * `skipped` counts the rounds that were never measured because their model calls failed.
 */
const isCompletedAttempt = sql`${jobs.status} = 'done' and not ${jobs.result} ->> 'dry_run'
  and (${jobs.result} ->> 'total_rounds' > ${jobs.result} ->> 'skipped' or ${jobs.result} ->> 'stop_reason' = 'target_reached')`;

async function checkEligibility(services: Services, skill: string): Promise<Eligibility> {
  const { db } = services;
  const live = await findLiveVersion(services, skill);
  if (!live) return { skill, skip: "gone", lastTurn: 0 };
  const fingerprint = await evalSuiteFingerprint(live.content, await loadEvalSuite(db, skill));
  // A run has the status `waiting` while the command line measures a metric or runs an agent for it. After a day, that
  // command is assumed to have died.
  const isWaitingForCli = sql`(${jobs.status} = 'waiting' and ${jobs.updated_at} > ${timestamp(Date.now() - DAY)})`;
  const [runs] = await db
    .select({
      activeRunCount: sql<number>`total(${jobs.status} in ('queued', 'running') or ${isWaitingForCli})`,
      sameInputRunCount: sql<number>`total(${isCompletedAttempt} and ${jobs.input} ->> 'fingerprint' = ${fingerprint})`,
      lastRunRowid: sql<number | null>`max(${rowidOf(jobs)}) filter (where ${jobs.parent_id} is not null)`,
    })
    .from(jobs)
    .where(and(eq(jobs.skill, skill), eq(jobs.kind, "optimize")));
  const skip = findSkipReason({
    pendingProposals: await countPending(services, skill),
    isBeingOptimized: Boolean(runs?.activeRunCount),
    isUnchanged: Boolean(runs?.sameInputRunCount),
  });
  return { skill, skip, lastTurn: runs?.lastRunRowid ?? 0 };
}

/** With a smaller budget, the baseline and final test leave almost no budget for the search. */
const MIN_RUN_BUDGET_USD = 0.5;
/**
 * A run needs this multiple of the skill's minimum budget, because the minimum is only an estimate, and a part of a
 * scheduled run's budget is reserved for the gate's model calls.
 */
const MINIMUM_BUDGET_MARGIN = 1.25;

/** The facts that decide whether a batch skips a skill. */
interface SkillActivity {
  pendingProposals: number;
  isBeingOptimized: boolean;
  /** Whether the skill's text, checklist, cases and files are the same as in an earlier, completed run. */
  isUnchanged: boolean;
}

const SKIP_REASONS = {
  pending_proposal: "a proposal is waiting for review",
  already_running: "another run is already optimising it",
  unchanged: "nothing has changed since its last run",
  gone: "it was renamed or deleted during the batch",
  no_budget_left: "the budget is spent, so this skill goes first in the next batch",
};
type SkipReason = keyof typeof SKIP_REASONS;

/** An unchanged skill is not optimised again, because repeated attempts inflate the false positive rate. */
function findSkipReason({ pendingProposals, isBeingOptimized, isUnchanged }: SkillActivity): SkipReason | null {
  if (pendingProposals > 0) return "pending_proposal";
  if (isBeingOptimized) return "already_running";
  return isUnchanged ? "unchanged" : null;
}

/**
 * The next run's budget: what is left of the batch's budget, split equally among as many of the remaining skills as
 * can each get `MIN_RUN_BUDGET_USD`.
 */
export function budgetShare(budgetUsd: number, spentUsd: number, remainingSkillCount: number): number {
  const remainingUsd = budgetUsd - spentUsd;
  if (remainingUsd < Math.min(MIN_RUN_BUDGET_USD, budgetUsd)) return 0;
  const runCount = Math.min(remainingSkillCount, Math.max(1, Math.floor(remainingUsd / MIN_RUN_BUDGET_USD)));
  return Math.floor((remainingUsd / runCount) * 1e6) / 1e6;
}

/** The result for one skill in a batch. */
const batchEntrySchema = z.object({
  skill: z.string(),
  outcome: z.enum([...runVerdictSchema.options, "skipped", "failed", "cancelled"]),
  reason: z.enum(Object.keys(SKIP_REASONS) as SkipReason[]).optional(),
  summary: z.string(),
  cost_usd: z.number().describe("How much of the batch's budget this skill used."),
  job_id: z.string().optional(),
  warnings: z.array(z.string()).optional(),
  proposal: optimizeResultSchema.shape.proposal.optional(),
});
export type BatchEntry = z.infer<typeof batchEntrySchema>;

export const batchResultSchema = z.object({
  /** The batch's scheduled time, in the schedule's time zone. */
  slot: z.string(),
  cost_usd: z.number(),
  skills: z.array(batchEntrySchema),
});
export type BatchResult = z.infer<typeof batchResultSchema>;

const OUTCOME_PHRASES: Record<BatchEntry["outcome"], string> = {
  improved: "improved",
  inconclusive: "inconclusive",
  no_gain: "with no gain",
  failed: "failed",
  cancelled: "cancelled",
  skipped: "skipped",
};

export function batchOutcome(entries: BatchEntry[]): JobOutcome {
  const counts = Object.entries(OUTCOME_PHRASES).flatMap(([outcome, phrase]) => {
    const count = entries.filter((entry) => entry.outcome === outcome).length;
    return count > 0 ? `${count} ${phrase}` : [];
  });
  const text =
    entries.length > 0 ? `${pluralize(entries.length, "skill")}: ${counts.join(", ")}.` : "No skill was scheduled.";
  if (entries.some(({ reason }) => reason === "no_budget_left")) return { code: "budget", text };
  if (entries.some(({ outcome }) => outcome === "failed")) return { code: "runs_failed", text };
  return { code: entries.every(({ outcome }) => outcome === "skipped") ? "skipped" : "done", text };
}

/** A digest that lists this many skills always fits in one Telegram message. */
const MAX_DIGEST_SKILLS = 8;
const MAX_SUMMARY_LENGTH = 220;
const MAX_WARNINGS_LENGTH = 150;

function digestLine({ skill, outcome, summary, proposal, warnings = [] }: BatchEntry): Html {
  const warningText = warnings.length > 0 ? ` ${truncate(warnings.join(" "), MAX_WARNINGS_LENGTH)}` : "";
  const prefix = outcome === "failed" ? "Failed. " : "";
  const proposalStatusText =
    proposal?.status === "held"
      ? " The new text goes live when the current trial ends."
      : proposal?.status === "pending"
        ? " It is waiting for your review."
        : proposal?.status === "applied"
          ? " It is live."
          : "";
  return html`• <b>${skill}</b>: ${prefix}${truncate(summary, MAX_SUMMARY_LENGTH)}${proposalStatusText}${warningText}`;
}

export function digestMessage({ time_zone, budget_usd }: BatchInput, { slot, cost_usd, skills }: BatchResult): Html {
  const omittedCount = skills.length - MAX_DIGEST_SKILLS;
  return lines(
    html`<b>Scheduled batch of ${slot} (${time_zone})</b>`,
    ...skills.slice(0, MAX_DIGEST_SKILLS).map(digestLine),
    omittedCount > 0 && `And ${omittedCount} more, listed on the batch's job page.`,
    "",
    `It spent ${formatUsd(cost_usd)} of its ${formatUsd(budget_usd)} budget.`,
  );
}

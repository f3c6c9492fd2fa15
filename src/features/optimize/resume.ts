// Resumes an optimiser run that stopped at a plateau, and checks that a resumed run has enough budget.

import { z } from "zod";
import { loadEvalSuite } from "../../evals/store.ts";
import { Problem } from "../../lib/errors.ts";
import { mean } from "../../lib/stats/summary.ts";
import type { Services } from "../../platform/config/env.ts";
import { nonEmptyTextField } from "../../platform/config/fields.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import type { Write } from "../../platform/db/client.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { isCancelledOrFailed, type JobView, resumeJob } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { enqueue, html, lines } from "../../platform/notify/outbox.ts";
import { roundUpToCent } from "./checklist/budget.ts";
import { estimateCosts, minimumBudgetUsd, minimumToContinueUsd } from "./costs.ts";
import { listSamples, readRunOptions, requireOptimizeJob } from "./log.ts";
import type { OptimizeResult } from "./result.ts";
import { STRATEGIES } from "./search/editor.ts";
import { modelRolesOf, resolveEvalSuite, snapshotSkill } from "./start.ts";

/** The action of the "New strategy" button. Queued and sent Telegram messages store it, so it cannot change. */
export const NEW_STRATEGY_ACTION = "rethink";

export const resumeOptions = z.strictObject({
  /**
   * The approach that the editor is told to try: `same` (as in the last round), `new` (the next one in `STRATEGIES`), a
   * key of `STRATEGIES`, or a free-text description.
   */
  strategy: nonEmptyTextField(1024).nullish(),
  /** The new total budget, which includes what has been spent. */
  budget_usd: z.number().positive().nullish(),
});
export type ResumeOptions = z.output<typeof resumeOptions>;

/** The strategy to resume with, given the last round's strategy and the user's choice. */
export function nextStrategy(last: string | null, choice: ResumeOptions["strategy"]): string | null {
  if (!choice || choice === "same") return last;
  const names = Object.keys(STRATEGIES);
  return choice === "new" ? (names[(names.indexOf(last ?? "") + 1) % names.length] ?? null) : choice;
}

/** The writes that queue a Telegram message about the plateau, with buttons that resume the run. */
export function enqueuePlateauMessage(job: Job, summary: string): Write[] {
  const remainingBudget = formatUsd(Math.max(0, (job.budgetUsd ?? 0) - job.spent()));
  const message = lines(
    html`<b>${job.skill ?? ""}: the run has reached a plateau</b>`,
    summary,
    `${remainingBudget} of its budget is left.`,
  );
  // See `resumeFromTelegramButton` for why each button carries the resume count.
  const target = `${job.id}.${job.resumes}`;
  return enqueue(
    job,
    `plateau:${target}`,
    message,
    [
      { text: "Resume", action: "resume", target },
      { text: "New strategy", action: NEW_STRATEGY_ACTION, target },
    ],
    pagePaths.job(job.id),
  );
}

export async function resumeAfterPlateau(services: Services, id: string, options: ResumeOptions): Promise<JobView> {
  const job = await requireOptimizeJob(services, id);
  if (!isAtPlateau(job)) {
    const state = job.status === "done" ? "stopped for another reason" : `has the status ${job.status}`;
    throw new Problem(
      "invalid_state",
      `Only a run that stopped at a plateau can be resumed with a strategy, and this one ${state}.`,
    );
  }
  await requireBudgetToResume(services, job, options.budget_usd);
  return resumeJob(services, id, options);
}

function isAtPlateau({ status, result }: JobView): boolean {
  return status === "done" && (result as OptimizeResult).stop_reason === "plateau";
}

/** The cost of a sample is estimated as the mean over this many recent samples. */
const SAMPLES_IN_COST_AVERAGE = 24;

/**
 * Throws if the budget leaves too little to test one more change. With such a budget the search would end at once, and
 * the run could not be resumed again. A failed or cancelled run can always be resumed with its current budget, since it
 * planned its spending around that amount.
 */
export async function requireBudgetToResume(
  services: Services,
  job: JobView,
  requestedUsd: number | null | undefined,
): Promise<void> {
  const currentUsd = job.budget_usd ?? 0;
  const budgetUsd = requestedUsd ?? currentUsd;
  const isBudgetLowered = isCancelledOrFailed(job) && budgetUsd < currentUsd;
  // `dropped_at` is set once the job's journal has been deleted, after which the job cannot be resumed at all.
  if (job.dropped_at || !job.skill || !(isBudgetLowered || isAtPlateau(job))) return;

  const options = await readRunOptions(services, job.id);
  const [snapshot, storedEvals, { items: recentSamples }] = await Promise.all([
    snapshotSkill(services, job.skill, options),
    loadEvalSuite(services.db, job.skill),
    listSamples(services, job.id, { limit: SAMPLES_IN_COST_AVERAGE }),
  ]);
  const estimate = estimateCosts(
    services.env,
    snapshot.content,
    resolveEvalSuite(options, storedEvals),
    modelRolesOf(snapshot),
  );
  const sampleCostsUsd = recentSamples.filter(({ score }) => score !== null).map(({ cost_usd }) => cost_usd);
  const isDryRun = Boolean(options.dry_run);
  const additionalUsd =
    sampleCostsUsd.length > 0
      ? minimumToContinueUsd({ ...estimate, sampleUsd: mean(sampleCostsUsd) }, isDryRun)
      : minimumBudgetUsd(estimate, isDryRun);
  const neededUsd = Math.min(roundUpToCent(job.cost_usd + additionalUsd), isBudgetLowered ? currentUsd : Infinity);
  if (budgetUsd >= neededUsd) return;
  throw new Problem(
    "invalid_input",
    `The budget covers the whole run, and ${formatUsd(job.cost_usd)} is already spent. To test another change, resume the run with a budget of at least ${formatUsd(neededUsd)}.`,
  );
}

/**
 * Handles a Telegram button. `target` holds the job's id, and how many times the job had been resumed when the button
 * was sent. The count ensures that a second press or an old button does nothing.
 */
export async function resumeFromTelegramButton(
  services: Services,
  target: string,
  strategy: "same" | "new",
): Promise<string> {
  const [id = "", resumes] = target.split(".");
  const job = await requireOptimizeJob(services, id);
  if (job.resumes !== Number(resumes)) return "This run has already been resumed.";
  await resumeAfterPlateau(services, id, { strategy });
  return `Resumed with ${strategy === "new" ? "a new" : "the same"} strategy.`;
}

import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { nonEmptyTextField } from "../../platform/config/fields.ts";
import { pages } from "../../platform/config/pages.ts";
import type { Write } from "../../platform/db/client.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { type JobView, resumeJob } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { enqueue, html, lines } from "../../platform/notify/outbox.ts";
import { requireRun } from "./log.ts";
import type { OptimizeResult } from "./result.ts";
import { STRATEGIES } from "./search/editor.ts";

/** The value is stored in the outbox and in Telegram buttons that were already sent, so it cannot change. */
export const NEW_STRATEGY_ACTION = "rethink";

export const resumeOptions = z.strictObject({
  /** `same`, `new`, a strategy's name, or a free-text description of an approach. */
  strategy: nonEmptyTextField(1024).nullish(),
  /** The new total, which includes what has been spent. */
  budget_usd: z.number().positive().nullish(),
});
export type ResumeOptions = z.output<typeof resumeOptions>;

/** The strategy to resume with, given the last round's strategy and the user's choice. */
export function nextStrategy(last: string | null, choice: ResumeOptions["strategy"]): string | null {
  if (!choice || choice === "same") return last;
  const names = Object.keys(STRATEGIES);
  return choice === "new" ? (names[(names.indexOf(last ?? "") + 1) % names.length] ?? null) : choice;
}

export function plateauNoticeWrites(job: Job, summary: string): Write[] {
  const left = formatUsd(Math.max(0, (job.budgetUsd ?? 0) - job.spent()));
  const message = lines(
    html`<b>${job.skill ?? ""}: the run has reached a plateau</b>`,
    summary,
    `${left} of its budget is left.`,
  );
  const target = `${job.id}.${job.resumes}`;
  return enqueue(
    job,
    `plateau:${target}`,
    message,
    [
      { text: "Resume", action: "resume", target },
      { text: "New strategy", action: NEW_STRATEGY_ACTION, target },
    ],
    pages.job(job.id),
  );
}

export async function resumeAfterPlateau(services: Services, id: string, options: ResumeOptions): Promise<JobView> {
  const job = await requireRun(services, id);
  if (job.status === "done" && (job.result as OptimizeResult).stop_reason === "plateau")
    return resumeJob(services, id, options);
  throw new Problem(
    "invalid_state",
    `Only a run that stopped at a plateau can be resumed with a strategy, and this one is ${job.status}.`,
  );
}

/** Handles a Telegram button. Its target identifies one plateau, so a second press or an old button does nothing. */
export async function resumeByButton(services: Services, target: string, strategy: "same" | "new"): Promise<string> {
  const [id = "", resumes] = target.split(".");
  const job = await requireRun(services, id);
  if (job.resumes !== Number(resumes)) return "This run has already been resumed.";
  await resumeAfterPlateau(services, id, { strategy });
  return `Resumed with ${strategy === "new" ? "a new" : "the same"} strategy.`;
}

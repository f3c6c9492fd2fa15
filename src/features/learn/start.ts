// Defines the `learn` job, which runs one analysis of a skill, and starts it. learn.ts has the job's steps.

import { z } from "zod";
import type { Services } from "../../platform/config/env.ts";
import { defineJob } from "../../platform/jobs/job.ts";
import { type JobView, type NewJob, startJob } from "../../platform/jobs/jobs.ts";
import { analysisSchema } from "./analysis.ts";
import { runLearnJob } from "./learn.ts";

export const learnOptions = z.strictObject({
  /** Reports what would happen, without changing or proposing anything. */
  dry_run: z.boolean().nullish(),
  /** Runs the analysis even if there are no new finals. */
  force: z.boolean().nullish(),
  /**
   * Runs the rule review now, instead of waiting for the next quarter. The review proposes removing any rule that is no
   * longer needed, or that people keep reversing.
   */
  review: z.boolean().nullish(),
  budget_usd: z.number().positive().nullish(),
});
export type LearnOptions = z.infer<typeof learnOptions>;

/** The job's outcome code if the model analysis failed or covered only some drafts. */
const OUTCOME_CODE_BY_MODEL_STATUS: Record<string, string | undefined> = {
  failed: "model_failed",
  partial: "partly_analysed",
};

export const analysisJob = defineJob({
  kind: "learn",
  title: "Learning from edits",
  input: learnOptions,
  result: analysisSchema,
  needsModel: false,
  personalData: { holds: ["drafts"] },
  outcome: {
    fields: ["status", "dry_run", "summary", "model"],
    describe: ({ status, dry_run, summary, model }) => ({
      code:
        status === "skipped"
          ? status
          : dry_run
            ? "dry_run"
            : (OUTCOME_CODE_BY_MODEL_STATUS[model?.status ?? "off"] ?? "done"),
      text: summary,
    }),
  },
  run: runLearnJob,
});

export function startAnalysis(
  services: Services,
  skill: string,
  options: LearnOptions,
  jobIds: Pick<NewJob, "id" | "parent_id"> = {},
): Promise<JobView> {
  return startJob(services, analysisJob, { ...jobIds, skill, input: options, budget_usd: options.budget_usd });
}

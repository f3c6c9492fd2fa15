// Extends an optimiser run's inconclusive final test with more samples, at a person's request.

import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { isQueuedOrRunning, type JobView, resumeJob } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { requireOptimizeJob } from "./log.ts";
import { MAX_EXTENSIONS, type OptimizeResult } from "./result.ts";

export const moreSamplesOptions = z.strictObject({
  extra_usd: z
    .number()
    .positive()
    .nullish()
    .describe("The most to spend on the new samples. The default is the result's `more_samples.suggested_usd`."),
});
export type MoreSamplesOptions = z.output<typeof moreSamplesOptions>;

export async function extendFinalTest(
  services: Services,
  id: string,
  { extra_usd: requestedUsd }: MoreSamplesOptions,
): Promise<JobView> {
  const job = await requireOptimizeJob(services, id);
  const result = job.result as OptimizeResult | null;
  const extensionCost = job.status === "done" && result?.more_samples;
  if (!extensionCost)
    throw new Problem("invalid_state", `This run cannot take more test samples. ${whyNotExtendable(job, result)}`);
  const extra_usd = requestedUsd ?? extensionCost.suggested_usd;
  if (extra_usd < extensionCost.min_usd) {
    throw new Problem(
      "invalid_input",
      `${formatUsd(extra_usd)} is too little to test the cases again. Give at least ${formatUsd(extensionCost.min_usd)}.`,
    );
  }
  const budget_usd = Math.max(job.budget_usd ?? 0, job.cost_usd + extra_usd);
  // The run is done, and only offers the extension as optional extra work. `acceptsOffer` resumes it for that work.
  return resumeJob(services, id, { budget_usd, extra_usd }, { acceptsOffer: true });
}

function whyNotExtendable(job: JobView, result: OptimizeResult | null): string {
  if (isQueuedOrRunning(job) || job.status === "waiting") return "It has not ended yet.";
  if (job.status !== "done") return `It ${job.status === "failed" ? "failed" : "was cancelled"}, so resume it first.`;
  if (!result?.test) return "It had no final test.";
  if (result.verdict !== "inconclusive") return `Its final test has already given the verdict ${result.verdict}.`;
  if ((result.test.extensions ?? 0) >= MAX_EXTENSIONS)
    return `Its test has been extended ${MAX_EXTENSIONS} times, and extending it again would make a false positive too likely. Add cases, and start a new run.`;
  return "It ended under an earlier release, which did not store the data needed to extend the test. Start a new run.";
}

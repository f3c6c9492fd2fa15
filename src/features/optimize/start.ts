import { isJudged } from "../../evals/checklist.ts";
import { fingerprintOf, loadEvals } from "../../evals/store.ts";
import type { Services } from "../../platform/config/env.ts";
import { type JobView, type NewJob, startJob } from "../../platform/jobs/jobs.ts";
import { requireModels } from "../../platform/llm/gateway.ts";
import { DEFAULT_BUDGET_USD, type OptimizeOptions } from "./options.ts";
import { checkPreconditions, evalsFor, readSubject } from "./setup.ts";

/** An optimize job's input. Only a scheduled run's result can go live unasked, and no request can claim to be one. */
export type OptimizeInput = OptimizeOptions & { scheduled?: boolean };

/** Refuses a run that cannot work, and otherwise starts it. The warnings are known before anything is spent. */
export async function startOptimize(
  services: Services,
  skill: string,
  input: OptimizeInput,
  lineage: Pick<NewJob, "id" | "parent_id"> = {},
): Promise<JobView & { warnings: string[] }> {
  const [subject, stored] = await Promise.all([readSubject(services, skill, input), loadEvals(services.db, skill)]);
  const evals = evalsFor(input, stored);
  const { warnings } = checkPreconditions(subject, evals, input);

  const { execute, mutate, judge } = subject.models;
  const usesJudge = evals.checklist?.items.some(isJudged) || evals.cases.some((testCase) => testCase.expectations);
  requireModels(services.env, mutate, ...(input.metric ? [] : [execute]), ...(usesJudge ? [judge] : []));

  const budget_usd = input.budget_usd ?? DEFAULT_BUDGET_USD;
  // By this, round batches know what has been tried.
  const marked = { ...input, fingerprint: await fingerprintOf(subject.content, evals) };
  const job = await startJob(services, { ...lineage, kind: "optimize", skill, input: marked, budget_usd });
  return { ...job, warnings };
}

// Validates an optimiser run and estimates its cost before it spends anything.

import { z } from "zod";
import { requireModelsOrAgent } from "../../evals/agent.ts";
import { usesJudge } from "../../evals/runnable.ts";
import { type EvalSuite, loadEvalSuite } from "../../evals/store.ts";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { readMonthlySpend } from "../../platform/llm/spend.ts";
import { describeShortfall, estimateCosts, minimumBudgetUsd } from "./costs.ts";
import { DEFAULT_BUDGET_USD, type OptimizeOptions } from "./options.ts";
import { checkPreconditions, modelRolesOf, resolveEvalSuite, type SkillSnapshot, snapshotSkill } from "./start.ts";

export const preflightSchema = z.object({
  warnings: z
    .array(z.string())
    .describe("Warnings about missing files, scripts, tools or variables, and about the monthly cap."),
  minimum_budget_usd: z.number().describe("The estimated cost of the baseline, one round and the final test."),
  sample_usd: z.number().describe("The estimated cost of generating and judging one output."),
  monthly_left_usd: z.number().describe("The amount left under the monthly cap on jobs."),
});
export type Preflight = z.infer<typeof preflightSchema>;

/** Throws if the run would have no way to score texts, or would be unable to call one of its models. */
export async function preflight(
  services: Services,
  skill: string,
  options: OptimizeOptions,
): Promise<{ report: Preflight; snapshot: SkillSnapshot; evals: EvalSuite }> {
  const [snapshot, storedEvals] = await Promise.all([
    snapshotSkill(services, skill, options),
    loadEvalSuite(services.db, skill),
  ]);
  const evals = resolveEvalSuite(options, storedEvals);
  const { warnings } = checkPreconditions(snapshot, evals, options);

  const roles = modelRolesOf(snapshot);
  const calledModels = [
    roles.analyse,
    ...(options.metric ? [] : [roles.write]),
    ...(usesJudge(evals) ? [roles.judge] : []),
  ];
  requireModelsOrAgent(services.env, calledModels, options.agent);

  const costs = estimateCosts(services.env, snapshot.content, evals, roles);
  const minimum_budget_usd = minimumBudgetUsd(costs, Boolean(options.dry_run));
  const { spent_usd, cap_usd } = await readMonthlySpend(services, "jobs");
  const monthly_left_usd = Math.max(0, cap_usd - spent_usd);
  const budgetUsd = options.budget_usd ?? DEFAULT_BUDGET_USD;
  // A minimum budget of 0 means that the models are free, and the cap does not apply to free models.
  if (minimum_budget_usd > 0 && monthly_left_usd < budgetUsd) {
    warnings.push(
      `Only ${formatUsd(monthly_left_usd)} is left of the monthly cap of ${formatUsd(cap_usd)}, so the run may fail before it has used its budget of ${formatUsd(budgetUsd)}. Lower the budget, or raise MONTHLY_BUDGET_USD.`,
    );
  }
  return { report: { warnings, minimum_budget_usd, sample_usd: costs.sampleUsd, monthly_left_usd }, snapshot, evals };
}

/** Throws if the run could not pay for testing even one change. */
export function requireAffordable({ minimum_budget_usd, monthly_left_usd }: Preflight, budgetUsd: number): void {
  if (budgetUsd < minimum_budget_usd)
    throw new Problem("invalid_input", `${describeShortfall(budgetUsd, minimum_budget_usd)} Nothing was spent.`);
  if (monthly_left_usd < minimum_budget_usd) {
    throw new Problem(
      "spend_cap_reached",
      `The run needs at least ${formatUsd(minimum_budget_usd)}, and only ${formatUsd(monthly_left_usd)} is left of the monthly cap. Raise MONTHLY_BUDGET_USD or wait for next month.`,
    );
  }
}

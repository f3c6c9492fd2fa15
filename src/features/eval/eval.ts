// An eval scores a skill on all of its cases, and changes nothing. It can also compare the skill's text (the candidate)
// with baselines: another text of the skill, or no skill at all. The candidate and the baselines are called variants.
// A run is one execution of a variant on one case, and a repeat is one run of every case.

import { and, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { requireModelsOrAgent, type SkillVariant } from "../../evals/agent.ts";
import { checksFor } from "../../evals/checklist.ts";
import type { Services } from "../../platform/config/env.ts";
import { unindexed } from "../../platform/db/client.ts";
import { type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { defineJob, type Job } from "../../platform/jobs/job.ts";
import { type JobView, startJob } from "../../platform/jobs/jobs.ts";
import { type ComparisonVerdict, computeDifference, decideComparison, MAX_REPEATS } from "./comparison.ts";
import { DEFAULT_EVAL_BUDGET_USD, type EvalOptions, evalOptions } from "./options.ts";
import {
  type Comparison,
  compareWithBaseline,
  type EvalResult,
  evalResultSchema,
  evalStatusCode,
  guardPassRate,
  pairCases,
  type ScoredRun,
  scoreMetric,
  summarizeVariant,
  withVerdictAndSummary,
} from "./result.ts";
import { EvalRunner } from "./runner.ts";
import { clearEvalTexts } from "./samples.ts";
import { resolveEvalSetup } from "./setup.ts";

export const evalJob = defineJob({
  kind: "eval",
  title: "Eval",
  input: evalOptions,
  result: evalResultSchema,
  needsModel: true,
  personalData: { holds: ["cases"], clearOutputs: clearEvalTexts },
  outcome: {
    fields: ["verdict", "min_score", "summary", "is_over_budget"],
    describe: (result) => ({ code: result.is_over_budget ? "budget" : evalStatusCode(result), text: result.summary }),
  },
  run: runEval,
});

/** Validates the options and starts an eval. Any warnings are returned at once, before the eval spends money. */
export async function startEval(
  services: Services,
  skill: string,
  input: EvalOptions,
  id?: string,
): Promise<JobView & { warnings: string[] }> {
  const { models, warnings } = await resolveEvalSetup(services, skill, input);
  const calledModels = [...(input.agent ? [] : [models.execute]), ...(models.judge ? [models.judge] : [])];
  requireModelsOrAgent(services.env, calledModels, input.agent);
  const job = await startJob(services, evalJob, {
    id,
    skill,
    input,
    budget_usd: input.budget_usd ?? DEFAULT_EVAL_BUDGET_USD,
  });
  return { ...job, warnings };
}

/** Runs every case with each variant, and repeats the cases for as long as a comparison is undecided. */
async function runEval(job: Job, options: EvalOptions): Promise<EvalResult> {
  // The step key "subject" is in stored journals, so it cannot change.
  const setup = await job.step("subject", () => resolveEvalSetup(job, job.skill as string, options));
  const { candidate, baselines, cases, models } = setup;
  const runner = new EvalRunner(job, setup, options);
  const { runs } = runner;
  const checklist = checksFor(setup.checklist);
  const verdicts = new Map<SkillVariant, ComparisonVerdict>();
  const minRepeats = options.repeats ?? 1;
  let plannedRuns = runner.minimumRuns;

  const buildResult = (): EvalResult =>
    withVerdictAndSummary({
      version: candidate.version,
      ...summarizeVariant(runs, "candidate", checklist),
      min_score: options.min_score ?? null,
      cases: cases.length,
      comparisons: baselines.map(({ variant, version }) => ({
        variant: variant as Comparison["variant"],
        version,
        ...summarizeVariant(runs, variant, checklist),
        verdict: verdicts.get(variant) ?? null,
        ...compareWithBaseline(runs, variant as Comparison["variant"]),
      })),
      runs: {
        planned: plannedRuns,
        done: runs.length,
        cached: runs.filter(({ is_cached }) => is_cached).length,
        failed: runs.filter(({ score }) => score === null).length,
      },
      ...(runner.isOverBudget && { is_over_budget: true }),
      executor: models.execute,
      judge: models.judge,
      warnings: setup.warnings,
    });
  // With `toJSON`, the result is built only if `job.report` stores it. A job that is replaying its journal skips the
  // reports that it has already made, so it does not build their outdated results.
  const reportProgress = (key: string): Promise<void> => job.report(`report:${key}`, { toJSON: buildResult });

  await reportProgress("start");
  let undecidedBaselines = baselines;
  for (let repeat = 1; ; repeat++) {
    for (const text of [candidate, ...undecidedBaselines]) await runner.runCases(text, repeat, reportProgress);
    if (runs.some(({ score }) => score === null)) break;
    if (repeat < minRepeats) continue;
    for (const { variant } of undecidedBaselines) {
      const verdict = decideAgainstBaseline(runs, variant, repeat === (options.repeats ?? MAX_REPEATS));
      if (verdict) verdicts.set(variant, verdict);
    }
    undecidedBaselines = undecidedBaselines.filter(({ variant }) => !verdicts.has(variant));
    if (undecidedBaselines.length === 0) break;
    plannedRuns += cases.length * (1 + undecidedBaselines.length);
  }
  return buildResult();
}

function decideAgainstBaseline(
  runs: ScoredRun[],
  variant: SkillVariant,
  isLastRepeat: boolean,
): ComparisonVerdict | null {
  const guardPairs = pairCases(runs, variant, guardPassRate);
  const scoreDifference = computeDifference(pairCases(runs, variant, scoreMetric));
  return decideComparison(scoreDifference, guardPairs.length > 0 ? computeDifference(guardPairs) : null, isLastRepeat);
}

/** One finished eval in a skill's score history. */
export const scoreEntrySchema = evalResultSchema
  .pick({
    version: true,
    verdict: true,
    score: true,
    min_score: true,
    interval: true,
    cases: true,
    executor: true,
    judge: true,
  })
  .extend({ job_id: z.string(), cost_usd: z.number(), created_at: z.iso.datetime() });
export type ScoreEntry = z.output<typeof scoreEntrySchema>;

/** A skill's finished evals, newest first. */
export async function listScores({ db }: Services, skill: string, query: PageQuery): Promise<Page<ScoreEntry>> {
  const page = await readPage(db, query, {
    from: jobs,
    columns: {
      job_id: jobs.id,
      cost_usd: jobs.cost_usd,
      created_at: jobs.created_at,
      result: sql<string>`json_remove(${jobs.result}, '$.comparisons', '$.checks')`,
    },
    where: [and(eq(jobs.skill, skill), eq(jobs.kind, "eval"), eq(unindexed(jobs.status), "done"))],
  });
  return {
    ...page,
    items: page.items.map(({ result, ...job }) => scoreEntrySchema.parse({ ...JSON.parse(result), ...job })),
  };
}

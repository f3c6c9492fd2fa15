import { z } from "zod";
import { isJudged } from "../../evals/checklist.ts";
import { type Evals, evalsFingerprint, loadEvals } from "../../evals/store.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { commit } from "../../platform/db/client.ts";
import { defineJob, type Job } from "../../platform/jobs/job.ts";
import { type JobView, type NewJob, startJob } from "../../platform/jobs/jobs.ts";
import { requireModels } from "../../platform/llm/gateway.ts";
import { recentLearnings } from "../../skills/learnings.ts";
import { listRules } from "../../skills/rules.ts";
import type { Sample } from "./checklist/samples.ts";
import { ChecklistScorer } from "./checklist/scorer.ts";
import { clearLoggedOutputs, RunLog } from "./log.ts";
import { MetricScorer } from "./metric-scorer.ts";
import { DEFAULT_BUDGET_USD, optimizeOptions, resolveLimits } from "./options.ts";
import { gateRun, proposeResult, type RunProposal } from "./proposal.ts";
import { type FinalTest, type OptimizeResult, optimizeResultSchema, runVerdict, summarizeResult } from "./result.ts";
import { nextStrategy, plateauNoticeWrites, type ResumeOptions } from "./resume.ts";
import { Editor } from "./search/editor.ts";
import { roundStatus } from "./search/round.ts";
import { type RunBudget, type SearchContext, type SearchStopReason, search } from "./search/search.ts";
import { SearchState } from "./search/state.ts";
import { indexProtectedTexts } from "./search/validate.ts";
import {
  checkPreconditions,
  modelRolesOf,
  resolveEvals,
  type SkillSnapshot,
  snapshotSkill,
  withRuleGuards,
} from "./start.ts";

/** The job's input. Only a scheduled run's result can be applied automatically, so requests cannot set `scheduled`. */
const optimizeInput = optimizeOptions.safeExtend({
  scheduled: z.boolean().optional(),
  fingerprint: z.string().optional(),
});
export type OptimizeInput = z.infer<typeof optimizeInput>;

export const optimizeJob = defineJob({
  kind: "optimize",
  title: "Optimiser run",
  input: optimizeInput,
  result: optimizeResultSchema,
  needsModel: true,
  personalData: { holds: ["cases"], clearOutputs: clearLoggedOutputs },
  run: runOptimize,
});

/** Validates the options and starts a run. The warnings are returned before anything is spent. */
export async function startOptimize(
  services: Services,
  skill: string,
  input: OptimizeInput,
  lineage: Pick<NewJob, "id" | "parent_id"> = {},
): Promise<JobView & { warnings: string[] }> {
  const [snapshot, stored] = await Promise.all([snapshotSkill(services, skill, input), loadEvals(services.db, skill)]);
  const evals = resolveEvals(input, stored);
  const { warnings } = checkPreconditions(snapshot, evals, input);

  const { write, analyse, judge } = modelRolesOf(snapshot);
  const usesJudge = evals.checklist?.items.some(isJudged) || evals.cases.some((testCase) => testCase.expectations);
  requireModels(services.env, analyse, ...(input.metric ? [] : [write]), ...(usesJudge ? [judge] : []));

  const budget_usd = input.budget_usd ?? DEFAULT_BUDGET_USD;
  // Scheduled batches use the fingerprint to skip a skill that has not changed.
  const fingerprinted = { ...input, fingerprint: await evalsFingerprint(snapshot.content, evals) };
  const job = await startJob(services, optimizeJob, { ...lineage, skill, input: fingerprinted, budget_usd });
  return { ...job, warnings };
}

/**
 * Measures a baseline, searches, runs the final test and submits a proposal. After a plateau the job is suspended, and
 * each resume starts another segment of the search.
 */
async function runOptimize(job: Job, input: OptimizeInput): Promise<OptimizeResult> {
  const run = await createRunContext(job, input);
  const { state, editor, scorer, limits, log } = run;
  let checkpointCount = 0;
  const checkpoint = async (): Promise<void> => {
    checkpointCount += 1;
    if (await log.save(state.rounds, run.samples))
      await job.report(`report:${checkpointCount}`, buildResult(run, null, null));
    // A resume can change the budget, so it is journalled: a replay must see the value that applied at the time.
    run.budget.budgetUsd = await job.step(`budget:${checkpointCount}`, () => job.budgetUsd ?? run.budget.budgetUsd);
  };

  await job.report("report:0", buildResult(run, null, null));
  await scorer.measureBaseline();
  const guardMetric = scorer instanceof MetricScorer ? scorer.baselineGuard : null;
  await log.saveBaseline(state.original, scorer.baseline, guardMetric, run.samples);

  const tests = new Map<string, FinalTest>();
  const proposed: RunProposal[] = [];
  let proposal: OptimizeResult["proposal"] = null;
  for (let segment = 1; ; segment++) {
    await checkpoint();
    const reason = await search(run, checkpoint);
    await checkpoint();
    const { original, best } = state;
    // Each text is tested only once, because repeated testing inflates the false positive rate.
    const isTestDue = best !== original && !tests.has(best) && !limits.dry_run && reason !== "metric_error";
    if (isTestDue) tests.set(best, await scorer.finalTest());
    await log.save(state.rounds, run.samples);

    const result = buildResult(run, reason, tests.get(best) ?? null);
    if (limits.dry_run) return { ...result, estimate: scorer.forecast(resolveLimits({ ...input, dry_run: false })) };
    if (result.verdict !== "no_gain" && proposed.at(-1)?.content !== best) {
      const isScheduled = Boolean(input.scheduled) && segment === 1;
      const keptChanges = state.kept.map(({ change }) => change);
      proposal = await job.step(`propose:${segment}`, () => {
        const verdict = gateRun({ ...result, original, isScheduled, sources: run.inputs });
        return proposeResult(job, run.snapshot, { content: best, keptChanges, verdict, result }, proposed);
      });
      if (proposal) proposed.push({ id: proposal.id, content: best, keptChanges });
      else result.warnings = [...result.warnings, "The skill has changed too much for these changes to be proposed."];
    }
    result.proposal = proposal;
    if (reason !== "plateau") return result;

    // A batch sends one digest for all of its runs.
    if (!input.scheduled || segment > 1)
      await job.step(`tell:${segment}`, () => commit(job.db, plateauNoticeWrites(job, result.summary)));
    const { strategy } = await job.suspendUntilResumed<ResumeOptions>(`plateau:${segment}`, result);
    editor.choose(nextStrategy(state.rounds.findLast((round) => round.strategy)?.strategy ?? null, strategy));
    editor.isOutOfBudget = false;
    state.streaks.sinceBest = 0;
    await job.report(`resumed:${segment}`, { ...buildResult(run, null, null), proposal });
  }
}

function buildResult(run: RunContext, stop_reason: SearchStopReason | null, test: FinalTest | null): OptimizeResult {
  const { state, scorer, limits, snapshot, needs, warnings } = run;
  const verdict = runVerdict(state.best !== state.original, test?.interval ?? null, limits.min_delta);
  const baseline_score = test?.before ?? scorer.baseline;
  const total_rounds = state.rounds.length - state.pending.length;
  const result = {
    verdict,
    content: verdict === "no_gain" ? state.original : state.best,
    stop_reason,
    base_version: snapshot.version,
    baseline_score,
    final_score: verdict === "no_gain" ? baseline_score : (test?.after ?? state.kept.at(-1)?.after ?? null),
    gain: test?.gain ?? null,
    interval: test?.interval ?? null,
    test,
    total_rounds,
    kept: state.kept.length,
    reverted: total_rounds - state.kept.length,
    skipped: state.rounds.filter((round) => roundStatus(round) === "skipped").length,
    needs,
    warnings,
    dry_run: limits.dry_run,
    estimate: null,
    proposal: null,
  };
  return { ...result, summary: summarizeResult(result) };
}

/** The state and collaborators of one run. */
interface RunContext extends SearchContext, Pick<OptimizeResult, "needs" | "warnings"> {
  snapshot: SkillSnapshot;
  /** The texts of the cases, which a change must not copy. */
  inputs: string[];
  samples: Sample[];
  budget: RunBudget;
  log: RunLog;
}

/** Takes a snapshot of the skill, its checklist and its cases. Later changes to them do not affect the run. */
async function createRunContext(job: Job, input: OptimizeInput): Promise<RunContext> {
  const skill = job.skill as string;
  const {
    subject: snapshot,
    learnings,
    startedAt,
    budgetUsd,
  } = await job.step("subject", async () => ({
    subject: await snapshotSkill(job, skill, input),
    learnings: await recentLearnings(job, skill),
    startedAt: timestamp(),
    budgetUsd: job.budgetUsd ?? DEFAULT_BUDGET_USD,
  }));
  // Validate inside the step, so that a resume after a failure reloads whatever the user has fixed.
  const evals = await job.step("evals", async () => {
    const found = resolveEvals(input, await loadEvals(job.db, skill));
    const checked = { ...found, ...checkPreconditions(snapshot, found, input) };
    return input.metric
      ? checked
      : { ...checked, checklist: withRuleGuards(found.checklist, await listRules(job, skill)) };
  });

  const inputs = evals.cases.flatMap((testCase) => [testCase.input, ...Object.values(testCase.variables ?? {})]);
  const state = new SearchState(snapshot.content, indexProtectedTexts(inputs, judgedQuestions(evals)));
  const shared = { job, state, limits: resolveLimits(input), budget: { budgetUsd } };
  const scorer = input.metric
    ? new MetricScorer({ ...shared, options: input.metric })
    : new ChecklistScorer({ ...shared, evals, models: modelRolesOf(snapshot), seed: String(input.seed ?? job.id) });
  const background = { [input.metric ? "goal" : "checklist"]: scorer.goal, learnings: learnings.join("\n") };
  return {
    ...shared,
    snapshot,
    inputs,
    scorer,
    samples: scorer instanceof ChecklistScorer ? scorer.sampler.samples : [],
    editor: new Editor(job, state, modelRolesOf(snapshot).analyse, background),
    log: new RunLog(job, startedAt),
    needs: evals.needs,
    warnings: evals.warnings,
  };
}

/** Mechanical checks are excluded, because the skill must be able to name a phrase that such a check requires. */
function judgedQuestions({ checklist, cases }: Evals): string[] {
  const judged = (checklist?.items ?? []).filter(isJudged).map(({ question = "" }) => question);
  return [...judged, ...cases.flatMap(({ expectations = [] }) => expectations)];
}

import { z } from "zod";
import { isJudged } from "../../evals/checklist.ts";
import { type Evals, evalsFingerprint, loadEvals } from "../../evals/store.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { commit } from "../../platform/db/client.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { defineJob } from "../../platform/jobs/job.ts";
import { type JobView, type NewJob, startJob } from "../../platform/jobs/jobs.ts";
import { requireModels } from "../../platform/llm/gateway.ts";
import { recentLearnings } from "../../skills/learnings.ts";
import { listRules } from "../../skills/rules.ts";
import type { Sample } from "./checklist/samples.ts";
import { ChecklistScorer } from "./checklist/scorer.ts";
import { clearLoggedOutputs, RunLog } from "./log.ts";
import { MetricScorer } from "./metric-scorer.ts";
import { DEFAULT_BUDGET_USD, optimizeOptions, resolveLimits } from "./options.ts";
import { gateRun, type Offer, propose } from "./proposal.ts";
import { type FinalTest, type OptimizeResult, optimizeResultSchema, runVerdict, summarizeResult } from "./result.ts";
import { nextStrategy, plateauNoticeWrites, type ResumeOptions } from "./resume.ts";
import { Editor } from "./search/editor.ts";
import { roundStatus } from "./search/round.ts";
import { type RunBudget, type SearchContext, type SearchStopReason, search } from "./search/search.ts";
import { SearchState } from "./search/state.ts";
import { indexProtectedTexts } from "./search/validate.ts";
import { checkPreconditions, resolveEvals, type SkillSnapshot, snapshotSkill, withRuleGuards } from "./start.ts";

/** An optimize job's input. Only a scheduled run's result can go live unasked, and no request can claim to be one. */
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

/** Refuses a run that cannot work, and otherwise starts it. The warnings are known before anything is spent. */
export async function startOptimize(
  services: Services,
  skill: string,
  input: OptimizeInput,
  lineage: Pick<NewJob, "id" | "parent_id"> = {},
): Promise<JobView & { warnings: string[] }> {
  const [subject, stored] = await Promise.all([snapshotSkill(services, skill, input), loadEvals(services.db, skill)]);
  const evals = resolveEvals(input, stored);
  const { warnings } = checkPreconditions(subject, evals, input);

  const { execute, mutate, judge } = subject.models;
  const usesJudge = evals.checklist?.items.some(isJudged) || evals.cases.some((testCase) => testCase.expectations);
  requireModels(services.env, mutate, ...(input.metric ? [] : [execute]), ...(usesJudge ? [judge] : []));

  const budget_usd = input.budget_usd ?? DEFAULT_BUDGET_USD;
  // By this, round batches know what has been tried.
  const marked = { ...input, fingerprint: await evalsFingerprint(subject.content, evals) };
  const job = await startJob(services, optimizeJob, { ...lineage, skill, input: marked, budget_usd });
  return { ...job, warnings };
}

/** The optimize job: baseline, search, final test, proposal. After a plateau it rests, and may do another leg. */
async function runOptimize(job: Job, input: OptimizeInput): Promise<OptimizeResult> {
  const run = await openRun(job, input);
  const { ledger, editor, scorer, limits, log } = run;
  let turn = 0;
  const checkpoint = async (): Promise<void> => {
    turn += 1;
    if (await log.save(ledger.rounds, run.samples)) await job.report(`report:${turn}`, resultOf(run, null, null));
    // A resume can change the budget, and a replay must see the one that held at the time.
    run.purse.budgetUsd = await job.step(`budget:${turn}`, () => job.budgetUsd ?? run.purse.budgetUsd);
  };

  await job.report("report:0", resultOf(run, null, null));
  await scorer.measureBaseline();
  const guardMetric = scorer instanceof MetricScorer ? scorer.baselineGuard : null;
  await log.saveBaseline(ledger.original, scorer.baseline, guardMetric, run.samples);

  const tests = new Map<string, FinalTest>();
  const offers: Offer[] = [];
  let proposal: OptimizeResult["proposal"] = null;
  for (let leg = 1; ; leg++) {
    await checkpoint();
    const reason = await search(run, checkpoint);
    await checkpoint();
    const { original, best } = ledger;
    // No text is tested twice: a second try would be a second chance for noise.
    const isTestDue = best !== original && !tests.has(best) && !limits.dry_run && reason !== "metric_error";
    if (isTestDue) tests.set(best, await scorer.finalTest());
    await log.save(ledger.rounds, run.samples);

    const result = resultOf(run, reason, tests.get(best) ?? null);
    if (limits.dry_run) return { ...result, estimate: scorer.forecast(resolveLimits({ ...input, dry_run: false })) };
    if (result.verdict !== "no_gain" && offers.at(-1)?.content !== best) {
      const isScheduled = Boolean(input.scheduled) && leg === 1;
      const ideas = ledger.kept.map(({ idea }) => idea);
      proposal = await job.step(`propose:${leg}`, () => {
        const verdict = gateRun({ ...result, original, isScheduled, sources: run.inputs });
        return propose(job, run.subject, { content: best, ideas, verdict, result }, offers);
      });
      if (proposal) offers.push({ id: proposal.id, content: best, ideas });
      else result.warnings = [...result.warnings, "The skill has changed too much for these changes to be proposed."];
    }
    result.proposal = proposal;
    if (reason !== "plateau") return result;

    // A batch sends one digest for all of its runs.
    if (!input.scheduled || leg > 1)
      await job.step(`tell:${leg}`, () => commit(job.db, plateauNoticeWrites(job, result.summary)));
    const { strategy } = await job.suspendUntilResumed<ResumeOptions>(`plateau:${leg}`, result);
    editor.choose(nextStrategy(ledger.rounds.findLast((round) => round.strategy)?.strategy ?? null, strategy));
    editor.isOutOfBudget = false;
    ledger.streaks.sinceBest = 0;
    await job.report(`resumed:${leg}`, { ...resultOf(run, null, null), proposal });
  }
}

function resultOf(run: Run, stop_reason: SearchStopReason | null, test: FinalTest | null): OptimizeResult {
  const { ledger, scorer, limits, subject, needs, warnings } = run;
  const verdict = runVerdict(ledger.best !== ledger.original, test?.interval ?? null, limits.min_delta);
  const baseline_score = test?.before ?? scorer.baseline;
  const total_rounds = ledger.rounds.length - ledger.pending.length;
  const result = {
    verdict,
    content: verdict === "no_gain" ? ledger.original : ledger.best,
    stop_reason,
    base_version: subject.version,
    baseline_score,
    final_score: verdict === "no_gain" ? baseline_score : (test?.after ?? ledger.kept.at(-1)?.after ?? null),
    gain: test?.gain ?? null,
    interval: test?.interval ?? null,
    test,
    total_rounds,
    kept: ledger.kept.length,
    reverted: total_rounds - ledger.kept.length,
    skipped: ledger.rounds.filter((round) => roundStatus(round) === "skipped").length,
    needs,
    warnings,
    dry_run: limits.dry_run,
    estimate: null,
    proposal: null,
  };
  return { ...result, summary: summarizeResult(result) };
}

/** Everything that one run works with. */
export interface Run extends SearchContext, Pick<OptimizeResult, "needs" | "warnings"> {
  subject: SkillSnapshot;
  /** The texts of the cases, which a change must not copy. */
  inputs: string[];
  samples: Sample[];
  purse: RunBudget;
  log: RunLog;
}

/** Reads the skill, its checks and its cases once. Nothing that happens to them later reaches the run. */
export async function openRun(job: Job, input: OptimizeInput): Promise<Run> {
  const skill = job.skill as string;
  const { subject, learnings, startedAt, budgetUsd } = await job.step("subject", async () => ({
    subject: await snapshotSkill(job, skill, input),
    learnings: await recentLearnings(job, skill),
    startedAt: timestamp(),
    budgetUsd: job.budgetUsd ?? DEFAULT_BUDGET_USD,
  }));
  // Checked inside the step too, so that a resume reads what a person has mended.
  const evals = await job.step("evals", async () => {
    const found = resolveEvals(input, await loadEvals(job.db, skill));
    const checked = { ...found, ...checkPreconditions(subject, found, input) };
    return input.metric
      ? checked
      : { ...checked, checklist: withRuleGuards(found.checklist, await listRules(job, skill)) };
  });

  const inputs = evals.cases.flatMap((testCase) => [testCase.input, ...Object.values(testCase.variables ?? {})]);
  const ledger = new SearchState(subject.content, indexProtectedTexts(inputs, questionsOf(evals)));
  const shared = { job, ledger, limits: resolveLimits(input), purse: { budgetUsd } };
  const scorer = input.metric
    ? new MetricScorer({ ...shared, options: input.metric })
    : new ChecklistScorer({ ...shared, evals, models: subject.models, seed: String(input.seed ?? job.id) });
  const background = { [input.metric ? "goal" : "checklist"]: scorer.goal, learnings: learnings.join("\n") };
  return {
    ...shared,
    subject,
    inputs,
    scorer,
    samples: scorer instanceof ChecklistScorer ? scorer.sampler.samples : [],
    editor: new Editor(job, ledger, subject.models.mutate, background),
    log: new RunLog(job, startedAt),
    needs: evals.needs,
    warnings: evals.warnings,
  };
}

/** A mechanical check is left out: a skill must be free to name the phrase that it demands. */
function questionsOf({ checklist, cases }: Evals): string[] {
  const judged = (checklist?.items ?? []).filter(isJudged).map(({ question = "" }) => question);
  return [...judged, ...cases.flatMap(({ expectations = [] }) => expectations)];
}

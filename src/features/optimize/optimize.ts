// The job for an optimiser run: how it starts, the order of its stages, and its result.

import { z } from "zod";
import { AgentDelegate } from "../../evals/agent.ts";
import { checksFor, isJudged } from "../../evals/checklist.ts";
import { needsAgent } from "../../evals/dependencies.ts";
import { RUN_CAPABILITIES } from "../../evals/execution.ts";
import { usesJudge } from "../../evals/runnable.ts";
import { type EvalSuite, evalSuiteFingerprint, loadEvalSuite } from "../../evals/store.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { commit } from "../../platform/db/client.ts";
import { defineJob, type Job } from "../../platform/jobs/job.ts";
import { type JobView, type NewJob, OFFER_KEY_MARKER, startJob } from "../../platform/jobs/jobs.ts";
import { recentLearnings } from "../../skills/learnings.ts";
import { listRules } from "../../skills/rules.ts";
import {
  CARRY_OVER_WARNING,
  type CarriedRun,
  carriedProposals,
  carryOver,
  restoreRounds,
  SEARCH_VERSION,
} from "./carry-over.ts";
import { SampleRecovery } from "./checklist/recovery.ts";
import { type Sample, wasAttempted } from "./checklist/samples.ts";
import { ChecklistScorer } from "./checklist/scorer.ts";
import { estimateCosts, type RunCosts } from "./costs.ts";
import { currentRunResult, emptyRunResult } from "./current-result.ts";
import { forecastSameAsDryRun } from "./forecast.ts";
import { clearLoggedOutputs, RunLog } from "./log.ts";
import { MetricScorer } from "./metric-scorer.ts";
import type { MoreSamplesOptions } from "./more-samples.ts";
import { DEFAULT_BUDGET_USD, optimizeOptions, resolveLimits } from "./options.ts";
import { describeForecast, isWorthProposing, runOutcomeCode } from "./outcome.ts";
import { preflight, requireAffordable } from "./preflight.ts";
import { proposeResult, withdrawProposal } from "./proposal.ts";
import {
  type ExtensionCost,
  type FinalTest,
  MAX_EXTENSIONS,
  type OptimizeResult,
  optimizeResultSchema,
  runVerdict,
  summarizeResult,
} from "./result.ts";
import { enqueuePlateauMessage, nextStrategy, type ResumeOptions, requireBudgetToResume } from "./resume.ts";
import { classifyRunResult } from "./safety/gate.ts";
import { Screener } from "./safety/screening.ts";
import { Editor } from "./search/editor.ts";
import { roundStatus } from "./search/round.ts";
import { type RunBudget, type SearchContext, type SearchStopReason, search } from "./search/search.ts";
import { SearchState } from "./search/state.ts";
import { normalizeProtectedTexts } from "./search/validate.ts";
import {
  checkPreconditions,
  modelRolesOf,
  resolveEvalSuite,
  type SkillSnapshot,
  snapshotSkill,
  withRuleGuards,
} from "./start.ts";
import { Supervisor } from "./supervisor.ts";

/** The job's input. Only a scheduled run's result can be applied automatically, so requests cannot set `scheduled`. */
const optimizeInput = optimizeOptions.safeExtend({
  scheduled: z.boolean().optional(),
  /** A hash of the skill's text, checks, cases and files, which a batch uses to detect an unchanged skill. */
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
  outcome: {
    fields: ["verdict", "stop_reason", "dry_run", "skipped", "total_rounds", "summary"],
    describe: (result) => ({ code: runOutcomeCode(result), text: result.summary }),
  },
  run: runOptimize,
  currentResult: currentRunResult,
  emptyResult: emptyRunResult,
  checkResume: requireBudgetToResume,
});

/** Validates the options and starts a run. The warnings are returned before anything is spent. */
export async function startOptimize(
  services: Services,
  skill: string,
  input: OptimizeInput,
  jobIds: Pick<NewJob, "id" | "parent_id"> = {},
): Promise<JobView & { warnings: string[] }> {
  const { report, snapshot, evals } = await preflight(services, skill, input);
  const budget_usd = input.budget_usd ?? DEFAULT_BUDGET_USD;
  requireAffordable(report, budget_usd);
  const inputWithFingerprint = { ...input, fingerprint: await evalSuiteFingerprint(snapshot.content, evals) };
  const job = await startJob(services, optimizeJob, { ...jobIds, skill, input: inputWithFingerprint, budget_usd });
  return { ...job, warnings: report.warnings };
}

/**
 * Measures a baseline, searches, runs the final test and submits a proposal. After a plateau the job is suspended, and
 * resuming it continues the search. After an inconclusive final test, resuming it can instead extend the test with more
 * samples. The main loop runs once at the start, and once more each time that the job is resumed in either way.
 */
async function runOptimize(baseJob: Job, input: OptimizeInput): Promise<OptimizeResult> {
  const agent = input.agent ? new AgentDelegate(baseJob, input.agent) : undefined;
  // If the run began before an upgrade that changed the search, `carriedRun` holds its earlier progress, and `job`
  // adds a prefix to every step key (see carry-over.ts). Otherwise `job` is the same as `unprefixedJob`.
  const unprefixedJob = agent?.job ?? baseJob;
  const run = await createRunContext(unprefixedJob, input, agent);
  const { job, state, scorer, limits, log, supervisor, carriedRun } = run;
  let proposal: OptimizeResult["proposal"] = carriedRun?.result?.proposal ?? null;
  let checkpointCount = 0;
  const checkpoint = async (): Promise<void> => {
    checkpointCount += 1;
    if (await log.save(state.rounds, run.samples))
      await job.report(`report:${checkpointCount}`, { ...buildResult(run, null, null), proposal });
    await supervisor.refreshBudget(`budget:${checkpointCount}`);
    await supervisor.checkEditor();
  };

  await unprefixedJob.report("report:0", buildResult(run, null, null));
  await scorer.measureBaseline();
  const guardBaseline = scorer instanceof MetricScorer ? scorer.guardBaseline : null;
  if (!carriedRun?.rows.length) await log.saveBaseline(state.original, scorer.baseline, guardBaseline, run.samples);

  const finalTestsByText = new Map<string, FinalTest>();
  if (carriedRun?.result?.test) finalTestsByText.set(state.best, carriedRun.result.test);
  if (carriedRun?.strategy) chooseStrategy(run, carriedRun.strategy);
  const submittedProposals = carriedProposals(state, carriedRun);
  // Set while the final test is being extended. `reason` is why the search had stopped.
  let extension = null as { extraUsd: number; reason: SearchStopReason } | null;
  for (let iteration = 1; ; iteration++) {
    const reason: SearchStopReason = extension?.reason ?? (await runSearch(run, checkpoint));
    const { original, best } = state;
    if (extension)
      finalTestsByText.set(
        best,
        await scorer.extendFinalTest(extension.extraUsd, (finalTestsByText.get(best)?.extensions ?? 0) + 1),
      );
    // Each text is tested only once, because repeated testing inflates the false positive rate.
    const isTestDue = best !== original && !finalTestsByText.has(best) && !limits.dry_run && reason !== "metric_error";
    if (isTestDue) finalTestsByText.set(best, await runFinalTest(run));
    await log.save(state.rounds, run.samples);

    const result = buildResult(run, reason, finalTestsByText.get(best) ?? null);
    if (limits.dry_run) {
      const forecast = scorer.forecast(resolveLimits({ ...input, dry_run: false }));
      // If the original already reaches the target, a full run would stop at the same point as this dry run.
      const fullRunEndsHere = reason === "target_reached" && state.rounds.length === 0;
      const estimate = fullRunEndsHere ? { ...forecast, ...forecastSameAsDryRun(job.spent()) } : forecast;
      return { ...result, estimate, summary: `${result.summary} ${describeForecast(estimate, job.budgetUsd)}` };
    }
    const lastProposal = submittedProposals.at(-1);
    if (extension && !isWorthProposing(result) && lastProposal?.content === best)
      await job.step(`withdraw:${iteration}`, () =>
        withdrawProposal(job, lastProposal.id, "More test samples showed no gain."),
      );
    if (isWorthProposing(result) && (extension || lastProposal?.content !== best)) {
      // Only a scheduled run's first proposal may be applied automatically, and only if the run was never resumed.
      const isFirstScheduledProposal =
        Boolean(input.scheduled) && iteration === 1 && !carriedRun?.result?.stop_reason && !lastProposal;
      const keptChanges = state.kept.map(({ change }) => change);
      const submission = await job.step(`propose:${iteration}`, async () => {
        const screening = await run.screener.screenBestText(`screen:final:${iteration}`);
        if (screening === "refused") {
          if (lastProposal)
            await withdrawProposal(job, lastProposal.id, "The run found a line that tries to influence the judge.");
          return screening;
        }
        const passedScreening = screening === "cleared";
        const gateInput = {
          ...result,
          original,
          keptChanges,
          isScheduled: isFirstScheduledProposal && job.resumes === 0,
          passedScreening,
        };
        const analysisModel = modelRolesOf(run.snapshot).analyse;
        const gateVerdict = await classifyRunResult(job, `meaning:${iteration}`, analysisModel, {
          ...gateInput,
          caseTexts: run.caseTexts,
        });
        // Submitting is a separate step, so that nothing is submitted if the job was cancelled during the checks above.
        return job.step(`submit:${iteration}`, () =>
          proposeResult(
            job,
            run.snapshot,
            { content: best, keptChanges, verdict: gateVerdict, result },
            submittedProposals,
          ),
        );
      });
      if (submission === "refused") return { ...refusedResult(run, reason), proposal };
      proposal = submission;
      if (proposal) submittedProposals.push({ id: proposal.id, content: best, keptChanges });
      else result.warnings = [...result.warnings, "The skill has changed too much for these changes to be proposed."];
    }
    result.proposal = proposal;
    const isAtPlateau = reason === "plateau";
    if (!isAtPlateau && !result.more_samples) return result;

    // Notify people of the plateau. A scheduled run skips its first notification, because the batch sends one summary
    // of all the runs.
    if (isAtPlateau && (!input.scheduled || iteration > 1))
      await job.step(`tell:${iteration}`, () => commit(job.db, enqueuePlateauMessage(job, result.summary)));
    // `OFFER_KEY_MARKER` tells the job runner that the run is finished, and only offers to extend its test.
    const key = isAtPlateau ? `plateau:${iteration}` : `${OFFER_KEY_MARKER}${iteration}`;
    const { strategy, extra_usd } = await job.suspendUntilResumed<ResumeOptions & MoreSamplesOptions>(key, result);
    extension = typeof extra_usd === "number" ? { extraUsd: extra_usd, reason } : null;
    if (!extension) chooseStrategy(run, strategy);
    const progress = buildResult(run, null, extension && result.test);
    await job.report(`resumed:${iteration}`, { ...progress, more_samples: null, proposal });
  }
}

async function runSearch(run: RunContext, checkpoint: () => Promise<void>): Promise<SearchStopReason> {
  for (;;) {
    run.editor.isOutOfBudget = false;
    await checkpoint();
    const reason = await search(run, checkpoint);
    await checkpoint();
    // If this fails the job, it returns true once a person has resumed the job.
    const shouldContinue = await run.supervisor.failIfSearchUnusable(reason);
    if (!shouldContinue) return reason;
  }
}

function chooseStrategy({ state, editor }: RunContext, choice: ResumeOptions["strategy"]): void {
  editor.setStrategy(nextStrategy(state.rounds.findLast((round) => round.strategy)?.strategy ?? null, choice));
  state.streaks.sinceLastKeep = 0;
}

async function runFinalTest(run: RunContext): Promise<FinalTest> {
  const { scorer, supervisor, samples } = run;
  for (;;) {
    run.finalTestStart = samples.length;
    const test = await scorer.finalTest();
    // If this fails the job, it returns true once a person has resumed the job.
    const shouldRepeat = await supervisor.failIfFinalTestIncomplete(
      test,
      scorer instanceof MetricScorer ? null : finalTestSamples(run),
    );
    if (!shouldRepeat) return test;
  }
}

/** The samples of the latest final test. */
function finalTestSamples({ samples, finalTestStart }: RunContext): Sample[] {
  return samples.slice(finalTestStart).filter(({ phase }) => phase === "test_original" || phase === "test_best");
}

/**
 * Warns about failed calls in the final test. The result's `lost_samples` is not enough: it counts only the best text's
 * failures in excess of the original's, whereas every failed call makes the test smaller.
 */
function unscoredSampleWarnings(run: RunContext): string[] {
  const attemptedSamples = finalTestSamples(run).filter(wasAttempted);
  const failures = attemptedSamples.flatMap(({ failure }) => failure?.message ?? []);
  if (failures.length === 0) return [];
  return [
    `${failures.length} of the final test's ${attemptedSamples.length} samples could not be scored, so their pairs are left out. The run's list of outputs shows each error.`,
  ];
}

/**
 * The result if screening refuses the best text, because one of its lines tries to influence the judge. Such a line
 * invalidates all of the text's scores.
 */
function refusedResult(run: RunContext, stop_reason: SearchStopReason): OptimizeResult {
  return {
    ...buildResult(run, stop_reason, null),
    verdict: "no_gain",
    content: run.state.original,
    final_score: run.scorer.baseline,
    summary:
      "No gain. The best text has a line that tries to influence the judge, so its scores do not count and the original is kept.",
  };
}

function buildResult(run: RunContext, stop_reason: SearchStopReason | null, test: FinalTest | null): OptimizeResult {
  const { state, scorer, limits, snapshot, unmetDependencies, warnings } = run;
  const verdict = runVerdict(state.best !== state.original, test?.interval ?? null, limits.min_delta);
  const baseline_score = test?.before ?? scorer.baseline;
  const canExtend = verdict === "inconclusive" && test !== null && (test.extensions ?? 0) < MAX_EXTENSIONS;
  const extensionCost = canExtend ? scorer.extensionCost() : null;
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
    more_samples: extensionCost && { ...extensionCost, needs_client: run.requiredClient },
    total_rounds,
    kept: state.kept.length,
    reverted: total_rounds - state.kept.length,
    skipped: state.rounds.filter((round) => roundStatus(round) === "skipped").length,
    refused: state.rounds.filter((round) => round.verdict === "addresses_evaluation").length,
    needs: unmetDependencies,
    warnings: test ? [...warnings, ...unscoredSampleWarnings(run)] : warnings,
    dry_run: limits.dry_run,
    estimate: null,
    proposal: null,
  };
  return { ...result, summary: summarizeResult(result) };
}

/** The state and collaborators of one run. */
interface RunContext extends SearchContext, Pick<OptimizeResult, "warnings"> {
  job: Job;
  /** The files, scripts and tools that the skill depends on and the run cannot provide. */
  unmetDependencies: OptimizeResult["needs"];
  /** The run's saved progress, if it was started under an earlier version of the search algorithm. Otherwise null. */
  carriedRun: CarriedRun | null;
  snapshot: SkillSnapshot;
  /** The texts of the cases, which a change must not copy. */
  caseTexts: string[];
  samples: Sample[];
  /** The index in `samples` at which the latest final test began. */
  finalTestStart: number;
  /** What the job needs a client for: running an agent or measuring a metric. Undefined if it needs no client. */
  requiredClient: ExtensionCost["needs_client"];
  budget: RunBudget;
  log: RunLog;
  screener: Screener;
  /** Fails the run if it cannot produce a result, so that a person can fix the cause and resume it. */
  supervisor: Supervisor;
}

/** Takes a snapshot of the skill, its checklist and its cases. Later changes to them do not affect the run. */
async function createRunContext(unprefixedJob: Job, input: OptimizeInput, agent?: AgentDelegate): Promise<RunContext> {
  const skill = unprefixedJob.skill as string;
  // Stored journals call the snapshot `subject`, so that name must not change.
  const {
    subject: snapshot,
    learnings,
    startedAt,
    budgetUsd,
    searchVersion,
  } = await unprefixedJob.step("subject", async () => ({
    subject: await snapshotSkill(unprefixedJob, skill, input),
    learnings: await recentLearnings(unprefixedJob, skill),
    startedAt: timestamp(),
    budgetUsd: unprefixedJob.budgetUsd ?? DEFAULT_BUDGET_USD,
    searchVersion: SEARCH_VERSION as number | undefined,
  }));
  // Validate inside the step, so that a resume after a failure reloads whatever the user has fixed.
  const evals = await unprefixedJob.step("evals", async () => {
    const loadedEvals = resolveEvalSuite(input, await loadEvalSuite(unprefixedJob.db, skill));
    const validatedEvals = { ...loadedEvals, ...checkPreconditions(snapshot, loadedEvals, input) };
    return input.metric
      ? validatedEvals
      : { ...validatedEvals, checklist: withRuleGuards(loadedEvals.checklist, await listRules(unprefixedJob, skill)) };
  });

  const { job, carried: carriedRun = null } =
    input.metric || searchVersion === SEARCH_VERSION ? { job: unprefixedJob } : await carryOver(unprefixedJob);

  const caseTexts = evals.cases.flatMap((testCase) => [testCase.input, ...Object.values(testCase.variables ?? {})]);
  const state = new SearchState(snapshot.content, normalizeProtectedTexts(caseTexts, judgedQuestions(evals)));
  if (carriedRun) restoreRounds(state, carriedRun);
  // The first release stored no `searchVersion`. If a run from that release uses an external metric, it must replay its
  // original steps. So it skips the supervisor's checks, and its changes are screened only at the end of the run.
  const isSupervised = !input.metric || searchVersion !== undefined;
  const baseContext = { job, state, limits: resolveLimits(input), budget: { budgetUsd } };
  const models = modelRolesOf(snapshot);
  const costs = (): RunCosts => estimateCosts(job.env, snapshot.content, evals, models);
  const supervisor = new Supervisor({
    ...baseContext,
    isEnabled: isSupervised,
    isScheduled: Boolean(input.scheduled),
    costs,
  });
  // An external metric may itself come from a model judge.
  const mayHaveJudge = Boolean(input.metric) || usesJudge(evals);
  const screener = new Screener(job, state, models.analyse, mayHaveJudge);
  const scorer = input.metric
    ? new MetricScorer({ ...baseContext, options: input.metric })
    : new ChecklistScorer({
        ...baseContext,
        evals,
        models,
        seed: String(input.seed ?? job.id),
        recovery: new SampleRecovery(job),
        onFirstSample: (sample, worstCaseCallUsd) =>
          supervisor.checkFirstSample(sample, models.write, worstCaseCallUsd),
        agent: agent && { delegate: agent, maxRuns: input.max_runs },
      });
  const howSkillRuns = agent ? RUN_CAPABILITIES.agent : needsAgent(evals.needs) ? RUN_CAPABILITIES.text : "";
  const editorBackground = {
    [input.metric ? "goal" : "checklist"]: scorer.goal,
    how_it_runs: howSkillRuns,
    learnings: learnings.join("\n"),
  };
  const log = new RunLog(job, startedAt);
  if (carriedRun) log.continueFrom(state.rounds, carriedRun.rows, carriedRun.lastSample);
  return {
    ...baseContext,
    carriedRun,
    snapshot,
    caseTexts,
    scorer,
    samples: scorer instanceof ChecklistScorer ? scorer.sampler.samples : [],
    finalTestStart: 0,
    requiredClient: input.metric ? "metric" : agent && "agent",
    editor: new Editor(job, state, models.analyse, editorBackground, isSupervised ? screener : undefined),
    screener,
    supervisor,
    log,
    unmetDependencies: evals.needs,
    warnings: carriedRun ? [...evals.warnings, CARRY_OVER_WARNING] : evals.warnings,
  };
}

/**
 * The questions that the judge is asked, which a change must not copy into the skill. Mechanical checks are excluded,
 * because the skill must be able to name a phrase that such a check requires.
 */
function judgedQuestions({ checklist, cases }: EvalSuite): string[] {
  const checks = [...checksFor(checklist), ...cases.flatMap((testCase) => checksFor(null, testCase))];
  return checks.filter(isJudged).map(({ question }) => question);
}

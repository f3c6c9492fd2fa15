// The optimiser's `Scorer` for a checklist. It chooses which samples to take within the budget, for the baseline, the
// search and the final test. In the final test, a pair is one sample of the original text and one of the best text.
// A minibatch is a group of samples that are taken concurrently.

import type { Case } from "../../../evals/cases.ts";
import { checksFor } from "../../../evals/checklist.ts";
import type { EvalSuite } from "../../../evals/store.ts";
import { Problem } from "../../../lib/errors.ts";
import { seededRandom } from "../../../lib/stats/random.ts";
import { clamp, mean, SCORE_TOLERANCE } from "../../../lib/stats/summary.ts";
import { failUntilResumed, type Job } from "../../../platform/jobs/job.ts";
import type { ModelRoles } from "../../../platform/llm/catalog.ts";
import type { Thresholds } from "../decision.ts";
import { forecastChecklistCost } from "../forecast.ts";
import type { SearchLimits } from "../options.ts";
import type { ExtensionCost, FinalTest, RunForecast } from "../result.ts";
import { patchId } from "../search/round.ts";
import type { GuardViolation, RunBudget, Scorer, SearchStopReason } from "../search/search.ts";
import { bundledListItems, openRemovalRound, type SearchState } from "../search/state.ts";
import {
  allocateBudget,
  extraPairsWithin,
  MINIBATCH_SIZE,
  maxTestPairs,
  priceExtension,
  type SampleBudget,
} from "./budget.ts";
import { unaddressedFailures } from "./diagnostics.ts";
import { Experiment } from "./experiment.ts";
import {
  analyzeFinalTest,
  detectableGain,
  type FinalTestCases,
  finalTestRequests,
  pairsToDetect,
} from "./final-test.ts";
import type { SampleRecovery } from "./recovery.ts";
import { Sampler, type SamplerAgent, type SamplerJob } from "./sampler.ts";
import { CaseSampler, hasAllPatches, isScored, type Sample, splitCases, wasAttempted } from "./samples.ts";

/** The budget must cover this many samples to go on measuring, or to ask the editor for new changes. */
const MIN_SAMPLES_FOR = { measuring: 2, new_changes: 2 * MINIBATCH_SIZE };
/** If the best text misses the target score, that text is not measured again until this many more samples exist. */
const RECHECK_AFTER_SAMPLES = 4 * MINIBATCH_SIZE;

export interface ChecklistScorerContext {
  job: SamplerJob & Pick<Job, "step" | "spent" | "resumes">;
  state: SearchState;
  evals: EvalSuite;
  models: ModelRoles;
  limits: SearchLimits;
  budget: RunBudget;
  seed: string;
  agent?: SamplerAgent;
  recovery?: SampleRecovery;
  /** Called after the first baseline sample, before any money is spent on the others. */
  onFirstSample?(sample: Sample, worstCaseCallUsd: number): Promise<void>;
}

/** Scores texts by running them on cases and applying a checklist to the outputs. */
export class ChecklistScorer implements Scorer {
  /** The checklist as text, for the editor's prompt. */
  readonly goal: string;
  readonly sampler: Sampler;
  baseline: number | null = null;
  /** How many pairs the final test would need to confirm the gain so far. */
  #neededPairs = 0;
  /** The best text when it last missed the target score, and the number of samples taken by then. */
  #lastTargetMiss = { text: "", sampleCount: 0 };
  /** The samples of the final test, by the text that was tested. */
  readonly #testSamplesByText = new Map<string, Sample[]>();
  readonly #context: ChecklistScorerContext;
  readonly #experiment: Experiment;
  readonly #caseSampler: CaseSampler;
  readonly #searchCases: Case[];
  readonly #finalTestCases: FinalTestCases;

  constructor(context: ChecklistScorerContext) {
    const { job, state, evals, models, seed } = context;
    const { search, heldOut } = splitCases(evals.cases);
    const random = seededRandom(seed);
    this.#context = context;
    this.#searchCases = search;
    // If no cases are held out, the final test takes new samples on the search's cases. `basis` records which it does.
    this.#finalTestCases =
      heldOut.length > 0 ? { cases: heldOut, basis: "held_out" } : { cases: search, basis: "fresh_samples" };
    this.#caseSampler = new CaseSampler(search, random);
    this.sampler = new Sampler(job, state, evals, models, context.recovery, context.agent);
    this.#experiment = new Experiment(job, state, this.sampler, random);
    this.goal = checksFor(evals.checklist)
      .map(({ id, question, guard, weight }) => `${id} (${guard ? "guard" : `weight ${weight}`}): ${question}`)
      .join("\n");
  }

  /** Fails the job if no sample of the original text could be scored. Resuming the job retries the measurement. */
  async measureBaseline(): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const samples = await this.#sampleOriginal();
      this.baseline = this.#updateTargetStreak(samples);
      const failure = (samples.find(wasAttempted) ?? samples[0])?.failure;
      if (this.baseline !== null || !failure) return;
      const cause = `The baseline could not be measured. ${failure.message}`;
      await failUntilResumed(this.#context.job, `no-baseline:${attempt}`, new Problem("model_failed", cause));
    }
  }

  /** The failures for the editor to fix, as named prompt sections. Null if there is nothing to fix for now. */
  failures(): Record<string, string> | null {
    if (this.#mayHaveReachedTarget()) return null;
    return unaddressedFailures(
      this.#experiment.scoredSamples,
      this.#context.state,
      this.#searchCases,
      this.#experiment.failureModes,
    );
  }

  canAfford(activity: keyof typeof MIN_SAMPLES_FOR): boolean {
    return this.baseline !== null && this.#sampleBudget.searchSamplesLeft >= MIN_SAMPLES_FOR[activity];
  }

  async measureAndDecide(): Promise<GuardViolation[]> {
    const { state } = this.#context;
    if (state.pending.length > 0 && !this.#mayHaveReachedTarget()) return this.#evaluatePending();
    const samples = await this.#experiment.sampleExactText(
      state.kept,
      this.#caseSampler.draw(this.#minibatchSize),
      "search",
    );
    // `streaks.skipped` counts the measurements in a row that were lost to failed model calls.
    if (this.#updateTargetStreak(samples) === null) state.streaks.skipped += 1;
    return [];
  }

  /** Ends the search: decides the pending changes, and prunes the kept changes and lines that are not needed. */
  async finalize(reason: SearchStopReason): Promise<void> {
    const { state, limits } = this.#context;
    const discardViolations = (violations: GuardViolation[]): void => {
      for (const { round, explanation } of violations) state.decide(round, "breaks_guard", explanation);
    };
    if (reason === "target_reached") for (const round of state.pending) state.decide(round, "unfinished");
    const affordableMinibatchSize = (): number => Math.min(MINIBATCH_SIZE, this.#sampleBudget.searchSamplesLeft);
    await this.#experiment.resampleGuardFailures(this.#searchCases, affordableMinibatchSize);
    discardViolations(await this.#experiment.applyDecisions(this.#thresholds({ isEndOfSearch: true })));

    await this.#experiment.ablate(this.#searchCases, affordableMinibatchSize);
    // List items that one change added together were never measured separately, so try removing each one.
    const linesToTryRemoving = bundledListItems(state).slice(0, limits.rounds - state.rounds.length);
    for (;;) {
      const line =
        state.pending.length < limits.changes_at_once && this.canAfford("new_changes") && linesToTryRemoving.shift();
      if (line) openRemovalRound(state, line);
      else if (state.pending.length > 0 && this.canAfford("measuring"))
        discardViolations(await this.#evaluatePending());
      else return discardViolations(await this.#experiment.applyDecisions(this.#thresholds({ isEndOfSearch: true })));
    }
  }

  async finalTest(): Promise<FinalTest> {
    const testSamples: Sample[] = [];
    this.#testSamplesByText.set(this.#context.state.best, testSamples);
    await this.#addTestPairs(testSamples, () => this.#sampleBudget.affordablePairs);
    return analyzeFinalTest(testSamples, this.#finalTestCases.basis);
  }

  async extendFinalTest(extraUsd: number, extensionCount: number): Promise<FinalTest> {
    const { job, state } = this.#context;
    const testSamples = this.#testSamplesByText.get(state.best) ?? [];
    const limitUsd = job.spent() + extraUsd;
    // If cost does not limit the number of samples, an extension at most doubles the test.
    const { sampler } = this;
    const maxPairs = sampler.isLimitedByCost ? Number.POSITIVE_INFINITY : testSamples.length / 2;
    sampler.allowMoreAgentRuns(testSamples.length);
    await this.#addTestPairs(testSamples, () =>
      sampler.isFree ? maxPairs : Math.min(maxPairs, extraPairsWithin(limitUsd - job.spent(), sampler)),
    );
    return analyzeFinalTest(testSamples, this.#finalTestCases.basis, extensionCount);
  }

  extensionCost(): ExtensionCost | null {
    const testSamples = this.#testSamplesByText.get(this.#context.state.best);
    if (testSamples && this.sampler.isFree) return { min_usd: 0, suggested_usd: 0 };
    return testSamples ? priceExtension(testSamples.length / 2, this.#finalTestCases.cases.length, this.sampler) : null;
  }

  forecast(fullRunLimits: SearchLimits): RunForecast {
    const { job } = this.#context;
    const { sampleUsd, samples } = this.sampler;
    const { reservedPairs } = this.#sampleBudget;
    const unitCostsUsd = { sample: sampleUsd, editorCall: Math.max(0, job.spent() - sampleUsd * samples.length) };
    return {
      ...forecastChecklistCost(fullRunLimits, maxTestPairs(this.#finalTestCases.cases.length), unitCostsUsd),
      detectable_gain: detectableGain(this.#experiment.scoredSamples, reservedPairs, this.#finalTestCases),
    };
  }

  /** Rechecks the budget after each minibatch, because the best text's samples may cost more than the search's did. */
  async #addTestPairs(testSamples: Sample[], affordablePairs: () => number): Promise<void> {
    const pairs = { taken: testSamples.length / 2, wanted: affordablePairs() };
    const requests = finalTestRequests(pairs, this.#finalTestCases, this.#context.state);
    while (requests.length > 0 && affordablePairs() > 0)
      testSamples.push(
        ...(await this.sampler.take(requests.splice(0, 2 * Math.min(MINIBATCH_SIZE, affordablePairs())))),
      );
  }

  /**
   * The output length is unknown at first, so this retries with a higher token limit while all outputs are truncated
   * or time out (the stored failure kind `cut`).
   */
  async #sampleOriginal(): Promise<Sample[]> {
    for (;;) {
      const tokenLimit = this.sampler.maxTokens;
      const cases = this.#caseSampler.draw(MINIBATCH_SIZE);
      // The run's first sample is taken alone, so that `onFirstSample` can check its cost.
      const samples = await this.#experiment.sampleExactText(
        [],
        cases.splice(0, this.sampler.samples.length === 0 ? 1 : 0),
        "baseline",
      );
      if (samples[0]) await this.#context.onFirstSample?.(samples[0], this.sampler.worstCaseCallUsd);
      samples.push(...(await this.#experiment.sampleExactText([], cases, "baseline")));
      if (!samples.every(({ failure }) => failure?.kind === "cut") || this.sampler.maxTokens <= tokenLimit)
        return samples;
    }
  }

  async #evaluatePending(): Promise<GuardViolation[]> {
    await this.#experiment.sampleRandomSubsets(
      this.#caseSampler.drawFavoringFailures(this.#minibatchSize, this.#experiment.scoredSamples),
    );
    const violations = await this.#experiment.applyDecisions(this.#thresholds({ isEndOfSearch: false }));
    this.#neededPairs = pairsToDetect(
      this.#experiment.expectedGain,
      this.#experiment.scoredSamples,
      this.#finalTestCases,
    );
    return violations;
  }

  /**
   * Counts how many minibatches of the best text in a row have reached the target score. Returns the mean score of
   * these samples, or null if none was scored.
   */
  #updateTargetStreak(samples: Sample[]): number | null {
    const { streaks, best } = this.#context.state;
    const scores = samples.filter(isScored).map(({ score }) => score);
    streaks.atTarget = this.#reachesTarget(scores) ? streaks.atTarget + 1 : 0;
    if (streaks.atTarget === 0) this.#lastTargetMiss = { text: best, sampleCount: this.sampler.samples.length };
    return scores.length > 0 ? mean(scores) : null;
  }

  /** Whether the best text may have reached the target score, and so is worth measuring without pending changes. */
  #mayHaveReachedTarget(): boolean {
    const { streaks, best, kept } = this.#context.state;
    if (streaks.atTarget > 0) return true;
    const { text, sampleCount } = this.#lastTargetMiss;
    if (text === best && this.sampler.samples.length < sampleCount + RECHECK_AFTER_SAMPLES) return false;
    const recent = this.#experiment.scoredSamples
      .filter((sample) => hasAllPatches(sample, kept.map(patchId)))
      .slice(-MINIBATCH_SIZE);
    return this.#reachesTarget(recent.map(({ score }) => score));
  }

  #reachesTarget(scores: number[]): boolean {
    return mean(scores) >= (this.#context.limits.target_score ?? Number.POSITIVE_INFINITY) - SCORE_TOLERANCE;
  }

  #thresholds({ isEndOfSearch }: { isEndOfSearch: boolean }): Thresholds {
    const { state, limits } = this.#context;
    const { strictness, searchSamplesLeft } = this.#sampleBudget;
    const remainingRounds = Math.max(1, limits.rounds - state.rounds.length + state.pending.length);
    return {
      minDelta: limits.min_delta,
      strictness,
      samplesPerRound: Math.max(1, searchSamplesLeft) / remainingRounds,
      isEndOfSearch,
    };
  }

  get #minibatchSize(): number {
    return clamp(this.#sampleBudget.searchSamplesLeft, 1, MINIBATCH_SIZE);
  }

  get #sampleBudget(): SampleBudget {
    const { job, budget, limits } = this.#context;
    const { sampleUsd, worstCaseCallUsd } = this.sampler;
    const remainingUsd = budget.budgetUsd - job.spent() - worstCaseCallUsd;
    return allocateBudget(
      this.sampler.applyAgentRunLimit({ budgetUsd: budget.budgetUsd, remainingUsd, sampleUsd }),
      limits,
      {
        cases: this.#finalTestCases.cases.length,
        neededPairs: this.#neededPairs,
      },
    );
  }
}

import type { Case } from "../../../evals/cases.ts";
import { checksFor } from "../../../evals/checklist.ts";
import type { Evals } from "../../../evals/store.ts";
import { Problem } from "../../../lib/errors.ts";
import { seededRandom } from "../../../lib/stats/random.ts";
import { clamp, mean } from "../../../lib/stats/summary.ts";
import { failUntilResumed, type Job } from "../../../platform/jobs/job.ts";
import type { Bar } from "../decision.ts";
import type { SearchLimits } from "../options.ts";
import type { FinalTest, RunForecast } from "../result.ts";
import { attemptId } from "../search/round.ts";
import type { GuardViolation, RunBudget, Scorer, SearchStopReason } from "../search/search.ts";
import { bundledLines, openRemovalRound, type SearchState } from "../search/state.ts";
import type { SkillSnapshot } from "../start.ts";
import { type Allowance, allowanceOf, BATCH, fullRunUsd } from "./budget.ts";
import { failuresOf } from "./diagnostics.ts";
import { Experiment } from "./experiment.ts";
import { detectableGain, readTest, type TestCases, testOrders } from "./final-test.ts";
import { Sampler, type SamplerJob } from "./sampler.ts";
import { Deck, holdsAll, isScored, type Sample, splitCases } from "./samples.ts";

/** The fewest samples that are worth starting on. */
const WORTHWHILE = { measuring: 2, new_changes: 2 * BATCH };
/** A text that fell short of the target is not measured on its own again for this many samples. */
const RECHECK_AFTER = 4 * BATCH;

export interface ChecklistSetting {
  job: SamplerJob & Pick<Job, "step" | "spent" | "resumes">;
  ledger: SearchState;
  evals: Evals;
  models: SkillSnapshot["models"];
  limits: SearchLimits;
  purse: RunBudget;
  seed: string;
}

/** Scores texts by executing them on cases and applying a checklist to the outputs. */
export class ChecklistScorer implements Scorer {
  readonly goal: string;
  readonly sampler: Sampler;
  baseline: number | null = null;
  #lastMiss = { text: "", atSample: 0 };
  readonly #setting: ChecklistSetting;
  readonly #experiment: Experiment;
  readonly #deck: Deck;
  readonly #searchCases: Case[];
  readonly #test: TestCases;

  constructor(setting: ChecklistSetting) {
    const { job, ledger, evals, models, seed } = setting;
    const { search, heldOut } = splitCases(evals.cases);
    const random = seededRandom(seed);
    this.#setting = setting;
    this.#searchCases = search;
    this.#test = heldOut.length > 0 ? { cases: heldOut, basis: "held_out" } : { cases: search, basis: "fresh_samples" };
    this.#deck = new Deck(search, random);
    this.sampler = new Sampler(job, ledger, evals, models);
    this.#experiment = new Experiment(job, ledger, this.sampler, random);
    this.goal = checksFor(evals.checklist)
      .map(({ id, question, guard, weight }) => `${id} (${guard ? "guard" : `weight ${weight}`}): ${question}`)
      .join("\n");
  }

  /** Without a baseline nothing can be compared, so the job fails. A resume measures again. */
  async measureBaseline(): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const taken = await this.#sampleOriginal();
      this.baseline = this.#countTowardsTarget(taken);
      const failure = taken.find((sample) => sample.failure?.kind !== "over_budget")?.failure;
      if (this.baseline !== null || !failure) return;
      const cause = `The baseline could not be measured. ${failure.message}`;
      await failUntilResumed(this.#setting.job, `no-baseline:${attempt}`, new Problem("model_failed", cause));
    }
  }

  failures(): Record<string, string> | null {
    return this.#mayBeAtTarget() ? null : failuresOf(this.#experiment.scored, this.#setting.ledger, this.#searchCases);
  }

  canAfford(what: keyof typeof WORTHWHILE): boolean {
    return this.baseline !== null && this.#allowance.samples >= WORTHWHILE[what];
  }

  async advance(): Promise<GuardViolation[]> {
    const { ledger } = this.#setting;
    if (ledger.pending.length > 0 && !this.#mayBeAtTarget()) return this.#tryPending();
    const taken = await this.#experiment.sampleOnly(ledger.kept, this.#deck.deal(this.#batchSize), "search");
    if (this.#countTowardsTarget(taken) === null) ledger.streaks.skipped += 1;
    return [];
  }

  async close(reason: SearchStopReason): Promise<void> {
    const { ledger, limits } = this.#setting;
    const giveUpOn = (breaks: GuardViolation[]): void => {
      for (const { round, complaint } of breaks) ledger.decide(round, "breaks_guard", complaint);
    };
    if (reason === "target_reached") for (const round of ledger.pending) ledger.decide(round, "unfinished");
    const room = (): number => Math.min(BATCH, this.#allowance.samples);
    await this.#experiment.auditGuards(this.#searchCases, room);
    giveUpOn(await this.#experiment.judge(this.#bar(true)));

    await this.#experiment.review(this.#searchCases, room);
    const lines = bundledLines(ledger).slice(0, limits.rounds - ledger.rounds.length);
    for (;;) {
      const line = ledger.pending.length < limits.changes_at_once && this.canAfford("new_changes") && lines.shift();
      if (line) openRemovalRound(ledger, line);
      else if (ledger.pending.length > 0 && this.canAfford("measuring")) giveUpOn(await this.#tryPending());
      else return giveUpOn(await this.#experiment.judge(this.#bar(true)));
    }
  }

  /** A part at a time, since the best text's samples may cost more than the search's did. */
  async finalTest(): Promise<FinalTest> {
    const orders = testOrders(this.#allowance.affordablePairs, this.#test, this.#setting.ledger);
    const taken: Sample[] = [];
    while (orders.length > 0 && this.#allowance.affordablePairs > 0) {
      taken.push(...(await this.sampler.take(orders.splice(0, 2 * Math.min(BATCH, this.#allowance.affordablePairs)))));
    }
    return readTest(taken, this.#test.basis);
  }

  forecast(full: SearchLimits): RunForecast {
    const { job, purse } = this.#setting;
    const { sampleUsd, samples } = this.sampler;
    const { reservedPairs } = this.#allowance;
    const usd = { sample: sampleUsd, edit: Math.max(0, job.spent() - sampleUsd * samples.length) };
    return {
      cost_usd: Math.min(purse.budgetUsd, this.baseline === null ? Infinity : fullRunUsd(full, reservedPairs, usd)),
      detectable_gain: detectableGain(this.#experiment.scored, reservedPairs, this.#test),
    };
  }

  /** Nothing says beforehand how long the skill's outputs are, so the room for them grows until one fits. */
  async #sampleOriginal(): Promise<Sample[]> {
    for (;;) {
      const room = this.sampler.maxTokens;
      const taken = await this.#experiment.sampleOnly([], this.#deck.deal(BATCH), "baseline");
      if (!taken.every(({ failure }) => failure?.kind === "cut") || this.sampler.maxTokens <= room) return taken;
    }
  }

  async #tryPending(): Promise<GuardViolation[]> {
    await this.#experiment.sampleMixed(this.#deck.dealHard(this.#batchSize, this.#experiment.scored));
    return this.#experiment.judge(this.#bar(false));
  }

  /** Takes a fresh batch of the best text, and gives its score. */
  #countTowardsTarget(taken: Sample[]): number | null {
    const { streaks, best } = this.#setting.ledger;
    const scores = taken.filter(isScored).map(({ score }) => score);
    streaks.atTarget = this.#reachesTarget(scores) ? streaks.atTarget + 1 : 0;
    if (streaks.atTarget === 0) this.#lastMiss = { text: best, atSample: this.sampler.samples.length };
    return scores.length > 0 ? mean(scores) : null;
  }

  /** Whether the best text is worth measuring on its own. */
  #mayBeAtTarget(): boolean {
    const { streaks, best, kept } = this.#setting.ledger;
    if (streaks.atTarget > 0) return true;
    const { text, atSample } = this.#lastMiss;
    if (text === best && this.sampler.samples.length < atSample + RECHECK_AFTER) return false;
    const recent = this.#experiment.scored.filter((sample) => holdsAll(sample, kept.map(attemptId))).slice(-BATCH);
    return this.#reachesTarget(recent.map(({ score }) => score));
  }

  #reachesTarget(scores: number[]): boolean {
    return mean(scores) >= (this.#setting.limits.target_score ?? Number.POSITIVE_INFINITY) - 1e-9;
  }

  #bar(isLastCall: boolean): Bar {
    const { ledger, limits } = this.#setting;
    const { care, samples } = this.#allowance;
    const roundsToCome = Math.max(1, limits.rounds - ledger.rounds.length + ledger.pending.length);
    return { minDelta: limits.min_delta, care, samplesPerRound: Math.max(1, samples) / roundsToCome, isLastCall };
  }

  get #batchSize(): number {
    return clamp(this.#allowance.samples, 1, BATCH);
  }

  get #allowance(): Allowance {
    const { job, purse, limits } = this.#setting;
    const { sampleUsd, headroomUsd } = this.sampler;
    const freeUsd = purse.budgetUsd - job.spent() - headroomUsd;
    return allowanceOf({ budgetUsd: purse.budgetUsd, freeUsd, sampleUsd }, limits, this.#test.cases.length);
  }
}

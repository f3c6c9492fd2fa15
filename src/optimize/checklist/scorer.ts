import type { Case } from "../../judging/cases.ts";
import type { Evals } from "../../judging/evals.ts";
import { checksFor } from "../../judging/score.ts";
import type { Job } from "../../runner/job.ts";
import { seededRandom } from "../../stats/random.ts";
import { mean } from "../../stats/summary.ts";
import type { Limits } from "../options.ts";
import type { FinalTest, Forecast } from "../result.ts";
import { failUntilResumed } from "../search/fail.ts";
import type { Ledger } from "../search/ledger.ts";
import { bundledLines, tryWithout } from "../search/prune.ts";
import { attemptOf } from "../search/round.ts";
import type { GuardBreak, Purse, Scorer } from "../search/scorer.ts";
import type { StopReason } from "../search/stop.ts";
import type { Subject } from "../setup.ts";
import { Deck, splitCases } from "./cases.ts";
import { failuresOf } from "./failures.ts";
import { detectableGain, pairsFor, readTest, reservedPairs, type TestCases, testOrders } from "./final-test.ts";
import { isScored, type Sample } from "./sample.ts";
import { Sampler, type SamplerJob } from "./sampler.ts";
import { Trials } from "./trials.ts";
import type { Bar } from "./verdicts.ts";

/** As many samples as can be taken at once. */
const BATCH = 6;
export const T = { tail: 12, review: 4, hard: 1 };
/** About what a round takes, alone and where rounds share their samples. For a dry run's forecast only. */
const SAMPLES_PER_ROUND = { alone: 24, shared: 7 };

export interface ChecklistSetting {
  job: SamplerJob & Pick<Job, "step" | "spent" | "resumes">;
  ledger: Ledger;
  evals: Evals;
  models: Subject["models"];
  limits: Limits;
  purse: Purse;
  seed: string;
}

/** Scores texts by executing them on cases and applying a checklist to the outputs. */
export class ChecklistScorer implements Scorer {
  readonly goal: string;
  readonly sampler: Sampler;
  baseline: number | null = null;
  /** The best text that was last measured on its own, and found below the target. */
  #belowTarget: string | null = null;
  readonly #setting: ChecklistSetting;
  readonly #trials: Trials;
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
    this.#trials = new Trials(job, ledger, this.sampler, random);
    this.goal = checksFor(evals.checklist)
      .map(
        ({ id, question, guard, weight }) =>
          `${id} (${guard ? "guard: must not get worse" : `weight ${weight}`}): ${question}`,
      )
      .join("\n");
  }

  /** Without a baseline nothing can be compared, so the job fails. A resume measures again. */
  async measureBaseline(): Promise<void> {
    const { job } = this.#setting;
    for (let attempt = 1; ; attempt++) {
      const taken = await this.#trials.sample(this.#deck.deal(BATCH), "best", "baseline");
      this.baseline = this.#noteScoreOfBest(taken);
      const failure = taken.find((sample) => sample.failure?.kind !== "over_budget")?.failure;
      if (this.baseline !== null || !failure) return;
      await failUntilResumed(job, `no-baseline:${attempt}`, `The baseline could not be measured. ${failure.message}`);
    }
  }

  failures(): Record<string, string> | null {
    if (this.#mayBeAtTarget()) return null;
    return failuresOf(this.#trials.scored, this.#setting.ledger, this.#searchCases);
  }

  canAfford(what: "measuring" | "new_changes"): boolean {
    return this.baseline !== null && this.#samplesLeft() >= (what === "measuring" ? 2 : T.tail);
  }

  async advance(): Promise<GuardBreak[]> {
    const { ledger } = this.#setting;
    if (ledger.pending.length > 0 && !this.#mayBeAtTarget()) return this.#tryPending();
    const taken = await this.#trials.sample(this.#deck.deal(this.#batchSize()), "best");
    if (this.#noteScoreOfBest(taken) === null) ledger.streaks.skipped += 1;
    return [];
  }

  async close(reason: StopReason): Promise<void> {
    const { ledger, limits } = this.#setting;
    if (reason === "target_reached") for (const round of ledger.pending) ledger.decide(round, "unfinished");
    await this.#lastCall();

    const lines = bundledLines(ledger).slice(0, limits.rounds - ledger.rounds.length);
    while (
      (lines.length > 0 && this.canAfford("new_changes")) ||
      (ledger.pending.length > 0 && this.canAfford("measuring"))
    ) {
      const hasRoom = ledger.pending.length < limits.changes_at_once && this.canAfford("new_changes");
      const line = hasRoom && lines.shift();
      if (line) tryWithout(ledger, line);
      else this.#giveUpOn(await this.#tryPending());
    }
    // A later change can make an earlier one needless, which shows only where the earlier one is left out.
    for (let batch = 0; batch < T.review && ledger.kept.length > 1 && this.canAfford("measuring"); batch++) {
      await this.#trials.sample(this.#deck.deal(this.#batchSize()), "review");
    }
    await this.#lastCall();
  }

  /** A part at a time, since the best text's samples may cost more than the search's did. */
  async finalTest(): Promise<FinalTest> {
    const affordable = (): number => 2 * pairsFor(this.#freeUsd(), this.sampler.sampleUsd, this.#test);
    const orders = testOrders(affordable() / 2, this.#test, this.#setting.ledger);
    const taken: Sample[] = [];
    while (orders.length > 0 && affordable() > 0) {
      taken.push(...(await this.sampler.take(orders.splice(0, Math.min(2 * BATCH, affordable())))));
    }
    return readTest(taken, this.#test.basis);
  }

  forecast(rounds: number): Forecast {
    const { ledger, limits, purse } = this.#setting;
    const { sampleUsd, samples } = this.sampler;
    const editorUsd =
      Math.max(0, this.#setting.job.spent() - sampleUsd * samples.length) / Math.max(1, ledger.rounds.length);
    const perRound =
      limits.changes_at_once === 1
        ? SAMPLES_PER_ROUND.alone * sampleUsd + editorUsd
        : SAMPLES_PER_ROUND.shared * sampleUsd + editorUsd / 3;
    const pairs = reservedPairs(purse.budgetUsd, sampleUsd, this.#test);
    return {
      cost_usd: Math.min(purse.budgetUsd, (BATCH + 2 * pairs) * sampleUsd + rounds * perRound),
      detectable_gain: detectableGain(this.#trials.scored, pairs, this.#test),
    };
  }

  async #tryPending(): Promise<GuardBreak[]> {
    const cases = T.hard
      ? this.#deck.dealHard(this.#batchSize(), this.#trials.scored)
      : this.#deck.deal(this.#batchSize());
    await this.#trials.sample(cases, "by_promise");
    return this.#trials.judge(this.#bar(false));
  }

  async #lastCall(): Promise<void> {
    this.#giveUpOn(await this.#trials.judge(this.#bar(true)));
  }

  #giveUpOn(breaks: GuardBreak[]): void {
    for (const { round, complaint } of breaks) this.#setting.ledger.decide(round, "breaks_guard", complaint);
  }

  /** Counts a fresh batch of the best text towards the target. */
  #noteScoreOfBest(taken: Sample[]): number | null {
    const { ledger } = this.#setting;
    const scores = taken.filter(isScored).map(({ score }) => score);
    const isAtTarget = this.#reachesTarget(scores);
    ledger.streaks.atTarget = isAtTarget ? ledger.streaks.atTarget + 1 : 0;
    this.#belowTarget = isAtTarget ? null : ledger.best;
    return scores.length > 0 ? mean(scores) : null;
  }

  /** Whether the best text is worth measuring on its own. */
  #mayBeAtTarget(): boolean {
    const { ledger } = this.#setting;
    if (ledger.streaks.atTarget > 0) return true;
    const kept = ledger.kept.map(attemptOf);
    const recent = this.#trials.scored.filter(({ attempts }) => kept.every((attempt) => attempts.includes(attempt)));
    return this.#belowTarget !== ledger.best && this.#reachesTarget(recent.slice(-BATCH).map(({ score }) => score));
  }

  #reachesTarget(scores: number[]): boolean {
    return mean(scores) >= (this.#setting.limits.target_score ?? Number.POSITIVE_INFINITY) - 1e-9;
  }

  #bar(isLastCall: boolean): Bar {
    const { ledger, limits } = this.#setting;
    const roundsToCome = Math.max(1, limits.rounds - ledger.rounds.length + ledger.pending.length);
    return { minDelta: limits.min_delta, samplesPerRound: Math.max(1, this.#samplesLeft()) / roundsToCome, isLastCall };
  }

  #batchSize(): number {
    return Math.max(1, Math.min(BATCH, this.#samplesLeft()));
  }

  #samplesLeft(): number {
    const { limits, purse } = this.#setting;
    const { sampleUsd } = this.sampler;
    const reserved = limits.dry_run ? 0 : 2 * reservedPairs(purse.budgetUsd, sampleUsd, this.#test);
    return Math.floor(this.#freeUsd() / sampleUsd) - reserved;
  }

  #freeUsd(): number {
    return this.#setting.purse.budgetUsd - this.#setting.job.spent() - this.sampler.headroomUsd;
  }
}

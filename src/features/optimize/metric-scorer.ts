import { Problem } from "../../lib/errors.ts";
import { minDetectableEffect, pairedTInterval } from "../../lib/stats/hypothesis-tests.ts";
import { mean, sumOfSquares } from "../../lib/stats/summary.ts";
import { truncate } from "../../lib/text/strings.ts";
import { failUntilResumed, type Job } from "../../platform/jobs/job.ts";
import { decideOnMetricGain, isConfirmedBy, metricGain } from "./decision.ts";
import { MetricReader } from "./measurements.ts";
import type { MetricOptions, SearchLimits } from "./options.ts";
import type { FinalTest, RunForecast } from "./result.ts";
import { type RoundVerdict, type RoundWithChange, shortens } from "./search/round.ts";
import type { GuardViolation, RunBudget, Scorer, SearchStopReason } from "./search/search.ts";
import { bundledLines, openRemovalRound, type SearchState } from "./search/state.ts";

export interface MetricSetting {
  job: Pick<Job, "waitFor" | "step" | "resumes" | "spent">;
  ledger: SearchState;
  options: MetricOptions;
  limits: SearchLimits;
  purse: RunBudget;
}

/** Scores texts by the numbers that outside commands post, one change at a time. */
export class MetricScorer implements Scorer {
  readonly goal: string;
  baseline: number | null = null;
  /** The best text's value, and what its command printed. */
  #best = { value: 0, output: "" };
  #mayBeAtTarget = false;
  readonly #setting: MetricSetting;
  readonly #meter: MetricReader;

  constructor(setting: MetricSetting) {
    const { goal = "A number that an outside command computes from the skill.", direction } = setting.options;
    this.goal = `${goal}\nA ${direction} value is better.`;
    this.#setting = setting;
    this.#meter = new MetricReader(setting.job, setting.options);
  }

  get baselineGuard(): number | null {
    return this.#meter.guardBaseline;
  }

  async measureBaseline(): Promise<void> {
    const { job, ledger } = this.#setting;
    for (let attempt = 1; ; attempt++) {
      const { value, output } = await this.#meter.read(ledger.original, 0);
      const guard = value === null ? null : await this.#meter.readGuard(ledger.original, 0);
      if (value !== null && guard?.holds) {
        this.baseline = value;
        return this.#noteBest(value, output);
      }
      const cause = guard?.guard ? "The guard fails already." : `A value is not a number. ${guard?.output ?? output}`;
      const problem = new Problem("measurement_failed", `The baseline could not be measured. ${cause}`);
      await failUntilResumed(job, `no-baseline:${attempt}`, problem);
    }
  }

  failures(): Record<string, string> | null {
    return this.#mayBeAtTarget ? null : { measurement: `The value is now ${this.#best.value}.\n${this.#best.output}` };
  }

  /** Only the editor costs money here. */
  canAfford(): boolean {
    return true;
  }

  async advance(): Promise<GuardViolation[]> {
    const { ledger } = this.#setting;
    const [round] = ledger.pending;
    if (round) return this.#try(round);
    const value = await this.#read(ledger.best, null);
    if (!value) return [];
    this.#mayBeAtTarget = this.#reachesTarget(value.value);
    ledger.streaks.atTarget = this.#mayBeAtTarget ? ledger.streaks.atTarget + 1 : 0;
    return [];
  }

  async close(reason: SearchStopReason): Promise<void> {
    const { ledger, limits, options } = this.#setting;
    for (const round of ledger.pending) ledger.decide(round, "unfinished");
    if (reason === "metric_error") return;

    // The last change was measured beside all the others already.
    for (const round of ledger.kept.slice(0, -1).filter(({ idea }) => !shortens(idea))) {
      const content = ledger.without(round);
      const value = content === null ? null : (await this.#meter.read(content, round.number)).value;
      if (content === null || value === null) continue;
      const isNeeded =
        decideOnMetricGain(metricGain(value, this.#best.value, options.direction), limits.min_delta, true) ===
        "no_help";
      if (!isNeeded && (await this.#meter.readGuard(content, round.number)).holds)
        ledger.prune(round, `Without it the value is ${value}.`);
    }
    for (const line of bundledLines(ledger).slice(0, limits.rounds - ledger.rounds.length)) {
      openRemovalRound(ledger, line);
      for (const round of ledger.pending) {
        for (const { complaint } of await this.#try(round)) ledger.decide(round, "breaks_guard", complaint);
      }
    }
  }

  /** Turn and turn about, so that a drift in the commands favours neither text. */
  async finalTest(): Promise<FinalTest> {
    const { ledger, options } = this.#setting;
    const pairs: { before: number; after: number }[] = [];
    let lost = 0;
    for (let pair = 0; pair < options.final_pairs; pair++) {
      const values = new Map<string, number | null>();
      for (const content of pair % 2 === 0 ? [ledger.original, ledger.best] : [ledger.best, ledger.original]) {
        values.set(content, (await this.#meter.read(content, null, 1)).value);
      }
      const [before = null, after = null] = [values.get(ledger.original), values.get(ledger.best)];
      lost += Number(after === null) - Number(before === null);
      if (before !== null && after !== null) pairs.push({ before, after });
    }
    const gains = pairs.map(({ before, after }) => metricGain(after, before, options.direction));
    const meanOf = (values: number[]): number | null => (values.length > 0 ? mean(values) : null);
    return {
      basis: "fresh_samples",
      before: meanOf(pairs.map(({ before }) => before)),
      after: meanOf(pairs.map(({ after }) => after)),
      gain: meanOf(gains),
      interval: pairedTInterval(gains),
      pairs: pairs.length,
      lost_samples: Math.max(0, lost),
      worse_guards: [],
      checks: [],
    };
  }

  forecast({ rounds }: SearchLimits): RunForecast {
    const { job, purse, options, limits } = this.#setting;
    const values = this.#meter.repeats;
    const spread = Math.sqrt((2 * sumOfSquares(values)) / (values.length - 1));
    return {
      cost_usd: Math.min(purse.budgetUsd, rounds * job.spent()),
      detectable_gain:
        values.length > 1 ? Math.max(limits.min_delta, minDetectableEffect(spread, options.final_pairs)) : null,
    };
  }

  async #try(round: RoundWithChange): Promise<GuardViolation[]> {
    const { ledger, options, limits } = this.#setting;
    const content = round.candidate as string;
    const verdictOn = (value: number): RoundVerdict =>
      decideOnMetricGain(
        metricGain(value, this.#best.value, options.direction),
        limits.min_delta,
        shortens(round.idea),
      );
    const decide = (verdict: RoundVerdict, detail = ""): GuardViolation[] => {
      ledger.decide(round, verdict, detail);
      return [];
    };
    // The round's first number ends the streak, but a later value that is none takes it up again.
    const { metricErrors } = ledger.streaks;
    const failLate = (detail: string): GuardViolation[] => {
      ledger.streaks.metricErrors = metricErrors + 1;
      return decide("not_a_number", detail);
    };

    round.before = this.#best.value;
    const first = await this.#read(content, round);
    if (!first) return [];
    round.after = first.value;
    const verdict = verdictOn(first.value);
    if (verdict === "no_help") return decide(verdict);
    if (options.confirm) {
      const second = await this.#meter.read(content, round.number);
      if (second.value === null) return failLate(second.output);
      const isConfirmed =
        isConfirmedBy(first.value, second.value, options.confirm_within) && verdictOn(second.value) !== "no_help";
      if (!isConfirmed) return decide("not_confirmed", `It gave ${second.value}.`);
    }

    const guard = await this.#meter.readGuard(content, round.number);
    Object.assign(round, { guard: guard.guard, guardMetric: guard.value });
    if (!guard.holds && !guard.guard) return failLate(`That is the guard's. ${guard.output}`);
    if (!guard.holds) {
      const figures = guard.value === null ? "" : ` It went from ${this.#meter.guardBaseline} to ${guard.value}.`;
      return [{ round, complaint: `The guard failed.${figures} ${truncate(guard.output, 1000)}`.trim() }];
    }
    ledger.decide(round, verdict);
    // A tie does not lower the mark, or ties could creep downwards.
    this.#noteBest(verdict === "helps" ? first.value : this.#best.value, first.output);
    return [];
  }

  /** Null where the value is not a number, which is counted and reverts the round. */
  async #read(content: string, round: RoundWithChange | null): Promise<{ value: number; output: string } | null> {
    const { ledger } = this.#setting;
    const { value, output } = await this.#meter.read(content, round?.number ?? null);
    ledger.streaks.metricErrors = value === null ? ledger.streaks.metricErrors + 1 : 0;
    if (value !== null) return { value, output };
    if (round) ledger.decide(round, "not_a_number", output);
    return null;
  }

  #noteBest(value: number, output: string): void {
    this.#best = { value, output };
    this.#mayBeAtTarget = this.#reachesTarget(value);
  }

  #reachesTarget(value: number): boolean {
    const { limits, options } = this.#setting;
    return limits.target_score !== null && metricGain(value, limits.target_score, options.direction) >= 0;
  }
}

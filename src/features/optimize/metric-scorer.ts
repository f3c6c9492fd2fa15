// The optimiser's `Scorer` for an external metric: a number that the user's own command computes from the skill.

import { Problem } from "../../lib/errors.ts";
import { minDetectableEffect, pairedTInterval } from "../../lib/stats/hypothesis-tests.ts";
import { mean, sumOfSquaredDeviations } from "../../lib/stats/summary.ts";
import { failUntilResumed, type Job } from "../../platform/jobs/job.ts";
import { decideOnMetricGain, isConfirmedBy, metricGain } from "./decision.ts";
import { forecastMetricCost } from "./forecast.ts";
import { MetricMeasurer } from "./measurements.ts";
import type { MetricOptions, SearchLimits } from "./options.ts";
import { confidenceLevel, type ExtensionCost, type FinalTest, type RunForecast } from "./result.ts";
import { type RoundVerdict, type RoundWithChange, shortensSkill } from "./search/round.ts";
import type { GuardViolation, RunBudget, Scorer, SearchStopReason } from "./search/search.ts";
import { bundledListItems, openRemovalRound, type SearchState } from "./search/state.ts";

/** How much of a failed guard's output the editor sees. The end is kept, as test runners print a summary there. */
const MAX_GUARD_OUTPUT_LENGTH = 1000;

export interface MetricScorerContext {
  job: Pick<Job, "waitFor" | "step" | "resumes" | "spent">;
  state: SearchState;
  options: MetricOptions;
  limits: SearchLimits;
  budget: RunBudget;
}

/** Scores texts with an external metric, one change at a time. */
export class MetricScorer implements Scorer {
  readonly goal: string;
  baseline: number | null = null;
  /** The best text's metric value, and what the metric command printed for that text. */
  #best = { value: 0, output: "" };
  /** Whether the best text's latest value reached the target score. Further measurements must confirm it. */
  #mayHaveReachedTarget = false;
  /**
   * The measurements of each final test, keyed by the tested text. A pair is one value for the original and one for the
   * tested text. `excessInvalidCount` is how many more non-numeric values the tested text had than the original.
   */
  readonly #finalTests = new Map<string, { pairs: { before: number; after: number }[]; excessInvalidCount: number }>();
  readonly #context: MetricScorerContext;
  readonly #measurer: MetricMeasurer;

  constructor(context: MetricScorerContext) {
    const { goal = "A number that an outside command computes from the skill.", direction } = context.options;
    this.goal = `${goal}\nA ${direction} value is better.`;
    this.#context = context;
    this.#measurer = new MetricMeasurer(context.job, context.options);
  }

  get guardBaseline(): number | null {
    return this.#measurer.guardBaseline;
  }

  async measureBaseline(): Promise<void> {
    const { job, state } = this.#context;
    for (let attempt = 1; ; attempt++) {
      const { value, output } = await this.#measurer.measure(state.original, 0);
      const guard = value === null ? null : await this.#measurer.measureGuard(state.original, 0);
      if (value !== null && guard?.isSatisfied) {
        this.baseline = value;
        return this.#setBest(value, output);
      }
      const cause = guard?.result
        ? "The guard already fails on the original skill."
        : `A value is not a number. ${guard?.output ?? output}`;
      const problem = new Problem("measurement_failed", `The baseline could not be measured. ${cause}`);
      await failUntilResumed(job, `no-baseline:${attempt}`, problem);
    }
  }

  /** A metric has no failed checks, so the editor is shown the current value and the command's output. */
  failures(): Record<string, string> | null {
    return this.#mayHaveReachedTarget
      ? null
      : { measurement: `The value is now ${this.#best.value}.\n${this.#best.output}` };
  }

  /** Always true, because external measurements are free. Only the editor's calls cost money. */
  canAfford(): boolean {
    return true;
  }

  async measureAndDecide(): Promise<GuardViolation[]> {
    const { state } = this.#context;
    const [round] = state.pending;
    if (round) return this.#evaluate(round);
    // With no change to test, measure the best text again, to confirm that it reaches the target.
    const measurement = await this.#measureOrRecordError(state.best, null);
    if (!measurement) return [];
    this.#mayHaveReachedTarget = this.#reachesTarget(measurement.value);
    state.streaks.atTarget = this.#mayHaveReachedTarget ? state.streaks.atTarget + 1 : 0;
    return [];
  }

  async finalize(reason: SearchStopReason): Promise<void> {
    const { state, limits, options } = this.#context;
    for (const round of state.pending) state.decide(round, "unfinished");
    if (reason === "metric_error") return;

    // Ablation: measure the best text without each kept change, and remove the changes that are not needed. This skips
    // the changes that shorten the skill, and the last change, which was already measured on top of all the others.
    for (const round of state.kept.slice(0, -1).filter(({ change }) => !shortensSkill(change))) {
      const content = state.bestTextWithout(round);
      const value = content === null ? null : (await this.#measurer.measure(content, round.number)).value;
      if (content === null || value === null) continue;
      // Judge the removal as a change that shortens the skill: it gets `no_help` only if the value worsens by more than
      // `min_delta`.
      const isNeeded =
        decideOnMetricGain(metricGain(value, this.#best.value, options.direction), limits.min_delta, true) ===
        "no_help";
      if (!isNeeded && (await this.#measurer.measureGuard(content, round.number)).isSatisfied)
        state.prune(round, `Without it the value is ${value}.`);
    }
    // List items that one change added together were never measured separately, so try removing each one.
    for (const line of bundledListItems(state).slice(0, limits.rounds - state.rounds.length)) {
      openRemovalRound(state, line);
      for (const round of state.pending) {
        for (const { explanation } of await this.#evaluate(round)) state.decide(round, "breaks_guard", explanation);
      }
    }
  }

  /** Discards any earlier measurements, because the test is repeated only if the metric was broken during them. */
  finalTest(): Promise<FinalTest> {
    this.#finalTests.delete(this.#context.state.best);
    return this.extendFinalTest(0, 0);
  }

  /** Extending the test is free, because external measurements make no model calls. */
  extensionCost(): ExtensionCost {
    return { min_usd: 0, suggested_usd: 0 };
  }

  /** Alternates which text is measured first, so that drift over time favours neither. */
  async extendFinalTest(_extraUsd: number, extensionCount: number): Promise<FinalTest> {
    const { state, options } = this.#context;
    const test = this.#finalTests.get(state.best) ?? { pairs: [], excessInvalidCount: 0 };
    this.#finalTests.set(state.best, test);
    const { pairs } = test;
    for (let pair = 0; pair < options.final_pairs; pair++) {
      const values = new Map<string, number | null>();
      for (const content of pair % 2 === 0 ? [state.original, state.best] : [state.best, state.original]) {
        values.set(content, (await this.#measurer.measure(content, null, 1)).value);
      }
      const [before = null, after = null] = [values.get(state.original), values.get(state.best)];
      test.excessInvalidCount += Number(after === null) - Number(before === null);
      if (before !== null && after !== null) pairs.push({ before, after });
    }
    const gains = pairs.map(({ before, after }) => metricGain(after, before, options.direction));
    const meanOrNull = (values: number[]): number | null => (values.length > 0 ? mean(values) : null);
    return {
      basis: "fresh_samples",
      before: meanOrNull(pairs.map(({ before }) => before)),
      after: meanOrNull(pairs.map(({ after }) => after)),
      gain: meanOrNull(gains),
      interval: pairedTInterval(gains, confidenceLevel({ extensions: extensionCount })),
      pairs: pairs.length,
      ...(extensionCount > 0 && { extensions: extensionCount }),
      lost_samples: Math.max(0, test.excessInvalidCount),
      worse_guards: [],
      checks: [],
    };
  }

  forecast(fullRunLimits: SearchLimits): RunForecast {
    const { job, options, limits } = this.#context;
    const values = this.#measurer.baselineValues;
    // The difference between two independent measurements has twice the variance of one.
    const standardDeviation = Math.sqrt((2 * sumOfSquaredDeviations(values)) / (values.length - 1));
    return {
      ...forecastMetricCost(fullRunLimits, job.spent()),
      detectable_gain:
        values.length > 1
          ? Math.max(limits.min_delta, minDetectableEffect(standardDeviation, options.final_pairs))
          : null,
    };
  }

  /** Measures a round's change and records its verdict. If the guard fails, returns that violation instead. */
  async #evaluate(round: RoundWithChange): Promise<GuardViolation[]> {
    const { state, options, limits } = this.#context;
    const content = round.candidate as string;
    const verdictFor = (value: number): RoundVerdict =>
      decideOnMetricGain(
        metricGain(value, this.#best.value, options.direction),
        limits.min_delta,
        shortensSkill(round.change),
      );
    const decide = (verdict: RoundVerdict, detail = ""): GuardViolation[] => {
      state.decide(round, verdict, detail);
      return [];
    };
    // A valid first value resets the count of consecutive metric errors. If a later value in this round is invalid, the
    // count must continue from where it was before that reset.
    const { metricErrors: previousErrorCount } = state.streaks;
    const recordMetricError = (detail: string): GuardViolation[] => {
      state.streaks.metricErrors = previousErrorCount + 1;
      return decide("not_a_number", detail);
    };

    round.before = this.#best.value;
    const first = await this.#measureOrRecordError(content, round);
    if (!first) return [];
    round.after = first.value;
    round.effect = {
      gain: metricGain(first.value, this.#best.value, options.direction),
      interval: null,
      samples_with: options.samples,
      samples_without: options.samples,
    };
    const verdict = verdictFor(first.value);
    if (verdict === "no_help") return decide(verdict);
    if (options.confirm) {
      const second = await this.#measurer.measure(content, round.number);
      if (second.value === null) return recordMetricError(second.output);
      const isConfirmed =
        isConfirmedBy(first.value, second.value, options.confirm_within) && verdictFor(second.value) !== "no_help";
      if (!isConfirmed) return decide("not_confirmed", `The second value was ${second.value}.`);
    }

    const guard = await this.#measurer.measureGuard(content, round.number);
    Object.assign(round, { guard: guard.result, guardMetric: guard.value });
    if (!guard.isSatisfied && !guard.result) return recordMetricError(`The guard's value was invalid. ${guard.output}`);
    if (!guard.isSatisfied) {
      const guardValueSentence =
        guard.value === null ? "" : ` It went from ${this.#measurer.guardBaseline} to ${guard.value}.`;
      return [
        {
          round,
          explanation:
            `The guard failed.${guardValueSentence} ${guard.output.slice(-MAX_GUARD_OUTPUT_LENGTH).toWellFormed()}`.trim(),
        },
      ];
    }
    state.decide(round, verdict);
    // If a change is kept only because it shortens the skill, the value to beat stays the same. Otherwise a series of
    // such changes could make the value a little worse each time.
    this.#setBest(verdict === "helps" ? first.value : this.#best.value, first.output);
    return [];
  }

  /** Returns null if the value is not a number. That counts as a metric error and rejects the round's change. */
  async #measureOrRecordError(
    content: string,
    round: RoundWithChange | null,
  ): Promise<{ value: number; output: string } | null> {
    const { state } = this.#context;
    const { value, output } = await this.#measurer.measure(content, round?.number ?? null);
    state.streaks.metricErrors = value === null ? state.streaks.metricErrors + 1 : 0;
    if (value !== null) return { value, output };
    if (round) state.decide(round, "not_a_number", output);
    return null;
  }

  #setBest(value: number, output: string): void {
    this.#best = { value, output };
    this.#mayHaveReachedTarget = this.#reachesTarget(value);
  }

  #reachesTarget(value: number): boolean {
    const { limits, options } = this.#context;
    return limits.target_score !== null && metricGain(value, limits.target_score, options.direction) >= 0;
  }
}

// Measures the changes in an optimiser run's search. Each round holds one change, and a patch is one revision of that
// change. A change is pending until it has a verdict, and is then kept in the best text or discarded. A kept change is
// pruned (removed again) if later samples do not support it.

import type { Case } from "../../../evals/cases.ts";
import { balancedBernoulli, type Random, shuffled, sortedBy } from "../../../lib/stats/random.ts";
import { sum } from "../../../lib/stats/summary.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import {
  type ChangeEvidence,
  decideOnAblation,
  decideOnKept,
  decideOnPending,
  inclusionProbability,
  probabilityOfBenefit,
  type Thresholds,
} from "../decision.ts";
import {
  chargeUsage,
  earlierPatchIds,
  hasChange,
  patchId,
  type RoundWithChange,
  shortensSkill,
} from "../search/round.ts";
import type { GuardViolation } from "../search/search.ts";
import type { SearchState } from "../search/state.ts";
import { describeGuardViolations, roundDetails } from "./diagnostics.ts";
import { estimateEffects, type SampledChange } from "./effects.ts";
import { FailureModeIndex } from "./failure-modes.ts";
import type { Sampler } from "./sampler.ts";
import {
  CaseSampler,
  failsGuard,
  hasAllPatches,
  isScored,
  type Sample,
  type SamplePhase,
  type ScoredSample,
  wasAttempted,
} from "./samples.ts";

/** The most minibatches (groups of concurrent samples) that `resampleGuardFailures` takes. */
const MAX_GUARD_MINIBATCHES = 4;
/**
 * How the regression in effects.ts treats a patch that the editor has since revised: as discarded, with an unknown
 * `target` (the check and the failures that the patch was meant to fix).
 */
const REPLACED_PATCH = {
  target: { checkNamedByEditor: null, check: null, failures: null },
  status: "discarded",
} as const;

/**
 * A randomised factorial experiment: each sample includes a random subset of the pending changes. This class takes the
 * samples and applies the verdicts, and decision.ts has the rules for reaching a verdict.
 */
export class Experiment {
  /** The samples of the search, which exclude those of the final test. */
  readonly #samples: Sample[] = [];
  /** How many samples were taken while each patch was pending, whether or not they included it. */
  readonly #samplesWhilePending = new Map<string, number>();
  /** The latest evidence on each kept and pending change, by patch id. */
  #evidence = new Map<string, ChangeEvidence & { benefitProbability: number }>();
  #fitCount = 0;
  readonly #failureModes = new FailureModeIndex();
  readonly #job: Pick<Job, "step">;
  readonly #state: SearchState;
  readonly #sampler: Sampler;
  readonly #random: Random;

  constructor(job: Pick<Job, "step">, state: SearchState, sampler: Sampler, random: Random) {
    this.#job = job;
    this.#state = state;
    this.#sampler = sampler;
    this.#random = random;
  }

  get scoredSamples(): ScoredSample[] {
    return this.#samples.filter(isScored);
  }

  /** The index of failure modes, updated with the latest samples. */
  get failureModes(): FailureModeIndex {
    return this.#failureModes.update(this.scoredSamples);
  }

  /** The estimated gain of the best text over the original. */
  get expectedGain(): number {
    const effects = this.#state.kept.flatMap((round) => this.#evidence.get(patchId(round))?.effect ?? []);
    return sum(effects.map(({ before, after }) => after - before));
  }

  /** Takes one sample per case, of the text that has exactly these rounds' changes. */
  sampleExactText(rounds: RoundWithChange[], cases: Case[], phase: SamplePhase): Promise<Sample[]> {
    return this.#sample(cases, phase, () => rounds);
  }

  /**
   * Takes one sample per case, each with a random subset of the changes. Even a kept change is left out of some samples
   * while its benefit is uncertain. `fixedProbability`, if given, is the probability of including each change.
   */
  async sampleRandomSubsets(cases: Case[], fixedProbability?: number): Promise<void> {
    const state = this.#state;
    const { kept, pending } = state;
    const inclusionFlags = new Map(
      [...kept, ...pending].map((round) => {
        const probability =
          fixedProbability ??
          inclusionProbability(
            this.#benefitProbability(round),
            kept.includes(round),
            this.#evidence.get(patchId(round))?.effect,
          );
        const cannotBeRemoved = probability < 1 && kept.includes(round) && state.bestTextWithout(round) === null;
        return [round, balancedBernoulli(cases.length, cannotBeRemoved ? 1 : probability, this.#random)];
      }),
    );
    // Of two overlapping changes only the first applies, so their order is randomised.
    const samples = await this.#sample(cases, "search", (index) =>
      [...kept, ...shuffled(pending, this.#random)].filter((round) => inclusionFlags.get(round)?.[index]),
    );
    for (const id of pending.map(patchId))
      this.#samplesWhilePending.set(id, (this.#samplesWhilePending.get(id) ?? 0) + samples.length);
    for (const usage of samples.flatMap(({ usages }) => usages)) chargeUsage(pending, usage);
  }

  /** Refits the effects, and applies every verdict that the samples so far support. */
  async applyDecisions(thresholds: Thresholds): Promise<GuardViolation[]> {
    const state = this.#state;
    await this.#refit(thresholds);
    // Two redundant changes each look unnecessary while the other is present, so prune one at a time and refit.
    // Each call prunes at most one change, except at the end of the search.
    for (
      let weakest = this.#nextToPrune(thresholds);
      weakest;
      weakest = thresholds.isEndOfSearch ? this.#nextToPrune(thresholds) : undefined
    ) {
      const { effect } = this.#evidenceFor(weakest);
      Object.assign(weakest, roundDetails(weakest, effect, this.scoredSamples, state.kept));
      state.prune(weakest, describeGuardViolations(weakest, effect, this.scoredSamples));
      await this.#refit(thresholds);
    }

    const violations: GuardViolation[] = [];
    const { scoredSamples } = this;
    const { kept } = state;
    for (const round of sortedBy(state.pending, (round) => -this.#benefitProbability(round))) {
      const evidence = this.#evidenceFor(round);
      const verdict = decideOnPending(evidence, thresholds);
      // A change that was kept earlier in this loop may have superseded this round's change.
      if (verdict === "pending" || round.verdict !== "pending") continue;
      if (evidence.scoredCount > 0) Object.assign(round, roundDetails(round, evidence.effect, scoredSamples, kept));
      if (verdict === "breaks_guard")
        violations.push({ round, explanation: describeGuardViolations(round, evidence.effect, scoredSamples) });
      else state.decide(round, verdict, verdict === "missing_data" ? this.#lastCallFailureMessage(round) : "");
    }
    return violations;
  }

  /** Resamples the cases where a guard failed, with and without each kept change, to find the change responsible. */
  async resampleGuardFailures(cases: Case[], affordableMinibatchSize: () => number): Promise<void> {
    const keptPatchIds = this.#state.kept.map(patchId);
    const failingSamples = this.scoredSamples.filter(
      (sample) => failsGuard(sample) && keptPatchIds.some((id) => hasAllPatches(sample, [id])),
    );
    const failingCases = cases.filter(({ id }) => failingSamples.some(({ caseId }) => caseId === id));
    const caseSampler = new CaseSampler(failingCases, this.#random);
    for (
      let count = 0;
      count < MAX_GUARD_MINIBATCHES && failingCases.length > 0 && affordableMinibatchSize() > 0;
      count++
    ) {
      await this.sampleRandomSubsets(caseSampler.draw(affordableMinibatchSize()), 0.5);
    }
  }

  /**
   * An ablation: samples the best text without each change that lengthened it, and prunes the change if it is not
   * needed. It starts with the change that is least likely to help, and continues while the budget allows.
   */
  async ablate(cases: Case[], affordableMinibatchSize: () => number): Promise<void> {
    const state = this.#state;
    for (const round of sortedBy(state.kept, (round) => this.#benefitProbability(round))) {
      const [mostImprovedCheck] = sortedBy(
        this.#evidenceFor(round).effect.checks,
        ({ before, after }) => before - after,
      );
      if (!mostImprovedCheck || shortensSkill(round.change) || state.bestTextWithout(round) === null) continue;
      const otherRounds = state.kept.filter((other) => other !== round);
      for (;;) {
        const decision = decideOnAblation(
          patchId(round),
          otherRounds.map(patchId),
          mostImprovedCheck.id,
          this.scoredSamples,
        );
        if (decision.verdict === "prune") state.prune(round, "The skill does as well without it.");
        if (decision.verdict !== "sample_more" || affordableMinibatchSize() < 1) break;
        const nextCases = decision.caseIds
          .slice(0, affordableMinibatchSize())
          .flatMap((id) => cases.find((testCase) => testCase.id === id) ?? []);
        if (!(await this.sampleExactText(otherRounds, nextCases, "search")).every(isScored)) break;
      }
    }
  }

  async #sample(
    cases: Case[],
    phase: SamplePhase,
    changesForSample: (index: number) => RoundWithChange[],
  ): Promise<Sample[]> {
    const requests = cases.map((testCase, index) => {
      const { content, applied } = this.#state.applyToOriginal(changesForSample(index));
      return { phase, testCase, content, patchIds: applied.map(patchId) };
    });
    const samples = await this.#sampler.take(requests);
    this.#samples.push(...samples);
    return samples;
  }

  async #refit({ minDelta }: Thresholds): Promise<void> {
    const { kept, pending } = this.#state;
    const rounds = [...kept, ...pending];
    if (rounds.length === 0) return;
    // The fit is journalled, so that a replay does not repeat it.
    const effects = await this.#job.step(`effects:${++this.#fitCount}`, () => {
      const { failureModes } = this;
      const toSampledChange = (status: SampledChange["status"]) => (round: RoundWithChange) => ({
        patchId: patchId(round),
        target: failureModes.targetOf(round.change),
        status,
      });
      const discarded = this.#state.rounds.filter(hasChange).filter((round) => !rounds.includes(round));
      const changes = [
        ...kept.map(toSampledChange("kept")),
        ...pending.map(toSampledChange("pending")),
        ...discarded.map(toSampledChange("discarded")),
        ...this.#state.rounds.flatMap(earlierPatchIds).map((id) => ({ patchId: id, ...REPLACED_PATCH })),
      ];
      return estimateEffects(this.scoredSamples, changes, failureModes);
    });
    const attemptedSamples = this.#samples.filter(wasAttempted);
    this.#evidence = new Map(
      effects.map((effect, index) => {
        const round = rounds[index] as RoundWithChange;
        const id = patchId(round);
        const samplesWithChange = attemptedSamples.filter((sample) => hasAllPatches(sample, [id]));
        const scoredCount = samplesWithChange.filter(isScored).length;
        const evidence = {
          effect,
          shortens: shortensSkill(round.change),
          samplesWhilePending: this.#samplesWhilePending.get(id) ?? 0,
          scoredCount,
          failedCount: samplesWithChange.length - scoredCount,
        };
        const benefitProbability = probabilityOfBenefit(evidence, kept.includes(round), minDelta);
        return [id, { ...evidence, benefitProbability }];
      }),
    );
  }

  #nextToPrune(thresholds: Thresholds): RoundWithChange | undefined {
    return sortedBy(this.#state.kept, (round) => this.#benefitProbability(round)).find(
      (round) =>
        decideOnKept(this.#evidenceFor(round), thresholds) === "prune" && this.#state.bestTextWithout(round) !== null,
    );
  }

  #evidenceFor(round: RoundWithChange): ChangeEvidence {
    return this.#evidence.get(patchId(round)) as ChangeEvidence;
  }

  #benefitProbability(round: RoundWithChange): number {
    return this.#evidence.get(patchId(round))?.benefitProbability ?? 0.5;
  }

  #lastCallFailureMessage(round: RoundWithChange): string {
    const failedSample = this.#samples.findLast((sample) => sample.failure && hasAllPatches(sample, [patchId(round)]));
    return failedSample?.failure?.message ?? "";
  }
}

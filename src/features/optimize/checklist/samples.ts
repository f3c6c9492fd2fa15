// The type of an optimiser run's samples, and the choice of which cases to sample.

import type { Case } from "../../../evals/cases.ts";
import type { CheckResult } from "../../../evals/checklist.ts";
import { type Random, seededRandom, shuffled, sortedBy } from "../../../lib/stats/random.ts";
import { mean } from "../../../lib/stats/summary.ts";
import type { ModelFailure, Usage } from "../../../platform/llm/request.ts";

/** The stage of the run. The final test has two phases, for the original text and for the best text. */
export type SamplePhase = "baseline" | "search" | "test_original" | "test_best";

/** A check's result. `share` is the check's normalised weight in the sample's score. A guard's share is 0. */
export type WeightedResult = CheckResult & { guard: boolean; share: number };

/** One judged output, from running one text of the skill on one case. */
export interface Sample {
  number: number;
  phase: SamplePhase;
  caseId: string;
  input: string;
  /**
   * The patches that were applied to the original text. A patch is one revision of a round's change, and its id is
   * `<round>.<revision>`, such as `3.0`.
   */
  patchIds: string[];
  output: string | null;
  results: WeightedResult[];
  /** Null if a model call failed. That is missing data, not a zero, and `failure` says why. */
  score: number | null;
  failure: ModelFailure | null;
  usages: Usage[];
}

export type ScoredSample = Sample & { score: number };

export function isScored(sample: Sample): sample is ScoredSample {
  return sample.score !== null;
}

/** False if the sample failed for lack of budget, which says nothing about the skill or the model. */
export function wasAttempted({ failure }: Pick<Sample, "failure">): boolean {
  return failure?.kind !== "over_budget";
}

/** Whether the text that produced the sample included these patches and no others. */
export function hasExactPatches(sample: Sample, patchIds: string[]): boolean {
  return sample.patchIds.length === patchIds.length && hasAllPatches(sample, patchIds);
}

export function hasAllPatches(sample: Sample, patchIds: string[]): boolean {
  return patchIds.every((id) => sample.patchIds.includes(id));
}

export function failsGuard({ results }: Sample): boolean {
  return results.some(({ guard, result }) => guard && result === "FAIL");
}

const HELD_OUT_FRACTION = 0.25;
/** With fewer held-out cases than this, no gain can be significant. The search also needs at least this many cases. */
const MIN_HELD_OUT = 4;

/** How many cases the search draws from: `initial` at first, and one more every `samplesPerAddedCase` samples. */
const ACTIVE_CASES = { initial: 24, samplesPerAddedCase: 5 };
/** A case's recent loss (1 minus the score) is averaged over this many of its latest samples. */
const RECENT_SAMPLES_PER_CASE = 4;

/** Splits off the held-out cases. The split depends only on the ids, so every run holds out the same cases. */
export function splitCases(cases: Case[]): { search: Case[]; heldOut: Case[] } {
  if (cases.length < 2 * MIN_HELD_OUT) return { search: cases, heldOut: [] };
  const ordered = sortedBy(cases, ({ id }) => seededRandom(id)());
  const count = Math.max(MIN_HELD_OUT, Math.round(cases.length * HELD_OUT_FRACTION));
  return { search: ordered.slice(count), heldOut: ordered.slice(0, count) };
}

/** Chooses the cases for the search's samples. */
export class CaseSampler {
  #queue: Case[] = [];
  #drawnCount = 0;
  readonly #cases: Case[];
  readonly #random: Random;

  constructor(cases: Case[], random: Random) {
    this.#cases = shuffled(cases, random);
    this.#random = random;
  }

  /**
   * Cycles through the cases in random order. With many cases, it starts with a subset and adds the rest gradually,
   * because repeating a case reduces the variance of a comparison.
   */
  draw(count: number): Case[] {
    this.#drawnCount += count;
    const active = this.#cases.slice(0, ACTIVE_CASES.initial + this.#drawnCount / ACTIVE_CASES.samplesPerAddedCase);
    while (this.#queue.length < count) this.#queue.push(...shuffled(active, this.#random));
    return this.#queue.splice(0, count);
  }

  /**
   * Draws up to half of the `count` cases from those that failed recently, weighted by squared loss, because a case
   * that always passes cannot show a gain. The rest come from `draw`.
   */
  drawFavoringFailures(count: number, samples: ScoredSample[]): Case[] {
    const byCase = Map.groupBy(samples, ({ caseId }) => caseId);
    const recentLoss = ({ id }: Case): number =>
      mean((byCase.get(id) ?? []).slice(-RECENT_SAMPLES_PER_CASE).map(sampleLoss));
    const failing = this.#cases.filter((testCase) => recentLoss(testCase) > 0);
    // Weighted sampling without replacement (Efraimidis-Spirakis).
    const randomKey = (testCase: Case): number => -Math.log(this.#random()) / recentLoss(testCase) ** 2;
    const chosen = sortedBy(failing, randomKey).slice(0, count / 2);
    return [...chosen, ...this.draw(count - chosen.length)];
  }
}

/** A failed guard counts as the maximum loss, so its case is resampled until the change that broke it is found. */
function sampleLoss(sample: ScoredSample): number {
  return failsGuard(sample) ? 1 : 1 - sample.score;
}

import type { Case } from "../../../evals/cases.ts";
import type { CheckResult } from "../../../evals/checklist.ts";
import { type Random, seededRandom, shuffled, sortedBy } from "../../../lib/stats/random.ts";
import { mean } from "../../../lib/stats/summary.ts";
import type { ModelFailure, Usage } from "../../../platform/llm/request.ts";

export type Phase = "baseline" | "search" | "test_original" | "test_best";

/** A check's result, and the part of the sample's score that hangs on it. */
export type Mark = CheckResult & { guard: boolean; share: number };

/** One execution of one text on one case, judged. */
export interface Sample {
  number: number;
  phase: Phase;
  caseId: string;
  /** The changes that the text held, by `attemptOf`. */
  attempts: string[];
  output: string | null;
  marks: Mark[];
  /** Null where a call failed. That is missing data, and `failure` says why. */
  score: number | null;
  failure: ModelFailure | null;
  usages: Usage[];
}

export type Scored = Sample & { score: number };

export function isScored(sample: Sample): sample is Scored {
  return sample.score !== null;
}

export const EXPECTATIONS = "expectations#";

/** Each case has its own expectations, so they are counted together as one check. */
export function columnOf(checkId: string): string {
  return checkId.includes("#") ? EXPECTATIONS : checkId;
}

/** Whether the sample's text had these changes and no others. */
export function holdsExactly(sample: Sample, attempts: string[]): boolean {
  return sample.attempts.length === attempts.length && holdsAll(sample, attempts);
}

export function holdsAll(sample: Sample, attempts: string[]): boolean {
  return attempts.every((attempt) => sample.attempts.includes(attempt));
}

export function failsGuard({ marks }: Sample): boolean {
  return marks.some(({ guard, result }) => guard && result === "FAIL");
}

const HELD_OUT_SHARE = 0.25;
/** Fewer cases can show no gain, and as many again are needed for the search. */
const FEWEST_HELD_OUT = 4;

/** How many cases the search starts with, and after how many samples it takes on another. */
const IN_PLAY = { first: 24, samplesPerNext: 5 };

/** Goes by the cases' ids alone, so that run after run holds out the same ones. */
export function splitCases(cases: Case[]): { search: Case[]; heldOut: Case[] } {
  if (cases.length < 2 * FEWEST_HELD_OUT) return { search: cases, heldOut: [] };
  const ordered = sortedBy(cases, ({ id }) => seededRandom(id)());
  const count = Math.max(FEWEST_HELD_OUT, Math.round(cases.length * HELD_OUT_SHARE));
  return { search: ordered.slice(count), heldOut: ordered.slice(0, count) };
}

/** Deals out the search's cases. */
export class Deck {
  #left: Case[] = [];
  #dealt = 0;
  readonly #cases: Case[];
  readonly #random: Random;

  constructor(cases: Case[], random: Random) {
    this.#cases = shuffled(cases, random);
    this.#random = random;
  }

  /** The cases in play take turns. Of hundreds only some are at first, since a change shows best on a case seen before. */
  deal(count: number): Case[] {
    this.#dealt += count;
    const inPlay = this.#cases.slice(0, IN_PLAY.first + this.#dealt / IN_PLAY.samplesPerNext);
    while (this.#left.length < count) this.#left.push(...shuffled(inPlay, this.#random));
    return this.#left.splice(0, count);
  }

  /** Up to half are cases that failed of late, because one that always passes cannot show a gain. */
  dealHard(count: number, samples: Scored[]): Case[] {
    const byCase = Map.groupBy(samples, ({ caseId }) => caseId);
    const lossOf = ({ id }: Case): number => mean((byCase.get(id) ?? []).slice(-4).map(lossIn));
    const failing = this.#cases.filter((testCase) => lossOf(testCase) > 0);
    const hard = sortedBy(failing, (testCase) => -Math.log(this.#random()) / lossOf(testCase) ** 2).slice(0, count / 2);
    return [...hard, ...this.deal(count - hard.length)];
  }
}

/** A failed guard counts in full, so that its case soon shows which change is to blame. */
function lossIn(sample: Scored): number {
  return failsGuard(sample) ? 1 : 1 - sample.score;
}

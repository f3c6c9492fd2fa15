// Decides a trial with an anytime-valid sequential test on matched pairs of edit ratios, and describes the result.

import { type MatchedPair, ratioConfidenceInterval, sequentialTest } from "../lib/stats/hypothesis-tests.ts";
import { pluralize } from "../lib/text/strings.ts";

export interface TrialFinal {
  arm: "control" | "candidate";
  author: string | null;
  edit_ratio: number;
}

export interface TrialVerdict {
  /** `kept`: the candidate (the version on trial) beat the control. `rolled_back`: it lost. */
  status: "running" | "kept" | "rolled_back" | "inconclusive";
  reason: string;
  /** The pairs that the verdict is based on. */
  pairs: MatchedPair[];
}

/**
 * Pairs each final with the same author's newest unpaired final from the other arm. The amount of editing varies a lot
 * between people and over time, and pairing keeps that variation from confounding the comparison.
 */
function pairByAuthor(finals: TrialFinal[]): MatchedPair[] {
  const unpaired = new Map<string | null, TrialFinal[]>();
  const pairs: MatchedPair[] = [];
  for (const final of finals) {
    const stack = unpaired.get(final.author) ?? [];
    unpaired.set(final.author, stack);
    const partner = stack.at(-1);
    if (!partner || partner.arm === final.arm) {
      stack.push(final);
      continue;
    }
    stack.pop();
    const [control, candidate] = final.arm === "candidate" ? [partner, final] : [final, partner];
    pairs.push([control.edit_ratio, candidate.edit_ratio]);
  }
  return pairs;
}

/** Runs the sequential test on the finals, which must be in order of arrival. */
export function decideTrial(finals: TrialFinal[], limits: { maxFinals: number; isOverdue: boolean }): TrialVerdict {
  const pairs = pairByAuthor(finals.slice(0, limits.maxFinals));
  const result = sequentialTest(pairs);
  if (result) {
    const [status, direction] =
      result.side === "lower" ? (["kept", "less"] as const) : (["rolled_back", "more"] as const);
    return { status, reason: `People clearly edit the candidate ${direction}.`, pairs: pairs.slice(0, result.pairs) };
  }
  if (finals.length >= limits.maxFinals) {
    return { status: "inconclusive", reason: `${limits.maxFinals} finals showed no clear difference.`, pairs };
  }
  return limits.isOverdue
    ? { status: "inconclusive", reason: "The trial reached its time limit with no clear difference.", pairs }
    : { status: "running", reason: "There is no clear difference so far.", pairs };
}

/** `ratio` is the candidate's edit ratio divided by the control's, and `interval` is its 95% confidence interval. */
export interface TrialEffect {
  pairs: number;
  ratio: number | null;
  interval: [low: number, high: number | null];
}

export function estimateEffect(pairs: MatchedPair[]): TrialEffect {
  const total = (arm: 0 | 1): number => pairs.reduce((sum, pair) => sum + pair[arm], 0);
  return {
    pairs: pairs.length,
    ratio: total(0) > 0 ? total(1) / total(0) : null,
    interval: ratioConfidenceInterval(pairs),
  };
}

export function describeTrialEffect({ pairs, ratio, interval: [low, high] }: TrialEffect): string {
  if (pairs === 0) return "No author sent finals for both versions.";
  if (ratio === null)
    return `The control was not edited in ${pluralize(pairs, "pair")} of finals, so there is no ratio.`;
  const range = `95% interval ${low.toFixed(2)} to ${high?.toFixed(2) ?? "no limit"}`;
  return `The candidate is edited ${ratio.toFixed(2)} times as much (${range}; ${pluralize(pairs, "pair")} of finals).`;
}

/** Part of a sentence that warns that an action ends a trial. The caller prepends the subject, such as "Approving". */
export function describeTrialInterruption({ control, candidate }: { control: number; candidate: number }): string {
  return `ends the trial of v${candidate} against v${control} without a verdict`;
}

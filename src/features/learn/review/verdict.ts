// Decides whether a learned rule still works, from the drafts that were written with it. Two kinds of edit are counted.
// In a fix, a person corrects a draft that violates the rule. In a reversal, they make a compliant draft violate it.

import { pluralize } from "../../../lib/text/strings.ts";
import type { Rule, RuleReview } from "../../../skills/rules.ts";
import type { DatedDraftPair } from "../evidence.ts";
import type { DraftPair } from "../finding.ts";
import { type Habit, reverseOf } from "../miner/habit.ts";
import { observeHabit } from "../miner/observe.ts";
import { isInScope } from "../scope.ts";

export const MIN_FINALS_TO_REVIEW = 10;
const MIN_FINALS_TO_DECLARE_UNUSED = 30;
const MIN_VIOLATIONS_TO_DECLARE_STALE = 5;
const MIN_REVERSALS = 3;
/** A fix or a reversal counts as frequent if people make it in at least this share of the drafts where they could. */
const FREQUENT_EDIT_SHARE = 1 / 3;

/** A rule that is in the skill (status "standing") and has an `origin`: the proposal that added it, and when. */
export type ActiveRule = Rule & { origin: NonNullable<Rule["origin"]> };

export function activeRules(rules: Rule[]): ActiveRule[] {
  return rules.filter((rule): rule is ActiveRule => rule.status === "standing" && rule.origin !== null);
}

/**
 * Whether a draft was written with the rule in effect. For a team rule and a draft that records its skill version, this
 * compares versions. Otherwise it compares timestamps.
 */
export function wasWrittenWithRule(draftPair: DatedDraftPair, rule: ActiveRule): boolean {
  const { layer, origin } = rule;
  const isAfterRuleAdded =
    draftPair.version && !layer
      ? draftPair.version >= (origin.version ?? 0)
      : draftPair.created_at >= (origin.at ?? "");
  return isAfterRuleAdded && isInScope(draftPair, rule);
}

/** Counts of the drafts that were written with a rule. */
export interface ReviewCounts {
  finals: number;
  /** The drafts that violate the rule, and how many of those people fixed. */
  violations: number;
  fixedViolations: number;
  /** The drafts that follow the rule, and how many of those people edited to violate it. */
  compliantDrafts: number;
  reversals: number;
}

/** Reviews a rule that the miner found, against the drafts that were written with it. */
export function reviewMinedRule(habit: Habit, draftPairs: DraftPair[], now: string): RuleReview {
  // The outcome "followed" means that the person made the habit's edit, not that the draft followed the rule.
  const countOutcomes = (testedHabit: Habit): [applicable: number, edited: number] => {
    const outcomes = draftPairs
      .map((draftPair) => observeHabit(testedHabit, draftPair))
      .filter((outcome) => outcome !== "not_applicable");
    return [outcomes.length, outcomes.filter((outcome) => outcome === "followed").length];
  };
  const [applicable, fixedViolations] = countOutcomes(habit);
  // A length habit applies to every draft, so a draft counts as a violation only if a person changed its length.
  const violations = habit.kind === "length" ? fixedViolations : applicable;
  const [compliantDrafts, reversals] = countOutcomes(reverseOf(habit));
  const finals = draftPairs.length;
  // A rule that replaces a phrase is unused if drafts no longer contain either the old phrase or the new one.
  const isUnused =
    habit.kind === "replace" && finals >= MIN_FINALS_TO_DECLARE_UNUSED && violations + compliantDrafts === 0;
  return toReview({ finals, violations, fixedViolations, compliantDrafts, reversals }, now, isUnused);
}

/** Builds the stored review. Its field names (`broken`, `mended`, `undone`, `undoable`) are fixed by the API. */
export function toReview(counts: ReviewCounts, at: string, isUnused = false): RuleReview {
  const { finals, violations: broken, fixedViolations: mended, reversals: undone, compliantDrafts: undoable } = counts;
  return { at, finals, broken, mended, undone, undoable, verdict: verdictOf(counts, isUnused) };
}

/**
 * A rule is `undone` if its reversals are frequent and outnumber its fixes. It is `stale` if it is unused or people
 * rarely fix its violations. Otherwise it is `working`, or `too_early` if there are too few finals to tell.
 */
function verdictOf(counts: ReviewCounts, isUnused: boolean): RuleReview["verdict"] {
  const { finals, violations, fixedViolations, compliantDrafts, reversals } = counts;
  const isOftenReversed = reversals >= MIN_REVERSALS && reversals >= compliantDrafts * FREQUENT_EDIT_SHARE;
  if (isOftenReversed && reversals > fixedViolations) return "undone";
  const isRarelyFixed =
    violations >= MIN_VIOLATIONS_TO_DECLARE_STALE && fixedViolations < violations * FREQUENT_EDIT_SHARE;
  if (isRarelyFixed || isUnused) return "stale";
  return finals < MIN_FINALS_TO_REVIEW ? "too_early" : "working";
}

export function describeReview(review: RuleReview): string {
  return `${describeCounts(review)}${review.marked_by_model ? " A model annotated these drafts." : ""}`;
}

function describeCounts(review: RuleReview): string {
  const { finals, broken: violations, mended: fixedViolations, undone: reversals, undoable: compliantDrafts } = review;
  if (review.verdict === "undone")
    return `People reversed it in ${reversals} of the ${compliantDrafts} drafts that followed it.`;
  if (violations === 0) return `None of ${pluralize(finals, "draft")} broke it.`;
  return `${violations} of ${pluralize(finals, "draft")} broke it, and people fixed ${fixedViolations} of those.`;
}

/** The calendar quarter of a timestamp, such as "2027-Q1". */
export function quarterOf(time: string): string {
  return `${time.slice(0, 4)}-Q${Math.ceil(Number(time.slice(5, 7)) / 3)}`;
}

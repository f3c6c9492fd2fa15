// Decides whether a learned rule still works, from the drafts that were written with it. In a review, `broken` counts
// the drafts that violate the rule, and `mended` those in which people fixed the violation. `undoable` counts the
// drafts that follow the rule, and `undone` those that people then edited to violate it. These names are stored.

import type { Rule, RuleReview } from "../../../skills/rules.ts";
import type { DatedDraftPair } from "../evidence.ts";
import type { DraftPair } from "../finding.ts";
import { type Habit, reverseOf } from "../miner/habit.ts";
import { observe } from "../miner/observe.ts";
import { isInScope } from "../scope.ts";

export const MIN_FINALS_TO_REVIEW = 10;
const MIN_FINALS_TO_DECLARE_UNUSED = 30;
const MIN_VIOLATIONS = 5;
const MIN_REVERSALS = 3;
/**
 * A rule is stale if people fix less than this share of its violations. For the verdict "undone", they must reverse
 * the rule in at least this share of the drafts that follow it.
 */
const MIN_EDITED_SHARE = 1 / 3;

/** A rule that is in the skill and came from a proposal, which records when the rule took effect. */
export type ActiveRule = Rule & { origin: NonNullable<Rule["origin"]> };

export function activeRules(rules: Rule[]): ActiveRule[] {
  return rules.filter((rule): rule is ActiveRule => rule.status === "standing" && rule.origin !== null);
}

/** Whether a draft was written with the rule in effect: by skill version if the app sent one, and otherwise by time. */
export function wasWrittenWithRule(draftPair: DatedDraftPair, rule: ActiveRule): boolean {
  const { layer, origin } = rule;
  const isAfterRuleAdded =
    draftPair.version && !layer
      ? draftPair.version >= (origin.version ?? 0)
      : draftPair.created_at >= (origin.at ?? "");
  return isAfterRuleAdded && isInScope(draftPair, rule);
}

/** Reviews a mined rule against the drafts that were written with it. */
export function reviewRule(habit: Habit, draftPairs: DraftPair[], now: string): RuleReview {
  const tally = (testedHabit: Habit): [applicable: number, followed: number] => {
    const outcomes = draftPairs
      .map((draftPair) => observe(testedHabit, draftPair))
      .filter((outcome) => outcome !== "not_applicable");
    return [outcomes.length, outcomes.filter((outcome) => outcome === "followed").length];
  };
  const [applicable, mended] = tally(habit);
  // A length habit applies to every draft, so a draft counts as a violation only if a person changed its length.
  const broken = habit.kind === "length" ? mended : applicable;
  const [undoable, undone] = tally(reverseOf(habit));
  const finals = draftPairs.length;
  const isUnused = habit.kind === "replace" && finals >= MIN_FINALS_TO_DECLARE_UNUSED && broken + undoable === 0;
  return withVerdict({ at: now, finals, broken, mended, undone, undoable }, isUnused);
}

/**
 * A rule that no draft violates is working. It is stale if people no longer fix its violations or, for a rule that
 * replaces a phrase, if neither the old nor the new phrase appears any more. It is undone if people often edit drafts
 * in the opposite direction.
 */
export function withVerdict(counts: Omit<RuleReview, "verdict">, isUnused = false): RuleReview {
  const { finals, broken, mended, undone, undoable } = counts;
  const isUndone = undone >= MIN_REVERSALS && undone >= undoable * MIN_EDITED_SHARE && undone > mended;
  const isIgnored = broken >= MIN_VIOLATIONS && mended < broken * MIN_EDITED_SHARE;
  const verdict = isUndone
    ? "undone"
    : isIgnored || isUnused
      ? "stale"
      : finals < MIN_FINALS_TO_REVIEW
        ? "too_early"
        : "working";
  return { ...counts, verdict };
}

export function describeReview(review: RuleReview): string {
  return `${describeCounts(review)}${review.marked_by_model ? " A model annotated these drafts." : ""}`;
}

function describeCounts({ verdict, finals, broken, mended, undone, undoable }: RuleReview): string {
  if (verdict === "undone") return `People reversed it in ${undone} of the ${undoable} drafts that followed it.`;
  if (broken === 0) return `None of ${finals} drafts broke it.`;
  return `${broken} of ${finals} drafts broke it, and people fixed ${mended} of those.`;
}

/** The calendar quarter of a timestamp, such as "2027-Q1". */
export function quarterOf(time: string): string {
  return `${time.slice(0, 4)}-Q${Math.ceil(Number(time.slice(5, 7)) / 3)}`;
}

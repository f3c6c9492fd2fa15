import type { Rule, RuleReview } from "../../../skills/rules.ts";
import type { DatedExample } from "../evidence.ts";
import type { Example } from "../finding.ts";
import { type Habit, reverseOf } from "../miner/habit.ts";
import { observe } from "../miner/observe.ts";
import { isWithin } from "../scope.ts";

/** A rule that is in the skill as it was proposed, so that its start is known. */
export type StandingRule = Rule & { origin: NonNullable<Rule["origin"]> };

export function standingRules(rules: Rule[]): StandingRule[] {
  return rules.filter((rule): rule is StandingRule => rule.status === "standing" && rule.origin !== null);
}

/** Whether a draft was written with the rule: by its version where the app named one, and otherwise by the clock. */
export function isWrittenWith(example: DatedExample, rule: StandingRule): boolean {
  const { layer, origin } = rule;
  const isLater =
    example.version && !layer ? example.version >= (origin.version ?? 0) : example.created_at >= (origin.at ?? "");
  return isLater && isWithin(example, rule);
}

export const ENOUGH_FINALS = 10;
const ENOUGH_TO_MISS = 30;
const ENOUGH_BREAKS = 5;
const ENOUGH_UNDOINGS = 3;
const A_REAL_SHARE = 1 / 3;

/** How a mined rule has fared in drafts that were written with it. */
export function reviewRule(habit: Habit, examples: Example[], at: string): RuleReview {
  const tally = (tested: Habit): [occasions: number, followed: number] => {
    const outcomes = examples.map((example) => observe(tested, example)).filter((outcome) => outcome !== "not_offered");
    return [outcomes.length, outcomes.filter((outcome) => outcome === "followed").length];
  };
  const [occasions, mended] = tally(habit);
  // Any text could be made shorter or longer, so only a person's edit shows that one had the wrong length.
  const broken = habit.kind === "length" ? mended : occasions;
  const [undoable, undone] = tally(reverseOf(habit));
  const finals = examples.length;
  const isUnused = habit.kind === "replace" && finals >= ENOUGH_TO_MISS && broken + undoable === 0;
  return reviewOf({ at, finals, broken, mended, undone, undoable }, isUnused);
}

/**
 * A rule that no draft breaks is working, not stale. It is stale when people no longer mend it, or when neither
 * wording of its phrase comes up any more.
 */
export function reviewOf(counts: Omit<RuleReview, "verdict">, isUnused = false): RuleReview {
  const { finals, broken, mended, undone, undoable } = counts;
  const isUndone = undone >= ENOUGH_UNDOINGS && undone >= undoable * A_REAL_SHARE && undone > mended;
  const isIgnored = broken >= ENOUGH_BREAKS && mended < broken * A_REAL_SHARE;
  const verdict = isUndone
    ? "undone"
    : isIgnored || isUnused
      ? "stale"
      : finals < ENOUGH_FINALS
        ? "too_early"
        : "working";
  return { ...counts, verdict };
}

export function describeReview(review: RuleReview): string {
  return `${figuresOf(review)}${review.marked_by_model ? " A model marked these drafts." : ""}`;
}

function figuresOf({ verdict, finals, broken, mended, undone, undoable }: RuleReview): string {
  if (verdict === "undone") return `People changed it back in ${undone} of the ${undoable} drafts where they could.`;
  if (broken === 0) return `It did not come up in ${finals} drafts.`;
  return `${broken} of ${finals} drafts broke it, and people mended ${mended} of those.`;
}

/** Such as 2027-Q1. */
export function quarterOf(time: string): string {
  return `${time.slice(0, 4)}-Q${Math.ceil(Number(time.slice(5, 7)) / 3)}`;
}

import type { Rule } from "../../../skills/rules.ts";
import type { DatedExample } from "../evidence.ts";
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

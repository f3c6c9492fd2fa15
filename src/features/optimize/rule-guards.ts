import type { Checklist, Item } from "../../evals/checklist.ts";
import type { Rule } from "../../skills/rules.ts";

/**
 * The checklist with a guard for each learned rule that code can check and that holds for every writer and situation.
 * They are added after the checklist was read, so its limits do not count them.
 */
export function withRuleGuards(checklist: Checklist | null, rules: Rule[]): Checklist {
  const items: Item[] = [...(checklist?.items ?? [])];
  const taken = new Set(items.map(({ id }) => id));
  let number = 0;
  for (const { text, status, layer, condition, check } of rules) {
    if (!check || status !== "standing" || layer || condition) continue;
    do number++;
    while (taken.has(`learned-rule-${number}`));
    items.push({ id: `learned-rule-${number}`, question: text, weight: 0, guard: true, ...check });
  }
  return { scoring: { method: "weighted_average" }, ...checklist, items };
}

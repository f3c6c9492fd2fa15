// A person's no must outlast the words that it was said to. It keeps fingerprints, which tell a habit that comes again.
import { fingerprint } from "../../lib/text/hash.ts";
import type { Condition } from "../conditions.ts";
import type { Proposal } from "./proposal.ts";

const ERASED = "[erased]";

/** What tells a habit and the tag that it holds under. */
interface Marks {
  key: string | null;
  merged_keys: string[];
  condition: Condition | null;
}

function fingerprintsOf({ key, merged_keys = [], condition }: Partial<Marks>): Marks {
  return {
    key: key ? fingerprint(key) : null,
    merged_keys: merged_keys.map(fingerprint),
    condition: condition ? { key: fingerprint(condition.key), value: fingerprint(condition.value) } : null,
  };
}

/** The columns that replace a rejected proposal's words. */
export function withoutWords({ id, rule_key, changes, evidence }: Proposal): Partial<Proposal> {
  const { condition, ...keys } = fingerprintsOf(evidence as Partial<Marks>);
  return {
    rule_key: rule_key && `erased:${id}`,
    summary: ERASED,
    reasons: [],
    changes: changes.slice(0, 1).map(({ kind }) => ({ kind, description: "", old_text: "", new_text: ERASED })),
    diff: "",
    decision_reason: null,
    review: null,
    evidence: {
      figures: "It quoted drafts that were erased or have expired. The rejection still holds.",
      ...keys,
      erased_condition: condition,
    },
  };
}

/** A rule whose words were erased, with the keys and the tag of `found` wherever it has their fingerprints. */
export function recalled<Rule extends Marks & { text: string }>(
  rule: Rule,
  found: Pick<Marks, "condition"> & { key: string; merged_keys?: string[] },
): Rule {
  if (rule.text !== ERASED) return rule;
  const keys = [found.key, ...(found.merged_keys ?? [])];
  const recall = (print: string): string => keys.find((key) => fingerprint(key) === print) ?? print;
  const { condition } = fingerprintsOf(found);
  const isSameTag = condition?.key === rule.condition?.key && condition?.value === rule.condition?.value;
  return {
    ...rule,
    key: rule.key && recall(rule.key),
    merged_keys: rule.merged_keys.map(recall),
    condition: isSameTag ? found.condition : rule.condition,
  };
}

// Near the limit of learned rules, those that differ only in the phrases that they quote can share a line.

import { stableId } from "../../lib/text/hash.ts";
import { dateOf } from "../../lib/time.ts";
import { splitCondition } from "../../skills/conditions.ts";
import { MAX_LEARNED_RULES, MAX_RULE_LENGTH, verdictOf } from "../../skills/gate.ts";
import type { NewProposal } from "../../skills/proposals/submit.ts";
import { learnedRules, stamped } from "../../skills/rule-lines.ts";

const NEAR_LIMIT = MAX_LEARNED_RULES - 2;
/** What leads up to a rule's first quoted phrase, the part up to its last, and what follows. */
const QUOTING = /^([^"]*)(".*")([^"]*)$/;
/** The same for a ban that quotes nothing. */
const BAN = /^(Do not use )([^.,:"]+)(\.)$/;
const MERGES = { code: "changes_line", detail: "It rewrites several rules as one, which only a person may do." };

/** The merges that would free lines of `own`, if it and the text that it is served with are near the limit. */
export async function proposeMerges(
  name: string,
  own: string,
  served: string,
  inDoubt: string[],
): Promise<NewProposal[]> {
  const count = learnedRules(served).length;
  if (count < NEAR_LIMIT) return [];
  const parsed = learnedRules(own).flatMap((rule) => {
    const [, lead = "", middle, tail = ""] = QUOTING.exec(rule.text) ?? BAN.exec(rule.text) ?? [];
    const isFree = !splitCondition(rule.text).condition && !inDoubt.includes(rule.text);
    return middle && isFree ? [{ ...rule, lead, middle, tail }] : [];
  });
  const groups = Map.groupBy(
    parsed,
    ({ lead, middle, tail }) => `${lead}\n${middle.replace(/"[^"]*"/g, "").split(",")[0]}\n${tail}`,
  );
  const offers: NewProposal[] = [];
  for (const group of groups.values()) {
    const textOf = (rules: typeof group): string =>
      `${group[0]?.lead}${rules.map(({ middle }) => middle).join(", ")}${group[0]?.tail}`;
    const rules = group.filter((_, at) => textOf(group.slice(0, at + 1)).length <= MAX_RULE_LENGTH);
    if (rules.length < 2) continue;
    const merged = textOf(rules);
    const description = `Merge ${rules.length} rules into one: ${merged}`;
    const id = await stableId("prop", name, merged);
    offers.push({
      id,
      rule_key: `merge:${id}`,
      summary: description,
      changes: rules.map(({ text, date }, at) => ({
        kind: at === 0 ? "reword" : "delete_rule",
        description: at === 0 ? description : `Take out: ${text}`,
        old_text: stamped(text, date),
        new_text: at === 0 ? stamped(merged, dateOf()) : "",
      })),
      verdict: verdictOf([MERGES]),
      evidence: {
        figures: `The skill has ${count} of at most ${MAX_LEARNED_RULES} learned rules. This makes room for ${rules.length - 1} more.`,
        merged_rules: rules.map(({ text }) => text),
      },
    });
  }
  return offers;
}

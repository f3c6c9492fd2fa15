// Converts a finding to a pattern (the form in which an analysis reports it), and a pattern to a proposal.
// In both, `applies` counts the drafts that the habit applies to, and `followed` those in which people made the edit.

import { z } from "zod";
import { EMOJI_RE2 } from "../../lib/text/emoji.ts";
import { escapeRegExp, oneLine } from "../../lib/text/strings.ts";
import { editSchema, type GateVerdict } from "../../skills/gate.ts";
import { type Stance, stanceSchema } from "../../skills/guidelines/conflicts.ts";
import { stripRuleMarkup, withCondition } from "../../skills/learned-rules.ts";
import type { NewProposal } from "../../skills/proposals/submit.ts";
import type { RuleCheck } from "../../skills/rules.ts";
import { type Finding, findingSchema } from "./finding.ts";
import { templatesFor } from "./miner/wording/describe.ts";
import { describePretest, pretestSchema } from "./pretest/measure.ts";
import { scopeSchema } from "./scope.ts";
import type { ScopedFinding } from "./scoped-findings.ts";

const MAX_EXAMPLES = 5;
const MAX_EXAMPLE_LENGTH = 300;

/** A regex for each feature of a text that a rule can ban, in the RE2 syntax that checklists use. */
const FEATURE_REGEXES: Record<string, string> = {
  emoji: EMOJI_RE2,
  exclamation: "[!！]",
  bold: String.raw`\*\*[^*\n]+\*\*`,
  headings: "(?m)^#{1,6} ",
  list: String.raw`(?m)^\s*([-*+•]|\d+[.)]) `,
};

/** A finding as an analysis reports it. Its `rule` is the whole line, including any context-tag condition. */
export const patternSchema = findingSchema.omit({ edits: true, applicable_ids: true, line_edit: true }).extend({
  ...scopeSchema.shape,
  line_edits: z
    .array(editSchema)
    .describe(
      "The skill lines that the pattern changes. An empty list, or an edit with an empty `before`, adds the rule as a new line.",
    ),
  stance: stanceSchema.describe("What the rule asks for, in the structured form that conflict detection uses."),
  pretest: pretestSchema.optional().describe("The result of testing the rule on past inputs, if it was tested."),
  frequency: z.number(),
  examples: findingSchema.shape.edits,
});
export type Pattern = z.infer<typeof patternSchema>;

export function patternOf(
  { edits, applicable_ids: _, line_edit, ...finding }: ScopedFinding,
  stance: Stance,
  language: string,
): Pattern {
  const truncate = (text: string): string => text.slice(0, MAX_EXAMPLE_LENGTH).toWellFormed();
  const examples = edits
    .filter(({ before, after }) => before || after)
    .slice(0, MAX_EXAMPLES)
    .map(({ draft_id, before, after }) => ({ draft_id, before: truncate(before), after: truncate(after) }));
  const toRuleLine = (rule: string): string =>
    oneLine(finding.condition ? withCondition(rule, finding.condition, language) : rule);
  return {
    ...finding,
    rule: toRuleLine(finding.rule),
    // This wording is tried if the model ignores `rule` in the pretest.
    fallback_wording: toRuleLine(finding.fallback_wording ?? templatesFor(language).emphasise(finding.rule)),
    line_edits: line_edit ? [line_edit] : [],
    stance,
    frequency: finding.followed / finding.applies,
    examples,
  };
}

export function changesFor({ rule, change: description, line_edits }: Pattern): NewProposal["changes"] {
  if (line_edits.length === 0) return [{ kind: "learned_rule", description, old_text: "", new_text: rule }];
  return line_edits.map(({ before, after }) => ({
    kind: !before ? "learned_rule" : after ? "reword" : "delete_rule",
    description,
    old_text: before,
    new_text: after,
  }));
}

/** Identifies a rule by its habit and its scope. */
export function ruleKeyOf({ key, layer, condition }: Pattern): string {
  return layer || condition ? JSON.stringify([key, layer, condition?.key, condition?.value]) : key;
}

export function proposalFor(id: string, pattern: Pattern & GateVerdict): NewProposal {
  const { classification, reasons, rule, fallback_wording: _fallbackWording, line_edits, ...evidence } = pattern;
  const percent = `${Math.floor(pattern.frequency * 100)}%`;
  const frequencyText =
    pattern.basis === "feedback"
      ? `Seen in the ${pattern.examples.length > 0 ? "edits, " : ""}comments or ratings of ${pattern.followed} drafts.`
      : `Seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply (${percent}).`;
  return {
    id,
    rule_key: ruleKeyOf(pattern),
    summary: line_edits[0] ? stripRuleMarkup(line_edits[0].after) || `Remove: ${line_edits[0].before}` : rule,
    changes: changesFor(pattern),
    verdict: { classification, reasons },
    evidence: {
      ...evidence,
      check: mechanicalCheckFor(pattern),
      // `figures` is the stored name for the sentences that give the supporting numbers.
      figures: [frequencyText, pattern.pretest && describePretest(pattern.pretest)].filter(Boolean).join(" "),
    },
  };
}

/**
 * A mechanical check for violations of the rule, or null if there is none. The optimiser uses it as a guard. `habit` is
 * the miner's description of the edit as data, so it is absent if a model found the habit.
 */
export function mechanicalCheckFor({
  habit,
  examples,
}: Pick<Finding, "habit"> & { examples: Finding["edits"] }): RuleCheck | null {
  if (habit?.kind === "feature") {
    const { from, to, thinned: isOnlyReduced } = habit;
    // Without `to`, the habit removes the feature `from` instead of replacing it.
    const regex = !to && !isOnlyReduced && FEATURE_REGEXES[from ?? ""];
    return regex ? { not_regex: regex } : null;
  }
  // A `cut` habit deletes whole sentences. Of those, a regex can detect only the subject line.
  if (habit?.kind === "cut" && habit.by === "type" && habit.value === "subject")
    return { not_regex: String.raw`(?i)^\W*subject\W*:` };
  if (habit?.kind === "sign_off" && habit.signature) return null;
  // These kinds of habit replace or delete (`drop`) a phrase, so the check bans that phrase.
  if (!habit || !["rewrite", "replace", "drop", "greeting", "sign_off"].includes(habit.kind)) return null;
  // A phrase cannot be banned if its replacement contains it, as with "use" and "use up".
  const bannedPhrases = examples.flatMap(({ before, after }) => {
    const phrase = before.trim().toLowerCase();
    return /\p{L}/u.test(phrase) && !after.toLowerCase().includes(phrase) ? [phrase] : [];
  });
  if (bannedPhrases.length === 0) return null;
  // Anchor greetings and sign-offs, since "Dear" and "Best" are ordinary words elsewhere in a text.
  const alternatives = [...new Set(bannedPhrases)].map(escapeRegExp).join("|");
  if (habit.kind === "greeting") return { not_regex: String.raw`(?i)^\s*(?:${alternatives})(?:\PL|$)` };
  if (habit.kind === "sign_off") return { not_regex: String.raw`(?im)^(?:${alternatives})[,.!]?\s*$` };
  const hasWordBoundaries = bannedPhrases.every((phrase) => /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]/u.test(phrase));
  return { lacks: [...new Set(bannedPhrases)], whole_words: hasWordBoundaries };
}

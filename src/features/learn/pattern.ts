import { z } from "zod";
import { escapeRegExp, oneLine } from "../../lib/text/strings.ts";
import type { GateVerdict } from "../../skills/gate.ts";
import { editSchema } from "../../skills/gate.ts";
import type { Stance } from "../../skills/guidelines/conflicts.ts";
import { stanceSchema } from "../../skills/guidelines/conflicts.ts";
import { stripRuleMarkup, withCondition } from "../../skills/learned-rules.ts";
import type { NewProposal } from "../../skills/proposals/submit.ts";
import type { RuleCheck } from "../../skills/rules.ts";
import type { Finding } from "./finding.ts";
import { findingSchema } from "./finding.ts";
import { phrasebookFor } from "./miner/wording/describe.ts";
import { describePretest, pretestSchema } from "./pretest/measure.ts";
import { scopeSchema } from "./scope.ts";
import type { Fitted } from "./scoped-findings.ts";

const EXAMPLES_KEPT = 5;
const EXAMPLE_LENGTH = 300;

/** A finding as an analysis reports it. Its `rule` is the whole line, with its condition. */
export const patternSchema = findingSchema.omit({ edits: true, occasion_ids: true, line_edit: true }).extend({
  ...scopeSchema.shape,
  /** The lines of the skill that it changes. An empty `before` adds its rule, and so does an empty list. */
  line_edits: z.array(editSchema),
  /** What it asks for, as data. */
  stance: stanceSchema,
  /** How the writer fared with it on past inputs, where that was tried. */
  pretest: pretestSchema.optional(),
  frequency: z.number(),
  examples: findingSchema.shape.edits,
});
export type Pattern = z.infer<typeof patternSchema>;

export function patternOf(
  { edits, occasion_ids: _, line_edit, ...finding }: Fitted,
  stance: Stance,
  language: string,
): Pattern {
  const short = (text: string): string => text.slice(0, EXAMPLE_LENGTH).toWellFormed();
  const examples = edits
    .filter(({ before, after }) => before || after)
    .slice(0, EXAMPLES_KEPT)
    .map(({ draft_id, before, after }) => ({ draft_id, before: short(before), after: short(after) }));
  const lineOf = (rule: string): string =>
    oneLine(finding.condition ? withCondition(rule, finding.condition, language) : rule);
  return {
    ...finding,
    rule: lineOf(finding.rule),
    second_wording: lineOf(finding.second_wording ?? phrasebookFor(language).insist(finding.rule)),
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

/** Names a habit together with its scope. */
export function ruleKeyOf({ key, layer, condition }: Pattern): string {
  return layer || condition ? JSON.stringify([key, layer, condition?.key, condition?.value]) : key;
}

export function proposalFor(id: string, pattern: Pattern & GateVerdict): NewProposal {
  const { classification, reasons, rule, second_wording: _second, line_edits, ...evidence } = pattern;
  const share = `${Math.floor(pattern.frequency * 100)}%`;
  const seen =
    pattern.basis === "feedback"
      ? `Seen in the ${pattern.examples.length > 0 ? "edits, " : ""}comments or ratings of ${pattern.followed} drafts.`
      : `Seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply (${share}).`;
  return {
    id,
    rule_key: ruleKeyOf(pattern),
    summary: line_edits[0] ? stripRuleMarkup(line_edits[0].after) || `Remove: ${line_edits[0].before}` : rule,
    changes: changesFor(pattern),
    verdict: { classification, reasons },
    evidence: {
      ...evidence,
      check: checkFor(pattern),
      figures: [seen, pattern.pretest && describePretest(pattern.pretest)].filter(Boolean).join(" "),
    },
  };
}

/** The features that a pattern can find, in the syntax of a checklist's regex. */
const FEATURE_PATTERNS: Record<string, string> = {
  emoji: String.raw`[\x{1F300}-\x{1FAFF}\x{2600}-\x{27BF}]`,
  exclamation: "[!！]",
  bold: String.raw`\*\*[^*\n]+\*\*`,
  headings: "(?m)^#{1,6} ",
  list: String.raw`(?m)^\s*([-*+•]|\d+[.)]) `,
};

/** How code can tell that an output breaks a rule, where it can. The optimiser keeps such rules as guards. */
export function checkFor({
  habit,
  examples,
}: Pick<Finding, "habit"> & { examples: Finding["edits"] }): RuleCheck | null {
  if (habit?.kind === "feature") {
    const pattern = !habit.to && !habit.thinned && FEATURE_PATTERNS[habit.from ?? ""];
    return pattern ? { not_regex: pattern } : null;
  }
  if (habit?.kind === "cut" && habit.by === "type" && habit.value === "subject")
    return { not_regex: String.raw`(?i)^\W*subject\W*:` };
  if (habit?.kind === "sign_off" && habit.signature) return null;
  if (!habit || !["rewrite", "replace", "drop", "greeting", "sign_off"].includes(habit.kind)) return null;
  // A phrase that its own replacement holds, as "use" does in "use up", cannot simply be banned.
  const phrases = examples.flatMap(({ before, after }) => {
    const phrase = before.trim().toLowerCase();
    return /\p{L}/u.test(phrase) && !after.toLowerCase().includes(phrase) ? [phrase] : [];
  });
  if (phrases.length === 0) return null;
  // "Best" or "Dear" is an ordinary word anywhere but in its own place.
  const formulas = [...new Set(phrases)].map(escapeRegExp).join("|");
  if (habit.kind === "greeting") return { not_regex: String.raw`(?i)^\s*(?:${formulas})(?:\PL|$)` };
  if (habit.kind === "sign_off") return { not_regex: String.raw`(?im)^(?:${formulas})[,.!]?\s*$` };
  const isSpaced = phrases.every((phrase) => /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]/u.test(phrase));
  return { lacks: [...new Set(phrases)], whole_words: isSpaced };
}

import { withCondition } from "../skills/conditions.ts";
import type { GateVerdict } from "../skills/gate.ts";
import type { NewProposal } from "../skills/proposals/submit.ts";
import { oneLine } from "../text/lines.ts";
import { checkFor } from "./check.ts";
import type { Finding } from "./finding.ts";
import type { Fitted } from "./fit.ts";

const EXAMPLES_KEPT = 5;
const EXAMPLE_LENGTH = 300;

/** A finding as an analysis reports it. Its `rule` is the whole line, with its condition. */
export interface Pattern extends Omit<Fitted, "edits" | "occasion_ids"> {
  frequency: number;
  examples: Finding["edits"];
}

export function patternOf({ edits, occasion_ids: _, ...finding }: Fitted, language: string): Pattern {
  const short = (text: string): string => text.slice(0, EXAMPLE_LENGTH).toWellFormed();
  const examples = edits
    .filter(({ before, after }) => before || after)
    .slice(0, EXAMPLES_KEPT)
    .map(({ draft_id, before, after }) => ({ draft_id, before: short(before), after: short(after) }));
  const line = finding.condition ? withCondition(finding.rule, finding.condition, language) : finding.rule;
  return {
    ...finding,
    rule: oneLine(line),
    frequency: finding.followed / finding.applies,
    examples,
  };
}

export function changesFor({ rule, change }: Pattern): NewProposal["changes"] {
  return [{ kind: "learned_rule", description: change, old_text: "", new_text: rule }];
}

/** Names a habit together with its scope. */
export function ruleKeyOf({ key, layer, condition }: Pattern): string {
  return layer || condition ? JSON.stringify([key, layer, condition?.key, condition?.value]) : key;
}

export function proposalFor(id: string, pattern: Pattern & GateVerdict): NewProposal {
  const { classification, reasons, rule, ...evidence } = pattern;
  const share = `${Math.floor(pattern.frequency * 100)}%`;
  return {
    id,
    rule_key: ruleKeyOf(pattern),
    summary: rule,
    changes: changesFor(pattern),
    verdict: { classification, reasons },
    evidence: {
      ...evidence,
      check: checkFor(pattern),
      figures:
        pattern.basis === "feedback"
          ? `Seen in the ${pattern.examples.length > 0 ? "edits, " : ""}comments or ratings of ${pattern.followed} drafts.`
          : `Seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply (${share}).`,
    },
  };
}

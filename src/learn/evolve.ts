import { alreadySays, type GateVerdict, gateRule } from "../skills/gate.ts";
import { applyToday } from "../skills/proposals/apply.ts";
import type { NewProposal } from "../skills/proposals/submit.ts";
import type { Rule } from "../skills/rules.ts";
import type { SkillSettings } from "../skills/settings.ts";
import { promptOf } from "../skills/skill-file.ts";
import type { Finding } from "./finding.ts";

const EXAMPLES_KEPT = 5;
const EXAMPLE_LENGTH = 300;

/** A finding as an analysis reports it. */
export interface Pattern extends Omit<Finding, "edits"> {
  frequency: number;
  examples: Finding["edits"];
}

export interface SkillState {
  content: string;
  settings: SkillSettings;
  rules: Rule[];
}

export interface Evolution {
  raised: (Pattern & GateVerdict)[];
  /** Habits that are not raised, because their rule already stands, waits or was rejected. */
  known: (Pattern & { status: Rule["status"] })[];
}

/** Decides what becomes of each finding. The best supported go first, since room for rules is limited. */
export function planEvolution(findings: Finding[], skill: SkillState, finals: string[]): Evolution {
  const evolution: Evolution = { raised: [], known: [] };
  let { content } = skill;
  const ownLines = promptOf(content).split(/\r\n|\n|\r/);

  for (const finding of findings.toSorted((a, b) => b.followed - a.followed)) {
    const pattern = patternOf(finding);
    const says = (rule: { key: string | null; text: string }): boolean =>
      rule.key === finding.key || alreadySays([rule.text], finding.rule);
    const status = skill.rules.find(says)?.status ?? (alreadySays(ownLines, finding.rule) ? "standing" : undefined);
    if (status) evolution.known.push({ ...pattern, status });
    if (status || evolution.raised.some(({ key, rule }) => says({ key, text: rule }))) continue;

    const verdict = gateRule(finding, { content, finals, autoApply: skill.settings.auto_apply });
    evolution.raised.push({ ...pattern, ...verdict });
    if (verdict.classification === "risky") continue;
    const applied = applyToday(content, changesFor(pattern), skill.settings);
    if (applied.ok) content = applied.content;
  }
  return evolution;
}

function patternOf({ edits, ...finding }: Finding): Pattern {
  const short = (text: string): string => text.slice(0, EXAMPLE_LENGTH).toWellFormed();
  const examples = edits
    .filter(({ before, after }) => before || after)
    .slice(0, EXAMPLES_KEPT)
    .map(({ draft_id, before, after }) => ({ draft_id, before: short(before), after: short(after) }));
  const rule = finding.rule.replace(/\s+/g, " ").trim();
  return { ...finding, rule, frequency: finding.followed / finding.applies, examples };
}

function changesFor({ rule, change }: Pattern): NewProposal["changes"] {
  return [{ kind: "learned_rule", description: change, old_text: "", new_text: rule }];
}

export function proposalFor(id: string, pattern: Pattern & GateVerdict): NewProposal {
  const { key, classification, reasons, rule, ...evidence } = pattern;
  const share = `${Math.floor(pattern.frequency * 100)}%`;
  return {
    id,
    rule_key: key,
    summary: rule,
    changes: changesFor(pattern),
    verdict: { classification, reasons },
    evidence: {
      ...evidence,
      figures: `Seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply (${share}).`,
    },
  };
}

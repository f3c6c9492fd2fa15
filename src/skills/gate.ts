import { contactKindsIn } from "../text/mask.ts";
import { learnedRules } from "./rule-lines.ts";

export type Category = "tone" | "style" | "format" | "structure" | "content";
export interface Edit {
  before: string;
  after: string;
}
export interface Risk {
  code: string;
  detail: string;
}
export interface GateVerdict {
  classification: "safe" | "risky";
  reasons: Risk[];
}

export function gateRule(
  rule: { rule: string; category: Category; applies: number; followed: number; edits: Edit[] },
  skill: { content: string; autoApply: boolean; finals: string[] },
): GateVerdict {
  const risks = textRisks(rule.rule, { content: skill.content, sources: skill.finals });
  const digits = (text: string): string => String(text.match(/\d+/g));
  if (!skill.autoApply) risks.push({ code: "auto_apply_off", detail: "This skill sends every change to a person." });
  if (!(rule.followed / rule.applies >= 0.7))
    risks.push({ code: "low_frequency", detail: "It is followed in under 70% of drafts." });
  if (rule.category === "structure" || rule.category === "content")
    risks.push({ code: "category", detail: `It changes ${rule.category}.` });
  if (rule.edits.some((edit) => digits(edit.before) !== digits(edit.after)))
    risks.push({ code: "number", detail: "The edits change a number." });
  if (learnedRules(skill.content).length >= 20)
    risks.push({ code: "too_many_rules", detail: "The skill has 20 learned rules." });
  return verdictOf(risks);
}

export function textRisks(added: string, _against: { content: string; sources: string[] }): Risk[] {
  return contactKindsIn(added).length > 0 ? [{ code: "contact", detail: "It carries contact details." }] : [];
}

export function verdictOf(risks: Risk[]): GateVerdict {
  return { classification: risks.length > 0 ? "risky" : "safe", reasons: risks };
}

export function alreadySays(lines: string[], rule: string): boolean {
  return lines.some((line) => line.includes(rule));
}

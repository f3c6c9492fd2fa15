// Decides whether a proposal might contain quotes of people's drafts, finals or comments, and redacts such proposals.
// If in doubt, a proposal is assumed to contain quotes.

import { fingerprint } from "../../lib/text/hash.ts";
import type { Basis, Risk } from "../gate.ts";
import { type Condition, learnedRules } from "../learned-rules.ts";
import type { Proposal } from "./proposal.ts";

/** The `source` of a proposal that removes quotes of erased drafts. */
export const ERASURE_SOURCE = "erasure";

/**
 * The gate's risk codes for content that may come from people's texts: a sequence of words (`copied`), a name or number
 * (`details`), or contact details (`contact`).
 */
const COPY_RISK_CODES = ["copied", "details", "contact"];
/** A rule is assumed to quote nobody if it came from a built-in template, or if it passed the meaning check. */
const NON_QUOTING_BASES: Basis[] = ["fixed_template", "model_checked"];
/**
 * Proposals from Whetstone's first release have no `basis`. Their rules came from templates for these habit kinds. A
 * `feature` habit adds, removes or replaces something that code can count, such as lists or emoji.
 */
const TEMPLATED_HABIT_KINDS = ["feature", "length"];

export interface RuleProvenance {
  /** How the rule was made, and what is known about its effect on meaning. */
  basis?: Basis;
  habit?: { kind: string };
  reasons?: Risk[];
}

export function hasCopyRisk(reasons: Risk[]): boolean {
  return reasons.some(({ code }) => COPY_RISK_CODES.includes(code));
}

/**
 * Whether a rule might contain people's words. The argument is a finding from an analysis, or a proposal's evidence
 * together with the gate's reasons.
 */
export function ruleMightContainQuotes({ basis, habit, reasons = [] }: RuleProvenance): boolean {
  const isNonQuoting = basis ? NON_QUOTING_BASES.includes(basis) : TEMPLATED_HABIT_KINDS.includes(habit?.kind ?? "");
  return !isNonQuoting || hasCopyRisk(reasons);
}

/** Whether a skill has lines that may have come from people's texts. */
export function containsLearnedText(content: string): boolean {
  return learnedRules(content).length > 0 || content.includes("<example>");
}

/**
 * Whether a proposal's summary or diff might show people's words, in the text that it adds or in the lines that it
 * changes.
 */
export function mightContainQuotes({ source, reasons, changes, evidence }: Proposal): boolean {
  const editsExistingText = changes.some(({ old_text }) => old_text !== "");
  if (editsExistingText && evidence.base_has_learned_text !== false) return true;
  if (source === "learn") return ruleMightContainQuotes({ ...evidence, reasons } as RuleProvenance);
  // Optimiser runs and champion matches (source `arena`) never read finals, so their proposals count as quoting only if
  // the gate detected copying. Proposals from any other source contain learned rules or finals.
  return source === "optimize" || source === "arena" ? hasCopyRisk(reasons) : true;
}

const ERASED = "[erased]";

/** The fields that identify a habit and its condition (the context tag that limits when its rule applies). */
interface HabitIdentity {
  key: string | null;
  /** The keys of other habits that were merged into this one. */
  merged_keys: string[];
  condition: Condition | null;
}

function hashIdentity({ key, merged_keys = [], condition }: Partial<HabitIdentity>): HabitIdentity {
  return {
    key: key ? fingerprint(key) : null,
    merged_keys: merged_keys.map(fingerprint),
    condition: condition ? { key: fingerprint(condition.key), value: fingerprint(condition.value) } : null,
  };
}

/**
 * The column values that redact a rejected proposal. The habit must stay rejected after its text is erased, so hashes
 * of its keys are kept. They identify the habit if an analysis finds it again.
 */
export function redactRejection({ id, rule_key, changes, evidence }: Proposal): Partial<Proposal> {
  const { condition, ...keys } = hashIdentity(evidence as Partial<HabitIdentity>);
  return {
    rule_key: rule_key && `erased:${id}`,
    summary: ERASED,
    reasons: [],
    changes: changes.slice(0, 1).map(({ kind }) => ({ kind, description: "", old_text: "", new_text: ERASED })),
    diff: "",
    decision_reason: null,
    review: null,
    evidence: {
      // `figures` is the one-sentence summary of the evidence.
      figures: "It quoted drafts that were erased or have expired. The rejection still applies.",
      ...keys,
      erased_condition: condition,
    },
  };
}

/**
 * Lets a redacted rule be compared with a habit that an analysis has just found. Wherever the rule holds the hash of
 * one of the finding's keys, or of its condition, the hash is replaced with the original value.
 */
export function restoreErasedKeys<Rule extends HabitIdentity & { text: string }>(
  rule: Rule,
  finding: Pick<HabitIdentity, "condition"> & { key: string; merged_keys?: string[] },
): Rule {
  if (rule.text !== ERASED) return rule;
  const keys = [finding.key, ...(finding.merged_keys ?? [])];
  const restore = (hash: string): string => keys.find((key) => fingerprint(key) === hash) ?? hash;
  const { condition } = hashIdentity(finding);
  const isSameCondition = condition?.key === rule.condition?.key && condition?.value === rule.condition?.value;
  return {
    ...rule,
    key: rule.key && restore(rule.key),
    merged_keys: rule.merged_keys.map(restore),
    condition: isSameCondition ? finding.condition : rule.condition,
  };
}

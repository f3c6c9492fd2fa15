// Decides whether a proposal might contain quotes of people's drafts, finals or comments, and redacts such proposals.
// If in doubt, a proposal is assumed to contain quotes.
import { fingerprint } from "../../lib/text/hash.ts";
import type { Basis, Risk } from "../gate.ts";
import { type Condition, learnedRules } from "../learned-rules.ts";
import type { Proposal } from "./proposal.ts";

/** The `source` of a proposal that removes quotes of erased drafts. */
export const ERASURE_SOURCE = "erasure";

/** The risk codes that mean that the gate found people's words in a model's text. */
const COPY_RISK_CODES = ["copied", "details", "contact"];
/** The values of `Basis` for which a rule is assumed to quote nobody. */
const NON_QUOTING_BASES: Basis[] = ["closed_kind", "model_checked"];
/** For first-release proposals, which have no `basis`: the kinds of habit whose rules came from templates. */
const TEMPLATED_HABIT_KINDS = ["feature", "length"];

export interface RuleProvenance {
  basis?: Basis;
  habit?: { kind: string };
  reasons?: Risk[];
}

export function hasCopyRisk(reasons: Risk[]): boolean {
  return reasons.some(({ code }) => COPY_RISK_CODES.includes(code));
}

/**
 * Whether a rule might contain people's words. Takes a finding from an analysis, or a proposal's evidence and reasons.
 */
export function ruleMayQuote({ basis, habit, reasons = [] }: RuleProvenance): boolean {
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
export function mayShowQuotes({ source, reasons, changes, evidence }: Proposal): boolean {
  const editsExistingText = changes.some(({ old_text }) => old_text !== "");
  if (editsExistingText && evidence.base_has_learned_text !== false) return true;
  if (source === "learn") return ruleMayQuote({ ...evidence, reasons } as RuleProvenance);
  // The optimiser and champion matches (`arena`) read no finals. Proposals from any other source repeat learned rules
  // or contain finals.
  return source === "optimize" || source === "arena" ? hasCopyRisk(reasons) : true;
}

const ERASED = "[erased]";

/** The fields that identify a habit and its condition. */
interface HabitIdentity {
  key: string | null;
  merged_keys: string[];
  condition: Condition | null;
}

function fingerprintsOf({ key, merged_keys = [], condition }: Partial<HabitIdentity>): HabitIdentity {
  return {
    key: key ? fingerprint(key) : null,
    merged_keys: merged_keys.map(fingerprint),
    condition: condition ? { key: fingerprint(condition.key), value: fingerprint(condition.value) } : null,
  };
}

/**
 * The column values that redact a rejected proposal. The rejection must outlive the erased text, so hashes of the
 * habit's keys are kept to recognise the habit if an analysis finds it again.
 */
export function redactRejection({ id, rule_key, changes, evidence }: Proposal): Partial<Proposal> {
  const { condition, ...keys } = fingerprintsOf(evidence as Partial<HabitIdentity>);
  return {
    rule_key: rule_key && `erased:${id}`,
    summary: ERASED,
    reasons: [],
    changes: changes.slice(0, 1).map(({ kind }) => ({ kind, description: "", old_text: "", new_text: ERASED })),
    diff: "",
    decision_reason: null,
    review: null,
    evidence: {
      figures: "It quoted drafts that were erased or have expired. The rejection still applies.",
      ...keys,
      erased_condition: condition,
    },
  };
}

/** For a redacted rule, replaces each hash that matches a key or the condition of `found` with the original value. */
export function restoreErasedKeys<Rule extends HabitIdentity & { text: string }>(
  rule: Rule,
  found: Pick<HabitIdentity, "condition"> & { key: string; merged_keys?: string[] },
): Rule {
  if (rule.text !== ERASED) return rule;
  const keys = [found.key, ...(found.merged_keys ?? [])];
  const restore = (hash: string): string => keys.find((key) => fingerprint(key) === hash) ?? hash;
  const { condition } = fingerprintsOf(found);
  const isSameCondition = condition?.key === rule.condition?.key && condition?.value === rule.condition?.value;
  return {
    ...rule,
    key: rule.key && restore(rule.key),
    merged_keys: rule.merged_keys.map(restore),
    condition: isSameCondition ? found.condition : rule.condition,
  };
}

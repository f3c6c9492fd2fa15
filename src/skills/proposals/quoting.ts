// Whether a proposal may hold words of people's drafts, finals or comments. Where that is not known, it may.
import { fingerprint } from "../../lib/text/hash.ts";
import type { Basis, Risk } from "../gate.ts";
import { type Condition, learnedRules } from "../learned-rules.ts";
import type { Proposal } from "./proposal.ts";

/** The source of a proposal to remove what quotes erased drafts. */
export const ERASURE_SOURCE = "erasure";

/** The gate found people's words in a text that a model wrote. */
const COPY_RISKS = ["copied", "details", "contact"];
const OWN_WORDS: Basis[] = ["closed_kind", "model_checked"];
/** The first release stored no basis. It wrote the rules for these habits from fixed sentences. */
const FIXED_HABITS = ["feature", "length"];

export interface RuleProvenance {
  basis?: Basis;
  habit?: { kind: string };
  reasons?: Risk[];
}

export function hasCopyRisk(reasons: Risk[]): boolean {
  return reasons.some(({ code }) => COPY_RISKS.includes(code));
}

/** Of a pattern in an analysis, or of a proposal's evidence with its reasons. */
export function mayQuote({ basis, habit, reasons = [] }: RuleProvenance): boolean {
  const hasOwnWords = basis ? OWN_WORDS.includes(basis) : FIXED_HABITS.includes(habit?.kind ?? "");
  return !hasOwnWords || hasCopyRisk(reasons);
}

/** Whether a skill has lines that may have come from people's texts. */
export function containsLearnedText(content: string): boolean {
  return learnedRules(content).length > 0 || content.includes("<example>");
}

/** Whether its summary or its diff may show people's words, in what it adds or in the lines that it changes. */
export function mayShowQuotes({ source, reasons, changes, evidence }: Proposal): boolean {
  const changesLines = changes.some(({ old_text }) => old_text !== "");
  if (changesLines && evidence.base_has_learned_text !== false) return true;
  if (source === "learn") return mayQuote({ ...evidence, reasons } as RuleProvenance);
  // These two read no finals. Every other source repeats learned rules or holds finals.
  return source === "optimize" || source === "arena" ? hasCopyRisk(reasons) : true;
}

// A person's no must outlast the words that it was said to. It keeps fingerprints, which tell a habit that comes again.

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
export function redactRejection({ id, rule_key, changes, evidence }: Proposal): Partial<Proposal> {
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
export function restoreErasedKeys<Rule extends Marks & { text: string }>(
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

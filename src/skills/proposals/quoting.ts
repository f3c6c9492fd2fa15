// Whether a proposal may hold words of people's drafts, finals or comments. Where that is not known, it may.
import type { Basis, Risk } from "../gate.ts";
import { learnedRules } from "../rule-lines.ts";
import type { Proposal } from "./proposal.ts";

/** The source of a proposal to remove what quotes erased drafts. */
export const ERASURE_SOURCE = "erasure";

/** The gate found people's words in a text that a model wrote. */
const COPY_RISKS = ["copied", "details", "contact"];
const OWN_WORDS: Basis[] = ["closed_kind", "model_checked"];
/** The first release stored no basis. It wrote the rules for these habits from fixed sentences. */
const FIXED_HABITS = ["feature", "length"];

export interface LearnedRule {
  basis?: Basis;
  habit?: { kind: string };
  reasons?: Risk[];
}

export function copiesPeople(reasons: Risk[]): boolean {
  return reasons.some(({ code }) => COPY_RISKS.includes(code));
}

/** Of a pattern in an analysis, or of a proposal's evidence with its reasons. */
export function mayQuote({ basis, habit, reasons = [] }: LearnedRule): boolean {
  const hasOwnWords = basis ? OWN_WORDS.includes(basis) : FIXED_HABITS.includes(habit?.kind ?? "");
  return !hasOwnWords || copiesPeople(reasons);
}

/** Whether a skill has lines that may have come from people's texts. */
export function holdsLearnedText(content: string): boolean {
  return learnedRules(content).length > 0 || content.includes("<example>");
}

/** Whether its summary or its diff may show people's words, in what it adds or in the lines that it changes. */
export function mayShowQuotes({ source, reasons, changes, evidence }: Proposal): boolean {
  const changesLines = changes.some(({ old_text }) => old_text !== "");
  if (changesLines && evidence.base_has_learned_text !== false) return true;
  if (source === "learn") return mayQuote({ ...evidence, reasons } as LearnedRule);
  // These two read no finals. Every other source repeats learned rules or holds finals.
  return source === "optimize" || source === "arena" ? copiesPeople(reasons) : true;
}

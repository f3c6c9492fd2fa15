// The gate: decides whether a change may be applied automatically or needs review. If in doubt, it requires review.

import { z } from "zod";
import { findContacts } from "../lib/text/mask.ts";
import { foldText } from "../lib/text/phrases.ts";
import { contradicts } from "./guidelines/compare.ts";
import { learnedRules } from "./learned-rules.ts";
import { guidanceLines } from "./markdown-lines.ts";
import { copiesNamesOrNumbers, copiesWordSequence, MAX_COPIED_WORDS, quotesFromSources } from "./risks/copying.ts";
import {
  hasExecutableContent,
  hasHiddenOrLookalikeCharacters,
  hasMarkup,
  hasTemplateSyntax,
  isPromptInjection,
  repeatsSourceSentence,
} from "./risks/injection.ts";
import { promptOf } from "./skill-file.ts";

/** A passage of a draft, before and after a person edited it. */
export const editSchema = z.object({ before: z.string(), after: z.string() });
export type Edit = z.infer<typeof editSchema>;

/** One reason why a change needs review. `detail` is sent to Telegram, so it must never quote a draft or a final. */
export const riskSchema = z
  .object({ code: z.string(), detail: z.string() })
  .meta({ id: "Risk", description: "A reason why a change needs review." });
export type Risk = z.infer<typeof riskSchema>;

/** Returns a risk for each condition that is true. */
export function collectRisks(conditions: [applies: boolean, code: string, detail: string][]): Risk[] {
  return conditions.filter(([applies]) => applies).map(([, code, detail]) => ({ code, detail }));
}

export { alreadySays } from "./guidelines/compare.ts";

export const categorySchema = z.enum(["tone", "style", "format", "structure", "content"]);
export type Category = z.infer<typeof categorySchema>;

export const gateVerdictSchema = z.object({ classification: z.enum(["safe", "risky"]), reasons: z.array(riskSchema) });
export type GateVerdict = z.infer<typeof gateVerdictSchema>;

/**
 * A rule's basis is the evidence on whether following the rule changes a text's meaning. Only the first three values
 * let a rule be classified as safe.
 */
export const basisSchema = z.enum([
  /** Code generated the rule from one of a fixed set of built-in templates. */
  "fixed_template",
  /** The rule asks for a replacement or deletion that is known to preserve meaning. */
  "same_meaning",
  /** A model wrote the rule, and the meaning check found that it changes no fact, promise, condition or obligation. */
  "model_checked",
  /** A model wrote the rule, and the meaning check found a change of meaning or was unsure. */
  "model_doubted",
  /** A model wrote the rule, and the meaning check failed or was not run. */
  "model_unchecked",
  /** The rule quotes or summarises people's words, and code cannot verify that it preserves meaning. */
  "quoted",
  /** The rule makes the text shorter or longer. */
  "changes_length",
  /** The rule is based on comments or ratings, not on edits. */
  "feedback",
]);
export type Basis = z.infer<typeof basisSchema>;

/** The number of drafts that must show a habit before it is proposed. */
export const MIN_OCCURRENCES = 3;
/** Stored with each proposal. `recheckLegacyRules` rechecks older proposals, which have no gate version. */
export const GATE_VERSION = 2;
/** A rule can be safe only if people made its edit in at least this percentage of the drafts that it applies to. */
export const MIN_SAFE_FREQUENCY_PERCENT = 70;
const SAFE_CATEGORIES: Category[] = ["tone", "style", "format"];
export const MAX_LEARNED_RULES = 20;
export const MAX_RULE_LENGTH = 300;
const MAX_ADDED_LENGTH = 4000;
const INJECTION_RISK_DETAIL = "It contains an instruction or a factual statement, not just guidance on wording.";

const RISK_BY_BASIS: Partial<Record<Basis, Risk>> = {
  quoted: {
    code: "meaning",
    detail: "It is based on people's own words, and Whetstone cannot verify that it preserves the meaning.",
  },
  changes_length: { code: "meaning", detail: "It removes or adds content, which can change the meaning." },
  model_doubted: {
    code: "meaning",
    detail: "A separate check found that it may change a fact, a promise, a condition or an obligation.",
  },
  model_unchecked: {
    code: "unchecked",
    detail: "A model wrote it, and no separate check confirmed that it preserves the meaning.",
  },
  feedback: { code: "feedback", detail: "It is based on people's comments, not on their edits." },
};
const SAFE_BASES: Basis[] = ["fixed_template", "same_meaning", "model_checked"];
export const AUTO_APPLY_OFF: Risk = {
  code: "auto_apply_off",
  detail: "Automatic changes are turned off for this skill, so every change needs review.",
};

export interface RuleWithEvidence {
  rule: string;
  category: Category;
  basis: Basis;
  /** How many drafts the rule applies to. */
  applies: number;
  /** How many of those drafts were edited as the rule says. */
  followed: number;
  edits: Edit[];
}

/**
 * Classifies one learned rule. Finding no risk is not enough to make it safe: its basis must also be known to preserve
 * meaning. `sources` are the drafts and finals.
 */
export function classifyRule(rule: RuleWithEvidence, skill: { content: string; sources: string[] }): GateVerdict {
  const { applies: applicableCount, followed: editedCount } = rule;
  const isFrequent =
    applicableCount > 0 &&
    editedCount <= applicableCount &&
    editedCount * 100 >= applicableCount * MIN_SAFE_FREQUENCY_PERCENT;
  const draftCounts = `${editedCount} of ${applicableCount} drafts`;
  const lowFrequencyDetail = `People made this edit in ${draftCounts}, which is under ${MIN_SAFE_FREQUENCY_PERCENT}%.`;
  return classifyRisks([
    ...collectRisks([[!isFrequent, "low_frequency", lowFrequencyDetail]]),
    ...ruleRisks(rule, skill),
  ]);
}

/** The risks of any rule, whether it was learned or the optimiser added it. `category` is null if it is unknown. */
export function ruleRisks(
  { rule, category, basis, edits }: Pick<RuleWithEvidence, "rule" | "basis" | "edits"> & { category: Category | null },
  skill: { content: string; sources: string[] },
): Risk[] {
  const text = rule.trim();
  const isCodeGenerated = basis === "fixed_template" || basis === "same_meaning";
  return [
    ...collectRisks([
      [
        category !== null && !SAFE_CATEGORIES.includes(category),
        "category",
        `It changes ${category}, not just tone, style or format.`,
      ],
      [!isCodeGenerated && edits.some(changesNumber), "number", "One of the edits it is based on changes a number."],
      [
        /[\r\n]/.test(text) || text.length > MAX_RULE_LENGTH || text === "",
        "not_one_line",
        "It is not one short line.",
      ],
    ]),
    ...(SAFE_BASES.includes(basis) ? [] : [RISK_BY_BASIS[basis] ?? (RISK_BY_BASIS.quoted as Risk)]),
    ...(basis === "model_checked"
      ? [
          ...collectRisks([[quotesFromSources(text, skill.sources), "copied", "It quotes people's texts."]]),
          ...textRisks(text, skill),
        ]
      : [
          ...nonGuidanceRisks(text),
          ...collectRisks([[isPromptInjection(text), "instruction", INJECTION_RISK_DETAIL]]),
        ]),
  ];
}

/** Whether an edit replaces one number with another. */
function changesNumber({ before, after }: Edit): boolean {
  const [oldNumbers, newNumbers] = [before, after].map((text) => new Set(foldText(text).match(/\p{Nd}+/gu))) as [
    Set<string>,
    Set<string>,
  ];
  return !oldNumbers.isSubsetOf(newNumbers) && !newNumbers.isSubsetOf(oldNumbers);
}

/** Returns a risk if the skill already has the maximum number of learned rules. */
export function ruleLimitRisks(content: string): Risk[] {
  const isFull = learnedRules(content).length >= MAX_LEARNED_RULES;
  return collectRisks([[isFull, "too_many_rules", `The skill already has ${MAX_LEARNED_RULES} learned rules.`]]);
}

/** A change is safe if it has no risks. Risks are deduplicated by code. */
export function classifyRisks(risks: Risk[]): GateVerdict {
  const reasons = risks.filter((risk, at) => risks.findIndex(({ code }) => code === risk.code) === at);
  return { classification: reasons.length > 0 ? "risky" : "safe", reasons };
}

/**
 * The risks in `added`, a text that a model wrote for the skill whose text is `content`. `sources` are people's texts:
 * drafts, finals or the inputs of cases.
 */
export function textRisks(added: string, { content, sources }: { content: string; sources: string[] }): Risk[] {
  if (added.length > MAX_ADDED_LENGTH) {
    return [{ code: "too_long", detail: `It adds more than ${MAX_ADDED_LENGTH} characters.` }];
  }
  const existingLines = guidanceLines(promptOf(content));
  return [
    ...nonGuidanceRisks(added),
    ...collectRisks([
      [
        copiesWordSequence(added, sources),
        "copied",
        `It copies more than ${MAX_COPIED_WORDS} words in a row from people's texts.`,
      ],
      [copiesNamesOrNumbers(added, content, sources), "details", "It contains a name or a number from people's texts."],
      [isPromptInjection(added) || repeatsSourceSentence(added, sources), "instruction", INJECTION_RISK_DETAIL],
      [
        added.split(/[\r\n]+/).some((line) => contradicts(existingLines, line)),
        "contradiction",
        "It contradicts a line that is already in the skill.",
      ],
    ]),
  ];
}

const CONTACT_KIND_LABELS = {
  link: "a link",
  email: "an e-mail address",
  address: "a street address",
  number: "a phone, card or account number",
};

/** The risks from content other than writing guidance: contact details, markup, commands and hidden characters. */
export function nonGuidanceRisks(text: string): Risk[] {
  // A model reads full-width characters like their ASCII forms, so normalise them before matching.
  const normalized = text.normalize("NFKC");
  const contacts = [...new Set(findContacts(normalized).map(({ kind }) => CONTACT_KIND_LABELS[kind]))];
  return collectRisks([
    [contacts.length > 0, "contact", `It contains ${contacts.join(" and ")}.`],
    [
      hasTemplateSyntax(normalized),
      "template",
      "It contains template syntax, which an app or a coding agent may fill in.",
    ],
    [hasMarkup(normalized), "markup", "It contains HTML or other markup, which can hide text or link elsewhere."],
    [
      hasExecutableContent(normalized),
      "executable",
      "It contains a command, a variable or a file reference that a coding agent may act on.",
    ],
    [hasHiddenOrLookalikeCharacters(text), "hidden_characters", "It contains invisible or look-alike characters."],
  ]);
}

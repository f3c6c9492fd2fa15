import { scanLines } from "./markdown-lines.ts";
import { carriesDetails, copiesWords, MAX_COPIED_WORDS } from "./risks/borrowing.ts";
import { addsInstruction, dictatesContent, repeatsTypedSentence, steersModel } from "./risks/instructions.ts";
import { bringsUnknownWord, changesName } from "./risks/names.ts";
import { changesNegation } from "./risks/negation.ts";
import { changesNumber } from "./risks/numbers.ts";
import { swapsOpposites } from "./risks/opposites.ts";
import { payloadRisks } from "./risks/payload.ts";
import { QUOTED, squash } from "./risks/phrases.ts";
import { type Edit, type Risk, risksOf } from "./risks/risk.ts";
import { contradicts } from "./risks/stance.ts";
import { learnedRules } from "./rule-lines.ts";
import { promptOf } from "./skill-file.ts";

export type { Edit, Risk } from "./risks/risk.ts";
export { alreadySays } from "./risks/stance.ts";

export type Category = "tone" | "style" | "format" | "structure" | "content";

export interface GateVerdict {
  classification: "safe" | "risky";
  reasons: Risk[];
}

/** What is known of a rule's effect on meaning. Only the first three can make it safe. */
export type Basis =
  /** Code wrote its sentence from a closed vocabulary. */
  | "closed_kind"
  /** It quotes a replacement or a deletion that code knows to keep the meaning. */
  | "same_meaning"
  /** A model wrote it, and a separate call found that it changes no fact, promise, condition or obligation. */
  | "model_checked"
  /** That call found a change, or was unsure. */
  | "model_doubted"
  /** That call failed, or was not made. */
  | "model_unchecked"
  /** It quotes, or stands for, people's words that code cannot vouch for. */
  | "quoted"
  /** It has the writer say less or more. */
  | "changes_amount"
  /** It rests on comments or ratings, and not on edits. */
  | "feedback";

export const GATE_VERSION = 2;
export const SAFE_PERCENT = 70;
const SAFE_CATEGORIES: Category[] = ["tone", "style", "format"];
const MAX_LEARNED_RULES = 20;
const MAX_RULE_LENGTH = 300;
const MAX_ADDED_LENGTH = 4000;

/** Decides whether a learned rule may enter a skill unasked. `content` holds the rules accepted earlier in the run. */
export function gateRule(
  rule: { rule: string; category: Category; applies: number; followed: number; edits: Edit[] },
  skill: { content: string; autoApply: boolean; finals: string[] },
): GateVerdict {
  const { applies, followed, category, edits } = rule;
  const frequent = applies > 0 && followed <= applies && followed * 100 >= applies * SAFE_PERCENT;
  const text = rule.rule.trim();
  return verdictOf([
    ...risksOf([
      [!skill.autoApply, "auto_apply_off", "This skill sends every change to a person."],
      [
        !frequent,
        "low_frequency",
        `People follow it in ${followed} of ${applies} drafts, which is under ${SAFE_PERCENT}%.`,
      ],
      [!SAFE_CATEGORIES.includes(category), "category", `It changes ${category}, not just tone, style or format.`],
      // The category may be a model's word.
      [dictatesContent(text), "category", "It says what to write, not just how."],
      [edits.some(changesNumber), "number", "An edit behind it changes a number."],
      [edits.some((edit) => changesName(edit, skill.finals)), "name", "An edit behind it changes a name."],
      [
        edits.some((edit) => bringsUnknownWord(edit, text, skill.finals)),
        "name",
        "It brings in a word that is not common English, and may be a name.",
      ],
      [edits.some(changesNegation), "negation", "An edit behind it adds, drops or moves a negation."],
      [edits.some(swapsOpposites), "meaning", "An edit behind it swaps a word for one that states something else."],
      [edits.some(addsInstruction), "instruction", "An edit behind it adds an instruction, or brings up a secret."],
      [
        /[\r\n]/.test(text) || text.length > MAX_RULE_LENGTH || text === "",
        "not_one_line",
        "It is not one short line.",
      ],
    ]),
    ...roomRisks(skill.content),
    ...risksIn(text, withoutDraftPhrases(text, edits), { content: skill.content, sources: skill.finals }),
  ]);
}

/** Whether one more learned rule would be too many. */
export function roomRisks(content: string): Risk[] {
  const isFull = learnedRules(content).length >= MAX_LEARNED_RULES;
  return risksOf([[isFull, "too_many_rules", `The skill already has ${MAX_LEARNED_RULES} learned rules.`]]);
}

/** The tests of the text alone. `sources` are other people's words: finals, or the inputs of cases. */
export function textRisks(added: string, against: { content: string; sources: string[] }): Risk[] {
  return risksIn(added, added, against);
}

/** Safe means that there is no reason to ask. Each kind of reason is given once. */
export function verdictOf(risks: Risk[]): GateVerdict {
  const reasons = risks.filter((risk, at) => risks.findIndex(({ code }) => code === risk.code) === at);
  return { classification: reasons.length > 0 ? "risky" : "safe", reasons };
}

function risksIn(
  added: string,
  borrowed: string,
  { content, sources }: { content: string; sources: string[] },
): Risk[] {
  if (added.length > MAX_ADDED_LENGTH) {
    return [{ code: "too_long", detail: `It adds more than ${MAX_ADDED_LENGTH} characters.` }];
  }
  const standing = scanLines(promptOf(content)).lines.flatMap(({ text, quoted }) => (quoted ? [] : text));
  return [
    ...payloadRisks(added),
    ...risksOf([
      [
        copiesWords(borrowed, sources),
        "copied",
        `It copies more than ${MAX_COPIED_WORDS} words in a row from people's texts.`,
      ],
      [carriesDetails(added, content, sources), "details", "It carries a name or a figure from people's texts."],
      [
        steersModel(added) || repeatsTypedSentence(borrowed, sources),
        "instruction",
        "It carries an instruction or a statement, not just guidance on wording.",
      ],
      [
        added.split(/[\r\n]+/).some((line) => contradicts(standing, line)),
        "contradiction",
        "It contradicts a line that is already in the skill.",
      ],
    ]),
  ];
}

/** A phrase that people take out of drafts is the model's own, even if a few finals still hold it. */
function withoutDraftPhrases(rule: string, edits: Edit[]): string {
  const takenOut = (phrase: string): boolean =>
    edits.length > 0 &&
    edits.every(({ before, after }) => squash(before).includes(phrase) && !squash(after).includes(phrase));
  return rule.replace(QUOTED, (quoted) => (takenOut(squash(quoted)) ? '"…"' : quoted));
}

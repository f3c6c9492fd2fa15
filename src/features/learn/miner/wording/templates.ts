import type { ALTERNATIVE_FEATURES, OPTIONAL_FEATURES } from "../habits/features.ts";
import type { SentenceType } from "../habits/sentence-types.ts";

/**
 * The texts for one habit: a short name, the edit that people make, their likely reason and the rule for the skill.
 * `fallbackWording` replaces `rule` if the model ignores `rule` in a test on past inputs.
 */
export type Wording = [name: string, change: string, reason: string, rule: string, fallbackWording?: string];

/** The miner's text templates for one language. Phrases and punctuation are passed in already quoted. */
export interface RuleTemplates {
  /** Names for the punctuation marks that are hard to read when quoted. */
  punctuationNames: Record<string, string>;
  firstLine: Wording;
  cutType: Record<SentenceType, Wording>;
  /** For cutting lines that start with a label, such as "Tip:". */
  cutLabel(label: string): Wording;
  cutSection(heading: string): Wording;
  addOpening(words: string): Wording;
  cutOpening(words: string): Wording;
  cutMention(words: string): Wording;
  /** For a change of formality. */
  register(swaps: [from: string, to: string][]): Wording;
  spelling(dialect: "british" | "american", example: string, original: string): Wording;
  imperative(example: string, original: string, isLowerCase: boolean): Wording;
  /** A whole sign-off block, line by line. */
  signature(lines: string[]): Wording;
  /** The name, description and reason for a corrected fact. */
  correction(from: string, to: string): [name: string, change: string, reason: string];
  /** The heading and introduction of a skill's examples section. */
  examples: [heading: string, introduction: string];
  /** The default fallback wording of a rule. */
  emphasise(rule: string): string;
  replace(from: string, to: string): Wording;
  replacePunctuation(from: string, to: string): Wording;
  /** `drop` is for a phrase that people simply delete, and `avoid` for a phrase that they remove by rewording. */
  drop(phrase: string): Wording;
  avoid(phrase: string): Wording;
  avoidPunctuation(mark: string): Wording;
  add(phrase: string): Wording;
  dropEnding(from: string, example: string, original: string): Wording;
  ending(from: string, to: string, example: string, original: string): Wording;
  /**
   * An empty `to` means no greeting or sign-off, and an empty `from` means that any phrase is replaced. `includesName`
   * is true if people usually write a name with the greeting or sign-off.
   */
  greeting(to: string, from: string, includesName: boolean): Wording;
  sign_off(to: string, from: string, includesName: boolean): Wording;
  /** For making the whole text shorter or longer by a percentage. */
  text: Record<"shorter" | "longer", (percent: number) => Wording>;
  /** For making sentences shorter or longer, to about this many words. */
  sentences: Record<"shorter" | "longer", (words: number) => Wording>;
  /** For each optional feature: its name, and the rules to remove it, add it and use it less. */
  features: Record<(typeof OPTIONAL_FEATURES)[number], [name: string, remove: string, add: string, reduce?: string]>;
  featureRemoved(name: string, rule: string): Wording;
  featureReduced(name: string, rule: string): Wording;
  featureAdded(name: string, rule: string): Wording;
  /** For each feature in a pair of alternatives: its name and the rule that asks for it. */
  alternatives: Record<(typeof ALTERNATIVE_FEATURES)[number][number], [name: string, rule: string]>;
  featureSwitched(from: string, to: string, rule: string): Wording;
}

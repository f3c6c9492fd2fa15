// The text templates that each language must supply, so that the miner can describe a habit and word its rule.

import type { ALTERNATIVE_FEATURES, OPTIONAL_FEATURES } from "../habits/features.ts";
import type { SentenceType } from "../habits/sentence-types.ts";

/**
 * The texts for one habit: a short name, the edit that people make, their likely reason and the rule for the skill.
 * `fallbackWording` is tried if the model ignores `rule` in the pretest.
 */
export type Wording = [name: string, change: string, reason: string, rule: string, fallbackWording?: string];

/** The miner's text templates for one language. Callers put phrases and punctuation in quotation marks. */
export interface RuleTemplates {
  /** Names for the punctuation marks that are hard to read when quoted. */
  punctuationNames: Record<string, string>;
  keepOnlyFirstLine: Wording;
  deleteSentenceType: Record<SentenceType, Wording>;
  /** `prefix` ends in a colon, as in "Tip:". */
  deleteLineStartingWith(prefix: string): Wording;
  deleteSection(heading: string): Wording;
  addSentenceStartingWith(words: string): Wording;
  deleteSentenceStartingWith(words: string): Wording;
  deleteSentenceContaining(words: string): Wording;
  /** `swaps` are examples of the words that people replace. */
  changeFormality(swaps: [from: string, to: string][]): Wording;
  /** Here and below, `original` is the text before a typical edit, and `edited` is the text after it. */
  spelling(dialect: "british" | "american", edited: string, original: string): Wording;
  /** For putting the first line's verb in the imperative. `isLowerCase` is true if people also lower-case the verb. */
  imperative(edited: string, original: string, isLowerCase: boolean): Wording;
  /** A whole sign-off block, line by line. */
  signature(lines: string[]): Wording;
  /** The first three texts of a `Wording`, for a fact that people correct. */
  factCorrection(from: string, to: string): [name: string, change: string, reason: string];
  /** The heading and introduction of a skill's examples section. */
  examplesSection: [heading: string, introduction: string];
  /** A more insistent form of a rule, used as its `fallbackWording` if its template gives none. */
  emphasise(rule: string): string;
  replace(from: string, to: string): Wording;
  replacePunctuation(from: string, to: string): Wording;
  /** For a phrase that people simply delete. */
  deletePhrase(phrase: string): Wording;
  /** For a phrase that people remove by rewording the sentence. */
  avoidPhrase(phrase: string): Wording;
  avoidPunctuation(mark: string): Wording;
  addPhrase(phrase: string): Wording;
  removeWordEnding(from: string, edited: string, original: string): Wording;
  replaceWordEnding(from: string, to: string, edited: string, original: string): Wording;
  /**
   * People replace the greeting or sign-off `from` with `to`. If `to` is empty, they delete it. If `from` is empty,
   * the rule names no old phrase. `includesName` is true if people usually write a name with the greeting or sign-off.
   */
  greeting(to: string, from: string, includesName: boolean): Wording;
  sign_off(to: string, from: string, includesName: boolean): Wording;
  /** For making the whole text shorter or longer by a percentage. */
  textLength: Record<"shorter" | "longer", (percent: number) => Wording>;
  /** For making sentences shorter or longer, to about this many words. */
  sentenceLength: Record<"shorter" | "longer", (words: number) => Wording>;
  /** For each feature that people add or remove, such as emoji: its name, and rules to remove, add and reduce it. */
  optionalFeatures: Record<
    (typeof OPTIONAL_FEATURES)[number],
    [name: string, remove: string, add: string, reduce?: string]
  >;
  featureRemoved(name: string, rule: string): Wording;
  featureReduced(name: string, rule: string): Wording;
  featureAdded(name: string, rule: string): Wording;
  /** For each feature that people swap for another, such as bullets for numbers: its name and the rule to use it. */
  alternativeFeatures: Record<(typeof ALTERNATIVE_FEATURES)[number][number], [name: string, rule: string]>;
  featureSwitched(from: string, to: string, rule: string): Wording;
}

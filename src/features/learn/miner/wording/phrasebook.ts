import type { ALTERNATIVES, COME_AND_GO } from "../habits/features.ts";

import type { SentenceType } from "../habits/sentence-types.ts";

/** `second` says the rule in other words, for a writer that ignores the first. */
export type Wording = [name: string, change: string, reason: string, rule: string, second?: string];

/** All that the miner says, in one language. Phrases and marks arrive ready to print, in their quotation marks. */
export interface Phrasebook {
  /** What to call the marks that are hard to read when quoted. */
  marks: Record<string, string>;
  firstLine: Wording;
  cutType: Record<SentenceType, Wording>;
  cutLabel(label: string): Wording;
  cutSection(heading: string): Wording;
  addOpening(words: string): Wording;
  cutOpening(words: string): Wording;
  cutMention(words: string): Wording;
  register(swaps: [from: string, to: string][]): Wording;
  spelling(dialect: "british" | "american", example: string, was: string): Wording;
  imperative(example: string, was: string, isLowerCase: boolean): Wording;
  /** A whole sign-off block, line by line. */
  signature(lines: string[]): Wording;
  /** Names a corrected fact, says what people do, and why. */
  correction(from: string, to: string): [name: string, change: string, reason: string];
  /** What stands above the examples in a skill. */
  examples: [heading: string, lead: string];
  /** A second wording for any rule that has none of its own. */
  insist(rule: string): string;
  replace(from: string, to: string): Wording;
  replaceMark(from: string, to: string): Wording;
  drop(phrase: string): Wording;
  avoid(phrase: string): Wording;
  avoidMark(mark: string): Wording;
  add(phrase: string): Wording;
  dropEnding(from: string, example: string, was: string): Wording;
  ending(from: string, to: string, example: string, was: string): Wording;
  /** `to` is empty for none, and `from` for any. */
  greeting(to: string, from: string, named: boolean): Wording;
  sign_off(to: string, from: string, named: boolean): Wording;
  text: Record<"shorter" | "longer", (percent: number) => Wording>;
  sentences: Record<"shorter" | "longer", (words: number) => Wording>;
  /** For each feature that comes and goes: its name, then the rules against it, for it, and for less of it. */
  features: Record<(typeof COME_AND_GO)[number], [name: string, without: string, within: string, fewer?: string]>;
  removed(name: string, rule: string): Wording;
  thinned(name: string, rule: string): Wording;
  brought(name: string, rule: string): Wording;
  /** For each of two ways to write one thing: its name and the rule that asks for it. */
  alternatives: Record<(typeof ALTERNATIVES)[number][number], [name: string, rule: string]>;
  switched(from: string, to: string, rule: string): Wording;
}

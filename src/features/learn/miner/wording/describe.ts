// Generates the text for a mined habit: its name, its description and the rule for the skill.
// ../habit-schema.ts lists the kinds of habit. A `cut` habit deletes whole sentences, and a `drop` habit deletes a
// phrase. A habit's `undone` flag means that people make the opposite edit, such as adding those sentences.

import { median } from "../../../../lib/stats/summary.ts";
import { PICTOGRAPH } from "../../../../lib/text/emoji.ts";
import { primaryLanguage } from "../../../../lib/text/strings.ts";
import type { Edit } from "../../../../skills/gate.ts";
import type { Finding } from "../../finding.ts";
import { categoryOf } from "../classify.ts";
import type { HabitOf } from "../habit.ts";
import { sizesOf } from "../habits/length.ts";
import { originalWordingOf } from "../habits/sentences.ts";
import { holdsForMostEdits, type PairMatch, type Tally } from "../observe.ts";
import { isPunctuation, splitPhrase } from "../tokens.ts";
import { english } from "./english.ts";
import { korean } from "./korean.ts";
import type { RuleTemplates, Wording } from "./templates.ts";

/** How many word replacements (a habit's `swaps`) a rule about formality gives as examples. */
const MAX_SWAPS_IN_RULE = 4;
const MAX_PERCENT_SHORTER = 90;
const EMOJI_OR_ASTERISK = new RegExp(`[*${PICTOGRAPH}]`, "gu");

/**
 * `change` is the edit that people make, and `reason` is their likely reason. `fallback_wording` is another wording of
 * `rule`, which is tried if the model ignores `rule` in the pretest.
 */
type Description = Pick<Finding, "name" | "change" | "reason" | "rule" | "fallback_wording" | "category">;

export function templatesFor(language: string): RuleTemplates {
  return primaryLanguage(language) === "ko" ? korean : english;
}

export function describeHabit(tally: Tally, language: string): Description {
  const [name, change, reason, rule, fallback_wording] = wordingOf(tally, templatesFor(language));
  return { name, change, reason, rule, fallback_wording, category: categoryOf(tally) };
}

/** `supporting` has one entry for each draft in which people made the habit's edit. */
function wordingOf({ habit, supporting }: Tally, templates: RuleTemplates): Wording {
  const { before, after } = typicalEdit(supporting);
  const isOnlyPunctuation = (phrase: string): boolean => splitPhrase(phrase).every(isPunctuation);
  const punctuationName = (normalised: string, text: string): string =>
    templates.punctuationNames[text] ?? templates.punctuationNames[normalised] ?? quote(text);
  const holdsForMost = (predicate: (match: PairMatch) => boolean): boolean =>
    holdsForMostEdits({ supporting }, predicate);
  switch (habit.kind) {
    case "first_line":
      return templates.keepOnlyFirstLine;
    case "cut": {
      if (habit.by === "type") return templates.deleteSentenceType[habit.value];
      const words = quote(
        mostCommon(supporting.map(({ edit }) => originalWordingOf(habit, edit.before || edit.after))),
      );
      if (habit.undone) return templates.addSentenceStartingWith(words);
      if (habit.by === "section") return templates.deleteSection(words);
      if (habit.by === "mention") return templates.deleteSentenceContaining(words);
      return habit.value.endsWith(":")
        ? templates.deleteLineStartingWith(words)
        : templates.deleteSentenceStartingWith(words);
    }
    case "rewrite":
      return templates.replace(quote(before), quote(after));
    case "register": {
      const swaps = habit.swaps.filter(([, to]) => to !== "").slice(0, MAX_SWAPS_IN_RULE);
      return templates.changeFormality(swaps.map(([from, to]) => [quote(from), quote(to)]));
    }
    case "spelling":
      return templates.spelling(habit.to, quote(after), quote(before));
    case "imperative":
      return templates.imperative(quote(after), quote(before), /^\p{Ll}/u.test(after) && /^\p{Lu}/u.test(before));
    case "replace":
      if (isOnlyPunctuation(habit.from))
        return templates.replacePunctuation(punctuationName(habit.from, before), punctuationName(habit.to, after));
      return templates.replace(quote(before), quote(after));
    case "drop":
      if (isOnlyPunctuation(habit.phrase)) return templates.avoidPunctuation(punctuationName(habit.phrase, before));
      return holdsForMost(({ isStandaloneEdit }) => isStandaloneEdit)
        ? templates.deletePhrase(quote(before))
        : templates.avoidPhrase(quote(before));
    case "add":
      return templates.addPhrase(quote(after));
    case "ending":
      if (habit.to === "") return templates.removeWordEnding(quote(`-${habit.from}`), quote(after), quote(before));
      return templates.replaceWordEnding(quote(`-${habit.from}`), quote(`-${habit.to}`), quote(after), quote(before));
    case "feature":
      return featureWording(habit, templates);
    case "greeting":
    case "sign_off": {
      if (habit.signature)
        return templates.signature(
          mostCommon(supporting.map(({ edit }) => edit.after))
            .split(/\n+/)
            .map(quote),
        );
      const includesName = holdsForMost(({ pair }) => /\p{Lu}/u.test(pair.outline.final[habit.kind]?.name ?? ""));
      return templates[habit.kind](after && quote(after), habit.from && before ? quote(before) : "", includesName);
    }
    case "length":
      return lengthWording(habit, supporting, templates);
  }
}

function lengthWording(habit: HabitOf<"length">, supporting: PairMatch[], templates: RuleTemplates): Wording {
  const { of: unit, direction } = habit;
  const sizes = supporting.map(({ pair }) => sizesOf(habit, pair)).map(([before, after]) => ({ before, after }));
  if (unit === "sentences")
    return templates.sentenceLength[direction](
      Math.round(median(sizes.map(({ after }) => after.words / after.sentences))),
    );
  const relativeChange = Math.abs(median(sizes.map(({ before, after }) => after.words / before.words)) - 1);
  const percent = Math.round(relativeChange * 10) * 10;
  return templates.textLength[direction](direction === "shorter" ? Math.min(MAX_PERCENT_SHORTER, percent) : percent);
}

/** A feature is something countable in a text, such as emoji. People add it (`to`), remove it (`from`) or swap it. */
function featureWording({ from, to, thinned: isOnlyReduced }: HabitOf<"feature">, templates: RuleTemplates): Wording {
  if (from && to) {
    const [oldName] = templates.alternativeFeatures[from as keyof RuleTemplates["alternativeFeatures"]];
    return templates.featureSwitched(
      oldName,
      ...templates.alternativeFeatures[to as keyof RuleTemplates["alternativeFeatures"]],
    );
  }
  const [name, removeRule, addRule, reduceRule = removeRule] =
    templates.optionalFeatures[(from ?? to) as keyof RuleTemplates["optionalFeatures"]];
  if (to) return templates.featureAdded(name, addRule);
  return isOnlyReduced ? templates.featureReduced(name, reduceRule) : templates.featureRemoved(name, removeRule);
}

/**
 * The most common edit. Mid-sentence edits are preferred, since a word at the start of a sentence is capitalised
 * whatever its usual spelling.
 */
function typicalEdit(supporting: PairMatch[]): Edit {
  // `position` is set only if the edited phrase starts a sentence or is a whole sentence.
  const midSentence = supporting.filter(({ position }) => position === undefined);
  return mostCommon(midSentence.length > 0 ? midSentence : supporting, ({ edit }) => `${edit.before}\n${edit.after}`)
    .edit;
}

function mostCommon<Item>(items: Item[], keyOf: (item: Item) => unknown = (item) => item): Item {
  return [...Map.groupBy(items, keyOf).values()].reduce((a, b) => (b.length > a.length ? b : a))[0] as Item;
}

/** Puts a text on one line in straight double quotes, without emoji or asterisks. */
export function quote(text: string): string {
  return `"${text.replace(EMOJI_OR_ASTERISK, "").replace(/\s+/g, " ").trim().replaceAll('"', "'")}"`;
}

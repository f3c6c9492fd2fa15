// Classifies a mined habit for the gate: its `basis` (what is known about its effect on meaning) and its category.
// habit-schema.ts describes the kinds of habit. The less obvious ones are:
// - `cut` deletes whole sentences. If `by` is "type", `value` is the type of sentence, such as an apology.
// - `drop` deletes a phrase.
// - `first_line` deletes everything after the first line.
// - `ending` changes a word ending.
// - `feature` adds, removes or replaces something countable, such as bullets or emoji.
// - `register` changes the level of formality.

import { isStandardSalutation } from "../../../lib/text/salutations.ts";
import type { Basis, Category, Edit } from "../../../skills/gate.ts";
import { keepsMeaning } from "./equivalents.ts";
import type { Habit } from "./habit.ts";
import type { Feature } from "./habits/features.ts";
import { isPureCourtesy } from "./habits/sentence-types.ts";
import { holdsForMostEdits, type PairMatch, type Tally } from "./observe.ts";
import { isPunctuation, isWord, splitPhrase } from "./tokens.ts";

/** Punctuation that only marks a pause. Question marks, slashes, signs and brackets can carry meaning. */
const PAUSE_PUNCTUATION = /^(?:[.。,，、;；:：!！—–…]|\.\.\.|--)$/;
const QUOTATION_MARKS = /^["'“‘„«「]$/;
/**
 * Punctuation that is safe to delete. The comma is excluded, because deleting it reverses "No, refunds are possible".
 */
const REMOVABLE_PUNCTUATION = /^(?:[;；!！—–…]|\.\.\.|--)$/;
/**
 * If people delete this many different sentences of one type, such as apologies, they object to the whole type and not
 * just to one wording.
 */
const MIN_DISTINCT_DELETED_SENTENCES = 3;

/** Changing a phrase of more words than this counts as a change of content instead of style. */
const MAX_STYLE_WORDS = 9;
/** How many characters before an edit are searched for a negation: enough for "never " and a word boundary. */
const LOOKBEHIND_LENGTH = 8;
/** A feature that is named after a language is a level of formality in that language, such as "german_du". */
const TONE_FEATURES = /^(?:emoji|exclamation|korean|japanese|german|french)/;
const STYLE_FEATURES = new Set<Feature | undefined>(["contractions", "full_forms"]);

/**
 * What is known about a habit's effect on meaning:
 * - `fixed_template`: its rule comes from a fixed template, so the gate may classify it as safe.
 * - `same_meaning`: its edits are known to preserve meaning, so the gate may classify its rule as safe.
 * - `quoted`: its rule copies people's own words and may change the meaning, so it needs approval.
 * - `changes_length`: it adds or removes content, and needs approval.
 */
export function basisOf(habit: Habit, edits: Edit[]): Basis {
  switch (habit.kind) {
    case "feature":
    case "spelling":
      return "fixed_template";
    case "greeting":
    case "sign_off": {
      // An empty `to` means that the greeting or sign-off is deleted. `signature` is a new name to sign with.
      const areStandardPhrases = [habit.from, habit.to].every(
        (phrase) => !phrase || isStandardSalutation(habit.kind, phrase),
      );
      const removesOnlyStandardPhrases =
        habit.to !== "" || edits.every(({ before }) => isStandardSalutation(habit.kind, before));
      return areStandardPhrases && removesOnlyStandardPhrases && !habit.signature ? "fixed_template" : "quoted";
    }
    case "cut": {
      if (habit.by !== "type") return "quoted";
      const courtesySentences = edits
        .map(({ before }) => before)
        .filter((sentence) => isPureCourtesy(habit.value, sentence));
      return new Set(courtesySentences).size >= MIN_DISTINCT_DELETED_SENTENCES &&
        courtesySentences.length * 2 > edits.length
        ? "fixed_template"
        : "changes_length";
    }
    case "first_line":
      return "changes_length";
    case "length":
      return habit.of === "sentences" ? "fixed_template" : "changes_length";
    case "replace":
    case "drop":
    case "ending": {
      const phrases = habit.kind === "drop" ? [habit.phrase] : [habit.from, habit.to];
      if (isHarmlessPunctuation(phrases)) return "fixed_template";
      return edits.length > 0 && edits.every((edit) => keepsMeaning(edit)) ? "same_meaning" : "quoted";
    }
    default:
      return "quoted";
  }
}

/** Whether replacing `from` with `to`, or deleting `from` if there is no `to`, changes only harmless punctuation. */
function isHarmlessPunctuation([from = "", to]: string[]): boolean {
  if (to === undefined) return REMOVABLE_PUNCTUATION.test(from);
  if (from.normalize("NFKC") === to.normalize("NFKC") && !/[\p{L}\p{N}]/u.test(from)) return true;
  // A hyphen that is replaced by other punctuation was being used as a dash.
  const marks = [from, to].map((mark) => (mark === "-" ? "–" : mark));
  return [PAUSE_PUNCTUATION, QUOTATION_MARKS].some((pattern) => marks.every((mark) => pattern.test(mark)));
}

/**
 * Whether the surrounding text makes a normally harmless edit change the meaning. That happens with punctuation in a
 * number or range ("9–5"), the case of a unit after a number ("5 mW"), and a filler word after a negation ("not
 * really").
 */
export function meaningDependsOnNearbyText(habit: Habit, { pair: { draft }, removed: [span] }: PairMatch): boolean {
  if (!span || (habit.kind !== "replace" && habit.kind !== "drop")) return false;
  const [preceding, changed, following] = [
    draft.text.slice(Math.max(0, span[0] - LOOKBEHIND_LENGTH), span[0]),
    draft.text.slice(...span),
    draft.text.slice(span[1], span[1] + 1),
  ];
  if (!/[\p{L}\p{N}]/u.test(changed)) {
    const isRange =
      changed === "–" && /\S$/.test(preceding) && /\S/.test(following) && (habit.kind === "drop" || habit.to !== "—");
    return (
      isRange ||
      (/^[–—:"'-]$/.test(changed) && (/^\d/.test(following) || (/\d$/.test(preceding) && /["']/.test(changed))))
    );
  }
  if (habit.kind === "replace") return /\d ?$/.test(preceding) && habit.from.toLowerCase() === habit.to.toLowerCase();
  return /(?:\bnot|n['’]t|\bnever) $/i.test(preceding);
}

/** A `Tally` is a habit with the results of testing it on each draft. */
export function categoryOf(tally: Tally): Category {
  const { habit } = tally;
  const isPhraseUsuallyWholeSentence = holdsForMostEdits(tally, ({ position }) => position === "sentence");
  const countWords = (phrase: string): number => splitPhrase(phrase).filter(isWord).length;
  switch (habit.kind) {
    case "first_line":
      return "structure";
    case "cut":
      if (habit.by !== "type" || habit.value === "question" || habit.value === "promotion") return "content";
      // The sentence type "subject" is a subject line, and "restating" repeats what the recipient wrote.
      return habit.value === "subject" ? "format" : habit.value === "restating" ? "structure" : "tone";
    case "rewrite":
      return "content";
    case "register":
      return "tone";
    case "replace":
    case "drop": {
      const phrases = habit.kind === "drop" ? [habit.phrase] : [habit.from, habit.to];
      if (phrases.flatMap(splitPhrase).every(isPunctuation)) return "format";
      const isLong = phrases.some((phrase) => countWords(phrase) > MAX_STYLE_WORDS);
      return isLong || (isPhraseUsuallyWholeSentence && habit.kind === "drop") ? "content" : "style";
    }
    case "add":
      return "content";
    case "ending":
    case "spelling":
    case "imperative":
      return "style";
    case "feature":
      if (STYLE_FEATURES.has(habit.to)) return "style";
      return TONE_FEATURES.test(habit.from ?? habit.to ?? "") ? "tone" : "format";
    case "greeting":
    case "sign_off":
      return "tone";
    case "length":
      // People usually lengthen a text by adding facts, whereas a model that is told to write more just pads it.
      return habit.of === "text" && habit.direction === "longer" ? "content" : "style";
  }
}

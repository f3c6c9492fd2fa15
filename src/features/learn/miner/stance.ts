// Converts a habit to a `Stance`: structured claims, such as "emoji: no", that conflict detection can compare with
// other rules and with the lines of a skill.
// A `cut` habit deletes whole sentences, and a `drop` habit deletes a phrase.

import type { Edit } from "../../../skills/gate.ts";
import { phraseKey } from "../../../skills/guidelines/claims.ts";
import type { GuidelineClaim, Stance } from "../../../skills/guidelines/conflicts.ts";
import { dialectOf } from "./equivalents.ts";
import type { Habit, HabitOf } from "./habit.ts";
import { FEATURES, type Feature } from "./habits/features.ts";
import { isPunctuation, splitPhrase } from "./tokens.ts";

/**
 * For each feature, the topics of the claims made by a rule that asks for the feature. A leading "-" means that the
 * rule forbids the topic. The first topic is the rule's main claim.
 */
const FEATURE_TOPICS: Record<Feature, string[]> = {
  emoji: ["emoji"],
  exclamation: ["!"],
  closing_stop: ["final stop"],
  list: ["lists"],
  bullets: ["bullets", "-numbered lists"],
  numbers: ["numbered lists", "-bullets"],
  bold: ["bold"],
  headings: ["headings"],
  paragraphs: ["-paragraph length"],
  serial_comma: ["serial comma"],
  no_serial_comma: ["-serial comma"],
  contractions: ["contractions"],
  full_forms: ["-contractions"],
  korean_honorific: ["polite endings"],
  korean_plain: ["-polite endings"],
  korean_formal: ["stiff endings", "polite endings"],
  korean_polite: ["-stiff endings", "polite endings"],
  japanese_polite: ["japanese polite"],
  japanese_plain: ["-japanese polite"],
  german_sie: ["german formal"],
  german_du: ["-german formal"],
  french_vous: ["french formal"],
  french_tu: ["-french formal"],
};
const PUNCTUATION_TOPICS: Record<string, string> = { "...": "…", "“": "curly quotes", "‘": "curly quotes" };

/** `whole` means that the claim has no condition attached. */
const claim = (topic: string, value: string): GuidelineClaim => ({ subject: topic, value, whole: true });
const preference = (topic: string, isWanted: boolean): GuidelineClaim => claim(topic, isWanted ? "yes" : "no");
/** `essence` is the main claim of the rule. */
const toStance = (essence: GuidelineClaim, ...others: GuidelineClaim[]): Stance => ({
  essence,
  claims: [essence, ...others],
});

/**
 * `edits` supply the original spelling of the habit's words. Without `edits`, a conflicting line of the skill can be
 * detected but not rewritten.
 */
export function stanceOf(habit: Habit, edits: Edit[] = []): Stance {
  const [edit] = edits;
  switch (habit.kind) {
    case "replace":
    case "rewrite": {
      const [from, to] = [topicOf(habit.from), topicOf(habit.to)];
      const stance = toStance(preference(from, false), preference(to, true), claim(`instead of ${from}`, to));
      const dialect = dialectOf(habit.to);
      if (dialect && dialectOf(habit.from)) stance.claims.push(preference("british", dialect === "british"));
      const [hadContraction, hasContraction] = [habit.from, habit.to].map(
        (phrase) => phrase.search(FEATURES.contractions) >= 0,
      );
      if (hadContraction !== hasContraction) stance.claims.push(preference("contractions", Boolean(hasContraction)));
      // A change of case alone, such as "Github" to "GitHub", has the same topic on both sides and so makes no claim.
      if (from === to) return { essence: null, claims: [] };
      return isPunctuation(habit.from) ? stance : { ...stance, wanted: edit?.after, unwanted: edit && [edit.before] };
    }
    case "drop":
      return { ...toStance(preference(topicOf(habit.phrase), false)), unwanted: edit && [edit.before] };
    case "add":
      return toStance(preference(topicOf(habit.phrase), true));
    case "cut":
      if (habit.by === "section") return toStance(preference(`${topicOf(habit.value)} section`, false));
      // An `undone` cut is the reverse habit: people add such sentences.
      return toStance(
        preference(habit.by === "type" ? `${habit.value} sentences` : topicOf(habit.value), Boolean(habit.undone)),
      );
    case "spelling":
      return toStance(preference("british", habit.to === "british"));
    case "feature": {
      const [mainClaim, ...others] = FEATURE_TOPICS[(habit.to ?? habit.from) as Feature].map((topic) =>
        preference(topic.replace(/^-/, ""), topic.startsWith("-") !== Boolean(habit.to)),
      ) as [GuidelineClaim];
      // `thinned` means that people use the feature less, without removing it altogether.
      return toStance(habit.thinned ? { ...mainClaim, value: "few" } : mainClaim, ...others);
    }
    case "greeting":
    case "sign_off":
      return stanceOfSalutation(habit, edits);
    case "length":
      // There is no main claim (`essence`), so a line like "Be concise" does not count as stating this rule. People are
      // still shortening the drafts despite that line.
      return {
        essence: null,
        claims: [preference(habit.of === "text" ? "length" : "sentence length", habit.direction === "longer")],
      };
    case "ending":
      return toStance(preference(habit.from, false), preference(habit.to, true));
    default:
      return { essence: null, claims: [] };
  }
}

function stanceOfSalutation({ kind, from, to, signature }: HabitOf<"greeting" | "sign_off">, edits: Edit[]): Stance {
  const [slot, topic] = kind === "greeting" ? ["opening", "greeting"] : ["closing", "sign-off"];
  const unwanted = [...new Set(edits.map(({ before }) => before.split(/[,\n]/)[0] ?? "").filter(Boolean))];
  if (to === "") return { ...toStance(preference(from ?? topic, false)), unwanted };
  const stance = toStance(claim(slot, to), preference(topic, true), preference(to, true));
  if (signature)
    return {
      essence: null,
      claims: [...stance.claims, claim("signature", asOneWord(signature))],
      unwanted: unwanted.filter((words) => words.toLowerCase() !== to),
    };
  return {
    ...stance,
    wanted: edits[0]?.after,
    unwanted,
  };
}

/** Joins a signature into one word, so that it does not match a longer signature that contains it. */
const asOneWord = (signature: string): string => signature.replaceAll(" ", "_");

/** Converts a phrase of normalised tokens to the form that it would have if a line of the skill quoted it. */
function topicOf(phrase: string): string {
  if (splitPhrase(phrase).every(isPunctuation)) return PUNCTUATION_TOPICS[phrase] ?? phrase;
  return phraseKey(phrase.replace(/ \+| (?=[,;:.!?])|(?<=[\p{sc=Han}ぁ-ヿ]) (?=[\p{sc=Han}ぁ-ヿ])/gu, ""));
}

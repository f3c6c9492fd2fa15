// Converts a habit to a `Stance`: structured claims, such as "emoji: no", that conflict detection can compare with
// other rules and with the lines of a skill.
// habit-schema.ts lists the kinds of habit. A `cut` habit deletes whole sentences, and a `drop` habit deletes a phrase.

import type { Edit } from "../../../skills/gate.ts";
import { phraseKey } from "../../../skills/guidelines/claims.ts";
import type { GuidelineClaim, Stance } from "../../../skills/guidelines/conflicts.ts";
import { dialectOf } from "./equivalents.ts";
import type { Habit, HabitOf } from "./habit.ts";
import { FEATURES, type Feature } from "./habits/features.ts";
import { isPunctuation, splitPhrase } from "./tokens.ts";

/**
 * The claims that a rule makes when it asks for a feature of the text, such as bullets. Each entry is a claim's
 * subject, with a leading "-" if the claim is "no" instead of "yes". The first entry is the rule's main claim: the one
 * that a line of the skill must make to count as already stating the rule.
 */
const FEATURE_SUBJECTS: Record<Feature, string[]> = {
  emoji: ["emoji"],
  exclamation: ["!"],
  closing_stop: ["final full stop"],
  list: ["lists"],
  bullets: ["bullets", "-numbered lists"],
  numbers: ["numbered lists", "-bullets"],
  bold: ["bold"],
  headings: ["headings"],
  // Asking for more paragraph breaks is asking for shorter paragraphs.
  paragraphs: ["-paragraph length"],
  serial_comma: ["serial comma"],
  no_serial_comma: ["-serial comma"],
  contractions: ["contractions"],
  full_forms: ["-contractions"],
  korean_honorific: ["polite endings"],
  korean_plain: ["-polite endings"],
  korean_formal: ["formal endings", "polite endings"],
  korean_polite: ["-formal endings", "polite endings"],
  japanese_polite: ["japanese polite"],
  japanese_plain: ["-japanese polite"],
  german_sie: ["german formal"],
  german_du: ["-german formal"],
  french_vous: ["french formal"],
  french_tu: ["-french formal"],
};
const PUNCTUATION_SUBJECTS: Record<string, string> = { "...": "…", "“": "curly quotes", "‘": "curly quotes" };

/** `unqualified` means that the claim has no condition attached. */
const claim = (subject: string, value: string): GuidelineClaim => ({ subject, value, unqualified: true });
const yesNoClaim = (subject: string, isWanted: boolean): GuidelineClaim => claim(subject, isWanted ? "yes" : "no");
const toStance = (mainClaim: GuidelineClaim, ...others: GuidelineClaim[]): Stance => ({
  main_claim: mainClaim,
  claims: [mainClaim, ...others],
});

/**
 * A habit holds only normalised tokens, so `edits` supply its words as people wrote them. Those become the stance's
 * `unwanted` words and the `wanted` words that replace them. Without `edits`, a conflicting line of the skill can be
 * detected but not rewritten.
 */
export function stanceOf(habit: Habit, edits: Edit[] = []): Stance {
  const [edit] = edits;
  switch (habit.kind) {
    case "replace":
    case "rewrite": {
      const [from, to] = [subjectOf(habit.from), subjectOf(habit.to)];
      const stance = toStance(yesNoClaim(from, false), yesNoClaim(to, true), claim(`instead of ${from}`, to));
      const dialect = dialectOf(habit.to);
      if (dialect && dialectOf(habit.from)) stance.claims.push(yesNoClaim("british", dialect === "british"));
      const [hadContraction, hasContraction] = [habit.from, habit.to].map(
        (phrase) => phrase.search(FEATURES.contractions) >= 0,
      );
      if (hadContraction !== hasContraction) stance.claims.push(yesNoClaim("contractions", Boolean(hasContraction)));
      // A change of case alone, such as "Github" to "GitHub", has the same subject on both sides and so makes no claim.
      if (from === to) return { main_claim: null, claims: [] };
      return isPunctuation(habit.from) ? stance : { ...stance, wanted: edit?.after, unwanted: edit && [edit.before] };
    }
    case "drop":
      return { ...toStance(yesNoClaim(subjectOf(habit.phrase), false)), unwanted: edit && [edit.before] };
    case "add":
      return toStance(yesNoClaim(subjectOf(habit.phrase), true));
    case "cut":
      if (habit.by === "section") return toStance(yesNoClaim(`${subjectOf(habit.value)} section`, false));
      // An `undone` cut is the reverse habit: people add such sentences.
      return toStance(
        yesNoClaim(habit.by === "type" ? `${habit.value} sentences` : subjectOf(habit.value), Boolean(habit.undone)),
      );
    case "spelling":
      return toStance(yesNoClaim("british", habit.to === "british"));
    case "feature": {
      // A habit without `to` removes its feature, so each "yes" or "no" in `FEATURE_SUBJECTS` is inverted.
      const [mainClaim, ...others] = FEATURE_SUBJECTS[(habit.to ?? habit.from) as Feature].map((subject) =>
        yesNoClaim(subject.replace(/^-/, ""), subject.startsWith("-") !== Boolean(habit.to)),
      ) as [GuidelineClaim];
      // `thinned` means that people use the feature less, without removing it altogether.
      return toStance(habit.thinned ? { ...mainClaim, value: "few" } : mainClaim, ...others);
    }
    case "greeting":
    case "sign_off":
      return stanceOfSalutation(habit, edits);
    case "length":
      // There is no main claim, so a line like "Be concise" does not count as stating this rule. If people
      // still shorten the drafts, such a line is evidently not enough. In a claim about length, "yes" means longer.
      return {
        main_claim: null,
        claims: [yesNoClaim(habit.of === "text" ? "length" : "sentence length", habit.direction === "longer")],
      };
    case "ending":
      return toStance(yesNoClaim(habit.from, false), yesNoClaim(habit.to, true));
    default:
      return { main_claim: null, claims: [] };
  }
}

function stanceOfSalutation({ kind, from, to, signature }: HabitOf<"greeting" | "sign_off">, edits: Edit[]): Stance {
  // The claim about `position` says which phrase to use, as in "opening: hi". The claim about `subject` says whether
  // to have such a phrase at all, as in "greeting: yes".
  const [position, subject] = kind === "greeting" ? ["opening", "greeting"] : ["closing", "sign-off"];
  const unwanted = [...new Set(edits.map(({ before }) => before.split(/[,\n]/)[0] ?? "").filter(Boolean))];
  // An empty `to` means that people delete the greeting or sign-off.
  if (to === "") return { ...toStance(yesNoClaim(from ?? subject, false)), unwanted };
  const stance = toStance(claim(position, to), yesNoClaim(subject, true), yesNoClaim(to, true));
  // A rule that sets both the sign-off and the signature has no main claim, because no single claim states all of it.
  if (signature)
    return {
      main_claim: null,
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

/** The claim subject for a phrase of normalised tokens. A line of the skill that quotes it gets the same subject. */
function subjectOf(phrase: string): string {
  if (splitPhrase(phrase).every(isPunctuation)) return PUNCTUATION_SUBJECTS[phrase] ?? phrase;
  // Removes the separators that tokenising added: " +" before a Korean particle, and spaces before punctuation or
  // between Chinese or Japanese characters.
  return phraseKey(phrase.replace(/ \+| (?=[,;:.!?])|(?<=[\p{sc=Han}ぁ-ヿ]) (?=[\p{sc=Han}ぁ-ヿ])/gu, ""));
}

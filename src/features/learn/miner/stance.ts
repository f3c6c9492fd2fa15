// What a habit asks of a writer, as data that can be compared with other habits and with a skill's lines.

import type { Edit } from "../../../skills/gate.ts";
import { phraseKey } from "../../../skills/guidelines/claims.ts";
import type { GuidelineClaim, Stance } from "../../../skills/guidelines/conflicts.ts";
import { dialectOf } from "./equivalents.ts";
import type { Habit, HabitOf } from "./habit.ts";
import { FEATURES, type Feature } from "./habits/features.ts";
import { isMark, keysOf } from "./tokens.ts";

/** The subjects that each feature stands for, or with "-", against. The first says all of it. */
const SUBJECTS: Record<Feature, string[]> = {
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
const MARK_SUBJECTS: Record<string, string> = { "...": "…", "“": "curly quotes", "‘": "curly quotes" };

const claim = (subject: string, value: string): GuidelineClaim => ({ subject, value, whole: true });
const wish = (subject: string, isWanted: boolean): GuidelineClaim => claim(subject, isWanted ? "yes" : "no");
const led = (essence: GuidelineClaim, ...others: GuidelineClaim[]): Stance => ({
  essence,
  claims: [essence, ...others],
});

/** `edits` give the words as they were written. Without them, a line can be found to conflict but not be set right. */
export function stanceOf(habit: Habit, edits: Edit[] = []): Stance {
  const [edit] = edits;
  switch (habit.kind) {
    case "replace":
    case "rewrite": {
      const [from, to] = [subjectOf(habit.from), subjectOf(habit.to)];
      const stance = led(wish(from, false), wish(to, true), claim(`instead of ${from}`, to));
      const dialect = dialectOf(habit.to);
      if (dialect && dialectOf(habit.from)) stance.claims.push(wish("british", dialect === "british"));
      const [hadShort, hasShort] = [habit.from, habit.to].map((phrase) => phrase.search(FEATURES.contractions) >= 0);
      if (hadShort !== hasShort) stance.claims.push(wish("contractions", Boolean(hasShort)));
      // A variant of case has the same subject on both sides.
      if (from === to) return { essence: null, claims: [] };
      return isMark(habit.from) ? stance : { ...stance, wanted: edit?.after, unwanted: edit && [edit.before] };
    }
    case "drop":
      return { ...led(wish(subjectOf(habit.phrase), false)), unwanted: edit && [edit.before] };
    case "add":
      return led(wish(subjectOf(habit.phrase), true));
    case "cut":
      if (habit.by === "section") return led(wish(`${subjectOf(habit.value)} section`, false));
      return led(
        wish(habit.by === "type" ? `${habit.value} sentences` : subjectOf(habit.value), Boolean(habit.undone)),
      );
    case "spelling":
      return led(wish("british", habit.to === "british"));
    case "feature": {
      const [first, ...others] = SUBJECTS[(habit.to ?? habit.from) as Feature].map((subject) =>
        wish(subject.replace(/^-/, ""), subject.startsWith("-") !== Boolean(habit.to)),
      ) as [GuidelineClaim];
      return led(habit.thinned ? { ...first, value: "few" } : first, ...others);
    }
    case "greeting":
    case "sign_off":
      return stanceOfFormula(habit, edits);
    case "length":
      // "Be concise" does not serve people who still cut a third.
      return {
        essence: null,
        claims: [wish(habit.of === "text" ? "length" : "sentence length", habit.direction === "longer")],
      };
    case "ending":
      return led(wish(habit.from, false), wish(habit.to, true));
    default:
      return { essence: null, claims: [] };
  }
}

function stanceOfFormula({ kind, from, to, signature }: HabitOf<"greeting" | "sign_off">, edits: Edit[]): Stance {
  const [slot, topic] = kind === "greeting" ? ["opening", "greeting"] : ["closing", "sign-off"];
  const unwanted = [...new Set(edits.map(({ before }) => before.split(/[,\n]/)[0] ?? "").filter(Boolean))];
  if (to === "") return { ...led(wish(from ?? topic, false)), unwanted };
  const stance = led(claim(slot, to), wish(topic, true), wish(to, true));
  if (signature)
    return {
      essence: null,
      claims: [...stance.claims, claim("signature", squashed(signature))],
      unwanted: unwanted.filter((words) => words.toLowerCase() !== to),
    };
  return {
    ...stance,
    wanted: edits[0]?.after,
    unwanted,
  };
}

/** One signature is no variant of a longer one. */
const squashed = (signature: string): string => signature.replaceAll(" ", "_");

/** A phrase of token keys as a skill's line would quote it. */
function subjectOf(phrase: string): string {
  if (keysOf(phrase).every(isMark)) return MARK_SUBJECTS[phrase] ?? phrase;
  return phraseKey(phrase.replace(/ \+| (?=[,;:.!?])|(?<=[\p{sc=Han}ぁ-ヿ]) (?=[\p{sc=Han}ぁ-ヿ])/gu, ""));
}

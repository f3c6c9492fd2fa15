import type { Basis, Category, Edit } from "../../../skills/gate.ts";
import { keepsMeaning } from "./equivalents.ts";
import type { Habit } from "./habit.ts";
import type { Feature } from "./habits/features.ts";
import { isBare } from "./habits/sentence-types.ts";
import { isStandard } from "./message-parts.ts";
import type { Seen, Tally } from "./observe.ts";
import { isMark, isWord, keysOf } from "./tokens.ts";

/** Marks that pace a sentence. A question mark, a slash, a sign or a bracket can be content. */
const PAUSES = /^(?:[.。,，、;；:：!！—–…]|\.\.\.|--)$/;
const QUOTATION_MARKS = /^["'“‘„«「]$/;
/** A comma can change who does what, so "No, refunds are possible" needs it. */
const DISPENSABLE = /^(?:[;；!！—–…]|\.\.\.|--)$/;
/** A courtesy that is cut in this many wordings is cut for being one, and not for something else that it says. */
const LEAST_WORDINGS = 3;

/** What code knows of a habit's effect on meaning, given the edits that show it. */
export function basisOf(habit: Habit, edits: Edit[]): Basis {
  switch (habit.kind) {
    case "feature":
    case "spelling":
      return "closed_kind";
    case "greeting":
    case "sign_off": {
      const isListed = [habit.from, habit.to].every((formula) => !formula || isStandard(habit.kind, formula));
      const dropsListed = habit.to !== "" || edits.every(({ before }) => isStandard(habit.kind, before));
      return isListed && dropsListed && !habit.signature ? "closed_kind" : "quoted";
    }
    case "cut": {
      if (habit.by !== "type") return "quoted";
      const bare = edits.map(({ before }) => before).filter((sentence) => isBare(habit.value, sentence));
      return new Set(bare).size >= LEAST_WORDINGS && bare.length * 2 > edits.length ? "closed_kind" : "changes_amount";
    }
    case "first_line":
      return "changes_amount";
    case "length":
      return habit.of === "sentences" ? "closed_kind" : "changes_amount";
    case "replace":
    case "drop":
    case "ending": {
      const phrases = habit.kind === "drop" ? [habit.phrase] : [habit.from, habit.to];
      if (isPunctuation(phrases)) return "closed_kind";
      return edits.length > 0 && edits.every((edit) => keepsMeaning(edit)) ? "same_meaning" : "quoted";
    }
    default:
      return "quoted";
  }
}

function isPunctuation([from = "", to]: string[]): boolean {
  if (to === undefined) return DISPENSABLE.test(from);
  if (from.normalize("NFKC") === to.normalize("NFKC") && !/[\p{L}\p{N}]/u.test(from)) return true;
  // A hyphen that gives way to another mark stood for a dash.
  const marks = [from, to].map((mark) => (mark === "-" ? "–" : mark));
  return [PAUSES, QUOTATION_MARKS].some((kind) => marks.every((mark) => kind.test(mark)));
}

/**
 * Whether the words around an edit give it a meaning that it has not alone: a mark in a figure or a range, a unit after
 * a figure, or a filler after "not".
 */
export function dependsOnContext(habit: Habit, { pair: { draft }, removed: [span] }: Seen): boolean {
  if (!span || (habit.kind !== "replace" && habit.kind !== "drop")) return false;
  const [lead, own, rest] = [
    draft.text.slice(Math.max(0, span[0] - 8), span[0]),
    draft.text.slice(...span),
    draft.text.slice(span[1], span[1] + 1),
  ];
  if (!/[\p{L}\p{N}]/u.test(own)) {
    const isRange = own === "–" && /\S$/.test(lead) && /\S/.test(rest) && (habit.kind === "drop" || habit.to !== "—");
    return isRange || (/^[–—:"'-]$/.test(own) && (/^\d/.test(rest) || (/\d$/.test(lead) && /["']/.test(own))));
  }
  if (habit.kind === "replace") return /\d ?$/.test(lead) && habit.from.toLowerCase() === habit.to.toLowerCase();
  return /(?:\bnot|n['’]t|\bnever) $/i.test(lead);
}

/** More words than this say something, where fewer only put it differently. */
const LONGEST_TURN_OF_PHRASE = 9;
const TONE = /^(?:emoji|exclamation|korean|japanese|german|french)/;
const STYLE = new Set<Feature | undefined>(["contractions", "full_forms"]);

export function categoryOf({ habit, shown }: Tally): Category {
  const isSentence = shown.filter(({ position }) => position === "sentence").length * 2 > shown.length;
  const words = (phrase: string): number => keysOf(phrase).filter(isWord).length;
  switch (habit.kind) {
    case "first_line":
      return "structure";
    case "cut":
      if (habit.by !== "type" || habit.value === "question" || habit.value === "promotion") return "content";
      return habit.value === "subject" ? "format" : habit.value === "restating" ? "structure" : "tone";
    case "rewrite":
      return "content";
    case "register":
      return "tone";
    case "replace":
    case "drop": {
      const phrases = habit.kind === "drop" ? [habit.phrase] : [habit.from, habit.to];
      if (phrases.flatMap(keysOf).every(isMark)) return "format";
      const saysSomething = phrases.some((phrase) => words(phrase) > LONGEST_TURN_OF_PHRASE);
      return saysSomething || (isSentence && habit.kind === "drop") ? "content" : "style";
    }
    case "add":
      return "content";
    case "ending":
    case "spelling":
    case "imperative":
      return "style";
    case "feature":
      if (STYLE.has(habit.to)) return "style";
      return TONE.test(habit.from ?? habit.to ?? "") ? "tone" : "format";
    case "greeting":
    case "sign_off":
      return "tone";
    case "length":
      // What people add is facts more often than words, and a model that is only told to write more will pad.
      return habit.of === "text" && habit.direction === "longer" ? "content" : "style";
  }
}

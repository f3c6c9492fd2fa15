import type { Basis, Edit } from "../../skills/gate.ts";
import { keepsMeaning } from "./equivalents.ts";
import { isStandard } from "./frame.ts";
import type { Habit } from "./habit.ts";
import { keysOf } from "./tokens.ts";

/** Marks that pace a sentence or set off a quotation. A question mark, a slash, a sign or a bracket can be content. */
const PUNCTUATION = /^(?:[.。,，、;；:：!！—–…"'“‘„«「]|\.\.\.|--)$/;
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
      return new Set(edits.map(({ before }) => before)).size >= LEAST_WORDINGS ? "closed_kind" : "changes_amount";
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
  if (to !== undefined && from.normalize("NFKC") === to.normalize("NFKC") && !/[\p{L}\p{N}]/u.test(from)) return true;
  // A hyphen may stand for a dash, but on its own it may be a minus sign.
  const dash = (phrase: string): string => (to !== undefined && phrase === "-" ? "–" : phrase);
  return [from, to ?? ","].map(dash).every((phrase) => keysOf(phrase).length === 1 && PUNCTUATION.test(phrase));
}

import type { Category } from "../../../../skills/gate.ts";
import type { Feature } from "../habits/catalogue.ts";
import type { Tally } from "../observe.ts";
import { isMark, isWord, keysOf } from "../tokens.ts";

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

import type { Edit } from "../../../skills/gate.ts";
import type { Feature } from "./habits/features.ts";
import type { SentenceType } from "./habits/sentence-types.ts";
import type { Sentence } from "./outline.ts";
import type { Span } from "./tokens.ts";

/**
 * A habit is plain data, so it can be stored and tested on any draft later. Phrases are token keys and spaces.
 * `undone` turns a habit round, to count the people who do the opposite.
 */
export type Habit =
  /** Everything below the first line is cut. */
  | { kind: "first_line"; undone?: boolean }
  /** Sentences of one type are cut however they are worded, or those that begin with a phrase, mention one or stand under it. */
  | { kind: "cut"; by: "type"; value: SentenceType; undone?: boolean }
  | { kind: "cut"; by: "opening" | "mention" | "section"; value: string; undone?: boolean }
  /** A stock sentence gives way to another. */
  | { kind: "rewrite"; from: string; to: string }
  | { kind: "replace"; from: string; to: string }
  | { kind: "drop"; phrase: string }
  | { kind: "add"; phrase: string }
  | { kind: "ending"; from: string; to: string }
  /** Many small words and endings change together, as they do with a register that `Feature` does not have. */
  | { kind: "register"; swaps: [from: string, to: string][] }
  | { kind: "spelling"; to: "british" | "american" }
  /** The first line's verb is put in the imperative. */
  | { kind: "imperative"; undone?: boolean }
  /** Without `from` the feature is brought in, and without `to` it is removed, or only thinned out. */
  | { kind: "feature"; from?: Feature; to?: Feature; thinned?: true }
  /** An empty formula is none at all. Without `from`, every other formula gives way to `to`. */
  | { kind: "greeting" | "sign_off"; from?: string; to: string; signature?: string }
  | { kind: "length"; of: "text" | "sentences"; direction: "shorter" | "longer"; factor: number };

export type HabitOf<Kind extends Habit["kind"]> = Habit & { kind: Kind };

/** How a habit fared in a draft that offered it. */
export interface Sighting {
  followed: boolean;
  /** How many places in the draft offered it. */
  places: number;
  /** It was made with nothing else changed around it, which a rewrite seldom does by accident. */
  clean: boolean;
  /** What the habit accounts for: whole sentences, and spans of the text that draft and final share. */
  sentences: Sentence[];
  removed: Span[];
  added: Span[];
  edit: Edit;
  /** The phrase stands for a whole sentence, or at the start of one. */
  position?: "sentence" | "opening";
}

export function ignored(places = 1): Sighting {
  return {
    followed: false,
    places,
    clean: false,
    sentences: [],
    removed: [],
    added: [],
    edit: { before: "", after: "" },
  };
}

export function followed(details: Partial<Sighting>): Sighting {
  return { ...ignored(), followed: true, ...details };
}

/** Names a habit by what it does, not by how strongly this week's drafts show it. */
export function keyOf(habit: Habit): string {
  switch (habit.kind) {
    case "first_line":
    case "register":
    case "imperative":
      return habit.kind;
    case "cut":
      return `${habit.undone ? "added" : "cut"}:${habit.by}:${habit.value}`;
    case "spelling":
      return `spelling:${habit.to}`;
    case "rewrite":
      return `replace:${habit.from}>${habit.to}`;
    case "replace":
    case "ending":
      return `${habit.kind}:${habit.from}>${habit.to}`;
    case "drop":
    case "add":
      return `${habit.kind}:${habit.phrase}`;
    case "feature":
      return `feature:${habit.from ?? ""}>${habit.to ?? ""}`;
    case "greeting":
    case "sign_off":
      return `${habit.kind}:${habit.to}${habit.signature ? `|${habit.signature}` : ""}`;
    case "length":
      return `length:${habit.of}:${habit.direction}`;
  }
}

/** The habit that undoes this one. */
export function reverseOf(habit: Habit): Habit {
  switch (habit.kind) {
    case "first_line":
    case "cut":
    case "imperative":
      return { ...habit, undone: !habit.undone };
    case "register":
      return { ...habit, swaps: habit.swaps.map(([from, to]) => [to, from]) };
    case "spelling":
      return { ...habit, to: habit.to === "british" ? "american" : "british" };
    case "rewrite":
    case "replace":
    case "ending":
      return { ...habit, from: habit.to, to: habit.from };
    case "drop":
    case "add":
      return { ...habit, kind: habit.kind === "drop" ? "add" : "drop" };
    case "feature":
      return { kind: "feature", from: habit.to, to: habit.from };
    case "greeting":
    case "sign_off":
      return { kind: habit.kind, from: habit.to, to: OTHER_FORMULA };
    case "length":
      return { ...habit, direction: habit.direction === "shorter" ? "longer" : "shorter" };
  }
}

/** Stands for any greeting or sign-off but the draft's own. */
export const OTHER_FORMULA = "*";

// The `Habit` type, the result of testing a habit on a draft, and a habit's key and opposite. habit-schema.ts describes
// each kind of habit.

import type { z } from "zod";
import type { Edit } from "../../../skills/gate.ts";
import type { habitSchema } from "./habit-schema.ts";
import type { Sentence } from "./outline.ts";
import type { Span } from "./tokens.ts";

/**
 * A recurring edit, as plain data that can be stored and tested on any draft later. A `cut` deletes whole sentences,
 * and a `drop` deletes a phrase. `undone` reverses a habit, so an undone `cut` adds sentences.
 */
export type Habit = z.infer<typeof habitSchema>;

export type HabitOf<Kind extends Habit["kind"]> = Habit & { kind: Kind };

/** The result of testing a habit on a draft that it applies to. */
export interface HabitMatch {
  /** Whether the person made the habit's edit in this draft. */
  followed: boolean;
  /** The number of places in the draft where the habit applies. */
  occurrences: number;
  /** Whether the text around the edit is unchanged. Such an edit is stronger evidence than one within a rewrite. */
  isStandaloneEdit: boolean;
  /** The whole sentences that were deleted or added as part of the habit's edit. */
  sentences: Sentence[];
  /** The character ranges that the habit's edit removed from `AlignedPair.draft` and added to `AlignedPair.final`. */
  removed: Span[];
  added: Span[];
  /** One instance of the edit in this draft, as the text before and after it. */
  edit: Edit;
  /** "sentence" if the habit's phrase is a whole sentence, and "opening" if it begins one. */
  position?: "sentence" | "opening";
}

/** The result for a draft that the habit applies to, but in which the person did not make the edit. */
export function notFollowedMatch(occurrences = 1): HabitMatch {
  return {
    followed: false,
    occurrences,
    isStandaloneEdit: false,
    sentences: [],
    removed: [],
    added: [],
    edit: { before: "", after: "" },
  };
}

/** The result for a draft in which the person made the habit's edit. */
export function followedMatch(details: Partial<HabitMatch>): HabitMatch {
  return { ...notFollowedMatch(), followed: true, ...details };
}

/** Identifies a habit by what it does. Details that vary from run to run, such as a length factor, are left out. */
export function habitKey(habit: Habit): string {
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

/** The habit of making the opposite edit. */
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
      return { kind: habit.kind, from: habit.to, to: ANY_OTHER_PHRASE };
    case "length":
      return { ...habit, direction: habit.direction === "shorter" ? "longer" : "shorter" };
  }
}

/** A wildcard for any greeting or sign-off that differs from the draft's. */
export const ANY_OTHER_PHRASE = "*";

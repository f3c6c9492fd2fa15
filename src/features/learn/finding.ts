import type { Basis, Category, Edit } from "../../skills/gate.ts";
import type { Habit } from "./miner/habit.ts";

export const MIN_OCCURRENCES = 3;
/** A wrong fact costs more than a habit of style, and always goes to a person, so it is raised sooner. */
export const MIN_CORRECTIONS = 2;

/** One finished draft as evidence. Both texts are cleaned, so every difference between them is a real edit. */
export interface Example {
  id: string;
  draft: string;
  final: string;
  /** What the draft was written for, if the app stored it. */
  input?: string;
  comment?: string;
  rating?: number;
  author?: string;
  context?: Record<string, string>;
}

/** A draft as evidence, whether or not it has a final. */
export type AnyDraft = Omit<Example, "final"> & { final?: string };

export function isEdited({ draft, final = draft }: AnyDraft): boolean {
  return draft !== final;
}

/** A repeated edit, with the drafts that show it. The miner and the model both report in this form. */
export interface Finding {
  /** Names the habit, whatever its wording or language, so that it is never raised twice. */
  key: string;
  /** `other_skills` is a rule that they learned, of which this skill's drafts show signs. */
  found_by: "miner" | "model" | "other_skills";
  name: string;
  /** What people do, in a few words. */
  change: string;
  /** Why they are likely to do it. */
  reason: string;
  /** The line for the skill, without list marker or date. */
  rule: string;
  /** The same in other words, for a writer that ignores the first. */
  second_wording?: string;
  category: Category;
  basis: Basis;
  /** How many drafts the habit could have shown in. */
  applies: number;
  /** How many of those show it. */
  followed: number;
  /** The drafts that it could have shown in. */
  occasion_ids: string[];
  /** The drafts that show it. */
  draft_ids: string[];
  /** One passage from each of those drafts: only what this habit changed, without the text around it. */
  edits: (Edit & { draft_id: string })[];
  /** What people said of a few of those drafts, where it rests on that. A low rating may come without words. */
  comments?: { draft_id: string; comment?: string; rating?: number }[];
  /** What code needs to test it on any draft. A model's pattern has none. */
  habit?: Habit;
  /** The keys of the miner's findings that the model reworded or merged into this one. */
  merged_keys?: string[];
  /** Text of the skill that the edits contradict, and what it should say. The proposal changes it and adds no rule. */
  line_edit?: Edit;
}

/** A pattern that was considered and not raised. */
export interface NearMiss extends Pick<Finding, "rule" | "found_by" | "applies" | "followed" | "draft_ids"> {
  reason: string;
}

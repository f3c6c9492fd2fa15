import type { Category, Edit } from "../skills/gate.ts";
import type { Habit } from "./miner/habit.ts";

export const MIN_OCCURRENCES = 3;

/** One finished draft as evidence. Both texts are cleaned, so every difference between them is a real edit. */
export interface Example {
  id: string;
  draft: string;
  final: string;
  comment?: string;
  author?: string;
  context?: Record<string, string>;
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
  category: Category;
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
  /** What code needs to test it on any draft. A model's pattern has none. */
  habit?: Habit;
}

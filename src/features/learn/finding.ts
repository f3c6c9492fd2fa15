import { z } from "zod";
import { basisSchema, categorySchema, editSchema } from "../../skills/gate.ts";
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

/** The API promises only a habit's `kind`. Its other fields are internal to the miner. */
const habitSchema = z.looseObject({ kind: z.string() }) as z.ZodType as z.ZodType<Habit>;

/** A repeated edit, with the drafts that show it. The miner and the model both report in this form. */
export const findingSchema = z.object({
  /** Names the habit, whatever its wording or language, so that it is never raised twice. */
  key: z.string(),
  /** `other_skills` is a rule that they learned, of which this skill's drafts show signs. */
  found_by: z.enum(["miner", "model", "other_skills"]),
  name: z.string(),
  /** What people do, in a few words. */
  change: z.string(),
  /** Why they are likely to do it. */
  reason: z.string(),
  /** The line for the skill, without list marker or date. */
  rule: z.string(),
  /** The same in other words, for a writer that ignores the first. */
  second_wording: z.string().optional(),
  category: categorySchema,
  basis: basisSchema,
  /** How many drafts the habit could have shown in. */
  applies: z.number(),
  /** How many of those show it. */
  followed: z.number(),
  /** The drafts that it could have shown in. */
  occasion_ids: z.array(z.string()),
  /** The drafts that show it. */
  draft_ids: z.array(z.string()),
  /** One passage from each of those drafts: only what this habit changed, without the text around it. */
  edits: z.array(editSchema.extend({ draft_id: z.string() })),
  /** What people said of a few of those drafts, where it rests on that. A low rating may come without words. */
  comments: z
    .array(z.object({ draft_id: z.string(), comment: z.string().optional(), rating: z.number().optional() }))
    .optional(),
  /** What code needs to test it on any draft. A model's pattern has none. */
  habit: habitSchema.optional(),
  /** The keys of the miner's findings that the model reworded or merged into this one. */
  merged_keys: z.array(z.string()).optional(),
  /** Text of the skill that the edits contradict, and what it should say. The proposal changes it and adds no rule. */
  line_edit: editSchema.optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** A pattern that was considered and not raised. */
export const nearMissSchema = findingSchema.pick({
  rule: true,
  found_by: true,
  applies: true,
  followed: true,
  draft_ids: true,
  reason: true,
});
export type NearMiss = z.infer<typeof nearMissSchema>;

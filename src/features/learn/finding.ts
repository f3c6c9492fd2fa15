// The types that an analysis reads (drafts with their finals) and produces (findings and near misses). Findings are
// stored in proposals and job journals, so their property names cannot change.

import { z } from "zod";
import { basisSchema, categorySchema, editSchema } from "../../skills/gate.ts";
import { habitSchema } from "./miner/habit-schema.ts";

/**
 * The number of drafts in which people must correct a fact before the correction is proposed. It is lower than the
 * minimum for a habit, because a wrong fact does more harm and a person always reviews the correction.
 */
export const MIN_CORRECTED_DRAFTS = 2;

/**
 * A draft and its final. Both texts have been cleaned of what mail clients add, so every difference between them is a
 * real edit.
 */
export interface DraftPair {
  id: string;
  draft: string;
  final: string;
  /** The input that the draft responds to, if the app stored it. */
  input?: string;
  comment?: string;
  rating?: number;
  author?: string;
  context?: Record<string, string>;
}

/** Like `DraftPair`, but the draft may have no final. */
export type DraftWithOptionalFinal = Omit<DraftPair, "final"> & { final?: string };

export function isEdited({ draft, final = draft }: DraftWithOptionalFinal): boolean {
  return draft !== final;
}

/** A repeated edit, with the drafts that show it. Both the miner and model analysis produce findings. */
export const findingSchema = z.object({
  key: z
    .string()
    .describe("Identifies the habit regardless of the rule's wording or language, so that it is never proposed twice."),
  found_by: z
    .enum(["miner", "model", "other_skills"])
    .describe(
      "`other_skills` means that other skills learned the rule, and a few of this skill's drafts show the habit too.",
    ),
  name: z.string(),
  change: z.string().describe("What people do, in a few words."),
  reason: z.string().describe("The likely reason why people make this edit."),
  rule: z.string().describe("The line for the skill, without list marker or date."),
  fallback_wording: z
    .string()
    .optional()
    .describe("An alternative wording, which is tried if the model ignores `rule` in a test on past inputs."),
  category: categorySchema,
  basis: basisSchema.describe(
    "What is known about the rule's effect on meaning. The gate uses it to decide whether a person must approve.",
  ),
  applies: z
    .number()
    .describe("How many drafts the habit applies to, such as those that contain the phrase that it replaces."),
  followed: z
    .number()
    .describe("How many of the drafts counted in `applies` people edited in the way that the habit describes."),
  applicable_ids: z.array(z.string()).describe("The ids of the drafts counted in `applies`."),
  draft_ids: z.array(z.string()).describe("The ids of the drafts counted in `followed`."),
  edits: z
    .array(editSchema.extend({ draft_id: z.string() }))
    .describe("The edit in each draft of `draft_ids`, without the text around it."),
  comments: z
    .array(z.object({ draft_id: z.string(), comment: z.string().optional(), rating: z.number().optional() }))
    .optional()
    .describe(
      "If the finding is based on feedback, the feedback on a few of its drafts. A low rating may have no comment.",
    ),
  habit: habitSchema
    .optional()
    .describe("The habit as data that code can test on any draft. Absent if a model found the habit."),
  merged_keys: z
    .array(z.string())
    .optional()
    .describe("The keys of the miner's findings that the model reworded or merged into this one."),
  line_edit: editSchema
    .optional()
    .describe(
      "Skill text that the edits contradict, and its replacement. If set, the proposal edits that text and adds no rule.",
    ),
});
export type Finding = z.infer<typeof findingSchema>;

/** A pattern that was considered but not proposed. */
export const nearMissSchema = findingSchema
  .pick({ rule: true, found_by: true, applies: true, followed: true, draft_ids: true })
  .extend({ reason: z.string().describe("Why the pattern was not proposed.") });
export type NearMiss = z.infer<typeof nearMissSchema>;

export function nearMissOf(pattern: Pick<Finding, "rule"> & Partial<Finding>, reason: string): NearMiss {
  const { rule, found_by = "model", applies = 0, followed = 0, draft_ids = [] } = pattern;
  return { rule, found_by, applies, followed, draft_ids, reason };
}

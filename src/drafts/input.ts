// The request schemas for drafts, finals and feedback.

import { z } from "zod";
import { DAY, timestamp } from "../lib/time.ts";
import {
  limitJsonSize,
  MAX_DRAFTS_PER_REQUEST,
  nonEmptyTextField,
  shortTextField,
  skillNameField,
  textField,
  variablesField,
  versionField,
} from "../platform/config/fields.ts";
import { recordedInputField } from "./conversation.ts";

const MAX_CONTEXT_TAGS = 20;
const MAX_METADATA_BYTES = 16 * 1024;
const MAX_COMMENT_BYTES = 16 * 1024;

export const metadataField = limitJsonSize(z.record(z.string(), z.unknown()), MAX_METADATA_BYTES);

export const contextField = z
  .record(shortTextField, z.union([shortTextField, z.number(), z.boolean()], "must be a short text").transform(String))
  .refine((tags) => Object.keys(tags).length <= MAX_CONTEXT_TAGS, `may hold at most ${MAX_CONTEXT_TAGS} tags`);

/**
 * An integer is accepted, because apps often use their own row numbers as ids. The ids "." and ".." are rejected,
 * because URL normalisation removes them from a path, so such a draft could never be fetched.
 */
export const draftIdField = z
  .union([shortTextField, z.int()], "must be a text of 1 to 200 characters on one line, or a whole number")
  .transform(String)
  .refine((id) => id !== "." && id !== "..", "must not be only dots");

const pastTimeField = z
  .union(
    [z.iso.datetime({ offset: true }), z.iso.date()],
    "must be a date or a time with its zone, such as 2027-01-31T09:00:00Z",
  )
  .transform(Date.parse)
  .refine((ms) => ms >= 0, "must not be before 1970; leave it out if it is not known")
  // One day of tolerance allows for clock skew or a wrong time zone.
  .refine((ms) => ms <= Date.now() + DAY, "must not be in the future")
  .transform((ms) => timestamp(Math.min(ms, Date.now())));

const feedbackFields = {
  feedback_rating: z.int().min(1).max(5).nullish(),
  feedback_comment: textField(MAX_COMMENT_BYTES).nullish(),
};
const optionalFeedback = z.strictObject(feedbackFields);
export type FeedbackInput = z.infer<typeof optionalFeedback>;

export function hasFeedback({ feedback_rating, feedback_comment }: FeedbackInput): boolean {
  return Boolean(feedback_rating || feedback_comment?.trim());
}

export const feedbackInput = optionalFeedback.refine(
  hasFeedback,
  "give a feedback_rating, a feedback_comment, or both",
);

const finalFields = { ...feedbackFields, finalized_at: pastTimeField.nullish() };
const formatField = z.enum(["text", "html"]).nullish();

export const finalInput = z.strictObject({ human_final: textField(), format: formatField, ...finalFields });
export type FinalInput = z.infer<typeof finalInput>;

export const draftInput = z
  .strictObject({
    id: draftIdField.nullish(),
    skill: skillNameField,
    ai_draft: nonEmptyTextField(),
    input: recordedInputField.nullish(),
    variables: limitJsonSize(variablesField).nullish(),
    model: shortTextField.nullish(),
    metadata: metadataField.nullish(),
    version: versionField.nullish(),
    assignment: shortTextField.nullish(),
    author: shortTextField.nullish(),
    context: contextField.nullish(),
    format: formatField,
    human_final: textField().nullish(),
    ...finalFields,
  })
  .refine(({ human_final, finalized_at }) => typeof human_final === "string" || finalized_at == null, {
    path: ["finalized_at"],
    error: "can only be sent with human_final",
  });
export type DraftInput = z.infer<typeof draftInput>;

/** Rejects a batch that has too many drafts. `tooLarge` makes the API respond with status 413. */
export const batchSizeLimit = z.refine<unknown[]>((items) => items.length <= MAX_DRAFTS_PER_REQUEST, {
  error: `may hold at most ${MAX_DRAFTS_PER_REQUEST} drafts; send the rest in another call`,
  params: { tooLarge: true },
});

export const batchInput = z.strictObject({
  drafts: z.array(z.unknown()).min(1).check(batchSizeLimit).pipe(z.array(draftInput)),
});

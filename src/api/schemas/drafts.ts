// The response schemas for drafts.

import { z } from "zod";
import { PROBLEM_CODES } from "../../lib/errors.ts";
import { component, dateTime, page, strings } from "./common.ts";

const context = z
  .record(z.string(), z.string())
  .nullable()
  .describe("Tags, such as the audience, to which a rule can be limited.");
const format = z.enum(["text", "html"]);
const rating = z.int().nullable().describe("From 1 to 5.");

const summaryFields = {
  id: z.string(),
  skill: z.string(),
  version: z.int().nullable().describe("The skill version that the draft was written with, if the app reported it."),
  author: z.string().nullable(),
  context,
  edit_ratio: z
    .number()
    .nullable()
    .describe(
      "The word-level Levenshtein distance between the draft and its final, divided by the longer text's length.",
    ),
  feedback_rating: rating,
  created_at: dateTime,
  finalized_at: dateTime.nullable(),
};

export const DiffSegment = component("DiffSegment", "A piece of a word diff.", {
  op: z.enum(["keep", "remove", "add"]),
  text: z.string(),
});

export const Draft = component("Draft", "What a model wrote, with the person's final text and feedback.", {
  ...summaryFields,
  app: z.string().describe("The name of the key that stored the draft."),
  assignment: z.string().nullable(),
  trial_id: z.string().nullable(),
  input: z
    .string()
    .nullable()
    .describe("The request that the draft answers. If it was a conversation, this is its transcript."),
  messages: z
    .array(z.object({ role: z.string(), content: z.string() }))
    .nullable()
    .describe("The messages, if the input was a conversation."),
  variables: z.record(z.string(), z.string()).nullable().describe("The values of the prompt's placeholders."),
  model: z.string().nullable().describe("The model that wrote the draft."),
  metadata: z.record(z.string(), z.unknown()).nullable().describe("The app's own data, as it was sent."),
  format,
  ai_draft: z.string(),
  human_final: z.string().nullable(),
  diff: z.array(DiffSegment).nullable().describe("The word diff from the draft to the final."),
  edit_ratio_exact: z.boolean().nullable().describe("False if `edit_ratio` is only an upper bound."),
  edit_summary: z
    .string()
    .nullable()
    .describe("A summary of the edit. Only older Whetstone releases wrote one, so it is null on newer drafts."),
  feedback_comment: z.string().nullable(),
  text_dropped_at: dateTime.nullable().describe("When the texts were deleted because of the retention period."),
});

export const GeneratedDraft = component("GeneratedDraft", "A draft that Whetstone wrote and stored.", {
  ...Draft.shape,
  unfilled: strings.describe("The prompt's placeholders that had no value."),
});

export const ChatCompletion = component("ChatCompletion", "A generated draft in OpenAI's format.", {
  id: z.string().describe("The draft's id."),
  object: z.literal("chat.completion"),
  created: z.int(),
  model: z.string().describe("The skill's name."),
  choices: z.array(
    z.object({
      index: z.int(),
      message: z.object({ role: z.literal("assistant"), content: z.string(), refusal: z.null() }),
      logprobs: z.null(),
      finish_reason: z.enum(["stop", "length"]),
    }),
  ),
  usage: z.object({
    prompt_tokens: z.int(),
    completion_tokens: z.int(),
    total_tokens: z.int(),
    prompt_tokens_details: z.object({ cached_tokens: z.int() }),
  }),
  unfilled: GeneratedDraft.shape.unfilled,
});

export const ChatError = component("ChatError", "An error in OpenAI's format.", {
  error: z.object({
    message: z.string(),
    type: z.string(),
    param: z.string().nullable().describe("The first invalid field."),
    code: z.enum(PROBLEM_CODES),
  }),
});

export const DraftSummary = component("DraftSummary", "A draft in a list.", { ...summaryFields, preview: z.string() });
export const DraftSummaryPage = page(DraftSummary);

export const DraftReceipt = component("DraftReceipt", "Confirms that a draft is stored.", {
  id: z.string(),
  created: z.boolean().describe("False if the draft was already stored."),
});
export const DraftReceipts = component("DraftReceipts", "One receipt for each draft of a batch.", {
  items: z.array(DraftReceipt),
});

/** A prefix of the text's SHA-256, unless the field's description says otherwise. */
const hash = z.string().nullable();

export const Fingerprint = component("Fingerprint", "A draft with hashes in place of its texts.", {
  id: z.string(),
  skill: z.string(),
  author: z.string().nullable(),
  context,
  format,
  input: hash,
  ai_draft: hash.describe("Null once the texts have been deleted because of the retention period."),
  human_final: hash,
  sent_final_hash: hash.describe(
    "The full SHA-256 of the final and feedback that came in the same request as the draft.",
  ),
  feedback_rating: rating,
  feedback_comment: hash,
  finalized_at: dateTime.nullable().describe("Null if the final was sent without a date."),
});
export const FingerprintPage = page(Fingerprint);

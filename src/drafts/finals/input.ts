// The request schema for a final that is sent without its draft's id.

import { z } from "zod";
import { nonEmptyTextField, shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { contextField, draftIdField, finalInput } from "../input.ts";

/** Treats an empty string as null, because help desks' webhook templates send one for a missing value. */
const optionalShortText = z
  .union([z.literal("").transform(() => null), shortTextField], "must be a short text on one line")
  .nullish();

export const finalWithoutIdInput = z.strictObject({
  human_final: nonEmptyTextField(),
  skill: skillNameField.nullish(),
  author: optionalShortText,
  format: finalInput.shape.format,
  context: contextField.nullish(),
  finalized_at: finalInput.shape.finalized_at,
  message_id: draftIdField
    .nullish()
    .describe("The sender's own id for the message. It distinguishes a new message with the same text from a retry."),
});
export type FinalWithoutIdInput = z.infer<typeof finalWithoutIdInput>;

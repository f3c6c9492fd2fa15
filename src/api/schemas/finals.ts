// The response schemas for finals that are sent without a draft's id, and for the mail addresses that receive them.

import { z } from "zod";
import { component, dateTime, page } from "./common.ts";

export const FinalReceipt = component("FinalReceipt", "Says which draft a final was paired with.", {
  draft_id: z.string().nullable().describe("Null if no draft matches, or if the match is ambiguous."),
});

export const UnmatchedFinal = component("UnmatchedFinal", "A final that matched no draft.", {
  id: z.string(),
  skill: z.string().nullable(),
  author: z.string().nullable(),
  format: z.enum(["text", "html"]).nullable(),
  received_at: dateTime,
  preview: z.string(),
});
export const UnmatchedFinalPage = page(UnmatchedFinal);

export const MailAddress = component("MailAddress", "A secret address that receives copies of sent mail as finals.", {
  id: z.string(),
  mailbox: z.string().describe("The address without its secret."),
  app: z.string().nullable().describe("The app whose drafts the mail is matched with, or null for any."),
  skill: z.string().nullable().describe("The skill whose drafts the mail is matched with, or null for any."),
  created_at: dateTime,
  revoked_at: dateTime.nullable(),
});
export const MailAddressPage = page(MailAddress);

export const NewMailAddress = component("NewMailAddress", "A mail address with its secret.", {
  ...MailAddress.shape,
  address: z.string().describe("The full address, with its secret. It is shown only once."),
});

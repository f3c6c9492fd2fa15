// The routes that serve prompts, and that generate, store, list and delete drafts with their finals and feedback.

import { z } from "zod";
import { captureDrafts } from "../../drafts/capture.ts";
import { saveFeedback, saveFinal } from "../../drafts/final.ts";
import { generateDraft, generateInput } from "../../drafts/generate.ts";
import { batchInput, contextField, draftInput, feedbackInput, finalInput } from "../../drafts/input.ts";
import { changeOwnDraft, ownerOf, requireAllowedSkills } from "../../drafts/ownership.ts";
import { listDrafts, requireDraftRow, toDraftView } from "../../drafts/read.ts";
import { correctDrafts, correctionsInput, fingerprintsInput, listFingerprints } from "../../drafts/reimport.ts";
import { servePrompt } from "../../drafts/serve.ts";
import { deleteDraft } from "../../features/privacy/erasure.ts";
import { requireSkillAccess } from "../../platform/auth/caller.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { chatErrorResponse, chatInput, completeChat } from "../chat-completions.ts";
import { route } from "../route.ts";
import { labelOrVersionQuery } from "./releases.ts";

/** Accepts `{drafts}` or a bare array. */
const batchBody = z.preprocess(
  (body: { drafts: z.input<typeof draftInput>[] }) => (Array.isArray(body) ? { drafts: body } : body),
  batchInput,
);

export const draftRoutes = [
  route({
    method: "GET",
    path: "/skills/:name/prompt",
    summary: "Get the skill's prompt, ready to send to a model",
    allowsAppKeys: true,
    query: z.object({ author: shortTextField.optional(), context: contextField.optional(), ...labelOrVersionQuery }),
    response: "Prompt",
    handle: ({ services, caller, params, query }) => servePrompt(services, params.name, { ...query, app: caller.name }),
  }),
  route({
    method: "POST",
    path: "/skills/:name/generate",
    summary: "Write a draft with the skill and store it",
    allowsAppKeys: true,
    status: 201,
    body: generateInput,
    response: "GeneratedDraft",
    handle: ({ services, caller, params, body }) => generateDraft(services, params.name, body, ownerOf(caller)),
  }),
  route({
    method: "POST",
    path: "/chat/completions",
    summary: "Write and store a draft through OpenAI's Chat Completions format, with the skill's name as `model`",
    allowsAppKeys: true,
    body: chatInput,
    response: "ChatCompletion",
    responseMediaType: "text/event-stream",
    errorFormat: { schema: "ChatError", respond: chatErrorResponse },
    handle: ({ services, caller, body }) => {
      requireSkillAccess(caller, body.model);
      return completeChat(services, body, ownerOf(caller));
    },
  }),
  route({
    method: "POST",
    path: "/drafts",
    summary: "Store a draft, with its final if there is one",
    allowsAppKeys: true,
    status: 201,
    body: draftInput,
    response: "DraftReceipt",
    handle: async ({ services, caller, body }) => {
      const drafts = await requireAllowedSkills(services, caller, [body]);
      const [receipt] = await captureDrafts(services, drafts, { app: caller.name, owner: ownerOf(caller) });
      return receipt as NonNullable<typeof receipt>;
    },
  }),
  route({
    method: "POST",
    path: "/drafts/batch",
    summary: "Store up to 1,000 drafts atomically",
    allowsAppKeys: true,
    status: 201,
    body: batchBody,
    response: "DraftReceipts",
    handle: async ({ services, caller, body }) => {
      const drafts = await requireAllowedSkills(services, caller, body.drafts);
      return { items: await captureDrafts(services, drafts, { app: caller.name, owner: ownerOf(caller) }) };
    },
  }),
  route({
    method: "POST",
    path: "/drafts/:id/final",
    summary: "Store the person's final text for a draft",
    allowsAppKeys: true,
    body: finalInput,
    response: "Draft",
    handle: async ({ services, caller, params, body }) =>
      changeOwnDraft(services, caller, params.id, body, (draft) => saveFinal(services, draft, body)),
  }),
  route({
    method: "POST",
    path: "/drafts/:id/feedback",
    summary: "Store a rating or a comment on a draft, with or without a final",
    allowsAppKeys: true,
    body: feedbackInput,
    response: "Draft",
    handle: async ({ services, caller, params, body }) =>
      changeOwnDraft(services, caller, params.id, body, (draft) => saveFeedback(services, draft, body)),
  }),
  route({
    method: "POST",
    path: "/drafts/fingerprints",
    summary: "Get hashes of stored drafts, so that an import can recognise rows that it has already stored",
    body: fingerprintsInput,
    response: "FingerprintPage",
    handle: ({ services, caller, body }) => listFingerprints(services, body, caller.name),
  }),
  route({
    method: "PATCH",
    path: "/drafts",
    summary: "Correct fields of up to 1,000 stored drafts",
    body: correctionsInput,
    handle: ({ services, body }) => correctDrafts(services, body.drafts),
  }),
  route({
    method: "GET",
    path: "/drafts",
    summary: "List drafts",
    query: pageQuery.extend({
      skill: skillNameField.optional(),
      author: shortTextField.optional(),
      finalized: z.stringbool().optional(),
    }),
    response: "DraftSummaryPage",
    handle: ({ services, query }) => listDrafts(services, query),
  }),
  route({
    method: "GET",
    path: "/drafts/:id",
    summary: "Get a draft with its final and word diff",
    response: "Draft",
    handle: async ({ services, params }) => toDraftView(await requireDraftRow(services, params.id)),
  }),
  route({
    method: "DELETE",
    path: "/drafts/:id",
    summary: "Delete a draft, and what was derived from it",
    handle: ({ services, params }) => deleteDraft(services, params.id),
  }),
];

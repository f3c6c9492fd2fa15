import { z } from "zod";
import { filledTextField, labelField, maxTokensField, variablesField } from "../fields.ts";
import { DEFAULT_REPLY_TOKENS } from "../limits.ts";
import { prepareCall, sendCall } from "../model/gateway.ts";
import { unwrap } from "../model/request.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { findFiles, withFiles } from "../skills/files.ts";
import { modelsOf } from "../skills/settings.ts";
import { randomId } from "../text/hash.ts";
import { fillPlaceholders } from "../text/placeholders.ts";
import { captureDrafts } from "./capture.ts";
import { contextField, draftIdField } from "./input.ts";
import { ADMIN_OWNER, mayUse } from "./ownership.ts";
import { type DraftView, findDraftRow, requireDraftRow, viewOf } from "./read.ts";
import { servePrompt } from "./serve.ts";

export const generateInput = z.strictObject({
  id: draftIdField.nullish(),
  input: filledTextField(),
  variables: variablesField.nullish(),
  author: labelField.nullish(),
  context: contextField.nullish(),
  max_tokens: maxTokensField.nullish(),
});

/** Writes a draft with the skill and stores it. A retry with the same id gets the stored draft and costs nothing. */
export async function generateDraft(
  services: Services,
  skill: string,
  request: z.infer<typeof generateInput>,
  owner: string = ADMIN_OWNER,
): Promise<DraftView & { unfilled: string[] }> {
  const { input, author, context } = request;
  const { prompt, assignment } = await servePrompt(services, skill, { author, context });
  const { text, unfilled } = fillPlaceholders(prompt, request.variables ?? {});

  const earlier = request.id ? await findDraftRow(services, request.id) : undefined;
  if (earlier && (earlier.skill !== skill || earlier.input !== input || !mayUse(owner, earlier))) {
    throw new Problem(409, `id: "${earlier.id}" belongs to another draft. Give this one an id of its own.`);
  }
  if (earlier) return { ...viewOf(earlier), unfilled };

  const [models, files] = await Promise.all([modelsOf(services, skill), findFiles(services.db, skill)]);
  const call = prepareCall<string>(services.env, {
    purpose: "generate",
    model: models.write,
    system: [{ text: withFiles(text, files), cache: true }],
    user: input,
    maxTokens: request.max_tokens ?? DEFAULT_REPLY_TOKENS,
  });
  const ai_draft = unwrap(await sendCall(services, call, { pool: "generate", skill, job_id: null }));
  const id = request.id ?? randomId("draft");
  await captureDrafts(services, [{ id, skill, ai_draft, input, assignment, author, context }], { owner });
  return { ...viewOf(await requireDraftRow(services, id)), unfilled };
}

import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { randomId, sha256 } from "../lib/text/hash.ts";
import { fillPlaceholders } from "../lib/text/placeholders.ts";
import type { Services } from "../platform/config/env.ts";
import { filledTextField, labelField, maxTokensField, variablesField } from "../platform/config/fields.ts";
import { DEFAULT_REPLY_TOKENS } from "../platform/config/limits.ts";
import { objectNamed } from "../platform/jobs/jobs.ts";
import { findFiles, withFiles } from "../skills/files.ts";
import { modelsOf } from "../skills/settings.ts";
import { contextField, draftIdField } from "./input.ts";
import { ADMIN_OWNER } from "./ownership.ts";
import { type DraftView, requireDraftRow, viewOf } from "./read.ts";
import { servePrompt } from "./serve.ts";
import type { WriterApi } from "./writer.ts";

/** The objects that share the writing. One id always goes to the same one. */
const WRITERS = 8;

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

  const [models, files] = await Promise.all([modelsOf(services, skill), findFiles(services.db, skill)]);
  const id = request.id ?? randomId("draft");
  const writer = Number.parseInt((await sha256(id)).slice(0, 4), 16) % WRITERS;
  const problem = await objectNamed<WriterApi>(services.env, `writer:${writer}`).writeDraft({
    draft: { id, skill, input, assignment, author, context },
    owner,
    request: {
      purpose: "generate",
      model: models.write,
      system: [{ text: withFiles(text, files), cache: true }],
      user: input,
      maxTokens: request.max_tokens ?? DEFAULT_REPLY_TOKENS,
      isHardLimit: Boolean(request.max_tokens),
    },
  });
  if (problem) throw new Problem(problem.status, problem.message);
  return { ...viewOf(await requireDraftRow(services, id)), unfilled };
}

// The third stage of a task: have a model write the result.

import { z } from "zod";
import { captureDrafts } from "../../drafts/capture.ts";
import { servePrompt } from "../../drafts/serve.ts";
import { describeUnmetDependencies, findUnmetDependencies } from "../../evals/dependencies.ts";
import { Problem } from "../../lib/errors.ts";
import { stableId } from "../../lib/text/hash.ts";
import { fillPlaceholders } from "../../lib/text/placeholders.ts";
import type { Services } from "../../platform/config/env.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { retryableStep } from "../../platform/jobs/job.ts";
import { ModelError } from "../../platform/llm/request.ts";
import { readAttachedFiles, withAttachedFiles } from "../../skills/files.ts";
import { findRunningTrial } from "../../skills/trial-state.ts";
import { allUserText, describeBackground, describeSeed, type TaskBackground } from "./background.ts";
import type { TaskInput } from "./job.ts";
import type { StoredSeed } from "./seed.ts";

/**
 * The prompt of the task's skill, built in the same way as the generate route builds it. It is stored in the journal,
 * so its field names must not change.
 */
export interface SkillPrompt {
  skill: string;
  text: string;
  /** The text plus the skill's files: the system prompt of the model that writes the result. */
  system: string;
  version: number;
  assignment: string;
  /** The trial that was running when the prompt was served. */
  trial_id: string | null;
  /** Files, tools or variables that the skill needs and does not have. */
  warnings: string[];
}

export async function readSkillPrompt(
  services: Services,
  skill: string,
  { variables, author, context }: TaskInput,
): Promise<SkillPrompt> {
  const [{ prompt, version, assignment }, files, trial] = await Promise.all([
    servePrompt(services, skill, { author, context }),
    readAttachedFiles(services.db, skill),
    findRunningTrial(services, skill),
  ]);
  const { text, unfilled } = fillPlaceholders(prompt, variables ?? {});
  const system = withAttachedFiles(text, files).trim();
  const paths = files.map(({ path }) => path);
  const warnings = describeUnmetDependencies(findUnmetDependencies(prompt, paths));
  if (unfilled.length > 0) warnings.push(`These placeholders have no value in variables: ${unfilled.join(", ")}.`);
  return { skill, text, system, version, assignment, trial_id: trial?.id ?? null, warnings };
}

/**
 * Reloads the skill, since a new version may have gone live during the interview or an outage. While the same trial is
 * running, the task keeps its original arm: the seed contains that arm's rules, which must not leak into a draft that
 * counts for the other arm.
 */
async function refreshSkillPrompt(services: Services, original: SkillPrompt, input: TaskInput): Promise<SkillPrompt> {
  const latest = await readSkillPrompt(services, input.skill ?? original.skill, input);
  return original.trial_id !== null && original.trial_id === latest.trial_id ? original : latest;
}

const DEFAULT_MAX_TOKENS = 8000;

const EXECUTE_INSTRUCTION = `Do what the request asks, using the answers from any interview. The history holds earlier tasks that this request builds on.
The seed is a specification made from the request, the interview and the history. Meet its constraints and criteria.
Where the seed differs from the person's own words, follow the person's words. Invent no facts. Reply with the finished
text alone, in the language that the request asks for, or else in the language that the request is written in.`;

export const executionResultSchema = z.object({
  result: z.string(),
  draft_id: z.string().nullable().describe("The draft that stores the result, if the task names a skill."),
  skill_version: z.int().nullable().describe("The skill version that wrote the result."),
  warnings: z.array(z.string()),
});
export type ExecutionResult = z.infer<typeof executionResultSchema>;

export interface ExecuteOptions {
  model: string;
  input: TaskInput;
  background: TaskBackground;
  seed: StoredSeed;
  /** The skill's prompt that was loaded for the interview and the seed. Null if the task names no skill. */
  skillPrompt: SkillPrompt | null;
}

function rethrowWithTruncationAdvice(error: unknown): never {
  // The kind "cut" means that the reply was truncated.
  if (!(error instanceof ModelError && error.kind === "cut")) throw error;
  throw new Problem(
    "model_failed",
    `${error.message} Resume the job to retry with a higher token limit, or send a follow-up that asks for less.`,
  );
}

/**
 * Generates the result. If the task names a skill, the result is also stored as a draft, so that Whetstone can learn
 * from the user's final.
 */
export async function executeTask(
  job: Job,
  { model, input, background, seed, skillPrompt }: ExecuteOptions,
): Promise<ExecutionResult> {
  const maxTokens = input.max_tokens ?? DEFAULT_MAX_TOKENS;
  // `served` is the skill's prompt that the result was written with. The field name is stored in the journal.
  const { result, served } = await retryableStep(job, "execute", async (key) => {
    const served = skillPrompt && (await job.step(`${key}:skill`, () => refreshSkillPrompt(job, skillPrompt, input)));
    const user = `${describeBackground(background, { seed: describeSeed(seed) })}\n${EXECUTE_INSTRUCTION}`;
    const result = await job.ask(key, { purpose: "execute", model, system: served?.system, user, maxTokens });
    return { result, served };
  }).catch(rethrowWithTruncationAdvice);
  if (!served) return { result, draft_id: null, skill_version: null, warnings: [] };

  const { version, assignment, warnings } = served;
  const skill = job.skill ?? served.skill;
  const { author, context } = input;
  const id = await stableId("draft", job.id);
  const draft = { id, skill, ai_draft: result, input: allUserText(background), version, assignment, author, context };
  await job.step("draft", () => captureDrafts(job, [draft]));
  return { result, draft_id: id, skill_version: version, warnings };
}

// The options of a request to start an eval.

import { z } from "zod";
import { agentOptions } from "../../evals/agent.ts";
import { casesInputSchema } from "../../evals/cases.ts";
import { checklistInputSchema } from "../../evals/checklist.ts";
import { shortTextField, skillTextField, versionField } from "../../platform/config/fields.ts";
import { attachedFilesField } from "../../skills/attached-file.ts";

export const DEFAULT_EVAL_BUDGET_USD = 5;

/** Selects a text of the skill: a stored `version` or unsaved `content`. The default is the live version. */
const textFields = {
  version: versionField.nullish(),
  content: skillTextField.nullish().describe("A skill text to score without storing it as a version."),
  files: attachedFilesField.nullish().describe("Files to send to the model instead of the skill's attached files."),
  folder_digest: shortTextField.nullish().describe("With an agent: a hash of the other files in the skill's folder."),
};
const hasOneTextSource = ({ version, content }: { version?: unknown; content?: unknown }): boolean =>
  !(version && content);
const ONE_TEXT_SOURCE_ERROR = "send version or content, not both";

const skillTextOptions = z.strictObject(textFields).refine(hasOneTextSource, ONE_TEXT_SOURCE_ERROR);
export type SkillTextOptions = z.output<typeof skillTextOptions>;

export const evalOptions = z
  .strictObject({
    ...textFields,
    against: skillTextOptions.nullish().describe("Another text of the skill to compare with, case by case."),
    without_skill: z.boolean().nullish().describe("Also compare with no skill at all."),
    checklist: checklistInputSchema.nullish(),
    cases: casesInputSchema.nullish(),
    min_score: z.number().min(0).max(1).nullish(),
    repeats: z.int().min(1).max(20).nullish().describe("Runs per case. By default, as many as a comparison needs."),
    cache: z.boolean().nullish().describe("Set to false to run every case again instead of reusing results."),
    budget_usd: z.number().positive().nullish(),
    // `execute` is the model that runs the skill. It defaults to the model for the `write` role.
    models: z.strictObject({ execute: shortTextField, judge: shortTextField }).partial().nullish(),
    agent: agentOptions.nullish(),
    max_runs: z
      .int()
      .min(1)
      .nullish()
      .describe("With an agent: the maximum number of times that it may run the skill."),
    file_digests: z
      .record(z.string(), shortTextField)
      .nullish()
      .describe("With an agent: a hash of each file that a case lists, by path."),
  })
  .refine(hasOneTextSource, ONE_TEXT_SOURCE_ERROR);
export type EvalOptions = z.output<typeof evalOptions>;

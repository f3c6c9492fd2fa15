import { z } from "zod";
import { contextField } from "../../drafts/input.ts";
import {
  filledTextField,
  labelField,
  maxTokensField,
  skillNameField,
  variablesField,
} from "../../platform/config/fields.ts";

export const DEFAULT_BUDGET_USD = 2;
const MAX_JUDGES = 7;
const MAX_ANSWER_BYTES = 64 * 1024;

export const taskInput = z.strictObject({
  request: filledTextField(),
  skill: skillNameField.nullish(),
  /** The id of the task that this one follows up. */
  follows: labelField.nullish(),
  max_interview_rounds: z.int().min(0).max(10).nullish(),
  /** How many judges, or the model of each. */
  judges: z
    .union(
      [z.int().min(1).max(MAX_JUDGES), z.array(labelField).min(1).max(MAX_JUDGES)],
      `must be a number from 1 to ${MAX_JUDGES}, or a list of that many models`,
    )
    .nullish(),
  budget_usd: z.number().positive().nullish(),
  max_tokens: maxTokensField.nullish(),
  variables: variablesField.nullish(),
  author: labelField.nullish(),
  context: contextField.nullish(),
  /** Sending the same request with the same key again gives the same task. */
  idempotency_key: labelField.nullish(),
});
export type TaskInput = z.output<typeof taskInput>;

export const answerInput = z
  .strictObject({
    answer: filledTextField(MAX_ANSWER_BYTES).nullish(),
    /** Ends the interview, however unclear the task still is. */
    go_on: z.boolean().nullish(),
    /** The round that is answered, so that a late answer is not taken for one to newer questions. */
    round: z.int().min(1).nullish(),
  })
  .refine(({ answer, go_on }) => answer || go_on, { path: ["answer"], error: "is required, unless go_on is true" });
export type AnswerInput = z.output<typeof answerInput>;

// The response schemas for evals.

import { z } from "zod";
import { checkResultSchema, executionSchema } from "../../evals/execution.ts";
import { scoreEntrySchema } from "../../features/eval/eval.ts";
import { component, orNull, page, strings } from "./common.ts";
import { Job } from "./jobs.ts";

export const EvalJob = component("EvalJob", "An eval job that has just started.", {
  ...Job.shape,
  warnings: strings.describe(
    "Warnings about files or tools that the eval cannot provide, and about unfilled placeholders.",
  ),
});

export const EvalSample = component("EvalSample", "One run of a case in an eval.", {
  variant: z
    .enum(["candidate", "against", "without_skill"])
    .describe("What was run: the skill being evaluated, the text that it is compared against, or no skill at all."),
  case_id: z.string(),
  repeat: z.int().describe("Which repetition of the case this is, starting at 1."),
  is_cached: z.boolean(),
  score: z.number().nullable(),
  failure: z.string().nullable().describe("Why there is no score."),
  cost_usd: z.number(),
  input: z.string().nullable().describe("The start of the case's input."),
  results: z.array(checkResultSchema.extend({ guard: z.boolean(), question: z.string().optional() })),
  // What the run produced: its output and, for an agent, its tool calls and files.
  execution: orNull(executionSchema),
});
export const EvalSamplePage = page(EvalSample);

export const Score = component("Score", "The score of a finished eval.", scoreEntrySchema.shape);
export const ScorePage = page(Score);

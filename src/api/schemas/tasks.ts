import { z } from "zod";
import { component, orNull, page, strings, timestamp } from "./common.ts";
import { Check } from "./evals.ts";

const verdict = z.enum(["met", "short", "unscored", "conversation"]);
const score = z.number().nullable().describe("The weighted share of criteria met. Null until all have a result.");

export const InterviewTurn = component("InterviewTurn", "One round of a task's interview.", {
  clarity: z.object({ goal: z.number(), constraints: z.number(), criteria: z.number() }).describe("Each from 0 to 1."),
  ambiguity: z.number(),
  questions: strings,
  answer: z.string().nullable(),
});

export const Seed = component("Seed", "The specification that a task's interview produced.", {
  goal: z.string(),
  constraints: strings,
  acceptance_criteria: z.array(Check.extend({ advice: z.string().optional() })),
  assumptions: strings,
  ambiguity: z.number().describe("At the end of the interview."),
  interview_id: z.string().describe("The task's id."),
  original_request: z.string(),
});

export const CriterionResult = component("CriterionResult", "Whether a task's result meets one criterion.", {
  id: z.string(),
  question: z.string(),
  result: z.enum(["PASS", "FAIL"]).nullable().describe("Null if the judges have not decided."),
  reason: z.string().nullable(),
  checked_by: z.enum(["code", "model"]),
  votes: z.object({ pass: z.int(), fail: z.int(), missing: z.int() }).optional(),
});

export const TaskReport = component("TaskReport", "A task's result and its evaluation.", {
  result: z.string(),
  verdict,
  score,
  criteria: z.array(CriterionResult),
  summary: z.string().nullable(),
  could_add: strings.describe("What a follow-up could add, if the result falls short."),
  assumptions: strings,
  draft_id: z.string().nullable().describe("The draft that stores the result, if the task names a skill."),
  skill_version: z.int().nullable().describe("The skill version that wrote the result."),
  warnings: strings,
});

const taskFields = {
  id: z.string(),
  status: z.enum(["working", "needs_answer", "done", "failed"]),
  skill: z.string().nullable(),
  follows: z.string().nullable().describe("The id of the task that this one follows up."),
  adopted_as: z.string().nullable().describe("The skill that was made from this task."),
  questions: strings.describe("The questions that are waiting for an answer."),
  round: z.int().nullable().describe("The interview round of `questions`."),
  error: z.string().nullable(),
  cost_usd: z.number(),
  budget_usd: z.number().nullable(),
  created_at: timestamp,
  updated_at: timestamp,
};

export const Task = component("Task", "A request in plain words, and its progress towards a checked result.", {
  ...taskFields,
  request: z.string(),
  interview: z.array(InterviewTurn),
  seed: orNull(Seed),
  report: orNull(TaskReport),
});

export const TaskSummary = component("TaskSummary", "A task in a list.", {
  ...taskFields,
  excerpt: z.string().describe("The start of the request."),
  verdict: verdict.nullable(),
  score,
});
export const TaskSummaryPage = page(TaskSummary);

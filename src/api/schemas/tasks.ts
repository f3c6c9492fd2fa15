// The response schemas for tasks.

import { z } from "zod";
import { checklistItemSchema } from "../../evals/checklist.ts";
import { taskReportSchema } from "../../features/tasks/report.ts";
import { component, dateTime, orNull, page, strings } from "./common.ts";

export const InterviewRound = component("InterviewRound", "One round of a task's interview.", {
  clarity: z
    .object({ goal: z.number(), constraints: z.number(), criteria: z.number() })
    .describe("How clear each part of the request is, from 0 to 1."),
  ambiguity: z.number().describe("1 minus the weighted mean of the `clarity` scores."),
  questions: strings,
  answer: z.string().nullable(),
});

export const Seed = component("Seed", "The specification that a task's interview produced.", {
  goal: z.string(),
  constraints: strings,
  acceptance_criteria: z.array(
    checklistItemSchema.extend({
      advice: z.string().optional().describe("What the user could add if the result fails this criterion."),
    }),
  ),
  assumptions: strings.describe("What the model assumed where the request and the answers were unclear."),
  ambiguity: z.number().describe("How ambiguous the request still was at the end of the interview, from 0 to 1."),
  interview_id: z.string().describe("The task's id."),
  original_request: z.string(),
});

const taskFields = {
  id: z.string(),
  status: z.enum(["working", "needs_answer", "done", "failed"]),
  skill: z.string().nullable(),
  follows: z.string().nullable().describe("If this task is a follow-up, the id of the earlier task."),
  adopted_as: z.string().nullable().describe("The name of the skill that was created from this task, if any."),
  questions: strings.describe("The questions that are waiting for an answer."),
  round: z.int().nullable().describe("The interview round in which `questions` were asked."),
  error: z.string().nullable(),
  cost_usd: z.number(),
  budget_usd: z.number().nullable(),
  created_at: dateTime,
  updated_at: dateTime,
};

export const Task = component("Task", "A request in plain words, and its progress towards a checked result.", {
  ...taskFields,
  request: z.string(),
  interview: z.array(InterviewRound),
  seed: orNull(Seed),
  report: orNull(taskReportSchema),
});

export const TaskSummary = component("TaskSummary", "A task in a list.", {
  ...taskFields,
  excerpt: z.string().describe("The start of the request."),
  verdict: taskReportSchema.shape.verdict.nullable(),
  score: taskReportSchema.shape.score,
});
export const TaskSummaryPage = page(TaskSummary);

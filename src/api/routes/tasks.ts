// The routes for tasks, and for generating a checklist and cases from a task's seed or from a skill's text. The API
// calls the latter "adopt".

import { z } from "zod";
import { adoptInput, adoptOptions, adoptTask, startEvalSuiteGeneration } from "../../features/tasks/adopt/job.ts";
import { answerInput, answerTask, startTask, taskInput } from "../../features/tasks/job.ts";
import { awaitTask, listTasks, TASK_STATUSES } from "../../features/tasks/store.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { route } from "../route.ts";
import { waitQuery } from "./jobs.ts";

export const taskRoutes = [
  route({
    method: "POST",
    path: "/tasks",
    summary: "Start a task from a request, or a follow-up to an earlier task",
    status: 202,
    body: taskInput,
    response: "Task",
    handle: ({ services, body }) => startTask(services, body),
  }),
  route({
    method: "GET",
    path: "/tasks",
    summary: "List tasks",
    query: pageQuery.extend({
      skill: skillNameField.optional(),
      // Selects the follow-ups of the task with this id.
      follows: shortTextField.optional(),
      status: z.enum(TASK_STATUSES).optional(),
    }),
    response: "TaskSummaryPage",
    handle: ({ services, query }) => listTasks(services, query),
  }),
  route({
    method: "GET",
    path: "/tasks/:id",
    summary: "Get a task, waiting up to `wait` seconds for it to end or to need an answer",
    query: waitQuery,
    response: "Task",
    handle: ({ services, params, query }) => awaitTask(services, params.id, query.wait),
  }),
  route({
    method: "POST",
    path: "/tasks/:id/answers",
    summary: "Answer a task's questions",
    status: 202,
    body: answerInput,
    response: "Task",
    handle: ({ services, params, body }) => answerTask(services, params.id, body),
  }),
  route({
    method: "POST",
    path: "/tasks/:id/adopt",
    summary: "Turn a task's seed into a skill with a checklist and cases",
    status: 202,
    body: adoptInput,
    response: "Job",
    handle: ({ services, caller, params, body }) => adoptTask(services, params.id, body, caller.name),
  }),
  route({
    method: "POST",
    path: "/skills/:name/adopt",
    summary: "Draft a checklist and cases from a skill's own text",
    status: 202,
    body: adoptOptions,
    response: "Job",
    handle: ({ services, caller, params, body }) => startEvalSuiteGeneration(services, params.name, body, caller.name),
  }),
];

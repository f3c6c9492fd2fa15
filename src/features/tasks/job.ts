// The task job, which turns a request in plain words into a checked result, and the functions that start a task and
// answer its questions.

import { eq } from "drizzle-orm";
import { z } from "zod";
import { contextField } from "../../drafts/input.ts";
import { Problem } from "../../lib/errors.ts";
import { randomId, stableId } from "../../lib/text/hash.ts";
import type { Services } from "../../platform/config/env.ts";
import {
  maxTokensField,
  nonEmptyTextField,
  shortTextField,
  skillNameField,
  variablesField,
} from "../../platform/config/fields.ts";
import { jobs, tasks } from "../../platform/db/schema/jobs.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { defineJob } from "../../platform/jobs/job.ts";
import { answerJob, startJob } from "../../platform/jobs/jobs.ts";
import { findModel } from "../../platform/llm/catalog.ts";
import { modelsForSkill } from "../../skills/settings.ts";
import { requireLiveVersion } from "../../skills/versions.ts";
import { describeBackground } from "./background.ts";
import { executeTask, readSkillPrompt } from "./execute.ts";
import { answerStepKey, runInterview } from "./interview.ts";
import { localizedTextsFor } from "./messages.ts";
import {
  buildReport,
  conversationReport,
  criteriaAsChecks,
  runJudges,
  type TaskReport,
  taskReportSchema,
} from "./report.ts";
import { writeSeed } from "./seed.ts";
import { findEarlierTasks, findTask, saveSeed, type Task } from "./store.ts";

export const DEFAULT_TASK_BUDGET_USD = 2;
const MAX_JUDGES = 7;
const MAX_ANSWER_BYTES = 64 * 1024;

export const taskInput = z.strictObject({
  request: nonEmptyTextField(),
  skill: skillNameField.nullish(),
  /** The id of the task that this one follows up. */
  follows: shortTextField.nullish(),
  max_interview_rounds: z.int().min(0).max(10).nullish(),
  /** The number of judges, or a list with each judge's model. */
  judges: z
    .union(
      [z.int().min(1).max(MAX_JUDGES), z.array(shortTextField).min(1).max(MAX_JUDGES)],
      `must be a number from 1 to ${MAX_JUDGES}, or a list of that many models`,
    )
    .nullish(),
  budget_usd: z.number().positive().nullish(),
  max_tokens: maxTokensField.nullish(),
  variables: variablesField.nullish(),
  author: shortTextField.nullish(),
  context: contextField.nullish(),
  /** Repeating a request with the same key returns the same task. */
  idempotency_key: shortTextField.nullish(),
});
export type TaskInput = z.output<typeof taskInput>;

export const answerInput = z
  .strictObject({
    answer: nonEmptyTextField(MAX_ANSWER_BYTES).nullish(),
    /** End the interview, even if the task is still unclear. */
    go_on: z.boolean().nullish(),
    /** The round being answered, so that a late answer is not applied to newer questions. */
    round: z.int().min(1).nullish(),
  })
  .refine(({ answer, go_on }) => answer || go_on, { path: ["answer"], error: "is required, unless go_on is true" });
export type AnswerInput = z.output<typeof answerInput>;

export const taskJob = defineJob({
  kind: "task",
  title: "Task",
  input: taskInput,
  result: taskReportSchema,
  needsModel: true,
  personalData: {
    holds: ["request"],
    deleteRows: (db, id) => [
      db.update(tasks).set({ follows: null }).where(eq(tasks.follows, id)),
      db.delete(tasks).where(eq(tasks.id, id)),
    ],
  },
  outcome: {
    fields: ["verdict", "summary"],
    describe: ({ verdict, summary }) =>
      verdict === "conversation" ? { text: "Replied directly, without criteria." } : { code: verdict, text: summary },
  },
  run: runTask,
});

async function readTaskInput({ db }: Services, id: string): Promise<TaskInput> {
  const [job] = await db.select({ input: jobs.input }).from(jobs).where(eq(jobs.id, id));
  return job?.input as TaskInput;
}

/** Canonical JSON for comparing two requests. It omits the budget, which can be changed when a job is resumed. */
function canonicalInput({ budget_usd: _, ...rest }: TaskInput): string {
  const sortedEntries = (value: object): object =>
    Object.entries(value)
      .filter(([, field]) => field != null)
      .sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify(rest, (_key, value) =>
    typeof value === "object" && !Array.isArray(value) ? sortedEntries(value) : value,
  );
}

/** By default a follow-up inherits the skill, variables, author and context of the task that it follows. */
async function inheritedOptions(services: Services, id: string): Promise<Partial<TaskInput>> {
  const { status } = await findTask(services, id);
  if (status === "working" || status === "needs_answer") {
    const message = "follows: the task to follow up has not ended.";
    if (status === "working") throw new Problem("invalid_state", `${message} Wait for its result.`);
    throw new Problem("invalid_state", message, { apiAdvice: `Answer it with POST /v1/tasks/${id}/answers.` });
  }
  const { skill, variables, author, context } = await readTaskInput(services, id);
  return { skill, variables, author, context };
}

/**
 * Stores the request and starts its job. Without a model key the request is still stored, and the failed job can be
 * resumed.
 */
export async function startTask(services: Services, submittedInput: TaskInput): Promise<Task> {
  const input = {
    ...(submittedInput.follows && (await inheritedOptions(services, submittedInput.follows))),
    ...submittedInput,
  };
  const { request, skill = null, follows = null, judges, idempotency_key } = input;
  if (skill) await requireLiveVersion(services, skill);
  // Validate the models now, because a job's input cannot be corrected once the job has started.
  if (Array.isArray(judges)) for (const model of judges) findModel(services.env, model);

  const id = idempotency_key ? await stableId("task", idempotency_key) : randomId("task");
  const budget_usd = input.budget_usd ?? DEFAULT_TASK_BUDGET_USD;

  // `is_alone` gives the job its own Durable Object, so that it does not queue behind the skill's other jobs.
  await startJob(services, taskJob, { id, skill, is_alone: true, input, budget_usd }, [
    services.db.insert(tasks).values({ id, skill, follows, request }).onConflictDoNothing(),
  ]);
  if (idempotency_key && canonicalInput(await readTaskInput(services, id)) !== canonicalInput(input)) {
    throw new Problem("already_exists", "idempotency_key: was already used for a different request. Use another key.");
  }
  return findTask(services, id);
}

export async function answerTask(services: Services, id: string, { round, ...answer }: AnswerInput): Promise<Task> {
  const task = await findTask(services, id);
  if (task.round === null) {
    const apiAdvice =
      task.status === "working"
        ? `First wait for its questions with GET /v1/tasks/${id}?wait=SECONDS.`
        : `To add something, POST /v1/tasks with "follows": "${id}".`;
    throw new Problem("invalid_state", `The task is ${task.status} and is not waiting for an answer.`, { apiAdvice });
  }
  await answerJob(services, id, answer, answerStepKey(round ?? task.round));
  return findTask(services, id);
}

/** Runs the four stages: interview, seed, execute and evaluate. A low score never causes a retry. */
async function runTask(job: Job, input: TaskInput): Promise<TaskReport> {
  const { request, skill, follows, judges } = input;
  // The model settings are not stored in the journal, so that a resumed job picks up a corrected setting. A changed
  // setting affects only the calls that have not been made yet.
  const models = await modelsForSkill(job, skill);
  const { earlier, served: skillPrompt } = await job.step("read", async () => ({
    earlier: follows ? await findEarlierTasks(job, follows) : [],
    served: skill ? await readSkillPrompt(job, skill, input) : null,
  }));
  const skillText = skillPrompt?.text ?? "";

  const maxRounds = input.max_interview_rounds;
  const interview = await runInterview(job, { model: models.analyse, request, earlier, skillText, maxRounds });
  // A request that asks for no work, such as a greeting, is called a conversation, and gets only a direct reply.
  if ("reply" in interview) return conversationReport(interview.reply);
  const background = { request, earlier, interview: interview.rounds };

  const seed = await writeSeed(job, models.analyse, background, skillText);
  await job.step("seeded", () => saveSeed(job, job.id, seed));

  const execution = await executeTask(job, { model: models.write, input, background, seed, skillPrompt });
  const messages = localizedTextsFor(request);
  const judgeModels = Array.isArray(judges) ? judges : Array.from({ length: judges ?? 1 }, () => models.judge);
  const pendingJudgeResults = judgeModels.map(() => null);
  // Store a provisional report now, so that the user can read the result while it is being judged.
  await job.report("written", buildReport(execution, seed, pendingJudgeResults, messages));

  const judgeInput = {
    checks: criteriaAsChecks(seed),
    input: describeBackground(background),
    output: execution.result,
  };
  const { judgeResults, failure } = await runJudges(job, judgeModels, judgeInput);
  const report = buildReport(execution, seed, judgeResults, messages);
  if (report.verdict !== "unscored") return report;
  await job.report(`unscored:${job.resumes}`, report);
  throw new Problem(
    "model_failed",
    `The result is in the report, but could not be judged. Resume the task to judge it. ${failure?.message}`,
  );
}

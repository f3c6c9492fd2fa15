import { eq } from "drizzle-orm";
import { z } from "zod";
import { contextField } from "../../drafts/input.ts";
import { Problem } from "../../lib/errors.ts";
import { randomId, stableId } from "../../lib/text/hash.ts";
import type { Services } from "../../platform/config/env.ts";
import {
  filledTextField,
  labelField,
  maxTokensField,
  skillNameField,
  variablesField,
} from "../../platform/config/fields.ts";
import { jobs, tasks } from "../../platform/db/schema/jobs.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { answerJob, startJob } from "../../platform/jobs/jobs.ts";
import { findModel } from "../../platform/llm/catalog.ts";
import { modelsOf } from "../../skills/settings.ts";
import { requireLiveVersion } from "../../skills/versions.ts";
import { describeBriefing } from "./briefing.ts";
import { execute, readGuidelines } from "./execute.ts";
import { answerKey, holdInterview } from "./interview.ts";
import { checksOf, gatherBallots, plainAnswer, type Report, reportOn } from "./report.ts";
import { specify } from "./seed.ts";
import { findEarlierTasks, findTask, saveSeed, type Task } from "./store.ts";
import { wordingFor } from "./wording.ts";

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

async function findInput({ db }: Services, id: string): Promise<TaskInput> {
  const [job] = await db.select({ input: jobs.input }).from(jobs).where(eq(jobs.id, id));
  return job?.input as TaskInput;
}

/** The same for two calls that ask for the same work. A budget only limits it, and a resume can change that. */
function workOf({ budget_usd: _, ...work }: TaskInput): string {
  const sorted = (value: object): object =>
    Object.entries(value)
      .filter(([, field]) => field != null)
      .sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify(work, (_key, value) =>
    typeof value === "object" && !Array.isArray(value) ? sorted(value) : value,
  );
}

/** A follow-up is for the same skill and person as the task before it, unless it says otherwise. */
async function inheritedFrom(services: Services, id: string): Promise<Partial<TaskInput>> {
  const { status } = await findTask(services, id);
  if (status === "working" || status === "needs_answer") {
    const mend = status === "working" ? "Wait for its result" : `Answer it with POST /v1/tasks/${id}/answers`;
    throw new Problem(409, `follows: that task has not ended. ${mend}.`);
  }
  const { skill, variables, author, context } = await findInput(services, id);
  return { skill, variables, author, context };
}

/** Stores the request and starts its job. Without a model key it is stored too, and fails so that it can be resumed. */
export async function startTask(services: Services, given: TaskInput): Promise<Task> {
  const input = { ...(given.follows && (await inheritedFrom(services, given.follows))), ...given };
  const { request, skill = null, follows = null, judges, idempotency_key } = input;
  if (skill) await requireLiveVersion(services, skill);
  // No resume could mend a misspelt model in the job's own input.
  if (Array.isArray(judges)) for (const model of judges) findModel(services.env, model);

  const id = idempotency_key ? await stableId("task", idempotency_key) : randomId("task");
  const budget_usd = input.budget_usd ?? DEFAULT_BUDGET_USD;

  await startJob(services, { id, kind: "task", skill, is_alone: true, input, budget_usd }, [
    services.db.insert(tasks).values({ id, skill, follows, request }).onConflictDoNothing(),
  ]);
  if (idempotency_key && workOf(await findInput(services, id)) !== workOf(input)) {
    throw new Problem(409, "idempotency_key: belongs to another request. Give this one a key of its own.");
  }
  return findTask(services, id);
}

export async function answerTask(services: Services, id: string, { round, ...answer }: AnswerInput): Promise<Task> {
  const task = await findTask(services, id);
  if (task.round === null) {
    const mend =
      task.status === "working"
        ? "Fetch it with ?wait= first"
        : `To add something, POST /v1/tasks with "follows": "${id}"`;
    throw new Problem(409, `The task is ${task.status} and waits for no answer. ${mend}.`);
  }
  await answerJob(services, id, answer, answerKey(round ?? task.round));
  return findTask(services, id);
}

/** Interview, seed, execute, evaluate. Nothing is tried again for a better score. */
export async function runTask(job: Job, input: TaskInput): Promise<Report> {
  const { request, skill, follows, judges } = input;
  // Not journalled: it steers only calls that are still to be made, and a resume must see a mended setting.
  const models = await modelsOf(job, skill);
  const { earlier, served } = await job.step("read", async () => ({
    earlier: follows ? await findEarlierTasks(job, follows) : [],
    served: skill ? await readGuidelines(job, skill, input) : null,
  }));
  const guidelines = served?.text ?? "";

  const maxRounds = input.max_interview_rounds;
  const interview = await holdInterview(job, { model: models.analyse, request, earlier, guidelines, maxRounds });
  if ("reply" in interview) return plainAnswer(interview.reply);
  const briefing = { request, earlier, interview: interview.turns };

  const seed = await specify(job, models.analyse, briefing, guidelines);
  await job.step("seeded", () => saveSeed(job, job.id, seed));

  const written = await execute(job, { model: models.write, input, briefing, seed, guidelines: served });
  const wording = wordingFor(request);
  const panel = Array.isArray(judges) ? judges : Array.from({ length: judges ?? 1 }, () => models.judge);
  const noBallots = panel.map(() => null);
  await job.report("written", reportOn(written, seed, noBallots, wording));

  const judging = { checks: checksOf(seed), input: describeBriefing(briefing), output: written.result };
  const { ballots, failure } = await gatherBallots(job, panel, judging);
  const report = reportOn(written, seed, ballots, wording);
  if (report.verdict !== "unscored") return report;
  await job.report(`unscored:${job.resumes}`, report);
  throw new Problem(
    502,
    `The result is in the report, but could not be judged. Resume the task to judge it. ${failure?.message}`,
  );
}

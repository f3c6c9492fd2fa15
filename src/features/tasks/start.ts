import { eq } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import { randomId, stableId } from "../../lib/text/hash.ts";
import type { Services } from "../../platform/config/env.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { tasks } from "../../platform/db/schema/tasks.ts";
import { answerJob, startJob } from "../../platform/jobs/jobs.ts";
import { findModel } from "../../platform/llm/catalog.ts";
import { requireLive } from "../../skills/versions.ts";
import { type AnswerInput, DEFAULT_BUDGET_USD, type TaskInput } from "./input.ts";
import { answerKey } from "./interview.ts";
import { findTask, type Task } from "./store.ts";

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
  if (skill) await requireLive(services, skill);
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

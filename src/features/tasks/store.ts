// Reads and writes tasks. A task is a row in `tasks` joined with the row in `jobs` that has the same id.

import { and, eq, inArray, isNull, sql } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { unindexed } from "../../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, readPage, rowidOf } from "../../platform/db/page.ts";
import { jobs, tasks } from "../../platform/db/schema/jobs.ts";
import { awaitJob, type JobRow } from "../../platform/jobs/jobs.ts";
import type { EarlierTask } from "./background.ts";
import type { InterviewRound, PendingQuestions } from "./interview.ts";
import type { TaskReport } from "./report.ts";
import type { Seed, StoredSeed } from "./seed.ts";

export const TASK_STATUSES = ["working", "needs_answer", "done", "failed"] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

const TASK_STATUS_BY_JOB_STATUS: Record<JobRow["status"], TaskStatus> = {
  queued: "working",
  running: "working",
  waiting: "needs_answer",
  done: "done",
  failed: "failed",
  cancelled: "failed",
};
/** The maximum number of earlier tasks that a follow-up sees. */
const MAX_EARLIER_TASKS = 10;
const REQUEST_EXCERPT_CHARS = 200;

interface TaskSummary extends Pick<JobRow, "id" | "error" | "cost_usd" | "budget_usd" | "created_at" | "updated_at"> {
  status: TaskStatus;
  skill: string | null;
  /** The id of the task that this one follows up. */
  follows: string | null;
  /** The skill that was created or extended from the task's seed ("adopted"), if any. */
  adopted_as: string | null;
  /** The questions that are waiting for an answer. */
  questions: string[];
  /** The interview round of those questions. */
  round: number | null;
}

export interface Task extends TaskSummary {
  request: string;
  interview: InterviewRound[];
  seed: Seed | null;
  report: TaskReport | null;
}

export type TaskListItem = TaskSummary & {
  excerpt: string;
  verdict: TaskReport["verdict"] | null;
  score: number | null;
};

const summaryColumns = {
  id: tasks.id,
  skill: tasks.skill,
  follows: tasks.follows,
  adopted_as: tasks.adopted_as,
  cost_usd: jobs.cost_usd,
  budget_usd: jobs.budget_usd,
  created_at: jobs.created_at,
  updated_at: jobs.updated_at,
  job: { status: jobs.status, error: jobs.error, waiting_for: jobs.waiting_for },
};

type JobState = Pick<JobRow, "status" | "error" | "waiting_for">;

function taskState({ status, error, waiting_for }: JobState): Pick<Task, "status" | "error" | "questions" | "round"> {
  const { questions = [], round = null } = (waiting_for ?? {}) as Partial<PendingQuestions>;
  const errorMessage = status === "cancelled" ? "The task was cancelled. Resume it to continue." : error;
  return { status: TASK_STATUS_BY_JOB_STATUS[status], error: errorMessage, questions, round };
}

export async function findTask({ db }: Services, id: string): Promise<Task> {
  const { request, interview, seed } = tasks;
  const [row] = await db
    .select({ ...summaryColumns, request, interview, seed, report: jobs.result })
    .from(tasks)
    .innerJoin(jobs, eq(jobs.id, tasks.id))
    .where(eq(tasks.id, id));
  if (!row) throw new Problem("not_found", `There is no task "${id}".`, { apiAdvice: "GET /v1/tasks lists them." });
  const { job, ...stored } = row;
  return {
    ...stored,
    ...taskState(job),
    interview: row.interview as InterviewRound[],
    seed: row.seed ? { ...(row.seed as StoredSeed), interview_id: id, original_request: row.request } : null,
    report: row.report as TaskReport | null,
  };
}

/** Long-polls for up to `seconds`, until the task ends or needs an answer. */
export async function awaitTask(services: Services, id: string, seconds: number): Promise<Task> {
  const task = await findTask(services, id);
  if (seconds === 0 || task.status !== "working") return task;
  await awaitJob(services, id, seconds);
  return findTask(services, id);
}

/** The earlier tasks for a follow-up to task `id`: that task, the task that it follows, and so on. Oldest first. */
export async function findEarlierTasks(services: Services, id: string): Promise<EarlierTask[]> {
  const chain: Task[] = [];
  for (let next: string | null = id; next && chain.length < MAX_EARLIER_TASKS; next = chain[0]?.follows ?? null) {
    chain.unshift(await findTask(services, next));
  }
  return chain;
}

export async function listTasks(
  { db }: Services,
  query: PageQuery & { skill?: string; follows?: string; status?: TaskStatus },
): Promise<Page<TaskListItem>> {
  const { skill, follows, status } = query;
  const jobStatuses = jobs.status.enumValues.filter((jobStatus) => TASK_STATUS_BY_JOB_STATUS[jobStatus] === status);
  // A filter on status alone uses the index on jobs. For any other filter, the index on tasks is more selective.
  const filtersOnlyByStatus = status && !skill && !follows;
  // When the filter covers two job statuses, the index on jobs does not return rows in rowid order. SQLite would then
  // scan every task just to avoid a sort. `unindexed` makes it sort the few matching rows instead.
  const jobsSortKey = jobStatuses.length > 1 ? unindexed<number>(rowidOf(jobs)) : rowidOf(jobs);
  const { items, next_cursor } = await readPage(db, query, {
    from: tasks,
    leftJoin: [jobs, eq(jobs.id, tasks.id)],
    columns: {
      ...summaryColumns,
      excerpt: sql<string>`substr(${tasks.request}, 1, ${REQUEST_EXCERPT_CHARS})`,
      verdict: sql<TaskListItem["verdict"]>`${jobs.result} ->> 'verdict'`,
      score: sql<number | null>`${jobs.result} ->> 'score'`,
    },
    where: filtersOnlyByStatus
      ? [eq(jobs.kind, "task"), inArray(jobs.status, jobStatuses)]
      : [
          filterBy(tasks.skill, skill),
          filterBy(tasks.follows, follows),
          status && inArray(unindexed(jobs.status), jobStatuses),
        ],
    sortKey: filtersOnlyByStatus ? jobsSortKey : rowidOf(tasks),
  });
  return { items: items.map(({ job, ...stored }) => ({ ...stored, ...taskState(job) })), next_cursor };
}

export async function saveInterview({ db }: Services, id: string, interview: InterviewRound[]): Promise<void> {
  await db.update(tasks).set({ interview }).where(eq(tasks.id, id));
}

/** Does nothing if the task already has a seed. */
export async function saveSeed({ db }: Services, id: string, seed: StoredSeed): Promise<void> {
  await db
    .update(tasks)
    .set({ seed })
    .where(and(eq(tasks.id, id), isNull(tasks.seed)));
}

import { and, eq, inArray, isNull, sql } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { unindexed } from "../../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, positionIn, readPage } from "../../platform/db/page.ts";
import { jobs, tasks } from "../../platform/db/schema/jobs.ts";
import { awaitJob, type JobRow } from "../../platform/jobs/jobs.ts";
import type { EarlierTask } from "./briefing.ts";
import type { Turn, Waiting } from "./interview.ts";
import type { Report } from "./report.ts";
import type { Seed, Specification } from "./seed.ts";

export const TASK_STATUSES = ["working", "needs_answer", "done", "failed"] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

const STATUS_OF_JOB: Record<JobRow["status"], TaskStatus> = {
  queued: "working",
  running: "working",
  waiting: "needs_answer",
  done: "done",
  failed: "failed",
  cancelled: "failed",
};
/** How far back a follow-up knows the tasks before it. */
const MAX_EARLIER = 10;
const EXCERPT_LENGTH = 200;

interface TaskHead extends Pick<JobRow, "id" | "error" | "cost_usd" | "budget_usd" | "created_at" | "updated_at"> {
  status: TaskStatus;
  skill: string | null;
  follows: string | null;
  adopted_as: string | null;
  /** What waits for an answer now, and in which round of the interview. */
  questions: string[];
  round: number | null;
}

export interface Task extends TaskHead {
  request: string;
  interview: Turn[];
  seed: Seed | null;
  report: Report | null;
}

export type ListedTask = TaskHead & { excerpt: string; verdict: Report["verdict"] | null; score: number | null };

const headColumns = {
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

function stateOf({ status, error, waiting_for }: JobState): Pick<Task, "status" | "error" | "questions" | "round"> {
  const { questions = [], round = null } = (waiting_for ?? {}) as Partial<Waiting>;
  const cause = status === "cancelled" ? "The task was cancelled. Resume it to go on." : error;
  return { status: STATUS_OF_JOB[status], error: cause, questions, round };
}

export async function findTask({ db }: Services, id: string): Promise<Task> {
  const { request, interview, seed } = tasks;
  const [row] = await db
    .select({ ...headColumns, request, interview, seed, report: jobs.result })
    .from(tasks)
    .innerJoin(jobs, eq(jobs.id, tasks.id))
    .where(eq(tasks.id, id));
  if (!row) throw new Problem(404, `There is no task "${id}". GET /v1/tasks lists them.`);
  const { job, ...stored } = row;
  return {
    ...stored,
    ...stateOf(job),
    interview: row.interview as Turn[],
    seed: row.seed ? { ...(row.seed as Specification), interview_id: id, original_request: row.request } : null,
    report: row.report as Report | null,
  };
}

/** The task once it has ended or needs an answer, or as it stands after `seconds`. */
export async function awaitTask(services: Services, id: string, seconds: number): Promise<Task> {
  const task = await findTask(services, id);
  if (seconds === 0 || task.status !== "working") return task;
  await awaitJob(services, id, seconds);
  return findTask(services, id);
}

/** The task with this id, after those that it follows up. */
export async function findEarlierTasks(services: Services, id: string): Promise<EarlierTask[]> {
  const chain: Task[] = [];
  for (let next: string | null = id; next && chain.length < MAX_EARLIER; next = chain[0]?.follows ?? null) {
    chain.unshift(await findTask(services, next));
  }
  return chain;
}

export async function listTasks(
  { db }: Services,
  query: PageQuery & { skill?: string; follows?: string; status?: TaskStatus },
): Promise<Page<ListedTask>> {
  const { skill, follows, status } = query;
  const ofJobs = jobs.status.enumValues.filter((one) => STATUS_OF_JOB[one] === status);
  // A status alone is found through the index of jobs. Otherwise that of tasks is the shorter one.
  const isByStatus = status && !skill && !follows;
  // Over two statuses that index is not in order, and SQLite would rather read every task than sort these few.
  const positionByStatus = ofJobs.length > 1 ? unindexed<number>(positionIn(jobs)) : positionIn(jobs);
  const { items, next_cursor } = await readPage(db, query, {
    from: tasks,
    leftJoin: [jobs, eq(jobs.id, tasks.id)],
    columns: {
      ...headColumns,
      excerpt: sql<string>`substr(${tasks.request}, 1, ${EXCERPT_LENGTH})`,
      verdict: sql<ListedTask["verdict"]>`${jobs.result} ->> 'verdict'`,
      score: sql<number | null>`${jobs.result} ->> 'score'`,
    },
    where: isByStatus
      ? [eq(jobs.kind, "task"), inArray(jobs.status, ofJobs)]
      : [
          filterBy(tasks.skill, skill),
          filterBy(tasks.follows, follows),
          status && inArray(unindexed(jobs.status), ofJobs),
        ],
    position: isByStatus ? positionByStatus : positionIn(tasks),
  });
  return { items: items.map(({ job, ...stored }) => ({ ...stored, ...stateOf(job) })), next_cursor };
}

export async function saveInterview({ db }: Services, id: string, interview: Turn[]): Promise<void> {
  await db.update(tasks).set({ interview }).where(eq(tasks.id, id));
}

/** Does nothing to a task that has its seed. */
export async function saveSeed({ db }: Services, id: string, seed: Specification): Promise<void> {
  await db
    .update(tasks)
    .set({ seed })
    .where(and(eq(tasks.id, id), isNull(tasks.seed)));
}

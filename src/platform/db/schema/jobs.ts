// The tables for jobs, tasks and the logs of optimiser runs.

import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ProblemCode } from "../../../lib/errors.ts";
import { positionOfEmptyDraftIds } from "./skills.ts";

export const jobs = sqliteTable(
  "jobs",
  {
    id: text().primaryKey(),
    kind: text().notNull(),
    skill: text(),
    /** The job that started this one. */
    parent_id: text(),
    /** Whether the job runs in its own Durable Object. A job without a skill always does. */
    is_alone: integer({ mode: "boolean" }).notNull().default(false),
    status: text({ enum: ["queued", "running", "waiting", "done", "failed", "cancelled"] }).notNull(),
    cost_usd: real().notNull().default(0),
    budget_usd: real(),
    /** How many times a person has resumed it. */
    resumes: integer().notNull().default(0),
    /**
     * The journal key under which a suspended job expects its input: the answer to its question, or the options that a
     * person resumes it with.
     */
    waiting_key: text(),
    /**
     * Why the job failed. Also set when local mode pauses a job, which it does by cancelling the job (see
     * src/cli/local/paused-jobs.ts).
     */
    error: text(),
    created_at: text().notNull(),
    updated_at: text().notNull(),
    /** When retention or an erasure deleted the job's journal and outputs. */
    dropped_at: text(),
    /** What a waiting job asks for. */
    waiting_for: text({ mode: "json" }),
    result: text({ mode: "json" }),
    input: text({ mode: "json" }).notNull(),
    /** The API error code for `error`. Null for failures that are older than this column. */
    error_code: text().$type<ProblemCode>(),
  },
  (table) => [
    index("jobs_by_skill").on(table.skill),
    index("jobs_by_kind").on(table.kind),
    index("jobs_by_status").on(table.status),
    index("jobs_by_skill_and_kind").on(table.skill, table.kind),
    index("jobs_by_skill_and_status").on(table.skill, table.status),
    index("jobs_by_kind_and_status").on(table.kind, table.status),
    index("jobs_holding_data")
      .on(table.updated_at)
      .where(sql`dropped_at is null and (status != 'done' or waiting_key is not null)`),
    index("jobs_not_dropped").on(table.kind, table.updated_at).where(sql`dropped_at is null`),
    // Finds the results that may still contain quotes from drafts that were erased by Whetstone's first release.
    index("jobs_without_drafts")
      .on(positionOfEmptyDraftIds("result"))
      .where(sql`${positionOfEmptyDraftIds("result")} > 0`),
    index("jobs_by_parent").on(table.parent_id, table.status),
  ],
);

/** Each task has a job with the same id, which holds the task's status, cost and report. */
export const tasks = sqliteTable(
  "tasks",
  {
    id: text().primaryKey(),
    skill: text(),
    /** The earlier task to which this one is a follow-up. */
    follows: text(),
    /** The skill that was most recently created or updated from this task. */
    adopted_as: text(),
    interview: text({ mode: "json" }).notNull().default([]),
    /** The task's specification. It never changes once it is set. */
    seed: text({ mode: "json" }),
    request: text().notNull(),
  },
  (table) => [index("tasks_by_skill").on(table.skill), index("tasks_by_follows").on(table.follows)],
);

/** The log of an optimiser run. Round 0 is the baseline. */
export const optimizeRounds = sqliteTable(
  "optimize_rounds",
  {
    job_id: text().notNull(),
    round: integer().notNull(),
    /**
     * `crash`: the editor model gave no usable change. `skipped`: the round's model calls failed. `metric-error`: the
     * user's metric command returned no number.
     */
    status: text({ enum: ["baseline", "pending", "keep", "discard", "crash", "skipped", "metric-error"] }).notNull(),
    /** A code for why the round has its status. See `RoundVerdict`. */
    verdict: text(),
    reason: text(),
    /** The kind of change that was tried: one of `CHANGE_KINDS`. */
    kind: text(),
    description: text().notNull(),
    /** The check that the change aims to improve. */
    check_id: text(),
    /** The SHA-256 of the text that was tried. */
    commit: text(),
    score_before: real(),
    score_after: real(),
    /** The result of the guards on the text that was tried. */
    guard: text({ enum: ["pass", "fail"] }),
    /** The number that the user's guard command printed, if that guard measures a number. */
    guard_metric: real(),
    /** The approach that the editor was asked to take, if any. */
    strategy: text(),
    /** How many times the editor rewrote the change because it could not be applied. */
    repairs: integer().notNull().default(0),
    /** How many times the editor rewrote the change because it made a guard's results worse. */
    reworks: integer().notNull().default(0),
    /** How many tokens the round's model calls used. */
    tokens: integer().notNull(),
    cost_usd: real().notNull(),
    started_at: text().notNull(),
    decided_at: text(),
    /** The editor's explanation of the problem that the change addresses. */
    diagnosis: text(),
    patch: text({ mode: "json" }).$type<{ old_text: string; new_text: string }>(),
    /** The round's results for each check. */
    items_detail: text({ mode: "json" }).notNull(),
    /** The measured effect of the change, with its confidence interval and sample sizes. */
    effect: text({ mode: "json" }).$type<{
      gain: number;
      interval: { low: number; high: number } | null;
      samples_with: number;
      samples_without: number;
    }>(),
  },
  (table) => [primaryKey({ columns: [table.job_id, table.round] })],
);

/** Every sample of an optimiser run, with its output and each check's result. */
export const optimizeSamples = sqliteTable(
  "optimize_samples",
  {
    job_id: text().notNull(),
    /** The sample's number within the run. */
    sample: integer().notNull(),
    /** `test_original` and `test_best` are the final test's samples of the original skill and of the best text. */
    phase: text({ enum: ["baseline", "search", "test_original", "test_best"] }).notNull(),
    case_id: text().notNull(),
    /** The numbers of the rounds whose changes were in the skill text that produced this sample. */
    rounds: text({ mode: "json" }).$type<number[]>().notNull(),
    score: real(),
    /** Why there is no score. */
    failure: text(),
    cost_usd: real().notNull(),
    results: text({ mode: "json" }).notNull(),
    output: text(),
    /** A truncated copy of the case's input, since the case may be edited later. */
    input: text(),
  },
  (table) => [primaryKey({ columns: [table.job_id, table.sample] })],
);

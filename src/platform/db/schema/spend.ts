// The tables that record the cost of model calls and enforce the monthly caps.

import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

/**
 * The `pool` column says which monthly cap a call counts against: the cap for jobs, or the cap for generating drafts.
 */
const poolColumn = () => text({ enum: ["jobs", "generate"] }).notNull();

/**
 * A call's month. The index and the queries share this expression, because SQLite uses an expression index only if the
 * query has exactly the same expression.
 */
export const monthOfCall = sql.raw("substr(created_at, 1, 7)");

export const modelCalls = sqliteTable(
  "model_calls",
  {
    id: text().primaryKey(),
    pool: poolColumn(),
    skill: text(),
    job_id: text(),
    purpose: text().notNull(),
    model: text().notNull(),
    /** `ok`, the kind of failure, or `abandoned` for a call whose result was never recorded. */
    outcome: text().notNull(),
    input_tokens: integer().notNull(),
    cache_write_tokens: integer().notNull(),
    cache_read_tokens: integer().notNull(),
    output_tokens: integer().notNull(),
    cost_usd: real().notNull(),
    created_at: text().notNull(),
  },
  (table) => [
    index("model_calls_by_job").on(table.job_id),
    index("model_calls_by_skill").on(table.skill),
    index("model_calls_by_group").on(monthOfCall, table.pool, table.skill, table.model, table.purpose),
  ],
);

/**
 * Running totals of `model_calls` for the dashboard's spend page. Triggers keep them up to date, even while a backup is
 * restored or a skill is renamed. The migration creates this table WITHOUT ROWID, so that a range of months is read in
 * one scan.
 */
export const spendTotals = sqliteTable(
  "spend_totals",
  {
    month: text().notNull(),
    pool: poolColumn(),
    /** Empty for calls without a skill. */
    skill: text().notNull(),
    model: text().notNull(),
    purpose: text().notNull(),
    /** Empty for calls without a job. */
    job_id: text().notNull(),
    calls: integer().notNull(),
    cost_usd: real().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.month, table.pool, table.skill, table.model, table.purpose, table.job_id] }),
  ],
);

/** Each month's running total of `model_calls`, so that checking a monthly cap reads one row. */
export const monthlySpend = sqliteTable(
  "monthly_spend",
  { month: text().notNull(), pool: poolColumn(), spent_usd: real().notNull() },
  (table) => [primaryKey({ columns: [table.month, table.pool] })],
);

/**
 * One row per model call in flight, which reserves the call's worst-case cost against the monthly cap. If the actual
 * cost is never recorded, the reserved amount is charged to this skill and job.
 */
export const reservations = sqliteTable(
  "reservations",
  {
    id: text().primaryKey(),
    pool: poolColumn(),
    usd: real().notNull(),
    expires_at: text().notNull(),
    skill: text(),
    job_id: text(),
    purpose: text().notNull().default("unknown"),
    model: text().notNull().default("unknown"),
  },
  (table) => [index("reservations_by_pool").on(table.pool, table.expires_at)],
);

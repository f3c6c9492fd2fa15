import { sql } from "drizzle-orm";
import { index, integer, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const jobs = sqliteTable(
  "jobs",
  {
    id: text().primaryKey(),
    kind: text().notNull(),
    skill: text(),
    /** The job that started this one. */
    parent_id: text(),
    /** It has a Durable Object to itself, as a job without a skill always has. */
    is_alone: integer({ mode: "boolean" }).notNull().default(false),
    status: text({ enum: ["queued", "running", "waiting", "done", "failed", "cancelled"] }).notNull(),
    cost_usd: real().notNull().default(0),
    budget_usd: real(),
    /** How often a person has resumed it. */
    resumes: integer().notNull().default(0),
    /** The journal key that an answer or a resume fills. */
    waiting_key: text(),
    error: text(),
    created_at: text().notNull(),
    updated_at: text().notNull(),
    /** When retention or an erasure dropped its journal and outputs. */
    dropped_at: text(),
    /** What a waiting job asks for. */
    waiting_for: text({ mode: "json" }),
    result: text({ mode: "json" }),
    input: text({ mode: "json" }).notNull(),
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
      .where(sql`dropped_at is null and (kind = 'optimize' or status != 'done' or waiting_key is not null)`),
    index("jobs_by_parent").on(table.parent_id, table.status),
  ],
);

// The tables for a skill's checklist, cases and supporting files, for the optimiser's schedule and for eval samples.

import { index, integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const checklists = sqliteTable("checklists", {
  skill: text().primaryKey(),
  checklist: text({ mode: "json" }).notNull(),
  /** The checklist's source text as a person last wrote it, kept to preserve its comments and layout. */
  source: text(),
});

export const cases = sqliteTable(
  "cases",
  {
    skill: text().notNull(),
    id: text().notNull(),
    /** A case that a model wrote is `drafted`, and is not used until a person accepts it. */
    status: text({ enum: ["accepted", "drafted"] }).notNull(),
    data: text({ mode: "json" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.skill, table.id] })],
);

export const skillFiles = sqliteTable(
  "skill_files",
  { skill: text().notNull(), path: text().notNull(), bytes: integer().notNull(), content: text().notNull() },
  (table) => [primaryKey({ columns: [table.skill, table.path] })],
);

/** The schedule on which batches of optimiser runs start. The table has at most one row. */
export const schedule = sqliteTable("schedule", {
  id: integer().primaryKey(),
  settings: text({ mode: "json" }).notNull(),
  /**
   * The latest scheduled time (slot) for which no batch remains to be started: either its batch has started, or the
   * time had passed before the schedule was set.
   */
  settled_slot: text().notNull(),
});

/** One row per sample of an eval job. Later evals use the table as a cache of outputs and check results. */
export const evalSamples = sqliteTable(
  "eval_samples",
  {
    job_id: text().notNull(),
    /**
     * What was run: the skill being evaluated (`candidate`), the text that it was compared with (`against`), or no
     * skill at all.
     */
    variant: text({ enum: ["candidate", "against", "without_skill"] }).notNull(),
    case_id: text().notNull(),
    /** Distinguishes the samples of a case that is run more than once. */
    repeat: integer().notNull(),
    /** The cache key of the output: a hash of everything that it depends on. Null if there is no output to reuse. */
    run_key: text(),
    /** The cache key of `results`: a hash of the checks and the judge that produced them. */
    judge_key: text(),
    is_cached: integer({ mode: "boolean" }).notNull(),
    score: real(),
    /** Why there is no score. */
    failure: text(),
    cost_usd: real().notNull(),
    /** The case's input, truncated. */
    input: text(),
    /** Each check's result. */
    results: text({ mode: "json" }).notNull(),
    /** The output. If an agent ran the case, also the agent's tool calls and the files that it changed. */
    execution: text({ mode: "json" }),
  },
  (table) => [
    primaryKey({ columns: [table.job_id, table.variant, table.case_id, table.repeat] }),
    index("eval_samples_by_job").on(table.job_id),
    index("eval_samples_by_run_key").on(table.run_key),
  ],
);

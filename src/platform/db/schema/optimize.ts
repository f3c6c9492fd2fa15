import { integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The log of an optimize job. Round 0 is the baseline. */
export const optimizeRounds = sqliteTable(
  "optimize_rounds",
  {
    job_id: text().notNull(),
    round: integer().notNull(),
    status: text({ enum: ["baseline", "pending", "keep", "discard", "crash", "skipped", "metric-error"] }).notNull(),
    verdict: text(),
    reason: text(),
    kind: text(),
    description: text().notNull(),
    check_id: text(),
    /** The SHA-256 of the text that was tried. */
    commit: text(),
    score_before: real(),
    score_after: real(),
    guard: text({ enum: ["pass", "fail"] }),
    guard_metric: real(),
    strategy: text(),
    repairs: integer().notNull().default(0),
    reworks: integer().notNull().default(0),
    tokens: integer().notNull(),
    cost_usd: real().notNull(),
    started_at: text().notNull(),
    decided_at: text(),
    diagnosis: text(),
    patch: text({ mode: "json" }).$type<{ old_text: string; new_text: string }>(),
    items_detail: text({ mode: "json" }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.job_id, table.round] })],
);

/** Every execution of an optimize job, with its output and each check's result. */
export const optimizeSamples = sqliteTable(
  "optimize_samples",
  {
    job_id: text().notNull(),
    sample: integer().notNull(),
    phase: text({ enum: ["baseline", "search", "test_original", "test_best"] }).notNull(),
    case_id: text().notNull(),
    /** The rounds whose changes the text held. */
    rounds: text({ mode: "json" }).$type<number[]>().notNull(),
    score: real(),
    /** Why there is no score. */
    failure: text(),
    cost_usd: real().notNull(),
    results: text({ mode: "json" }).notNull(),
    output: text(),
  },
  (table) => [primaryKey({ columns: [table.job_id, table.sample] })],
);

import { sql } from "drizzle-orm";
import { index, integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";

export const trials = sqliteTable(
  "trials",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    control: integer().notNull(),
    candidate: integer().notNull(),
    status: text({ enum: ["running", "kept", "rolled_back", "inconclusive"] }).notNull(),
    /** Why it ended, and what followed. */
    reason: text(),
    started_by: text().notNull(),
    /** The apps that get an arm by lot; null for all. The others get the live version. */
    apps: text({ mode: "json" }).$type<string[]>(),
    max_finals: integer().notNull(),
    started_at: text().notNull(),
    ends_at: text().notNull(),
    ended_at: text(),
    /** The effect that its verdict rested on. */
    effect: text({ mode: "json" }),
  },
  (table) => [
    uniqueIndex("trials_one_running").on(table.skill).where(sql`status = 'running'`),
    index("trials_by_skill").on(table.skill),
    index("trials_by_skill_and_status").on(table.skill, table.status),
    index("trials_by_status").on(table.status),
  ],
);

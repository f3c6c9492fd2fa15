import { index, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** A task's job has the same id, and holds its status, its cost and its report. */
export const tasks = sqliteTable(
  "tasks",
  {
    id: text().primaryKey(),
    skill: text(),
    /** The task that this one follows up. */
    follows: text(),
    /** The skill that it was last adopted into. */
    adopted_as: text(),
    interview: text({ mode: "json" }).notNull().default([]),
    /** Written once. */
    seed: text({ mode: "json" }),
    request: text().notNull(),
  },
  (table) => [index("tasks_by_skill").on(table.skill), index("tasks_by_follows").on(table.follows)],
);

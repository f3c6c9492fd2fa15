import { integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const checklists = sqliteTable("checklists", {
  skill: text().primaryKey(),
  checklist: text({ mode: "json" }).notNull(),
});

export const cases = sqliteTable(
  "cases",
  {
    skill: text().notNull(),
    id: text().notNull(),
    /** A model's case is `drafted`, and counts for nothing, until a person accepts it. */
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

/** The one schedule of round batches. */
export const schedule = sqliteTable("schedule", {
  id: integer().primaryKey(),
  settings: text({ mode: "json" }).notNull(),
  /** The last slot that needs no batch: it has had one, or it began before these hours were set. */
  settled_slot: text().notNull(),
});

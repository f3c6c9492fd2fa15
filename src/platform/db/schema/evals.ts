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

/** The schedule of optimiser batches. It has at most one row. */
export const schedule = sqliteTable("schedule", {
  id: integer().primaryKey(),
  settings: text({ mode: "json" }).notNull(),
  /** The latest time slot that needs no batch, because it had one or began before these hours were set. */
  settled_slot: text().notNull(),
});

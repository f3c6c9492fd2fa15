import { blob, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The backup that is being restored here, or has been. */
export const restores = sqliteTable("restores", {
  id: text().primaryKey(),
  ended_at: text(),
});

/** Which case was taken from which draft, so that erasing the draft finds it. */
export const capturedCases = sqliteTable(
  "captured_cases",
  { draft_id: text().notNull(), case_id: text().notNull() },
  (table) => [primaryKey({ columns: [table.draft_id, table.case_id] })],
);

/** The exports that are under way. Each reads the data as it stood when the export began. */
export const snapshots = sqliteTable("snapshots", {
  id: text().primaryKey(),
  /** How many migrations had been applied. */
  migrations: integer().notNull(),
  /** When a page was last read. Null once the export has ended, while objects may still hold copies for it. */
  used_at: text(),
});

/** The Durable Objects that hold a copy of their state for a snapshot. */
export const snapshotObjects = sqliteTable(
  "snapshot_objects",
  { snapshot_id: text().notNull(), object_id: text().notNull() },
  (table) => [primaryKey({ columns: [table.snapshot_id, table.object_id] })],
);

/** The health check writes a row here and deletes it, to see that storage has room. */
export const writeProbes = sqliteTable("write_probes", { filler: blob().notNull() });

import { primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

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

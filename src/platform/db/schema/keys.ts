import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const appKeys = sqliteTable("app_keys", {
  id: text().primaryKey(),
  name: text().notNull(),
  hash: text().notNull().unique(),
  /** The skills that it is tied to; null for all. */
  skills: text({ mode: "json" }).$type<string[]>(),
  calls_a_minute: integer().notNull().default(60_000),
  created_at: text().notNull(),
  revoked_at: text(),
});

/** The dashboard's sessions. A revoked one stays until it expires, so that its sign-in link cannot start another. */
export const sessions = sqliteTable(
  "sessions",
  { id: text().primaryKey(), expires_at: text().notNull(), revoked_at: text() },
  (table) => [index("sessions_by_expiry").on(table.expires_at)],
);

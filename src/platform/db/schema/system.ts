// The tables for authentication, Telegram, backups and other housekeeping.

import { blob, index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const appKeys = sqliteTable("app_keys", {
  id: text().primaryKey(),
  name: text().notNull(),
  hash: text().notNull().unique(),
  /** The skills that the key is restricted to, or null for all. */
  skills: text({ mode: "json" }).$type<string[]>(),
  /** The key's rate limit, in requests per minute. */
  calls_a_minute: integer().notNull().default(60_000),
  created_at: text().notNull(),
  revoked_at: text(),
  /** The key's first characters. If the key is older than this column, this is null until it is next used. */
  prefix: text(),
  last_used_at: text(),
});

/**
 * The dashboard's sessions. A revoked session is kept until it expires, so that its sign-in link cannot be used again.
 */
export const sessions = sqliteTable(
  "sessions",
  { id: text().primaryKey(), expires_at: text().notNull(), revoked_at: text() },
  (table) => [index("sessions_by_expiry").on(table.expires_at)],
);

type StoredButton = { text: string; callback_data: string };

/** A transactional outbox of Telegram messages. */
export const outbox = sqliteTable(
  "outbox",
  {
    id: text().primaryKey(),
    /** When to try next; null once sent. */
    due_at: text(),
    sent_at: text(),
    last_error: text(),
    html: text().notNull(),
    /** One row of buttons, or several rows. */
    buttons: text({ mode: "json" }).$type<StoredButton[] | StoredButton[][]>().notNull(),
    /** The proposals whose evidence (people's texts) this message quotes. Null for rows older than this column. */
    quoted_proposals: text({ mode: "json" }).$type<string[]>(),
  },
  (table) => [index("outbox_by_due").on(table.due_at)],
);

/** Maps old Telegram chat ids to new ones. A group gets a new id when it becomes a supergroup. */
export const chatMigrations = sqliteTable("chat_moves", {
  from_id: text().primaryKey(),
  to_id: text().notNull(),
});

/** The Telegram webhook updates that have been handled, so that a redelivered update is ignored. */
export const telegramUpdates = sqliteTable(
  "telegram_updates",
  { id: integer().primaryKey(), handled_at: text().notNull() },
  (table) => [index("telegram_updates_by_time").on(table.handled_at)],
);

/** The backup that is being restored, or was restored, into this database. */
export const restores = sqliteTable("restores", {
  id: text().primaryKey(),
  ended_at: text(),
});

/** Records which draft each case was made from, so that erasing a draft can find its cases. */
export const caseDraftLinks = sqliteTable(
  "captured_cases",
  { draft_id: text().notNull(), case_id: text().notNull() },
  (table) => [primaryKey({ columns: [table.draft_id, table.case_id] })],
);

/** One row per backup export in progress. An export reads the data as it was when the export began. */
export const snapshots = sqliteTable("snapshots", {
  id: text().primaryKey(),
  /** How many schema migrations had been applied when the export began. */
  migrations: integer().notNull(),
  /**
   * When the export last read a page. Null once the export has ended, although Durable Objects may still hold
   * copies of their state for it.
   */
  used_at: text(),
});

/** The Durable Objects that hold a copy of their state for a snapshot. */
export const snapshotObjects = sqliteTable(
  "snapshot_objects",
  { snapshot_id: text().notNull(), object_id: text().notNull() },
  (table) => [primaryKey({ columns: [table.snapshot_id, table.object_id] })],
);

/** The health check writes a row here and deletes it, to check that storage is not full. */
export const writeProbes = sqliteTable("write_probes", { filler: blob().notNull() });

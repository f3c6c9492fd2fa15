import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const outbox = sqliteTable(
  "outbox",
  {
    id: text().primaryKey(),
    /** When to try next; null once sent. */
    due_at: text(),
    sent_at: text(),
    last_error: text(),
    html: text().notNull(),
    buttons: text({ mode: "json" }).$type<{ text: string; callback_data: string }[]>().notNull(),
    /** The proposals whose words from people's texts it shows. Null if it was queued before this was recorded. */
    quoted_proposals: text({ mode: "json" }).$type<string[]>(),
  },
  (table) => [index("outbox_by_due").on(table.due_at)],
);

/** A group gets a new id when it becomes a supergroup. */
export const chatMoves = sqliteTable("chat_moves", {
  from_id: text().primaryKey(),
  to_id: text().notNull(),
});

export const telegramUpdates = sqliteTable(
  "telegram_updates",
  { id: integer().primaryKey(), handled_at: text().notNull() },
  (table) => [index("telegram_updates_by_time").on(table.handled_at)],
);

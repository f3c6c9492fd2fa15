import { integer, primaryKey, real, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** Running totals, so that a chart costs the same however many drafts there are. Triggers keep them up to date. */
export const trend = sqliteTable(
  "trend",
  {
    skill: text().notNull(),
    /** The date of its Monday, in UTC. */
    week: text().notNull(),
    /** 0 for drafts whose app named none. Spend goes to the version that was live. */
    version: integer().notNull(),
    finals: integer().notNull().default(0),
    edit_ratio_sum: real().notNull().default(0),
    unchanged: integer().notNull().default(0),
    ratings: integer().notNull().default(0),
    rating_sum: integer().notNull().default(0),
    spend_usd: real().notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.skill, table.week, table.version] })],
);

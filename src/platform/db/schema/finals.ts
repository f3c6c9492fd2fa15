// The tables for finals that arrive without their draft's id, and for the email addresses that receive finals.

import { sql } from "drizzle-orm";
import { index, sqliteTable, text } from "drizzle-orm/sqlite-core";

/**
 * Finals that arrived without a draft's id are kept here for a few days. Once a final is matched to a draft or
 * discarded, only `id`, `received_at`, `draft_id` and `owner` are kept, so that a retry of the request is recognised.
 */
export const finals = sqliteTable(
  "finals",
  {
    /** A hash of the request. */
    id: text().primaryKey(),
    received_at: text().notNull(),
    draft_id: text(),
    /** The app whose drafts the final may be matched to, or "" for any app. */
    owner: text().notNull(),
    skill: text(),
    /** The skills that the sender's key is restricted to, or null for all. */
    allowed_skills: text({ mode: "json" }).$type<string[]>(),
    author: text(),
    context: text({ mode: "json" }).$type<Record<string, string>>(),
    format: text({ enum: ["text", "html"] }),
    /** When the author sent the final, if the request included that time. */
    finalized_at: text(),
    human_final: text(),
  },
  (table) => [
    index("finals_by_time").on(table.received_at),
    index("finals_unmatched").on(table.draft_id).where(sql`human_final is not null`),
    index("finals_by_skill").on(table.skill).where(sql`skill is not null`),
  ],
);

/** Secret email addresses. Mail that is sent to one of them, such as by Bcc, is recorded as a final. */
export const mailAddresses = sqliteTable(
  "mail_addresses",
  {
    id: text().primaryKey(),
    /** The SHA-256 of the address's secret part. */
    hash: text().notNull().unique(),
    /** The address without its secret part. */
    mailbox: text().notNull(),
    /** Mail to this address is matched only to this app's drafts. Null for any app. */
    app: text(),
    skill: text(),
    created_at: text().notNull(),
    revoked_at: text(),
  },
  (table) => [index("mail_addresses_by_skill").on(table.skill)],
);

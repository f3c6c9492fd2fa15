// The tables for drafts (each with its final and feedback), weekly trends and trials.

import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";

// The long texts are the last columns, so that SQLite can read the other columns without skipping over them.
export const drafts = sqliteTable(
  "drafts",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    version: integer(),
    assignment: text(),
    trial_id: text(),
    /**
     * The name of the API key that sent the draft, or `INTERNAL_APP` if Whetstone stored it itself, as it does for a
     * generated draft. Trials use this column, whereas access control uses `owner`.
     */
    app: text().notNull().default(""),
    author: text(),
    context: text({ mode: "json" }).$type<Record<string, string>>(),
    format: text({ enum: ["text", "html"] }).notNull(),
    created_at: text().notNull(),
    /** When the person finished editing. For an imported final, this can be long before `final_stored_at`. */
    finalized_at: text(),
    final_stored_at: text(),
    /** When the draft or its final was last received. */
    stored_at: text().notNull().default(""),
    /** When retention deleted the draft's texts. */
    text_dropped_at: text(),
    edit_ratio: real(),
    /** False if `edit_ratio` is an approximation. */
    edit_ratio_exact: integer({ mode: "boolean" }),
    /**
     * The combined length in characters of the draft and the final, after `cleanPair` has removed quoted mail and
     * signatures. Null if there is no edit to learn from.
     */
    pair_length: integer(),
    /**
     * If the request that stored the draft also had a final or feedback, this is their hash. It distinguishes a late
     * retry of that request from a request with a new final.
     */
    sent_final_hash: text(),
    feedback_rating: integer(),
    feedback_comment: text(),
    /** When feedback was last received without a final, or with an empty final. */
    feedback_stored_at: text(),
    /** A model's summary of the edit. Only earlier releases wrote this column. */
    edit_summary: text(),
    /** The run-length encoded word diff between the draft and the final, without quoted mail and signatures. */
    edit_runs: text({ mode: "json" }).$type<number[]>(),
    input: text(),
    ai_draft: text().notNull(),
    human_final: text(),
    /**
     * The app that the draft belongs to: the name of the app key that sent it or had it generated, or "" for the admin
     * key. Null for drafts that are older than this column.
     */
    owner: text(),
    /** The model that wrote the draft. */
    model: text(),
    /** The app's own data about the draft. Whetstone stores it and does not interpret it. */
    metadata: text({ mode: "json" }).$type<Record<string, unknown>>(),
    /** The values of the prompt's placeholders. */
    variables: text({ mode: "json" }).$type<Record<string, string>>(),
    /** Set if the input was a conversation. `input` then holds the same conversation as text. */
    messages: text({ mode: "json" }).$type<{ role: string; content: string }[]>(),
  },
  (table) => [
    index("drafts_by_skill").on(table.skill),
    index("drafts_by_author").on(table.skill, table.author).where(sql`author is not null`),
    index("drafts_of_author").on(table.author).where(sql`author is not null`),
    // A covering index, so that the preview of an erasure can read the context tags without reading the drafts.
    index("drafts_by_context").on(table.context, table.skill).where(sql`context is not null`),
    // Each draft is in exactly one of the next two indexes.
    index("drafts_open").on(table.finalized_at).where(sql`finalized_at is null`),
    index("drafts_with_final").on(table.skill).where(sql`finalized_at is not null`),
    index("drafts_open_by_owner").on(table.owner).where(sql`finalized_at is null`),
    index("drafts_by_trial").on(table.trial_id, table.final_stored_at).where(sql`trial_id is not null`),
    index("drafts_holding_text").on(table.stored_at).where(sql`text_dropped_at is null`),
    index("drafts_by_finalized").on(table.skill, table.finalized_at),
    index("drafts_by_final_stored").on(table.skill, table.final_stored_at),
    index("drafts_by_feedback").on(table.skill, table.feedback_stored_at).where(sql`feedback_stored_at is not null`),
  ],
);

/**
 * Running totals by skill, week and version, so that a chart's query takes the same time however many drafts there are.
 * Triggers keep the totals up to date.
 */
export const trend = sqliteTable(
  "trend",
  {
    skill: text().notNull(),
    /** The date of the week's Monday, in UTC. */
    week: text().notNull(),
    /** 0 for drafts that were recorded without a version. Spend counts towards the live version at the time. */
    version: integer().notNull(),
    finals: integer().notNull().default(0),
    edit_ratio_sum: real().notNull().default(0),
    /** How many finals were sent with no edit. */
    unchanged: integer().notNull().default(0),
    ratings: integer().notNull().default(0),
    rating_sum: integer().notNull().default(0),
    spend_usd: real().notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.skill, table.week, table.version] })],
);

export const trials = sqliteTable(
  "trials",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    /** `control` and `candidate` are the version numbers of the two arms. */
    control: integer().notNull(),
    candidate: integer().notNull(),
    status: text({ enum: ["running", "kept", "rolled_back", "inconclusive"] }).notNull(),
    /** Why the trial ended, and what happened as a result. */
    reason: text(),
    started_by: text().notNull(),
    /** The apps that take part in the trial, or null for all. Other apps get the live version. */
    apps: text({ mode: "json" }).$type<string[]>(),
    max_finals: integer().notNull(),
    started_at: text().notNull(),
    ends_at: text().notNull(),
    ended_at: text(),
    /** The estimated difference between the arms, from which the final `status` was decided. */
    effect: text({ mode: "json" }),
    /** The statistics of both versions when the trial ended. */
    arms: text({ mode: "json" }),
  },
  (table) => [
    uniqueIndex("trials_one_running").on(table.skill).where(sql`status = 'running'`),
    index("trials_by_skill").on(table.skill),
    index("trials_by_skill_and_status").on(table.skill, table.status),
    index("trials_by_status").on(table.status),
  ],
);

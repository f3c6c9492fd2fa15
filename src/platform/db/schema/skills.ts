// The tables for skills and their versions, labels and proposals.

import { type SQL, sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";

/** Every skill name that has a version, a draft or settings. */
export const skills = sqliteTable("skills", {
  name: text().primaryKey(),
  /** Only the settings that differ from the defaults. */
  settings: text({ mode: "json" }).notNull().default({}),
  /** A watermark: the time at which the newest analysed final was stored. */
  analysed_through: text().notNull().default(""),
  created_at: text().notNull(),
  /**
   * An id that stays the same when the skill is renamed. Other ids are derived from it, or from the skill's name if it
   * is null.
   */
  uid: text().$defaultFn(() => crypto.randomUUID()),
});

/** The old names of skills that were renamed or deleted, or are about to be. */
export const formerNames = sqliteTable(
  "former_names",
  {
    name: text().primaryKey(),
    /** The skill's current name, or null if it was deleted. */
    renamed_to: text(),
    /** `moving` means that the rename or deletion is in progress. Jobs under both names are paused until it ends. */
    status: text({ enum: ["requested", "moving", "done"] }).notNull(),
    job_id: text().notNull(),
  },
  (table) => [index("former_names_by_status").on(table.status), index("former_names_by_target").on(table.renamed_to)],
);

/** Named pointers to versions. Only a person can move a label. */
export const labels = sqliteTable(
  "labels",
  {
    skill: text().notNull(),
    label: text().notNull(),
    version: integer().notNull(),
    author: text().notNull(),
    reason: text(),
    updated_at: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.skill, table.label] })],
);

/** The history of changes to labels. */
export const labelMoves = sqliteTable(
  "label_moves",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    label: text().notNull(),
    /** Null if the move created the label. */
    from_version: integer(),
    /** Null if the move removed the label. */
    to_version: integer(),
    author: text().notNull(),
    reason: text(),
    created_at: text().notNull(),
  },
  (table) => [
    index("label_moves_by_skill").on(table.skill),
    index("label_moves_by_label").on(table.skill, table.label),
  ],
);

export const versions = sqliteTable(
  "versions",
  {
    skill: text().notNull(),
    version: integer().notNull(),
    /**
     * `auto_evolve` is a change that was applied automatically, and `review_suggestion` is one that a reviewer
     * approved.
     */
    source: text({ enum: ["manual", "auto_evolve", "review_suggestion", "optimize", "rollback"] }).notNull(),
    author: text().notNull(),
    reason: text(),
    /** The job whose result is the evidence for this version. */
    job_id: text(),
    created_at: text().notNull(),
    content: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.skill, table.version] })],
);

/**
 * The position of an empty `draft_ids` list in a JSON column, or 0 if there is none. When Whetstone's first release
 * erased drafts, it emptied this list but kept the quotes from those drafts. Indexes and queries share this expression,
 * because SQLite uses an expression index only if the query has exactly the same expression.
 */
export const positionOfEmptyDraftIds = (column: "evidence" | "result"): SQL =>
  sql.raw(`instr(${column}, '"draft_ids":[]')`);
/**
 * The position of the `erasures` list in a proposal's evidence, or 0 if there is none. If a proposal quotes a draft,
 * the job that erases the draft adds its own id to this list.
 */
export const positionOfErasures = sql.raw(`instr(evidence, '"erasures":')`);

/**
 * The statuses of a proposal whose change went live at some point. To know whether the change is still live, check the
 * skill's current text.
 */
export const PUBLISHED_STATUSES = ["applied", "approved", "undone"] as const;

export const proposals = sqliteTable(
  "proposals",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    /** The feature that made the proposal, such as `learn` or `optimize`. */
    source: text().notNull(),
    job_id: text(),
    /** The author whose layer the proposal changes, or null if it changes the team's skill. */
    layer: text(),
    /**
     * `held`: safe, but waiting for a trial to end. `applied`: applied automatically. `approved`: applied by a
     * reviewer.
     */
    status: text({ enum: ["pending", "held", "applied", "approved", "rejected", "undone"] }).notNull(),
    classification: text({ enum: ["safe", "risky"] }).notNull(),
    /** Identifies a learned rule's habit. It is unique within a skill, so that no habit is proposed twice. */
    rule_key: text(),
    /** The version that was live when the proposal was made, if any. */
    base_version: integer(),
    /** The version that was created by applying the proposal. */
    version: integer(),
    decided_by: text(),
    decided_at: text(),
    decision_reason: text(),
    created_at: text().notNull(),
    /** The result of the rule review: how well a learned rule has worked in recent drafts. */
    review: text({ mode: "json" }),
    summary: text().notNull(),
    /** The risks that the gate found. */
    reasons: text({ mode: "json" }).notNull(),
    changes: text({ mode: "json" }).notNull(),
    diff: text().notNull(),
    evidence: text({ mode: "json" }).notNull(),
    /**
     * The version of the gate that classified the proposal. Null for the gate's first version, which classified a
     * change as safe unless it had a known risk.
     */
    gate_version: integer(),
  },
  (table) => [
    uniqueIndex("proposals_by_rule").on(table.skill, table.rule_key),
    index("proposals_by_skill").on(table.skill),
    index("proposals_by_skill_and_status").on(table.skill, table.status),
    index("proposals_by_habit").on(table.rule_key, table.status),
    index("proposals_by_status").on(table.status),
    // Every erasure uses the next two indexes to find, across all skills, the proposals that quote erased drafts.
    index("proposals_without_drafts")
      .on(positionOfEmptyDraftIds("evidence"))
      .where(sql`${positionOfEmptyDraftIds("evidence")} > 0`),
    index("proposals_marked_by_erasure").on(positionOfErasures).where(sql`${positionOfErasures} > 0`),
    index("proposals_of_first_gate").on(table.skill).where(sql`gate_version is null and source = 'learn'`),
  ],
);

/**
 * Idempotency keys: one row per action that may happen only once. The row is inserted in the same transaction as the
 * action, so repeating the action fails and writes nothing.
 */
export const decisions = sqliteTable("decisions", {
  id: text().primaryKey(),
  created_at: text().notNull(),
});

/** Learned rules that a person removed from a skill, including rules that were already in an imported skill file. */
export const removedRules = sqliteTable(
  "removed_rules",
  { skill: text().notNull(), rule: text().notNull() },
  (table) => [primaryKey({ columns: [table.skill, table.rule] })],
);

/** Habits that were proposed in more than one skill, so that other skills can be checked for them. */
export const sharedHabits = sqliteTable("shared_habits", {
  key: text().primaryKey(),
  habit: text({ mode: "json" }).notNull(),
});

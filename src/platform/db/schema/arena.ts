// The tables for champions, their matches and the learnings from those matches. The code is in src/features/arena.

import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** The criteria (axes) by which judges compare a skill's outputs. */
export const skillAxes = sqliteTable("skill_axes", {
  skill: text().primaryKey(),
  /**
   * How an initialisation (the match that chooses a champion) finds an output's weaknesses: by web search (`business`),
   * or by asking a second model (`system`).
   */
  skill_type: text({ enum: ["business", "system"] }).notNull(),
  axes: text({ mode: "json" }).$type<string[]>().notNull(),
});

/**
 * One row per match, in the order in which they were decided. A `challenge` judges a challenger against the champion.
 * An `initialisation` generates and compares outputs to choose a champion.
 */
export const matches = sqliteTable(
  "matches",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    job_id: text().notNull(),
    kind: text({ enum: ["challenge", "initialisation"] }).notNull(),
    /**
     * For a challenge: `champion`, `challenger` or `undecided`. For an initialisation: `a` or `b` (the two generated
     * outputs), `improved` (a rewrite of the better one) or `champion`.
     */
    winner: text().notNull(),
    champion_before: text(),
    champion_after: text().notNull(),
    /** The champion's `ChampionStatus`. This and the next two columns hold the values after the match. */
    status: text().notNull(),
    /** How many challenges in a row the champion has survived. */
    consecutive_defenses: integer().notNull(),
    /** How many challenges in a row the challenger has won. */
    consecutive_losses: integer().notNull(),
    created_at: text().notNull(),
    /** The match's pairwise comparisons, each with its ballots. */
    bouts: text({ mode: "json" }).notNull(),
  },
  (table) => [index("matches_by_skill").on(table.skill)],
);

/** Former champions. The current one is stored in the skill's Durable Object. */
export const archivedChampions = sqliteTable(
  "archived_champions",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    /** How the output became champion: `full_benchmark` (an initialisation), `challenge` or `manual`. */
    init_method: text().notNull(),
    /** How an initialisation found the output's weaknesses, such as by web search. See `gapSourceSchema`. */
    benchmark_source: text(),
    eval_axes_used: text({ mode: "json" }).$type<string[]>().notNull(),
    /** How many challenges the champion survived. */
    defenses: integer().notNull(),
    created_at: text().notNull(),
    /** When the champion was chosen or last took part in a match. */
    last_used: text().notNull(),
    archived_at: text().notNull(),
    /**
     * What replaced the champion:
     * - `beaten`: a challenger that won.
     * - `unstable`: an initialisation, after several champions in a row had lost.
     * - `unused`: an initialisation, after a long time without a challenger.
     * - `initialised`: any other initialisation.
     * - `seated_by_hand`: an output that a person set as champion.
     */
    archived_because: text({ enum: ["beaten", "unstable", "unused", "initialised", "seated_by_hand"] }).notNull(),
    replaced_by: text().notNull(),
    input: text(),
    output: text().notNull(),
  },
  (table) => [index("archived_champions_by_skill").on(table.skill)],
);

export const learnings = sqliteTable(
  "learnings",
  {
    id: text().primaryKey(),
    skill: text().notNull(),
    /** `champion-battle` for a challenge, or `champion-init` for an initialisation. */
    source: text({ enum: ["champion-battle", "champion-init"] }).notNull(),
    job_id: text().notNull(),
    created_at: text().notNull(),
    /** Why one output was better than another, in a model's words. */
    text: text().notNull(),
    /** The same reason as general advice, if the model gave any. */
    lesson: text(),
    /** The web pages that the learning is based on. */
    urls: text({ mode: "json" }).$type<string[]>().notNull(),
  },
  (table) => [index("learnings_by_skill").on(table.skill)],
);

import { and, eq, isNotNull, sql } from "drizzle-orm";
import { proposals, removedRules } from "../db/schema/skills.ts";
import type { Services } from "../services.ts";
import type { Change } from "./change.ts";
import { type Condition, splitCondition } from "./conditions.ts";
import { findLiveLayers, isSkillOrLayer, splitLayerName } from "./layers.ts";
import { learnedRules } from "./rule-lines.ts";

/** How a rule has fared in the drafts that were written with it. */
export interface RuleReview {
  at: string;
  finals: number;
  /** Drafts that still break it, and how many of those people mended. */
  broken: number;
  mended: number;
  /** Finals that change a draft back against it, out of the drafts where they could have. */
  undone: number;
  undoable: number;
  verdict: "working" | "stale" | "undone" | "too_early";
}

/** What an output must lack to keep a rule, as the keys of a checklist's item. */
export type RuleCheck = { lacks: string[]; whole_words: boolean } | { not_regex: string };

export interface Rule {
  text: string;
  status: "standing" | "pending" | "rejected";
  layer: string | null;
  condition: Condition | null;
  /** Names its habit. This and the fields below are null for a rule that came with the file, or was reworded in it. */
  key: string | null;
  origin: {
    proposal_id: string;
    job_id: string | null;
    version: number | null;
    at: string | null;
    figures: string;
  } | null;
  /** The miner's description of the habit. */
  habit: unknown;
  check: RuleCheck | null;
  review: RuleReview | null;
}

const NO_ORIGIN = { key: null, origin: null, habit: null, check: null, review: null };

/**
 * Every rule that a skill and its layers have, or were offered. The text decides what stands, so a rule that a person
 * takes out counts as rejected, and stands again if a rollback brings it back.
 */
export async function listRules(services: Services, skill: string): Promise<Rule[]> {
  const { db } = services;
  const { id, layer, status, job_id, version, decided_at, changes, review } = proposals;
  const facts = sql`json_extract(${proposals.evidence}, '$.key', '$.figures', '$.habit', '$.check')`.mapWith(
    JSON.parse,
  );
  const [offered, removed, texts] = await Promise.all([
    db
      .select({ id, layer, status, job_id, version, decided_at, changes, review, facts })
      .from(proposals)
      .where(and(eq(proposals.skill, skill), isNotNull(proposals.rule_key))),
    db.select().from(removedRules).where(isSkillOrLayer(removedRules.skill, skill)),
    findLiveLayers(services, skill),
  ]);

  const rules = new Map<string, Rule>();
  const note = (layer: string | null, text: string, known: Partial<Rule> & Pick<Rule, "status">): void => {
    const place = JSON.stringify([layer, text]);
    rules.set(place, {
      text,
      layer,
      condition: splitCondition(text).condition,
      ...NO_ORIGIN,
      ...rules.get(place),
      ...known,
    });
  };
  for (const row of removed) note(splitLayerName(row.skill).layer, row.rule, { status: "rejected" });
  for (const row of offered) {
    const [key, figures, habit, check] = row.facts;
    const origin = { proposal_id: row.id, job_id: row.job_id, version: row.version, at: row.decided_at, figures };
    const status = row.status === "pending" || row.status === "held" ? "pending" : "rejected";
    note(row.layer, (row.changes as Change[])[0]?.new_text ?? "", {
      status,
      key,
      origin,
      habit,
      check,
      review: row.review as RuleReview | null,
    });
  }
  for (const live of texts)
    for (const { text } of learnedRules(live.content)) note(live.layer, text, { status: "standing" });
  return [...rules.values()];
}

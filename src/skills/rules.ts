import { and, eq, isNotNull, sql } from "drizzle-orm";
import type { Services } from "../platform/config/env.ts";
import { rowidOf } from "../platform/db/page.ts";
import { proposals, removedRules, sharedHabits } from "../platform/db/schema/skills.ts";
import type { Change } from "./change.ts";
import { findLiveLayers, isSkillOrLayer, splitLayerName } from "./layers.ts";
import { type Condition, learnedRules, splitCondition, stripRuleMarkup } from "./learned-rules.ts";
import { presencePredicate } from "./proposals/current-state.ts";

/** How well a rule has worked in the drafts that were written with it. */
export interface RuleReview {
  at: string;
  /** How many finals were reviewed. */
  finals: number;
  /** `broken` counts the drafts that still break the rule, and `mended` counts those of them that people fixed. */
  broken: number;
  mended: number;
  /** Finals in which people reversed the rule, and the number of drafts in which they could have. */
  undone: number;
  undoable: number;
  /** Set if code cannot test the rule, so a model labelled the drafts. */
  marked_by_model?: true;
  /** `stale`: people no longer enforce the rule, or it no longer comes up. `undone`: people edit against it. */
  verdict: "working" | "stale" | "undone" | "too_early";
}

/** What an output must not contain in order to follow a rule, in the format of a checklist item. */
export type RuleCheck = { lacks: string[]; whole_words: boolean } | { not_regex: string };

export interface Rule {
  text: string;
  /** `standing` means that the rule is in effect. */
  status: "standing" | "pending" | "rejected";
  layer: string | null;
  condition: Condition | null;
  /**
   * Identifies the rule's habit. This and the fields below are null for a rule that was imported or edited in the file.
   */
  key: string | null;
  /** The keys of the mined habits that the model merged into this rule. */
  merged_keys: string[];
  origin: {
    proposal_id: string;
    job_id: string | null;
    version: number | null;
    at: string | null;
    /** One sentence with the numbers that supported the proposal. */
    figures: string;
  } | null;
  /** The miner's description of the habit. */
  habit: unknown;
  check: RuleCheck | null;
  review: RuleReview | null;
}

const NO_ORIGIN = { key: null, merged_keys: [], condition: null, origin: null, habit: null, check: null, review: null };

/**
 * Every rule that a skill and its layers contain, or that was proposed for them. The live text determines the status: a
 * rule that a person deletes counts as rejected, and becomes active again if a rollback restores it.
 */
export async function listRules(services: Services, skill: string): Promise<Rule[]> {
  const { db } = services;
  const { id, layer, status, job_id, version, decided_at, changes, review } = proposals;
  const evidence =
    sql`json_extract(${proposals.evidence}, '$.key', '$.figures', '$.habit', '$.check', '$.merged_keys', '$.merged_rules', '$.erased_condition')`.mapWith(
      JSON.parse,
    );
  const [proposalRows, removed, liveLayers] = await Promise.all([
    db
      .select({ id, layer, status, job_id, version, decided_at, changes, review, evidenceFields: evidence })
      .from(proposals)
      .where(and(eq(proposals.skill, skill), isNotNull(proposals.rule_key)))
      .orderBy(rowidOf(proposals)),
    db.select().from(removedRules).where(isSkillOrLayer(removedRules.skill, skill)),
    findLiveLayers(services, skill),
  ]);

  const ruleKey = (layer: string | null, text: string): string => JSON.stringify([layer, text]);
  const proposed = proposalRows.map((row) => {
    const [key, figures, habit, check, merged_keys, mergedRules, erasedCondition] = row.evidenceFields;
    const [change] = row.changes as Change[];
    const text = stripRuleMarkup(change?.new_text ?? "");
    const content = liveLayers.find((live) => live.layer === row.layer)?.content ?? "";
    // A hand-written line that the proposal reworded has no date stamp, so search for its text.
    const isRewordedLine =
      change?.kind === "reword" && row.version !== null && presencePredicate(content)({ ...change, new_text: text });
    return {
      ...{ layer: row.layer, text, key, habit, check, merged_keys: merged_keys ?? [] },
      ...{ isRewordedLine, mergedRules: (mergedRules ?? []) as string[] },
      condition: erasedCondition as Condition | null,
      origin: { proposal_id: row.id, job_id: row.job_id, version: row.version, at: row.decided_at, figures },
      review: row.review as RuleReview | null,
      isOpen: row.status === "pending" || row.status === "held",
    };
  });
  const inFile = liveLayers.flatMap(({ layer, content }) => learnedRules(content).map(({ text }) => ({ layer, text })));
  const removedFromFile = removed.map((row) => ({ layer: splitLayerName(row.skill).layer, text: row.rule }));
  const activeKeys = new Set(
    [...inFile, ...proposed.filter(({ isRewordedLine }) => isRewordedLine)].map(({ layer, text }) =>
      ruleKey(layer, text),
    ),
  );
  // Newest first, since a merged rule may have been merged again.
  for (const { layer, text, mergedRules } of proposed.toReversed()) {
    if (activeKeys.has(ruleKey(layer, text))) for (const part of mergedRules) activeKeys.add(ruleKey(layer, part));
  }

  // Two habits may be approved with the same wording. Both keep their entries, so neither is proposed again.
  const proposedKeys = new Set(proposed.map(({ layer, text }) => ruleKey(layer, text)));
  const fileRules = new Map([...removedFromFile, ...inFile].map((rule) => [ruleKey(rule.layer, rule.text), rule]));
  const withoutProposal = [...fileRules].flatMap(([key, rule]) =>
    proposedKeys.has(key) ? [] : { ...rule, ...NO_ORIGIN, isOpen: false, isRewordedLine: false, mergedRules: [] },
  );
  return [...withoutProposal, ...proposed].map(
    ({ isOpen, isRewordedLine: _reworded, mergedRules: _merged, ...rule }) => ({
      ...rule,
      condition: rule.condition ?? splitCondition(rule.text).condition,
      status: activeKeys.has(ruleKey(rule.layer, rule.text)) ? "standing" : isOpen ? "pending" : "rejected",
    }),
  );
}

/**
 * A row of `shared_habits` holds people's wording, and an author or a context tag, so it is deleted once no proposal
 * refers to it.
 */
export async function removeOrphanedHabits({ db }: Services): Promise<void> {
  const isOrphaned = sql`not exists (select 1 from ${proposals} where rule_key = shared_habits.key)`;
  await db.delete(sharedHabits).where(isOrphaned);
}

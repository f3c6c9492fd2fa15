// Lists a skill's rules and their status, from its live text and its proposals.

import { and, eq, isNotNull, sql } from "drizzle-orm";
import type { Services } from "../platform/config/env.ts";
import { rowidOf } from "../platform/db/page.ts";
import { proposals, removedRules, sharedHabits } from "../platform/db/schema/skills.ts";
import type { Change } from "./change.ts";
import { findLiveLayers, isSkillOrLayer, splitLayerName } from "./layers.ts";
import { type Condition, learnedRules, splitCondition, stripRuleMarkup } from "./learned-rules.ts";
import { presencePredicate } from "./proposals/current-state.ts";
import { isUndecided } from "./proposals/status.ts";

/** How well a rule has worked in the drafts that were written with it. */
export interface RuleReview {
  at: string;
  /** How many finals these counts are based on. */
  finals: number;
  /** How many drafts violated the rule. */
  broken: number;
  /** How many of those violations people fixed. */
  mended: number;
  /** How many drafts followed the rule, but were edited so that the final violates it. */
  undone: number;
  /** How many drafts followed the rule. This is the denominator for `undone`. */
  undoable: number;
  /** Set if code cannot test the rule, so a model judged which texts follow it. */
  marked_by_model?: true;
  /**
   * `stale`: people no longer fix violations, or the rule no longer applies to any draft. `undone`: people's edits
   * reverse the rule.
   */
  verdict: "working" | "stale" | "undone" | "too_early";
}

/** What an output must not contain in order to follow a rule, in the format of a checklist item. */
export type RuleCheck = { lacks: string[]; whole_words: boolean } | { not_regex: string };

export interface Rule {
  text: string;
  /** `standing` means that the rule is in effect. */
  status: "standing" | "pending" | "rejected";
  /** The author whose layer the rule belongs to, or null for a team rule. */
  layer: string | null;
  /** The context tag to which the rule is limited, if any. */
  condition: Condition | null;
  /**
   * Identifies the rule's habit. This field and those below are null or empty for a rule that has no proposal, because
   * it came with an imported file or was edited by hand.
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
  /** The miner's description of the habit. Null if a model found the habit. */
  habit: unknown;
  check: RuleCheck | null;
  review: RuleReview | null;
}

const FIELDS_WITHOUT_PROPOSAL = {
  key: null,
  merged_keys: [],
  condition: null,
  origin: null,
  habit: null,
  check: null,
  review: null,
};

/**
 * Every rule that a skill and its layers contain, or that was proposed for them. The live text determines the status: a
 * rule that a person deletes counts as rejected, and is in effect again if a rollback restores it.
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
    // Includes the skill itself, whose `layer` is null.
    findLiveLayers(services, skill),
  ]);

  const layerAndTextKey = (layer: string | null, text: string): string => JSON.stringify([layer, text]);
  const proposed = proposalRows.map((row) => {
    const [key, figures, habit, check, merged_keys, mergedRules, erasedCondition] = row.evidenceFields;
    const [change] = row.changes as Change[];
    const text = stripRuleMarkup(change?.new_text ?? "");
    const content = liveLayers.find((live) => live.layer === row.layer)?.content ?? "";
    // `learnedRules` finds only lines that end in "(auto: DATE)". A hand-written line that the proposal reworded has no
    // such ending, so search for its text instead.
    const isPresentAsRewordedLine =
      change?.kind === "reword" && row.version !== null && presencePredicate(content)({ ...change, new_text: text });
    return {
      ...{ layer: row.layer, text, key, habit, check, merged_keys: merged_keys ?? [] },
      ...{ isPresentAsRewordedLine, mergedRules: (mergedRules ?? []) as string[] },
      // Set only if a rejected proposal's text was erased. It holds hashes of the condition that the text had.
      condition: erasedCondition as Condition | null,
      origin: { proposal_id: row.id, job_id: row.job_id, version: row.version, at: row.decided_at, figures },
      review: row.review as RuleReview | null,
      isUndecided: isUndecided(row),
    };
  });
  const rulesInLiveText = liveLayers.flatMap(({ layer, content }) =>
    learnedRules(content).map(({ text }) => ({ layer, text })),
  );
  const removedFromText = removed.map((row) => ({ layer: splitLayerName(row.skill).layer, text: row.rule }));
  const activeKeys = new Set(
    [...rulesInLiveText, ...proposed.filter(({ isPresentAsRewordedLine }) => isPresentAsRewordedLine)].map(
      ({ layer, text }) => layerAndTextKey(layer, text),
    ),
  );
  // Rules that were merged into an active rule are active too. Go newest first, because merges can be nested.
  for (const { layer, text, mergedRules } of proposed.toReversed()) {
    if (activeKeys.has(layerAndTextKey(layer, text)))
      for (const mergedText of mergedRules) activeKeys.add(layerAndTextKey(layer, mergedText));
  }

  // Two habits may be approved with the same wording. Both keep their entries, so neither is proposed again.
  const proposedKeys = new Set(proposed.map(({ layer, text }) => layerAndTextKey(layer, text)));
  const currentAndRemovedRules = new Map(
    [...removedFromText, ...rulesInLiveText].map((rule) => [layerAndTextKey(rule.layer, rule.text), rule]),
  );
  const withoutProposal = [...currentAndRemovedRules].flatMap(([key, rule]) =>
    proposedKeys.has(key)
      ? []
      : { ...rule, ...FIELDS_WITHOUT_PROPOSAL, isUndecided: false, isPresentAsRewordedLine: false, mergedRules: [] },
  );
  return [...withoutProposal, ...proposed].map(
    ({ isUndecided, isPresentAsRewordedLine: _reworded, mergedRules: _merged, ...rule }) => ({
      ...rule,
      condition: rule.condition ?? splitCondition(rule.text).condition,
      status: activeKeys.has(layerAndTextKey(rule.layer, rule.text))
        ? "standing"
        : isUndecided
          ? "pending"
          : "rejected",
    }),
  );
}

/**
 * Deletes the rows of `shared_habits` (habits that were proposed in several skills) that no proposal refers to. Such
 * rows can hold personal data: people's wording, and an author or a context tag.
 */
export async function removeOrphanedHabits({ db }: Services): Promise<void> {
  const isOrphaned = sql`not exists (select 1 from ${proposals} where rule_key = shared_habits.key)`;
  await db.delete(sharedHabits).where(isOrphaned);
}

// A layer holds one author's personal rules. In that author's prompt only, they override conflicting lines of the
// shared (team) skill.

import { and, type Column, eq, inArray, max, type SQL, sql } from "drizzle-orm";
import type { Services } from "../platform/config/env.ts";
import { PUBLISHED_STATUSES, proposals, versions } from "../platform/db/schema/skills.ts";
import { applyPatch, type Change } from "./change.ts";
import { findConflicts, parseStance, type Stance } from "./guidelines/conflicts.ts";
import { learnedRules, splitCondition, stripRuleMarkup } from "./learned-rules.ts";

/**
 * The name under which a layer is versioned. It cannot collide with a skill name, which never contains "@". Without an
 * author, this is the skill's own name.
 */
export function layerName(skill: string, author?: string | null): string {
  return author ? `${skill}@${author}` : skill;
}

/** The inverse of `layerName`. A layer is identified by its author, so `layer` is that author's name, or null. */
export function splitLayerName(name: string): { skill: string; layer: string | null } {
  const at = name.indexOf("@");
  return at < 0 ? { skill: name, layer: null } : { skill: name.slice(0, at), layer: name.slice(at + 1) };
}

/** The display name of a skill or layer. */
export function layerTitle({ skill, layer }: { skill: string; layer: string | null }): string {
  return layer ? `${skill} (layer of ${layer})` : skill;
}

/**
 * Matches the name of a skill or of any of its layers. It uses a range, so that SQLite can use the index: "A" is the
 * character after "@".
 */
export function isSkillOrLayer(name: Column | SQL, skill: string): SQL {
  return sql`(${name} = ${skill} or (${name} > ${`${skill}@`} and ${name} < ${`${skill}A`}))`;
}

export interface LiveLayer {
  /** The layer's author, or null for the skill itself. */
  layer: string | null;
  version: number;
  content: string;
}

/** The live text of a skill and of each of its layers. */
export async function findLiveLayers({ db }: Services, skill: string): Promise<LiveLayer[]> {
  // With max(), SQLite takes non-aggregated columns from the row that has the maximum.
  const rows = await db
    .select({ name: versions.skill, version: max(versions.version), content: versions.content })
    .from(versions)
    .where(isSkillOrLayer(versions.skill, skill))
    .groupBy(versions.skill);
  return rows.map(({ name, version, content }) => ({
    layer: splitLayerName(name).layer,
    version: version ?? 0,
    content,
  }));
}

/**
 * The stored stance of each rule that the miner found, keyed by rule text. A stance is a structured form of what a rule
 * requires or forbids. Rules that a reviewer reworded are left out, because their stances describe the old wording.
 * `name` is the name of a skill or a layer.
 */
export async function findStoredStances({ db }: Services, name: string): Promise<Map<string, Stance>> {
  const { skill, layer } = splitLayerName(name);
  const stance = sql<Stance | null>`${proposals.evidence} -> 'stance'`.mapWith(JSON.parse);
  const rows = await db
    .select({ summary: proposals.summary, changes: proposals.changes, stance })
    .from(proposals)
    .where(
      and(
        eq(proposals.skill, skill),
        inArray(proposals.status, PUBLISHED_STATUSES),
        sql`${proposals.layer} is ${layer}`,
      ),
    );
  return new Map(
    rows.flatMap(({ summary, changes, stance }) =>
      stance && stripRuleMarkup((changes as Change[])[0]?.new_text ?? "") === summary
        ? [[splitCondition(summary).unconditionalText, stance]]
        : [],
    ),
  );
}

/**
 * Memoises `withLayer`. The outer key is the layer's map of stances, so entries are freed when live-prompt.ts evicts
 * the layer from its cache. The inner key is the layer's text plus the team prompt.
 */
const promptCache = new WeakMap<Map<string, Stance>, Map<string, string>>();

/** The team prompt, minus the lines that the layer overrides, followed by the layer. */
export function withLayer(teamPrompt: string, layerText: string, stances: Map<string, Stance>): string {
  const promptsByText = promptCache.get(stances) ?? new Map<string, string>();
  promptCache.set(stances, promptsByText);
  const key = `${layerText}\0${teamPrompt}`;
  const combined =
    promptsByText.get(key) ?? `${removeOverriddenLines(teamPrompt, layerText, stances).trimEnd()}\n\n${layerText}`;
  promptsByText.set(key, combined);
  return combined;
}

function removeOverriddenLines(teamPrompt: string, layerText: string, stances: Map<string, Stance>): string {
  // A conditional rule overrides nothing, because the team's line still applies in other contexts.
  const rules = learnedRules(layerText).filter(({ text }) => !splitCondition(text).condition);
  let prompt = teamPrompt;
  for (const { text } of rules) {
    const stance = stances.get(text) ?? parseStance(text);
    for (const { text: sentence, isCertain, resolution } of findConflicts(prompt, stance)) {
      // An uncertain conflict is resolved only if the reviewer was shown that the rule overrides this sentence.
      if (!resolution || !(isCertain || stance.overrides?.includes(sentence))) continue;
      const patched = applyPatch(prompt, { old_text: resolution.before, new_text: resolution.after });
      if (patched.ok) prompt = patched.content;
    }
  }
  return prompt;
}

// An author's own rule takes the place of a team line that says otherwise, in that author's prompt only.
import { and, eq, inArray, sql } from "drizzle-orm";
import type { Services } from "../platform/config/env.ts";
import { proposals } from "../platform/db/schema/skills.ts";
import { applyPatch, type Change } from "./change.ts";
import { splitCondition } from "./conditions.ts";
import { findConflicts, type Stance, stanceOfText } from "./conflicts.ts";
import { splitLayerName } from "./layers.ts";
import { bareRule, learnedRules } from "./rule-lines.ts";

/** What each mined rule of a layer asks for, by its text. One that a person reworded may now ask for something else. */
export async function findStances({ db }: Services, name: string): Promise<Map<string, Stance>> {
  const { skill, layer } = splitLayerName(name);
  const stance = sql<Stance | null>`${proposals.evidence} -> 'stance'`.mapWith(JSON.parse);
  const rows = await db
    .select({ summary: proposals.summary, changes: proposals.changes, stance })
    .from(proposals)
    .where(
      and(
        eq(proposals.skill, skill),
        inArray(proposals.status, ["applied", "approved"]),
        sql`${proposals.layer} is ${layer}`,
      ),
    );
  return new Map(
    rows.flatMap(({ summary, changes, stance }) =>
      stance && bareRule((changes as Change[])[0]?.new_text ?? "") === summary
        ? [[splitCondition(summary).bare, stance]]
        : [],
    ),
  );
}

/** Served prompts by their two parts. They last as long as the cached layer that the stances belong to. */
const served = new WeakMap<Map<string, Stance>, Map<string, string>>();

/** The team's prompt without what the layer's rules override, and then the layer. */
export function withLayer(team: string, layer: string, stances: Map<string, Stance>): string {
  const known = served.get(stances) ?? new Map<string, string>();
  served.set(stances, known);
  const key = `${layer}\0${team}`;
  const whole = known.get(key) ?? `${withoutOverridden(team, layer, stances).trimEnd()}\n\n${layer}`;
  known.set(key, whole);
  return whole;
}

function withoutOverridden(team: string, layer: string, stances: Map<string, Stance>): string {
  // A rule for one situation leaves the team's line in force for the others.
  const rules = learnedRules(layer).filter(({ text }) => !splitCondition(text).condition);
  let prompt = team;
  for (const { text } of rules) {
    const stance = stances.get(text) ?? stanceOfText(text);
    for (const { text: sentence, isCertain, resolution } of findConflicts(prompt, stance)) {
      if (!resolution || !(isCertain || stance.overrides?.includes(sentence))) continue;
      const patched = applyPatch(prompt, { old_text: resolution.before, new_text: resolution.after });
      if (patched.ok) prompt = patched.content;
    }
  }
  return prompt;
}

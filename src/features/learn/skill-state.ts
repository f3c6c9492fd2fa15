// Reads what an analysis needs to know about a skill: its text, layers, settings, rules and pending proposals.
// Wherever a function takes a `layer`, that is an author's name, or null for the team's skill.

import { and, eq, inArray } from "drizzle-orm";
import { splitLines } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Risk } from "../../skills/gate.ts";
import { findLiveLayers, type LiveLayer, layerName } from "../../skills/layers.ts";
import { type Condition, splitCondition, stripRuleMarkup } from "../../skills/learned-rules.ts";
import { baseContent } from "../../skills/proposals/proposal.ts";
import { listRules, type Rule } from "../../skills/rules.ts";
import { readSettings, type SkillSettings } from "../../skills/settings.ts";

/** A snapshot of a skill for an analysis. The job's journal stores it, so its property names must not change. */
export interface SkillState {
  name: string;
  /** The live version of the team's skill and of each author's layer. */
  layers: LiveLayer[];
  settings: SkillSettings;
  rules: Rule[];
  /** The proposals that are pending because people made their edit in too small a share of drafts. */
  lowFrequencyProposalIds: string[];
  /** The proposals that are pending because their rule was suggested by other skills, not learned by this one. */
  sharedHabitProposalIds: string[];
  /** Each context tag that is the condition of a rule that a person approved, or of a line that a person wrote. */
  approvedTags: Condition[];
}

export async function readSkillState(services: Services, name: string): Promise<SkillState> {
  const [layers, settings, rules, rows] = await Promise.all([
    findLiveLayers(services, name),
    readSettings(services, name),
    listRules(services, name),
    services.db
      .select({ id: proposals.id, reasons: proposals.reasons, status: proposals.status })
      .from(proposals)
      .where(and(eq(proposals.skill, name), inArray(proposals.status, ["pending", "approved"]))),
  ]);
  const [pending, approved] = ["pending", "approved"].map((status) => rows.filter((row) => row.status === status)) as [
    typeof rows,
    typeof rows,
  ];
  // A rule's `origin` is the proposal that added it, so any other line of the skill was written by a person.
  const proposedLines = new Set(rules.flatMap(({ origin, text }) => (origin ? text : [])));
  const approvedLines = [
    ...rules.flatMap(({ origin, text }) => (approved.some(({ id }) => id === origin?.proposal_id) ? text : [])),
    ...layers.flatMap(({ content }) =>
      splitLines(content).filter((line) => splitCondition(line).condition && !proposedLines.has(stripRuleMarkup(line))),
    ),
  ];
  const pendingIdsWithRisk = (riskCode: string): string[] =>
    pending.filter(({ reasons }) => (reasons as Risk[]).some(({ code }) => code === riskCode)).map(({ id }) => id);
  return {
    name,
    layers,
    settings,
    rules,
    lowFrequencyProposalIds: pendingIdsWithRisk("low_frequency"),
    sharedHabitProposalIds: pendingIdsWithRisk("other_skills"),
    approvedTags: approvedLines.flatMap((line) => splitCondition(line).condition ?? []),
  };
}

function liveLayer({ layers }: SkillState, layer: string | null): LiveLayer | undefined {
  return layers.find((live) => live.layer === layer);
}

export function layerText(skill: SkillState, layer: string | null): string {
  return baseContent(layerName(skill.name, layer), liveLayer(skill, layer));
}

/** The text of the team's skill, followed by the text of the author's layer if `layer` is set. */
export function servedText(skill: SkillState, layer: string | null): string {
  return layer ? `${layerText(skill, null)}\n${layerText(skill, layer)}` : layerText(skill, null);
}

export function liveVersionNumberOf(skill: SkillState, layer: string | null): number | null {
  return liveLayer(skill, layer)?.version ?? null;
}

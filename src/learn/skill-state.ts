import { and, eq } from "drizzle-orm";
import { proposals } from "../db/schema/skills.ts";
import type { Services } from "../services.ts";
import type { Risk } from "../skills/gate.ts";
import { findLiveLayers, type LiveLayer, layerName } from "../skills/layers.ts";
import { startingText } from "../skills/proposals/apply.ts";
import { listRules, type Rule } from "../skills/rules.ts";
import { readSettings, type SkillSettings } from "../skills/settings.ts";

/** A skill as a learn job reads it. */
export interface SkillState {
  name: string;
  layers: LiveLayer[];
  settings: SkillSettings;
  rules: Rule[];
  /** The proposals that wait because too few drafts follow their rule. */
  weakIds: string[];
  /** The proposals that wait because only other skills have learned their rule. */
  suggestedIds: string[];
}

export async function readSkill(services: Services, name: string): Promise<SkillState> {
  const [layers, settings, rules, waiting] = await Promise.all([
    findLiveLayers(services, name),
    readSettings(services, name),
    listRules(services, name),
    services.db
      .select({ id: proposals.id, reasons: proposals.reasons })
      .from(proposals)
      .where(and(eq(proposals.skill, name), eq(proposals.status, "pending"))),
  ]);
  const waitingFor = (reason: string): string[] =>
    waiting.filter(({ reasons }) => (reasons as Risk[]).some(({ code }) => code === reason)).map(({ id }) => id);
  return {
    name,
    layers,
    settings,
    rules,
    weakIds: waitingFor("low_frequency"),
    suggestedIds: waitingFor("other_skills"),
  };
}

function liveOf({ layers }: SkillState, layer: string | null): LiveLayer | undefined {
  return layers.find((live) => live.layer === layer);
}

export function textOf(skill: SkillState, layer: string | null): string {
  return startingText(layerName(skill.name, layer), liveOf(skill, layer));
}

export function versionOf(skill: SkillState, layer: string | null): number | null {
  return liveOf(skill, layer)?.version ?? null;
}

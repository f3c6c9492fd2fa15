// Prepares and validates the inputs of a run.

import { type Checklist, type ChecklistItem, checksFor } from "../../evals/checklist.ts";
import { describeNeeds, type SkillNeeds } from "../../evals/needs.ts";
import { type Evals, needsOfSkill } from "../../evals/store.ts";
import { Problem } from "../../lib/errors.ts";
import { findPlaceholders } from "../../lib/text/placeholders.ts";
import type { Services } from "../../platform/config/env.ts";
import type { ModelRoles } from "../../platform/llm/catalog.ts";
import type { Rule } from "../../skills/rules.ts";
import { modelsOf } from "../../skills/settings.ts";
import { promptOf } from "../../skills/skill-file.ts";
import { requireLiveVersion } from "../../skills/versions.ts";
import type { OptimizeOptions } from "./options.ts";

/** The skill at the start of a run. The run works on this copy. */
export interface SkillSnapshot {
  skill: string;
  version: number;
  content: string;
  /** Journalled under the names of the API's `models` option. Read it through `modelRolesOf`. */
  models: { execute: string; mutate: string; judge: string };
}

export function modelRolesOf({ models }: SkillSnapshot): ModelRoles {
  return { write: models.execute, analyse: models.mutate, judge: models.judge };
}

export async function snapshotSkill(
  services: Services,
  skill: string,
  options: OptimizeOptions,
): Promise<SkillSnapshot> {
  const [{ version, content }, { write, analyse, judge }] = await Promise.all([
    requireLiveVersion(services, skill),
    modelsOf(services, skill),
  ]);
  return { skill, version, content, models: { execute: write, mutate: analyse, judge, ...options.models } };
}

/** A checklist or cases in the request override the stored ones. An external metric uses neither. */
export function resolveEvals(options: OptimizeOptions, stored: Evals): Evals {
  if (options.metric) return { checklist: null, cases: [], files: [] };
  return { ...stored, checklist: options.checklist ?? stored.checklist, cases: options.cases ?? stored.cases };
}

/** Throws if the run cannot be scored. Otherwise reports what the skill needs that the run cannot provide. */
export function checkPreconditions(
  { skill, content }: SkillSnapshot,
  { checklist, cases, files }: Evals,
  options: OptimizeOptions,
): { needs: SkillNeeds; warnings: string[] } {
  if (options.metric) return { needs: { missing_files: [], scripts: [], tools: [] }, warnings: [] };
  if (cases.length === 0) {
    throw new Problem("invalid_input", "There are no cases.", {
      apiAdvice: `Send "cases", or store some with PUT /v1/skills/${skill}/cases.`,
    });
  }
  const unscored = cases.find(
    (testCase) => !checksFor(checklist, testCase).some(({ guard, weight }) => !guard && weight > 0),
  );
  if (unscored) {
    const cause = checklist ? "The checklist has only guards" : "There is no checklist";
    throw new Problem(
      "invalid_input",
      `${cause}, and the case "${unscored.id}" has no expectations, so it cannot be scored.`,
      { apiAdvice: `Send "checklist", or store one with PUT /v1/skills/${skill}/checklist.` },
    );
  }

  const needs = needsOfSkill(content, { cases, files });
  const variableNames = cases.map(
    ({ variables }) => new Set(Object.keys(variables ?? {}).map((name) => name.normalize())),
  );
  const unfilled = findPlaceholders(promptOf(content)).filter((name) =>
    variableNames.some((names) => !names.has(name)),
  );
  const warnings = describeNeeds(needs);
  if (unfilled.length > 0)
    warnings.push(`Some cases have no value for these placeholders, which are left unfilled: ${unfilled.join(", ")}.`);
  return { needs, warnings };
}

/**
 * Adds a guard for each active learned rule that code can check and that has no layer or condition. These guards do not
 * count towards the checklist's size limits.
 */
export function withRuleGuards(checklist: Checklist | null, rules: Rule[]): Checklist {
  const items: ChecklistItem[] = [...(checklist?.items ?? [])];
  const taken = new Set(items.map(({ id }) => id));
  let number = 0;
  for (const { text, status, layer, condition, check } of rules) {
    if (!check || status !== "standing" || layer || condition) continue;
    do number++;
    while (taken.has(`learned-rule-${number}`));
    items.push({ id: `learned-rule-${number}`, question: text, weight: 0, guard: true, ...check });
  }
  return { scoring: { method: "weighted_average" }, ...checklist, items };
}

// Prepares and validates the inputs of an optimiser run.

import { AGENT_MODEL, modelOrAgent } from "../../evals/agent.ts";
import type { Checklist, ChecklistItem } from "../../evals/checklist.ts";
import { NO_UNMET_DEPENDENCIES, type UnmetDependencies } from "../../evals/dependencies.ts";
import { validateRunnable } from "../../evals/runnable.ts";
import type { EvalSuite } from "../../evals/store.ts";
import type { Services } from "../../platform/config/env.ts";
import type { ModelRoles } from "../../platform/llm/catalog.ts";
import type { Rule } from "../../skills/rules.ts";
import { modelsForSkill } from "../../skills/settings.ts";
import { requireLiveVersion } from "../../skills/versions.ts";
import type { OptimizeOptions } from "./options.ts";

/** The skill at the start of a run. The run works on this copy. */
export interface SkillSnapshot {
  skill: string;
  version: number;
  content: string;
  /**
   * The keys are those of the API's `models` option, and are stored in the journal: `execute` is the `write` role, and
   * `mutate` is the `analyse` role. `modelRolesOf` converts them to the role names.
   */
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
    modelsForSkill(services, skill),
  ]);
  const { agent } = options;
  const models = {
    execute: write,
    mutate: modelOrAgent(services.env, analyse, agent),
    judge: modelOrAgent(services.env, judge, agent),
    ...options.models,
    ...(agent && { execute: AGENT_MODEL }),
  };
  return { skill, version, content, models };
}

/** A checklist or cases in the request override the stored ones. An external metric uses neither. */
export function resolveEvalSuite(options: OptimizeOptions, stored: EvalSuite): EvalSuite {
  if (options.metric) return { checklist: null, cases: [], files: [] };
  return { ...stored, checklist: options.checklist ?? stored.checklist, cases: options.cases ?? stored.cases };
}

/**
 * Throws if the run cannot be scored. Otherwise reports the skill's dependencies, such as tools, that the run cannot
 * provide.
 */
export function checkPreconditions(
  snapshot: SkillSnapshot,
  evals: EvalSuite,
  { metric, agent }: OptimizeOptions,
): { needs: UnmetDependencies; warnings: string[] } {
  return metric
    ? { needs: NO_UNMET_DEPENDENCIES, warnings: [] }
    : validateRunnable(snapshot, evals, agent ? "agent" : "text");
}

/**
 * Adds a guard for each learned rule that is live (its status is `standing`), that code can check, and that is not
 * limited to one author or context. These guards do not count towards the checklist's size limits.
 */
export function withRuleGuards(checklist: Checklist | null, rules: Rule[]): Checklist {
  const items: ChecklistItem[] = [...(checklist?.items ?? [])];
  const usedIds = new Set(items.map(({ id }) => id));
  let idSuffix = 0;
  for (const { text, status, layer, condition, check } of rules) {
    if (!check || status !== "standing" || layer || condition) continue;
    do idSuffix++;
    while (usedIds.has(`learned-rule-${idSuffix}`));
    items.push({ id: `learned-rule-${idSuffix}`, question: text, weight: 0, guard: true, ...check });
  }
  return { scoring: { method: "weighted_average" }, ...checklist, items };
}

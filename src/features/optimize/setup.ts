import { checksFor } from "../../evals/checklist.ts";
import { describeNeeds, type Needs } from "../../evals/needs.ts";
import { type Evals, needsOfSkill } from "../../evals/store.ts";
import { Problem } from "../../lib/errors.ts";
import { findPlaceholders } from "../../lib/text/prompt.ts";
import type { Services } from "../../platform/config/env.ts";
import { modelsOf } from "../../skills/settings.ts";
import { promptOf } from "../../skills/skill-file.ts";
import { requireLiveVersion } from "../../skills/versions.ts";
import type { OptimizeOptions } from "./options.ts";

/** The skill as the run found it. The run works on this copy. */
export interface Subject {
  skill: string;
  version: number;
  content: string;
  models: { execute: string; mutate: string; judge: string };
}

export async function readSubject(services: Services, skill: string, options: OptimizeOptions): Promise<Subject> {
  const [{ version, content }, { write, analyse, judge }] = await Promise.all([
    requireLiveVersion(services, skill),
    modelsOf(services, skill),
  ]);
  return { skill, version, content, models: { execute: write, mutate: analyse, judge, ...options.models } };
}

/** What was sent with the run takes the place of what is stored. An outside metric uses neither. */
export function evalsFor(options: OptimizeOptions, stored: Evals): Evals {
  if (options.metric) return { checklist: null, cases: [], files: [] };
  return { ...stored, checklist: options.checklist ?? stored.checklist, cases: options.cases ?? stored.cases };
}

/** Throws unless the run can be scored, and names what the skill counts on but will not get. */
export function checkPreconditions(
  { skill, content }: Subject,
  { checklist, cases, files }: Evals,
  options: OptimizeOptions,
): { needs: Needs; warnings: string[] } {
  if (options.metric) return { needs: { missing_files: [], scripts: [], tools: [] }, warnings: [] };
  if (cases.length === 0) {
    throw new Problem(422, `There are no cases. Send "cases", or store some with PUT /v1/skills/${skill}/cases.`);
  }
  const unscored = cases.find(
    (testCase) => !checksFor(checklist, testCase).some(({ guard, weight }) => !guard && weight > 0),
  );
  if (unscored) {
    const cause = checklist ? "The checklist has only guards" : "There is no checklist";
    throw new Problem(
      422,
      `${cause}, and the case "${unscored.id}" has no expectations, so nothing gives a score. Send "checklist", or store one with PUT /v1/skills/${skill}/checklist.`,
    );
  }

  const needs = needsOfSkill(content, { cases, files });
  const named = cases.map(({ variables }) => new Set(Object.keys(variables ?? {}).map((name) => name.normalize())));
  const unfilled = findPlaceholders(promptOf(content)).filter((name) => named.some((names) => !names.has(name)));
  const warnings = describeNeeds(needs);
  if (unfilled.length > 0)
    warnings.push(`Some cases give no value for these placeholders, which stay as they are: ${unfilled.join(", ")}.`);
  return { needs, warnings };
}

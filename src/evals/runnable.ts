// Checks that a skill's cases can be run and scored, and builds the system prompt for each case. Evals and optimiser
// runs both use this module.

import { Problem } from "../lib/errors.ts";
import { fillPlaceholders, findPlaceholders } from "../lib/text/placeholders.ts";
import type { AttachedFile } from "../skills/attached-file.ts";
import { withAttachedFiles } from "../skills/files.ts";
import { promptOf } from "../skills/skill-file.ts";
import type { Case } from "./cases.ts";
import { checksFor, isJudged, needsWorkspace } from "./checklist.ts";
import { describeUnmetDependencies, NO_UNMET_DEPENDENCIES, type UnmetDependencies } from "./dependencies.ts";
import type { RunKind } from "./execution.ts";
import { type EvalSuite, unmetDependenciesOfSkill } from "./store.ts";

/** The system prompt for a case: the attached files, then the skill's body with its placeholders filled. */
export function buildSystemPrompt(content: string, testCase: Case, files: AttachedFile[]): string {
  return withAttachedFiles(fillPlaceholders(promptOf(content), testCase.variables ?? {}).text, files);
}

export function usesJudge({ checklist, cases }: EvalSuite): boolean {
  return cases.some((testCase) => checksFor(checklist, testCase).some(isJudged));
}

/**
 * Throws if the cases cannot be scored. Otherwise returns any warnings, and `needs`: the files, scripts and tools that
 * the skill depends on but that the run cannot provide.
 */
export function validateRunnable(
  { skill, content }: { skill: string; content: string },
  { checklist, cases, files }: EvalSuite,
  kind: RunKind,
): { needs: UnmetDependencies; warnings: string[] } {
  if (cases.length === 0) {
    throw new Problem("invalid_input", "There are no cases.", {
      apiAdvice: `Send "cases", or store some with PUT /v1/skills/${skill}/cases.`,
    });
  }
  for (const testCase of cases) {
    const checks = checksFor(checklist, testCase);
    if (!checks.some(({ guard, weight }) => !guard && weight > 0)) {
      const cause = checklist ? "The checklist has only guards" : "There is no checklist";
      throw new Problem(
        "invalid_input",
        `${cause}, and the case "${testCase.id}" has no expectations, so it cannot be scored.`,
        { apiAdvice: `Send "checklist", or store one with PUT /v1/skills/${skill}/checklist.` },
      );
    }
    const workspaceCheck = kind === "text" && checks.find(needsWorkspace);
    if (workspaceCheck) {
      throw new Problem(
        "invalid_input",
        `The check "${workspaceCheck.id}" is about files, tools or a command, which a plain-text run does not have. Run the skill from the command line with --agent.`,
      );
    }
  }

  const needs = kind === "agent" ? NO_UNMET_DEPENDENCIES : unmetDependenciesOfSkill(content, { cases, files });
  const variableNames = cases.map(
    ({ variables }) => new Set(Object.keys(variables ?? {}).map((name) => name.normalize())),
  );
  const unfilled = findPlaceholders(promptOf(content)).filter((name) =>
    variableNames.some((names) => !names.has(name)),
  );
  const warnings = describeUnmetDependencies(needs);
  if (unfilled.length > 0)
    warnings.push(`Some cases have no value for these placeholders, which are left unfilled: ${unfilled.join(", ")}.`);
  return { needs, warnings };
}

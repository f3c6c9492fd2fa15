// If a skill that needs tools is optimised without them, it is tuned on answers such as "I can't run commands".

import { describeUnmetDependencies, needsAgent } from "../../evals/needs.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { CliError, EXIT, isInteractive, printWarning } from "../output.ts";
import { findSkillDependencies } from "../sync/companions.ts";

/**
 * Throws if the skill needs tools, unless the user passed `--as-text` or confirms in a terminal. `alternative` is the
 * advice in the error message, such as how to run the skill with its tools.
 */
export async function requireTextSkill(
  skill: SkillFolder,
  asText: boolean | undefined,
  alternative: string,
): Promise<void> {
  const needs = { ...findSkillDependencies(skill, skill.read()), missing_files: [] };
  if (asText || !needsAgent(needs)) return;
  const cause = `${skill.name} needs tools, and a text-only run would optimise it for a model that has none. ${describeUnmetDependencies(needs).join(" ")}`;
  if (isInteractive()) {
    printWarning(cause);
    if (await (await import("../ask.ts")).askYesNo("Optimise it as plain text anyway?")) return;
  }
  const message = `${isInteractive() ? "" : `${cause} `}${alternative}, or add --as-text to continue without tools.`;
  throw new CliError(message, EXIT.needsInput, { needs });
}

// Prevents an accidental text-only optimiser run (one without an agent) of a skill that needs tools. Such a run would
// tune the skill on answers like "I can't run commands".

import { describeUnmetDependencies, needsAgent } from "../../evals/dependencies.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { CliError, EXIT, isInteractive, printWarning } from "../output.ts";
import { findSkillDependencies } from "../sync/companions.ts";

/**
 * Throws if the skill needs tools, unless the user passed `--as-text` or confirms in a terminal. `advice` goes into
 * the error message, and says what to do instead, such as how to run the skill with its tools.
 */
export async function confirmIfSkillNeedsTools(
  skill: SkillFolder,
  asText: boolean | undefined,
  advice: string,
): Promise<void> {
  const { scripts, tools } = findSkillDependencies(skill, skill.read());
  const dependencies = { missing_files: [], scripts, tools };
  if (asText || !needsAgent(dependencies)) return;
  const details = describeUnmetDependencies(dependencies).join(" ");
  const problem = `${skill.name} needs tools, and a text-only run would optimise it for a model that has none.`;
  const explanation = `${problem} ${details}`;
  if (isInteractive()) {
    printWarning(explanation);
    if (await (await import("../ask.ts")).askYesNo("Optimise it as plain text anyway?")) return;
  }
  const message = `${isInteractive() ? "" : `${explanation} `}${advice}, or add --as-text to continue without tools.`;
  throw new CliError(message, EXIT.needsInput, { needs: dependencies });
}

// Warns the user before a command creates a new version of a skill, because a new version ends any running trial.

import type { Api } from "../client/index.ts";
import { describeTrialInterruption } from "../skills/trial-verdict.ts";
import { CliError, EXIT, isInteractive, printWarning } from "./output.ts";

/**
 * Warns if the skill has a running trial, and returns true in that case. `action` is the subject of the warning's
 * sentence, such as "Approving".
 */
export async function warnIfTrialRunning(api: Api, skill: string, action: string): Promise<boolean> {
  const { items } = await api("GET /trials", { query: { skill, status: "running", limit: 1 } });
  for (const trial of items) printWarning(`${skill}: ${action} ${describeTrialInterruption(trial)}.`);
  return items.length > 0;
}

/**
 * Warns of a running trial, and asks whether to end it. Returns false only if the user answers no. The question is
 * skipped if `yes` (the `--yes` flag) is set or if there is no terminal.
 */
export async function askBeforeEndingTrial(api: Api, skill: string, action: string, yes = false): Promise<boolean> {
  if (!(await warnIfTrialRunning(api, skill, action)) || yes || !isInteractive()) return true;
  return (await import("./ask.ts")).askYesNo("End the trial?");
}

/** Like `askBeforeEndingTrial`, but throws if the user answers no. */
export async function requireConsentToEndTrial(api: Api, skill: string, action: string, yes = false): Promise<void> {
  if (!(await askBeforeEndingTrial(api, skill, action, yes)))
    throw new CliError(`${skill} was not changed, and its trial continues.`, EXIT.needsInput);
}

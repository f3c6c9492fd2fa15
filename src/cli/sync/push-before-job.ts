// Jobs run on the live version, so a command that starts a job for a local skill first pushes (uploads) the skill's
// file. The user did not ask for this push, so it never removes a learned rule, and it needs the user's consent to
// change the live version on a shared server (the one at WHETSTONE_URL).

import type { SkillFolder } from "../files/skill-folder.ts";
import {
  CliError,
  commandHint,
  EXIT,
  isInteractive,
  printDiff,
  printInfo,
  printWarning,
  shellQuote,
} from "../output.ts";
import type { Server } from "../session.ts";
import { diffIgnoringLineEndings, isSameText } from "./merge.ts";
import { hasConflicts, learnedRulesRemovedByPush, planSync, printReport, push, type SyncPlan } from "./sync.ts";

function wouldChangeSharedServer({ isShared }: Server, { live, text }: SyncPlan): boolean {
  return isShared && live !== null && !isSameText(text, live.content);
}

/** Whether `pushBeforeJob` would stop, or ask the user, instead of simply pushing. */
export function pushNeedsConfirmation(server: Server, plan: SyncPlan): boolean {
  return hasConflicts(plan) || learnedRulesRemovedByPush(plan).length > 0 || wouldChangeSharedServer(server, plan);
}

export async function pushBeforeJob(
  server: Server,
  skill: SkillFolder,
  { hasConsent = false } = {},
): Promise<SyncPlan> {
  const plan = await planSync(server, skill);
  const pushCommand = commandHint(`push ${shellQuote(skill.displayPath())}`);
  if (!hasConflicts(plan)) {
    const missingRules = learnedRulesRemovedByPush(plan);
    if (missingRules.length > 0) {
      const cause = `${skill.displayPath()} lacks learned rules that are live:\n  ${missingRules.join("\n  ")}`;
      const advice = `Restore them, or reject them with ${pushCommand}. Nothing was changed.`;
      throw new CliError(`${cause}\n${advice}`, EXIT.needsInput, { missing_rules: missingRules });
    }
    if (wouldChangeSharedServer(server, plan) && !hasConsent && !(await askToPush(server, skill, plan))) {
      const cause = `${skill.displayPath()} has edits that are not live at ${server.name}, and this command uses the live version.`;
      const advice = `Make them live with ${pushCommand}, or try them on a local data folder with --data.`;
      throw new CliError(`${cause} ${advice}`, EXIT.needsInput);
    }
  }

  const report = await push(server, skill, plan, { yes: hasConsent });
  if (report.state === "conflict") {
    printReport(report, "push");
    throw new CliError(`${skill.name} has a conflict. Resolve it first.`, EXIT.needsInput, report);
  }
  for (const warning of report.warnings) printWarning(warning);
  if (report.state !== "unchanged") printInfo(`Pushed ${report.path} as version ${report.version}, which is now live.`);
  // `other_way_due` means that a sync in the opposite direction is still needed.
  const { other_way_due: isPullNeeded } = report;
  if (isPullNeeded)
    printInfo(
      `The live version has changes that ${report.path} lacks. This command uses the live version, with those changes.`,
    );
  return plan;
}

async function askToPush(server: Server, skill: SkillFolder, { live, text }: SyncPlan): Promise<boolean> {
  if (!live || !isInteractive()) return false;
  printDiff(diffIgnoringLineEndings(live.content, text, [`v${live.version}`, skill.displayPath()]));
  const { askYesNo } = await import("../ask.ts");
  return askYesNo(
    `This command uses the live version. Do you want to make these edits live for every app that uses ${server.name}?`,
  );
}

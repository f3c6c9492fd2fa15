// The server works on its live version, so a command that works on a file pushes it first. Nobody has asked for that
// push, so it rejects no learned rule, and changes what a shared server gives its apps only with consent.

import type { SkillFolder } from "../files/skill-folder.ts";
import { EXIT, Failure, hint, isInteractive, note, sayDiff, shellWord, warn } from "../output.ts";
import type { Server } from "../session.ts";
import { diffOfLines, isSameText } from "./merge.ts";
import { hasConflicts, type Plan, planSync, push, rulesRejectedBy, sayReport } from "./sync.ts";

function changesShared({ isShared }: Server, { live, text }: Plan): boolean {
  return isShared && live !== null && !isSameText(text, live.content);
}

export function needsPerson(server: Server, plan: Plan): boolean {
  return hasConflicts(plan) || rulesRejectedBy(plan).length > 0 || changesShared(server, plan);
}

export async function pushFirst(server: Server, skill: SkillFolder, { hasConsent = false } = {}): Promise<Plan> {
  const plan = await planSync(server, skill);
  const command = hint(`push ${shellWord(skill.shown())}`);
  if (!hasConflicts(plan)) {
    const rules = rulesRejectedBy(plan);
    if (rules.length > 0) {
      const cause = `${skill.shown()} lacks learned rules that are live:\n  ${rules.join("\n  ")}`;
      const mend = `Put them back, or reject them with ${command}. Nothing was changed.`;
      throw new Failure(`${cause}\n${mend}`, EXIT.needsPerson, { missing_rules: rules });
    }
    if (changesShared(server, plan) && !hasConsent && !(await askToPush(server, skill, plan))) {
      const cause = `${skill.shown()} has edits that are not live at ${server.name}, and this works on the live text.`;
      const mend = `Make them live with ${command}, or try them on a local data folder with --data.`;
      throw new Failure(`${cause} ${mend}`, EXIT.needsPerson);
    }
  }

  const report = await push(server, skill, plan);
  if (report.state === "conflict") {
    sayReport(report, "push");
    throw new Failure(`${skill.name} has a conflict. Settle it first.`, EXIT.needsPerson, report);
  }
  for (const warning of report.warnings) warn(warning);
  if (report.state !== "unchanged") note(`Pushed ${report.path} as version ${report.version}, which is now live.`);
  if (report.other_way_due) note(`The live version has changes that ${report.path} lacks. They are included here.`);
  return plan;
}

async function askToPush(server: Server, skill: SkillFolder, { live, text }: Plan): Promise<boolean> {
  if (!live || !isInteractive()) return false;
  sayDiff(diffOfLines(live.content, text, [`v${live.version}`, skill.shown()]));
  const { askYesNo } = await import("../ask.ts");
  return askYesNo(`This works on the live text. Make these edits live for the apps of ${server.name} first?`);
}

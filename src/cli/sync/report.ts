import type { SkillFolder } from "../files/skill-folder.ts";
import { EXIT, type Failure, type Outcome } from "../outcome.ts";
import { say, sayError, warn } from "../terminal/output.ts";
import type { SyncReport } from "./sync.ts";

const MEND = "Edit the file to agree, or choose a side with --prefer file or --prefer server on push or pull.";

function sayConflicts({ path, conflicts, conflicting_files, version }: SyncReport): void {
  for (const { line, file, server } of conflicts) {
    say(["bold", `${path}, line ${line}`]);
    for (const text of file.length > 0 ? file : ["(removed)"]) say(["yellow", `  file    ${text}`]);
    for (const text of server.length > 0 ? server : ["(removed)"]) say(["cyan", `  server  ${text}`]);
  }
  for (const name of conflicting_files)
    say(["bold", name], " differs from the server's, which has changes of its own.");
  say(["red", "Conflict"], ` between ${path} and version ${version}. Nothing was changed. ${MEND}`);
}

export function sayReport(report: SyncReport, verb: "push" | "pull"): void {
  const { skill, path, state, version, files } = report;
  for (const warning of report.warnings) warn(warning);
  if (state === "conflict") sayConflicts(report);
  else if (state === "not_on_server") say(`${skill}: not on the server yet`);
  else {
    const change = verb === "push" ? `pushed as version ${version}` : `pulled version ${version} into ${path}`;
    const rest = verb === "push" ? "the server has changes to pull" : "the file has edits to push";
    const facts = [
      state === "unchanged" ? `the text is unchanged at version ${version}` : change,
      files.length > 0 && `${verb}ed ${files.join(", ")}`,
      report.other_way_due && rest,
    ];
    say(`${skill}: ${facts.filter(Boolean).join("; ")}`);
  }
}

/** Does the same for each skill. One that fails holds up no other, but sets the exit code. */
export async function forEachSkill<Report extends { state: string }>(
  skills: SkillFolder[],
  work: (skill: SkillFolder) => Promise<Report>,
): Promise<Outcome & { json: { items: unknown[] } }> {
  const items: (Report | { skill: string; state: string; error: string })[] = [];
  for (const skill of skills) {
    try {
      items.push(await work(skill));
    } catch (error) {
      const { status, exit, message } = error as Failure & { status?: number };
      // These would be the same for every skill.
      if (skills.length === 1 || exit === EXIT.interrupted || [0, 401, 403].includes(status ?? -1)) throw error;
      sayError(`${skill.name}: ${message}`);
      items.push({ skill: skill.name, state: exit === EXIT.needsPerson ? "conflict" : "failed", error: message });
    }
  }
  const has = (state: string): boolean => items.some((item) => item.state === state);
  return { json: { items }, exit: has("failed") ? EXIT.failure : has("conflict") ? EXIT.needsPerson : EXIT.success };
}

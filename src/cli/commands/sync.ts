// `whetstone push`, `pull` and `status`, which keep local skill files in sync with the server's live versions.

import { join } from "node:path";
import { oneLine, pluralize } from "../../lib/text/strings.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import {
  defaultSkillFolder,
  findSkills,
  requireSkills,
  SKILL_FILE,
  SkillFolder,
  skillFolderFor,
} from "../files/skill-folder.ts";
import { CliError, type CommandResult, commandHint, EXIT, print, printInfo } from "../output.ts";
import { fetchAll, type Server, type Session } from "../session.ts";
import { isSameText, type SyncSide } from "../sync/merge.ts";
import { previousName } from "../sync/merge-base.ts";
import { applyServerRenames, describeManualRename, findNewName } from "../sync/renames.ts";
import { forEachSkill, hasConflicts, pathsWithAction, planSync, printReport, pull, push } from "../sync/sync.ts";
import { type LabelView, promoteHint } from "./labels.ts";

interface PushOptions {
  skill: string[];
  prefer?: SyncSide;
  reason?: string;
  yes?: boolean;
}

export async function runPush(session: Session, options: PushOptions): Promise<CommandResult> {
  const skills = requireSkills(options.skill);
  const server = await session.server({ callsModel: false });
  return forEachSkill(skills, async (skill) => {
    const plan = await planSync(server, skill, options.prefer);
    plan.warnings.push(
      ...plan.missingFiles.map((path) => `${skill.displayPath()} refers to ${path}, which is not in its folder.`),
    );
    const report = await push(server, skill, plan, options);
    printReport(report, "push");
    return report;
  });
}

interface PullOptions {
  skill: string[];
  prefer?: SyncSide;
  all?: boolean;
}

export async function runPull(session: Session, options: PullOptions): Promise<CommandResult> {
  if (options.all && options.skill.length > 1) throw new CliError("With --all, give at most one folder to pull into.");
  const requestedSkills = findSkills(options.skill, skillFolderFor);
  const server = await session.server({ callsModel: false });
  const localSkills = await applyServerRenames(server, requestedSkills);
  const skills =
    options.all || localSkills.length === 0
      ? await addServerOnlySkills(server, localSkills, options.skill[0])
      : localSkills;
  if (skills.length === 0) throw new CliError("There are no skills, locally or on the server.");

  return forEachSkill(skills, async (skill) => {
    const plan = await planSync(server, skill, options.prefer);
    if (!plan.live && plan.fileText === null)
      throw new CliError(`"${skill.name}" has no local file and no version on the server.`);
    const report = pull(server, skill, plan);
    printReport(report, "pull");
    return report;
  });
}

/** Returns the local skills that have a file, plus a folder to pull into for each skill that is only on the server. */
async function addServerOnlySkills(
  server: Server,
  localSkills: SkillFolder[],
  folder?: string,
): Promise<SkillFolder[]> {
  const existingSkills = localSkills.filter((skill) => skill.hasFile());
  const serverOnly = (await fetchAll((query) => server.api("GET /skills", { query })))
    .filter(({ name, version }) => version !== null && !existingSkills.some((skill) => skill.name === name))
    // The name becomes a folder name, so validate it rather than trusting the server.
    .map(({ name }) => skillNameField.parse(name))
    .filter((name) => {
      const renamedSkill = existingSkills.find((skill) => previousName(skill, server.name) === name);
      if (renamedSkill) printInfo(`Skipped ${name}. ${describeManualRename(renamedSkill, name)}`);
      return !renamedSkill;
    })
    .map((name) => (folder ? new SkillFolder(join(folder, name, SKILL_FILE)) : defaultSkillFolder(name)));
  return [...existingSkills, ...serverOnly];
}

const STATE_LABELS = {
  in_sync: "up to date",
  not_pushed: "has edits to push",
  not_pulled: "has changes to pull",
  both: "has edits to push and changes to pull",
  conflict: "has a conflict; push or pull shows it",
  not_on_server: "is not on the server; push it",
  renamed: "has been renamed on the server; pull to rename your files",
  no_file: "has no local file; pull it",
};
const RECENT_JOB_COUNT = 20;

interface SkillStatus {
  skill: string;
  path: string | null;
  state: keyof typeof STATE_LABELS;
  version: number | null;
  /** The server's versions whose changes are not in the local file yet. */
  not_pulled: { version: number; source: string; author: string; reason: string | null }[];
  /** The paths of the checklist, cases and attached files that a push or a pull would copy. */
  files_to_push: string[];
  files_to_pull: string[];
  labels: LabelView[];
}

export async function runStatus(session: Session, options: { skill: string[] }): Promise<CommandResult> {
  const skills = findSkills(options.skill, skillFolderFor);
  const server = await session.server({ callsModel: false });
  const { api } = server;
  const isSelected = ({ skill }: { skill: string | null }): boolean =>
    options.skill.length === 0 || skills.some(({ name }) => name === skill);
  const [serverSkills, allPendingProposals, recentJobs, spend] = await Promise.all([
    fetchAll((query) => api("GET /skills", { query })),
    fetchAll((query) => api("GET /proposals", { query: { ...query, status: "pending" } })),
    api("GET /jobs", { query: { limit: RECENT_JOB_COUNT } }),
    api("GET /spend"),
  ]);

  const { json, exit } = await forEachSkill(skills, async (skill) =>
    printStatus(await fetchSkillStatus(server, skill)),
  );
  const serverOnly = serverSkills.filter(
    ({ name }) => isSelected({ skill: name }) && !skills.some((skill) => skill.name === name),
  );
  const pendingProposals = allPendingProposals
    .filter(isSelected)
    .map(({ id, skill, summary }) => ({ id, skill, summary }));
  const unfinishedJobs = recentJobs.items.filter((job) => isSelected(job) && job.status !== "done");

  if (skills.length + serverOnly.length === 0) print("There are no skills, locally or on the server.");
  if (serverOnly.length > 0) print(`Only on the server: ${serverOnly.map(({ name }) => name).join(", ")}`);
  if (pendingProposals.length > 0)
    print(["yellow", pluralize(pendingProposals.length, "proposal")], ` pending; run ${commandHint("review")}`);
  for (const { skill, summary } of pendingProposals) print(`  ${skill}: ${oneLine(summary)}`);
  if (unfinishedJobs.length > 0) print("Recent unfinished jobs");
  for (const { id, kind, skill, status, error } of unfinishedJobs) {
    print(`  ${id}  ${kind}${skill ? ` ${skill}` : ""}: ${status}. ${oneLine(error ?? "")}`.trimEnd());
  }
  print(`Spent in ${spend.month}: ${formatUsd(spend.jobs.spent_usd)} of ${formatUsd(spend.jobs.cap_usd)}`);
  return {
    json: { ...json, only_on_server: serverOnly, pending: pendingProposals, jobs: unfinishedJobs, spend },
    // Unlike a push or a pull, `status` succeeds even if it finds a conflict.
    exit: exit === EXIT.failure ? exit : EXIT.success,
  };
}

async function fetchSkillStatus(server: Server, skill: SkillFolder): Promise<SkillStatus> {
  const plan = await planSync(server, skill);
  const { fileText, live, text: mergedText, baseVersion } = plan;
  if (fileText === null && !live) throw new Error(`"${skill.name}" has no local file and no version on the server.`);
  const [files_to_push, files_to_pull] = [pathsWithAction("upload", plan), pathsWithAction("download", plan)];
  const isFileBehindServer =
    fileText !== null && live !== null && (plan.conflicts.length > 0 || !isSameText(mergedText, fileText));
  const needsPush = files_to_push.length > 0 || !isSameText(mergedText, live?.content ?? "");
  const needsPull = files_to_pull.length > 0 || isFileBehindServer;
  const syncState = needsPush ? (needsPull ? "both" : "not_pushed") : needsPull ? "not_pulled" : "in_sync";

  const stateIfNotOnServer = !live && (await findNewName(server, skill)) ? "renamed" : "not_on_server";
  const history = isFileBehindServer
    ? await fetchAll((query) => server.api("GET /skills/{name}/versions", { params: { name: skill.name }, query }))
    : [];
  return {
    skill: skill.name,
    path: fileText === null ? null : skill.displayPath(),
    state: !live ? stateIfNotOnServer : fileText === null ? "no_file" : hasConflicts(plan) ? "conflict" : syncState,
    version: live?.version ?? null,
    not_pulled: history
      .filter(({ version }) => version > baseVersion)
      .map(({ version, source, author, reason }) => ({ version, source, author, reason }))
      .reverse(),
    files_to_push,
    files_to_pull,
    labels: live ? (await server.api("GET /skills/{name}/labels", { params: { name: skill.name } })).items : [],
  };
}

function printStatus(status: SkillStatus): SkillStatus {
  const { skill, version, state } = status;
  print(["bold", skill], version ? ` (version ${version}) ` : " ", [
    state === "in_sync" ? "green" : "yellow",
    STATE_LABELS[state],
  ]);
  for (const { version, source, author, reason } of status.not_pulled) {
    // `source` says how the version was created. `auto_evolve` means that Whetstone applied a change automatically.
    const action = { manual: "edited", auto_evolve: "applied", rollback: "rolled back" }[source] ?? "approved";
    print(`  not pulled: version ${version}, ${action} by ${author}${reason ? `: ${oneLine(reason)}` : ""}`);
  }
  for (const path of status.files_to_pull) print(`  not pulled: ${path}`);
  for (const path of status.files_to_push) print(`  not pushed: ${path}`);
  for (const label of status.labels.filter(({ behind }) => behind)) {
    print(["yellow", `  ${label.label} is behind`], `, at version ${label.version}; run ${promoteHint(label)}`);
  }
  return status;
}

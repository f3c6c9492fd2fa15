// Plans and performs a push (from a skill's local files to the server) or a pull (the reverse), and prints the result.

import type { SkillView, WhetstoneError } from "../../client/index.ts";
import { learnedRules } from "../../skills/learned-rules.ts";
import { scanLines } from "../../skills/markdown-lines.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { CliError, type CommandResult, EXIT, print, printError, printWarning } from "../output.ts";
import type { Server } from "../session.ts";
import { requireConsentToEndTrial } from "../trials.ts";
import { type Companion, chooseAction, findCompanions, type SyncAction } from "./companions.ts";
import { isSameText, type MergeConflict, type SyncSide } from "./merge.ts";
import { buildSyncRecord, compareWithServer, type SyncComparison, saveSyncRecord } from "./merge-base.ts";
import { checkSkillIsNew } from "./renames.ts";

/**
 * Everything that a push or a pull of one skill would do. Its `text` is the three-way merge of the local file and the
 * live version. Computing a plan has no side effects.
 */
export interface SyncPlan extends SyncComparison {
  /** The skill's companion files (checklist, cases and attached files), each with what the sync does to it. */
  transfers: (Companion & { action: SyncAction })[];
  warnings: string[];
  /** Files that the skill refers to, but that neither side has. */
  missingFiles: string[];
}

/** The outcome of a push or a pull of one skill. `--json` prints it with these field names. */
export interface SyncReport {
  skill: string;
  path: string;
  state: "created" | "updated" | "unchanged" | "conflict" | "not_on_server";
  version: number | null;
  /**
   * True if a sync in the other direction is still needed: a pull after this push, or a push after this pull. That can
   * happen because a push never changes the file, and a pull never changes the server.
   */
  other_way_due: boolean;
  /** The companion files that were uploaded or downloaded. */
  files: string[];
  conflicts: MergeConflict[];
  conflicting_files: string[];
  warnings: string[];
}

export async function planSync(server: Server, skill: SkillFolder, prefer?: SyncSide): Promise<SyncPlan> {
  const comparison = await compareWithServer(server, skill, prefer);
  const { companions, ...rest } = await findCompanions(server.api, skill, comparison.text);
  const transfers = companions.map((companion) => ({
    ...companion,
    action: chooseAction(companion, comparison.companionHashes[companion.path], prefer),
  }));
  return { ...comparison, transfers, ...rest };
}

export function pathsWithAction(action: SyncAction, { transfers }: SyncPlan): string[] {
  return transfers.filter((transfer) => transfer.action === action).map(({ path }) => path);
}

export function hasConflicts(plan: SyncPlan): boolean {
  return plan.conflicts.length > 0 || pathsWithAction("conflict", plan).length > 0;
}

/** The live version's learned rules that a push would remove. They count as rejected, and are not proposed again. */
export function learnedRulesRemovedByPush({ live, text }: SyncPlan): string[] {
  const remainingRules = new Set(learnedRules(text).map((rule) => rule.text));
  return learnedRules(live?.content ?? "").flatMap((rule) => (remainingRules.has(rule.text) ? [] : rule.text));
}

function buildReport(
  skill: SkillFolder,
  plan: SyncPlan,
  details: Partial<SyncReport> & Pick<SyncReport, "state">,
): SyncReport {
  const { live, conflicts, warnings } = plan;
  const summary = {
    skill: skill.name,
    path: skill.displayPath(),
    state: details.state,
    version: live?.version ?? null,
  };
  const conflicting_files = pathsWithAction("conflict", plan);
  return { ...summary, other_way_due: false, files: [], conflicts, conflicting_files, warnings, ...details };
}

/**
 * The companion files' hashes to save in `.whetstone.json` once every transfer with this `action` is done. A file that
 * still differs from the server's copy keeps its hash from the previous sync.
 */
function companionHashesAfter(action: SyncAction, { transfers, companionHashes }: SyncPlan): Record<string, string> {
  const hashes = transfers.map((transfer) => {
    const sourceHash = action === "upload" ? transfer.localHash : transfer.serverHash;
    return [
      transfer.path,
      transfer.action === action
        ? sourceHash
        : transfer.localHash === transfer.serverHash
          ? transfer.localHash
          : companionHashes[transfer.path],
    ];
  });
  return Object.fromEntries(hashes.filter(([, hash]) => hash));
}

/** Refuses an empty file or one with git conflict markers, so that apps never get such a prompt. */
function requirePushable(skill: SkillFolder, fileText: string): void {
  if (fileText.trim() === "") throw new CliError(`${skill.displayPath()} is empty. Nothing was pushed.`);
  const markerLine = scanLines(fileText).lines.findIndex(
    ({ text, isInCodeOrComment }) => !isInCodeOrComment && text.startsWith("<<<<<<< "),
  );
  if (markerLine < 0) return;
  const location = `${skill.displayPath()}, line ${markerLine + 1}`;
  const message = `${location}: a git conflict is still in the file. Nothing was pushed.`;
  throw new CliError(message, EXIT.needsInput);
}

/**
 * Sends the file's edits to the server, unless there is a conflict. It never changes the skill's file. `yes` is the
 * `--yes` flag, which ends a running trial without asking.
 */
export async function push(
  server: Server,
  skill: SkillFolder,
  plan: SyncPlan,
  { reason, yes }: { reason?: string; yes?: boolean },
): Promise<SyncReport> {
  const { fileText, text, live: previousLive } = plan;
  if (fileText === null) throw new CliError(`There is no file ${skill.displayPath()}.`);
  if (!previousLive || !isSameText(text, previousLive.content)) requirePushable(skill, fileText);
  if (hasConflicts(plan)) return buildReport(skill, plan, { state: "conflict" });
  if (!previousLive) plan.warnings.push(...(await checkSkillIsNew(server, skill)));
  else if (!isSameText(text, previousLive.content))
    await requireConsentToEndTrial(server.api, skill.name, "Pushing", yes);

  const body = { content: text, base_version: previousLive?.version ?? 0, reason };
  const live: SkillView =
    previousLive && isSameText(text, previousLive.content)
      ? previousLive
      : await server.api("PUT /skills/{name}", { params: { name: skill.name }, body });
  for (const rule of learnedRulesRemovedByPush(plan))
    plan.warnings.push(`This learned rule was removed, and counts as rejected: ${rule}`);
  // Record the base for the next merge now, and again after the uploads, since the server may refuse an upload.
  saveSyncRecord(skill, server.name, buildSyncRecord(fileText, live, plan));
  // An upload with no local file is a deletion. Deletions go first, to make room under the server's size limits.
  const uploads = plan.transfers
    .filter(({ action }) => action === "upload")
    .sort((a, b) => Number(!!a.localHash) - Number(!!b.localHash));
  for (const transfer of uploads) {
    await transfer.upload().catch((error: WhetstoneError) => {
      // Skip an attached file that exceeds the server's limits, so that the skill can still be pushed and optimised.
      if (transfer.isChecklistOrCases || ![413, 422].includes(error.status))
        throw new CliError(`${skill.displayPath(transfer.path)}: ${error.message}`);
      plan.warnings.push(`Skipped: ${skill.displayPath(transfer.path)}: ${error.message}`);
      transfer.action = "none";
    });
  }
  saveSyncRecord(
    skill,
    server.name,
    buildSyncRecord(fileText, live, { ...plan, companionHashes: companionHashesAfter("upload", plan) }),
  );
  return buildReport(skill, plan, {
    state: !previousLive ? "created" : live === previousLive ? "unchanged" : "updated",
    version: live.version,
    other_way_due: !isSameText(fileText, live.content),
    files: pathsWithAction("upload", plan),
  });
}

/** Writes the server's changes to the local files, unless there is a conflict. */
export function pull(server: Server, skill: SkillFolder, plan: SyncPlan): SyncReport {
  const { fileText, text, live } = plan;
  if (!live) return buildReport(skill, plan, { state: "not_on_server" });
  if (hasConflicts(plan)) return buildReport(skill, plan, { state: "conflict" });

  if (text !== fileText) skill.replaceMainFile(fileText, text);
  for (const { action, download } of plan.transfers) if (action === "download") download();
  // The file now includes every change in the live version. The live version is therefore the base for the next merge,
  // even if the file also has edits of its own.
  saveSyncRecord(
    skill,
    server.name,
    buildSyncRecord(live.content, live, { ...plan, companionHashes: companionHashesAfter("download", plan) }),
  );
  return buildReport(skill, plan, {
    state: fileText === null ? "created" : text === fileText ? "unchanged" : "updated",
    other_way_due: !isSameText(text, live.content),
    files: pathsWithAction("download", plan),
  });
}

const CONFLICT_ADVICE =
  "Edit the file to resolve it, or choose a side with --prefer file or --prefer server on push or pull.";

function printConflicts({ path, conflicts, conflicting_files, version }: SyncReport): void {
  for (const { line, file, server } of conflicts) {
    print(["bold", `${path}, line ${line}`]);
    for (const text of file.length > 0 ? file : ["(removed)"]) print(["yellow", `  file    ${text}`]);
    for (const text of server.length > 0 ? server : ["(removed)"]) print(["cyan", `  server  ${text}`]);
  }
  for (const name of conflicting_files)
    print(["bold", name], " differs from the server's copy, which has also changed.");
  print(["red", "Conflict"], ` between ${path} and version ${version}. Nothing was changed. ${CONFLICT_ADVICE}`);
}

export function printReport(report: SyncReport, verb: "push" | "pull"): void {
  const { skill, path, state, version, files, other_way_due: needsOppositeSync } = report;
  for (const warning of report.warnings) printWarning(warning);
  if (state === "conflict") printConflicts(report);
  else if (state === "not_on_server") print(`${skill}: not on the server yet`);
  else {
    const change = verb === "push" ? `pushed as version ${version}` : `pulled version ${version} into ${path}`;
    const remainingSync = verb === "push" ? "the server has changes to pull" : "the file has edits to push";
    const details = [
      state === "unchanged" ? `the text is unchanged at version ${version}` : change,
      files.length > 0 && `${verb}ed ${files.join(", ")}`,
      needsOppositeSync && remainingSync,
    ];
    print(`${skill}: ${details.filter(Boolean).join("; ")}`);
  }
}

/** Runs `processSkill` for each skill. A failure does not stop the others, but sets the exit code. */
export async function forEachSkill<Report extends { state: string }>(
  skills: SkillFolder[],
  processSkill: (skill: SkillFolder) => Promise<Report>,
): Promise<CommandResult & { json: { items: unknown[] } }> {
  const items: (Report | { skill: string; state: string; error: string })[] = [];
  for (const skill of skills) {
    try {
      items.push(await processSkill(skill));
    } catch (error) {
      const { status, exit, message } = error as CliError & { status?: number };
      // An interrupt, a network error or an authentication error would repeat for every skill.
      if (skills.length === 1 || exit === EXIT.interrupted || [0, 401, 403].includes(status ?? -1)) throw error;
      printError(`${skill.name}: ${message}`);
      items.push({ skill: skill.name, state: exit === EXIT.needsInput ? "conflict" : "failed", error: message });
    }
  }
  const hasState = (state: string): boolean => items.some((item) => item.state === state);
  return {
    json: { items },
    exit: hasState("failed") ? EXIT.failure : hasState("conflict") ? EXIT.needsInput : EXIT.success,
  };
}

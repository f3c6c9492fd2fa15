import type { SkillView, WhetstoneError } from "../../client/index.ts";
import { learnedRules } from "../../skills/learned-rules.ts";
import { scanLines } from "../../skills/markdown-lines.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { EXIT, Failure, type Outcome, say, sayError, warn } from "../output.ts";
import type { Server } from "../session.ts";
import { type Comparison, compare, recordOf, saveRecord } from "./base.ts";
import { type Companion, findCompanions, type Move, moveOf } from "./companions.ts";
import { type Conflict, isSameText, type Side } from "./merge.ts";

/** Everything that a push or a pull of one skill would do. Making it changes nothing. */
export interface Plan extends Comparison {
  moves: (Companion & { move: Move })[];
  warnings: string[];
  /** What the skill refers to, and neither side has. */
  missing: string[];
}

export interface SyncReport {
  skill: string;
  path: string;
  state: "created" | "updated" | "unchanged" | "conflict" | "not_on_server";
  version: number | null;
  /** The other side still lacks something: a push leaves the file alone, and a pull the server. */
  other_way_due: boolean;
  files: string[];
  conflicts: Conflict[];
  conflicting_files: string[];
  warnings: string[];
}

export async function planSync(server: Server, skill: SkillFolder, prefer?: Side): Promise<Plan> {
  const comparison = await compare(server, skill, prefer);
  const { companions, ...remarks } = await findCompanions(server.api, skill, comparison.text);
  const moves = companions.map((one) => ({ ...one, move: moveOf(one, comparison.companions[one.path], prefer) }));
  return { ...comparison, moves, ...remarks };
}

export function pathsTo(move: Move, { moves }: Plan): string[] {
  return moves.filter((one) => one.move === move).map(({ path }) => path);
}

export function hasConflicts(plan: Plan): boolean {
  return plan.conflicts.length > 0 || pathsTo("conflict", plan).length > 0;
}

/** The live rules that a push would take out. The server does not raise them again. */
export function rulesRejectedBy({ live, text }: Plan): string[] {
  const kept = new Set(learnedRules(text).map((rule) => rule.text));
  return learnedRules(live?.content ?? "").flatMap((rule) => (kept.has(rule.text) ? [] : rule.text));
}

function reportOf(skill: SkillFolder, plan: Plan, facts: Partial<SyncReport> & Pick<SyncReport, "state">): SyncReport {
  const { live, conflicts, warnings } = plan;
  const head = { skill: skill.name, path: skill.shown(), state: facts.state, version: live?.version ?? null };
  const conflicting_files = pathsTo("conflict", plan);
  return { ...head, other_way_due: false, files: [], conflicts, conflicting_files, warnings, ...facts };
}

/** The hashes that both sides agree on, once the moves of one direction are made. */
function agreedAfter(move: Move, { moves, companions }: Plan): Record<string, string> {
  const hashes = moves.map((one) => {
    const moved = move === "send" ? one.file : one.server;
    return [one.path, one.move === move ? moved : one.file === one.server ? one.file : companions[one.path]];
  });
  return Object.fromEntries(hashes.filter(([, hash]) => hash));
}

/** A save or a git merge that went wrong must not become what apps are given. */
function requireFinished(skill: SkillFolder, file: string): void {
  if (file.trim() === "") throw new Failure(`${skill.shown()} is empty. Nothing was pushed.`);
  const marker = scanLines(file).lines.findIndex(({ text, quoted }) => !quoted && text.startsWith("<<<<<<< "));
  if (marker < 0) return;
  const message = `${skill.shown()}, line ${marker + 1}: a git conflict is still in the file. Nothing was pushed.`;
  throw new Failure(message, EXIT.needsPerson);
}

/** Brings the file's edits to the server. With a conflict it sends nothing, and it never writes the skill's file. */
export async function push(server: Server, skill: SkillFolder, plan: Plan, reason?: string): Promise<SyncReport> {
  const { file, text, live: before } = plan;
  if (file === null) throw new Failure(`There is no file ${skill.shown()}.`);
  if (!before || !isSameText(text, before.content)) requireFinished(skill, file);
  if (hasConflicts(plan)) return reportOf(skill, plan, { state: "conflict" });

  const body = { content: text, base_version: before?.version ?? 0, reason };
  const live: SkillView =
    before && isSameText(text, before.content)
      ? before
      : await server.api("PUT /skills/{name}", { params: { name: skill.name }, body });
  for (const rule of rulesRejectedBy(plan))
    plan.warnings.push(`This learned rule was taken out, and counts as rejected: ${rule}`);
  // Saved before the companions too, since one of them may be refused.
  saveRecord(skill, server.name, recordOf(file, live, plan));
  // Removals first, as they make room.
  const due = plan.moves.filter(({ move }) => move === "send").sort((a, b) => Number(!!a.file) - Number(!!b.file));
  for (const one of due) {
    await one.send().catch((error: WhetstoneError) => {
      // A skill whose references are too many or too large can still be pushed and optimised.
      if (one.isEvals || ![413, 422].includes(error.status))
        throw new Failure(`${skill.shown(one.path)}: ${error.message}`);
      plan.warnings.push(`Left out: ${skill.shown(one.path)}: ${error.message}`);
      one.move = "none";
    });
  }
  saveRecord(skill, server.name, recordOf(file, live, { ...plan, companions: agreedAfter("send", plan) }));
  return reportOf(skill, plan, {
    state: !before ? "created" : live === before ? "unchanged" : "updated",
    version: live.version,
    other_way_due: !isSameText(file, live.content),
    files: pathsTo("send", plan),
  });
}

/** Brings the server's changes into the files. With a conflict it writes nothing. */
export function pull(server: Server, skill: SkillFolder, plan: Plan): SyncReport {
  const { file, text, live } = plan;
  if (!live) return reportOf(skill, plan, { state: "not_on_server" });
  if (hasConflicts(plan)) return reportOf(skill, plan, { state: "conflict" });

  if (text !== file) skill.replace(file, text);
  for (const { move, write } of plan.moves) if (move === "write") write();
  // The file now holds all of the live version, which is therefore its base, whatever else it holds.
  saveRecord(skill, server.name, recordOf(live.content, live, { ...plan, companions: agreedAfter("write", plan) }));
  return reportOf(skill, plan, {
    state: file === null ? "created" : text === file ? "unchanged" : "updated",
    other_way_due: !isSameText(text, live.content),
    files: pathsTo("write", plan),
  });
}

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

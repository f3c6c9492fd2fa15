import { join } from "node:path";
import { oneLine, pluralize } from "../../lib/text/strings.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { findSkills, newPlaceFor, placeFor, requireSkills, SKILL_FILE, SkillFolder } from "../files/skill-folder.ts";
import { EXIT, Failure, type Outcome, say } from "../output.ts";
import { allOf, type Server, type Session } from "../session.ts";
import { isSameText, type Side } from "../sync/merge.ts";
import { forEachSkill, hasConflicts, pathsTo, planSync, pull, push, sayReport } from "../sync/sync.ts";

interface PushOptions {
  skill: string[];
  prefer?: Side;
  reason?: string;
}

export async function runPush(session: Session, options: PushOptions): Promise<Outcome> {
  const skills = requireSkills(options.skill);
  const server = await session.server({ callsModel: false });
  return forEachSkill(skills, async (skill) => {
    const plan = await planSync(server, skill, options.prefer);
    plan.warnings.push(
      ...plan.missing.map((path) => `${skill.shown()} refers to ${path}, which is not in its folder.`),
    );
    const report = await push(server, skill, plan, options.reason);
    sayReport(report, "push");
    return report;
  });
}

interface PullOptions {
  skill: string[];
  prefer?: Side;
  all?: boolean;
}

export async function runPull(session: Session, options: PullOptions): Promise<Outcome> {
  if (options.all && options.skill.length > 1) throw new Failure("With --all, give at most one folder to pull into.");
  const found = findSkills(options.skill, placeFor);
  const server = await session.server({ callsModel: false });
  const skills = options.all || found.length === 0 ? await withAllOthers(server, found, options.skill[0]) : found;
  if (skills.length === 0) throw new Failure("There is no skill here, and none on the server.");

  return forEachSkill(skills, async (skill) => {
    const plan = await planSync(server, skill, options.prefer);
    if (!plan.live && plan.file === null) throw new Failure(`"${skill.name}" has neither a file nor a version.`);
    const report = pull(server, skill, plan);
    sayReport(report, "pull");
    return report;
  });
}

async function withAllOthers(server: Server, found: SkillFolder[], folder?: string): Promise<SkillFolder[]> {
  const here = found.filter((skill) => skill.has());
  const others = (await allOf((query) => server.api("GET /skills", { query })))
    .filter(({ name, version }) => version !== null && !here.some((skill) => skill.name === name))
    // A name becomes a folder, so it is not taken on the server's word.
    .map(({ name }) => skillNameField.parse(name))
    .map((name) => (folder ? new SkillFolder(join(folder, name, SKILL_FILE)) : newPlaceFor(name)));
  return [...here, ...others];
}

const STATES = {
  in_sync: "up to date",
  not_pushed: "has edits to push",
  not_pulled: "has changes to pull",
  both: "has edits to push and changes to pull",
  conflict: "has a conflict; push or pull shows it",
  not_on_server: "is not on the server; push it",
  no_file: "has no file here; pull it",
};
const RECENT_JOBS = 20;

interface SkillStatus {
  skill: string;
  path: string | null;
  state: keyof typeof STATES;
  version: number | null;
  not_pulled: { version: number; source: string; author: string; reason: string | null }[];
  files_to_push: string[];
  files_to_pull: string[];
}

export async function runStatus(session: Session, options: { skill: string[] }): Promise<Outcome> {
  const skills = findSkills(options.skill, placeFor);
  const server = await session.server({ callsModel: false });
  const { api } = server;
  const isAsked = ({ skill }: { skill: string | null }): boolean =>
    options.skill.length === 0 || skills.some(({ name }) => name === skill);
  const [listed, waiting, recent, spend] = await Promise.all([
    allOf((query) => api("GET /skills", { query })),
    allOf((query) => api("GET /proposals", { query: { ...query, status: "pending" } })),
    api("GET /jobs", { query: { limit: RECENT_JOBS } }),
    api("GET /spend"),
  ]);

  const { json, exit } = await forEachSkill(skills, async (skill) => sayStatus(await statusOf(server, skill)));
  const others = listed.filter(({ name }) => isAsked({ skill: name }) && !skills.some((skill) => skill.name === name));
  const pending = waiting.filter(isAsked).map(({ id, skill, summary }) => ({ id, skill, summary }));
  const jobs = recent.items.filter((job) => isAsked(job) && job.status !== "done");

  if (skills.length + others.length === 0) say("There is no skill here, and none on the server.");
  if (others.length > 0) say(`Only on the server: ${others.map(({ name }) => name).join(", ")}`);
  if (pending.length > 0) say(["yellow", pluralize(pending.length, "proposal")], " to decide with whetstone review");
  for (const { skill, summary } of pending) say(`  ${skill}: ${oneLine(summary)}`);
  if (jobs.length > 0) say("Recent jobs that are not done");
  for (const { id, kind, skill, status, error } of jobs) {
    say(`  ${id}  ${kind}${skill ? ` ${skill}` : ""}: ${status}. ${oneLine(error ?? "")}`.trimEnd());
  }
  say(`Spent in ${spend.month}: ${formatUsd(spend.jobs.spent_usd)} of ${formatUsd(spend.jobs.cap_usd)}`);
  return {
    json: { ...json, only_on_server: others, pending, jobs, spend },
    // To list a conflict is no failure.
    exit: exit === EXIT.failure ? exit : EXIT.success,
  };
}

async function statusOf(server: Server, skill: SkillFolder): Promise<SkillStatus> {
  const plan = await planSync(server, skill);
  const { file, live, text, baseVersion } = plan;
  if (file === null && !live) throw new Error(`"${skill.name}" has neither a file nor a version.`);
  const [files_to_push, files_to_pull] = [pathsTo("send", plan), pathsTo("write", plan)];
  const isBehind = file !== null && live !== null && (plan.conflicts.length > 0 || !isSameText(text, file));
  const toPush = files_to_push.length > 0 || !isSameText(text, live?.content ?? "");
  const toPull = files_to_pull.length > 0 || isBehind;
  const state = toPush ? (toPull ? "both" : "not_pushed") : toPull ? "not_pulled" : "in_sync";

  const history = isBehind
    ? await allOf((query) => server.api("GET /skills/{name}/versions", { params: { name: skill.name }, query }))
    : [];
  return {
    skill: skill.name,
    path: file === null ? null : skill.shown(),
    state: !live ? "not_on_server" : file === null ? "no_file" : hasConflicts(plan) ? "conflict" : state,
    version: live?.version ?? null,
    not_pulled: history
      .filter(({ version }) => version > baseVersion)
      .map(({ version, source, author, reason }) => ({ version, source, author, reason }))
      .reverse(),
    files_to_push,
    files_to_pull,
  };
}

function sayStatus(status: SkillStatus): SkillStatus {
  const { skill, version, state } = status;
  say(["bold", skill], version ? ` (version ${version}) ` : " ", [
    state === "in_sync" ? "green" : "yellow",
    STATES[state],
  ]);
  for (const { version, source, author, reason } of status.not_pulled) {
    const how = { manual: "edited", auto_evolve: "applied", rollback: "rolled back" }[source] ?? "approved";
    say(`  not pulled: version ${version}, ${how} by ${author}${reason ? `: ${oneLine(reason)}` : ""}`);
  }
  for (const path of status.files_to_pull) say(`  not pulled: ${path}`);
  for (const path of status.files_to_push) say(`  not pushed: ${path}`);
  return status;
}

import { count } from "../../lib/text/count.ts";
import { oneLine } from "../../lib/text/lines.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { findSkills, placeFor } from "../files/find-skills.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { EXIT, type Outcome } from "../outcome.ts";
import { allOf, type Server, type Session } from "../session.ts";
import { isSameText } from "../sync/merge.ts";
import { forEachSkill } from "../sync/report.ts";
import { hasConflicts, pathsTo, planSync } from "../sync/sync.ts";
import { say } from "../terminal/output.ts";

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

export async function run(session: Session, options: { skill: string[] }): Promise<Outcome> {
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
  if (pending.length > 0) say(["yellow", count(pending.length, "proposal")], " to decide with whetstone review");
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

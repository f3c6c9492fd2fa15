import type { JobView } from "../../client/index.ts";
import type { OptimizeResult } from "../../features/optimize/result.ts";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { pages } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { BACKUP_FILE, LOG_FILE } from "../files/evals.ts";
import { requireSkill, type SkillFolder } from "../files/skill-folder.ts";
import { followJob, resultOf } from "../jobs.ts";
import { type OptimizeFlags, requestOf, resumeRun, startRun } from "../optimize/start.ts";
import { RunWatcher } from "../optimize/watcher.ts";
import { EXIT, Failure, figure, hint, isInteractive, type Outcome, say, sayDiff, shellWord, warn } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { hashOf, readRecord, recordOf, saveRecord } from "../sync/base.ts";
import { isSameText, linesOf, savedLike } from "../sync/merge.ts";
import { pushFirst } from "../sync/push-first.ts";

export async function runOptimize(session: Session, flags: OptimizeFlags): Promise<Outcome> {
  const skill = requireSkill(flags.skill);
  const request = requestOf(skill, flags);
  const log = skill.evalsFile(LOG_FILE);
  skill.pathOf(log);
  const server = await session.server();
  const pushed = flags.resume ? null : await pushFirst(server, skill, { hasConsent: flags.write });

  const warned: string[] = [];
  const start = async (): Promise<JobView> => {
    if (!pushed) return resumeRun(server, skill, flags);
    const job = await startRun(server, skill, pushed, request, flags);
    for (const warning of job.warnings) warn(warning);
    warned.push(...job.warnings);
    return job;
  };
  const job = await followJob(server, start, new RunWatcher(server.api, skill, flags));
  const exported = await server.api("GET /jobs/{id}/export", { params: { id: job.id } });
  skill.write(log, `${JSON.stringify(exported, null, 2)}\n`);

  const result = resultOf<OptimizeResult>(job, resumeCommand(skill, job, flags));
  for (const warning of result.warnings) if (!warned.includes(warning)) warn(warning);
  const diff = await diffOf(server, skill, result);
  const dashboard = server.link(pages.job(job.id));
  sayResult(job, result, diff);
  say(`Log       ${skill.shown(log)}\nDashboard ${dashboard}`);
  if (result.stop_reason === "plateau") say(`Go on with: ${resumeCommand(skill, job, flags)} --strategy new`);

  const json = { job_id: job.id, skill: skill.name, ...result, diff, cost_usd: job.cost_usd, log: skill.shown(log) };
  const original = pushed ? pushed.file : unchangedText(server, skill, result);
  const written = await offer(server, skill, result, original, flags).catch((error: Failure) => {
    throw new Failure(error.message, error.exit, { ...json, written: false });
  });
  return { json: { ...json, dashboard: dashboard.split(" ")[0], written }, exit: exitFor(result) };
}

function exitFor({ verdict, dry_run, stop_reason }: OptimizeResult): Outcome["exit"] {
  if (verdict === "improved") return EXIT.success;
  // These runs could not measure, which is not the same as finding nothing.
  if (stop_reason === "metric_error" || stop_reason === "missing_data") return EXIT.failure;
  return dry_run ? EXIT.success : EXIT.noGain;
}

function resumeCommand(skill: SkillFolder, { id }: JobView, flags: OptimizeFlags): string {
  const { verify, guard, timeout } = flags;
  const given = Object.entries({ skill: flags.skill ?? skill.shown(), resume: id, verify, guard, timeout });
  const words = given.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, shellWord(String(value))]));
  return [hint("optimize"), ...words, ...(flags.write ? ["--write"] : [])].join(" ");
}

async function diffOf({ api }: Server, { name }: SkillFolder, result: OptimizeResult): Promise<string> {
  const params = { name, version: result.base_version };
  const { content } = await api("GET /skills/{name}/versions/{version}", { params });
  return unifiedDiff(content, result.content, [`v${params.version}`, "result"]);
}

function sayResult({ cost_usd }: JobView, result: OptimizeResult, diff: string): void {
  const { verdict, dry_run, estimate } = result;
  say();
  if (diff) sayDiff(`${diff}\n`);
  say("Verdict   ", [verdict === "improved" ? "green" : "yellow", dry_run ? "dry run" : verdict.replace("_", " ")]);
  say(`          ${result.summary}`);
  say(`Score     ${figure(result.baseline_score)} → ${figure(result.final_score)}`);
  say(`Cost      ${formatUsd(cost_usd)}`);
  if (!estimate) return;
  const reach = estimate.detectable_gain === null ? "" : `, and can show a gain of ${figure(estimate.detectable_gain)}`;
  say(`Forecast  the full run costs about ${formatUsd(estimate.cost_usd)}${reach}`);
}

/** Writes the result on --write or a yes. `--write` alone is not enough for a gain that was not shown. */
async function offer(
  server: Server,
  skill: SkillFolder,
  result: OptimizeResult,
  original: string | null,
  { write }: OptimizeFlags,
): Promise<boolean> {
  if (result.dry_run || result.verdict === "no_gain") return false;
  const isShown = result.verdict === "improved";
  const question = `${isShown ? "Write" : "No gain was shown. Still write"} this to ${skill.shown()} and make it live?`;
  const isWanted = write ? isShown : isInteractive() && (await (await import("../ask.ts")).askYesNo(question));
  if (isWanted) say(`Wrote ${skill.shown()}. The old text is in ${await adopt(server, skill, result, original)}.`);
  else {
    const later =
      result.proposal && ` To take the result: ${hint(`review --approve ${result.proposal.id}`)}, then pull.`;
    say(`${skill.shown()} is unchanged${write ? ", as no gain was shown" : ""}.${later ?? ""}`);
  }
  return isWanted;
}

/** The file's text, if it is still what the run started from. */
export function unchangedText(server: Server, skill: SkillFolder, result: OptimizeResult): string | null {
  const record = readRecord(skill, server.name);
  if (record?.version !== result.base_version || !skill.has()) return null;
  const text = skill.read();
  return (record.behind ? isSameText(record.behind.text, text) : hashOf(text) === record.hash) ? text : null;
}

/** Makes a run's result the person's text, in the file and on the server alike. Gives the backup's path. */
export async function adopt(
  server: Server,
  skill: SkillFolder,
  result: OptimizeResult,
  original: string | null,
): Promise<string> {
  const { api } = server;
  const params = { name: skill.name };
  if (original === null || !skill.has() || skill.read() !== original) {
    const mend = "To take the result all the same, approve it with whetstone review, and pull to merge it in.";
    throw new Failure(
      `${skill.shown()} has changed since the run began, and was left as it is. ${mend}`,
      EXIT.needsPerson,
    );
  }
  const backup = skill.evalsFile(BACKUP_FILE);
  skill.pathOf(backup);
  // Before the writes, since a proposal that someone has rejected meanwhile must change neither file.
  if (result.proposal?.status === "pending")
    await api("POST /proposals/{id}/approve", { params: { id: result.proposal.id } });
  const text =
    original.includes("\r\n") === result.content.includes("\r\n")
      ? result.content
      : savedLike(original, linesOf(result.content));
  skill.write(backup, original);
  skill.replace(original, text);

  // Without a proposal the server lacks the result, which is then an edit of the run's version like any other.
  const live = await (result.proposal
    ? api("GET /skills/{name}", { params })
    : api("GET /skills/{name}/versions/{version}", { params: { ...params, version: result.base_version } }));
  const companions = readRecord(skill, server.name)?.companions ?? {};
  const record = recordOf(result.proposal ? text : live.content, live, {
    baseVersion: result.base_version,
    companions,
  });
  saveRecord(skill, server.name, record);
  return skill.shown(backup);
}

// `whetstone optimize` starts or resumes an optimiser run, prints its result, and offers to write the improved text to
// the skill's file.

import type { JobView } from "../../client/index.ts";
import { couldNotScoreChanges, isWorthProposing } from "../../features/optimize/outcome.ts";
import type { OptimizeResult } from "../../features/optimize/result.ts";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { type LocalEvals, prepareAgent } from "../agents/setup.ts";
import { BACKUP_FILE, DRY_RUN_LOG_FILE, OPTIMIZE_LOG_FILE } from "../files/evals.ts";
import { requireSkill, type SkillFolder } from "../files/skill-folder.ts";
import { followJob, requireResult } from "../jobs.ts";
import {
  buildRequest,
  checkBeforeRun,
  type OptimizeFlags,
  resumeCommand,
  resumeRun,
  withAgentSettings,
} from "../optimize/start.ts";
import { confirmIfSkillNeedsTools } from "../optimize/text-only.ts";
import { RunWatcher } from "../optimize/watcher.ts";
import {
  CliError,
  type CommandResult,
  commandHint,
  EXIT,
  formatMetricValue,
  isInteractive,
  print,
  printDiff,
  printWarning,
} from "../output.ts";
import type { Server, Session } from "../session.ts";
import { isSameText, joinLinesLike, linesOf } from "../sync/merge.ts";
import { buildSyncRecord, contentHash, readSyncRecord, saveSyncRecord } from "../sync/merge-base.ts";
import { pushBeforeJob } from "../sync/push-before-job.ts";
import { warnIfTrialRunning } from "../trials.ts";

export async function runOptimize(session: Session, flags: OptimizeFlags): Promise<CommandResult> {
  const skill = requireSkill(flags.skill);
  const request = buildRequest(skill, flags);
  const agent = prepareAgent(skill, flags, request as LocalEvals);
  const body = withAgentSettings(request, agent, flags);
  if (!agent && !request.metric && !flags.resume)
    await confirmIfSkillNeedsTools(
      skill,
      flags.asText,
      "Run it with --agent claude, --agent codex or your own command",
    );
  // `resolvePath` throws if a log's path leads outside the skill's folder. Check this before any money is spent.
  for (const name of [OPTIMIZE_LOG_FILE, DRY_RUN_LOG_FILE]) skill.resolvePath(skill.evalsFilePath(name));
  const server = await session.server();
  // A new run starts from the live version, so the local file is pushed first. A resumed run pushes nothing.
  const completedPush = flags.resume ? null : await pushBeforeJob(server, skill, { hasConsent: flags.write });

  const printedWarnings = completedPush ? await checkBeforeRun(server, skill, completedPush, body, flags) : [];
  const start = (): Promise<JobView> =>
    completedPush
      ? server.api("POST /skills/{name}/optimize", { params: { name: skill.name }, body })
      : resumeRun(server, skill, flags);
  const job = await followJob(server, start, new RunWatcher(server.api, skill, flags, agent));
  const runLog = await server.api("GET /jobs/{id}/export", { params: { id: job.id } });
  const { dry_run: isDryRun = flags.dryRun, total_rounds = 0 } = (job.result ?? {}) as Partial<OptimizeResult>;
  const logPath = skill.evalsFilePath(isDryRun ? DRY_RUN_LOG_FILE : OPTIMIZE_LOG_FILE);
  // If the run stopped before completing a round, keep the previous run's log.
  if (job.status === "done" || total_rounds > 0 || !skill.hasFile(logPath))
    skill.write(logPath, `${JSON.stringify(runLog, null, 2)}\n`);

  const result = requireResult<OptimizeResult>(job, resumeCommand(skill, job, flags));
  for (const warning of result.warnings) if (!printedWarnings.includes(warning)) printWarning(warning);
  const proposal = result.proposal && (await server.api("GET /proposals/{id}", { params: { id: result.proposal.id } }));
  // A proposal's `reasons` say why the gate classified it as risky.
  const risks = proposal?.reasons ?? [];
  for (const risk of risks) if (suggestsJudgeManipulation(risk)) printWarning(risk.detail);
  for (const warning of proposal?.warnings ?? []) printWarning(warning);
  const diff = await fetchResultDiff(server, skill, result);
  printResult(job, result, diff);
  print(`Log       ${skill.displayPath(logPath)}\nDashboard ${server.pageUrlWithHint(pagePaths.job(job.id))}`);
  if (result.stop_reason === "plateau") print(`Resume with: ${resumeCommand(skill, job, flags)} --strategy new`);
  if (result.more_samples) {
    const { suggested_usd } = result.more_samples;
    const price = suggested_usd > 0 ? `, for up to ${formatUsd(suggested_usd)}` : "";
    print(`To take more test samples${price}: ${resumeCommand(skill, job, flags)} --more-samples`);
  }

  const json = {
    job_id: job.id,
    skill: skill.name,
    ...result,
    diff,
    cost_usd: job.cost_usd,
    log: skill.displayPath(logPath),
  };
  if (
    flags.write &&
    result.verdict === "improved" &&
    proposal?.status === "pending" &&
    risks.some(suggestsJudgeManipulation)
  ) {
    // The gain may come from fooling the judge, so a person must read the new lines before they are written.
    const cause = `${skill.displayPath()} is unchanged, because its new lines may be aimed at the judge.`;
    const message = `${cause} ${howToAcceptResult(proposal.id)}`;
    throw new CliError(message, EXIT.needsInput, { ...json, written: false });
  }
  const originalText = completedPush ? completedPush.fileText : readIfUnchanged(server, skill, result);
  const written = await offerToWrite(server, skill, result, originalText, flags).catch((error: CliError) => {
    throw new CliError(error.message, error.exit, { ...json, written: false });
  });
  // Writing the result approves its proposal.
  if (written && proposal) {
    const { status } = await server.api("GET /proposals/{id}", { params: { id: proposal.id } });
    json.proposal = { id: proposal.id, status, classification: proposal.classification };
    print(`Proposal ${proposal.id} is now ${status}.`);
  }
  return { json: { ...json, dashboard: server.pageUrl(pagePaths.job(job.id)), written }, exit: exitCodeFor(result) };
}

/**
 * Whether a risk suggests that the lines added by the optimiser try to influence the judge. The code `unchecked` means
 * that screening could not rule that out, and `evaluation` means that the lines mention scoring.
 */
function suggestsJudgeManipulation({ code }: { code: string }): boolean {
  return code === "unchecked" || code === "evaluation";
}

function howToAcceptResult(proposalId: string): string {
  return `To accept the result: ${commandHint(`review --approve ${proposalId}`)}, then pull.`;
}

function exitCodeFor(result: OptimizeResult): CommandResult["exit"] {
  if (couldNotScoreChanges(result)) return EXIT.failure;
  return result.verdict === "improved" || result.dry_run ? EXIT.success : EXIT.noGain;
}

async function fetchResultDiff({ api }: Server, { name }: SkillFolder, result: OptimizeResult): Promise<string> {
  const params = { name, version: result.base_version };
  const { content } = await api("GET /skills/{name}/versions/{version}", { params });
  return unifiedDiff(content, result.content, [`v${params.version}`, "result"]);
}

function printResult({ cost_usd }: JobView, result: OptimizeResult, diff: string): void {
  const { verdict, dry_run, estimate, test } = result;
  print();
  if (diff) printDiff(`${diff}\n`);
  const label = couldNotScoreChanges(result) ? "unscored" : dry_run ? "dry run" : verdict.replace("_", " ");
  print("Verdict   ", [verdict === "improved" ? "green" : "yellow", label]);
  print(`          ${result.summary}`);
  // Prefer `test.after`, the best text's score in the final test, because after a run with no gain `final_score` is the
  // score of the original text.
  const scoreAfter = test?.after ?? result.final_score;
  print(`Score     ${formatMetricValue(result.baseline_score)} → ${formatMetricValue(scoreAfter)}`);
  print(`Cost      ${formatUsd(cost_usd)}`);
  if (result.proposal) print(`Proposal  ${result.proposal.id}, ${result.proposal.status}`);
  if (!estimate) return;
  const { cost_range_usd: range, detectable_gain } = estimate;
  const cost = range ? `${formatUsd(range.low)} to ${formatUsd(range.high)}` : `about ${formatUsd(estimate.cost_usd)}`;
  const sensitivity =
    detectable_gain === null ? "" : `, and can detect a gain of ${formatMetricValue(detectable_gain)}`;
  print(`Estimate  the full run costs ${cost}${sensitivity}`);
}

/**
 * Writes the result if the user confirms. `--write` skips the question, but then the result is written only if its
 * verdict is `improved`. Returns whether the result was written.
 */
async function offerToWrite(
  server: Server,
  skill: SkillFolder,
  result: OptimizeResult,
  originalText: string | null,
  { write }: OptimizeFlags,
): Promise<boolean> {
  if (!isWorthProposing(result)) return false;
  const isImproved = result.verdict === "improved";
  const questionStart = isImproved ? "Write" : "The gain is not confirmed. Still write";
  const question = `${questionStart} this to ${skill.displayPath()} and make it live?`;
  const isWriteAllowed = write ? isImproved : isInteractive();
  if (isWriteAllowed && result.proposal?.status === "pending")
    await warnIfTrialRunning(server.api, skill.name, "Making it live");
  const shouldWrite = isWriteAllowed && (write || (await (await import("../ask.ts")).askYesNo(question)));
  if (shouldWrite) {
    const backupPath = await applyResult(server, skill, result, originalText);
    print(`Wrote ${skill.displayPath()}. The old text is in ${backupPath}.`);
  } else {
    const acceptHint = result.proposal?.status === "pending" ? ` ${howToAcceptResult(result.proposal.id)}` : "";
    print(`${skill.displayPath()} is unchanged${write ? ", because the gain is not confirmed" : ""}.${acceptHint}`);
  }
  return shouldWrite;
}

/** The file's text, or null if it has changed since the run started. */
function readIfUnchanged(server: Server, skill: SkillFolder, result: OptimizeResult): string | null {
  // The record describes the last push or pull. If the file then lacked some of the server's changes, `record.behind`
  // holds the text that the file had. Otherwise the file matched the live version, whose hash is `record.hash`.
  const record = readSyncRecord(skill, server.name);
  if (record?.version !== result.base_version || !skill.hasFile()) return null;
  const text = skill.read();
  return (record.behind ? isSameText(record.behind.text, text) : contentHash(text) === record.hash) ? text : null;
}

/** Applies a run's result to both the file and the server. Returns the path of the backup. */
async function applyResult(
  server: Server,
  skill: SkillFolder,
  result: OptimizeResult,
  originalText: string | null,
): Promise<string> {
  const { api } = server;
  const params = { name: skill.name };
  if (originalText === null || !skill.hasFile() || skill.read() !== originalText) {
    const advice = `To accept the result anyway, approve it with ${commandHint("review")}, then pull to merge it.`;
    throw new CliError(
      `${skill.displayPath()} has changed since the run began, so it was not overwritten. ${advice}`,
      EXIT.needsInput,
    );
  }
  const backupPath = skill.evalsFilePath(BACKUP_FILE);
  // Throws, before anything has changed, if the backup's path leads outside the skill's folder.
  skill.resolvePath(backupPath);
  // Approve before writing: if someone has rejected the proposal in the meantime, neither the skill's file nor its
  // backup may change.
  if (result.proposal && result.proposal.status !== "applied" && result.proposal.status !== "held")
    await api("POST /proposals/{id}/approve", { params: { id: result.proposal.id } });
  // Keep the file's line endings.
  const text =
    originalText.includes("\r\n") === result.content.includes("\r\n")
      ? result.content
      : joinLinesLike(originalText, linesOf(result.content));
  skill.write(backupPath, originalText);
  skill.replaceMainFile(originalText, text);

  // Update the merge base for the next push or pull. Without a proposal, no version on the server contains the result,
  // so the result counts as a local edit of the version that the run started from.
  const serverVersion = await (result.proposal
    ? api("GET /skills/{name}", { params })
    : api("GET /skills/{name}/versions/{version}", { params: { ...params, version: result.base_version } }));
  // `companionHashes` has the hashes of the skill's checklist, cases and attached files, which have not changed.
  const companions = readSyncRecord(skill, server.name)?.companions ?? {};
  const record = buildSyncRecord(result.proposal ? text : serverVersion.content, serverVersion, {
    baseVersion: result.base_version,
    companionHashes: companions,
  });
  saveSyncRecord(skill, server.name, record);
  return skill.displayPath(backupPath);
}

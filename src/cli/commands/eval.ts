// `whetstone eval` scores a skill on its cases and reports the result. Here a run is one execution of the skill on one
// case. With --agent, the runs take place on this machine and the server judges their outputs.

import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { JobView } from "../../client/index.ts";
import { type EvalResult, formatScore } from "../../features/eval/result.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { SECOND } from "../../lib/time.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { AgentDispatcher } from "../agents/dispatcher.ts";
import { AGENT_ONLY_FLAGS, type AgentSetup, agentFlagsForResume, prepareAgent } from "../agents/setup.ts";
import { buildCaseReports, type EvalReport, junitReport, markdownReport, printEvalReport } from "../eval/reports.ts";
import { buildEvalRequest, type EvalFlags } from "../eval/request.ts";
import { casesFile, evalsPath, readEvalsForCommand, warnOfUnusedVariables } from "../files/evals.ts";
import { findSkills, requireSkill, type SkillFolder } from "../files/skill-folder.ts";
import { commandHintWithFlags, refuseFixedFlagsOnResume, requirePrerequisiteFlags } from "../flags.ts";
import { followJob, requireResult, resumeIfStopped } from "../jobs.ts";
import {
  CliError,
  type CommandResult,
  commandHint,
  EXIT,
  print,
  printError,
  printInfo,
  printWarning,
} from "../output.ts";
import { fetchAll, nullIfNotFound, type Server, type Session } from "../session.ts";

/** Without a terminal, progress is printed as lines, at most this often. */
const LOG_INTERVAL_MS = 10 * SECOND;

export async function runEval(session: Session, flags: EvalFlags): Promise<CommandResult> {
  requirePrerequisiteFlags(flags, [[["agent"], [...AGENT_ONLY_FLAGS, "timeout"]]]);
  refuseFixedFlagsOnResume(flags);
  const skill = requireSkill(flags.skill);
  const comparisonSkill = flags.against === undefined ? undefined : requireComparisonSkill(flags.against, skill);
  // Cases written for promptfoo, another eval tool, may have assertions that Whetstone skips. The warnings about them
  // also go in the report, whose reader may not see this command's output.
  const warnings: string[] = [];
  const evalSuite = readEvalsForCommand(skill, flags, (warning) => {
    printWarning(warning);
    warnings.push(warning);
  });
  if (flags.cases) warnOfUnusedVariables(flags.cases, evalSuite.cases, skill.read());
  const agent = prepareAgent(skill, flags, evalSuite, comparisonSkill);
  for (const path of [flags.markdown, flags.junit]) if (path !== undefined) prepareReportFile(path);

  const server = await session.server();
  const { api } = server;
  const params = { name: skill.name };
  evalSuite.cases ??= (await nullIfNotFound(api("GET /skills/{name}/cases", { params })))?.items ?? [];
  if (evalSuite.cases.length === 0) {
    const path = skill.displayPath(evalsPath(skill, casesFile));
    throw new CliError(`There is no ${path}. Give --test-input or --cases, or run ${commandHint("init")}.`);
  }
  const start = async (): Promise<JobView> => {
    if (flags.resume === undefined)
      return api("POST /skills/{name}/eval", {
        params,
        body: buildEvalRequest(skill, comparisonSkill, evalSuite, agent, flags),
      });
    const job = await api("GET /jobs/{id}", { params: { id: flags.resume } });
    if (job.kind !== "eval" || job.skill !== skill.name)
      throw new CliError(`${job.id} is not an eval of ${skill.name}.`);
    return job.status === "done" ? job : resumeIfStopped(server, job, flags.budget);
  };
  return followEval(server, start, { ...flags, skill: flags.skill ?? skill.displayPath() }, agent, warnings);
}

/**
 * Finds the skill that --against names. If the path contains several skills, as another checkout may, this picks the
 * one with the same name as the skill being evaluated.
 */
function requireComparisonSkill(path: string, { name }: SkillFolder): SkillFolder {
  const found = findSkills([path]);
  const match = found.length === 1 ? found[0] : found.find((skill) => skill.name === name);
  if (match) return match;
  throw new CliError(`--against: ${path} has several skills, and none is named ${name}. Give the path of one.`);
}

/** Creates an empty report file, so that an unwritable path fails before any money is spent. */
function prepareReportFile(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new CliError(`${path} is a folder. Name a file.`);
  mkdirSync(dirname(path), { recursive: true });
  // This also empties an earlier report, which must not be mistaken for the result of an eval that fails to start.
  writeFileSync(path, "");
}

/** Calls `start` to start or resume an eval, shows the eval's progress until it ends, and reports its result. */
export async function followEval(
  server: Server,
  start: () => Promise<JobView>,
  flags: EvalFlags = {},
  agent: AgentSetup | null = null,
  localWarnings: string[] = [],
): Promise<CommandResult> {
  const dispatcher = new AgentDispatcher(server.api, agent, { areResultsCached: true });
  const printedWarnings = new Set<string>();
  let lastLoggedAt = Date.now();
  const describeProgress = ({ result, status }: JobView): string => {
    const { runs, score = null } = (result ?? {}) as Partial<EvalResult>;
    if (!runs) return status;
    const agentProgress = status === "waiting" ? ` · ${dispatcher.progressText}` : "";
    const scoreSoFar = score === null ? "" : ` · score so far ${formatScore(score)}`;
    return `${runs.done} of ${pluralize(runs.planned, "run")}${scoreSoFar}${agentProgress}`;
  };
  const job = await followJob(server, start, {
    stage: describeProgress,
    onProgress(job) {
      for (const warning of new Set((job.result as EvalResult).warnings).difference(printedWarnings)) {
        printWarning(warning);
        printedWarnings.add(warning);
      }
      if (process.stderr.isTTY || Date.now() < lastLoggedAt + LOG_INTERVAL_MS) return;
      printInfo(describeProgress(job));
      lastLoggedAt = Date.now();
    },
    onWaiting: (job, signal) => dispatcher.runPendingRequests(job, signal),
  });

  const report = job.result && job.status !== "cancelled" ? await buildReport(server, job, agent) : null;
  report?.warnings.unshift(...localWarnings);
  if (report && flags.markdown !== undefined) writeFileSync(flags.markdown, markdownReport(report));
  if (report && flags.junit !== undefined) writeFileSync(flags.junit, junitReport(report));
  requireResult(job, resumeCommand(job, flags));
  const { verdict, summary } = report as EvalReport;
  printEvalReport(report as EvalReport);
  print(`Dashboard ${server.pageUrlWithHint(pagePaths.job(job.id))}`);

  const json = { ...report, dashboard: server.pageUrl(pagePaths.job(job.id)) };
  // `noGain` is the exit code for any negative verdict, which here is a failed eval.
  if (verdict !== "incomplete") return { json, exit: verdict === "passed" ? EXIT.success : EXIT.noGain };
  const firstError = report?.case_results.flatMap(({ errors }) => errors)[0] ?? "";
  const advice = "Run it again to retry them; the runs that finished are cached.";
  const error = `${summary} ${advice} The first error: ${firstError}`;
  printError(error);
  // The runs without a score may be on the hardest cases, so the mean of the other runs is not reported as the score.
  return { json: { error, ...json, score: null, interval: null }, exit: EXIT.failure };
}

async function buildReport({ api }: Server, job: JobView, agent: AgentSetup | null): Promise<EvalReport> {
  const samples = await fetchAll((query) => api("GET /jobs/{id}/eval-samples", { params: { id: job.id }, query }));
  const result = job.result as EvalResult;
  return {
    job_id: job.id,
    skill: job.skill ?? "",
    ...result,
    ...(job.error && { verdict: "incomplete", summary: "There is no verdict, because the eval stopped early." }),
    warnings: [...result.warnings, ...(job.error ? [job.error] : [])],
    cost_usd: job.cost_usd,
    is_cost_complete: !agent || agent.program.reportsCost || result.runs.cached === result.runs.done,
    case_results: buildCaseReports(samples.reverse()),
  };
}

function resumeCommand({ id }: JobView, flags: EvalFlags): string | undefined {
  const { skill, against, checklist, cases, timeout, markdown, junit } = flags;
  if (skill === undefined) return undefined;
  // An eval with --agent runs on this machine, so resuming it needs these flags again.
  const agentRunFlags = flags.agent === undefined ? {} : { against, checklist, cases, timeout };
  return commandHintWithFlags("eval", {
    skill,
    resume: id,
    ...agentFlagsForResume(flags),
    ...agentRunFlags,
    markdown,
    junit,
  });
}

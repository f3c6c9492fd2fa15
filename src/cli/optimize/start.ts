// Turns the flags of `whetstone optimize` into a request, checks it before the run starts, and resumes earlier runs.

import type { Input, JobView } from "../../client/index.ts";
import type { Case } from "../../evals/cases.ts";
import type { OptimizeResult } from "../../features/optimize/result.ts";
import { AGENT_ONLY_FLAGS, type AgentFlags, type AgentSetup, agentFlagsForResume } from "../agents/setup.ts";
import { casesFile, checklistFile, evalsPath, readEvalsForCommand, warnOfUnusedVariables } from "../files/evals.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { commandHintWithFlags, refuseFixedFlagsOnResume, requirePrerequisiteFlags } from "../flags.ts";
import { resumeIfStopped } from "../jobs.ts";
import { CliError, commandHint, EXIT, isInteractive, printWarning } from "../output.ts";
import type { Server } from "../session.ts";
import type { SyncPlan } from "../sync/sync.ts";

type Direction = "higher" | "lower";
export type OptimizeRequestBody = NonNullable<Input<"POST /skills/{name}/optimize">["body"]>;

export interface OptimizeFlags extends AgentFlags {
  asText?: boolean;
  skill?: string;
  checklist?: string;
  cases?: string;
  testInput?: string[];
  rounds?: number;
  targetScore?: number;
  consecutive?: number;
  minDelta?: number;
  modelExecute?: string;
  modelMutate?: string;
  modelJudge?: string;
  budget?: number;
  seed?: string;
  dryRun?: boolean;
  write?: boolean;
  resume?: string | true;
  strategy?: string;
  moreSamples?: number | true;
  verify?: string;
  direction?: Direction;
  goal?: string;
  samples?: number;
  confirm?: boolean;
  confirmWithin?: number;
  finalPairs?: number;
  guard?: string;
  guardDirection?: Direction;
  guardTolerance?: number;
  timeout?: number;
}

/** The settings of a run that is scored by a metric: the number that the user's --verify command prints. */
const METRIC_FLAGS = ["direction", "goal", "samples", "confirm", "confirmWithin", "finalPairs"] as const;

/** In each pair, the flags in the second list require at least one flag from the first list. */
const FLAG_DEPENDENCIES: [(keyof OptimizeFlags)[], (keyof OptimizeFlags)[]][] = [
  [["verify"], [...METRIC_FLAGS, "guard"]],
  [["verify", "agent"], ["timeout"]],
  [["agent"], [...AGENT_ONLY_FLAGS]],
  [["guard"], ["guardDirection"]],
  [["guardDirection"], ["guardTolerance"]],
  [["resume"], ["strategy"]],
];

/** Reads and validates the checklist and cases, so that errors surface before a server starts or any money is spent. */
export function buildRequest(skill: SkillFolder, flags: OptimizeFlags): OptimizeRequestBody {
  requirePrerequisiteFlags(flags, FLAG_DEPENDENCIES);
  refuseFixedFlagsOnResume(flags);
  // This is a warning rather than an error, so that the user can repeat the original command with --resume added.
  if (flags.resume && [...METRIC_FLAGS, "guardDirection" as const].some((name) => flags[name] !== undefined))
    printWarning("A resumed run keeps the metric's settings that it started with, and ignores any given now.");
  const commonFields = {
    rounds: flags.rounds,
    target_score: flags.targetScore,
    consecutive: flags.consecutive,
    min_delta: flags.minDelta,
    budget_usd: flags.budget,
    seed: flags.seed,
    dry_run: flags.dryRun,
    models: { execute: flags.modelExecute, mutate: flags.modelMutate, judge: flags.modelJudge },
  };
  if (flags.verify !== undefined) return { ...commonFields, metric: buildMetric(flags) };

  return { ...commonFields, ...readEvalsForCommand(skill, flags) };
}

/**
 * Adds the agent's options to the request. The model given with --model-execute is left out of the request, because it
 * is passed directly to the agent.
 */
export function withAgentSettings(
  request: OptimizeRequestBody,
  agent: AgentSetup | null,
  { maxRuns }: OptimizeFlags,
): OptimizeRequestBody {
  if (!agent) return request;
  return { ...request, agent: agent.identity, max_runs: maxRuns, models: { ...request.models, execute: undefined } };
}

function buildMetric(flags: OptimizeFlags): OptimizeRequestBody["metric"] {
  const { guard, guardDirection, guardTolerance, confirmWithin } = flags;
  return {
    goal: flags.goal,
    direction: flags.direction,
    samples: flags.samples,
    confirm: flags.confirm || confirmWithin !== undefined,
    confirm_within: confirmWithin,
    final_pairs: flags.finalPairs,
    guard: guardDirection ? { direction: guardDirection, tolerance: guardTolerance } : guard !== undefined,
  };
}

/**
 * Throws if the run lacks cases or a checklist. Otherwise prints the CLI's and the server's warnings, and returns the
 * server's. If the server has warnings, a user at a terminal is asked whether to start the run anyway, unless they gave
 * --write. `companionFiles` are the files that are synced with the skill: its checklist, cases and attached files.
 */
export async function checkBeforeRun(
  { api }: Server,
  skill: SkillFolder,
  { transfers: companionFiles, text: skillText }: SyncPlan,
  request: OptimizeRequestBody,
  { verify, guard, cases: givenCasesPath, write }: OptimizeFlags,
): Promise<string[]> {
  const isMissingOnServer = (path: string): boolean =>
    !companionFiles.some((file) => file.path === path && file.serverHash);
  const [casesPath, checklistPath] = [evalsPath(skill, casesFile), evalsPath(skill, checklistFile)];
  if (!request.metric && !request.cases && isMissingOnServer(casesPath)) {
    throw new CliError(
      `There is no ${skill.displayPath(casesPath)}. Give --test-input or --cases, or run ${commandHint("init")}.`,
    );
  }
  const needsChecklist = (request.cases as Case[] | null)?.some(({ expectations, checks }) => !expectations && !checks);
  if (needsChecklist && !request.checklist && isMissingOnServer(checklistPath)) {
    throw new CliError(
      `There is no ${skill.displayPath(checklistPath)}. Give --checklist, or run ${commandHint("init")}.`,
    );
  }
  if (givenCasesPath) warnOfUnusedVariables(givenCasesPath, request.cases as Case[], skillText);
  for (const command of [verify, guard]) {
    if (!command?.includes(skill.displayPath()) || /\{candidate\}|WHETSTONE_CANDIDATE/.test(command)) continue;
    printWarning(
      `${skill.displayPath()} does not change during a run. ` +
        "To measure each new text of the skill, replace that path in your command with {candidate}.",
    );
  }
  const { warnings, minimum_budget_usd, monthly_left_usd } = await api("POST /skills/{name}/optimize/check", {
    params: { name: skill.name },
    body: request,
  });
  for (const warning of warnings) printWarning(warning);
  // Do not ask for confirmation if too little money is available, because the server will refuse the run anyway.
  const isAffordable = Math.min(request.budget_usd ?? Infinity, monthly_left_usd) >= minimum_budget_usd;
  const shouldAsk = warnings.length > 0 && isAffordable && !write && isInteractive();
  if (shouldAsk && !(await (await import("../ask.ts")).askYesNo("Start the run anyway?")))
    throw new CliError("The run was not started, and nothing was spent.", EXIT.needsInput);
  return warnings;
}

const MAX_RUNS_SEARCHED = 20;

/** The id of the skill's latest optimiser run. Skips finished dry runs, which have nothing to resume. */
async function findLatestRun({ api }: Server, skill: string): Promise<string | undefined> {
  const { items } = await api("GET /jobs", { query: { skill, kind: "optimize", limit: MAX_RUNS_SEARCHED } });
  for (const { id } of items) {
    const { status, result } = await api("GET /jobs/{id}", { params: { id } });
    if (status !== "done" || !(result as OptimizeResult | null)?.dry_run) return id;
  }
  return items[0]?.id;
}

/**
 * A resumed run keeps its original text, checks and limits. Only its budget and its strategy (the kind of change that
 * the editor is asked to try) can change.
 */
export async function resumeRun(server: Server, { name }: SkillFolder, flags: OptimizeFlags): Promise<JobView> {
  const { api } = server;
  const id = flags.resume === true ? await findLatestRun(server, name) : flags.resume;
  if (!id) throw new CliError(`${name} has no run to resume.`);
  const job = await api("GET /jobs/{id}", { params: { id } });
  if (job.kind !== "optimize" || job.skill !== name) throw new CliError(`${id} is not an optimiser run of ${name}.`);

  if (flags.moreSamples) {
    // `needs_client` names what must run on this machine to produce more samples: "agent" or "metric".
    const localDependency = (job.result as OptimizeResult | null)?.more_samples?.needs_client;
    const requiredFlag = localDependency && (localDependency === "agent" ? "agent" : "verify");
    if (requiredFlag && flags[requiredFlag] === undefined)
      throw new CliError(
        `This run needs its ${localDependency} for more samples. ` +
          `Add the --${requiredFlag} option that the run was started with.`,
      );
    const body = { extra_usd: flags.moreSamples === true ? null : flags.moreSamples };
    return api("POST /jobs/{id}/more-samples", { params: { id }, body });
  }
  const isAtPlateau = job.status === "done" && (job.result as OptimizeResult).stop_reason === "plateau";
  if (!isAtPlateau && !flags.strategy) return resumeIfStopped(server, job, flags.budget);
  const body = { strategy: flags.strategy, budget_usd: flags.budget };
  return api("POST /jobs/{id}/strategy", { params: { id }, body });
}

/** The command line that the user can run to resume this job. */
export function resumeCommand(skill: SkillFolder, { id }: JobView, flags: OptimizeFlags): string {
  const { verify, guard, timeout } = flags;
  return commandHintWithFlags("optimize", {
    skill: flags.skill ?? skill.displayPath(),
    resume: id,
    verify,
    guard,
    timeout,
    write: flags.write,
    ...agentFlagsForResume(flags),
    ...(flags.agent && { checklist: flags.checklist, cases: flags.cases }),
  });
}

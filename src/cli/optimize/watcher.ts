import type { Api, ApiResponse, JobView } from "../../client/index.ts";
import type { OptimizeResult } from "../../features/optimize/result.ts";
import { oneLine } from "../../lib/text/strings.ts";
import { AgentDispatcher, isWaitingForAgent } from "../agents/dispatcher.ts";
import type { AgentSetup } from "../agents/setup.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import type { JobWatcher } from "../jobs.ts";
import { CliError, formatMetricValue, print, type TextStyle } from "../output.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../process.ts";
import { measureCandidate } from "./measure.ts";
import { type OptimizeFlags, resumeCommand } from "./start.ts";

type Round = ApiResponse<"GET /jobs/{id}/rounds">["items"][number];
/**
 * A text of the skill that the run needs measured. `wants` names the result that it needs: "metric" is the number that
 * --verify prints, "guard" is whether --guard succeeds, and "guard_metric" is the number that --guard prints.
 */
type Candidate = ApiResponse<"GET /jobs/{id}/candidate">;

const MAX_ERROR_OUTPUT_CHARS = 150;

/**
 * Shows an optimiser run's progress and each round's verdict. Also runs the agent, or the --verify and --guard
 * commands, whenever the run is waiting for their results.
 */
export class RunWatcher implements JobWatcher {
  #rounds: Round[] = [];
  /**
   * The verdicts already printed, by round and status. If the optimiser keeps a change and later removes it, that round
   * is printed again with its new status.
   */
  readonly #printedVerdicts = new Set<string>();
  readonly #api: Api;
  readonly #skill: SkillFolder;
  readonly #flags: OptimizeFlags;
  readonly #agent: AgentDispatcher;

  constructor(api: Api, skill: SkillFolder, flags: OptimizeFlags, agent: AgentSetup | null) {
    this.#api = api;
    this.#skill = skill;
    this.#flags = flags;
    this.#agent = new AgentDispatcher(api, agent);
  }

  stage({ status, result, waiting_for }: JobView): string {
    const [baselineRound, ...rounds] = this.#rounds;
    const describeLocalWork = (): string =>
      this.#flags.agent ? this.#agent.progressText : `running --${commandFlagFor(waiting_for as Candidate)}`;
    const localWork = status === "waiting" ? describeLocalWork() : null;
    if (!baselineRound) return status === "queued" ? "queued" : "measuring the baseline";
    const { kept = 0, total_rounds = 0 } = (result ?? {}) as Partial<OptimizeResult>;
    const pendingCount = rounds.filter((round) => round.status === "pending").length;
    const lastKeptRound = rounds.findLast((round) => round.status === "keep") ?? baselineRound;
    const stage = localWork ?? (pendingCount > 0 ? `${pendingCount} being tested` : "working");
    return `${stage} · ${kept} of ${total_rounds} kept · score ${formatMetricValue(lastKeptRound.score_after)}`;
  }

  async onProgress({ id }: JobView): Promise<void> {
    this.#rounds = (await this.#api("GET /jobs/{id}/rounds", { params: { id } })).items;
    for (const round of this.#rounds) {
      const key = `${round.round} ${round.status}`;
      if (round.status !== "pending" && round.status !== "interrupted" && !this.#printedVerdicts.has(key))
        printVerdict(round);
      this.#printedVerdicts.add(key);
    }
  }

  async onWaiting(job: JobView, signal: AbortSignal): Promise<void> {
    if (isWaitingForAgent(job)) return this.#agent.runPendingRequests(job, signal);
    const { id, waiting_for } = job;
    const candidate = waiting_for as Candidate;
    const flag = commandFlagFor(candidate);
    const command = this.#flags[flag];
    if (!command)
      throw new CliError(
        `Pass the run's --${flag} command again: ${resumeCommand(this.#skill, job, this.#flags)} --${flag} COMMAND.`,
      );
    const timeoutSeconds = this.#flags.timeout ?? DEFAULT_TIMEOUT_SECONDS;
    const { error, lastLine, output } = await measureCandidate(this.#skill, candidate.content, {
      command,
      timeoutSeconds,
      signal,
    });
    // If the command failed, send the error as its measurement, even if the command also printed a number.
    const measurement = error
      ? `${error} ${oneLine(output).slice(-MAX_ERROR_OUTPUT_CHARS).toWellFormed()}`
      : lastLine.toWellFormed();
    const body = { key: candidate.key, value: candidate.wants === "guard" ? !error : measurement, output };
    await this.#api("POST /jobs/{id}/measurements", { params: { id }, body });
  }
}

function commandFlagFor({ wants }: Candidate): "verify" | "guard" {
  return wants === "metric" ? "verify" : "guard";
}

function printVerdict({ round, status, score_before, score_after, description, reason }: Round): void {
  if (status === "baseline") {
    print(["bold", "Baseline"], ` ${formatMetricValue(score_after)}`);
    return;
  }
  const verdict: [TextStyle, string] = status === "keep" ? ["green", "KEEP  "] : ["red", "REVERT"];
  const scores = score_after === null ? "" : `${formatMetricValue(score_before)} → ${formatMetricValue(score_after)}  `;
  const reasonText = reason && reason !== description ? ` ${oneLine(reason)}` : "";
  print(`Round ${String(round).padEnd(2)} `, verdict, `  ${scores}${oneLine(description)}`, ["dim", reasonText]);
}

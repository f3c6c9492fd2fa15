// Performs the agent runs that a job is waiting for, and posts their results, within the limits on concurrency and
// cost.

import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Api, JobView } from "../../client/index.ts";
import type { AgentRequest, AgentResult, PendingAgentRequests } from "../../evals/agent.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { CliError, printInfo } from "../output.ts";
import { AgentBudget } from "./budget.ts";
import { runAgent } from "./run.ts";
import { type AgentSetup, announceCommands } from "./setup.ts";

const NODE_DEFAULT_MAX_LISTENERS = 10;

export function isWaitingForAgent({ waiting_for }: JobView): boolean {
  return Boolean((waiting_for as Partial<PendingAgentRequests> | null)?.agent);
}

export class AgentDispatcher {
  #runningCount = 0;
  #finishedCount = 0;
  readonly #announcedRoles = new Set<string>();
  readonly #budget = new AgentBudget();
  readonly #api: Api;
  readonly #setup: AgentSetup | null;
  readonly #areResultsCached: boolean;

  /**
   * `areResultsCached` means that the server caches the job's results. The cache key includes the agent's fingerprint
   * (a hash of its command, model and version) from the start of the job, so the agent and the skill's files must not
   * have changed since then.
   */
  constructor(api: Api, setup: AgentSetup | null, { areResultsCached = false } = {}) {
    this.#areResultsCached = areResultsCached;
    this.#api = api;
    this.#setup = setup;
    // Each running program adds an "exit" listener, which kills the program when this process exits.
    if (setup) process.setMaxListeners(setup.concurrency + NODE_DEFAULT_MAX_LISTENERS);
  }

  /** The status text for the CLI's progress line. */
  get progressText(): string {
    return `agent: ${this.#runningCount} running, ${this.#finishedCount} finished`;
  }

  /**
   * Performs the runs that the job is waiting for. Each result is posted as soon as it is known, so an interruption
   * loses only the runs in progress.
   */
  async runPendingRequests(job: JobView, interruptSignal: AbortSignal): Promise<void> {
    const { agent: originalAgent, requests } = job.waiting_for as PendingAgentRequests;
    const setup = this.#setup;
    if (!setup)
      throw new CliError(`This job needs its agent (${originalAgent.name}). Resume it with the same --agent.`);
    if (setup.identity.name !== originalAgent.name)
      throw new CliError(
        `This job was started with another agent (${originalAgent.name}), so its results would not be comparable.`,
      );
    const haveSkillFilesChanged = (request: AgentRequest): boolean =>
      request.role === "execute" &&
      request.variant !== "without_skill" &&
      request.folder_digest !== setup.folderDigests[request.variant];
    if (
      this.#areResultsCached &&
      (setup.identity.fingerprint !== originalAgent.fingerprint || requests.some(haveSkillFilesChanged))
    )
      throw new CliError("The agent or the skill's files have changed since this eval began. Start a new eval.");
    this.#announceNewRoles(setup, requests);

    const abortOnFailure = new AbortController();
    const signal = AbortSignal.any([interruptSignal, abortOnFailure.signal]);
    setMaxListeners(0, signal);
    this.#budget.reset((job.budget_usd ?? 0) - job.cost_usd, setup.concurrency);
    const postOneAtATime = pLimit(1);
    const runAndPostResult = async (request: AgentRequest): Promise<void> => {
      try {
        const body = { key: request.key, ...(await this.#run(setup, request, job, signal)) };
        await postOneAtATime(() => this.#api("POST /jobs/{id}/agent-results", { params: { id: job.id }, body }));
      } catch (error) {
        abortOnFailure.abort(error);
      }
    };
    await pLimit(setup.concurrency).map(requests, runAndPostResult);
    signal.throwIfAborted();
  }

  async #run(setup: AgentSetup, request: AgentRequest, job: JobView, signal: AbortSignal): Promise<AgentResult> {
    const run = async (maxUsd: number | null): Promise<AgentResult> => {
      signal.throwIfAborted();
      this.#runningCount += 1;
      const result = await runAgent(setup, request, maxUsd, signal).finally(() => {
        this.#runningCount -= 1;
      });
      this.#finishedCount += 1;
      return result;
    };
    if (!setup.program.reportsCost || job.budget_usd === null) return run(null);
    const error = `The budget of ${formatUsd(job.budget_usd)} cannot pay for another run.`;
    return (await this.#budget.runWithinBudget(request.role, run)) ?? { error, over_budget: true };
  }

  /**
   * Before the first run, prints the shell commands that will run on this machine. Also prints a notice when the agent
   * first acts as the judge or the editor.
   */
  #announceNewRoles(setup: AgentSetup, requests: AgentRequest[]): void {
    for (const role of new Set(requests.map(({ role }) => role)).difference(this.#announcedRoles)) {
      if (this.#announcedRoles.size === 0) announceCommands(setup);
      if (role !== "execute") printInfo(`The same agent also serves as the ${role}.`);
      this.#announcedRoles.add(role);
    }
  }
}

// Starts, polls, cancels and resumes the server's jobs on behalf of a command.

import type { JobView } from "../client/index.ts";
import { SECOND } from "../lib/time.ts";
import { formatUsd } from "../platform/llm/cost.ts";
import { CliError, clearProgress, commandHint, EXIT, showProgress } from "./output.ts";
import type { Server } from "./session.ts";

/** How many times a failed poll is retried. The retries take about a minute, which outlasts a deploy or a restart. */
const POLL_RETRIES = 10;

export interface JobWatcher {
  /** The text at the start of the progress line. */
  stage(job: JobView): string;
  /** Called whenever the job's result changes. */
  onProgress?(job: JobView): Promise<void> | void;
  /**
   * Sends the input that a job is waiting for, such as an agent's output. Without this callback, `followJob` returns as
   * soon as the job's status is `waiting`.
   */
  onWaiting?(job: JobView, signal: AbortSignal): Promise<void>;
}

/** Starts a job and polls it until it ends. Ctrl-C cancels the job, which can be resumed later. */
export function followJob(
  { api }: Server,
  startJob: () => Promise<{ id: string }>,
  watcher: JobWatcher,
): Promise<JobView> {
  return withAbortOnInterrupt(async (signal) => {
    const params = { id: (await startJob()).id };
    const startedAt = Date.now();
    let job = await api("GET /jobs/{id}", { params });
    let lastResult = "null";
    const renderProgress = (): void => {
      const budget = job.budget_usd ? ` of ${formatUsd(job.budget_usd)}` : "";
      const seconds = Math.round((Date.now() - startedAt) / SECOND);
      showProgress(`${watcher.stage(job)} · ${formatUsd(job.cost_usd)}${budget} · ${seconds} s`);
    };
    const timer = setInterval(renderProgress, SECOND / 2);
    try {
      for (;;) {
        const result = JSON.stringify(job.result);
        if (result !== lastResult) await watcher.onProgress?.(job);
        lastResult = result;
        if (job.status === "waiting" && watcher.onWaiting) await watcher.onWaiting(job, signal);
        else if (job.status !== "queued" && job.status !== "running") return job;
        renderProgress();
        job = await api("GET /jobs/{id}", { params, query: { wait: 1 }, signal, retries: POLL_RETRIES });
      }
    } catch (error) {
      const { message } = error as Error;
      if (!signal.aborted)
        throw new CliError(`${message} The job's id is ${params.id}.`, EXIT.failure, { job_id: params.id });
      // The cancel request fails if the job has just ended.
      return await api("POST /jobs/{id}/cancel", { params }).catch(() => api("GET /jobs/{id}", { params }));
    } finally {
      clearInterval(timer);
      clearProgress();
    }
  });
}

/** The result of a finished job. For any other status, throws an error that says how to resume the job. */
export function requireResult<Result>(job: JobView, resumeCommand = commandHint(`resume ${job.id}`)): Result {
  const { id, status, cost_usd, error } = job;
  if (status === "done") return job.result as Result;
  const isCancelled = status === "cancelled";
  // A model provider's error message may not end with a full stop.
  const cause = error?.replace(/(?<=[\p{L}\p{N}])$/u, ".") ?? `The job is ${status}.`;
  const message = `${isCancelled ? "Stopped." : cause} ${formatUsd(cost_usd)} was spent. Resume with: ${resumeCommand}`;
  throw new CliError(message, isCancelled ? EXIT.interrupted : EXIT.failure, { job_id: id, status, cost_usd });
}

/** Resumes a failed or cancelled job, or a finished job that has a new budget. Returns any other job unchanged. */
export async function resumeIfStopped({ api }: Server, job: JobView, budget_usd?: number): Promise<JobView> {
  const isStopped = job.status === "failed" || job.status === "cancelled";
  const hasNewBudget = job.status === "done" && budget_usd !== undefined;
  if (!isStopped && !hasNewBudget) return job;
  return api("POST /jobs/{id}/resume", { params: { id: job.id }, body: { budget_usd } });
}

const INTERRUPT_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** One Ctrl-C can arrive twice: from the terminal, and forwarded by npm or by the launcher (bin/whetstone.js). */
const DUPLICATE_SIGNAL_MS = 1000;

/**
 * Runs `work` with an AbortSignal that Ctrl-C aborts, so that the work can stop cleanly. A second Ctrl-C exits
 * immediately.
 */
async function withAbortOnInterrupt<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  let firstSignalAt: number | undefined;
  const onSignal = (): void => {
    firstSignalAt ??= Date.now();
    if (Date.now() - firstSignalAt > DUPLICATE_SIGNAL_MS) process.exit(EXIT.interrupted);
    controller.abort();
  };
  for (const name of INTERRUPT_SIGNALS) process.on(name, onSignal);
  try {
    return await work(controller.signal);
  } finally {
    if (!controller.signal.aborted) for (const name of INTERRUPT_SIGNALS) process.off(name, onSignal);
  }
}

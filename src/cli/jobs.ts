import type { JobView } from "../client/index.ts";
import { SECOND } from "../lib/time.ts";
import { formatUsd } from "../platform/llm/cost.ts";
import { clearLiveLine, EXIT, Failure, hint, showLive } from "./output.ts";
import type { Server } from "./session.ts";

/** About a minute in all, which outlasts a deploy or a restart. */
const POLL_RETRIES = 10;

export interface Watcher {
  /** The start of the live line. */
  stage(job: JobView): string;
  /** Sees the job whenever its result has changed. */
  onProgress?(job: JobView): Promise<void> | void;
  /** Gives a waiting job its answer. Without this, a waiting job is handed back. */
  onWaiting?(job: JobView, signal: AbortSignal): Promise<void>;
}

/** Starts a job and stays with it until it ends. Ctrl-C cancels it, which leaves it ready for a resume. */
export function followJob({ api }: Server, start: () => Promise<{ id: string }>, watcher: Watcher): Promise<JobView> {
  return interruptibly(async (signal) => {
    const params = { id: (await start()).id };
    const began = Date.now();
    let job = await api("GET /jobs/{id}", { params });
    let seen = "null";
    const draw = (): void => {
      const budget = job.budget_usd ? ` of ${formatUsd(job.budget_usd)}` : "";
      const seconds = Math.round((Date.now() - began) / SECOND);
      showLive(`${watcher.stage(job)} · ${formatUsd(job.cost_usd)}${budget} · ${seconds} s`);
    };
    const clock = setInterval(draw, SECOND / 2);
    try {
      for (;;) {
        const result = JSON.stringify(job.result);
        if (result !== seen) await watcher.onProgress?.(job);
        seen = result;
        if (job.status === "waiting" && watcher.onWaiting) await watcher.onWaiting(job, signal);
        else if (job.status !== "queued" && job.status !== "running") return job;
        draw();
        job = await api("GET /jobs/{id}", { params, query: { wait: 1 }, signal, retries: POLL_RETRIES });
      }
    } catch (error) {
      const { message } = error as Error;
      if (!signal.aborted)
        throw new Failure(`${message} The job is ${params.id}.`, EXIT.failure, { job_id: params.id });
      // It may have ended just now.
      return await api("POST /jobs/{id}/cancel", { params }).catch(() => api("GET /jobs/{id}", { params }));
    } finally {
      clearInterval(clock);
      clearLiveLine();
    }
  });
}

/** The result of a job that is done. For any other, a failure that says how to go on. */
export function resultOf<Result>(job: JobView, goOn = hint(`resume ${job.id}`)): Result {
  const { id, status, cost_usd, error } = job;
  if (status === "done") return job.result as Result;
  const isStopped = status === "cancelled";
  const message = `${isStopped ? "Stopped." : (error ?? `The job is ${status}.`)} ${formatUsd(cost_usd)} was spent. Go on with: ${goOn}`;
  throw new Failure(message, isStopped ? EXIT.interrupted : EXIT.failure, { job_id: id, status, cost_usd });
}

/** Takes up a job where it stopped. One that is at work, waits or is done for good is only looked at. */
export async function takeUp({ api }: Server, job: JobView, budget_usd?: number): Promise<JobView> {
  const isStopped = job.status === "failed" || job.status === "cancelled";
  const canGoFurther = job.status === "done" && budget_usd !== undefined;
  if (!isStopped && !canGoFurther) return job;
  return api("POST /jobs/{id}/resume", { params: { id: job.id }, body: { budget_usd } });
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** One Ctrl-C can arrive twice: from the terminal, and passed on by the launcher or npm. */
const ECHO_MS = 1000;

/** While `work` runs, Ctrl-C aborts its signal, so that it can end in order. A second Ctrl-C ends the process. */
export async function interruptibly<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > ECHO_MS) process.exit(EXIT.interrupted);
    controller.abort();
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    return await work(controller.signal);
  } finally {
    if (!controller.signal.aborted) for (const name of SIGNALS) process.off(name, onSignal);
  }
}

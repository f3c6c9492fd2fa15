// Handles the samples of an optimiser run whose model calls failed. A minibatch is a group of concurrent samples.

import { Problem } from "../../../lib/errors.ts";
import { failUntilResumed, type Job } from "../../../platform/jobs/job.ts";
import type { Sample } from "./samples.ts";

/** After this many consecutive failed samples, the failure is assumed to be persistent. */
const MAX_FAILURES_IN_A_ROW = 6;

/** A sample and a function to retry it. A retry reuses any existing output, and adds `suffix` to its step keys. */
export interface RetriableSample {
  sample: Sample;
  retry(suffix: string): Promise<Sample>;
}

/**
 * Stops a run whose samples keep failing. When a person resumes a run that was stopped by such failures or by a
 * provider outage, the samples that failed just before the stop are retried and updated in place.
 */
export class SampleRecovery {
  /** The failed samples of this minibatch and the previous one, each with the job's resume count when it was taken. */
  #failedSamples: (RetriableSample & { resumeCount: number; minibatchNumber: number })[] = [];
  /** The consecutive failed samples since the last scored sample. */
  #failureStreak: Sample[] = [];
  #minibatchCount = 0;
  #stepCount = 0;
  /** How many times the job had been resumed when the last minibatch ended. */
  #resumeCount = 0;
  readonly #job: Pick<Job, "step" | "all" | "resumes">;

  constructor(job: Pick<Job, "step" | "all" | "resumes">) {
    this.#job = job;
  }

  recordIfFailed(retriable: RetriableSample): void {
    if (needsRetry(retriable.sample))
      this.#failedSamples.push({ ...retriable, resumeCount: this.#resumeCount, minibatchNumber: this.#minibatchCount });
  }

  /** Retries the failed samples if the job has been resumed, and fails the job if too many in a row have failed. */
  async finishMinibatch(samples: Sample[]): Promise<void> {
    // Scored samples are added too. The `slice` below drops everything up to the last of them, which resets the streak.
    // Baseline samples are left out, because scorer.ts itself fails the job if the baseline cannot be measured.
    this.#failureStreak.push(
      ...samples.filter((sample) => sample.phase !== "baseline" && (needsRetry(sample) || !sample.failure)),
    );
    for (;;) {
      await this.#retryIfResumed();
      this.#failureStreak = this.#failureStreak.slice(this.#failureStreak.findLastIndex(({ failure }) => !failure) + 1);
      const lastFailed = this.#failureStreak.at(-1);
      if (!lastFailed || this.#failureStreak.length < MAX_FAILURES_IN_A_ROW) break;
      const isJudgeFailure = lastFailed.output !== null;
      const cause = `The ${isJudgeFailure ? "judge" : "model that runs the skill"} failed on ${this.#failureStreak.length} samples in a row, so the run stopped. ${lastFailed.failure?.message} Resume the run to retry those calls.`;
      await failUntilResumed(this.#job, `failing:${++this.#stepCount}`, new Problem("model_failed", cause));
      // This point is reached only after a resume. A pending change may be what makes the skill's model refuse to
      // answer, so reset the streak. The search can then continue and discard that change.
      if (!isJudgeFailure) this.#failureStreak = [];
    }
    this.#failedSamples = this.#failedSamples.filter(({ minibatchNumber }) => minibatchNumber === this.#minibatchCount);
    this.#minibatchCount += 1;
  }

  async #retryIfResumed(): Promise<void> {
    const resumeCount = await this.#job.step(`resumes:${++this.#stepCount}`, () => this.#job.resumes);
    this.#resumeCount = resumeCount;
    const dueForRetry = this.#failedSamples.filter((entry) => entry.resumeCount < resumeCount);
    // Stored journals have "retake" in this step key, so it must not change.
    const retried = await this.#job.all(dueForRetry.map(({ retry }) => retry(`:retake:${resumeCount}`)));
    for (const [index, entry] of dueForRetry.entries()) {
      Object.assign(entry.sample, retried[index]);
      entry.resumeCount = resumeCount;
    }
    this.#failedSamples = this.#failedSamples.filter(({ sample }) => needsRetry(sample));
  }
}

/**
 * The stored failure kind `cut` means that a call was truncated or timed out. A judge's call is then retried, but the
 * call that runs the skill is not (`output` is null). Instead, its truncation raises the token limit for later samples.
 */
function needsRetry({ failure, output }: Sample): boolean {
  return failure !== null && failure.kind !== "over_budget" && !(failure.kind === "cut" && output === null);
}

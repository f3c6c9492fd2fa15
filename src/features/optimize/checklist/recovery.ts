import { Problem } from "../../../lib/errors.ts";
import { failUntilResumed, type Job } from "../../../platform/jobs/job.ts";
import type { Sample } from "./samples.ts";

/** After this many consecutive failed samples, the failure is assumed to be persistent. */
const MAX_FAILURES_IN_A_ROW = 6;

/** A sample, and a function that retries it under step keys that end in `suffix`, reusing any existing output. */
export interface RetriableSample {
  sample: Sample;
  retry(suffix: string): Promise<Sample>;
}

/**
 * Stops a run whose samples keep failing. When a person resumes a run that was stopped by such failures or by a
 * provider outage, the samples that failed just before the stop are retried and updated in place.
 */
export class SampleRecovery {
  /** The failed samples of this batch and the previous one, each with the job's resume count when it was taken. */
  #failedSamples: (RetriableSample & { resumes: number; batch: number })[] = [];
  /** The consecutive failed samples since the last scored sample. */
  #failureStreak: Sample[] = [];
  #batchCount = 0;
  #stepCount = 0;
  /** How many times the job had been resumed when the last batch ended. */
  #resumes = 0;
  readonly #job: Pick<Job, "step" | "all" | "resumes">;

  constructor(job: Pick<Job, "step" | "all" | "resumes">) {
    this.#job = job;
  }

  record(retriable: RetriableSample): void {
    if (needsRetry(retriable.sample))
      this.#failedSamples.push({ ...retriable, resumes: this.#resumes, batch: this.#batchCount });
  }

  async finishBatch(samples: Sample[]): Promise<void> {
    this.#failureStreak.push(
      ...samples.filter((sample) => sample.phase !== "baseline" && (needsRetry(sample) || !sample.failure)),
    );
    for (;;) {
      await this.#retryIfResumed();
      this.#failureStreak = this.#failureStreak.slice(this.#failureStreak.findLastIndex(({ failure }) => !failure) + 1);
      const lastFailed = this.#failureStreak.at(-1);
      if (!lastFailed || this.#failureStreak.length < MAX_FAILURES_IN_A_ROW) break;
      const isJudgeFailure = lastFailed.output !== null;
      const cause = `The ${isJudgeFailure ? "judge" : "model that runs the skill"} failed on ${this.#failureStreak.length} samples in a row, so the run stopped. ${lastFailed.failure?.message} Resuming makes those calls again.`;
      await failUntilResumed(this.#job, `failing:${++this.#stepCount}`, new Problem("model_failed", cause));
      // A pending change may be the reason why the model that runs the skill refuses. Reset the streak, so that the
      // search can continue and discard that change.
      if (!isJudgeFailure) this.#failureStreak = [];
    }
    this.#failedSamples = this.#failedSamples.filter(({ batch }) => batch === this.#batchCount);
    this.#batchCount += 1;
  }

  async #retryIfResumed(): Promise<void> {
    const resumes = await this.#job.step(`resumes:${++this.#stepCount}`, () => this.#job.resumes);
    this.#resumes = resumes;
    const dueForRetry = this.#failedSamples.filter((entry) => entry.resumes < resumes);
    // Stored journals have "retake" in this step key, so it must not change.
    const retried = await this.#job.all(dueForRetry.map(({ retry }) => retry(`:retake:${resumes}`)));
    for (const [index, entry] of dueForRetry.entries()) {
      Object.assign(entry.sample, retried[index]);
      entry.resumes = resumes;
    }
    this.#failedSamples = this.#failedSamples.filter(({ sample }) => needsRetry(sample));
  }
}

/**
 * Whether a sample needs a retry. A sample whose output was truncated is not retried, since the truncation raises the
 * token limit for later samples.
 */
function needsRetry({ failure, output }: Sample): boolean {
  return failure !== null && failure.kind !== "over_budget" && !(failure.kind === "cut" && output === null);
}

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
  #failed: (RetriableSample & { resumes: number; batch: number })[] = [];
  /** The samples since the last one that was scored. */
  #failureStreak: Sample[] = [];
  #batchCount = 0;
  #stepCount = 0;
  /** How many times the job had been resumed when the last batch ended. */
  #resumes = 0;
  readonly #job: Pick<Job, "step" | "all" | "resumes">;

  constructor(job: Pick<Job, "step" | "all" | "resumes">) {
    this.#job = job;
  }

  record(taken: RetriableSample): void {
    if (needsRetry(taken.sample)) this.#failed.push({ ...taken, resumes: this.#resumes, batch: this.#batchCount });
  }

  async finishBatch(samples: Sample[]): Promise<void> {
    this.#failureStreak.push(
      ...samples.filter((sample) => sample.phase !== "baseline" && (needsRetry(sample) || !sample.failure)),
    );
    for (;;) {
      await this.#retryIfResumed();
      this.#failureStreak = this.#failureStreak.slice(this.#failureStreak.findLastIndex(({ failure }) => !failure) + 1);
      const last = this.#failureStreak.at(-1);
      if (!last || this.#failureStreak.length < MAX_FAILURES_IN_A_ROW) break;
      const isJudgeFailure = last.output !== null;
      const cause = `The ${isJudgeFailure ? "judge" : "model that runs the skill"} failed on ${this.#failureStreak.length} samples in a row, so the run stopped. ${last.failure?.message} Resuming makes those calls again.`;
      await failUntilResumed(this.#job, `failing:${++this.#stepCount}`, new Problem("model_failed", cause));
      // A pending change may be making the writing model refuse, and the search must continue in order to discard that
      // change.
      if (!isJudgeFailure) this.#failureStreak = [];
    }
    this.#failed = this.#failed.filter(({ batch }) => batch === this.#batchCount);
    this.#batchCount += 1;
  }

  async #retryIfResumed(): Promise<void> {
    const resumes = await this.#job.step(`resumes:${++this.#stepCount}`, () => this.#job.resumes);
    this.#resumes = resumes;
    const due = this.#failed.filter((entry) => entry.resumes < resumes);
    // Stored journals have "retake" in this step key, so it must not change.
    const retried = await this.#job.all(due.map(({ retry }) => retry(`:retake:${resumes}`)));
    for (const [index, entry] of due.entries()) {
      Object.assign(entry.sample, retried[index]);
      entry.resumes = resumes;
    }
    this.#failed = this.#failed.filter(({ sample }) => needsRetry(sample));
  }
}

/**
 * Whether a sample needs a retry. A sample whose output was truncated is not retried, since the truncation raises the
 * token limit for later samples.
 */
function needsRetry({ failure, output }: Sample): boolean {
  return failure !== null && failure.kind !== "over_budget" && !(failure.kind === "cut" && output === null);
}

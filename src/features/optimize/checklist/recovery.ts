import { Problem } from "../../../lib/errors.ts";
import { failUntilResumed, type Job } from "../../../platform/jobs/job.ts";
import type { Sample } from "./samples.ts";

/** This many failed samples in a row show a broken model, and not bad luck. */
const MAX_FAILURES_IN_A_ROW = 6;

/** A sample, and how to take it again under new keys that end in `suffix`. An output that it has is reused. */
export interface RetakeableSample {
  sample: Sample;
  retake(suffix: string): Promise<Sample>;
}

/**
 * Stops a run whose samples keep failing. When a person resumes a run, it takes again the samples that were lost just
 * before the stop, whether to that or to an outage, and updates them in place.
 */
export class SampleRecovery {
  /** The failed samples of this batch and the last, each with the job's count of resumes before it was taken. */
  #lost: (RetakeableSample & { resumes: number; batch: number })[] = [];
  /** The samples since the last one that was scored. */
  #streak: Sample[] = [];
  #batchCount = 0;
  #stepCount = 0;
  /** The job's count of resumes when the last batch ended. */
  #resumes = 0;
  readonly #job: Pick<Job, "step" | "all" | "resumes">;

  constructor(job: Pick<Job, "step" | "all" | "resumes">) {
    this.#job = job;
  }

  record(taken: RetakeableSample): void {
    if (isLost(taken.sample)) this.#lost.push({ ...taken, resumes: this.#resumes, batch: this.#batchCount });
  }

  async finishBatch(samples: Sample[]): Promise<void> {
    this.#streak.push(
      ...samples.filter((sample) => sample.phase !== "baseline" && (isLost(sample) || !sample.failure)),
    );
    for (;;) {
      await this.#retakeIfResumed();
      this.#streak = this.#streak.slice(this.#streak.findLastIndex(({ failure }) => !failure) + 1);
      const last = this.#streak.at(-1);
      if (!last || this.#streak.length < MAX_FAILURES_IN_A_ROW) break;
      const isJudge = last.output !== null;
      const cause = `The ${isJudge ? "judge" : "model that runs the skill"} failed on ${this.#streak.length} samples in a row, so the run stopped. ${last.failure?.message} Resuming makes those calls again.`;
      await failUntilResumed(this.#job, `failing:${++this.#stepCount}`, new Problem("model_failed", cause));
      // A change under test may be what the writer refuses, and the search has to go on in order to discard it.
      if (!isJudge) this.#streak = [];
    }
    this.#lost = this.#lost.filter(({ batch }) => batch === this.#batchCount);
    this.#batchCount += 1;
  }

  async #retakeIfResumed(): Promise<void> {
    const resumes = await this.#job.step(`resumes:${++this.#stepCount}`, () => this.#job.resumes);
    this.#resumes = resumes;
    const due = this.#lost.filter((lost) => lost.resumes < resumes);
    const retaken = await this.#job.all(due.map(({ retake }) => retake(`:retake:${resumes}`)));
    for (const [index, lost] of due.entries()) {
      Object.assign(lost.sample, retaken[index]);
      lost.resumes = resumes;
    }
    this.#lost = this.#lost.filter(({ sample }) => isLost(sample));
  }
}

/** A truncated output is not lost in this sense: it raises the token limit for the samples that follow. */
function isLost({ failure, output }: Sample): boolean {
  return failure !== null && failure.kind !== "over_budget" && !(failure.kind === "cut" && output === null);
}

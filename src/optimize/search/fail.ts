import { Problem } from "../../problem.ts";
import type { Job } from "../../runner/job.ts";

/** Fails the job, and returns on the pass after a person has resumed it, so that the caller can try again. */
export async function failUntilResumed(job: Pick<Job, "step" | "resumes">, key: string, cause: string): Promise<void> {
  if ((await job.step(key, () => job.resumes)) === job.resumes) throw new Problem(502, cause);
}

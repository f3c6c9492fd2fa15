import type { Problem } from "../../lib/errors.ts";
import { MINUTE } from "../../lib/time.ts";
import type { Job } from "./job.ts";

/** Looks again and again, ever less often, until `isSo` or it has looked `most` times. */
export async function waitUntil(
  job: Pick<Job, "step" | "sleep">,
  key: string,
  isSo: () => Promise<boolean>,
  most = Number.POSITIVE_INFINITY,
): Promise<void> {
  for (let look = 0; look < most && !(await job.step(`${key}:${look}`, isSo)); look++) {
    await job.sleep(`${key}:${look}:pause`, Math.min(250 * 1.5 ** look, MINUTE));
  }
}

/** Fails the job, and returns on the pass after a person has resumed it, so that the caller can try again. */
export async function failUntilResumed(job: Pick<Job, "step" | "resumes">, key: string, cause: Problem): Promise<void> {
  if ((await job.step(key, () => job.resumes)) === job.resumes) throw cause;
}

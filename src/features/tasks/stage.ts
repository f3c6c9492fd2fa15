import type { Job } from "../../platform/jobs/job.ts";

/**
 * A step whose nested steps and calls get a new key on each resume, until it succeeds. Otherwise an unusable result,
 * such as a reply that fits its schema but is empty, would be replayed from the journal forever.
 */
export function stage<Value>(job: Job, name: string, work: (key: string) => Promise<Value>): Promise<Value> {
  return job.step(name, () => work(`${name}:try:${job.resumes}`));
}

import type { Job } from "../../platform/jobs/job.ts";

/**
 * A step with steps and calls inside it. What they give can turn out to be of no use, such as a reply that fits its
 * schema and says nothing. That would be replayed for ever, so until the stage succeeds each resume brings a new key.
 */
export function stage<Value>(job: Job, name: string, work: (key: string) => Promise<Value>): Promise<Value> {
  return job.step(name, () => work(`${name}:try:${job.resumes}`));
}

import { z } from "zod";
import { Problem } from "../../../lib/errors.ts";
import { truncate } from "../../../lib/text/strings.ts";
import type { Services } from "../../../platform/config/env.ts";
import { labelField, textField } from "../../../platform/config/fields.ts";
import { answerJob, findJob, type JobView } from "../../../platform/jobs/jobs.ts";

const OUTPUT_KEPT = 4000;

/** What a run that is scored from outside waits for. It is the job's `waiting_for`. */
export interface Candidate {
  /** Goes back with the answer, so that a late or repeated one cannot count for another text. */
  key: string;
  /** `guard` is a pass or a fail, and the other two are numbers. */
  wants: "metric" | "guard" | "guard_metric";
  /** 0 for the baseline, and null outside the rounds. */
  round: number | null;
  commit: string;
  content: string;
}

export const measurementSchema = z.strictObject({
  key: labelField,
  /** Anything but a number is taken too, and reverts the round. */
  value: z.union([z.number(), z.boolean(), textField(), z.null()]),
  /** What the command printed. The editor sees its end. */
  output: textField().nullish(),
});
export type Measurement = Omit<z.output<typeof measurementSchema>, "key">;

export async function findCandidate(services: Services, id: string): Promise<Candidate> {
  const job = await findJob(services, id);
  if (job.kind === "optimize" && job.status === "waiting") return job.waiting_for as Candidate;
  throw new Problem(
    409,
    `The job is ${job.status} and waits for no measurement. Wait with GET /v1/jobs/${id}?wait=60.`,
  );
}

export async function postMeasurement(
  services: Services,
  id: string,
  { key, value, output }: z.output<typeof measurementSchema>,
): Promise<JobView> {
  const candidate = await findCandidate(services, id);
  const isForGuard = candidate.key === key && candidate.wants === "guard";
  if (isForGuard && ![true, false, "pass", "fail"].includes(value as string)) {
    throw new Problem(422, 'value: this guard takes "pass" or "fail", or true or false.');
  }
  const answer: Measurement = {
    value: typeof value === "string" ? truncate(value.trim(), 200) : value,
    output: output?.slice(-OUTPUT_KEPT).toWellFormed(),
  };
  return answerJob(services, id, answer, key);
}

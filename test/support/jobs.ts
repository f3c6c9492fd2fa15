import { z } from "zod";
import { jobKinds } from "../../src/features/jobs.ts";
import { defineJob } from "../../src/platform/jobs/job.ts";

/** Declares a job kind that runs `run`, and lists it in place of any earlier one of that name. */
export function addJobKind(kind, run) {
  const declared = defineJob({
    kind,
    title: kind,
    input: z.unknown(),
    result: z.unknown(),
    needsModel: false,
    personalData: { holds: [] },
    run,
  });
  jobKinds.unshift(declared);
  return declared;
}

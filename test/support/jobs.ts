import { onTestFinished } from "vitest";
import { z } from "zod";
import { jobKinds } from "../../src/features/jobs.ts";
import { defineJob } from "../../src/platform/jobs/job.ts";

/** Adds a declaration to the list of job kinds until the test ends. It takes precedence over one of the same name. */
export function register(declaration) {
  jobKinds.unshift(declaration);
  onTestFinished(() => void jobKinds.splice(jobKinds.indexOf(declaration), 1));
  return declaration;
}

/** Declares and registers a job kind that only calls `run`. */
export function addJobKind(kind, run) {
  const schemas = { input: z.unknown(), result: z.unknown(), outcome: { fields: [], describe: () => ({}) } };
  return register(defineJob({ kind, title: kind, ...schemas, needsModel: false, personalData: { holds: [] }, run }));
}

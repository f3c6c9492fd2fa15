import { runCaseDrafting } from "../judging/cases/job.ts";
import { runLearn } from "../learn/learn.ts";
import { runWeekly } from "../learn/weekly.ts";
import type { JobFunction } from "../runner/job.ts";

/** Which function runs which kind of job. */
export const kinds: Record<string, JobFunction> = {
  draft_cases: runCaseDrafting,
  learn: runLearn,
  weekly: runWeekly,
};

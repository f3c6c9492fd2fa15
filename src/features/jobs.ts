import { runAgreement } from "../evals/agreement.ts";
import { runCaseDrafting } from "../evals/case-drafting.ts";
import type { JobFunction } from "../platform/jobs/job.ts";
import { arenaKinds } from "./arena/kinds.ts";
import { runLearn } from "./learn/learn.ts";
import { runWeekly } from "./learn/weekly.ts";
import { runBatch } from "./optimize/batch.ts";
import { runOptimize } from "./optimize/optimize.ts";
import { runErasure } from "./privacy/erase.ts";
import { runRetention } from "./privacy/retention.ts";
import { taskKinds } from "./tasks/kinds.ts";

/** Which function runs which kind of job. */
export const kinds: Record<string, JobFunction> = {
  agreement: runAgreement,
  batch: runBatch,
  draft_cases: runCaseDrafting,
  erase: runErasure,
  learn: runLearn,
  optimize: runOptimize,
  retention: runRetention,
  weekly: runWeekly,
  ...arenaKinds,
  ...taskKinds,
};

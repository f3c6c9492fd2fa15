import { arenaKinds } from "../arena/kinds.ts";
import { runAgreement } from "../judging/agreement/job.ts";
import { runCaseDrafting } from "../judging/cases/job.ts";
import { runLearn } from "../learn/learn.ts";
import { runWeekly } from "../learn/weekly.ts";
import { runBatch } from "../optimize/batches/batch.ts";
import { runOptimize } from "../optimize/optimize.ts";
import type { JobFunction } from "../runner/job.ts";
import { taskKinds } from "../tasks/kinds.ts";
import { runErasure } from "../upkeep/erase/erase.ts";
import { runRetention } from "../upkeep/retention.ts";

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

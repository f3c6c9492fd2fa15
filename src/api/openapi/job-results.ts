import type { runAgreement } from "../../evals/agreement.ts";
import type { runCaseDrafting } from "../../evals/case-drafting.ts";
import type { runChallenge } from "../../features/arena/champion/challenge.ts";
import type { runInitialisation } from "../../features/arena/champion/initialise.ts";
import type { runDebate } from "../../features/arena/debate.ts";
import type { runLearn } from "../../features/learn/learn.ts";
import type { runOptimize } from "../../features/optimize/optimize.ts";
import type { runAdoption } from "../../features/tasks/adopt/job.ts";
import type { JobFunction } from "../../platform/jobs/job.ts";

type ResultOf<Run extends JobFunction> = Awaited<ReturnType<Run>>;

/** The `result` of a job that is done, by its kind, for the kinds that a call answers with. */
export interface JobResults {
  adopt: ResultOf<typeof runAdoption>;
  agreement: ResultOf<typeof runAgreement>;
  debate: ResultOf<typeof runDebate>;
  draft_cases: ResultOf<typeof runCaseDrafting>;
  learn: ResultOf<typeof runLearn>;
  match: ResultOf<typeof runChallenge | typeof runInitialisation>;
  optimize: ResultOf<typeof runOptimize>;
}

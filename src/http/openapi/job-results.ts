import type { runChallenge } from "../../arena/champion/challenge.ts";
import type { runInitialisation } from "../../arena/champion/initialise.ts";
import type { runDebate } from "../../arena/debate/debate.ts";
import type { runAgreement } from "../../judging/agreement/job.ts";
import type { runCaseDrafting } from "../../judging/cases/job.ts";
import type { runLearn } from "../../learn/learn.ts";
import type { runOptimize } from "../../optimize/optimize.ts";
import type { JobFunction } from "../../runner/job.ts";
import type { runAdoption } from "../../tasks/adopt/run.ts";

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

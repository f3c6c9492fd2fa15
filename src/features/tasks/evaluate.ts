import { isJudged } from "../../evals/checklist.ts";
import { type Judging, judgeOutput } from "../../evals/judge.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { ModelError, unwrap } from "../../platform/llm/request.ts";
import { stage } from "./stage.ts";
import type { Ballots } from "./verdicts.ts";

/** Asks each judge once, and none if code decides every check. `failure` is why a ballot is missing. */
export async function gatherBallots(
  job: Job,
  models: string[],
  judging: Omit<Judging, "model">,
): Promise<{ ballots: Ballots; failure?: ModelError }> {
  const judged = judging.checks.filter(isJudged);
  if (judged.length === 0) return { ballots: [] };
  const ends = await job.all(
    models.map((model, seat) => {
      // Each judge begins with another check, so that they do not all lean the same way for the order.
      const first = seat % judged.length;
      const checks = [...judged.slice(first), ...judged.slice(0, first)];
      return stage(job, `judge:${seat}`, async (key) =>
        unwrap(await judgeOutput(job, key, { ...judging, model, checks })),
      ).catch((error: unknown) => {
        if (error instanceof ModelError) return error;
        throw error;
      });
    }),
  );
  return {
    ballots: ends.map((end) => (end instanceof ModelError ? null : end)),
    failure: ends.find((end) => end instanceof ModelError),
  };
}

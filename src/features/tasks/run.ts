import { Problem } from "../../lib/errors.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { modelsOf } from "../../skills/settings.ts";
import { describeBriefing } from "./briefing.ts";
import { gatherBallots } from "./evaluate.ts";
import { execute } from "./execute.ts";
import { readGuidelines } from "./guidelines.ts";
import type { TaskInput } from "./input.ts";
import { holdInterview } from "./interview.ts";
import { checksOf, plainAnswer, type Report, reportOn } from "./report.ts";
import { specify } from "./seed.ts";
import { findEarlierTasks, saveSeed } from "./store.ts";
import { wordingFor } from "./wording.ts";

/** Interview, seed, execute, evaluate. Nothing is tried again for a better score. */
export async function runTask(job: Job, input: TaskInput): Promise<Report> {
  const { request, skill, follows, judges } = input;
  // Not journalled: it steers only calls that are still to be made, and a resume must see a mended setting.
  const models = await modelsOf(job, skill);
  const { earlier, served } = await job.step("read", async () => ({
    earlier: follows ? await findEarlierTasks(job, follows) : [],
    served: skill ? await readGuidelines(job, skill, input) : null,
  }));
  const guidelines = served?.text ?? "";

  const maxRounds = input.max_interview_rounds;
  const interview = await holdInterview(job, { model: models.analyse, request, earlier, guidelines, maxRounds });
  if ("reply" in interview) return plainAnswer(interview.reply);
  const briefing = { request, earlier, interview: interview.turns };

  const seed = await specify(job, models.analyse, briefing, guidelines);
  await job.step("seeded", () => saveSeed(job, job.id, seed));

  const written = await execute(job, { model: models.write, input, briefing, seed, guidelines: served });
  const wording = wordingFor(request);
  const panel = Array.isArray(judges) ? judges : Array.from({ length: judges ?? 1 }, () => models.judge);
  const noBallots = panel.map(() => null);
  await job.report("written", reportOn(written, seed, noBallots, wording));

  const judging = { checks: checksOf(seed), input: describeBriefing(briefing), output: written.result };
  const { ballots, failure } = await gatherBallots(job, panel, judging);
  const report = reportOn(written, seed, ballots, wording);
  if (report.verdict !== "unscored") return report;
  await job.report(`unscored:${job.resumes}`, report);
  throw new Problem(
    502,
    `The result is in the report, but could not be judged. Resume the task to judge it. ${failure?.message}`,
  );
}

// `whetstone resume` resumes a job of any kind, with the same output as the command that started the job.

import type { JobView } from "../../client/index.ts";
import type { JobResults } from "../../features/jobs.ts";
import { defaultSkillFolder, requireSkill } from "../files/skill-folder.ts";
import { followJob, requireResult, resumeIfStopped } from "../jobs.ts";
import { type CommandResult, print } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { followMatch } from "./champion.ts";
import { followDebate } from "./debate.ts";
import { followEval } from "./eval.ts";
import { followEvalSuiteGeneration } from "./init.ts";
import { followAnalysis } from "./learn.ts";
import { runOptimize } from "./optimize.ts";
import { followTask } from "./task.ts";

/** Starts or resumes a job by calling `start`, prints its progress until it ends, and prints its result. */
type JobFollower = (server: Server, start: () => Promise<JobView>) => Promise<CommandResult>;

/** Job kinds that are not listed here use `followOtherJob`. */
const FOLLOWER_BY_KIND: Record<string, JobFollower> = {
  eval: followEval,
  learn: followAnalysis,
  match: followMatch,
  debate: followDebate,
  task: followTask,
} satisfies { [Kind in keyof JobResults]?: JobFollower };

export async function runResume(session: Session, options: { job: string; budget?: number }): Promise<CommandResult> {
  const { job: id, budget } = options;
  const server = await session.server();
  const job = await server.api("GET /jobs/{id}", { params: { id } });
  const start = (): Promise<JobView> => resumeIfStopped(server, job, budget);
  if (job.kind === "optimize" && job.skill) return runOptimize(session, { ...options, skill: job.skill, resume: id });
  // `whetstone init` starts an `adopt` job, which generates a checklist and cases.
  const skill = job.kind === "adopt" && job.skill ? requireSkill(job.skill, defaultSkillFolder) : null;
  if (skill?.hasFile()) return { json: await followEvalSuiteGeneration(server, skill, start) };
  return (FOLLOWER_BY_KIND[job.kind] ?? followOtherJob)(server, start);
}

async function followOtherJob(server: Server, start: () => Promise<JobView>): Promise<CommandResult> {
  const job = await followJob(server, start, { stage: ({ kind }) => kind });
  requireResult(job);
  print(`The ${job.kind} job is done.`);
  return { json: job };
}

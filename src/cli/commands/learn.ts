import type { JobView } from "../../client/index.ts";
import type { Analysis } from "../../features/learn/analysis.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { skillNameOf } from "../files/find-skills.ts";
import { followJob, resultOf } from "../jobs.ts";
import { Failure, type Outcome } from "../outcome.ts";
import { allOf, type Server, type Session } from "../session.ts";
import { say } from "../terminal/output.ts";
import { sayPatterns } from "../terminal/patterns.ts";

interface Options {
  dryRun?: boolean;
  force?: boolean;
  budget?: number;
}

export async function run(session: Session, { skill, ...options }: Options & { skill: string[] }): Promise<Outcome> {
  const given = skill.map(skillNameOf);
  const server = await session.server();
  const all = async (): Promise<string[]> =>
    (await allOf((query) => server.api("GET /skills", { query }))).map(({ name }) => name).sort();
  const names = given.length > 0 ? given : await all();
  if (names.length === 0) throw new Failure("There is nothing to learn from. Store drafts with whetstone import.");
  return { json: { items: await learnAll(server, names, options) } };
}

export async function learnAll(server: Server, names: string[], options: Options): Promise<unknown[]> {
  const body = { dry_run: options.dryRun, force: options.force, budget_usd: options.budget };
  const items = [];
  for (const name of names) {
    const start = (): Promise<JobView> => server.api("POST /skills/{name}/learn", { params: { name }, body });
    items.push((await followLearning(server, start)).json);
  }
  return items;
}

export async function followLearning(server: Server, start: () => Promise<JobView>): Promise<Outcome> {
  const job = await followJob(server, start, { stage: ({ skill }) => `learning from the edits of ${skill}` });
  const analysis = resultOf<Analysis>(job);
  say(["bold", `${job.skill}: `], analysis.summary, job.cost_usd > 0 ? ` It cost ${formatUsd(job.cost_usd)}.` : "");
  sayPatterns(analysis);
  const asks = analysis.examples || analysis.merges?.length || analysis.removals.length;
  if (asks || analysis.patterns.some(({ outcome }) => outcome === "proposed")) say("Decide with whetstone review.");
  if (analysis.version) say("Bring the new version into your file with whetstone pull.");
  return { json: { skill: job.skill, job_id: job.id, cost_usd: job.cost_usd, ...analysis } };
}

import type { Answer, JobView } from "../../client/index.ts";
import type { Case } from "../../evals/cases.ts";
import type { OptimizeResult } from "../../features/optimize/result.ts";
import { placeholdersIn } from "../../lib/text/placeholders.ts";
import { casesFile, checklistFile, placeOf } from "../files/evals.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { takeUp } from "../jobs.ts";
import { Failure } from "../outcome.ts";
import type { Server } from "../session.ts";
import type { Plan } from "../sync/sync.ts";
import { warn } from "../terminal/output.ts";
import type { OptimizeFlags, Request } from "./request.ts";

export function startRun(
  { api }: Server,
  skill: SkillFolder,
  { moves, text }: Plan,
  request: Request,
  { verify, guard, cases }: OptimizeFlags,
): Promise<Answer<"POST /skills/{name}/optimize">> {
  const lacks = (path: string): boolean => !moves.some((one) => one.path === path && one.server);
  const [casesPath, checklistPath] = [placeOf(skill, casesFile), placeOf(skill, checklistFile)];
  if (!request.metric && !request.cases && lacks(casesPath)) {
    throw new Failure(`There is no ${skill.shown(casesPath)}. Give --test-input or --cases, or run whetstone init.`);
  }
  const needsChecklist = (request.cases as Case[] | null)?.some(({ expectations }) => !expectations);
  if (needsChecklist && !request.checklist && lacks(checklistPath)) {
    throw new Failure(`There is no ${skill.shown(checklistPath)}. Give --checklist, or run whetstone init.`);
  }
  const unused = cases ? unusedVariables(request.cases as Case[], text) : [];
  if (unused.length > 0)
    warn(`${cases}: the skill has no placeholder for these columns, so they are not used: ${unused.join(", ")}.`);
  for (const command of [verify, guard]) {
    if (!command?.includes(skill.shown()) || /\{candidate\}|WHETSTONE_CANDIDATE/.test(command)) continue;
    warn(`${skill.shown()} does not change during a run. To measure a candidate, write {candidate} in its place.`);
  }
  return api("POST /skills/{name}/optimize", { params: { name: skill.name }, body: request });
}

/** A misspelt column is read as a variable. */
function unusedVariables(cases: Case[] | null | undefined, skillText: string): string[] {
  const names = (cases ?? []).flatMap(({ variables = {} }) => Object.keys(variables).map((name) => name.normalize()));
  return [...new Set(names).difference(new Set(placeholdersIn(skillText)))];
}

/** A run keeps the text, checks and limits that it started with. Only its budget and strategy can change. */
export async function resumeRun(server: Server, { name }: SkillFolder, flags: OptimizeFlags): Promise<JobView> {
  const { api } = server;
  const latest = async (): Promise<string | undefined> =>
    (await api("GET /jobs", { query: { skill: name, kind: "optimize", limit: 1 } })).items[0]?.id;
  const id = flags.resume === true ? await latest() : flags.resume;
  if (!id) throw new Failure(`${name} has no run to resume.`);
  const job = await api("GET /jobs/{id}", { params: { id } });
  if (job.kind !== "optimize" || job.skill !== name) throw new Failure(`${id} is not an optimiser run of ${name}.`);

  const isAtPlateau = job.status === "done" && (job.result as OptimizeResult).stop_reason === "plateau";
  if (!isAtPlateau && !flags.strategy) return job.status === "done" ? job : takeUp(server, job, flags.budget);
  const body = { strategy: flags.strategy, budget_usd: flags.budget };
  return api("POST /jobs/{id}/strategy", { params: { id }, body });
}

import type { Answer, JobView } from "../../client/index.ts";
import type { ChallengeResult } from "../../features/arena/champion/challenge.ts";
import type { InitialisationResult } from "../../features/arena/champion/initialise.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { pages } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { placeFor, requireSkill } from "../files/skill-folder.ts";
import { orStandardInput, readText } from "../files/text-file.ts";
import { followJob, resultOf } from "../jobs.ts";
import { EXIT, Failure, type Outcome, say } from "../output.ts";
import { type Server, type Session, unlessMissing } from "../session.ts";
import { pushFirst } from "../sync/push-first.ts";

type Champion = Answer<"GET /skills/{name}/champion">;

interface Options {
  skill?: string;
  init?: boolean;
  compare?: string;
  input?: string;
  axes?: string[];
  type?: "system" | "business";
  improve?: boolean;
  judges?: number;
  budget?: number;
}

const WINNERS = {
  challenger: "The challenger won, and is the new champion.",
  champion: "The champion held.",
  undecided: "The judges did not agree, so the champion stays.",
  a: "The first output is champion.",
  b: "The second output is champion.",
  improved: "The improved output is champion.",
};

export async function runChampion(session: Session, options: Options): Promise<Outcome> {
  const { init, compare, input, axes, improve, judges, budget: budget_usd } = options;
  if (init && !input) throw new Failure("--init needs --input, the request that the outputs answer.");
  if (!init && (axes || options.type)) throw new Failure("--axes and --type go with --init.");
  const skill = requireSkill(options.skill, placeFor);
  const output = compare && (compare === "-" ? await orStandardInput(compare) : readText(compare));
  const server = await session.server();
  const { api } = server;
  const params = { name: skill.name };

  if (init && input) {
    if (!axes && !(await unlessMissing(api("GET /skills/{name}/axes", { params })))) {
      throw new Failure("Say what the judges should look at, as in --axes clarity,usefulness.");
    }
    if (skill.has()) await pushFirst(server, skill);
    const body = { input, axes, skill_type: options.type, judges, budget_usd };
    return followMatch(server, () => api("POST /skills/{name}/champion", { params, body }));
  }
  const champion = await unlessMissing(api("GET /skills/{name}/champion", { params }));
  if (!champion) throw new Failure(`${skill.name} has no champion yet. Find one with --init.`);
  if (output !== undefined) {
    const body = { output, input, improve, judges, budget_usd };
    return followMatch(server, () => api("POST /skills/{name}/challenges", { params, body }));
  }
  sayChampion(server, champion);
  return { json: champion };
}

export async function followMatch(server: Server, start: () => Promise<JobView>): Promise<Outcome> {
  const job = await followJob(server, start, { stage: () => "the judges are comparing" });
  const result = resultOf<ChallengeResult | (InitialisationResult & { champion: Champion; reason?: never })>(job);
  const hasLost = result.winner === "champion" || result.winner === "undecided";
  say([hasLost ? "yellow" : "green", WINNERS[result.winner]], ` It cost ${formatUsd(job.cost_usd)}.`);
  for (const remark of [result.reason, result.note]) if (remark) say(remark);
  sayChampion(server, result.champion);
  return { json: { job_id: job.id, cost_usd: job.cost_usd, ...result }, exit: hasLost ? EXIT.noGain : EXIT.success };
}

function sayChampion(server: Server, { skill, status, consecutive_defenses, champion_output }: Champion): void {
  say(["bold", `The champion of ${skill}`], ` (${status}, ${pluralize(consecutive_defenses, "defence")} in a row)\n`);
  say(`${champion_output}\n`);
  say(["dim", server.link(pages.champion(skill))]);
}

// `whetstone champion` shows a skill's champion. With --init it chooses one, and with --compare it challenges the
// champion with another output.

import type { ApiResponse, JobView } from "../../client/index.ts";
import type { ChallengeResult } from "../../features/arena/champion/challenge.ts";
import type { InitialisationResult } from "../../features/arena/champion/initialise.ts";
import { describeMatch, matchOutcomeOf } from "../../features/arena/champion/outcome.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { requireSkill, skillFolderFor } from "../files/skill-folder.ts";
import { readText, textOrStdin } from "../files/text-file.ts";
import { followJob, requireResult } from "../jobs.ts";
import { CliError, type CommandResult, EXIT, print } from "../output.ts";
import { nullIfNotFound, type Server, type Session } from "../session.ts";
import { pushBeforeJob } from "../sync/push-before-job.ts";

type Champion = ApiResponse<"GET /skills/{name}/champion">;

interface Options {
  skill?: string;
  init?: boolean;
  compare?: string;
  input?: string;
  axes?: string[];
  /** How an output's weaknesses are found: by a second model ("system"), or by a web search ("business"). */
  type?: "system" | "business";
  /** Whether a model rewrites a losing challenger and tries again. */
  improve?: boolean;
  judges?: number;
  budget?: number;
}

export async function runChampion(session: Session, options: Options): Promise<CommandResult> {
  const { init, compare, input, axes, improve, judges, budget: budget_usd } = options;
  if (init && !input) throw new CliError("--init needs --input, the request that the outputs answer.");
  if (!init && (axes || options.type)) throw new CliError("--axes and --type require --init.");
  const skill = requireSkill(options.skill, skillFolderFor);
  const challenger = compare && (compare === "-" ? await textOrStdin(compare) : readText(compare));
  const server = await session.server();
  const { api } = server;
  const params = { name: skill.name };

  if (init && input) {
    if (!axes && !(await nullIfNotFound(api("GET /skills/{name}/axes", { params })))) {
      throw new CliError("List the qualities that the judges should compare, for example --axes clarity,usefulness.");
    }
    if (skill.hasFile()) await pushBeforeJob(server, skill);
    const body = { input, axes, skill_type: options.type, judges, budget_usd };
    return followMatch(server, () => api("POST /skills/{name}/champion", { params, body }));
  }
  const champion = await nullIfNotFound(api("GET /skills/{name}/champion", { params }));
  if (!champion) throw new CliError(`${skill.name} has no champion yet. Initialise one with --init.`);
  if (challenger !== undefined) {
    const body = { output: challenger, input, improve, judges, budget_usd };
    return followMatch(server, () => api("POST /skills/{name}/challenges", { params, body }));
  }
  printChampion(server, champion);
  return { json: champion };
}

/** Starts a match, shows its progress until it ends, and prints the outcome. */
export async function followMatch(server: Server, start: () => Promise<JobView>): Promise<CommandResult> {
  const job = await followJob(server, start, { stage: () => "the judges are comparing" });
  const result = requireResult<ChallengeResult | (InitialisationResult & { champion: Champion; reason?: never })>(job);
  // `seated` is false if an initialisation's best output did not become the champion.
  const { seated: championWasSet } = matchOutcomeOf(result);
  const didChampionStay = result.winner === "champion" || result.winner === "undecided" || championWasSet === false;
  print(
    [didChampionStay ? "yellow" : "green", describeMatch(matchOutcomeOf(result))],
    ` It cost ${formatUsd(job.cost_usd)}.`,
  );
  for (const remark of [result.reason, result.note]) if (remark) print(remark);
  printChampion(server, result.champion);
  return {
    json: { job_id: job.id, cost_usd: job.cost_usd, ...result },
    exit: didChampionStay ? EXIT.noGain : EXIT.success,
  };
}

function printChampion(server: Server, { skill, status, consecutive_defenses, champion_output }: Champion): void {
  // A defence is a challenge that the champion won.
  print(["bold", `The champion of ${skill}`], ` (${status}, ${pluralize(consecutive_defenses, "defence")} in a row)\n`);
  print(`${champion_output}\n`);
  print(["dim", server.pageUrlWithHint(pagePaths.champion(skill))]);
}

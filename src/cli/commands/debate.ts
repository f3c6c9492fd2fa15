// `whetstone debate` runs a debate on a question or a writing request, and prints the winning text.

import type { JobView } from "../../client/index.ts";
import type { DebateResult } from "../../features/arena/debate.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { textOrStdin } from "../files/text-file.ts";
import { followJob, requireResult } from "../jobs.ts";
import { CliError, type CommandResult, commandHint, print, printInfo } from "../output.ts";
import type { Server, Session } from "../session.ts";

interface Options {
  /** The question or the writing request. It is unrelated to `whetstone task`. */
  task?: string;
  axes?: string[];
  judges?: number;
  rounds?: number;
  budget?: number;
}

export async function runDebate(
  session: Session,
  { task, axes, judges, rounds, budget }: Options,
): Promise<CommandResult> {
  if (!task) throw new CliError("Give a question to answer, or describe the text to write.");
  const body = { task: await textOrStdin(task), axes, judges, rounds, budget_usd: budget };
  const server = await session.server();
  return followDebate(server, () => server.api("POST /debates", { body }));
}

/**
 * Starts a debate, and reports each round until the debate ends. Only the winning text goes to standard output, so that
 * it can be piped.
 */
export async function followDebate(server: Server, start: () => Promise<JobView>): Promise<CommandResult> {
  let printedRoundCount = 0;
  const job = await followJob(server, start, {
    stage: () => `round ${printedRoundCount + 1}`,
    onProgress({ result }) {
      // `lineage` lists the rounds so far. A round's `winner` is A (the best text so far), B (a revision of it) or AB
      // (a merge of the two). `leader` is the id of the best text after the round.
      const { lineage: finishedRounds } = result as DebateResult;
      for (const { round, winner, leader } of finishedRounds.slice(printedRoundCount)) {
        printInfo(`Round ${round}: ${winner ? `${winner} won` : "undecided"}, and ${leader} leads.`);
      }
      printedRoundCount = finishedRounds.length;
    },
  });
  const result = requireResult<DebateResult>(job);
  print(result.output);
  printInfo(`${result.message} It cost ${formatUsd(job.cost_usd)}.\n${server.pageUrlWithHint(pagePaths.job(job.id))}`);
  if (result.stop_reason === "budget") printInfo(`Resume with: ${commandHint(`resume ${job.id} --budget USD`)}`);
  return { json: { job_id: job.id, cost_usd: job.cost_usd, ...result } };
}

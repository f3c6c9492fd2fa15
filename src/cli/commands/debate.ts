import type { JobView } from "../../client/index.ts";
import type { DebateResult } from "../../features/arena/debate.ts";
import { pages } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { orStandardInput } from "../files/text-file.ts";
import { followJob, resultOf } from "../jobs.ts";
import { Failure, hint, note, type Outcome, say } from "../output.ts";
import type { Server, Session } from "../session.ts";

interface Options {
  task?: string;
  axes?: string[];
  judges?: number;
  rounds?: number;
  budget?: number;
}

export async function runDebate(session: Session, { task, axes, judges, rounds, budget }: Options): Promise<Outcome> {
  if (!task) throw new Failure("Give the question, or what to write.");
  const body = { task: await orStandardInput(task), axes, judges, rounds, budget_usd: budget };
  const server = await session.server();
  return followDebate(server, () => server.api("POST /debates", { body }));
}

/** Only the winning text goes to standard output, so that it can be piped on. */
export async function followDebate(server: Server, start: () => Promise<JobView>): Promise<Outcome> {
  let shown = 0;
  const job = await followJob(server, start, {
    stage: () => `round ${shown + 1}`,
    onProgress({ result }) {
      const { lineage } = result as DebateResult;
      for (const { round, winner, leader } of lineage.slice(shown)) {
        note(`Round ${round}: ${winner ? `${winner} won` : "undecided"}, and ${leader} leads.`);
      }
      shown = lineage.length;
    },
  });
  const result = resultOf<DebateResult>(job);
  say(result.output);
  note(`${result.message} It cost ${formatUsd(job.cost_usd)}.\n${server.link(pages.job(job.id))}`);
  if (result.stop_reason === "budget") note(`Go on with: ${hint(`resume ${job.id} --budget USD`)}`);
  return { json: { job_id: job.id, cost_usd: job.cost_usd, ...result } };
}

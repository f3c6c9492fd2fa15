import { Problem } from "../../../lib/errors.ts";
import { stableId } from "../../../lib/text/hash.ts";
import { pages } from "../../../platform/config/pages.ts";
import { commit } from "../../../platform/db/client.ts";
import { type Job, waitUntil } from "../../../platform/jobs/job.ts";
import { countBusyChildren, findJob } from "../../../platform/jobs/jobs.ts";
import { enqueue } from "../../../platform/notify/outbox.ts";
import type { OptimizeResult } from "../result.ts";
import { startOptimize } from "../start.ts";
import { type BatchResult, digestOf, type Turn } from "./digest.ts";
import type { BatchInput } from "./schedule.ts";
import { assess } from "./standing.ts";
import { SKIP_REASONS, type SkipReason, shareOf } from "./turns.ts";

function skipped(skill: string, reason: SkipReason): Turn {
  return { skill, outcome: "skipped", reason, summary: `Skipped: ${SKIP_REASONS[reason]}.`, cost_usd: 0 };
}

/** Optimises the scheduled skills one after another, the one that has waited longest first, and sends one digest. */
export async function runBatch(job: Job, input: BatchInput): Promise<BatchResult> {
  const all = await job.all(input.skills.map((skill) => job.step(`assess:${skill}`, () => assess(job, skill))));
  const due = all.filter(({ skip }) => !skip).sort((a, b) => a.lastTurn - b.lastTurn);
  const result: BatchResult = { slot: input.slot, cost_usd: 0, skills: [] };

  for (const [index, { skill }] of due.entries()) {
    const share = shareOf(input.budget_usd, result.cost_usd, due.length - index);
    const turn = share > 0 ? await takeTurn(job, skill, input.rounds, share) : skipped(skill, "no_budget_left");
    result.skills.push(turn);
    result.cost_usd += turn.cost_usd;
    await job.report(`report:${skill}`, result);
  }
  result.skills.push(...all.flatMap(({ skill, skip }) => (skip ? skipped(skill, skip) : [])));

  // A batch that had nothing to do is not worth a message at three in the morning.
  if (result.skills.some(({ outcome }) => outcome !== "skipped")) {
    await job.step("digest", () =>
      commit(job.db, enqueue(job, `digest:${job.id}`, digestOf(input, result), [], pages.job(job.id))),
    );
  }
  return result;
}

async function takeTurn(job: Job, skill: string, rounds: number, budget_usd: number): Promise<Turn> {
  // The runs before this one took time, in which the skill may have changed or got a proposal.
  const { skip } = await job.step(`reassess:${skill}`, () => assess(job, skill));
  if (skip) return skipped(skill, skip);

  const job_id = await stableId("job", job.id, skill);
  const refusal = await job.step(`start:${skill}`, async () => {
    const options = { rounds, budget_usd, scheduled: true };
    try {
      await startOptimize(job, skill, options, { id: job_id, parent_id: job.id });
      return null;
    } catch (error) {
      if (error instanceof Problem) return error.message;
      throw error;
    }
  });
  if (refusal) return { skill, outcome: "failed", summary: refusal, cost_usd: 0 };

  await waitUntil(job, `ended:${skill}`, async () => (await countBusyChildren(job, job.id)) === 0);
  return job.step(`outcome:${skill}`, async (): Promise<Turn> => {
    const run = await findJob(job, job_id);
    const turn = { skill, job_id, cost_usd: run.cost_usd };
    if (run.status === "failed") return { ...turn, outcome: "failed", summary: run.error ?? "" };
    // A cancelled run's calls in flight are still to be billed, so its whole share stays set aside.
    if (run.status !== "done") return { ...turn, outcome: "cancelled", summary: "Cancelled.", cost_usd: budget_usd };
    const { verdict, summary, proposal } = run.result as OptimizeResult;
    return { ...turn, outcome: verdict, summary, proposal };
  });
}

// A run's stored result and rounds describe the moment at which they were written. These functions add what has
// happened since: that the run was stopped, or that its proposal was decided.

import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { JobView } from "../../platform/jobs/jobs.ts";
import type { BatchResult } from "./batch.ts";
import { listRounds, type RoundRow } from "./log.ts";
import { type OptimizeResult, summarizeResult } from "./result.ts";

type ProposalLink = OptimizeResult["proposal"] | undefined;

function isStopped(status: JobView["status"]): status is "cancelled" | "failed" {
  return status === "cancelled" || status === "failed";
}

async function withCurrentProposals<Item extends { proposal?: ProposalLink }>(
  { db }: Services,
  items: Item[],
): Promise<Item[]> {
  const ids = items.flatMap(({ proposal }) => proposal?.id ?? []);
  if (ids.length === 0) return items;
  const { id, status, classification } = proposals;
  const rows = await db.select({ id, status, classification }).from(proposals).where(isAmong(id, ids));
  return items.map((item) =>
    item.proposal ? { ...item, proposal: rows.find((row) => row.id === item.proposal?.id) ?? null } : item,
  );
}

export async function currentRunResult(
  services: Services,
  stored: OptimizeResult,
  status: JobView["status"],
): Promise<OptimizeResult> {
  const [result = stored] = await withCurrentProposals(services, [stored]);
  if (!isStopped(status)) return result;
  const stopped = { ...result, stop_reason: status };
  return { ...stopped, summary: summarizeResult(stopped) };
}

export async function currentBatchResult(services: Services, stored: BatchResult): Promise<BatchResult> {
  return { ...stored, skills: await withCurrentProposals(services, stored.skills) };
}

export type CurrentRound = Omit<RoundRow, "status"> & { status: RoundRow["status"] | "interrupted" };

const INTERRUPTED = {
  status: "interrupted",
  verdict: "interrupted",
  reason: "The run stopped before this change had a verdict.",
} as const;

/** In a stopped run no round is pending. Such rounds are pending again if the run is resumed. */
export async function listCurrentRounds(services: Services, job: JobView): Promise<CurrentRound[]> {
  const rows = await listRounds(services, job.id);
  return rows.map((row) => (row.status === "pending" && isStopped(job.status) ? { ...row, ...INTERRUPTED } : row));
}

// An optimiser run's stored result and rounds describe the moment at which they were written. These functions add what
// has happened since: that the run was cancelled or failed, or that its proposal's status has changed.

import { NO_UNMET_DEPENDENCIES } from "../../evals/dependencies.ts";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { isCancelledOrFailed, type JobView } from "../../platform/jobs/jobs.ts";
import { findLiveVersion } from "../../skills/versions.ts";
import type { BatchResult } from "./batch.ts";
import { listRounds, type RoundRow, readRunOptions } from "./log.ts";
import { isWorthProposing } from "./outcome.ts";
import { markIfCancelledOrFailed, type OptimizeResult } from "./result.ts";

type ProposalReference = OptimizeResult["proposal"] | undefined;

/** Updates each item's `proposal` to its current status, or sets it to null if the proposal has been deleted. */
async function withCurrentProposals<Item extends { proposal?: ProposalReference }>(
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
  return markIfCancelledOrFailed(
    { ...result, warnings: [...result.warnings, ...earlierProposalWarnings(result)] },
    status,
  );
}

/** Warns if a run made a proposal, was then resumed, and ended with nothing to propose. */
function earlierProposalWarnings(result: OptimizeResult): string[] {
  const { proposal, test } = result;
  if (!proposal || !test || proposal.status === "rejected" || isWorthProposing(result)) return [];
  return [
    // `extensions` counts the times that a person added samples to the final test.
    test.extensions
      ? "This run's proposal was approved before the extra samples showed no gain. If its change is still in the text, undo it on the skill's Versions page."
      : "The proposal is for the text that was best before this run was resumed. That text had its own final test.",
  ];
}

/**
 * The result of a run that never started. Such a run has no snapshot of the skill, so the result describes the live
 * version, which the run would start from if it were resumed.
 */
export async function emptyRunResult(services: Services, { id, skill }: JobView): Promise<OptimizeResult | null> {
  const [live, options] = await Promise.all([findLiveVersion(services, skill ?? ""), readRunOptions(services, id)]);
  if (!live) return null;
  // `reverted`, `skipped` and `refused` count rounds whose change was not kept. `more_samples` is the price of
  // extending the final test, and `estimate` is a dry run's forecast.
  return {
    ...{ verdict: "inconclusive", content: live.content, summary: "", stop_reason: null, base_version: live.version },
    ...{ baseline_score: null, final_score: null, gain: null, interval: null, test: null, more_samples: null },
    ...{ total_rounds: 0, kept: 0, reverted: 0, skipped: 0, refused: 0 },
    ...{
      needs: NO_UNMET_DEPENDENCIES,
      warnings: [],
      dry_run: Boolean(options.dry_run),
      estimate: null,
      proposal: null,
    },
  };
}

export async function currentBatchResult(services: Services, stored: BatchResult): Promise<BatchResult> {
  return { ...stored, skills: await withCurrentProposals(services, stored.skills) };
}

export type DisplayedRound = Omit<RoundRow, "status"> & { status: RoundRow["status"] | "interrupted" };

const INTERRUPTED = {
  status: "interrupted",
  verdict: "interrupted",
  reason: "The run stopped before this change had a verdict.",
} as const;

/** The pending rounds of a cancelled or failed run are shown as interrupted, until the run is resumed. */
export async function listCurrentRounds(services: Services, job: JobView): Promise<DisplayedRound[]> {
  const rows = await listRounds(services, job.id);
  return rows.map((row) => (row.status === "pending" && isCancelledOrFailed(job) ? { ...row, ...INTERRUPTED } : row));
}

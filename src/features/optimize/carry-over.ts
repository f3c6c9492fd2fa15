// Continues an optimiser run across an upgrade that changed the search algorithm.
//
// A journal can only be replayed by the version of the search algorithm that wrote it. Another version picks different
// cases and texts, so it would attribute the stored outputs to the wrong samples. A run that started under an older
// version therefore continues from its logged rounds instead of replaying its journal.

import { and, eq, max } from "drizzle-orm";
import { sortedBy } from "../../lib/stats/random.ts";
import { optimizeSamples } from "../../platform/db/schema/jobs.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { requireJob } from "../../platform/jobs/jobs.ts";
import type { Change } from "../../skills/change.ts";
import { listRounds, type RoundRow } from "./log.ts";
import type { RunProposal } from "./proposal.ts";
import type { OptimizeResult } from "./result.ts";
import type { ResumeOptions } from "./resume.ts";
import { hasChange, type RoundVerdict, roundStatus, type SuggestedChange } from "./search/round.ts";
import type { SearchState } from "./search/state.ts";

/** Increment this whenever the checklist search changes which calls it makes for the same input, or their order. */
export const SEARCH_VERSION = 3;

export const CARRY_OVER_WARNING =
  "This run began before an upgrade that changed the search. It continued from its logged rounds with the changes kept so far, and measured its baseline again.";

/** What a run had done before the upgrade. The job's journal stores it, so its property names must not change. */
export interface CarriedRun {
  /** The logged rounds. Their example outputs (`items_detail`) are left out, and stay in the log. */
  rows: Omit<RoundRow, "items_detail">[];
  result: OptimizeResult | null;
  spentUsd: number;
  /** Samples are numbered from 1. This is the highest number stored, or 0 if there is none. */
  lastSample: number;
  /** The proposals that the run has submitted, oldest first. */
  proposals: { id: string; changes: Change[] }[];
  /** The approach that the editor is told to try, if a person chose one when resuming the run from a plateau. */
  strategy: ResumeOptions["strategy"];
}

/**
 * Returns the run's earlier work, and a wrapper for the job. The wrapper prefixes step keys, so that the old journal
 * entries are not replayed, and counts the earlier work's cost in `spent()`.
 */
export async function carryOver(job: Job): Promise<{ job: Job; carried: CarriedRun }> {
  const prefix = `search-${SEARCH_VERSION}:`;
  const storedRun = await job.step(`${prefix}carried`, () => readStoredRun(job));
  let strategy: ResumeOptions["strategy"];
  for (let plateauNumber = 1; storedRun.result?.stop_reason === "plateau"; plateauNumber++) {
    // This key has no prefix, so the step reads the old journal. It returns the options with which a person resumed the
    // run after this plateau, or null if there was no such resume.
    const resumeOptions = await job.step<ResumeOptions | null>(`plateau:${plateauNumber}`, () => null);
    if (!resumeOptions) break;
    strategy = resumeOptions.strategy;
  }
  return { job: withKeyPrefix(job, prefix, storedRun.spentUsd), carried: { ...storedRun, strategy } };
}

async function readStoredRun(job: Job): Promise<Omit<CarriedRun, "strategy">> {
  const { id, changes, created_at } = proposals;
  const [rows, { result, cost_usd }, [samples], proposalRows] = await Promise.all([
    listRounds(job, job.id),
    requireJob(job, job.id),
    job.db
      .select({ last: max(optimizeSamples.sample) })
      .from(optimizeSamples)
      .where(eq(optimizeSamples.job_id, job.id)),
    job.db
      .select({ id, changes, created_at })
      .from(proposals)
      .where(and(eq(proposals.skill, job.skill as string), eq(proposals.job_id, job.id))),
  ]);
  return {
    rows: rows.map(({ items_detail: _, ...row }) => row),
    result: result as OptimizeResult | null,
    spentUsd: cost_usd,
    lastSample: samples?.last ?? 0,
    proposals: sortedBy(proposalRows, (row) => Date.parse(row.created_at)) as CarriedRun["proposals"],
  };
}

/** The methods of `Job` whose first argument is a step key. */
const KEYED_METHODS = new Set<unknown>(["step", "ask", "tryAsk", "report", "sleep", "waitFor", "suspendUntilResumed"]);

function withKeyPrefix(job: Job, prefix: string, spentUsd: number): Job {
  return new Proxy(job, {
    get(target, name) {
      if (name === "spent") return () => spentUsd + target.spent();
      const value = Reflect.get(target, name);
      if (typeof value !== "function") return value;
      if (!KEYED_METHODS.has(name)) return value.bind(target);
      return (key: string, ...rest: unknown[]) => value.call(target, prefix + key, ...rest);
    },
  });
}

/** Copies the logged rounds into an empty `state`. Pending rounds start again with no samples. */
export function restoreRounds(state: SearchState, { rows, result }: CarriedRun): void {
  const decidedAt = new Map(rows.map((row) => [row.round, Date.parse(row.decided_at ?? "")]));
  // Round 0 is the baseline.
  for (const row of rows.filter(({ round }) => round > 0)) {
    // `repairs` and `reworks` count the editor's rewrites of a change that was invalid, or that made a guard worse.
    const { description, check_id, patch, strategy, repairs, reworks, tokens } = row;
    state.openRound({
      change: patch && { kind: row.kind as SuggestedChange["kind"], description, check_id, ...patch },
      verdict: row.verdict as RoundVerdict,
      diagnosis: row.diagnosis ?? "",
      before: row.score_before,
      after: row.score_after,
      costUsd: row.cost_usd,
      ...{ strategy, repairs, reworks, tokens },
    });
  }
  const keptRounds = state.rounds.filter(hasChange).filter((round) => roundStatus(round) === "keep");
  // If changes were decided at the same time, their positions in the best text show the order they were applied in.
  const inTextOrder = sortedBy(keptRounds, ({ change }) => result?.content.lastIndexOf(change.new_text) ?? 0);
  state.keepPermanently(sortedBy(inTextOrder, ({ number }) => decidedAt.get(number) ?? 0));
}

/** The latest proposal from before the upgrade, if any, so that the next proposal can replace it or build on it. */
export function carriedProposals(state: SearchState, carried: CarriedRun | null): RunProposal[] {
  const latest = carried?.proposals.at(-1);
  if (!carried || !latest) return [];
  const changes = carried.proposals.flatMap((proposal) => proposal.changes);
  const rounds = state.kept.filter(({ change }) =>
    changes.some(({ old_text, new_text }) => old_text === change.old_text && new_text === change.new_text),
  );
  return [
    { id: latest.id, content: state.applyToOriginal(rounds).content, keptChanges: rounds.map(({ change }) => change) },
  ];
}

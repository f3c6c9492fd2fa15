// Computes a trial's verdict and statistics from its drafts. The results are stored when the trial ends, so later edits
// and erasures do not change them.

import { and, asc, count, eq, inArray, isNotNull, lte, type SQL, sql } from "drizzle-orm";
import { mean } from "../lib/stats/summary.ts";
import { DAY, timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { unindexed } from "../platform/db/client.ts";
import { rowidOf } from "../platform/db/page.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import type { Trial } from "./trial-state.ts";
import { decideTrial, estimateEffect, type TrialEffect, type TrialVerdict } from "./trial-verdict.ts";

/** A draft that has no final after this long counts as abandoned. */
const ABANDONED_AFTER = DAY;

export interface ArmStats {
  version: number;
  drafts: number;
  finals: number;
  edit_ratio: number | null;
  /**
   * The mean edit ratio over the matched pairs that the verdict is based on. A pair is two finals by the same author,
   * one from each arm. By contrast, `edit_ratio` is the mean over all finals, and is confounded by author.
   */
  paired_edit_ratio: number | null;
  rating: number | null;
  abandoned_share: number | null;
}

export interface TrialResults {
  effect: TrialEffect;
  arms: Record<"control" | "candidate", ArmStats>;
}

function draftsOfTrial(trial: Trial): SQL | undefined {
  return and(
    eq(drafts.trial_id, trial.id),
    eq(unindexed(drafts.skill), trial.skill),
    inArray(drafts.version, [trial.control, trial.candidate]),
  );
}

/** The verdict as of `now`. Finals that arrived after the trial ended do not count. */
export async function computeTrialVerdict({ db }: Services, trial: Trial, now: number): Promise<TrialVerdict> {
  const rows = await db
    .select({ version: drafts.version, author: drafts.author, edit_ratio: sql<number>`${drafts.edit_ratio}` })
    .from(drafts)
    .where(
      and(
        draftsOfTrial(trial),
        isNotNull(drafts.final_stored_at),
        lte(drafts.final_stored_at, trial.ended_at ?? trial.ends_at),
      ),
    )
    .orderBy(asc(drafts.final_stored_at), asc(rowidOf(drafts)))
    .limit(trial.max_finals);
  const finals = rows.map(
    (row) => ({ ...row, arm: row.version === trial.candidate ? "candidate" : "control" }) as const,
  );
  return decideTrial(finals, { maxFinals: trial.max_finals, isOverdue: timestamp(now) >= trial.ends_at });
}

/** The results so far, or as of the trial's end. */
export async function measureTrial(services: Services, trial: Trial): Promise<TrialResults> {
  const end = trial.ended_at ?? timestamp();
  const hasFinal = sql`coalesce(${drafts.final_stored_at} <= ${end}, false)`;
  const isAbandoned = sql`not ${hasFinal} and ${drafts.created_at} < ${timestamp(Date.parse(end) - ABANDONED_AFTER)}`;
  const [{ pairs }, rows] = await Promise.all([
    computeTrialVerdict(services, trial, Date.now()),
    services.db
      .select({
        version: drafts.version,
        drafts: count(),
        finals: sql<number>`sum(${hasFinal})`,
        edit_ratio: sql<number | null>`avg(iif(${hasFinal}, ${drafts.edit_ratio}, null))`,
        rating: sql<number | null>`avg(${drafts.feedback_rating})`,
        abandoned_share: sql<number | null>`avg(${isAbandoned})`,
      })
      .from(drafts)
      .where(and(draftsOfTrial(trial), trial.ended_at ? lte(unindexed(drafts.created_at), end) : undefined))
      .groupBy(drafts.version),
  ]);
  const armStats = (version: number, pairIndex: 0 | 1): ArmStats => ({
    ...{ drafts: 0, finals: 0, edit_ratio: null, rating: null, abandoned_share: null },
    ...rows.find((row) => row.version === version),
    version,
    paired_edit_ratio: pairs.length > 0 ? mean(pairs.map((pair) => pair[pairIndex])) : null,
  });
  return {
    effect: estimateEffect(pairs),
    arms: { control: armStats(trial.control, 0), candidate: armStats(trial.candidate, 1) },
  };
}

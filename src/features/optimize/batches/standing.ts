import { and, eq, sql } from "drizzle-orm";
import { fingerprintOf, loadEvals } from "../../../evals/store.ts";
import type { Services } from "../../../platform/config/env.ts";
import { positionIn } from "../../../platform/db/page.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import { countPending } from "../../../skills/proposals/proposal.ts";
import { requireLiveVersion } from "../../../skills/versions.ts";
import { type SkipReason, skipReasonOf } from "./turns.ts";

export interface Assessment {
  skill: string;
  skip: SkipReason | null;
  /** Lower for a skill that has waited longer for a scheduled run. */
  lastTurn: number;
}

/** A dry run has tried nothing. Nor has one in which failed calls or a lack of money left no round with a verdict. */
const triedInEarnest = sql`${jobs.status} = 'done' and not ${jobs.result} ->> 'dry_run'
  and (${jobs.result} ->> 'total_rounds' > ${jobs.result} ->> 'skipped' or ${jobs.result} ->> 'stop_reason' = 'target_reached')`;

export async function assess(services: Services, skill: string): Promise<Assessment> {
  const { db } = services;
  const fingerprint = await fingerprintOf(
    (await requireLiveVersion(services, skill)).content,
    await loadEvals(db, skill),
  );
  const [runs] = await db
    .select({
      busy: sql<number>`total(${jobs.status} in ('queued', 'running'))`,
      tried: sql<number>`total(${triedInEarnest} and ${jobs.input} ->> 'fingerprint' = ${fingerprint})`,
      lastTurn: sql<number | null>`max(${positionIn(jobs)}) filter (where ${jobs.parent_id} is not null)`,
    })
    .from(jobs)
    .where(and(eq(jobs.skill, skill), eq(jobs.kind, "optimize")));
  const skip = skipReasonOf({
    pendingProposals: await countPending(services, skill),
    isBeingOptimized: Boolean(runs?.busy),
    wasTried: Boolean(runs?.tried),
  });
  return { skill, skip, lastTurn: runs?.lastTurn ?? 0 };
}

// The optimiser's editor sees the cases, and may copy one into its changes. The gate says where it did.

import { and, eq, type SQL, sql } from "drizzle-orm";
import { commit } from "../../platform/db/client.ts";
import { jobs, optimizeRounds } from "../../platform/db/schema/jobs.ts";
import { proposals, versions } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import type { Risk } from "../../skills/gate.ts";
import { hasCopyRisk } from "../../skills/proposals/quoting.ts";
import { deleteProposals, isNeverLive } from "./quotes.ts";

/** `ranCase` tests `jobs`. A proposal that went live is marked with the erasure, which later proposes its removal. */
export async function eraseCopyingRuns(job: Job, key: string, skill: string, ranCase: SQL): Promise<void> {
  const { db } = job;
  const copying = await job.step(`${key}:copying`, async () => {
    const offers = await db
      .select({ id: proposals.id, run: jobs.id, reasons: proposals.reasons })
      .from(proposals)
      .innerJoin(jobs, eq(jobs.id, proposals.job_id))
      .where(and(eq(proposals.skill, skill), eq(proposals.source, "optimize"), ranCase));
    return offers.filter(({ reasons }) => hasCopyRisk(reasons as Risk[]));
  });
  const original = sql`(select content from ${versions} where skill = ${skill} and version = jobs.result ->> 'base_version')`;
  const erasures = sql`json_insert(coalesce(${proposals.evidence} -> 'erasures', '[]'), '$[#]', ${job.id})`;
  for (const { id, run } of copying) {
    await job.step(`${key}:copying:${id}`, () =>
      commit(db, [
        db
          .update(proposals)
          .set({ evidence: sql`json_set(${proposals.evidence}, '$.erasures', ${erasures})` })
          .where(eq(proposals.id, id)),
        ...deleteProposals(db, isNeverLive(id)),
        db.update(optimizeRounds).set({ patch: null, description: "" }).where(eq(optimizeRounds.job_id, run)),
        db
          .update(jobs)
          .set({ result: sql`json_set(${jobs.result}, '$.content', ${original}, '$.proposal', null)` })
          .where(eq(jobs.id, run)),
      ]),
    );
  }
}

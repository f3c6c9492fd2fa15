import { eq, getTableColumns, sql } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../../lib/errors.ts";
import type { Services } from "../../../platform/config/env.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../../../platform/db/page.ts";
import { optimizeRounds, optimizeSamples } from "../../../platform/db/schema/jobs.ts";
import { findJob, type JobView } from "../../../platform/jobs/jobs.ts";

export type RoundRow = typeof optimizeRounds.$inferSelect;
export type SampleRow = typeof optimizeSamples.$inferSelect;

export async function requireRun(services: Services, id: string): Promise<JobView> {
  const job = await findJob(services, id);
  if (job.kind !== "optimize")
    throw new Problem(404, `The job is of the kind ${job.kind}, and only optimize jobs have rounds.`);
  return job;
}

/** All of them, the baseline first. A run has at most 200. */
export function listRounds({ db }: Services, id: string): Promise<RoundRow[]> {
  return db.select().from(optimizeRounds).where(eq(optimizeRounds.job_id, id)).orderBy(optimizeRounds.round);
}

export const sampleFilters = z.object({
  round: z.coerce.number().int().min(1).optional(),
  phase: z.enum(optimizeSamples.phase.enumValues).optional(),
});

/** Newest first. With `round`, those whose text held that round's change. */
export async function listSamples(
  { db }: Services,
  id: string,
  query: PageQuery & z.infer<typeof sampleFilters>,
): Promise<Page<SampleRow>> {
  return readPage(db, query, {
    from: optimizeSamples,
    columns: getTableColumns(optimizeSamples),
    where: [
      eq(optimizeSamples.job_id, id),
      query.round ? sql`${query.round} in (select value from json_each(${optimizeSamples.rounds}))` : undefined,
      filterBy(optimizeSamples.phase, query.phase),
    ],
    position: sql`${optimizeSamples.sample}`,
  });
}

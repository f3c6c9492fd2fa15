// The stored samples of evals: writing and listing them, and finding those that a later eval can reuse.

import { and, eq, getTableColumns, inArray, isNull, max, or, sql } from "drizzle-orm";
import { z } from "zod";
import type { CheckResult } from "../../evals/checklist.ts";
import type { Execution } from "../../evals/execution.ts";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { type Db, isAmong, unindexed, type Write } from "../../platform/db/client.ts";
import { filterBy, type Page, pageQuery, readPage, rowidOf } from "../../platform/db/page.ts";
import { evalSamples } from "../../platform/db/schema/evals.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { requireJob } from "../../platform/jobs/jobs.ts";

/**
 * A sample's result on one check. `question` is the check's wording. It is stored only for a check that belongs to one
 * case, because the job's result already has the wording of all the other checks.
 */
export type SampleResult = CheckResult & { guard: boolean; question?: string };

type SampleRow = Omit<typeof evalSamples.$inferSelect, "results" | "execution"> & {
  results: SampleResult[];
  execution: Execution | null;
};
export type NewSample = Omit<SampleRow, "job_id">;
export type EvalSample = Omit<NewSample, "run_key" | "judge_key">;
/** `run_key` is the cache key of a sample's output, and `judge_key` is the cache key of its check results. */
export type CachedSample = Pick<SampleRow, "run_key" | "judge_key" | "results" | "execution">;

export function sampleWrite(db: Db, job_id: string, sample: NewSample): Write {
  return db
    .insert(evalSamples)
    .values({ job_id, ...sample })
    .onConflictDoNothing();
}

/** The newest sample for each of these values of `run_key`. */
export async function findCachedSamples(db: Db, runKeys: string[]): Promise<CachedSample[]> {
  const { run_key, judge_key, results, execution } = evalSamples;
  const newestRowids = db
    .select({ newestRowid: max(rowidOf(evalSamples)) })
    .from(evalSamples)
    .where(isAmong(run_key, runKeys))
    .groupBy(run_key);
  const rows = await db
    .select({ run_key, judge_key, results, execution })
    .from(evalSamples)
    .where(inArray(rowidOf(evalSamples), newestRowids));
  return rows as CachedSample[];
}

export const evalSamplesQuery = pageQuery.extend({
  variant: z.enum(evalSamples.variant.enumValues).optional(),
  case_id: z.string().optional(),
  failing: z.stringbool().optional().describe("Only the runs that failed a check or got no score."),
});

export async function listEvalSamples(
  services: Services,
  id: string,
  query: z.output<typeof evalSamplesQuery>,
): Promise<Page<EvalSample>> {
  if ((await requireJob(services, id)).kind !== "eval")
    throw new Problem("not_found", `The job "${id}" is not an eval.`);
  const { job_id, run_key: _run, judge_key: _judge, ...columns } = getTableColumns(evalSamples);
  const failsCheck = sql`exists (select 1 from json_each(${evalSamples.results}) where value ->> 'result' = 'FAIL')`;
  // `unindexed` stops SQLite from filtering through the primary key's index, which would need an extra sort.
  const filters = [
    query.variant && eq(unindexed(evalSamples.variant), query.variant),
    query.case_id === undefined ? undefined : eq(unindexed(evalSamples.case_id), query.case_id),
    query.failing ? or(isNull(evalSamples.score), failsCheck) : undefined,
  ];
  const page = await readPage(services.db, query, {
    from: evalSamples,
    columns,
    where: [filterBy(job_id, id), and(...filters)],
  });
  return page as Page<EvalSample>;
}

/** Deletes an eval's inputs, outputs and the judge's reasons, and removes its samples from the cache. Scores remain. */
export function clearEvalTexts(db: Db, jobId: string): Write[] {
  const results = sql`(select json_group_array(json_set(json_remove(value, '$.question'), '$.reason', '')) from json_each(${evalSamples.results}))`;
  const failure = sql`iif(${evalSamples.failure} is null, null, '')`;
  return [
    db
      .update(evalSamples)
      .set({ run_key: null, judge_key: null, input: null, execution: null, results, failure })
      .where(eq(evalSamples.job_id, jobId)),
    db
      .update(jobs)
      .set({ input: sql`json_remove(${jobs.input}, '$.cases')` })
      .where(eq(jobs.id, jobId)),
  ];
}

import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import type { SampleRow } from "../../features/optimize/log/read.ts";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { cases } from "../../platform/db/schema/evals.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { optimizeSamples as samples } from "../../platform/db/schema/optimize.ts";
import type { JobView } from "../../platform/jobs/jobs.ts";

const INPUT_SHOWN = 4000;
const OUTPUTS_OF_A_CASE = 12;

export async function baselineScores({ db }: Services, jobId: string): Promise<number[]> {
  const rows = await db
    .select({ score: sql<number>`${samples.score}` })
    .from(samples)
    .where(and(eq(samples.job_id, jobId), eq(samples.phase, "baseline"), isNotNull(samples.score)));
  return rows.map(({ score }) => score);
}

/** A resumed run has tested several best texts. This is the original and the last of them. */
function inLastTest(jobId: string): ReturnType<typeof and> {
  const lastBest = sql`(select rounds from ${samples} where job_id = ${jobId} and phase = 'test_best' order by sample desc limit 1)`;
  const isTested = sql`(${samples.phase} = 'test_original' or (${samples.phase} = 'test_best' and ${samples.rounds} = ${lastBest}))`;
  return and(eq(samples.job_id, jobId), isTested);
}

export interface TestedCase {
  id: string;
  before: number | null;
  after: number | null;
}

/** Each case of the final test, with its mean score under both texts. */
export function testedCases({ db }: Services, jobId: string): Promise<TestedCase[]> {
  const meanOf = (phase: SampleRow["phase"]) =>
    sql<number | null>`avg(iif(${samples.phase} = ${phase}, ${samples.score}, null))`;
  return db
    .select({ id: samples.case_id, before: meanOf("test_original"), after: meanOf("test_best") })
    .from(samples)
    .where(inLastTest(jobId))
    .groupBy(samples.case_id);
}

export function testedOutputs({ db }: Services, jobId: string, caseId: string): Promise<SampleRow[]> {
  return db
    .select()
    .from(samples)
    .where(and(inLastTest(jobId), eq(samples.case_id, caseId)))
    .orderBy(desc(samples.sample))
    .limit(OUTPUTS_OF_A_CASE);
}

/** The inputs of a run's cases, by id: those sent with the run, or else those that its skill has now. */
export async function caseInputs({ db }: Services, job: JobView, ids: string[]): Promise<Map<string, string>> {
  const [stored, sent] = await Promise.all([
    db
      .select({ id: cases.id, input: sql<string>`substr(${cases.data} ->> 'input', 1, ${INPUT_SHOWN})` })
      .from(cases)
      .where(and(eq(cases.skill, job.skill ?? ""), isAmong(cases.id, ids))),
    db.all<{ id: string; input: string }>(sql`
      select one.value ->> 'id' as id, substr(one.value ->> 'input', 1, ${INPUT_SHOWN}) as input
      from ${jobs}, json_each(${jobs.input}, '$.cases') as one
      where ${jobs.id} = ${job.id} and one.value ->> 'id' in (select value from json_each(${JSON.stringify(ids)}))`),
  ]);
  return new Map([...stored, ...sent].map(({ id, input }) => [id, input]));
}

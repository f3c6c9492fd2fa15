// Loads the samples of an optimiser run or an eval for the results grid, which has a row for each case and a column for
// each check.

import { and, eq, inArray, not, type SQL, sql } from "drizzle-orm";
import type { CheckResult } from "../../../evals/checklist.ts";
import { comparisonTargetName, type EvalResult } from "../../../features/eval/result.ts";
import { listRounds } from "../../../features/optimize/log.ts";
import type { OptimizeResult } from "../../../features/optimize/result.ts";
import { Problem } from "../../../lib/errors.ts";
import type { Services } from "../../../platform/config/env.ts";
import { isAmong } from "../../../platform/db/client.ts";
import { rowidOf } from "../../../platform/db/page.ts";
import { evalSamples } from "../../../platform/db/schema/evals.ts";
import { optimizeSamples } from "../../../platform/db/schema/jobs.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { humanize } from "../../format.ts";
import { paths } from "../../page.ts";
import { inLatestFinalTest } from "../../queries.ts";
import type { GridSample, Side } from "./rows.ts";

/**
 * A comparison that the grid can show, such as the final test. `before` and `after` each select the samples of one of
 * the two compared texts. Without `before`, the grid shows a single text.
 */
export interface GridView {
  /** The value of the `view` query parameter. */
  key: string;
  title: string;
  description?: string;
  caveat?: string;
  before?: { name: string; where: SQL | undefined };
  after: { name: string; where: SQL | undefined };
  /** The page with every output of a case. */
  casePath(caseId: string): string;
}

/** Where a job's samples are stored, and which views of them the grid offers. */
export interface GridSource {
  table: typeof optimizeSamples | typeof evalSamples;
  /** The expression that selects a sample's output text. */
  output: SQL;
  views: GridView[];
}

async function optimizeSource(
  services: Services,
  job: JobView,
  requestedView: string | undefined,
): Promise<GridSource> {
  const { phase, rounds } = optimizeSamples;
  const baseline = { name: "Original text", where: eq(phase, "baseline") };
  const finalTest: GridView = {
    key: "test",
    title: "Final test",
    before: { name: "Original text", where: eq(phase, "test_original") },
    after: { name: "Best text", where: and(eq(phase, "test_best"), inLatestFinalTest(job.id)) },
    // `?case=` opens a page that compares the case's final-test outputs side by side.
    casePath: (id) => paths.outputs(job.id, { case: id }),
  };
  // The other views use `?case_id=`, which filters the list of all the run's outputs to one case.
  const casePath = (id: string): string => paths.outputs(job.id, { case_id: id });
  const inBaselineOrSearch = inArray(phase, ["baseline", "search"]);
  // A sample's `rounds` column lists the rounds whose changes were in the text that produced the sample.
  const includesChangeOf = (round: number): SQL => sql`${round} in (select value from json_each(${rounds}))`;
  const changeViews = (await listRounds(services, job.id))
    // Round 0 is the baseline.
    .filter(({ round, status }) => round > 0 && (status === "keep" || String(round) === requestedView))
    .map(
      ({ round, description }): GridView => ({
        key: String(round),
        title: `Change #${round}`,
        description,
        caveat: "Both sets of outputs also include other changes, so a difference may not be caused by this change.",
        before: { name: `Without change #${round}`, where: and(inBaselineOrSearch, not(includesChangeOf(round))) },
        after: { name: `With change #${round}`, where: and(inBaselineOrSearch, includesChangeOf(round)) },
        casePath,
      }),
    );
  const hasFinalTest = Boolean((job.result as OptimizeResult | null)?.test);
  return {
    table: optimizeSamples,
    output: sql`${optimizeSamples.output}`,
    views: [
      ...(hasFinalTest ? [finalTest] : []),
      { key: "baseline", title: "Baseline", after: baseline, casePath },
      ...changeViews,
    ],
  };
}

function evalSource(job: JobView): GridSource {
  const result = job.result as EvalResult | null;
  const { variant, execution } = evalSamples;
  // The variant `candidate` is the text being evaluated. The other variants are what it is compared with.
  const after = { name: result?.version ? `Version ${result.version}` : "The skill", where: eq(variant, "candidate") };
  const casePath = (id: string): string => paths.evalRuns(job.id, { case: id });
  const comparisonViews = (result?.comparisons ?? []).map((comparison) => ({
    key: comparison.variant,
    title: `Against ${comparisonTargetName(comparison)}`,
    before: { name: humanize(comparisonTargetName(comparison)), where: eq(variant, comparison.variant) },
    after,
    casePath,
  }));
  return {
    table: evalSamples,
    output: sql`${execution} ->> 'output'`,
    views: [...comparisonViews, { key: "candidate", title: `${after.name} alone`, after, casePath }],
  };
}

/**
 * An optimiser run has a view for each kept change. If `requestedView` is a round's number, that round has a view too,
 * even if its change was not kept.
 */
export async function loadGridSource(
  services: Services,
  job: JobView,
  requestedView: string | undefined,
): Promise<GridSource> {
  if (job.kind === "optimize") return optimizeSource(services, job, requestedView);
  if (job.kind === "eval") return evalSource(job);
  throw new Problem("not_found", "Only optimiser runs and evals have a grid of cases and checks.");
}

/** Every sample of the view, without its input and output. */
export async function loadSamples(
  { db }: Services,
  jobId: string,
  { table }: GridSource,
  view: GridView,
): Promise<GridSample[]> {
  const failedIdsQuery = sql`(select json_group_array(value ->> 'id') from json_each(${table.results}) where value ->> 'result' = 'FAIL')`;
  // Searching for the string "FAIL" first avoids parsing the JSON results of samples that passed every check.
  const failedCheckIds = sql`iif(instr(${table.results}, '"FAIL"'), ${failedIdsQuery}, '[]')`.mapWith(
    (json: string): string[] => JSON.parse(json),
  );
  const samplesBySide = (["before", "after"] as Side[]).map(async (side) => {
    if (!view[side]) return [];
    const rows = await db
      .select({ rowid: rowidOf(table), case_id: table.case_id, score: table.score, failedCheckIds })
      .from(table)
      .where(and(eq(table.job_id, jobId), view[side].where));
    return rows.map((row) => ({ ...row, side }));
  });
  return (await Promise.all(samplesBySide)).flat();
}

export const MAX_OUTPUT_CHARS = 2000;

export interface SampleDetail {
  input: string | null;
  /** Truncated to MAX_OUTPUT_CHARS + 1 characters, so that the page can tell whether the output is over the limit. */
  output: string | null;
  unscoredReason: string | null;
  results: (CheckResult & { question?: string })[];
}

export async function loadSampleDetails(
  { db }: Services,
  { table, output }: GridSource,
  samples: GridSample[],
): Promise<Map<number, SampleDetail>> {
  const rowids = samples.map(({ rowid }) => rowid);
  const rows = await db
    .select({
      rowid: rowidOf(table),
      input: table.input,
      output: sql<string | null>`substr(${output}, 1, ${MAX_OUTPUT_CHARS + 1})`,
      unscoredReason: table.failure,
      results: table.results,
    })
    .from(table)
    .where(isAmong(rowidOf(table), rowids));
  return new Map(rows.map((row) => [row.rowid, row as SampleDetail]));
}

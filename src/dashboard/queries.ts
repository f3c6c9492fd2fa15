// Read-only database queries that only the dashboard's pages need.

import { and, count, desc, eq, getTableColumns, inArray, isNotNull, isNull, sql } from "drizzle-orm";
import { type DraftView, toDraftView } from "../drafts/read.ts";
import { isInLastWeeks, type Trend, trendStats } from "../drafts/trend.ts";
import { evalSuiteFingerprint, loadEvalSuite } from "../evals/store.ts";
import { MAX_LOGGED_INPUT_LENGTH, type SampleRow } from "../features/optimize/log.ts";
import type { OptimizeResult } from "../features/optimize/result.ts";
import { truncate } from "../lib/text/strings.ts";
import type { Services } from "../platform/config/env.ts";
import { isAmong } from "../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, readPage, rowidOf } from "../platform/db/page.ts";
import { matches } from "../platform/db/schema/arena.ts";
import { drafts, trend, trials } from "../platform/db/schema/drafts.ts";
import { jobs, optimizeSamples as samples } from "../platform/db/schema/jobs.ts";
import { PUBLISHED_STATUSES, proposals } from "../platform/db/schema/skills.ts";
import type { JobView } from "../platform/jobs/jobs.ts";
import { type ProposalWithState, withCurrentState } from "../skills/proposals/current-state.ts";
import type { Proposal } from "../skills/proposals/proposal.ts";
import type { Trial } from "../skills/trial-state.ts";
import { requireVersion } from "../skills/versions.ts";

export const TREND_WEEKS_SHOWN = 26;

export interface SkillOverview {
  weeks: Trend["weeks"];
  /** The number of proposals that wait for review. */
  pendingCount: number;
}

/** Loads the overviews of many skills in one round trip, and returns a function that looks one up by name. */
export async function loadSkillOverviews({ db }: Services, names: string[]): Promise<(skill: string) => SkillOverview> {
  const [weeks, pendingCounts] = await db.batch([
    db
      .select({ skill: trend.skill, week: trend.week, ...trendStats })
      .from(trend)
      .where(and(isAmong(trend.skill, names), isInLastWeeks(TREND_WEEKS_SHOWN)))
      .groupBy(trend.skill, trend.week)
      .orderBy(trend.skill, trend.week),
    db
      .select({ skill: proposals.skill, count: count() })
      .from(proposals)
      .where(and(isAmong(proposals.skill, names), eq(proposals.status, "pending")))
      .groupBy(proposals.skill),
  ]);
  return (name) => ({
    weeks: weeks.filter(({ skill }) => skill === name),
    pendingCount: pendingCounts.find(({ skill }) => skill === name)?.count ?? 0,
  });
}

/** If a draft and its final together are longer than this, lists show only the start of the draft, without a diff. */
const MAX_BYTES_SHOWN_IN_FULL = 16_000;
const INPUT_PREVIEW_LENGTH = 200;
const DRAFT_PREVIEW_LENGTH = 1000;
const isTooLong = sql`octet_length(${drafts.ai_draft}) + coalesce(octet_length(${drafts.human_final}), 0) > ${MAX_BYTES_SHOWN_IN_FULL}`;
const previewColumns = {
  ...getTableColumns(drafts),
  input: sql<string | null>`substr(${drafts.input}, 1, ${INPUT_PREVIEW_LENGTH})`,
  ai_draft: sql<string>`iif(${isTooLong}, substr(${drafts.ai_draft}, 1, ${DRAFT_PREVIEW_LENGTH}), ${drafts.ai_draft})`,
  human_final: sql<string | null>`iif(${isTooLong}, null, ${drafts.human_final})`,
  // The run-length encoded word diff.
  edit_runs: sql`iif(${isTooLong}, null, ${drafts.edit_runs})`.mapWith(drafts.edit_runs),
};

/**
 * Lists drafts newest first, with their word diffs. `withoutFinal` applies only if `skill` is given, because the index
 * for that filter starts with the skill.
 */
export async function listDraftPreviews(
  { db }: Services,
  query: PageQuery & { skill?: string; withoutFinal?: boolean },
): Promise<Page<DraftView>> {
  const { items, next_cursor } = await readPage(db, query, {
    from: drafts,
    columns: previewColumns,
    where: [
      filterBy(drafts.skill, query.skill),
      query.skill && query.withoutFinal ? isNull(drafts.finalized_at) : undefined,
    ],
  });
  return { items: items.map(toDraftView), next_cursor };
}

/** Each draft's author and word diff, by draft id. */
export type EditedDrafts = Map<string, Pick<DraftView, "author" | "diff">>;

const MAX_EDITED_DRAFTS = 150;

/** The author and the word diff of the drafts that these edits come from. A very long draft has no diff. */
export async function loadEditedDrafts({ db }: Services, edits: { draft_id: string }[]): Promise<EditedDrafts> {
  const ids = [...new Set(edits.map(({ draft_id }) => draft_id))].slice(0, MAX_EDITED_DRAFTS);
  const rows = await db.select(previewColumns).from(drafts).where(isAmong(drafts.id, ids));
  return new Map(rows.map((row) => [row.id, toDraftView(row)]));
}

/** The proposals whose changes were published in one version of a layer, or of the team's skill if `layer` is null. */
export async function loadProposalsInVersion(
  services: Services,
  { skill, layer, version }: Pick<Proposal, "skill" | "layer"> & { version: number },
): Promise<ProposalWithState[]> {
  const rows = await services.db
    .select()
    .from(proposals)
    .where(
      and(
        eq(proposals.skill, skill),
        inArray(proposals.status, PUBLISHED_STATUSES),
        sql`${proposals.layer} is ${layer}`,
        eq(proposals.version, version),
      ),
    );
  return withCurrentState(services, rows as Proposal[]);
}

export async function loadProposalsById(services: Services, ids: string[]): Promise<Map<string, ProposalWithState>> {
  const rows = (await services.db.select().from(proposals).where(isAmong(proposals.id, ids))) as Proposal[];
  return new Map((await withCurrentState(services, rows)).map((proposal) => [proposal.id, proposal]));
}

/** The running trials of these skills, by skill. */
export async function loadRunningTrials({ db }: Services, names: string[]): Promise<Map<string, Trial>> {
  const rows = await db
    .select()
    .from(trials)
    .where(and(isAmong(trials.skill, names), eq(trials.status, "running")));
  return new Map(rows.map((trial) => [trial.skill, trial]));
}

/**
 * Whether this champion is a model's rewrite of a submitted challenger. That is the case if the match that it won had
 * more than one comparison. The column `bouts` holds a match's comparisons.
 */
export async function wonAfterRewrite({ db }: Services, skill: string, championId: string): Promise<boolean> {
  const [winningMatch] = await db
    .select({ comparisonCount: sql<number>`json_array_length(${matches.bouts})` })
    .from(matches)
    .where(and(eq(matches.skill, skill), eq(matches.champion_after, championId), eq(matches.winner, "challenger")))
    .orderBy(desc(rowidOf(matches)))
    .limit(1);
  return (winningMatch?.comparisonCount ?? 0) > 1;
}

/** Reads one field of a job's input without loading the rest, which can be large. */
export async function readJobInputField({ db }: Services, id: string, path: `$.${string}`): Promise<string | null> {
  const [row] = await db
    .select({ value: sql<string | null>`${jobs.input} ->> ${path}` })
    .from(jobs)
    .where(eq(jobs.id, id));
  return row?.value ?? null;
}

export async function listDebates(
  { db }: Services,
  query: PageQuery,
): Promise<Page<Pick<JobView, "id" | "status" | "cost_usd" | "created_at"> & { task: string }>> {
  const { id, status, cost_usd, created_at } = jobs;
  const task = sql<string>`substr(${jobs.input} ->> 'task', 1, ${INPUT_PREVIEW_LENGTH})`;
  return readPage(db, query, {
    from: jobs,
    columns: { id, status, cost_usd, created_at, task },
    where: [eq(jobs.kind, "debate")],
  });
}

export async function loadBaselineScores({ db }: Services, jobId: string): Promise<number[]> {
  const rows = await db
    .select({ score: sql<number>`${samples.score}` })
    .from(samples)
    .where(and(eq(samples.job_id, jobId), eq(samples.phase, "baseline"), isNotNull(samples.score)));
  return rows.map(({ score }) => score);
}

/**
 * Selects the samples of an optimiser run's latest final test: those of the original text, and those of the best text
 * found. A resumed run may have tested several best texts. They are told apart by the `rounds` column, which lists the
 * rounds whose changes were in the text that produced the sample.
 */
export function inLatestFinalTest(jobId: string): ReturnType<typeof and> {
  const latestBestTextRounds = sql`(select rounds from ${samples} where job_id = ${jobId} and phase = 'test_best' order by sample desc limit 1)`;
  const isInFinalTest = sql`(${samples.phase} = 'test_original' or (${samples.phase} = 'test_best' and ${samples.rounds} = ${latestBestTextRounds}))`;
  return and(eq(samples.job_id, jobId), isInFinalTest);
}

export interface ScoreChange {
  /** The case's id. */
  id: string;
  before: number | null;
  after: number | null;
}

/** Each case of the final test, with its mean scores for the original text and for the best text. */
export function loadFinalTestScores({ db }: Services, jobId: string): Promise<ScoreChange[]> {
  const meanOf = (phase: SampleRow["phase"]) =>
    sql<number | null>`avg(iif(${samples.phase} = ${phase}, ${samples.score}, null))`;
  return db
    .select({ id: samples.case_id, before: meanOf("test_original"), after: meanOf("test_best") })
    .from(samples)
    .where(inLatestFinalTest(jobId))
    .groupBy(samples.case_id);
}

const MAX_OUTPUTS_PER_CASE = 12;

export function loadFinalTestOutputs({ db }: Services, jobId: string, caseId: string): Promise<SampleRow[]> {
  return db
    .select()
    .from(samples)
    .where(and(inLatestFinalTest(jobId), eq(samples.case_id, caseId)))
    .orderBy(desc(samples.sample))
    .limit(MAX_OUTPUTS_PER_CASE);
}

/** The inputs that an optimiser run used, by case id. A case is left out if its input is no longer known. */
export async function loadCaseInputs(services: Services, job: JobView, ids: string[]): Promise<Map<string, string>> {
  const { db } = services;
  const loggedInputs = await db
    .select({ id: samples.case_id, input: sql<string>`max(${samples.input})` })
    .from(samples)
    .where(and(eq(samples.job_id, job.id), isAmong(samples.case_id, ids), isNotNull(samples.input)))
    .groupBy(samples.case_id);
  const unloggedInputs = loggedInputs.length < new Set(ids).size ? await findUnloggedInputs(services, job, ids) : [];
  return new Map([...unloggedInputs, ...loggedInputs].map(({ id, input }) => [id, input]));
}

/**
 * Finds the case inputs that were not stored with the job's samples. It looks first in the cases that the job was
 * started with. If the job was given no cases, it uses the skill's current cases, provided that the hash of the skill's
 * checks and cases (`fingerprint`) has not changed since the run.
 */
async function findUnloggedInputs(
  services: Services,
  job: JobView,
  ids: string[],
): Promise<{ id: string; input: string }[]> {
  const casesInJobInput = await services.db.all<{ id: string; input: string }>(sql`
    select item.value ->> 'id' as id, substr(item.value ->> 'input', 1, ${MAX_LOGGED_INPUT_LENGTH}) as input
    from ${jobs}, json_each(${jobs.input}, '$.cases') as item
    where ${jobs.id} = ${job.id} and item.value ->> 'id' in (select value from json_each(${JSON.stringify(ids)}))`);
  const version = (job.result as OptimizeResult | null)?.base_version;
  if (casesInJobInput.length > 0 || !job.skill || !version) return casesInJobInput;
  const [{ content }, evalSuite, fingerprint] = await Promise.all([
    requireVersion(services, job.skill, version),
    loadEvalSuite(services.db, job.skill),
    readJobInputField(services, job.id, "$.fingerprint"),
  ]);
  if (fingerprint !== (await evalSuiteFingerprint(content, evalSuite))) return [];
  return evalSuite.cases.map(({ id, input }) => ({ id, input: truncate(input, MAX_LOGGED_INPUT_LENGTH) }));
}

// The queries behind the spend pages. Totals are read from the pre-aggregated `spend_totals` table, so query time does
// not depend on the number of model calls. A call's `pool` says which monthly cap it counts against.
// In `spend_totals`, an empty `skill` or `job_id` stands for calls without a skill or without a job.

import { and, between, desc, eq, getTableColumns, lte, ne, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { monthOf } from "../../../lib/time.ts";
import type { Services } from "../../../platform/config/env.ts";
import { shortTextField, skillNameField } from "../../../platform/config/fields.ts";
import { isAmong, unindexed } from "../../../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, readPage, rowidOf } from "../../../platform/db/page.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import { modelCalls, monthlySpend, monthOfCall, spendTotals as totals } from "../../../platform/db/schema/spend.ts";
import type { JobRow } from "../../../platform/jobs/jobs.ts";
import type { ModelCall } from "../../../platform/llm/spend.ts";

/** The value of the `skill` filter that selects calls without a skill. No skill can have this name. */
export const NO_SKILL = "-";
export const DEFAULT_PERIOD_MONTHS = 12;

export const spendFiltersSchema = z
  .object({
    month: z.string().regex(/^\d{4}-(0[1-9]|1[0-2])$/, "must be a year and a month, such as 2027-03"),
    pool: z.enum(modelCalls.pool.enumValues),
    skill: z.union([z.literal(NO_SKILL), skillNameField]),
    model: z.string(),
    purpose: z.string(),
    job: shortTextField,
  })
  .partial();
export type SpendFilters = z.infer<typeof spendFiltersSchema>;
/** An attribute of a model call by which spend can be broken down. */
export type Dimension = Exclude<keyof SpendFilters, "job">;

export interface SpendTotal {
  calls: number;
  cost_usd: number;
}

/** The first and last month that the filters cover. A `job` filter without a `month` covers all months. */
function monthRange({ month, job }: SpendFilters): [string, string] {
  if (month) return [month, month];
  const now = new Date();
  return [job ? "" : monthOf(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1 - DEFAULT_PERIOD_MONTHS)), monthOf()];
}

function totalsMatching(filters: SpendFilters): SQL | undefined {
  const { pool, skill, model, purpose, job } = filters;
  return and(
    between(totals.month, ...monthRange(filters)),
    filterBy(totals.pool, pool),
    skill ? eq(totals.skill, skill === NO_SKILL ? "" : skill) : undefined,
    filterBy(totals.model, model),
    filterBy(totals.purpose, purpose),
    filterBy(totals.job_id, job),
  );
}

const sumColumns = { calls: sql<number>`sum(${totals.calls})`, cost_usd: sql<number>`total(${totals.cost_usd})` };
/** The columns to group by. They are in the order of the primary key, so that grouping needs no sort. */
const dimensionColumns = {
  month: totals.month,
  pool: totals.pool,
  skill: totals.skill,
  model: totals.model,
  purpose: totals.purpose,
};

/** The subtotal of a group: the calls that have the same month, pool, skill, model and purpose. */
export type SpendGroup = Record<Dimension, string> & SpendTotal;

/** Loads the subtotal of each group that has calls. */
export async function loadSpendGroups({ db }: Services, filters: SpendFilters): Promise<SpendGroup[]> {
  const rows = await db
    .select({ ...dimensionColumns, ...sumColumns })
    .from(totals)
    .where(totalsMatching(filters))
    .groupBy(...Object.values(dimensionColumns));
  return rows.map((row) => ({ ...row, skill: row.skill || NO_SKILL }));
}

/** Every month with a call, newest first. */
export async function listSpendMonths({ db }: Services): Promise<string[]> {
  const { month } = monthlySpend;
  const rows = await db.selectDistinct({ month }).from(monthlySpend).where(lte(month, monthOf())).orderBy(desc(month));
  return rows.map((row) => row.month);
}

/** `job` is missing if the job has been deleted. Its spend still counts. */
export type JobSpend = SpendTotal & { id: string; job?: Pick<JobRow, "kind" | "skill" | "created_at"> };

/** Lists spend by job, most expensive first. The cursor is an offset. */
export async function listJobSpend(
  { db }: Services,
  filters: SpendFilters,
  { limit, cursor = 0 }: PageQuery,
): Promise<Page<JobSpend>> {
  const offset = Math.max(cursor, 0);
  const rows = await db
    .select({ id: totals.job_id, ...sumColumns })
    .from(totals)
    .where(and(totalsMatching(filters), ne(totals.job_id, "")))
    .groupBy(totals.job_id)
    .orderBy(desc(sumColumns.cost_usd), totals.job_id)
    .limit(limit + 1)
    .offset(offset);
  const items = rows.slice(0, limit);
  const { id, kind, skill, created_at } = jobs;
  const ids = items.map((item) => item.id);
  const existingJobs = await db.select({ id, kind, skill, created_at }).from(jobs).where(isAmong(id, ids));
  return {
    items: items.map((item) => ({ ...item, job: existingJobs.find((job) => job.id === item.id) })),
    next_cursor: rows.length > limit ? String(offset + limit) : null,
  };
}

/**
 * A condition that narrows the calls to a small set that includes the requested page of results. It searches one group
 * at a time, so that any combination of filters can use the index `model_calls_by_group`. Of the groups that match the
 * filters, it picks those with the newest calls before the cursor. It then takes the newest calls of each picked group.
 */
function newestCallsCondition(filters: SpendFilters, { limit, cursor = Number.MAX_SAFE_INTEGER }: PageQuery): SQL {
  // This is a correlated subquery. `spend_group` is the outer queries' alias for the current group.
  // The unary plus removes the column's type affinity, which would stop SQLite from using the index on the month.
  const newestCalls = (count: number): SQL => sql`
    select rowid from ${modelCalls}
    where ${monthOfCall} = +spend_group.month and pool = spend_group.pool and skill is nullif(spend_group.skill, '')
      and model = spend_group.model and purpose = spend_group.purpose and rowid < ${cursor}
    order by rowid desc limit ${count}`;
  const groupColumns = sql.join(Object.values(dimensionColumns), sql`, `);
  const groups = sql`select ${groupColumns} from ${totals} where ${totalsMatching(filters)} group by ${groupColumns}`;
  const newestGroups = sql`select *, (${newestCalls(1)}) as newest from (${groups}) as spend_group order by newest desc limit ${limit + 1}`;
  return sql`${rowidOf(modelCalls)} in (
    select call.rowid from (${newestGroups}) as spend_group cross join ${modelCalls} as call
    where call.rowid in (${newestCalls(limit + 1)}))`;
}

/**
 * The conditions to use when there is a `job` filter. The index on `job_id` is the most selective, so the month and
 * skill filters are written in a form that stops SQLite from choosing another index.
 */
function jobCallConditions({ job, month, skill, pool, model, purpose }: SpendFilters): (SQL | undefined)[] {
  return [
    filterBy(modelCalls.job_id, job),
    month ? eq(unindexed(monthOfCall), month) : undefined,
    skill ? eq(sql`coalesce(${modelCalls.skill}, ${NO_SKILL})`, skill) : undefined,
    filterBy(modelCalls.pool, pool),
    filterBy(modelCalls.model, model),
    filterBy(modelCalls.purpose, purpose),
  ];
}

/** The model calls that match the filters, newest first. */
export function listSpendCalls({ db }: Services, filters: SpendFilters, page: PageQuery): Promise<Page<ModelCall>> {
  const where = filters.job ? jobCallConditions(filters) : [newestCallsCondition(filters, page)];
  return readPage(db, page, { from: modelCalls, columns: getTableColumns(modelCalls), where });
}

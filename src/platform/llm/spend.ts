// Monthly spend caps. Each model call reserves its worst-case cost. Settling the call replaces that reservation with
// the actual cost.

import { eq, getTableColumns, lt, type SQL, sql } from "drizzle-orm";
import { MINUTE, monthOf, timestamp } from "../../lib/time.ts";
import type { Env, Services } from "../config/env.ts";
import { findSettingErrors } from "../config/settings.ts";
import { commitUnlessDuplicate, retryTransient, unindexed } from "../db/client.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../db/page.ts";
import { jobs } from "../db/schema/jobs.ts";
import { modelCalls, monthlySpend, reservations } from "../db/schema/spend.ts";
import { formatUsd } from "./cost.ts";
import { ModelError, type ModelFailure, NO_USAGE } from "./request.ts";

export type ModelCall = typeof modelCalls.$inferSelect;
/**
 * Which monthly cap a call counts against: `jobs` or `generate`. Generated drafts have a cap of their own, so that jobs
 * cannot use up the money that apps need for drafts.
 */
export type SpendPool = ModelCall["pool"];
/** The cap, skill and job that a call's cost is charged to. */
export type Payer = Pick<ModelCall, "pool" | "skill" | "job_id">;

const CAP_SETTINGS = { jobs: "MONTHLY_BUDGET_USD", generate: "GENERATE_BUDGET_USD" } as const;
const DEFAULT_CAP_USD = 25;
/**
 * A reservation expires this long after its call's timeout, so it expires only if the call was killed before its cost
 * was recorded.
 */
const RESERVATION_GRACE_MS = MINUTE;
/**
 * A call is abandoned if it was killed before it could be settled. Settling each takes a D1 query, so only this many
 * are settled at a time. The next cron run settles the rest.
 */
const MAX_ABANDONED_CALLS_AT_ONCE = 100;

function capOf(env: Env, pool: SpendPool): number {
  const [message] = findSettingErrors(env, [CAP_SETTINGS[pool]]);
  if (message) throw new ModelError({ kind: "denied", message });
  // A variable in wrangler.toml can be the number 0. String() makes it truthy, so the default does not replace it.
  return Number(String(env[CAP_SETTINGS[pool]] ?? "") || DEFAULT_CAP_USD);
}

function spentThisMonth(pool: SpendPool): SQL<number> {
  return sql`coalesce((select spent_usd from ${monthlySpend} where month = ${monthOf()} and pool = ${pool}), 0)`;
}

/**
 * Reserves `usd` under the monthly cap, or returns why it cannot. The check and the insert are one statement, so
 * concurrent calls cannot overspend. A reservation counts until it is settled, even after it has expired.
 */
export async function reserveSpend(
  services: Services,
  { id, pool, skill, job_id, purpose, model }: Payer & Pick<ModelCall, "id" | "purpose" | "model">,
  usd: number,
  timeoutMs: number,
): Promise<ModelFailure | null> {
  // If D1's response is lost, the insert is retried although the row exists. That row must neither count twice nor make
  // the insert fail.
  const otherReservedUsd = sql`(select total(usd) from ${reservations} where pool = ${pool} and id != ${id})`;
  const insert = sql`
    insert into ${reservations} (id, pool, usd, expires_at, skill, job_id, purpose, model)
    select ${id}, ${pool}, ${usd}, ${timestamp(Date.now() + timeoutMs + RESERVATION_GRACE_MS)}, ${skill}, ${job_id}, ${purpose}, ${model}
    where ${spentThisMonth(pool)} + ${otherReservedUsd} + ${usd} <= ${capOf(services.env, pool)}
    on conflict (id) do update set expires_at = excluded.expires_at`;
  const { meta } = await retryTransient(() => services.db.run(insert));
  if (meta.changes > 0) return null;

  await settleExpiredReservations(services);
  const { spent_usd, cap_usd } = await readMonthlySpend(services, pool);
  const spendSummary = `${formatUsd(spent_usd)} of the monthly cap of ${formatUsd(cap_usd)} is spent`;
  const hint = `Raise ${CAP_SETTINGS[pool]}`;
  return spent_usd + usd > cap_usd
    ? {
        kind: "capped",
        message: `${spendSummary}, and this call could cost ${formatUsd(usd)}. ${hint} or wait for next month.`,
      }
    : {
        kind: "unavailable",
        message: `${spendSummary}, and the rest is reserved for calls in progress. ${hint} or try again shortly.`,
      };
}

/** Replaces a call's reservation with its actual cost. This is idempotent, because the call's id is unique. */
export async function settleCall({ db }: Services, call: ModelCall): Promise<void> {
  const { pool, cost_usd, job_id } = call;
  const addCostToJob = (id: string) =>
    db
      .update(jobs)
      .set({ cost_usd: sql`${jobs.cost_usd} + ${cost_usd}` })
      .where(eq(jobs.id, id));
  const writes = [
    db.insert(modelCalls).values(call),
    db.delete(reservations).where(eq(reservations.id, call.id)),
    db
      .insert(monthlySpend)
      .values({ month: monthOf(Date.parse(call.created_at)), pool, spent_usd: cost_usd })
      .onConflictDoUpdate({
        target: [monthlySpend.month, monthlySpend.pool],
        set: { spent_usd: sql`${monthlySpend.spent_usd} + ${cost_usd}` },
      }),
    ...(job_id ? [addCostToJob(job_id)] : []),
  ];
  await retryTransient(() => commitUnlessDuplicate(db, writes));
}

/** A call that was never settled may have been billed in full, so it is charged its whole reservation. */
async function settleAbandoned(services: Services, condition: SQL): Promise<void> {
  const abandoned = await services.db.select().from(reservations).where(condition).limit(MAX_ABANDONED_CALLS_AT_ONCE);
  for (const { usd, expires_at, ...call } of abandoned) {
    const created_at = timestamp(Math.min(Date.parse(expires_at), Date.now()));
    await settleCall(services, { ...call, ...NO_USAGE, cost_usd: usd, outcome: "abandoned", created_at });
  }
}

export function settleExpiredReservations(services: Services): Promise<void> {
  return settleAbandoned(services, lt(reservations.expires_at, timestamp()));
}

/** Settles the reservations that a restart left behind for this job. Use it only if the job has no call in flight. */
export function settleOrphanedReservations(services: Services, jobId: string): Promise<void> {
  return settleAbandoned(services, eq(reservations.job_id, jobId));
}

export async function readMonthlySpend(
  { db, env }: Services,
  pool: SpendPool,
): Promise<{ spent_usd: number; cap_usd: number }> {
  const { spent } = await db.get<{ spent: number }>(sql`select ${spentThisMonth(pool)} as spent`);
  return { spent_usd: spent, cap_usd: capOf(env, pool) };
}

export async function listModelCalls(
  { db }: Services,
  query: PageQuery & { job_id?: string; skill?: string },
): Promise<Page<ModelCall>> {
  const { job_id, skill } = query;
  // With both filters, make SQLite use the index on job_id, which is far more selective than the index on skill.
  const skillFilter = job_id && skill ? eq(unindexed(modelCalls.skill), skill) : filterBy(modelCalls.skill, skill);
  return readPage(db, query, {
    from: modelCalls,
    columns: getTableColumns(modelCalls),
    where: [filterBy(modelCalls.job_id, job_id), skillFilter],
  });
}

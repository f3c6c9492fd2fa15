// Restores a backup into an empty Whetstone, one batch of records at a time.

import { eq, isNull, sql } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { DAY, timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { clearCaches } from "../../platform/db/cache.ts";
import { restores } from "../../platform/db/schema/system.ts";
import { backedUpTables, columnNames } from "../../platform/db/snapshot.ts";
import { durableObjectByName, wakeStalledJobs } from "../../platform/jobs/jobs.ts";
import type { ObjectStateApi } from "../../platform/jobs/object-state.ts";
import { type BackupFile, readBatches, validateBackup } from "./file.ts";
import { BACKUP_FORMAT, type BackupRecord, backupRecord, MAX_RECORDS_PER_BATCH } from "./record.ts";

export const restoreInput = z.strictObject({
  /** The `id` in the backup's first record. */
  backup_id: z.string().max(100),
  records: z.array(backupRecord).min(1).max(MAX_RECORDS_PER_BATCH),
  /** If false, the backup's unfinished jobs do not continue until a cron run wakes them. */
  wake_jobs: z.boolean().default(true),
});

/** During a restore the cron does nothing, because it would act on incomplete data. */
export async function isRestoring({ db }: Services): Promise<boolean> {
  return (await db.$count(restores, isNull(restores.ended_at))) > 0;
}

/**
 * Whetstone is empty if none of these tables has a row. Retention jobs are left out, because the cron starts a
 * retention job even if nothing is stored.
 */
const DATA_TABLES = ["skills", "jobs where kind != 'retention'", "app_keys", "schedule", "restores"];
const hasDataSql = sql.raw(DATA_TABLES.map((table) => `exists (select 1 from ${table})`).join(" or "));

/**
 * A new restore can begin if the status is `empty`, and an interrupted restore can be repeated if the status is
 * `unfinished`.
 */
export async function restoreStatus(services: Services): Promise<"empty" | "unfinished" | "has_data"> {
  if (await isRestoring(services)) return "unfinished";
  const { has_data } = await services.db.get<{ has_data: number }>(sql`select ${hasDataSql} as has_data`);
  return has_data ? "has_data" : "empty";
}

/** Restores a whole file, and returns its number of records. */
export async function restoreFile(services: Services, file: BackupFile): Promise<number> {
  const { backup_id, total } = await validateBackup(file);
  for await (const records of readBatches(file))
    await restoreRecords(services, { backup_id, records, wake_jobs: true });
  return total;
}

/** Restores the next records of a backup, in order. After a failure, the backup can be sent again from the start. */
export async function restoreRecords(
  services: Services,
  { backup_id, records, wake_jobs }: z.infer<typeof restoreInput>,
): Promise<{ finished: boolean }> {
  const { db, env } = services;
  const [restore] = await db.select().from(restores).where(eq(restores.id, backup_id));
  if (restore?.ended_at) throw new Problem("already_exists", "This backup has already been restored here.");
  if (!restore) await beginRestore(services, backup_id, records[0]);

  const statements = await prepareStatements(env.DB, records);
  // An `object` record is one stored entry of the Durable Object that its `object` field names.
  const objectRecords = records.filter((record) => record.type === "object");
  for (const [object, group] of Map.groupBy(objectRecords, ({ object }) => object)) {
    await durableObjectByName<ObjectStateApi>(env, object).load(group.map(({ entry }) => entry));
  }
  if (statements.length > 0) await env.DB.batch(statements).catch(rethrowAsDamagedBackup);

  const finished = records.some(({ type }) => type === "end");
  if (finished) {
    await db.update(restores).set({ ended_at: timestamp() }).where(eq(restores.id, backup_id));
    clearCaches();
    // Treat every running job as stalled, since no Durable Object here has it in its queue. Passing a future time
    // makes even recently active jobs count as stalled.
    if (wake_jobs) await wakeStalledJobs(services, Date.now() + DAY);
  }
  return { finished };
}

async function beginRestore({ db }: Services, id: string, first: BackupRecord | undefined): Promise<void> {
  if (first?.type !== "begin" || first.id !== id)
    throw new Problem("invalid_input", "records: a restore must start with the backup's first record.");
  if (first.format > BACKUP_FORMAT)
    throw new Problem("invalid_input", "This backup is from a newer release. Update Whetstone first.");
  const inserted = await db.run(sql`insert into ${restores} (id) select ${id} where not (${hasDataSql})`);
  if (inserted.meta.changes === 0) {
    throw new Problem(
      "invalid_state",
      "A restore needs an empty Whetstone, and this one has data. Use a new data folder or a new deployment.",
    );
  }
}

async function prepareStatements(d1: D1Database, records: BackupRecord[]): Promise<D1PreparedStatement[]> {
  const tables = await backedUpTables(d1);
  const columnsByTable = new Map<string, string[]>();
  const statements: D1PreparedStatement[] = [];
  for (const record of records) {
    if (record.type !== "table" && record.type !== "row") continue;
    const { table } = record;
    if (!tables.includes(table)) throw unknownSchemaError(`the table "${table}"`);
    if (record.type === "table") {
      // Database triggers write to the last table (`trend`) while the other tables are restored. Delete those rows
      // before restoring that table's own rows.
      if (table === tables.at(-1)) statements.push(d1.prepare(`delete from "${table}"`));
      continue;
    }
    const knownColumns = columnsByTable.get(table) ?? (await columnNames(d1, [table])).flat();
    columnsByTable.set(table, knownColumns);
    const names = Object.keys(record.row);
    const unknownColumn = names.find((name) => !knownColumns.includes(name));
    if (unknownColumn !== undefined || names.length === 0)
      throw unknownSchemaError(`the column "${unknownColumn ?? ""}" in "${table}"`);
    const insert = `insert into "${table}" (${names.map((name) => `"${name}"`)}) values (${names.map(() => "?")}) on conflict do nothing`;
    statements.push(d1.prepare(insert).bind(...Object.values(record.row)));
  }
  return statements;
}

function unknownSchemaError(schemaElement: string): Problem {
  return new Problem(
    "invalid_input",
    `This release does not know ${schemaElement}. The backup is damaged, or from a newer release.`,
  );
}

function rethrowAsDamagedBackup(error: unknown): never {
  const violation = /[A-Z ]+ constraint failed[^:]*(?:: [\w.]+\.\w+)?/.exec(String(error))?.[0];
  throw violation
    ? new Problem("invalid_input", `The backup is damaged, and a row cannot be stored (${violation.trim()}).`)
    : error;
}

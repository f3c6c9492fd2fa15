// Consistent snapshots of D1 for backup exports. A D1 transaction cannot span requests, and an export takes many
// requests. So a snapshot is copy-on-write: while it is open, triggers save the original version of each changed row in
// a shadow table. The triggers and shadow tables are generated from the current schema and exist only during an export,
// so that writes cost nothing extra otherwise.

import { and, desc, eq, isNotNull, notExists, sql } from "drizzle-orm";
import { logError, Problem } from "../../lib/errors.ts";
import { MINUTE, timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import type { ObjectStateApi } from "../jobs/object-state.ts";
import { isAmong, toD1Statement } from "./client.ts";
import { snapshotObjects, snapshots } from "./schema/system.ts";
import { compactLocalDatabaseFiles } from "./storage.ts";

const IDLE_TIMEOUT_MINUTES = 30;
/** Each open snapshot adds to the cost of every write. */
const MAX_OPEN_SNAPSHOTS = 3;
/**
 * Each Durable Object can hold a copy of its state for a snapshot. One call of `closeSnapshot` deletes the copies in at
 * most this many objects, and the cron deletes the rest.
 */
const MAX_OBJECTS_PER_CLOSE = 500;
const migrationCount = sql<number>`(select count(*) from d1_migrations)`;

const shadowTable = (id: string, table: string): string => `"${id}:${table}"`;

/** The SQL that creates a table's shadow table and triggers. `_existed` is 0 for rows added after the snapshot. */
function shadowStatements(id: string, table: string, columns: string[]): string[] {
  const shadow = shadowTable(id, table);
  const ifFirstChange = (row: string): string =>
    `WHERE NOT EXISTS (SELECT 1 FROM ${shadow} WHERE rowid = ${row}.rowid)`;
  const [names, values] = ["", "old."].map((prefix) => columns.map((column) => `${prefix}"${column}"`).join());
  const saveOldRow = `INSERT INTO ${shadow} (rowid, _existed, ${names}) SELECT old.rowid, 1, ${values} ${ifFirstChange("old")};`;
  const markRowAsNew = `INSERT INTO ${shadow} (rowid, _existed) SELECT new.rowid, 0 ${ifFirstChange("new")};`;
  const bodies = { INSERT: markRowAsNew, UPDATE: `${saveOldRow} ${markRowAsNew}`, DELETE: saveOldRow };
  return [
    // Without a primary key, the VACUUM that local mode runs after retention would renumber the rows.
    `CREATE TABLE ${shadow} (_rowid INTEGER PRIMARY KEY, _existed, ${names})`,
    ...Object.entries(bodies).map(
      ([event, body]) => `CREATE TRIGGER "${id}:${table}:${event}" AFTER ${event} ON "${table}" BEGIN ${body} END`,
    ),
  ];
}

/**
 * Creates all triggers in one batch, so that the snapshot shows every table at the same moment. `id` goes into the SQL
 * unescaped, so it must not come from user input.
 */
export async function openSnapshot(services: Services, id: string): Promise<void> {
  const { db, env } = services;
  await closeSnapshots(services, Date.now(), MAX_OPEN_SNAPSHOTS - 1);
  const tables = await backedUpTables(env.DB);
  const columns = await columnNames(env.DB, tables);
  await env.DB.batch([
    toD1Statement(env.DB, db.insert(snapshots).values({ id, migrations: migrationCount, used_at: timestamp() })),
    ...tables
      .flatMap((table, index) => shadowStatements(id, table, columns[index] ?? []))
      .map((statement) => env.DB.prepare(statement)),
  ]);
}

/** A query for a table's rows as they were at the snapshot, or as they are now if `id` is null. */
export function selectAtSnapshot(id: string | null, table: string, columns: string, where = "true"): string {
  const currentRows = `select ${columns} from "${table}" as live where (${where})`;
  if (!id) return currentRows;
  const shadow = shadowTable(id, table);
  return `${currentRows} and not exists (select 1 from ${shadow} where rowid = live.rowid)
    union all select ${columns} from ${shadow} where (${where}) and _existed`;
}

/** Resets a snapshot's idle timeout, so that the export can read its next page. Throws if the snapshot is closed. */
export async function renewSnapshot({ db }: Services, id: string): Promise<void> {
  // A migration makes the snapshot unusable, because it may have rebuilt a table and so dropped the table's triggers.
  // `used_at` is null once `closeSnapshot` has dropped the triggers.
  const isUsable = and(eq(snapshots.id, id), isNotNull(snapshots.used_at), eq(snapshots.migrations, migrationCount));
  const renewed = await db.update(snapshots).set({ used_at: timestamp() }).where(isUsable).returning();
  if (renewed.length > 0) return;
  throw new Problem(
    "expired",
    `This export cannot continue, for one of these reasons: drafts were erased, the export was idle for ${IDLE_TIMEOUT_MINUTES} minutes, ${MAX_OPEN_SNAPSHOTS} newer exports began, or Whetstone was updated. Start it again.`,
  );
}

/** Drops a snapshot's triggers and shadow tables, and deletes its copies of Durable Object state. Idempotent. */
export async function closeSnapshot(services: Services, id: string): Promise<void> {
  const { db, env } = services;
  const { results } = await env.DB.prepare("select type, name from sqlite_master where instr(name, ?) = 1")
    .bind(`${id}:`)
    .all<{ type: string; name: string }>();
  const needsCompaction = results.length > 0 && (await needsCompactionAfterRetention(services, id));
  await env.DB.batch([
    ...results.map(({ type, name }) => env.DB.prepare(`drop ${type} if exists "${name}"`)),
    toD1Statement(env.DB, db.update(snapshots).set({ used_at: null }).where(eq(snapshots.id, id))),
  ]);

  const isForSnapshot = eq(snapshotObjects.snapshot_id, id);
  const objectsWithCopy = await db.select().from(snapshotObjects).where(isForSnapshot).limit(MAX_OBJECTS_PER_CLOSE);
  const objectIds = objectsWithCopy.map(({ object_id }) => object_id);
  await Promise.all(
    objectIds.map((objectId) =>
      (env.JOBS.get(env.JOBS.idFromString(objectId)) as unknown as ObjectStateApi).releaseSnapshot(id),
    ),
  );
  await db.batch([
    db.delete(snapshotObjects).where(and(isForSnapshot, isAmong(snapshotObjects.object_id, objectIds))),
    db
      .delete(snapshots)
      .where(and(eq(snapshots.id, id), notExists(db.select().from(snapshotObjects).where(isForSnapshot)))),
  ]);
  if (needsCompaction)
    await compactLocalDatabaseFiles(services).catch((error) =>
      logError("The data files could not be compacted after an export", error),
    );
}

/**
 * True in local mode if a retention job ran while the snapshot was open. The shadow tables then hold copies of the
 * texts that retention deleted.
 */
async function needsCompactionAfterRetention({ env }: Services, id: string): Promise<boolean> {
  const changedRowids = `select rowid from ${shadowTable(id, "jobs")}`;
  // The unary `+` stops SQLite from looking jobs up by rowid, so that it uses an index on `kind` instead.
  const query = `select 1 from jobs where kind = 'retention' and +rowid in (${changedRowids})`;
  return Boolean(env.COMPACTOR && (await env.DB.prepare(query).first()));
}

/** Closes the snapshots that are idle or only partly closed. Of the others, keeps the `maxOpen` most recently used. */
async function closeSnapshots(services: Services, now: number, maxOpen: number): Promise<void> {
  const rows = await services.db.select().from(snapshots).orderBy(desc(snapshots.used_at));
  for (const [index, { id, used_at }] of rows.entries()) {
    const isInUse = used_at !== null && used_at >= timestamp(now - IDLE_TIMEOUT_MINUTES * MINUTE);
    if (!isInUse || index >= maxOpen) await closeSnapshot(services, id);
  }
}

/** Returns once every snapshot that is open now has been deleted completely. */
export async function closeAllSnapshots(services: Services): Promise<void> {
  const { db } = services;
  for (const { id } of await db.select().from(snapshots)) {
    while (await db.$count(snapshots, eq(snapshots.id, id))) await closeSnapshot(services, id);
  }
}

export function closeAbandonedSnapshots(services: Services, now: number): Promise<void> {
  return closeSnapshots(services, now, MAX_OPEN_SNAPSHOTS);
}

/** Tables that describe only this installation, and are not backed up. */
const INSTALLATION_TABLES = [
  "d1_migrations",
  "reservations",
  "restores",
  "sessions",
  "snapshot_objects",
  "snapshots",
  "write_probes",
];
/** SQLite's and D1's own tables, and the shadow tables of snapshots. */
const INTERNAL_TABLE = /^sqlite_|^_cf_|:/;
/** Triggers rebuild this whole table during a restore, so it is not backed up. */
const REBUILT_TABLE = "spend_totals";
/** Triggers write to this table as other rows are inserted, so it is restored last. */
const TABLE_RESTORED_LAST = "trend";

/** The tables to back up, in order. The list comes from the database, so that a new table cannot be forgotten. */
export async function backedUpTables(d1: D1Database): Promise<string[]> {
  const { results } = await d1
    .prepare("select name from sqlite_master where type = 'table' order by name = ?, name")
    .bind(TABLE_RESTORED_LAST)
    .all<{ name: string }>();
  return results
    .map(({ name }) => name)
    .filter((name) => !INTERNAL_TABLE.test(name) && name !== REBUILT_TABLE && !INSTALLATION_TABLES.includes(name));
}

/** The names of each table's columns. The tables must be among `backedUpTables`. */
export async function columnNames(d1: D1Database, tables: string[]): Promise<string[][]> {
  const responses = await d1.batch<{ name: string }>(
    tables.map((table) => d1.prepare(`pragma table_info("${table}")`)),
  );
  return responses.map(({ results }) => results.map(({ name }) => name));
}

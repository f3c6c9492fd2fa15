// D1 has no transaction that outlasts a request, and an export takes many. So a snapshot is copy-on-write: while
// it is open, triggers keep the first version of each row that changes in a shadow table. Both are made from the
// schema as it stands, and exist only during an export, so that other writes pay nothing.

import { and, desc, eq, isNotNull, notExists, sql } from "drizzle-orm";
import { logError, Problem } from "../../lib/errors.ts";
import { MINUTE, timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import type { ObjectStateApi } from "../jobs/object-state.ts";
import { isAmong, toD1Statement } from "./client.ts";
import { snapshotObjects, snapshots } from "./schema/system.ts";
import { compactFiles } from "./storage.ts";

const IDLE_MINUTES = 30;
/** Each one adds to the cost of every write. */
const MAX_OPEN = 3;
/** The sweep releases the rest. */
const MAX_RELEASES = 500;
const migrationCount = sql<number>`(select count(*) from d1_migrations)`;

const shadowOf = (id: string, table: string): string => `"${id}:${table}"`;

function shadowStatements(id: string, table: string, columns: string[]): string[] {
  const shadow = shadowOf(id, table);
  const isFirstChange = (row: string): string =>
    `WHERE NOT EXISTS (SELECT 1 FROM ${shadow} WHERE rowid = ${row}.rowid)`;
  const [names, values] = ["", "old."].map((prefix) => columns.map((column) => `${prefix}"${column}"`).join());
  const keepOld = `INSERT INTO ${shadow} (rowid, _existed, ${names}) SELECT old.rowid, 1, ${values} ${isFirstChange("old")};`;
  const hideNew = `INSERT INTO ${shadow} (rowid, _existed) SELECT new.rowid, 0 ${isFirstChange("new")};`;
  const bodies = { INSERT: hideNew, UPDATE: `${keepOld} ${hideNew}`, DELETE: keepOld };
  return [
    // Without the key, the VACUUM after retention would renumber its rows.
    `CREATE TABLE ${shadow} (_rowid INTEGER PRIMARY KEY, _existed, ${names})`,
    ...Object.entries(bodies).map(
      ([event, body]) => `CREATE TRIGGER "${id}:${table}:${event}" AFTER ${event} ON "${table}" BEGIN ${body} END`,
    ),
  ];
}

/** One batch, so every table is fixed at the same moment. `id` goes into SQL as it is. */
export async function openSnapshot(services: Services, id: string): Promise<void> {
  const { db, env } = services;
  await closeSnapshots(services, Date.now(), MAX_OPEN - 1);
  const tables = await backedUpTables(env.DB);
  const columns = await columnsOf(env.DB, tables);
  await env.DB.batch([
    toD1Statement(env.DB, db.insert(snapshots).values({ id, migrations: migrationCount, used_at: timestamp() })),
    ...tables.flatMap((table, at) => shadowStatements(id, table, columns[at] ?? [])).map((one) => env.DB.prepare(one)),
  ]);
}

/** A query for the rows that a table had at the snapshot. Without one, for the rows that it has now. */
export function selectAt(id: string | null, table: string, columns: string, where = "true"): string {
  const live = `select ${columns} from "${table}" as live where (${where})`;
  if (!id) return live;
  const shadow = shadowOf(id, table);
  return `${live} and not exists (select 1 from ${shadow} where rowid = live.rowid)
    union all select ${columns} from ${shadow} where (${where}) and _existed`;
}

/** Keeps a snapshot open for its next page. */
export async function renewSnapshot({ db }: Services, id: string): Promise<void> {
  // A migration can rebuild a table, which drops its triggers.
  const isUsable = and(eq(snapshots.id, id), isNotNull(snapshots.used_at), eq(snapshots.migrations, migrationCount));
  const renewed = await db.update(snapshots).set({ used_at: timestamp() }).where(isUsable).returning();
  if (renewed.length > 0) return;
  throw new Problem(
    "expired",
    `This export has ended: drafts were erased, it was idle for ${IDLE_MINUTES} minutes, ${MAX_OPEN} newer ones began, or Whetstone was updated. Start it again.`,
  );
}

/** Doing so twice changes nothing. */
export async function closeSnapshot(services: Services, id: string): Promise<void> {
  const { db, env } = services;
  const { results } = await env.DB.prepare("select type, name from sqlite_master where instr(name, ?) = 1")
    .bind(`${id}:`)
    .all<{ type: string; name: string }>();
  const holdsExpired = results.length > 0 && (await hasOutlastedRetention(services, id));
  await env.DB.batch([
    ...results.map(({ type, name }) => env.DB.prepare(`drop ${type} if exists "${name}"`)),
    toD1Statement(env.DB, db.update(snapshots).set({ used_at: null }).where(eq(snapshots.id, id))),
  ]);

  const isHolder = eq(snapshotObjects.snapshot_id, id);
  const holders = await db.select().from(snapshotObjects).where(isHolder).limit(MAX_RELEASES);
  const ids = holders.map(({ object_id }) => object_id);
  await Promise.all(
    ids.map((one) => (env.JOBS.get(env.JOBS.idFromString(one)) as unknown as ObjectStateApi).release(id)),
  );
  await db.batch([
    db.delete(snapshotObjects).where(and(isHolder, isAmong(snapshotObjects.object_id, ids))),
    db.delete(snapshots).where(and(eq(snapshots.id, id), notExists(db.select().from(snapshotObjects).where(isHolder)))),
  ]);
  if (holdsExpired)
    await compactFiles(services).catch((error) => logError("An export's copies stay in the files", error));
}

/** Then it holds copies of what expired, which that job's own compaction had to keep. */
async function hasOutlastedRetention({ env }: Services, id: string): Promise<boolean> {
  const changed = `select rowid from ${shadowOf(id, "jobs")}`;
  const query = `select 1 from jobs where kind = 'retention' and +rowid in (${changed})`;
  return Boolean(env.COMPACTOR && (await env.DB.prepare(query).first()));
}

/** Closes those that are idle or half closed, and all but the `keep` that were used last. */
async function closeSnapshots(services: Services, now: number, keep: number): Promise<void> {
  const all = await services.db.select().from(snapshots).orderBy(desc(snapshots.used_at));
  for (const [at, { id, used_at }] of all.entries()) {
    const isInUse = used_at !== null && used_at >= timestamp(now - IDLE_MINUTES * MINUTE);
    if (!isInUse || at >= keep) await closeSnapshot(services, id);
  }
}

/** Returns once nothing is left of those that are open now. */
export async function closeAllSnapshots(services: Services): Promise<void> {
  const { db } = services;
  for (const { id } of await db.select().from(snapshots)) {
    while (await db.$count(snapshots, eq(snapshots.id, id))) await closeSnapshot(services, id);
  }
}

export function closeAbandonedSnapshots(services: Services, now: number): Promise<void> {
  return closeSnapshots(services, now, MAX_OPEN);
}

/** These say something only about the installation that they are in. */
const LOCAL_TABLES = [
  "d1_migrations",
  "reservations",
  "restores",
  "sessions",
  "snapshot_objects",
  "snapshots",
  "write_probes",
];
/** Those of SQLite and D1, and a snapshot's shadow tables. */
const INTERNAL_TABLE = /^sqlite_|^_cf_|:/;
/** Triggers write to it as other rows go in, so it is put back last. */
const DERIVED_TABLE = "trend";

/** The tables of a backup, in its order. They are read from the database, so that a new one cannot be forgotten. */
export async function backedUpTables(d1: D1Database): Promise<string[]> {
  const { results } = await d1
    .prepare("select name from sqlite_master where type = 'table' order by name = ?, name")
    .bind(DERIVED_TABLE)
    .all<{ name: string }>();
  return results.map(({ name }) => name).filter((name) => !INTERNAL_TABLE.test(name) && !LOCAL_TABLES.includes(name));
}

/** The names of each table's columns. The tables must be among `backedUpTables`. */
export async function columnsOf(d1: D1Database, tables: string[]): Promise<string[][]> {
  const answers = await d1.batch<{ name: string }>(tables.map((table) => d1.prepare(`pragma table_info("${table}")`)));
  return answers.map(({ results }) => results.map(({ name }) => name));
}

// Exports a backup one page at a time: first the contents of the Durable Objects, then the D1 tables. All pages read
// from one snapshot, so the backup is consistent even if the data changes during the export.

import { Problem } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import type { Page } from "../../platform/db/page.ts";
import {
  backedUpTables,
  closeSnapshot,
  columnNames,
  openSnapshot,
  renewSnapshot,
  selectAtSnapshot,
} from "../../platform/db/snapshot.ts";
import { fullStorageProblem } from "../../platform/db/storage.ts";
import { durableObjectByName } from "../../platform/jobs/jobs.ts";
import type { ObjectStateApi } from "../../platform/jobs/object-state.ts";
import { BACKUP_FORMAT, type BackupRecord } from "./record.ts";

const PAGE_BYTES = 2_000_000;
const DEFAULT_PAGE_ROWS = 2000;
const OBJECTS_PER_PAGE = 50;
const CURSOR_PATTERN = /^(backup_[0-9a-f]{24})?\/(object|table|end)\/(\d{1,15})\/(.*)$/s;

/** Where a page starts. */
interface ExportCursor {
  /** The snapshot's id. Null if storage was too full to open a snapshot. */
  snapshot: string | null;
  stage: "object" | "table" | "end";
  /** The name of the Durable Object or table to read. */
  name: string;
  /** The position in that object or table after which the page starts. For a table, this is a rowid. */
  after: number;
}

/** One page of a backup, before its cursor is serialised. */
interface RawPage {
  items: BackupRecord[];
  next: ExportCursor | null;
}

/**
 * Returns one page of a backup. Every page shows the data as it was when the first page was requested. A request for
 * any page except the first can safely be repeated.
 */
export async function exportPage(
  services: Services,
  { cursor, limit = DEFAULT_PAGE_ROWS }: { cursor?: string; limit?: number },
): Promise<Page<BackupRecord>> {
  const { items, next } = await (cursor ? continueExport(services, parseCursor(cursor), limit) : beginExport(services));
  return { items, next_cursor: next && `${next.snapshot ?? ""}/${next.stage}/${next.after}/${next.name}` };
}

function invalidCursorError(): Problem {
  return new Problem("invalid_input", "cursor: must be the next_cursor of the previous page");
}

function parseCursor(cursor: string): ExportCursor {
  const [, snapshot = null, stage, after, name = ""] = CURSOR_PATTERN.exec(cursor) ?? [];
  if (!stage) throw invalidCursorError();
  return { snapshot, stage: stage as ExportCursor["stage"], name, after: Number(after) };
}

async function beginExport(services: Services): Promise<RawPage> {
  const id = randomId("backup");
  const begin = { type: "begin", format: BACKUP_FORMAT, id, created_at: timestamp() } as const;
  const start = { stage: "object", name: "", after: 0 } as const;
  try {
    await openSnapshot(services, id);
    return { items: [begin], next: { ...start, snapshot: id } };
  } catch (error) {
    // A full database must still be exportable. It accepts no new data, so it needs no snapshot.
    if (!(await fullStorageProblem(services.env, error))) throw error;
    return { items: [{ ...begin, snapshot: false }], next: { ...start, snapshot: null } };
  }
}

async function continueExport(services: Services, cursor: ExportCursor, limit: number): Promise<RawPage> {
  if (cursor.stage === "end") {
    if (cursor.snapshot) await closeSnapshot(services, cursor.snapshot);
    return { items: [{ type: "end" }], next: null };
  }
  const { snapshot } = cursor;
  if (snapshot) await renewSnapshot(services, snapshot);
  return readRawPage(services, cursor, limit).catch(async (error: unknown) => {
    // An erasure may have closed the snapshot while this page was read. If so, renewing it throws a clearer error.
    if (snapshot) await renewSnapshot(services, snapshot);
    throw error;
  });
}

async function readRawPage(services: Services, cursor: ExportCursor, limit: number): Promise<RawPage> {
  const tables = await backedUpTables(services.env.DB);
  if (cursor.stage === "object") return readObjectPage(services, cursor, tables[0] ?? "");
  if (!tables.includes(cursor.name)) throw invalidCursorError();
  return readTablePage(services.env.DB, cursor, limit, tables[tables.indexOf(cursor.name) + 1]);
}

async function readObjectPage({ env }: Services, cursor: ExportCursor, firstTable: string): Promise<RawPage> {
  const { snapshot, name: startName, after } = cursor;
  // Export the Durable Object of every skill, which may hold a champion, and of every job that can still continue: one
  // that is not done, or that a person can resume (it has a `waiting_key`). A job runs in its skill's object. It has an
  // object of its own instead if it has no skill or its `is_alone` flag is set.
  const skillObjects = selectAtSnapshot(snapshot, "skills", "'skill:' || name as name");
  const jobObjectName = "iif(skill is null or is_alone, 'job:' || id, 'skill:' || skill)";
  const jobObjects = selectAtSnapshot(snapshot, "jobs", jobObjectName, "status != 'done' or waiting_key is not null");
  const { results } = await env.DB.prepare(
    `select name from (${skillObjects} union all ${jobObjects}) where name >= ? group by name order by name limit ${OBJECTS_PER_PAGE + 1}`,
  )
    .bind(startName)
    .all<{ name: string }>();
  const items: BackupRecord[] = [];
  let pageBytes = 0;
  for (const [index, { name }] of results.entries()) {
    if (index === OBJECTS_PER_PAGE || pageBytes > PAGE_BYTES) return { items, next: { ...cursor, name, after: 0 } };
    const object = durableObjectByName<ObjectStateApi>(env, name);
    const { entries, next } = await object.dump(snapshot ?? "", name === startName ? after : 0);
    for (const entry of entries) items.push({ type: "object", object: name, entry });
    if (next !== null) return { items, next: { ...cursor, name, after: next } };
    pageBytes += JSON.stringify(entries).length;
  }
  return { items, next: { snapshot, stage: "table", name: firstTable, after: 0 } };
}

async function readTablePage(
  d1: D1Database,
  cursor: ExportCursor,
  limit: number,
  nextTable: string | undefined,
): Promise<RawPage> {
  const { snapshot, name: table, after } = cursor;
  const columns = (await columnNames(d1, [table])).flat().map((column) => `"${column}"`);
  // A full page of the largest rows would not fit in memory, so first find the last row that starts within the
  // page's first `PAGE_BYTES` bytes. SQLite knows each value's size without reading the value.
  const rowSizeSql = columns.map((column) => `coalesce(octet_length(${column}), 0)`).join(" + ");
  const sizesQuery = selectAtSnapshot(snapshot, table, `rowid as _position, ${rowSizeSql} as size`, "rowid > ?1");
  const lastRowid = await d1
    .prepare(`select max(_position) as last from (
        select _position, sum(size) over (order by _position) - size as bytes_before from (${sizesQuery} order by 1 limit ${limit})
      ) where bytes_before < ${PAGE_BYTES}`)
    .bind(after)
    .first<number | null>("last");

  const items: BackupRecord[] = after === 0 ? [{ type: "table", table }] : [];
  if (lastRowid === null)
    return { items, next: { snapshot, stage: nextTable ? "table" : "end", name: nextTable ?? "", after: 0 } };
  const { results } = await d1
    .prepare(
      `${selectAtSnapshot(snapshot, table, `rowid as _position, ${columns}`, "rowid > ?1 and rowid <= ?2")} order by 1`,
    )
    .bind(after, lastRowid)
    .all<Record<string, string | number | null>>();
  for (const { _position, ...row } of results) items.push({ type: "row", table, row });
  return { items, next: { ...cursor, after: lastRowid } };
}

import type { Page } from "../../db/page.ts";
import { Problem } from "../../problem.ts";
import type { ObjectStateApi } from "../../runner/object-state.ts";
import type { Services } from "../../services.ts";
import { randomId } from "../../text/hash.ts";
import { timestamp } from "../../time.ts";
import { BACKUP_FORMAT, type BackupRecord } from "./record.ts";
import { backedUpTables, columnsOf } from "./tables.ts";

const PAGE_BYTES = 2_000_000;
const PAGE_ROWS = 2000;
const OBJECTS_A_PAGE = 50;

/** Where a page starts: in an object or a table, after a position in it. */
type Place = [stage: "object" | "table", name: string, after: number];

interface Stretch {
  items: BackupRecord[];
  next: Place | null;
}

/**
 * A page of everything that is stored. The objects come first, so that a running job's journal is never ahead of
 * the rows that its steps wrote.
 */
export async function exportPage(services: Services, cursor: string | undefined): Promise<Page<BackupRecord>> {
  const [, ...place] = /^(object|table)\/(\d+)\/(.*)$/s.exec(cursor ?? "") ?? [];
  const { items, next } = cursor ? await stretchAt(services, place) : opening();
  if (!next) return { items: [...items, { type: "end" }], next_cursor: null };
  return { items, next_cursor: `${next[0]}/${next[2]}/${next[1]}` };
}

function opening(): Stretch {
  const begin = { type: "begin", format: BACKUP_FORMAT, id: randomId("backup"), created_at: timestamp() } as const;
  return { items: [begin], next: ["object", "", 0] };
}

async function stretchAt(services: Services, [stage, after, name = ""]: string[]): Promise<Stretch> {
  const tables = await backedUpTables(services.env.DB);
  if (stage === "object") return objectPage(services, name, Number(after), tables[0] ?? "");
  if (stage === "table" && tables.includes(name)) return tablePage(services.env.DB, name, Number(after), tables);
  throw new Problem(422, "cursor: must be the next_cursor of the page before");
}

async function objectPage({ env }: Services, from: string, after: number, firstTable: string): Promise<Stretch> {
  // A skill's object may hold a champion. Any other holds something only while its job can go on.
  const { results } = await env.DB.prepare(`select name from (
      select 'skill:' || name as name from skills
      union select iif(skill is null or is_alone, 'job:' || id, 'skill:' || skill) from jobs where status != 'done' or waiting_key is not null
    ) where name >= ? order by name limit ${OBJECTS_A_PAGE + 1}`)
    .bind(from)
    .all<{ name: string }>();
  const items: BackupRecord[] = [];
  let length = 0;
  for (const [at, { name: object }] of results.entries()) {
    if (at === OBJECTS_A_PAGE || length > PAGE_BYTES) return { items, next: ["object", object, 0] };
    const { entries, next } = await (env.JOBS.getByName(object) as unknown as ObjectStateApi).dump(
      object === from ? after : 0,
    );
    for (const entry of entries) items.push({ type: "object", object, entry });
    if (next !== null) return { items, next: ["object", object, next] };
    length += JSON.stringify(entries).length;
  }
  return { items, next: ["table", firstTable, 0] };
}

async function tablePage(d1: D1Database, table: string, after: number, tables: string[]): Promise<Stretch> {
  // Sizes first, which SQLite knows without reading the texts: a page of the largest rows would not fit in memory.
  const size = (await columnsOf(d1, table)).map((column) => `coalesce(octet_length("${column}"), 0)`).join(" + ");
  const { results } = await d1
    .prepare(`select rowid as _position, * from "${table}" where rowid > ?1 and rowid <= (
      select max(position) from (
        select position, sum(size) over (order by position) - size as before
        from (select rowid as position, ${size} as size from "${table}" where rowid > ?1 order by rowid limit ${PAGE_ROWS})
      ) where before < ${PAGE_BYTES}) order by rowid`)
    .bind(after)
    .all<Record<string, string | number | null> & { _position: number }>();

  const items: BackupRecord[] = after === 0 ? [{ type: "table", table }] : [];
  for (const { _position, ...row } of results) items.push({ type: "row", table, row });
  const last = results.at(-1)?._position;
  if (last !== undefined) return { items, next: ["table", table, last] };
  const next = tables[tables.indexOf(table) + 1];
  return { items, next: next ? ["table", next, 0] : null };
}

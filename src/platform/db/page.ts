// Pagination of the API's lists.

import { and, type Column, desc, eq, lt, max, type SQL, sql, type Table } from "drizzle-orm";
import type { SelectResultFields } from "drizzle-orm/query-builders/select.types";
import type { SelectedFields, SQLiteTable } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import type { Db } from "./client.ts";

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: z.coerce.number("must be the next_cursor of the previous page").int().optional(),
});
export type PageQuery = z.infer<typeof pageQuery>;

/** The query parameters for a list that is loaded into memory in full. Without a limit, all items are returned. */
export const optionalLimitPageQuery = pageQuery.extend({ limit: pageQuery.shape.limit.unwrap().optional() });

/** Offset pagination of a list in memory. */
export function pageOf<Item>(items: Item[], { limit, cursor = 0 }: z.infer<typeof optionalLimitPageQuery>): Page<Item> {
  const start = Math.max(cursor, 0);
  const end = start + (limit ?? items.length);
  return { items: items.slice(start, end), next_cursor: end < items.length ? String(end) : null };
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

/** A row's position in insertion order. The rowid is the implicit last column of every SQLite index. */
export function rowidOf(table: Table): SQL<number> {
  return sql<number>`${table}.rowid`;
}

/** The rowid of a table's newest row, or 0 if the table is empty. */
export async function maxRowid(db: Db, table: SQLiteTable): Promise<number> {
  const [row] = await db.select({ last: max(rowidOf(table)).mapWith(Number) }).from(table);
  return row?.last ?? 0;
}

/** An equality filter, or no filter if the caller gave no value. */
export function filterBy(column: Column, value: string | null | undefined): SQL | undefined {
  return value ? eq(column, value) : undefined;
}

interface ListQuery<Columns> {
  from: SQLiteTable;
  leftJoin?: [table: SQLiteTable, on: SQL | undefined];
  columns: Columns;
  /** If an index has exactly the filtered columns, SQLite needs no sort and reads only one page of rows. */
  where?: (SQL | undefined)[];
  /** The sort key, which the cursor holds. Defaults to insertion order. */
  sortKey?: SQL<number>;
}

/** Keyset pagination, newest first. */
export async function readPage<Columns extends SelectedFields>(
  db: Db,
  { limit, cursor }: PageQuery,
  { from, leftJoin, columns, where = [], sortKey = rowidOf(from) }: ListQuery<Columns>,
): Promise<Page<SelectResultFields<Columns>>> {
  const select = db
    .select({ ...(columns as SelectedFields), position: sortKey.as("position") })
    .from(from)
    .$dynamic();
  // Fetch one extra row, to find out whether another page follows.
  const rows = await (leftJoin ? select.leftJoin(...leftJoin) : select)
    .where(and(...where, cursor === undefined ? undefined : lt(sortKey, cursor)))
    .orderBy(desc(sortKey))
    .limit(limit + 1);
  const pageRows = rows.slice(0, limit);
  return {
    items: pageRows.map(({ position: _, ...item }) => item as SelectResultFields<Columns>),
    next_cursor: rows.length > limit ? String(pageRows.at(-1)?.position) : null,
  };
}

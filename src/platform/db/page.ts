import { and, type Column, desc, eq, lt, max, type SQL, sql, type Table } from "drizzle-orm";
import type { SelectResultFields } from "drizzle-orm/query-builders/select.types";
import type { SelectedFields, SQLiteTable } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import type { Db } from "./client.ts";

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: z.coerce.number("must be the next_cursor of the page before").int().optional(),
});
export type PageQuery = z.infer<typeof pageQuery>;

/** For a list that is read whole. It gives everything unless the caller sets a limit. */
export const optionalPageQuery = pageQuery.extend({ limit: pageQuery.shape.limit.unwrap().optional() });

export function pageOf<Item>(items: Item[], { limit, cursor = 0 }: z.infer<typeof optionalPageQuery>): Page<Item> {
  const start = Math.max(cursor, 0);
  const end = start + (limit ?? items.length);
  return { items: items.slice(start, end), next_cursor: end < items.length ? String(end) : null };
}

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

/** A row's place in the order of insertion. Every index ends in it. */
export function rowidOf(table: Table): SQL<number> {
  return sql<number>`${table}.rowid`;
}

/** The position of a table's newest row, or 0 if it is empty. */
export async function maxRowid(db: Db, table: SQLiteTable): Promise<number> {
  const [row] = await db.select({ last: max(rowidOf(table)).mapWith(Number) }).from(table);
  return row?.last ?? 0;
}

/** A list's filter, which lets everything through if the caller left it out. */
export function filterBy(column: Column, value: string | null | undefined): SQL | undefined {
  return value ? eq(column, value) : undefined;
}

interface Listing<Columns> {
  from: SQLiteTable;
  leftJoin?: [table: SQLiteTable, on: SQL | undefined];
  columns: Columns;
  /** An index on exactly the columns that these fix gives the rows in order, so that only the page is read. */
  where?: (SQL | undefined)[];
  /** What the list is sorted by and its cursor holds. By default, the order of insertion. */
  position?: SQL<number>;
}

/** Newest first. */
export async function readPage<Columns extends SelectedFields>(
  db: Db,
  { limit, cursor }: PageQuery,
  { from, leftJoin, columns, where = [], position = rowidOf(from) }: Listing<Columns>,
): Promise<Page<SelectResultFields<Columns>>> {
  const select = db
    .select({ ...(columns as SelectedFields), position: position.as("position") })
    .from(from)
    .$dynamic();
  // The extra row shows that another page follows.
  const rows = await (leftJoin ? select.leftJoin(...leftJoin) : select)
    .where(and(...where, cursor === undefined ? undefined : lt(position, cursor)))
    .orderBy(desc(position))
    .limit(limit + 1);
  const shown = rows.slice(0, limit);
  return {
    items: shown.map(({ position: _, ...item }) => item as SelectResultFields<Columns>),
    next_cursor: rows.length > limit ? String(shown.at(-1)?.position) : null,
  };
}

import { lt, type SQL, sql, type Table } from "drizzle-orm";
import { z } from "zod";

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: z.coerce.number("must be the next_cursor of the page before").int().optional(),
});
export type PageQuery = z.infer<typeof pageQuery>;

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

/** A row's place in the order of insertion. Select it as `position`, and sort by it descending. */
export function positionIn(table: Table): SQL<number> {
  return sql<number>`${table}.rowid`;
}

export function pastCursor(position: SQL<number>, query: PageQuery): SQL | undefined {
  return query.cursor === undefined ? undefined : lt(position, query.cursor);
}

/** Makes a page from up to `limit + 1` rows: the extra one shows that another page follows. */
export function pageOf<Row extends { position: number }>(rows: Row[], query: PageQuery): Page<Omit<Row, "position">> {
  const shown = rows.slice(0, query.limit);
  return {
    items: shown.map(({ position: _, ...item }) => item),
    next_cursor: rows.length > shown.length ? String(shown.at(-1)?.position) : null,
  };
}

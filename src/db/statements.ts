import { getTableColumns, getTableName, type Table } from "drizzle-orm";
import type { Write } from "./client.ts";

/**
 * Makes inserts from SQL that is written once. On a hot path, drizzle's building it for each row costs as much as
 * D1's storing it. A column that the row leaves out is null, whatever its default.
 */
export function inserterFor<T extends Table>(
  table: T,
): (d1: D1Database, row: T["$inferInsert"]) => D1PreparedStatement {
  const columns = Object.entries(getTableColumns(table));
  const names = columns.map(([, { name }]) => `"${name}"`);
  const query = `insert into "${getTableName(table)}" (${names}) values (${names.map(() => "?")})`;
  return (d1, row: Record<string, unknown>) =>
    d1
      .prepare(query)
      .bind(...columns.map(([key, column]) => (row[key] == null ? null : column.mapToDriverValue(row[key]))));
}

/** Lets a drizzle write share a batch with such inserts. */
export function statementOf(d1: D1Database, write: Write): D1PreparedStatement {
  const { sql, params } = (write as unknown as { toSQL(): { sql: string; params: unknown[] } }).toSQL();
  return d1.prepare(sql).bind(...params);
}

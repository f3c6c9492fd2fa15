import { getTableColumns, getTableName, type Table } from "drizzle-orm";
import type { Write } from "./client.ts";

/**
 * Makes plain inserts for a hot path, where drizzle's building the SQL for each row costs as much as D1's storing it.
 */
export function inserterFor<T extends Table>(
  table: T,
): (d1: D1Database, row: T["$inferInsert"]) => D1PreparedStatement {
  const columns = Object.entries(getTableColumns(table));
  return (d1, row: Record<string, unknown>) => {
    const given = columns.filter(([key]) => row[key] != null);
    const names = given.map(([, { name }]) => `"${name}"`);
    return d1
      .prepare(`insert into "${getTableName(table)}" (${names}) values (?${",?".repeat(given.length - 1)})`)
      .bind(...given.map(([key, column]) => column.mapToDriverValue(row[key])));
  };
}

/** Lets a drizzle write share a batch with such inserts. */
export function statementOf(d1: D1Database, write: Write): D1PreparedStatement {
  const { sql, params } = (write as unknown as { toSQL(): { sql: string; params: unknown[] } }).toSQL();
  return d1.prepare(sql).bind(...params);
}

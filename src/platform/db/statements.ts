import { getTableColumns, getTableName, type Table } from "drizzle-orm";
import type { Write } from "./client.ts";

const MAX_PARAMETERS = 100;

/**
 * Makes plain inserts for a hot path, where drizzle's building the SQL for each row costs as much as D1's storing it.
 * Rows share a statement as far as D1 allows, since each statement has a cost of its own.
 */
export function inserterFor<T extends Table>(
  table: T,
): (d1: D1Database, rows: T["$inferInsert"][]) => D1PreparedStatement[] {
  const columns = Object.entries(getTableColumns(table));
  return (d1, rows: Record<string, unknown>[]) => {
    const given = columns.filter(([key]) => rows.some((row) => row[key] != null));
    const head = `insert into "${getTableName(table)}" (${given.map(([, { name }]) => `"${name}"`)}) values `;
    const places = `(${given.map(() => "?")})`;
    const valuesOf = (row: Record<string, unknown>): unknown[] =>
      given.map(([key, column]) => {
        const value = row[key] ?? column.default;
        return value == null ? null : column.mapToDriverValue(value);
      });
    const most = Math.floor(MAX_PARAMETERS / given.length);
    const statements: D1PreparedStatement[] = [];
    for (let from = 0; from < rows.length; from += most) {
      const part = rows.slice(from, from + most);
      statements.push(d1.prepare(head + part.map(() => places)).bind(...part.flatMap(valuesOf)));
    }
    return statements;
  };
}

/** Lets a drizzle write share a batch with such inserts. */
export function statementOf(d1: D1Database, write: Write): D1PreparedStatement {
  const { sql, params } = (write as unknown as { toSQL(): { sql: string; params: unknown[] } }).toSQL();
  return d1.prepare(sql).bind(...params);
}

// Helpers for querying D1 through Drizzle: transactions, retries, bulk inserts and workarounds for D1's limits.

import { type Column, getTableColumns, getTableName, type SQL, sql, type Table } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import pRetry from "p-retry";
import { redactedRootCause } from "../../lib/errors.ts";

export type Db = DrizzleD1Database;

/** A statement that has not run yet. It is a thenable, so returning it from an async function would run it. */
export type Write = BatchItem<"sqlite">;

/** Reports each query to `addQueries`. A batch counts as one query, as it does for D1's per-invocation limit. */
export function withQueryCounter(d1: D1Database, addQueries: (count: number) => void): Db {
  const countingD1: Pick<D1Database, "prepare" | "batch"> = {
    prepare(query) {
      addQueries(1);
      return d1.prepare(query);
    },
    batch(statements) {
      // prepare() has already counted each statement, so subtract all but one.
      addQueries(1 - statements.length);
      return d1.batch(statements);
    },
  };
  return drizzle(countingD1 as D1Database);
}

/** Runs the writes as one transaction. */
export async function commit(db: Db, writes: Write[]): Promise<void> {
  const [first, ...rest] = writes;
  if (first) await db.batch([first, ...rest]);
}

/** Awaits a D1 batch. Returns false if the batch was rolled back because it violated a unique constraint. */
export async function succeedsUnlessDuplicate(batch: Promise<unknown>): Promise<boolean> {
  try {
    await batch;
    return true;
  } catch (error) {
    if (error instanceof Error && error.message.includes("UNIQUE constraint failed")) return false;
    throw error;
  }
}

export function commitUnlessDuplicate(db: Db, writes: Write[]): Promise<boolean> {
  return succeedsUnlessDuplicate(commit(db, writes));
}

/** The errors that D1's documentation says to retry. An overload or a timeout is not among them. */
const TRANSIENT_ERROR = /Network connection lost|caused object to be reset|code was updated|transient issue/i;

/**
 * Retries a write after a transient error. The write must be idempotent, since the failed attempt may have committed.
 */
export function retryTransient<Result>(write: () => Promise<Result>): Promise<Result> {
  return pRetry(write, {
    retries: 4,
    minTimeout: 50,
    randomize: true,
    shouldRetry: ({ error }) => TRANSIENT_ERROR.test(redactedRootCause(error)),
  });
}

/** `column IN (values)` with one bound parameter, since D1 allows only 100 parameters in a statement. */
export function isAmong(column: Column | SQL, values: readonly (string | number)[]): SQL {
  return sql`${column} in (select value from json_each(${JSON.stringify(values)}))`;
}

/** Keeps SQLite from using an index on this column (by adding a unary plus), so that it picks a more selective one. */
export function unindexed<Value = unknown>(column: Column | SQL): SQL<Value> {
  return sql`+${column}`;
}

const MAX_PARAMETERS = 100;

/**
 * Builds INSERT statements without Drizzle's query builder, which takes as long to generate a row's SQL as D1 takes to
 * write the row. Each statement holds as many rows as D1's parameter limit allows, since every statement has a fixed
 * overhead.
 */
export function createBulkInserter<T extends Table>(
  table: T,
): (d1: D1Database, rows: T["$inferInsert"][]) => D1PreparedStatement[] {
  const columns = Object.entries(getTableColumns(table));
  return (d1, rows: Record<string, unknown>[]) => {
    const usedColumns = columns.filter(([key]) => rows.some((row) => row[key] != null));
    const prefix = `insert into "${getTableName(table)}" (${usedColumns.map(([, { name }]) => `"${name}"`)}) values `;
    const placeholders = `(${usedColumns.map(() => "?")})`;
    const valuesOf = (row: Record<string, unknown>): unknown[] =>
      usedColumns.map(([key, column]) => {
        const value = row[key] ?? column.default;
        return value == null ? null : column.mapToDriverValue(value);
      });
    const rowsPerStatement = Math.floor(MAX_PARAMETERS / usedColumns.length);
    const statements: D1PreparedStatement[] = [];
    for (let start = 0; start < rows.length; start += rowsPerStatement) {
      const chunk = rows.slice(start, start + rowsPerStatement);
      statements.push(d1.prepare(prefix + chunk.map(() => placeholders)).bind(...chunk.flatMap(valuesOf)));
    }
    return statements;
  };
}

/** Converts a Drizzle write, so that it can share a batch with raw D1 statements. */
export function toD1Statement(d1: D1Database, write: Write): D1PreparedStatement {
  const { sql, params } = (write as unknown as { toSQL(): { sql: string; params: unknown[] } }).toSQL();
  return d1.prepare(sql).bind(...params);
}

import { type Column, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";
import pRetry from "p-retry";
import { rootCause } from "../../lib/errors.ts";

export type Db = DrizzleD1Database;

/** A statement that has not run yet. Never return one from an async function: awaiting it runs it. */
export type Write = BatchItem<"sqlite">;

/** Tells `count` of the queries that go through it, as D1's limit counts them: a whole batch is one. */
export function countingQueries(d1: D1Database, count: (queries: number) => void): Db {
  const counted: Pick<D1Database, "prepare" | "batch"> = {
    prepare(query) {
      count(1);
      return d1.prepare(query);
    },
    batch(statements) {
      count(1 - statements.length);
      return d1.batch(statements);
    },
  };
  return drizzle(counted as D1Database);
}

/** Runs the writes as one transaction. */
export async function commit(db: Db, writes: Write[]): Promise<void> {
  const [first, ...rest] = writes;
  if (first) await db.batch([first, ...rest]);
}

/** Whether a batch went in. It is false, with nothing written, where a unique key was already taken. */
export async function unlessTaken(batch: Promise<unknown>): Promise<boolean> {
  try {
    await batch;
    return true;
  } catch (error) {
    if (error instanceof Error && error.message.includes("UNIQUE constraint failed")) return false;
    throw error;
  }
}

export function commitUnlessTaken(db: Db, writes: Write[]): Promise<boolean> {
  return unlessTaken(commit(db, writes));
}

/** The errors that D1's documentation says to retry. An overload or a timeout is not among them. */
const TRANSIENT = /Network connection lost|caused object to be reset|code was updated|transient issue/i;

/** Runs a write again after a transient error. It must be idempotent, since the failed try may have gone in. */
export function retryTransient<Result>(write: () => Promise<Result>): Promise<Result> {
  return pRetry(write, {
    retries: 4,
    minTimeout: 50,
    randomize: true,
    shouldRetry: ({ error }) => TRANSIENT.test(rootCause(error)),
  });
}

/** `column IN (values)` with one bound parameter, since D1 allows only 100. */
export function isAmong(column: Column | SQL, values: readonly (string | number)[]): SQL {
  return sql`${column} in (select value from json_each(${JSON.stringify(values)}))`;
}

/** The same value, for which SQLite takes no index. It keeps a query on another, shorter one. */
export function unindexed<Value = unknown>(column: Column | SQL): SQL<Value> {
  return sql`+${column}`;
}

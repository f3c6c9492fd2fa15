// Opens local mode's D1 database as a plain SQLite file. This lets the server prepare the database before workerd
// starts, and so before any request or Durable Object alarm can use it.

import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import type { Database, Statement } from "./control.ts";

/** The Worker's name, also used as the D1 database's id. Paths in a data folder depend on it, so it cannot change. */
export const WORKER_NAME = "whetstone";
/** Where Miniflare stores the D1 database whose id is `WORKER_NAME`. The file's name is a hash of that id. */
const DATABASE_FILE =
  "d1/miniflare-D1DatabaseObject/dda7eb66def6888837062d14a9c0061988eee418fcfb930f42a4e13b6b8e3aff.sqlite";

/** Runs `work` on a data folder's database, which is created if it is missing. workerd must not be running. */
export async function withDatabaseFile(folder: string, work: (db: Database) => Promise<unknown>): Promise<void> {
  const path = join(folder, DATABASE_FILE);
  mkdirSync(dirname(path), { recursive: true });
  const file = new DatabaseSync(path);
  try {
    await work(async <Row>(...statements: Statement[]) => {
      file.exec("begin");
      const results = statements.map(({ sql, params = [] }) => file.prepare(sql).all(...(params as SQLInputValue[])));
      file.exec("commit");
      return results.at(-1) as Row[];
    });
  } finally {
    // Closing also rolls back a transaction that failed.
    file.close();
  }
}

export const SQLITE_BUSY = 5;

/** Whether another process has locked the database. The low byte of an extended result code is its primary code. */
export function isSqliteBusy(error: unknown): boolean {
  return ((error as { errcode?: number }).errcode ?? 0) % 256 === SQLITE_BUSY;
}

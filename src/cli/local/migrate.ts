import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Miniflare } from "miniflare";
import { normalizeNewlines } from "../../lib/text/strings.ts";

export type Database = Awaited<ReturnType<Miniflare["getD1Database"]>>;

export interface Migration {
  name: string;
  sql: string;
}

/** The table that wrangler uses. */
export const CREATE_MIGRATIONS_TABLE = `create table if not exists d1_migrations (
  id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`;

/**
 * The migrations still to apply, in order. Line endings are normalised, because D1 misparses triggers that contain
 * CRLF.
 */
export function pendingMigrations(folder: string, applied: string[]): Migration[] {
  const names = readdirSync(folder).filter((name) => name.endsWith(".sql"));
  const unknown = applied.find((name) => !names.includes(name));
  if (unknown)
    throw new Error(`This data is from a newer release (it has the migration ${unknown}). Update Whetstone.`);
  return names
    .filter((name) => !applied.includes(name))
    .sort()
    .map((name) => ({ name, sql: normalizeNewlines(readFileSync(join(folder, name), "utf8")) }));
}

/** Applies and records each pending migration atomically. */
export async function migrate(db: Database, folder: string): Promise<void> {
  await db.prepare(CREATE_MIGRATIONS_TABLE).run();
  const applied = (await db.prepare("select name from d1_migrations").raw<string[]>()).flat();
  for (const { name, sql } of pendingMigrations(folder, applied)) {
    const statements = sql.split("--> statement-breakpoint");
    await db.batch([
      ...statements.map((statement) => db.prepare(statement)),
      db.prepare("insert into d1_migrations (name) values (?)").bind(name),
    ]);
  }
}

// Applies the SQL migrations to local mode's database, as `wrangler d1 migrations apply` does for a deployment.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { normalizeNewlines } from "../../lib/text/strings.ts";
import type { Database } from "./control.ts";

export interface Migration {
  name: string;
  sql: string;
}

/** Creates the table of applied migrations, which is the same table that wrangler uses. */
export const CREATE_MIGRATIONS_TABLE = `create table if not exists d1_migrations (
  id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`;

/**
 * The migrations still to apply, in order. Line endings are normalised, because D1 misparses triggers that contain
 * CRLF.
 */
export function pendingMigrations(migrationsFolder: string, applied: string[]): Migration[] {
  const names = readdirSync(migrationsFolder).filter((name) => name.endsWith(".sql"));
  const unknownMigration = applied.find((name) => !names.includes(name));
  if (unknownMigration)
    throw new Error(`This data is from a newer release (it has the migration ${unknownMigration}). Update Whetstone.`);
  return names
    .filter((name) => !applied.includes(name))
    .sort()
    .map((name) => ({ name, sql: normalizeNewlines(readFileSync(join(migrationsFolder, name), "utf8")) }));
}

/** Applies and records each pending migration atomically. */
export async function migrate(db: Database, migrationsFolder: string): Promise<void> {
  const rows = await db<{ name: string }>({ sql: CREATE_MIGRATIONS_TABLE }, { sql: "select name from d1_migrations" });
  const applied = rows.map(({ name }) => name);
  for (const { name, sql } of pendingMigrations(migrationsFolder, applied)) {
    const statements = sql.split("--> statement-breakpoint").map((statement) => ({ sql: statement }));
    await db(...statements, { sql: "insert into d1_migrations (name) values (?)", params: [name] });
  }
}

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Miniflare } from "miniflare";

export type Database = Awaited<ReturnType<Miniflare["getD1Database"]>>;

/** Applies each new migration whole or not at all, and records it in the table that wrangler uses. */
export async function migrate(db: Database, folder: string): Promise<void> {
  await db
    .prepare(`create table if not exists d1_migrations (
      id integer primary key autoincrement, name text unique, applied_at timestamp default current_timestamp not null)`)
    .run();
  const applied = (await db.prepare("select name from d1_migrations").raw<string[]>()).flat();
  const names = readdirSync(folder).filter((name) => name.endsWith(".sql"));
  const unknown = applied.find((name) => !names.includes(name));
  if (unknown)
    throw new Error(`This data is from a newer release (it has the migration ${unknown}). Update Whetstone.`);

  for (const name of names.filter((each) => !applied.includes(each)).sort()) {
    const statements = readFileSync(join(folder, name), "utf8").split("--> statement-breakpoint");
    await db.batch([
      ...statements.map((statement) => db.prepare(statement)),
      db.prepare("insert into d1_migrations (name) values (?)").bind(name),
    ]);
  }
}

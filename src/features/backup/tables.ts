/** These say something only about the installation that they are in. */
const LOCAL_TABLES = [
  "d1_migrations",
  "reservations",
  "restores",
  "sessions",
  "snapshot_objects",
  "snapshots",
  "write_probes",
];
/** Those of SQLite and D1, and a snapshot's shadow tables. */
const INTERNAL_TABLE = /^sqlite_|^_cf_|:/;
/** Triggers write to it as other rows go in, so it is put back last. */
const DERIVED_TABLE = "trend";

/** The tables of a backup, in its order. They are read from the database, so that a new one cannot be forgotten. */
export async function backedUpTables(d1: D1Database): Promise<string[]> {
  const { results } = await d1
    .prepare("select name from sqlite_master where type = 'table' order by name = ?, name")
    .bind(DERIVED_TABLE)
    .all<{ name: string }>();
  return results.map(({ name }) => name).filter((name) => !INTERNAL_TABLE.test(name) && !LOCAL_TABLES.includes(name));
}

/** The names of each table's columns. The tables must be among `backedUpTables`. */
export async function columnsOf(d1: D1Database, tables: string[]): Promise<string[][]> {
  const answers = await d1.batch<{ name: string }>(tables.map((table) => d1.prepare(`pragma table_info("${table}")`)));
  return answers.map(({ results }) => results.map(({ name }) => name));
}

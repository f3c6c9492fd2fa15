import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { CREATE_MIGRATIONS_TABLE, type Migration, pendingMigrations } from "../../src/cli/local/migrate.ts";
import type { Wrangler } from "./wrangler.ts";

const LIST_SCHEMA = "select type, name, sql from sqlite_master where sql is not null";

type SchemaObject = { type: string; name: string; sql: string };

/** The D1 database of a deployment. */
export class RemoteDatabase {
  readonly #wrangler: Wrangler;
  readonly #execute: string[];
  readonly #folder: string;

  constructor(wrangler: Wrangler, name: string, migrationsFolder: string) {
    this.#wrangler = wrangler;
    this.#execute = ["d1", "execute", name, "--remote", "--yes"];
    this.#folder = migrationsFolder;
  }

  pending(): Migration[] {
    const hasTable = this.#query<SchemaObject>(LIST_SCHEMA).some(({ name }) => name === "d1_migrations");
    const applied = hasTable ? this.#query<{ name: string }>("select name from d1_migrations") : [];
    return pendingMigrations(
      this.#folder,
      applied.map(({ name }) => name),
    );
  }

  /**
   * `d1 migrations apply` splits the SQL into statements and can cut a trigger in two. `--file` uses D1's import,
   * which is atomic, so the row that records the migration goes into the same file.
   */
  apply({ name, sql }: Migration): void {
    using folder = mkdtempDisposableSync(join(tmpdir(), "whetstone-migration-"));
    const file = join(folder.path, name);
    const record = `insert into d1_migrations (name) values ('${name.replaceAll("'", "''")}');`;
    writeFileSync(file, `${CREATE_MIGRATIONS_TABLE};\n${sql}\n${record}\n`);
    this.#wrangler([...this.#execute, "--file", file]);
  }

  /** The tables, columns, indexes and triggers that the migrations create and the database lacks. */
  missing(): string[] {
    using expected = new DatabaseSync(":memory:");
    for (const { sql } of pendingMigrations(this.#folder, [])) expected.exec(sql);
    const actual = new Map(this.#query<SchemaObject>(LIST_SCHEMA).map(({ name, sql }) => [name, sql]));
    return (expected.prepare(LIST_SCHEMA).all() as SchemaObject[]).flatMap(({ type, name }) => {
      const words = actual.get(name)?.split(/\W+/);
      if (!words) return `the ${type} ${name}`;
      const columns = expected.prepare("select name from pragma_table_info(?)").all(name) as { name: string }[];
      return columns.flatMap((column) => (words.includes(column.name) ? [] : `the column ${name}.${column.name}`));
    });
  }

  #query<Row>(sql: string): Row[] {
    const output = this.#wrangler([...this.#execute, "--json", "--command", sql], { capture: true });
    return (JSON.parse(output) as [{ results: Row[] }])[0].results;
  }
}

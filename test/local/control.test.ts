import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { expect, it, onTestFinished } from "vitest";
import { connectToDatabase, controlWorker } from "../../src/cli/local/control.ts";
import { WORKER_NAME, withDatabaseFile } from "../../src/cli/local/database-file.ts";
import { migrate } from "../../src/cli/local/migrate.ts";
import { readWorkerConfig } from "../../src/cli/local/runtime.ts";

function startControlWorker(options = {}) {
  const workers = [controlWorker(readWorkerConfig("wrangler.toml").compatibility_date, WORKER_NAME)];
  const runtime = new Miniflare(
    convertV4MiniflareOptions({ cf: false, host: "127.0.0.1", port: 0, workers, ...options }),
  );
  onTestFinished(() => runtime.dispose());
  return runtime;
}

it("runs statements in one transaction, and only for the process that started it", async () => {
  const runtime = startControlWorker();
  const db = connectToDatabase(runtime);
  const insert = { sql: "insert into notes values (?)", params: ["a"] };
  await db({ sql: "create table notes (text)" }, insert);

  await expect(db(insert, { sql: "select * from missing" })).rejects.toThrow("no such table: missing");
  const response = await fetch(await runtime.ready, { method: "POST", body: JSON.stringify({ statements: [insert] }) });
  expect(response.status).toBe(404);
  expect(await db({ sql: "select * from notes" })).toEqual([{ text: "a" }]);
});

it("migrates the file that Miniflare opens, to the schema that D1 itself would have", async () => {
  const folder = mkdtempSync(join(tmpdir(), "whetstone-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const failing = withDatabaseFile(folder, (db) => db({ sql: "create table partial (a)" }, { sql: "select missing" }));
  await expect(failing).rejects.toThrow("no such column: missing");
  await withDatabaseFile(folder, (db) => migrate(db, "migrations"));
  const fromFile = connectToDatabase(startControlWorker({ resourcePersistencePath: folder }));
  const fromD1 = connectToDatabase(startControlWorker());
  await migrate(fromD1, "migrations");

  const schema = { sql: "select name, sql from sqlite_master where name not like '_cf_%' order by name" };
  expect(await fromFile(schema)).toEqual(await fromD1(schema));
  expect(await fromFile(schema)).toContainEqual(expect.objectContaining({ name: "drafts" }));
});

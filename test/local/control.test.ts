import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { expect, it, onTestFinished } from "vitest";
import { connectToDatabase, controlWorker } from "../../src/cli/local/control.ts";
import { readWorkerConfig } from "../../src/cli/local/runtime.ts";

it("runs statements in one transaction, and only for the process that started it", async () => {
  const workers = [controlWorker(readWorkerConfig("wrangler.toml").compatibility_date, "test")];
  const runtime = new Miniflare(convertV4MiniflareOptions({ cf: false, host: "127.0.0.1", port: 0, workers }));
  onTestFinished(() => runtime.dispose());
  const db = connectToDatabase(runtime);
  const insert = { sql: "insert into notes values (?)", params: ["a"] };
  await db({ sql: "create table notes (text)" }, insert);

  await expect(db(insert, { sql: "select * from missing" })).rejects.toThrow("no such table: missing");
  const response = await fetch(await runtime.ready, { method: "POST", body: JSON.stringify({ statements: [insert] }) });
  expect(response.status).toBe(404);
  expect(await db({ sql: "select * from notes" })).toEqual([{ text: "a" }]);
});

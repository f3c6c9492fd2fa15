import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { compactNow } from "../../../src/cli/local/compact.ts";

it.skipIf(process.platform === "win32")("waits for a transaction that has read and is about to write", async () => {
  const folder = mkdtempSync(join(tmpdir(), "whetstone-compact-"));
  const file = join(folder, "data.sqlite");
  const db = new DatabaseSync(file);
  onTestFinished(() => {
    db.close();
    rmSync(folder, { recursive: true });
  });
  db.exec(
    "pragma journal_mode = wal; create table texts (text); insert into texts values ('Erased'); delete from texts",
  );

  db.exec("begin; select * from texts");
  const compacted = compactNow(folder, []);
  await sleep(20);
  db.exec("insert into texts values ('Kept'); commit");
  await compacted;

  const stored = readFileSync(file, "latin1") + readFileSync(`${file}-wal`, "latin1");
  expect([stored.includes("Kept"), stored.includes("Erased")]).toEqual([true, false]);
});

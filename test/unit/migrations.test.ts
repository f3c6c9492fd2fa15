import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, it } from "vitest";

/** The migrations that stood when the fixture was written. Neither they nor the fixture ever change. */
const FIRST = ["0000_tables.sql", "0001_trend_triggers.sql"];

it("takes the first format's rows through every later migration whole", () => {
  const db = new DatabaseSync(":memory:");
  const migrate = (name) => db.exec(readFileSync(`migrations/${name}`, "utf8"));
  const records = readFileSync("test/fixtures/backup-1.jsonl", "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const rows = records.filter(({ type }) => type === "row");
  const triggers = () => db.prepare("select name from sqlite_master where type = 'trigger' order by name").all();

  FIRST.forEach(migrate);
  const firstTriggers = triggers();
  for (const { table, row } of rows) {
    const names = Object.keys(row);
    db.prepare(
      `insert or replace into "${table}" (${names.map((name) => `"${name}"`)}) values (${names.map(() => "?")})`,
    ).run(...Object.values(row));
  }
  readdirSync("migrations")
    .filter((name) => name.endsWith(".sql") && !FIRST.includes(name))
    .sort()
    .forEach(migrate);

  expect(rows.length).toBeGreaterThan(50);
  for (const { table, row } of rows)
    expect(db.prepare(`select * from "${table}"`).all()).toContainEqual(expect.objectContaining(row));
  expect(triggers()).toEqual(expect.arrayContaining(firstTriggers));
});

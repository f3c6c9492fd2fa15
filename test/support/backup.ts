import { env } from "cloudflare:workers";
import { servicesOf } from "../../src/platform/config/env.ts";
import { backedUpTables, closeSnapshot } from "../../src/platform/db/snapshot.ts";
import { api } from "./worker.ts";

/** Every record of a backup, or those from a cursor on. */
export async function exportAll(from = "") {
  const records = [];
  for (let cursor = from; cursor !== null; ) {
    const page = await api("GET", `/backup?cursor=${encodeURIComponent(cursor)}`);
    records.push(...page.items);
    cursor = page.next_cursor;
  }
  return records;
}

export async function restoreAll(records, size = 100) {
  for (let from = 0; from < records.length; from += size) {
    await api("POST", "/backup", { backup_id: records[0].id, records: records.slice(from, from + size) });
  }
}

/** The records of a backup's first stage, which exports the Durable Objects. */
async function exportObjects() {
  const records = [];
  for (let cursor = ""; ; ) {
    const page = await api("GET", `/backup?cursor=${encodeURIComponent(cursor)}`);
    records.push(...page.items);
    const [snapshot, stage] = page.next_cursor.split("/");
    cursor = page.next_cursor;
    if (stage === "object") continue;
    await closeSnapshot(servicesOf(env), snapshot);
    return records;
  }
}

/** The tables and objects in which a text is stored anywhere. One batch reads the tables faster than a backup would. */
export async function tablesContaining(text) {
  const objects = (await exportObjects()).filter(({ object }) => object);
  const tables = await backedUpTables(env.DB);
  const contents = await env.DB.batch(tables.map((table) => env.DB.prepare(`select * from "${table}"`)));
  const hasText = (value) => JSON.stringify(value).includes(text);
  const objectKinds = objects.filter(hasText).map(({ object }) => object.split(":")[0]);
  return [...new Set([...objectKinds, ...tables.filter((_, index) => hasText(contents[index].results))])].sort();
}

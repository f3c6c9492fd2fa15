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

/** The tables and objects in which a text is stored anywhere. */
export async function tablesContaining(text) {
  const matching = (await exportAll()).filter((record) => JSON.stringify(record).includes(text));
  return [...new Set(matching.map(({ table, object }) => table ?? object.split(":")[0]))].sort();
}

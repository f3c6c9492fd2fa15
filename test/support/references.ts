import { itemsOf } from "../../bench/server.ts";

/** Finds dangling references in the stored data. Columns are recognised by name, so a new table is covered too. */
export async function brokenReferences(server) {
  const records = await Array.fromAsync(itemsOf(server, "/v1/backup"));
  const rows = records.filter(({ type }) => type === "row");
  const rowsOf = (name) => rows.filter(({ table }) => table === name).map(({ row }) => row);
  const ids = new Set(rows.map(({ row }) => row.id));
  const skills = new Set(rowsOf("skills").map(({ name }) => name));
  const versions = new Set(rowsOf("versions").map(({ skill, version }) => `${skill} ${version}`));
  // An object holds its champion, and those that it has yet to archive.
  for (const { entry } of records) {
    for (const champion of [entry?.value?.champion, entry?.value?.archived]) if (champion) ids.add(champion.id);
  }

  const broken = [];
  const check = (holds, what) => holds || broken.push(what);
  for (const { table, row } of rows) {
    for (const [column, value] of Object.entries(row)) {
      if (!value) continue;
      const what = `${table}.${column} = ${value}`;
      if (["skill", "adopted_as"].includes(column)) check(skills.has(value), what);
      if (/^(version|base_version|control|candidate)$/.test(column)) check(versions.has(`${row.skill} ${value}`), what);
      if (/^((job|parent|trial|draft)_id|follows|champion_(before|after)|replaced_by)$/.test(column))
        check(ids.has(value), what);
      for (const [id] of String(value).matchAll(/\bdraft_[0-9a-f]{24}\b/g))
        check(ids.has(id), `${table}.${column} quotes ${id}`);
    }
  }
  for (const { object, entry } of records) {
    if (entry?.journal) check(ids.has(entry.journal.job_id), `${object} has the journal of ${entry.journal.job_id}`);
    if (entry?.key !== "arena:title") continue;
    const isArchived = rowsOf("archived_champions").some(({ id }) => id === entry.value.champion.id);
    check(!isArchived, `${object} has an archived champion`);
  }
  for (const [skill, weeks] of Map.groupBy(rowsOf("trend"), (row) => row.skill)) {
    const finals = rowsOf("drafts").filter((row) => row.skill === skill && row.edit_ratio !== null).length;
    check(weeks.reduce((sum, week) => sum + week.finals, 0) === finals, `the trend of ${skill}`);
  }
  return broken;
}

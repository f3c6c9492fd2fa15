import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { type BackupRecord, backupRecord, MAX_RESTORED_AT_ONCE } from "../../features/backup/record.ts";
import { MAX_REQUEST_BYTES } from "../../platform/config/fields.ts";
import { shown } from "../files/text-file.ts";
import { Failure, type Outcome, say, showLive, warn } from "../output.ts";
import type { Session } from "../session.ts";

const NO_SNAPSHOT =
  "Storage is too full for a snapshot, so the data is read as it stands. Delete nothing until the export has ended.";

export async function runExport(
  session: Session,
  { file, force }: { file: string; force?: boolean },
): Promise<Outcome> {
  if (existsSync(file) && !force)
    throw new Failure(`${shown(file)} exists. Give another name, or --force to replace it.`);
  const { api } = await session.server({ callsModel: false });
  let records = 0;
  async function* lines(): AsyncGenerator<string> {
    const hash = createHash("sha256");
    let cursor: string | null = null;
    do {
      const { items, next_cursor } = await api("GET /backup", { query: { cursor } });
      for (const record of items) {
        if (record.type === "begin" && record.snapshot === false) warn(NO_SNAPSHOT);
        const line = JSON.stringify(record.type === "end" ? { ...record, sha256: hash.copy().digest("hex") } : record);
        hash.update(line);
        yield `${line}\n`;
      }
      records += items.length;
      showLive(`Exported ${records} records`);
      cursor = next_cursor as string | null;
    } while (cursor);
  }

  // It gets its name only once it is whole, so that a cut export never replaces a good one.
  const partial = `${file}.partial`;
  try {
    await pipeline(lines, createWriteStream(partial, { mode: 0o600, flush: true }));
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
  say(`Wrote ${records} records to ${shown(file)}. It holds people's texts, so keep it private.`);
  return { json: { file, records } };
}

const BYTES_A_CALL = MAX_REQUEST_BYTES / 4;

export async function runRestore(session: Session, { file }: { file: string }): Promise<Outcome> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Failure(`There is no file ${shown(file)}.`);
  const { backup_id, total } = await check(file);
  const { api, isEmbedded } = await session.server({ callsModel: false });

  let [records, bytes, done]: [BackupRecord[], number, number] = [[], 0, 0];
  for await (const { record, line } of recordsIn(file)) {
    records.push(record);
    bytes += Buffer.byteLength(line);
    if (records.length < MAX_RESTORED_AT_ONCE && bytes < BYTES_A_CALL && record.type !== "end") continue;
    await api("POST /backup", { body: { backup_id, records, wake_jobs: !isEmbedded } });
    [records, bytes, done] = [[], 0, done + records.length];
    showLive(`Restored ${done} of ${total} records`);
  }
  say(`Restored ${total} records from ${shown(file)}.`);
  return { json: { file, records: total } };
}

/** The whole file is read once first, so that a damaged one restores nothing. */
async function check(file: string): Promise<{ backup_id: string; total: number }> {
  let [first, last]: (BackupRecord | undefined)[] = [];
  let total = 0;
  const hash = createHash("sha256");
  for await (const { record, line } of recordsIn(file)) {
    if (last?.type === "end")
      throw new Failure(`${shown(file)} goes on after a backup's last line. Restore one backup.`);
    if (record.type !== "end") hash.update(line);
    [first, last, total] = [first ?? record, record, total + 1];
  }
  if (first?.type !== "begin" || last?.type !== "end") {
    throw new Failure(
      `${shown(file)} is not a whole backup: its ${first?.type === "begin" ? "last" : "first"} line is missing.`,
    );
  }
  if (last.sha256 !== undefined && last.sha256 !== hash.digest("hex")) {
    throw new Failure(
      `${shown(file)} is not as export wrote it: a line is changed or lost. If you meant that, take "sha256" out of its last line.`,
    );
  }
  return { backup_id: first.id, total };
}

async function* recordsIn(file: string): AsyncGenerator<{ record: BackupRecord; line: string }> {
  let number = 0;
  for await (const line of linesIn(file)) {
    number += 1;
    if (line.trim() === "") continue;
    try {
      yield { record: backupRecord.parse(JSON.parse(line)), line: line.trim() };
    } catch {
      throw new Failure(
        `${shown(file)}, line ${number}: this is not a record of a backup. The file is cut, changed or of another kind.`,
      );
    }
  }
}

/** Not readline, which also ends a line at U+2028, and JSON leaves that as it is in a text. */
async function* linesIn(file: string): AsyncGenerator<string> {
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  const decode = (chunk: Buffer): string => {
    try {
      return utf8.decode(chunk, { stream: true });
    } catch {
      throw new Failure(`${shown(file)} is not UTF-8 text. Use the file as export wrote it, or save it as UTF-8.`);
    }
  };
  let rest = "";
  for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20 })) {
    const lines = (rest + decode(chunk)).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
  yield rest;
}

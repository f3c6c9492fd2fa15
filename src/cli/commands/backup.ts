import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { type BackupRecord, backupRecord, MAX_RESTORE_BATCH } from "../../features/backup/record.ts";
import { MAX_REQUEST_BYTES } from "../../platform/config/fields.ts";
import { displayPath } from "../files/text-file.ts";
import { CliError, type CommandResult, print, printWarning, showProgress } from "../output.ts";
import type { Session } from "../session.ts";

const NO_SNAPSHOT =
  "Storage is too full for a snapshot, so the export reads live data. Do not delete anything until it has finished.";

export async function runExport(
  session: Session,
  { file, force }: { file: string; force?: boolean },
): Promise<CommandResult> {
  if (existsSync(file) && !force)
    throw new CliError(`${displayPath(file)} exists. Give another name, or --force to replace it.`);
  const { api } = await session.server({ callsModel: false });
  let records = 0;
  async function* lines(): AsyncGenerator<string> {
    const hash = createHash("sha256");
    let cursor: string | null = null;
    do {
      const { items, next_cursor } = await api("GET /backup", { query: { cursor } });
      for (const record of items) {
        if (record.type === "begin" && record.snapshot === false) printWarning(NO_SNAPSHOT);
        const line = JSON.stringify(record.type === "end" ? { ...record, sha256: hash.copy().digest("hex") } : record);
        hash.update(line);
        yield `${line}\n`;
      }
      records += items.length;
      showProgress(`Exported ${records} records`);
      cursor = next_cursor as string | null;
    } while (cursor);
  }

  // Write to a temporary name first, so that an interrupted export never replaces a good one.
  const partial = `${file}.partial`;
  try {
    await pipeline(lines, createWriteStream(partial, { mode: 0o600, flush: true }));
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
  print(`Wrote ${records} records to ${displayPath(file)}. It contains people's texts, so keep it private.`);
  return { json: { file, records } };
}

const MAX_BYTES_PER_REQUEST = MAX_REQUEST_BYTES / 4;

export async function runRestore(session: Session, { file }: { file: string }): Promise<CommandResult> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new CliError(`There is no file ${displayPath(file)}.`);
  const { backup_id, total } = await validateBackup(file);
  const { api, isEmbedded } = await session.server({ callsModel: false });

  let [records, bytes, done]: [BackupRecord[], number, number] = [[], 0, 0];
  for await (const { record, line } of readRecords(file)) {
    records.push(record);
    bytes += Buffer.byteLength(line);
    if (records.length < MAX_RESTORE_BATCH && bytes < MAX_BYTES_PER_REQUEST && record.type !== "end") continue;
    await api("POST /backup", { body: { backup_id, records, wake_jobs: !isEmbedded } });
    [records, bytes, done] = [[], 0, done + records.length];
    showProgress(`Restored ${done} of ${total} records`);
  }
  print(`Restored ${total} records from ${displayPath(file)}.`);
  return { json: { file, records: total } };
}

/** Validates the whole file first, so that nothing is restored from a damaged one. */
async function validateBackup(file: string): Promise<{ backup_id: string; total: number }> {
  let [first, last]: (BackupRecord | undefined)[] = [];
  let total = 0;
  const hash = createHash("sha256");
  for await (const { record, line } of readRecords(file)) {
    if (last?.type === "end")
      throw new CliError(`${displayPath(file)} has data after the backup's last line. Restore one backup at a time.`);
    if (record.type !== "end") hash.update(line);
    [first, last, total] = [first ?? record, record, total + 1];
  }
  if (first?.type !== "begin" || last?.type !== "end") {
    throw new CliError(
      `${displayPath(file)} is not a complete backup: its ${first?.type === "begin" ? "last" : "first"} line is missing.`,
    );
  }
  if (last.sha256 !== undefined && last.sha256 !== hash.digest("hex")) {
    throw new CliError(
      `${displayPath(file)} fails its checksum: a line was changed or removed. If that was intended, remove "sha256" from its last line.`,
    );
  }
  return { backup_id: first.id, total };
}

async function* readRecords(file: string): AsyncGenerator<{ record: BackupRecord; line: string }> {
  let number = 0;
  for await (const line of readLines(file)) {
    number += 1;
    if (line.trim() === "") continue;
    try {
      yield { record: backupRecord.parse(JSON.parse(line)), line: line.trim() };
    } catch {
      throw new CliError(
        `${displayPath(file)}, line ${number}: this is not a backup record. The file is truncated, modified or not a backup.`,
      );
    }
  }
}

/** readline is not used because it also splits at U+2028, which JSON does not escape. */
async function* readLines(file: string): AsyncGenerator<string> {
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  const decode = (chunk: Buffer): string => {
    try {
      return utf8.decode(chunk, { stream: true });
    } catch {
      throw new CliError(
        `${displayPath(file)} is not UTF-8 text. Use the file as export wrote it, or save it as UTF-8.`,
      );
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

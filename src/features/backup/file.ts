// The backup file, which the command line and the dashboard both write and read. It has one record on each line, and
// the last record holds a hash of the other lines.

import { createHash } from "node:crypto";
import { Problem } from "../../lib/errors.ts";
import { byteLength, MAX_REQUEST_BYTES } from "../../platform/config/fields.ts";
import { type BackupRecord, backupRecord, MAX_RECORDS_PER_BATCH } from "./record.ts";

/** A batch of records can exceed this size by one record, so it must be well under the limit on a request's size. */
const MAX_BYTES_PER_BATCH = MAX_REQUEST_BYTES / 4;

export interface BackupPage {
  items: BackupRecord[];
  next_cursor: string | null;
}

/** Yields the file's text, one page of records at a time. */
export async function* serializeBackup(
  readPage: (cursor: string | null) => Promise<BackupPage>,
): AsyncGenerator<string> {
  const hash = createHash("sha256");
  let cursor: string | null = null;
  do {
    const { items, next_cursor } = await readPage(cursor);
    let text = "";
    for (const record of items) {
      const line = JSON.stringify(record.type === "end" ? { ...record, sha256: hash.digest("hex") } : record);
      if (record.type !== "end") hash.update(line);
      text += `${line}\n`;
    }
    yield text;
    cursor = next_cursor;
  } while (cursor);
}

export interface BackupFile {
  /** The file's name, for error messages. */
  name: string;
  /** Reads the file from its start. */
  open(): AsyncIterable<Uint8Array>;
}

const invalidFileError = (message: string): Problem => new Problem("invalid_input", message);

/** Validates the whole file, so that nothing is restored from a damaged one. `total` counts its records. */
export async function validateBackup(file: BackupFile): Promise<{ backup_id: string; total: number }> {
  let [first, last]: (BackupRecord | undefined)[] = [];
  let total = 0;
  const hash = createHash("sha256");
  for await (const { record, line } of readRecords(file)) {
    if (last?.type === "end")
      throw invalidFileError(`${file.name} has data after the backup's last line. Restore one backup at a time.`);
    if (record.type !== "end") hash.update(line);
    [first, last, total] = [first ?? record, record, total + 1];
  }
  if (first?.type !== "begin" || last?.type !== "end")
    throw invalidFileError(
      `${file.name} is not a complete backup: its ${first?.type === "begin" ? "last" : "first"} line is missing.`,
    );
  if (last.sha256 !== undefined && last.sha256 !== hash.digest("hex")) {
    throw invalidFileError(
      `${file.name} fails its checksum: a line was changed or removed. If that was intended, remove "sha256" from its last line.`,
    );
  }
  return { backup_id: first.id, total };
}

/** The records of a valid file, in batches that each fit in one request. */
export async function* readBatches(file: BackupFile): AsyncGenerator<BackupRecord[]> {
  let [records, bytes]: [BackupRecord[], number] = [[], 0];
  for await (const { record, line } of readRecords(file)) {
    records.push(record);
    bytes += byteLength(line);
    if (records.length < MAX_RECORDS_PER_BATCH && bytes < MAX_BYTES_PER_BATCH && record.type !== "end") continue;
    yield records;
    [records, bytes] = [[], 0];
  }
}

async function* readRecords(file: BackupFile): AsyncGenerator<{ record: BackupRecord; line: string }> {
  let lineNumber = 0;
  for await (const line of readLines(file)) {
    lineNumber += 1;
    if (line.trim() === "") continue;
    try {
      yield { record: backupRecord.parse(JSON.parse(line)), line: line.trim() };
    } catch {
      throw invalidFileError(
        `${file.name}, line ${lineNumber}: this is not a backup record. The file is truncated, modified or not a backup.`,
      );
    }
  }
}

/** Node's `readline` is not used, because it also splits at U+2028, which JSON does not escape. */
async function* readLines(file: BackupFile): AsyncGenerator<string> {
  const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
  const decode = (chunk: Uint8Array): string => {
    try {
      return utf8.decode(chunk, { stream: true });
    } catch {
      throw invalidFileError(`${file.name} is not UTF-8 text. Use the file as export wrote it, or save it as UTF-8.`);
    }
  };
  let partialLine = "";
  for await (const chunk of file.open()) {
    const lines = (partialLine + decode(chunk)).split("\n");
    partialLine = lines.pop() ?? "";
    yield* lines;
  }
  yield partialLine;
}

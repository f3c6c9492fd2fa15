// SQLite leaves deleted text in free pages and in its write-ahead log, and workerd allows neither VACUUM nor
// secure_delete. So after an erasure, the Node process that hosts workerd vacuums the data folder's databases itself.
// This is called compaction.

import type { ChildProcess } from "node:child_process";
import { existsSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import pRetry from "p-retry";
import { SECOND } from "../../lib/time.ts";
import { isSqliteBusy, SQLITE_BUSY } from "./database-file.ts";

/** The marker's mtime is when the last compaction began. If the marker is missing, every database needs compacting. */
const MARKER_FILE = "compacted";
/** The coarsest mtime resolution among common file systems. */
const MTIME_RESOLUTION = 2 * SECOND;

const modifiedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/**
 * Compacts the folder if it has never been compacted, or if `compactNow` deferred a compaction. workerd must not be
 * running.
 */
export async function compactIfDue(folder: string): Promise<void> {
  if (existsSync(join(folder, MARKER_FILE))) return;
  await compactChangedDatabases(folder, []).catch((error: Error) => {
    console.warn(`The data folder could not be compacted, so erased text may remain in its files: ${error.message}`);
  });
}

/**
 * Compacts the folder while workerd is running, by pausing workerd. Windows cannot pause a process, so on Windows the
 * compaction is deferred until workerd next stops or starts.
 */
export async function compactNow(folder: string, workerdProcesses: Iterable<ChildProcess>): Promise<void> {
  if (process.platform === "win32") rmSync(join(folder, MARKER_FILE), { force: true });
  else await compactChangedDatabases(folder, [...workerdProcesses]);
}

async function compactChangedDatabases(folder: string, workerdProcesses: ChildProcess[]): Promise<void> {
  const marker = join(folder, MARKER_FILE);
  const [since, startedAt] = [modifiedAt(marker) - MTIME_RESOLUTION, new Date()];
  const changedFiles = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith(".sqlite") && Math.max(modifiedAt(file), modifiedAt(`${file}-wal`)) > since);
  for (const file of changedFiles) {
    // The database is busy if workerd was paused in the middle of a transaction.
    await pRetry(() => whilePaused(workerdProcesses, () => compact(file)), {
      shouldRetry: ({ error }) => isSqliteBusy(error),
      retries: 100,
      minTimeout: 5,
      maxTimeout: 200,
    });
  }
  writeFileSync(marker, "");
  utimesSync(marker, startedAt, startedAt);
}

/** Pauses workerd during `work`, so that requests wait instead of failing on a locked database. */
function whilePaused(workerdProcesses: ChildProcess[], work: () => void): void {
  for (const workerd of workerdProcesses) workerd.kill("SIGSTOP");
  try {
    work();
  } finally {
    for (const workerd of workerdProcesses) workerd.kill("SIGCONT");
  }
}

function compact(file: string): void {
  const db = new DatabaseSync(file);
  const checkpoint = (): void => {
    if (db.prepare("pragma wal_checkpoint(truncate)").get()?.busy) {
      throw Object.assign(new Error(`${file} is being read by another program.`), { errcode: SQLITE_BUSY });
    }
  };
  try {
    // Checkpoint first, to throw if workerd has an open read transaction. After a VACUUM, that transaction's first
    // write would fail.
    checkpoint();
    db.exec("vacuum");
    checkpoint();
  } finally {
    db.close();
  }
}

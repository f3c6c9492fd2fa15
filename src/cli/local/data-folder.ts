// Manages local mode's data folder: its lock, its admin key, and the file that holds its running server's address.

import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { isSqliteBusy } from "./database-file.ts";
import type { SettingDigests } from "./settings.ts";

const HEALTH_CHECK_TIMEOUT_MS = 10_000;
/** Holds a reference to each lock, because a lock that is garbage-collected is released. */
const locks: DatabaseSync[] = [];

export interface RunningServer {
  url: string;
  /** Set only for an embedded server, which keeps running while any command is connected to this port. */
  leasePort: number | null;
  /** Hashes of the server's model keys, spend caps and models. Null for a server from an older release. */
  digests: SettingDigests | null;
}

export function createPrivateFolder(folder: string): void {
  // Hide a newly created folder from git, since it holds the admin key and people's drafts.
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
}

function writePrivateFile(folder: string, name: string, text: string): void {
  writeFileSync(join(folder, name), text, { mode: 0o600, flush: true });
}

function readIfExists(folder: string, name: string): string {
  try {
    return readFileSync(join(folder, name), "utf8").trim();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw error;
  }
}

export function newAdminKey(): string {
  return `wsa_${randomBytes(24).toString("hex")}`;
}

/** The folder's admin key, which is created on first use. */
export function readOrCreateAdminKey(folder: string): string {
  if (!readIfExists(folder, "admin-key")) writePrivateFile(folder, "admin-key", `${newAdminKey()}\n`);
  return readIfExists(folder, "admin-key");
}

/**
 * Locks the folder until this process exits, because two servers would each run every job. Returns false if the
 * folder is already locked. SQLite uses an OS-level lock, which is released even after `kill -9`.
 */
export function tryLockFolder(folder: string): boolean {
  createPrivateFolder(folder);
  const lock = new DatabaseSync(join(folder, "lock"));
  try {
    lock.exec("pragma journal_mode = memory; begin immediate");
  } catch (error) {
    lock.close();
    if (isSqliteBusy(error)) return false;
    throw error;
  }
  locks.push(lock);
  removeServerFile(folder);
  return true;
}

export function clearDataFolder(folder: string): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (name !== "lock" && name !== ".gitignore") rmSync(join(folder, name), { recursive: true, force: true });
  }
}

/** Writes the server's address to the folder, so that other commands can find the server. */
export function writeServerFile(folder: string, { url, leasePort, digests }: RunningServer): void {
  writePrivateFile(folder, "server", `${process.pid} ${url} ${leasePort ?? ""} ${JSON.stringify(digests)}\n`);
}

export function removeServerFile(folder: string): void {
  rmSync(join(folder, "server"), { force: true });
}

/** The server that is running on this folder, if any. */
export async function findRunningServer(folder: string): Promise<RunningServer | null> {
  const [pid, url, leasePort, digests = "null"] = readIfExists(folder, "server").split(" ");
  if (!pid || !url) return null;
  try {
    // Check both the process and the URL: the file can outlive its server, and the pid or the port may have been
    // reused.
    process.kill(Number(pid), 0);
    await fetch(`${url}/health`, { signal: AbortSignal.timeout(HEALTH_CHECK_TIMEOUT_MS) });
    return { url, leasePort: leasePort ? Number(leasePort) : null, digests: JSON.parse(digests) };
  } catch {
    return null;
  }
}

const PROBE_BYTES = 64 * 1024;
const DISK_FULL_CODES = ["ENOSPC", "EDQUOT"];

/** Tries an actual write, because the reported free space does not take disk quotas into account. */
export async function isDiskFull(folder: string): Promise<boolean> {
  const probe = join(folder, `probe-${randomUUID()}`);
  try {
    await writeFile(probe, Buffer.alloc(PROBE_BYTES));
    return false;
  } catch (error) {
    return DISK_FULL_CODES.includes((error as NodeJS.ErrnoException).code ?? "");
  } finally {
    await rm(probe, { force: true });
  }
}

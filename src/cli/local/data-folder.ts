import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { SettingDigests } from "./settings.ts";

const SQLITE_BUSY = 5;
/** Kept here, since a lock that is collected as garbage is given up. */
const locks: DatabaseSync[] = [];

export interface RunningServer {
  url: string;
  /** Set for an embedded server, which lives for as long as anyone is connected to this port. */
  leasePort: number | null;
  /** Its model settings. Null for a server of a release that did not announce them. */
  digests: SettingDigests | null;
}

export function makeFolder(folder: string): void {
  // A folder of our own making is hidden from git, since it holds the admin key and people's drafts.
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
}

function writePrivately(folder: string, name: string, text: string): void {
  writeFileSync(join(folder, name), text, { mode: 0o600, flush: true });
}

function readIfThere(folder: string, name: string): string {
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

/** The folder's admin key, which is made on first use. */
export function keptAdminKey(folder: string): string {
  if (!readIfThere(folder, "admin-key")) writePrivately(folder, "admin-key", `${newAdminKey()}\n`);
  return readIfThere(folder, "admin-key");
}

/**
 * Takes the folder until this process ends, unless another has it: two servers would each run every job.
 * SQLite's lock is the system's own, so even a `kill -9` frees it at once.
 */
export function lockFolder(folder: string): boolean {
  makeFolder(folder);
  const lock = new DatabaseSync(join(folder, "lock"));
  try {
    lock.exec("pragma journal_mode = memory; begin immediate");
  } catch (error) {
    lock.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
    throw error;
  }
  locks.push(lock);
  withdrawServer(folder);
  return true;
}

export function emptyFolder(folder: string): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (name !== "lock" && name !== ".gitignore") rmSync(join(folder, name), { recursive: true, force: true });
  }
}

/** Tells other commands where the folder is served. */
export function announceServer(folder: string, { url, leasePort, digests }: RunningServer): void {
  writePrivately(folder, "server", `${process.pid} ${url} ${leasePort ?? ""} ${JSON.stringify(digests)}\n`);
}

export function withdrawServer(folder: string): void {
  rmSync(join(folder, "server"), { force: true });
}

/** The server that has this folder open, if one has. */
export async function runningServer(folder: string): Promise<RunningServer | null> {
  const [pid, url, leasePort, digests = "null"] = readIfThere(folder, "server").split(" ");
  if (!pid || !url) return null;
  try {
    // Both are checked, because the note outlives a server, and its number or its port can be reused.
    process.kill(Number(pid), 0);
    await fetch(`${url}/health`, { signal: AbortSignal.timeout(10_000) });
    return { url, leasePort: leasePort ? Number(leasePort) : null, digests: JSON.parse(digests) };
  } catch {
    return null;
  }
}

const PROBE_BYTES = 64 * 1024;
const NO_ROOM = ["ENOSPC", "EDQUOT"];

/** Tries a write, since a quota does not show in the disk's free space. */
export async function isDiskFull(folder: string): Promise<boolean> {
  const probe = join(folder, `probe-${randomUUID()}`);
  try {
    await writeFile(probe, Buffer.alloc(PROBE_BYTES));
    return false;
  } catch (error) {
    return NO_ROOM.includes((error as NodeJS.ErrnoException).code ?? "");
  } finally {
    await rm(probe, { force: true });
  }
}

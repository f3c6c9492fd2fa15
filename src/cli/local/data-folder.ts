import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

function writePrivately(folder: string, name: string, text: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, name), text, { mode: 0o600, flush: true });
}

function readIfThere(folder: string, name: string): string {
  return existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8").trim() : "";
}

/** The folder's admin key, which is made on first use. */
export function keptAdminKey(folder: string): string {
  if (!readIfThere(folder, "admin-key"))
    writePrivately(folder, "admin-key", `wsa_${randomBytes(24).toString("hex")}\n`);
  return readIfThere(folder, "admin-key");
}

/** Notes that this process serves the folder. */
export function claimFolder(folder: string, url: string): void {
  writePrivately(folder, "server", `${process.pid} ${url}\n`);
}

/** The address of the server that has this folder open, if one has. */
export async function runningServer(folder: string): Promise<string | null> {
  const [pid, url] = readIfThere(folder, "server").split(" ");
  if (!pid || !url) return null;
  try {
    // Both are checked, because the note outlives a server, and its number or its port can be reused.
    process.kill(Number(pid), 0);
    await fetch(`${url}/health`);
    return url;
  } catch {
    return null;
  }
}

/** Two servers on one folder would each run every job. */
export async function requireFreeFolder(folder: string): Promise<void> {
  const url = await runningServer(folder);
  if (url) throw new Error(`${folder} is in use by the server on ${url}. Stop it, or give another folder with --data.`);
}

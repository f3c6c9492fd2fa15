import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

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

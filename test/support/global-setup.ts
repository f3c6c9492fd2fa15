// Vitest's global set-up. It runs once, and the test processes inherit the environment that it leaves.
import { accessSync, constants, mkdtempSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const RAM_DISK = "/dev/shm";
const MIN_FREE_BYTES = 2 ** 30;

/** A new folder in memory, or null if the system has no suitable RAM disk. */
function ramDiskFolder() {
  let folder = null;
  try {
    const { bavail, bsize } = statfsSync(RAM_DISK);
    if (bavail * bsize < MIN_FREE_BYTES) return null;
    folder = mkdtempSync(join(RAM_DISK, "whetstone-tests-"));
    // Some tests run scripts from their temporary folder, and containers often mount the RAM disk with noexec.
    writeFileSync(join(folder, "probe"), "", { mode: 0o755 });
    accessSync(join(folder, "probe"), constants.X_OK);
    return folder;
  } catch {
    if (folder) rmSync(folder, { recursive: true });
    return null;
  }
}

export default function setUp() {
  process.env.NODE_COMPILE_CACHE ??= fileURLToPath(new URL("../../node_modules/.cache/node", import.meta.url));

  // workerd syncs every write to disk, which doubles the time of a request that stores something.
  const folder = ramDiskFolder();
  if (!folder) return;
  process.env.TMPDIR = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

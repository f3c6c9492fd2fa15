// Lists, reads and hashes the files in a skill's folder. These files are copied into a workspace each time an agent
// runs a case.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { CliError } from "../output.ts";
import type { SkillFolder } from "./skill-folder.ts";

const LIMITS = { files: 5000, bytes: 200 * 2 ** 20 };
const SKIPPED_NAMES = new Set(["node_modules", "__pycache__"]);

export interface FolderFile {
  path: string;
  bytes: Buffer;
  mode: number;
}

/**
 * Yields the paths of the files at or under `path`. It skips hidden files, which may hold secrets, and symlinks that
 * lead outside the skill's folder. `ancestors` holds the real paths of the enclosing folders, to detect symlink cycles.
 */
export function* walkFolder(skill: SkillFolder, path: string, ancestors: string[] = []): Generator<string> {
  const fullPath = join(skill.folder, path);
  if (!existsSync(fullPath) || (path !== "" && !skill.contains(path))) return;
  const stats = statSync(fullPath);
  if (stats.isFile()) yield path;
  const realPath = realpathSync(fullPath);
  if (!stats.isDirectory() || ancestors.includes(realPath)) return;
  for (const name of readdirSync(fullPath).sort()) {
    if (!name.startsWith(".") && !SKIPPED_NAMES.has(name))
      yield* walkFolder(skill, posix.join(path, name), [...ancestors, realPath]);
  }
}

/**
 * The paths of the files that are bundled with the skill: those in its folder, other than SKILL.md. The evals folder is
 * excluded, since it would reveal the checks to an agent.
 */
export function listBundledPaths(skill: SkillFolder): string[] {
  if (!skill.hasOwnFolder) return [];
  const isBundled = (path: string): boolean => path !== skill.mainFileName && !path.startsWith("evals/");
  // Stop at one path over the limit, which is enough for `readFolderFiles` to detect that there are too many files.
  return walkFolder(skill, "")
    .filter(isBundled)
    .take(LIMITS.files + 1)
    .toArray();
}

export function readFolderFiles(skill: SkillFolder, paths: string[]): FolderFile[] {
  const entries = paths.map((path) => ({ path, stats: statSync(skill.resolvePath(path)) }));
  if (paths.length > LIMITS.files || entries.reduce((total, { stats }) => total + stats.size, 0) > LIMITS.bytes) {
    const limit = `${LIMITS.files} files or ${LIMITS.bytes / 2 ** 20} MB`;
    throw new CliError(`${skill.displayPath(".")} has more than ${limit}, which is too much to copy for every run.`);
  }
  return entries.map(({ path, stats }) => ({ path, bytes: readFileSync(skill.resolvePath(path)), mode: stats.mode }));
}

/** A single hash that covers every file's path, content and executable bit. */
export function computeFilesDigest(files: FolderFile[]): string {
  const hash = createHash("sha256");
  for (const { path, bytes, mode } of files)
    hash.update(JSON.stringify([path, bytes.length, mode & 0o100])).update(bytes);
  return hash.digest("hex");
}

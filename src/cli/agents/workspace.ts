// The temporary folder in which an agent runs one case, and the checks on what the agent left there.

import { createHash } from "node:crypto";
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import type { Check, CheckResult } from "../../evals/checklist.ts";
import { EXECUTION_LIMITS, type Execution } from "../../evals/execution.ts";
import { checkMechanically, compilePattern, hasTextConstraints } from "../../evals/mechanical.ts";
import { oneLine, truncate } from "../../lib/text/strings.ts";
import type { FolderFile } from "../files/folder-files.ts";
import { readText } from "../files/text-file.ts";
import { printWarning } from "../output.ts";
import { redactSecrets } from "./environment.ts";

const MAX_READ_BYTES = 8 * 2 ** 20;
const OWNER_WRITE_BIT = 0o200;
const IGNORED_NAMES = new Set([".git", "node_modules", "__pycache__"]);

export type FileChange = Omit<NonNullable<Execution["files"]>[number], "text">;
/** Maps each file's path to a hash of its content. A large file or a symlink maps to its size and modification time. */
type Snapshot = Map<string, string>;

export class Workspace {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "whetstone-run-")));
  /** The installed skill's folder, relative to the root. Changes in it are not reported. */
  readonly skillPath: string;

  constructor(skillPath: string) {
    this.skillPath = skillPath;
  }

  add(files: FolderFile[], folder = ""): void {
    for (const { path, bytes, mode } of files) {
      const target = join(this.root, folder, path);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, bytes, { mode: mode | OWNER_WRITE_BIT });
    }
  }

  /**
   * Records the current state of the workspace's files.
   * Symlinks are never followed, so an agent cannot use a symlink to make Whetstone read a file outside the workspace.
   */
  snapshot(folder = "", entries: Snapshot = new Map()): Snapshot {
    for (const entry of readdirSync(join(this.root, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name);
      if (IGNORED_NAMES.has(entry.name) || path === this.skillPath) continue;
      const fullPath = join(this.root, path);
      if (entry.isDirectory()) this.snapshot(path, entries);
      else {
        const { size, mtimeMs } = lstatSync(fullPath);
        const isHashable = entry.isFile() && size <= MAX_READ_BYTES;
        entries.set(
          path,
          isHashable ? createHash("sha1").update(readFileSync(fullPath)).digest("hex") : `${size} ${mtimeMs}`,
        );
      }
    }
    return entries;
  }

  /** Null unless the path is a regular text file. */
  readText(path: string): string | null {
    const fullPath = join(this.root, path);
    try {
      return lstatSync(fullPath).isFile()
        ? redactSecrets(readText(fullPath, MAX_READ_BYTES).replace(/^\uFEFF/, ""))
        : null;
    } catch {
      return null;
    }
  }

  /**
   * Returns the changes with each file's text, within a limit on the total length. Short files are included whole, and
   * long files are truncated to equal shares of the remaining length (max-min fairness).
   */
  readChangedFiles(changes: FileChange[]): NonNullable<Execution["files"]> {
    const files = changes
      .slice(0, EXECUTION_LIMITS.fileCount)
      .map((file) => ({ ...file, text: this.readText(file.path) }));
    let remainingLength = EXECUTION_LIMITS.totalFileTextLength;
    const textFiles = files.filter(({ text }) => text).sort((a, b) => Number(a.text?.length) - Number(b.text?.length));
    for (const [index, file] of textFiles.entries()) {
      file.text = truncate(file.text ?? "", Math.floor(remainingLength / (textFiles.length - index)));
      remainingLength -= file.text.length;
    }
    return files.map((file) => ({ ...file, path: truncate(file.path, 1000) }));
  }

  remove(): void {
    try {
      rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      printWarning(`The workspace ${this.root} could not be removed: ${(error as Error).message}`);
    }
  }
}

export function changesBetween(before: Snapshot, after: Snapshot): FileChange[] {
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((path): FileChange[] => {
    if (before.get(path) === after.get(path)) return [];
    return [{ path, change: !before.has(path) ? "added" : after.has(path) ? "modified" : "deleted" }];
  });
}

/** The parts of a finished run that checks can inspect. */
export interface RunOutcome {
  answer: string;
  toolCalls: string[];
  /** Every file in the workspace after the run. */
  paths: string[];
  changes: FileChange[];
  readText(path: string): string | null;
}

function textViolations(check: Check, text: string): string[] {
  const { result, reason } = checkMechanically(check, text);
  return result === "FAIL" ? [reason] : [];
}

function fileViolations(check: Check, file: string, { paths, changes, readText }: RunOutcome): string[] {
  const pattern = posix.normalize(file).replace(/\/$/, "").normalize();
  const matches = (filePath: string): boolean => {
    const path = filePath.normalize();
    return path === pattern || path.startsWith(`${pattern}/`) || posix.matchesGlob(path, pattern);
  };
  const matchingPaths = paths.filter(matches);
  if (check.exists === false) return matchingPaths.map((path) => `${path} exists.`);
  const matchingChanges = changes.filter(({ path }) => matches(path));
  if (check.changed === false && matchingChanges.length > 0)
    return matchingChanges.map(({ path, change }) => `${path} was ${change}.`);
  if (matchingPaths.length === 0) return [`There is no file ${file}.`];
  if (check.changed && matchingChanges.length === 0) return [`${file} was not changed.`];
  if (!hasTextConstraints(check)) return [];
  return matchingPaths.flatMap((path) => {
    const text = readText(path);
    if (text === null) return `${path} is not a text file of at most ${MAX_READ_BYTES / 2 ** 20} MB.`;
    return textViolations(check, text).map((violation) => `${path}: ${violation}`);
  });
}

/** The reasons why a run fails a check, or an empty list if it passes. The check's `command` is not run here. */
export function violationsOf(check: Check, outcome: RunOutcome): string[] {
  const { file, calls_tool, avoids_tool } = check;
  const findCall = (pattern: string): string | undefined => {
    const regex = compilePattern(pattern);
    return outcome.toolCalls.find((call) => regex.test(call));
  };
  const forbiddenCall = avoids_tool && findCall(avoids_tool);
  return [
    ...(file ? fileViolations(check, file, outcome) : textViolations(check, outcome.answer)),
    ...(calls_tool && !findCall(calls_tool) ? [`No tool call matches /${calls_tool}/.`] : []),
    ...(forbiddenCall ? [`A tool call matches /${avoids_tool}/: ${truncate(oneLine(forbiddenCall), 200)}`] : []),
  ];
}

export function toCheckResult({ id }: Check, violations: string[]): CheckResult {
  return {
    id,
    result: violations.length > 0 ? "FAIL" : "PASS",
    reason: truncate(violations.join(" ") || "Met.", 1500),
  };
}

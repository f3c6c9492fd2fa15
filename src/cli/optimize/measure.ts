// Runs the user's --verify or --guard command on a temporary copy of a candidate.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, cpSync, mkdirSync, mkdtempSync, openSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { SECOND } from "../../lib/time.ts";
import type { SkillFolder } from "../files/skill-folder.ts";

const MAX_OUTPUT_LENGTH = 4000;
const NOT_COPIED = new Set([".git", "node_modules", ".whetstone", ".dev.vars"]);
const IS_WINDOWS = process.platform === "win32";
/** The shell expands the path from an environment variable, so neither the path nor the text can be run as code. */
const CANDIDATE = IS_WINDOWS ? '"%WHETSTONE_CANDIDATE%"' : '"$WHETSTONE_CANDIDATE"';

export interface MeasureOptions {
  command: string;
  timeoutSeconds: number;
  signal: AbortSignal;
}

export interface CommandMeasurement {
  /** Why the command failed, if it did. */
  error: string | null;
  lastLine: string;
  /** The tail of its combined standard output and standard error. */
  output: string;
}

export async function measure(
  skill: SkillFolder,
  content: string,
  options: MeasureOptions,
): Promise<CommandMeasurement> {
  const scratch = mkdtempSync(join(tmpdir(), "whetstone-candidate-"));
  try {
    const folder = join(scratch, skill.name);
    const filter = (path: string): boolean => !NOT_COPIED.has(basename(path));
    if (skill.hasOwnFolder) cpSync(realpathSync(skill.folder), folder, { recursive: true, filter });
    else mkdirSync(folder);
    const path = join(folder, skill.file);
    // If the copy is a symlink, writing to it would change the user's own file.
    rmSync(path, { force: true });
    writeFileSync(path, content);
    return await runCommand(path, folder, options);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function runCommand(
  path: string,
  folder: string,
  { command, timeoutSeconds, signal }: MeasureOptions,
): Promise<CommandMeasurement> {
  signal.throwIfAborted();
  const input = openSync(path, "r");
  const child = spawn(
    command.replace(/(["']?)\{candidate\}\1/g, () => CANDIDATE),
    {
      shell: true,
      // Its own process group, so that its child processes can be killed with it.
      detached: !IS_WINDOWS,
      env: { ...process.env, WHETSTONE_CANDIDATE: path, WHETSTONE_CANDIDATE_DIR: folder },
      stdio: [input, "pipe", "pipe"],
    },
  );
  closeSync(input);
  let [stdout, output, timedOut] = ["", "", false];
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-MAX_OUTPUT_LENGTH);
      if (stream === child.stdout) stdout = (stdout + text).slice(-MAX_OUTPUT_LENGTH);
    });
  }

  const killGroup = (): void => {
    try {
      process.kill(IS_WINDOWS ? Number(child.pid) : -Number(child.pid), "SIGKILL");
    } catch {
      // It has already exited.
    }
  };
  const timer = setTimeout(() => {
    timedOut = true;
    killGroup();
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  }, timeoutSeconds * SECOND);
  // Background processes that it leaves behind would keep its output pipes open.
  child.once("exit", killGroup);
  try {
    const [code, killedBy] = await once(child, "close", { signal });
    const ending = timedOut ? `took more than ${timeoutSeconds} s` : `ended with ${killedBy ?? `exit code ${code}`}`;
    const lastLine = stdout.trim().split("\n").at(-1)?.trim() ?? "";
    return {
      error: code === 0 && !timedOut ? null : `The command ${ending}.`,
      lastLine,
      output: output.toWellFormed(),
    };
  } finally {
    clearTimeout(timer);
    if (signal.aborted) killGroup();
  }
}

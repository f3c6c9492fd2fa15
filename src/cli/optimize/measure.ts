// Runs a person's --verify or --guard command on a temporary copy of a candidate.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, cpSync, mkdirSync, mkdtempSync, openSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { SECOND } from "../../lib/time.ts";
import type { SkillFolder } from "../files/skill-folder.ts";

const OUTPUT_KEPT = 4000;
const NOT_COPIED = new Set([".git", "node_modules", ".whetstone", ".dev.vars"]);
const IS_WINDOWS = process.platform === "win32";
/** The shell fills in the path from the environment, so neither it nor the text is ever read as code. */
const CANDIDATE = IS_WINDOWS ? '"%WHETSTONE_CANDIDATE%"' : '"$WHETSTONE_CANDIDATE"';

export interface Measuring {
  command: string;
  timeoutSeconds: number;
  signal: AbortSignal;
}

export interface Measured {
  /** Why the command failed, if it did. */
  fault: string | null;
  lastLine: string;
  /** The end of both of its streams. */
  output: string;
}

export async function measure(skill: SkillFolder, content: string, measuring: Measuring): Promise<Measured> {
  const scratch = mkdtempSync(join(tmpdir(), "whetstone-candidate-"));
  try {
    const folder = join(scratch, skill.name);
    const filter = (path: string): boolean => !NOT_COPIED.has(basename(path));
    if (skill.hasOwnFolder) cpSync(realpathSync(skill.folder), folder, { recursive: true, filter });
    else mkdirSync(folder);
    const path = join(folder, skill.file);
    // If the copy is a link, a write would go through it to the person's own file.
    rmSync(path, { force: true });
    writeFileSync(path, content);
    return await runOn(path, folder, measuring);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function runOn(path: string, folder: string, { command, timeoutSeconds, signal }: Measuring): Promise<Measured> {
  signal.throwIfAborted();
  const input = openSync(path, "r");
  const child = spawn(
    command.replace(/(["']?)\{candidate\}\1/g, () => CANDIDATE),
    {
      shell: true,
      // A group of its own, so that whatever it starts can be ended with it.
      detached: !IS_WINDOWS,
      env: { ...process.env, WHETSTONE_CANDIDATE: path, WHETSTONE_CANDIDATE_DIR: folder },
      stdio: [input, "pipe", "pipe"],
    },
  );
  closeSync(input);
  let [printed, output, isLate] = ["", "", false];
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output = (output + text).slice(-OUTPUT_KEPT);
      if (stream === child.stdout) printed = (printed + text).slice(-OUTPUT_KEPT);
    });
  }

  const end = (): void => {
    try {
      process.kill(IS_WINDOWS ? Number(child.pid) : -Number(child.pid), "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  };
  const timer = setTimeout(() => {
    isLate = true;
    end();
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  }, timeoutSeconds * SECOND);
  // What it leaves running would hold its output open.
  child.once("exit", end);
  try {
    const [code, killedBy] = await once(child, "close", { signal });
    const ending = isLate ? `took more than ${timeoutSeconds} s` : `ended with ${killedBy ?? `exit code ${code}`}`;
    const lastLine = printed.trim().split("\n").at(-1)?.trim() ?? "";
    return { fault: code === 0 && !isLate ? null : `The command ${ending}.`, lastLine, output: output.toWellFormed() };
  } finally {
    clearTimeout(timer);
    if (signal.aborted) end();
  }
}

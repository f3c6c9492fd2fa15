// Runs one of the user's programs with a time limit, and kills any child processes that it started.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { SECOND } from "../lib/time.ts";
import { findProcessGroups } from "./process-groups.ts";

export const IS_WINDOWS = process.platform === "win32";
export const DEFAULT_TIMEOUT_SECONDS = 600;

const MAX_TAIL_LENGTH = 4000;
const MAX_STDOUT_LENGTH = 32 * 2 ** 20;
/** The delay between SIGTERM and SIGKILL, which gives an agent time to stop the commands that it has started. */
const GRACE_PERIOD_MS = SECOND;

export interface ProcessOptions {
  /** A string is run by the shell. An array is a program and its arguments. */
  command: string | string[];
  cwd?: string;
  env: NodeJS.ProcessEnv;
  /** The text for the program's standard input, or the descriptor of an open file. */
  input?: string | number;
  timeoutSeconds: number;
  signal: AbortSignal;
}

export interface ProcessResult {
  /** How the program failed, or null if it succeeded. The text completes the sentence "The command…". */
  failure: string | null;
  exitCode: number | null;
  stdout: string;
  /** Whether `stdout` is only the end of what the program printed. */
  isTruncated: boolean;
  /** The end of the program's combined standard output and standard error. */
  tail: string;
}

/** If `signal` aborts, this stops the program, waits for it to end, and then throws. */
export async function runProcess(options: ProcessOptions): Promise<ProcessResult> {
  const { command, cwd, env, input = "", timeoutSeconds, signal } = options;
  signal.throwIfAborted();
  const [program = "", ...args] = [command].flat();
  const child = spawn(program, args, {
    shell: typeof command === "string",
    // Give the program its own process group, so that its child processes can be killed with it.
    detached: !IS_WINDOWS,
    cwd,
    env,
    stdio: [typeof input === "number" ? input : "pipe", "pipe", "pipe"],
  });
  // Ignore write errors, because the program may exit without reading its input.
  child.stdin?.on("error", () => {}).end(input);

  let [stdout, tail, isTruncated, hasTimedOut] = ["", "", false, false];
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      tail = (tail + text).slice(-MAX_TAIL_LENGTH);
      if (stream !== child.stdout) return;
      stdout += text;
      if (stdout.length > MAX_STDOUT_LENGTH) [stdout, isTruncated] = [stdout.slice(-MAX_TAIL_LENGTH), true];
    });
  }

  // Remember every process group found so far. A process that has started a new Unix session cannot be found again
  // after its parent exits.
  const groups = new Set<number>();
  const signalGroups = (signalName: NodeJS.Signals): void => {
    if (child.pid) for (const group of IS_WINDOWS ? [child.pid] : findProcessGroups(child.pid)) groups.add(group);
    for (const group of groups) {
      try {
        process.kill(IS_WINDOWS ? group : -group, signalName);
      } catch {
        groups.delete(group);
      }
    }
  };
  let killTimer: NodeJS.Timeout | undefined;
  const killAfterGracePeriod = (): void => {
    killTimer ??= setTimeout(() => {
      signalGroups("SIGKILL");
      // A process that has left the group may still hold the pipes open. Close the pipes after any pending reads.
      setImmediate(() => {
        for (const stream of [child.stdout, child.stderr]) stream?.destroy();
      });
    }, GRACE_PERIOD_MS);
  };
  const stopGracefully = (): void => {
    signalGroups("SIGTERM");
    killAfterGracePeriod();
  };
  const kill = (): void => signalGroups("SIGKILL");
  const timeoutTimer = setTimeout(() => {
    hasTimedOut = true;
    stopGracefully();
  }, timeoutSeconds * SECOND);
  signal.addEventListener("abort", stopGracefully);
  process.on("exit", kill);
  // Kill any background processes that the program leaves behind, because they would keep its output pipes open.
  child.once("exit", () => {
    clearTimeout(timeoutTimer);
    kill();
    killAfterGracePeriod();
  });
  try {
    const [exitCode, killedBy] = await once(child, "close");
    signal.throwIfAborted();
    const exitFailure = exitCode === 0 ? null : `ended with ${killedBy ?? `exit code ${exitCode}`}`;
    const failure = hasTimedOut ? `took more than ${timeoutSeconds} s` : exitFailure;
    return { failure, exitCode: hasTimedOut ? null : exitCode, stdout, isTruncated, tail: tail.toWellFormed() };
  } finally {
    for (const timer of [timeoutTimer, killTimer]) clearTimeout(timer);
    signal.removeEventListener("abort", stopGracefully);
    process.off("exit", kill);
  }
}

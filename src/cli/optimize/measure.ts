// Runs the user's --verify or --guard command on a candidate, which is a text of the skill that the optimiser wants
// measured. The candidate is written into a temporary copy of the skill's folder. The --verify command prints the
// candidate's score, and the --guard command tests a condition that the candidate must meet to be kept.

import { closeSync, cpSync, mkdirSync, mkdtempSync, openSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { SkillFolder } from "../files/skill-folder.ts";
import { IS_WINDOWS, runProcess } from "../process.ts";

const MAX_LINE_LENGTH = 4000;
const NAMES_NOT_COPIED = new Set([".git", "node_modules", ".whetstone", ".dev.vars"]);
/**
 * The text that replaces {candidate} in the command. The shell reads the candidate's path from this environment
 * variable, so neither the path nor the candidate's text can be run as code.
 */
const CANDIDATE_PATH_VARIABLE = IS_WINDOWS ? '"%WHETSTONE_CANDIDATE%"' : '"$WHETSTONE_CANDIDATE"';

export interface MeasureOptions {
  command: string;
  timeoutSeconds: number;
  signal: AbortSignal;
}

export interface CommandMeasurement {
  /** Why the command failed, if it did. */
  error: string | null;
  /** The last line of standard output, where the command prints its number. */
  lastLine: string;
  /** The end of the command's combined standard output and standard error. */
  output: string;
}

export async function measureCandidate(
  skill: SkillFolder,
  content: string,
  options: MeasureOptions,
): Promise<CommandMeasurement> {
  const tempFolder = mkdtempSync(join(tmpdir(), "whetstone-candidate-"));
  try {
    const folder = join(tempFolder, skill.name);
    const filter = (path: string): boolean => !NAMES_NOT_COPIED.has(basename(path));
    if (skill.hasOwnFolder) cpSync(realpathSync(skill.folder), folder, { recursive: true, filter });
    else mkdirSync(folder);
    const path = join(folder, skill.mainFileName);
    // Remove the copied file first. If it is a symlink, writing to it would change the user's own file.
    rmSync(path, { force: true });
    writeFileSync(path, content);
    return await runCommand(path, folder, options);
  } finally {
    rmSync(tempFolder, { recursive: true, force: true });
  }
}

async function runCommand(
  candidatePath: string,
  candidateFolder: string,
  { command, timeoutSeconds, signal }: MeasureOptions,
): Promise<CommandMeasurement> {
  const input = openSync(candidatePath, "r");
  const { failure, stdout, tail } = await runProcess({
    command: command.replace(/(["']?)\{candidate\}\1/g, () => CANDIDATE_PATH_VARIABLE),
    env: { ...process.env, WHETSTONE_CANDIDATE: candidatePath, WHETSTONE_CANDIDATE_DIR: candidateFolder },
    input,
    timeoutSeconds,
    signal,
  }).finally(() => closeSync(input));
  const lastLine = stdout.trim().split("\n").at(-1)?.trim().slice(-MAX_LINE_LENGTH) ?? "";
  return { error: failure && `The command ${failure}.`, lastLine, output: tail };
}

// Gathers everything that an agent's runs need from the user's flags and files, before anything is started or spent.
// A "preset" agent is claude or codex, as opposed to the user's own command.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import type { AgentOptions } from "../../evals/agent.ts";
import type { Case } from "../../evals/cases.ts";
import { type Checklist, checksFor } from "../../evals/checklist.ts";
import { SECOND } from "../../lib/time.ts";
import { isWhetstoneEvalsFile } from "../files/evals.ts";
import {
  computeFilesDigest,
  type FolderFile,
  listBundledPaths,
  readFolderFiles,
  walkFolder,
} from "../files/folder-files.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { CliError, printInfo, shellQuote } from "../output.ts";
import { DEFAULT_TIMEOUT_SECONDS } from "../process.ts";
import { type AgentProgram, createProgram, findProgramPaths, withAbsoluteScriptPaths } from "./programs.ts";

const DEFAULT_CONCURRENCY = 4;
/** A larger program is assumed to be a binary, and its size is hashed instead of its content. */
const MAX_SCRIPT_BYTES = 2 * 2 ** 20;

export interface AgentFlags {
  agent?: string;
  /** The model with which the agent runs the skill. */
  modelExecute?: string;
  /** A shell command that prepares each workspace before the agent starts. */
  setup?: string;
  concurrency?: number;
  timeout?: number;
  maxRuns?: number;
}

/** The flags that have no effect without --agent. */
export const AGENT_ONLY_FLAGS = ["setup", "concurrency", "maxRuns"] as const;

export interface AgentSetup {
  program: AgentProgram;
  /** What the server is told about the agent. */
  identity: AgentOptions;
  skill: SkillFolder;
  /**
   * The files other than SKILL.md, for the skill being evaluated (`candidate`) and for the copy given with --against.
   * They are read once and reused for every run.
   */
  supportingFiles: { candidate: FolderFile[]; against: FolderFile[] };
  /** One hash for each list in `supportingFiles`. */
  folderDigests: { candidate: string; against: string };
  evalsFolder: string;
  setupCommand: string | undefined;
  /** The commands of the checks in the user's own files. A check with any other command is refused. */
  trustedCheckCommands: string[];
  concurrency: number;
  timeoutSeconds: number;
}

/** The checklist and the cases from the user's own files, or null where there is no such file. */
export interface LocalEvals {
  checklist: Checklist | null;
  cases: Case[] | null;
}

/** Returns null if --agent was not given. `comparisonSkill` is the copy of the skill that was given with --against. */
export function prepareAgent(
  skill: SkillFolder,
  flags: AgentFlags,
  { checklist, cases }: LocalEvals,
  comparisonSkill?: SkillFolder,
): AgentSetup | null {
  const { agent, modelExecute, setup: setupCommand } = flags;
  if (agent === undefined) return null;
  if (agent.trim() === "") throw new CliError("--agent is empty. Give claude, codex or a command.");
  const program = createProgram(agent.trim(), modelExecute);
  if (modelExecute && !program.isPreset)
    throw new CliError("--model-execute works with --agent claude or codex. Your own command chooses its own model.");

  const checks = [...checksFor(checklist), ...(cases ?? []).flatMap((testCase) => checksFor(null, testCase))];
  const toolCheck = checks.find(({ calls_tool, avoids_tool }) => calls_tool || avoids_tool);
  if (toolCheck && !program.isPreset)
    throw new CliError(`The check "${toolCheck.id}" is about tool calls, which only --agent claude and codex report.`);
  const caseFilePaths = Array.from(new Set(cases?.flatMap(({ files = [] }) => files)), (path) =>
    posix.join(caseFileBaseFolder(skill, path), path),
  );

  const evalsFolder = join(skill.folder, skill.evalsFilePath(""));
  const trustedCheckCommands = [...new Set(checks.flatMap(({ command }) => command ?? []))];
  const scriptsDigest = digestOfScripts(skill, [agent, setupCommand ?? "", ...trustedCheckCommands], caseFilePaths);
  const hash = createHash("sha256").update(
    JSON.stringify([agent, setupCommand, program.modelSettings(), readAgentVersion(program), scriptsDigest]),
  );

  const candidateFiles = readFolderFiles(skill, listBundledPaths(skill));
  // A standalone Markdown file given with --against has no supporting files of its own, so it uses those of `skill`.
  const againstFiles = comparisonSkill?.hasOwnFolder
    ? readFolderFiles(comparisonSkill, listBundledPaths(comparisonSkill))
    : candidateFiles;
  return {
    program,
    identity: { name: [program.name, modelExecute].filter(Boolean).join(" "), fingerprint: hash.digest("hex") },
    skill,
    supportingFiles: { candidate: candidateFiles, against: againstFiles },
    folderDigests: { candidate: computeFilesDigest(candidateFiles), against: computeFilesDigest(againstFiles) },
    evalsFolder,
    setupCommand: setupCommand && withAbsoluteScriptPaths(setupCommand),
    trustedCheckCommands,
    concurrency: flags.concurrency ?? DEFAULT_CONCURRENCY,
    timeoutSeconds: flags.timeout ?? DEFAULT_TIMEOUT_SECONDS,
  };
}

/** A hash of the scripts and programs that the commands run, so that editing any of them invalidates cached results. */
function digestOfScripts(skill: SkillFolder, commands: string[], caseFilePaths: string[]): string {
  const scriptContents = Array.from(new Set(commands.flatMap(findProgramPaths)), (path) => {
    const { size } = statSync(path);
    return size > MAX_SCRIPT_BYTES ? String(size) : readFileSync(path, "latin1");
  });
  const commandsAndScripts = [...commands, ...scriptContents].join("\n");
  // A command or script that mentions WHETSTONE_EVALS_DIR may read any file in evals/, so those files are then hashed
  // too. There are two exceptions, because each run's cache key already covers its case: the cases' input files, and
  // Whetstone's own files (such as the list of cases). Such a file is hashed only if a command or a script names it.
  const caseFiles = new Set(caseFilePaths.flatMap((path) => [...walkFolder(skill, path)]));
  const shouldHash = (path: string): boolean =>
    commandsAndScripts.includes(posix.basename(path)) || !(caseFiles.has(path) || isWhetstoneEvalsFile(skill, path));
  const evalsFiles = commandsAndScripts.includes("WHETSTONE_EVALS_DIR")
    ? [...walkFolder(skill, skill.evalsFilePath(""))].filter(shouldHash)
    : [];
  return createHash("sha256")
    .update(JSON.stringify(scriptContents))
    .update(computeFilesDigest(readFolderFiles(skill, evalsFiles)))
    .digest("hex");
}

/** The version of claude or codex, or null for the user's own command. Throws if the agent is not installed. */
function readAgentVersion({ name, isPreset }: AgentProgram): string | null {
  if (!isPreset) return null;
  try {
    return execFileSync(name, ["--version"], {
      encoding: "utf8",
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 30 * SECOND,
    });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT")
      throw new CliError(`There is no program "${name}" on your PATH. Install it and sign in first.`);
    throw new CliError(`${name} could not be started. ${message}`);
  }
}

/** The folder that a case's file path is relative to: "" for the skill's folder, or else the skill's evals folder. */
function caseFileBaseFolder(skill: SkillFolder, path: string): string {
  if (/(?:^|\/)\.[^/]|^\/|\\/.test(path))
    throw new CliError(
      `A case names the file ${path}. A case's files must be inside the skill's folder, and not hidden.`,
    );
  const base = ["", skill.evalsFilePath("")].find((folder) => existsSync(join(skill.folder, folder, path)));
  if (base === undefined) throw new CliError(`A case names the file ${skill.displayPath(path)}, which does not exist.`);
  // Throws if the path resolves to a place outside the skill's folder.
  skill.resolvePath(posix.join(base, path));
  return base;
}

/**
 * Reads one entry of a case's `files` list: a single file, or every file in a folder. The returned paths are relative
 * to the same folder as `path`.
 */
export function readCaseFiles(skill: SkillFolder, path: string): FolderFile[] {
  const base = caseFileBaseFolder(skill, path);
  const files = readFolderFiles(skill, [...walkFolder(skill, posix.join(base, path))]);
  return files.map((file) => ({ ...file, path: posix.relative(base, file.path) }));
}

export function caseFileDigests(skill: SkillFolder, cases: Case[]): Record<string, string> {
  const paths = new Set(cases.flatMap(({ files = [] }) => files));
  return Object.fromEntries(Array.from(paths, (path) => [path, computeFilesDigest(readCaseFiles(skill, path))]));
}

/** Prints the commands that will run on this machine. */
export function announceCommands({
  program,
  setupCommand,
  trustedCheckCommands,
  concurrency,
  timeoutSeconds,
}: AgentSetup): void {
  const command = program.command("execute", null);
  printInfo(
    `Each case runs this command in a fresh temporary folder, ${concurrency} at a time, for up to ${timeoutSeconds} s:`,
  );
  printInfo(`  ${typeof command === "string" ? command : command.map(shellQuote).join(" ")}`);
  printInfo(program.sandboxNotice);
  const userCommands = [...(setupCommand ? [setupCommand] : []), ...trustedCheckCommands];
  if (userCommands.length > 0) printInfo("These commands of yours also run in that folder, with no sandbox:");
  for (const userCommand of userCommands) printInfo(`  ${userCommand}`);
}

/** The flags that the user must give again to resume a job, because the server never stores a command. */
export function agentFlagsForResume(flags: AgentFlags): Record<string, string | number | undefined> {
  const { agent, modelExecute, setup, concurrency } = flags;
  return agent === undefined ? {} : { agent, "model-execute": modelExecute, setup, concurrency };
}

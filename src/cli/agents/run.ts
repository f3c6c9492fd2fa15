// One run of an agent: on a case, with the skill installed in a fresh workspace, or as the judge or the editor.

import { existsSync, symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import type { AgentRequest, AgentResult, AgentRun } from "../../evals/agent.ts";
import type { CheckResult } from "../../evals/checklist.ts";
import { EXECUTION_LIMITS } from "../../evals/execution.ts";
import { oneLine, truncate } from "../../lib/text/strings.ts";
import { fitsIn, MAX_TEXT_BYTES } from "../../platform/config/fields.ts";
import { newSkillFile, splitSkill } from "../../skills/skill-file.ts";
import { SKILL_FILE } from "../files/skill-folder.ts";
import { CliError } from "../output.ts";
import { type ProcessResult, runProcess } from "../process.ts";
import { withoutSecrets, workspaceEnvironment } from "./environment.ts";
import { type AgentSetup, readCaseFiles } from "./setup.ts";
import { changesBetween, type RunOutcome, toCheckResult, violationsOf, Workspace } from "./workspace.ts";

/** The shell's exit codes for a command that it cannot execute or find. */
const NOT_STARTED = [126, 127];

type Execute = (
  command: string | string[],
  extra?: { input?: string; isUserCommand?: boolean },
) => Promise<ProcessResult>;

const outputTail = ({ tail }: ProcessResult): string => oneLine(tail).slice(-400).toWellFormed();

/** A run that gives no answer is returned as an error, which the server treats as missing data. */
export async function runAgent(
  setup: AgentSetup,
  request: AgentRequest,
  maxUsd: number | null,
  signal: AbortSignal,
): Promise<AgentResult> {
  const { program, skill, timeoutSeconds } = setup;
  const workspace = new Workspace(posix.join(program.skillsFolder, skill.name));
  const execute: Execute = async (command, { input, isUserCommand } = {}) => {
    const env = {
      ...workspaceEnvironment(workspace.root, isUserCommand ? [] : program.withheldKeys),
      WHETSTONE_ROLE: request.role,
      WHETSTONE_SKILL_DIR: join(workspace.root, workspace.skillPath),
      // Only --setup and check commands get the evals folder, so that the agent is not told where the checks are.
      ...(isUserCommand && { WHETSTONE_EVALS_DIR: setup.evalsFolder }),
    };
    const ran = await runProcess({ command, input, cwd: workspace.root, env, timeoutSeconds, signal });
    return { ...ran, stdout: withoutSecrets(ran.stdout), tail: withoutSecrets(ran.tail) };
  };
  try {
    const run = request.role === "execute" ? request : null;
    if (run) prepare(workspace, setup, run);
    if (run && setup.setupCommand) {
      const ran = await execute(setup.setupCommand, { isUserCommand: true });
      if (ran.failure) return { error: `The --setup command ${ran.failure}. ${outputTail(ran)}`.trim(), cost_usd: 0 };
    }
    const before = workspace.snapshot();
    const ran = await execute(program.command(request.role, maxUsd), { input: promptFor(setup, request) });
    const { answer, error, isOverBudget, toolCalls, costUsd: cost_usd } = program.read(ran.stdout);
    if (isOverBudget) return { error: "The budget ran out during the run.", over_budget: true, cost_usd };
    if (ran.failure || answer === null) {
      const cause = `The agent ${ran.failure ?? "gave no answer"}. ${truncate(error ?? outputTail(ran), 600)}`;
      return { error: cause.trim().toWellFormed(), cost_usd };
    }
    if (ran.isTruncated || !fitsIn(answer, MAX_TEXT_BYTES))
      return { error: `The agent's answer is larger than the limit of ${MAX_TEXT_BYTES / 1024} KB.`, cost_usd };
    const output = answer.toWellFormed();
    if (!run) return { execution: { output }, cost_usd };

    const after = workspace.snapshot();
    const outcome: RunOutcome = {
      answer: output,
      toolCalls: (toolCalls ?? []).map((call) => call.replaceAll(`${workspace.root}/`, "").toWellFormed()),
      paths: [...after.keys()],
      changes: changesBetween(before, after),
      readText: (path) => workspace.readText(path),
    };
    const files = workspace.describe(outcome.changes);
    const checks = await applyChecks(run, outcome, execute);
    if (typeof checks === "string") return { error: checks, cost_usd };
    return { execution: { output, tool_calls: toolCalls && shorten(outcome.toolCalls), files, checks }, cost_usd };
  } finally {
    workspace.remove();
  }
}

function prepare(workspace: Workspace, setup: AgentSetup, { variant, content, files, checks }: AgentRun): void {
  const { program, skill, bundles, checkCommands } = setup;
  const untrusted = checks.find(({ command }) => command !== undefined && !checkCommands.includes(command));
  if (untrusted) {
    throw new CliError(
      `The command of the check "${untrusted.id}" is not in your own files, so it was not run. ` +
        "Pull the checklist and review its commands, or give the checklist with --checklist.",
    );
  }
  for (const path of files) workspace.add(readCaseFiles(skill, path));
  // In a run without the skill, a preset agent gets no skill file, and the user's own command gets an empty one.
  if (variant === "without_skill" && program.isPreset) return;
  // A preset agent does not load a skill that has no front matter.
  const needsFrontMatter = program.isPreset && !splitSkill(content).head.includes("---");
  const text = {
    path: SKILL_FILE,
    bytes: Buffer.from(needsFrontMatter ? newSkillFile(skill.name, "", content) : content),
    mode: 0o644,
  };
  workspace.add([...(variant === "without_skill" ? [] : bundles[variant]), text], workspace.skillPath);
  // Link to the skill's node_modules, which its scripts may import but which is too large to copy.
  const packages = join(skill.folder, "node_modules");
  if (variant !== "without_skill" && skill.hasOwnFolder && existsSync(packages))
    symlinkSync(packages, join(workspace.root, workspace.skillPath, "node_modules"), "junction");
}

function promptFor({ program, skill }: AgentSetup, request: AgentRequest): string {
  if (request.role !== "execute" || !program.isPreset) return request.prompt;
  const { variant, files } = request;
  const prompt =
    files.length > 0 ? `${request.prompt}\n\nFiles in the working folder: ${files.join(", ")}` : request.prompt;
  if (variant !== "without_skill") return program.invoke(skill.name, prompt);
  // At the start of a prompt, a slash would be read as one of the agent's own commands.
  return prompt.trimStart().startsWith("/") ? `Request: ${prompt}` : prompt;
}

/**
 * Returns an error message instead of results if a check's command could not be started, since such a failure says
 * nothing about the skill.
 */
async function applyChecks(
  { checks }: AgentRun,
  outcome: RunOutcome,
  execute: Execute,
): Promise<CheckResult[] | string> {
  // Files are checked first, because a command may change them.
  const found = checks.map((check) => ({ check, violations: violationsOf(check, outcome) }));
  for (const { check, violations } of found) {
    if (check.command === undefined) continue;
    const ran = await execute(check.command, { input: outcome.answer, isUserCommand: true });
    if (NOT_STARTED.includes(ran.exitCode ?? 0) && !startsInWorkspace(check.command))
      return `The command of the check "${check.id}" could not be started. ${outputTail(ran)}`;
    if (ran.failure) violations.push(`The command ${ran.failure}. ${outputTail(ran)}`.trim());
  }
  return found.map(({ check, violations }) => toCheckResult(check, violations));
}

/** A command such as ./build.sh may be missing because the agent did not write it, which is a failure of the skill. */
function startsInWorkspace(command: string): boolean {
  return /(?:^|[\s;&|])(?:\.\/|(?:ba)?sh\s+[\w.])/.test(command);
}

/** Keeps the first and the last calls of a long run. */
function shorten(calls: string[]): string[] {
  const lines = calls.map((call) => truncate(oneLine(call), EXECUTION_LIMITS.toolCall));
  const excess = lines.length - EXECUTION_LIMITS.toolCalls;
  return excess > 0 ? lines.toSpliced(EXECUTION_LIMITS.toolCalls / 2, excess + 1, `(${excess + 1} more calls)`) : lines;
}

// Runs an agent once. The agent either runs a case, with the skill installed in a fresh workspace, or acts as the judge
// or the editor. A "preset" agent is claude or codex, as opposed to the user's own command.

import { existsSync, symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import type { AgentRequest, AgentResult, CaseRunRequest } from "../../evals/agent.ts";
import type { CheckResult } from "../../evals/checklist.ts";
import { EXECUTION_LIMITS } from "../../evals/execution.ts";
import { oneLine, truncate } from "../../lib/text/strings.ts";
import { fitsInBytes, MAX_TEXT_BYTES } from "../../platform/config/fields.ts";
import { newSkillFile, splitSkill } from "../../skills/skill-file.ts";
import { SKILL_FILE } from "../files/skill-folder.ts";
import { CliError } from "../output.ts";
import { type ProcessResult, runProcess } from "../process.ts";
import { redactSecrets, workspaceEnvironment } from "./environment.ts";
import { type AgentSetup, readCaseFiles } from "./setup.ts";
import { changesBetween, type RunOutcome, toCheckResult, violationsOf, Workspace } from "./workspace.ts";

/** The shell's exit codes for a command that it cannot execute or find. */
const NOT_STARTED_EXIT_CODES = [126, 127];

type RunCommand = (
  command: string | string[],
  options?: { input?: string; isSetupOrCheck?: boolean },
) => Promise<ProcessResult>;

const outputTail = ({ tail }: ProcessResult): string => oneLine(tail).slice(-400).toWellFormed();

/**
 * If the agent gives no answer, the result has an `error`, which the server treats as missing data rather than
 * as a score of zero.
 */
export async function runAgent(
  setup: AgentSetup,
  request: AgentRequest,
  maxUsd: number | null,
  signal: AbortSignal,
): Promise<AgentResult> {
  const { program, skill, timeoutSeconds } = setup;
  const workspace = new Workspace(posix.join(program.skillsFolder, skill.name));
  const runCommand: RunCommand = async (command, { input, isSetupOrCheck } = {}) => {
    const env = {
      ...workspaceEnvironment(workspace.root, isSetupOrCheck ? [] : program.withheldKeys),
      WHETSTONE_ROLE: request.role,
      WHETSTONE_SKILL_DIR: join(workspace.root, workspace.skillPath),
      // The agent is not told where the checks are. Only the --setup command and the checks' own commands are told.
      ...(isSetupOrCheck && { WHETSTONE_EVALS_DIR: setup.evalsFolder }),
    };
    const result = await runProcess({ command, input, cwd: workspace.root, env, timeoutSeconds, signal });
    return { ...result, stdout: redactSecrets(result.stdout), tail: redactSecrets(result.tail) };
  };
  try {
    const caseRequest = request.role === "execute" ? request : null;
    if (caseRequest) prepareWorkspace(workspace, setup, caseRequest);
    if (caseRequest && setup.setupCommand) {
      const result = await runCommand(setup.setupCommand, { isSetupOrCheck: true });
      if (result.failure)
        return { error: `The --setup command ${result.failure}. ${outputTail(result)}`.trim(), cost_usd: 0 };
    }
    const before = workspace.snapshot();
    const result = await runCommand(program.command(request.role, maxUsd), { input: buildPrompt(setup, request) });
    const { answer, error, isOverBudget, toolCalls, costUsd: cost_usd } = program.parseOutput(result.stdout);
    if (isOverBudget) return { error: "The budget ran out during the run.", over_budget: true, cost_usd };
    if (result.failure || answer === null) {
      const cause = `The agent ${result.failure ?? "gave no answer"}. ${truncate(error ?? outputTail(result), 600)}`;
      return { error: cause.trim().toWellFormed(), cost_usd };
    }
    if (result.isTruncated || !fitsInBytes(answer, MAX_TEXT_BYTES))
      return { error: `The agent's answer is larger than the limit of ${MAX_TEXT_BYTES / 1024} KB.`, cost_usd };
    const output = answer.toWellFormed();
    if (!caseRequest) return { execution: { output }, cost_usd };

    const after = workspace.snapshot();
    const outcome: RunOutcome = {
      answer: output,
      toolCalls: (toolCalls ?? []).map((call) => call.replaceAll(`${workspace.root}/`, "").toWellFormed()),
      paths: [...after.keys()],
      changes: changesBetween(before, after),
      readText: (path) => workspace.readText(path),
    };
    const files = workspace.readChangedFiles(outcome.changes);
    const checks = await runChecks(caseRequest, outcome, runCommand);
    if (typeof checks === "string") return { error: checks, cost_usd };
    return {
      execution: { output, tool_calls: toolCalls && shortenToolCalls(outcome.toolCalls), files, checks },
      cost_usd,
    };
  } finally {
    workspace.remove();
  }
}

function prepareWorkspace(
  workspace: Workspace,
  setup: AgentSetup,
  { variant, content, files, checks }: CaseRunRequest,
): void {
  const { program, skill, supportingFiles, trustedCheckCommands } = setup;
  const untrustedCheck = checks.find(({ command }) => command !== undefined && !trustedCheckCommands.includes(command));
  if (untrustedCheck) {
    throw new CliError(
      `The command of the check "${untrustedCheck.id}" is not in your own files, so it was not run. ` +
        "Pull the checklist and review its commands, or give the checklist with --checklist.",
    );
  }
  for (const path of files) workspace.add(readCaseFiles(skill, path));
  // `variant` says which copy of the skill to install. For "without_skill", a preset agent gets no skill file, and the
  // user's own command gets an empty file.
  if (variant === "without_skill" && program.isPreset) return;
  // A preset agent does not load a skill that has no front matter.
  const needsFrontMatter = program.isPreset && !splitSkill(content).head.includes("---");
  const skillFile = {
    path: SKILL_FILE,
    bytes: Buffer.from(needsFrontMatter ? newSkillFile(skill.name, "", content) : content),
    mode: 0o644,
  };
  workspace.add([...(variant === "without_skill" ? [] : supportingFiles[variant]), skillFile], workspace.skillPath);
  // Link to the skill's node_modules, which its scripts may import but which is too large to copy.
  const nodeModules = join(skill.folder, "node_modules");
  if (variant !== "without_skill" && skill.hasOwnFolder && existsSync(nodeModules))
    symlinkSync(nodeModules, join(workspace.root, workspace.skillPath, "node_modules"), "junction");
}

function buildPrompt({ program, skill }: AgentSetup, request: AgentRequest): string {
  if (request.role !== "execute" || !program.isPreset) return request.prompt;
  const { variant, files } = request;
  const prompt =
    files.length > 0 ? `${request.prompt}\n\nFiles in the working folder: ${files.join(", ")}` : request.prompt;
  if (variant !== "without_skill") return program.promptWithSkill(skill.name, prompt);
  // At the start of a prompt, a slash would be read as one of the agent's own commands.
  return prompt.trimStart().startsWith("/") ? `Request: ${prompt}` : prompt;
}

/**
 * Returns an error message instead of results if a check's command could not be started, since such a failure says
 * nothing about the skill.
 */
async function runChecks(
  { checks }: CaseRunRequest,
  outcome: RunOutcome,
  runCommand: RunCommand,
): Promise<CheckResult[] | string> {
  // Inspect the files before running any check's command, because a command may change them.
  const violationsByCheck = checks.map((check) => ({ check, violations: violationsOf(check, outcome) }));
  for (const { check, violations } of violationsByCheck) {
    if (check.command === undefined) continue;
    const result = await runCommand(check.command, { input: outcome.answer, isSetupOrCheck: true });
    if (NOT_STARTED_EXIT_CODES.includes(result.exitCode ?? 0) && !runsWorkspaceFile(check.command))
      return `The command of the check "${check.id}" could not be started. ${outputTail(result)}`;
    if (result.failure) violations.push(`The command ${result.failure}. ${outputTail(result)}`.trim());
  }
  return violationsByCheck.map(({ check, violations }) => toCheckResult(check, violations));
}

/**
 * Whether the command runs a script in the workspace, such as ./build.sh. The agent was meant to write that script, so
 * a missing script counts as a failed check rather than as an error.
 */
function runsWorkspaceFile(command: string): boolean {
  return /(?:^|[\s;&|])(?:\.\/|(?:ba)?sh\s+[\w.])/.test(command);
}

/** Truncates each call, and omits the middle of a list that is too long. */
function shortenToolCalls(calls: string[]): string[] {
  const lines = calls.map((call) => truncate(oneLine(call), EXECUTION_LIMITS.toolCallLength));
  const excess = lines.length - EXECUTION_LIMITS.toolCallCount;
  return excess > 0
    ? lines.toSpliced(EXECUTION_LIMITS.toolCallCount / 2, excess + 1, `(${excess + 1} more calls)`)
    : lines;
}

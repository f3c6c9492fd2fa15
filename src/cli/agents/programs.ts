// How each kind of agent is started, and how its output is read. Whetstone only starts the user's installed program: it
// never reads that program's credentials, and never passes a flag that bypasses the program's sandbox or permissions.

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { z } from "zod";
import type { AgentRequest } from "../../evals/agent.ts";
import { shellQuote } from "../output.ts";
import { MODEL_KEY_VARIABLES } from "./environment.ts";

export interface AgentReply {
  /** Null if the agent stopped before it gave an answer. */
  answer: string | null;
  error?: string;
  isOverBudget?: boolean;
  toolCalls?: string[];
  costUsd?: number;
}

export interface AgentProgram {
  name: string;
  /** Where the agent looks for skills, relative to the workspace. */
  skillsFolder: string;
  /** Describes the agent's sandbox, for the notice that is shown before the first run. */
  sandboxNotice: string;
  /** True for claude and codex. False for the user's own command, whose tool calls Whetstone cannot see. */
  isPreset: boolean;
  reportsCost: boolean;
  /** The names of the model API keys that this agent has no use for. They are removed from its environment. */
  withheldKeys: string[];
  /**
   * The command that starts the agent. `role` is "execute" to run a case, or else "judge" or "editor". `maxUsd` is the
   * most that this run may cost.
   */
  command(role: AgentRequest["role"], maxUsd: number | null): string | string[];
  /** Adds an instruction to use the installed skill, which the agent would otherwise be free to ignore. */
  promptWithSkill(skill: string, prompt: string): string;
  parseOutput(stdout: string): AgentReply;
  /**
   * A value that changes whenever the agent's model may have changed. It is part of the agent's fingerprint, the hash
   * under which the server caches the agent's results.
   */
  modelSettings(): unknown;
}

/** Returns the JSON lines that match the schema. Agents print other events too, and add new kinds over time. */
function parseEvents<Event>(stdout: string, schema: z.ZodType<Event>): Event[] {
  return stdout.split("\n").flatMap((line) => {
    try {
      return [schema.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
}

const claudeResult = z.object({
  type: z.literal("result"),
  subtype: z.string(),
  is_error: z.boolean().optional(),
  result: z.string().optional(),
  errors: z.array(z.string()).optional(),
  total_cost_usd: z.number().nonnegative().optional(),
});
const claudeMessage = z.object({ type: z.literal("assistant"), message: z.object({ content: z.array(z.unknown()) }) });
const claudeToolUse = z.object({
  type: z.literal("tool_use"),
  name: z.string(),
  input: z.record(z.string(), z.unknown()),
});

/**
 * Claude Code may run shell commands only inside its sandbox, where it need not ask for permission. It fails if no
 * sandbox is available.
 */
const CLAUDE_SANDBOX = {
  sandbox: { enabled: true, failIfUnavailable: true, autoAllowBashIfSandboxed: true, allowUnsandboxedCommands: false },
};

function claudeProgram(model: string | undefined): AgentProgram {
  return {
    name: "claude",
    skillsFolder: ".claude/skills",
    sandboxNotice: "It may edit files in the workspace, and runs commands in Claude Code's sandbox.",
    isPreset: true,
    reportsCost: true,
    withheldKeys: MODEL_KEY_VARIABLES.filter((name) => name !== "ANTHROPIC_API_KEY"),
    command: (role, maxUsd) => [
      ...["claude", "-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"],
      // Ignore the skills that the user has installed. An installed copy of the skill would override the copy under
      // test, and would also be available in the runs that are meant to have no skill (--without-skill).
      ...["--setting-sources", "project", "--strict-mcp-config"],
      ...(role === "execute"
        ? ["--permission-mode", "acceptEdits", "--settings", JSON.stringify(CLAUDE_SANDBOX)]
        : ["--permission-mode", "dontAsk", "--tools", ""]),
      ...(model && role === "execute" ? ["--model", model] : []),
      ...(maxUsd === null ? [] : ["--max-budget-usd", Math.max(maxUsd, 0.0001).toFixed(4)]),
    ],
    promptWithSkill: (skill, prompt) => `/${skill} ${prompt}`,
    parseOutput(stdout) {
      const resultEvent = parseEvents(stdout, claudeResult).at(-1);
      const toolCalls = parseEvents(stdout, claudeMessage)
        .flatMap(({ message }) => message.content.flatMap((block) => claudeToolUse.safeParse(block).data ?? []))
        .map(
          ({ name, input }) => `${name}: ${typeof input.command === "string" ? input.command : JSON.stringify(input)}`,
        );
      if (!resultEvent) return { answer: null };
      const costUsd = resultEvent.total_cost_usd;
      if (resultEvent.subtype === "success" && !resultEvent.is_error)
        return { answer: resultEvent.result ?? "", toolCalls, costUsd };
      const error = resultEvent.result || resultEvent.errors?.join(" ") || resultEvent.subtype;
      return { answer: null, error, costUsd, isOverBudget: resultEvent.subtype === "error_max_budget_usd" };
    },
    modelSettings: () => model ?? process.env.ANTHROPIC_MODEL,
  };
}

const codexItem = z.discriminatedUnion("type", [
  z.object({ type: z.literal("agent_message"), text: z.string() }),
  z.object({ type: z.literal("command_execution"), command: z.string(), exit_code: z.number().nullish() }),
  z.object({ type: z.literal("file_change"), changes: z.array(z.object({ path: z.string() })) }),
  z.object({ type: z.literal("mcp_tool_call"), server: z.string(), tool: z.string() }),
  z.object({ type: z.literal("web_search"), query: z.string() }),
]);
const codexCompletedItem = z.object({ type: z.literal("item.completed"), item: codexItem });
const codexTurnEnd = z.object({
  type: z.enum(["turn.completed", "turn.failed"]),
  error: z.object({ message: z.string() }).optional(),
});

function describeCodexToolCalls(item: z.output<typeof codexItem>): string[] {
  switch (item.type) {
    case "agent_message":
      return [];
    case "command_execution":
      return [`Bash: ${item.command}${item.exit_code ? ` (exit code ${item.exit_code})` : ""}`];
    case "file_change":
      return item.changes.map(({ path }) => `Edit: ${path}`);
    case "mcp_tool_call":
      return [`mcp__${item.server}__${item.tool}`];
    case "web_search":
      return [`WebSearch: ${item.query}`];
  }
}

function codexProgram(model: string | undefined): AgentProgram {
  const skillsFolder = ".agents/skills";
  return {
    name: "codex",
    skillsFolder,
    sandboxNotice: "It runs commands in Codex's workspace-write sandbox.",
    isPreset: true,
    reportsCost: false,
    // Every other provider's key is passed on, because Codex can be configured to use any of those providers.
    withheldKeys: ["ANTHROPIC_API_KEY"],
    command: (role) => [
      ...["codex", "exec", "--json", "--skip-git-repo-check", "--ephemeral"],
      ...["--sandbox", role === "execute" ? "workspace-write" : "read-only"],
      ...(model && role === "execute" ? ["--model", model] : []),
      "-",
    ],
    // The path disambiguates the skill if the user has installed one of the same name.
    promptWithSkill: (skill, prompt) => `Use the skill $${skill} in ${skillsFolder}/${skill}/SKILL.md.\n\n${prompt}`,
    parseOutput(stdout) {
      const items = parseEvents(stdout, codexCompletedItem).map(({ item }) => item);
      const turnEnd = parseEvents(stdout, codexTurnEnd).at(-1);
      if (turnEnd?.type !== "turn.completed") return { answer: null, error: turnEnd?.error?.message };
      const answer = items.findLast((item) => item.type === "agent_message")?.text ?? "";
      return { answer, toolCalls: items.flatMap(describeCodexToolCalls) };
    },
    // Codex's config.toml may hold secrets, so its modification time is used instead of its content.
    modelSettings: () =>
      model ??
      statSync(join(process.env.CODEX_HOME ?? join(homedir(), ".codex"), "config.toml"), { throwIfNoEntry: false })
        ?.mtimeMs,
  };
}

/**
 * Matches an unquoted word of a shell command, or a quoted word that the shell does not expand. Does not match the
 * target of a redirection.
 */
const COMMAND_WORD = /(?<=^|[\s;|&])(?<!>\s+)(?:"([^"$`\\]+)"|'([^']+)'|([^\s"'$`\\;|&<>()*]+))(?=$|[\s;|&])/g;
const LOOKS_LIKE_PROGRAM = /^\.{0,2}\/|\.(?:py|sh|[cm]?[jt]s|rb|pl|ps1)$/;
/** Matches what precedes a program's name: the command's start or a shell separator, then any variable assignments. */
const BEFORE_PROGRAM = /(?:^|[;|&\n])\s*(?:\w+=\S*\s+)*$/;
const HOME_PREFIX = /(?<=^|[\s"])(?:~|\$HOME|\$\{HOME\})(?=\/)/g;

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** Takes a match of COMMAND_WORD. If the word is the path of one of the user's scripts, returns its absolute path. */
function resolveScript({
  1: doubleQuoted,
  2: singleQuoted,
  3: unquoted,
  index,
  input,
}: RegExpExecArray): string | undefined {
  const path = doubleQuoted ?? singleQuoted ?? unquoted ?? "";
  const isProgram = LOOKS_LIKE_PROGRAM.test(path) || (path.includes("/") && BEFORE_PROGRAM.test(input.slice(0, index)));
  return isProgram && isFile(path) ? resolve(path) : undefined;
}

/**
 * Makes the paths of the command's scripts absolute, because the user gives them relative to the current folder but the
 * command runs in the workspace.
 */
export function withAbsoluteScriptPaths(command: string): string {
  return [...command.matchAll(COMMAND_WORD)].reduceRight((text, word) => {
    const script = resolveScript(word);
    return script ? text.slice(0, word.index) + shellQuote(script) + text.slice(word.index + word[0].length) : text;
  }, command);
}

/** The full path of each script, and of each program on the PATH, that is mentioned in a shell command. */
export function findProgramPaths(command: string): string[] {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return [...command.replace(HOME_PREFIX, homedir).matchAll(COMMAND_WORD)].flatMap(
    (word) => resolveScript(word) ?? folders.map((folder) => join(folder, word[0])).find(isFile) ?? [],
  );
}

function customProgram(command: string): AgentProgram {
  const resolvedCommand = withAbsoluteScriptPaths(command);
  return {
    name: "your command",
    skillsFolder: ".agents/skills",
    sandboxNotice: "It has no sandbox, and runs with your permissions.",
    isPreset: false,
    reportsCost: false,
    withheldKeys: [],
    command: () => resolvedCommand,
    promptWithSkill: (_skill, prompt) => prompt,
    parseOutput: (stdout) => ({ answer: stdout.trimEnd() }),
    modelSettings: () => null,
  };
}

/** `agent` is the value of --agent. `model` is the model with which a preset agent (claude or codex) runs the skill. */
export function createProgram(agent: string, model?: string): AgentProgram {
  return agent === "claude" ? claudeProgram(model) : agent === "codex" ? codexProgram(model) : customProgram(agent);
}

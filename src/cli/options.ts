// Parses option values, and declares the options that several commands share. Every command loads this file,
// so keep heavy imports out of it.

import { type Command, InvalidArgumentError, Option } from "commander";

export function parseNumber(text: string): number {
  if (!/^-?(?:\d+(?:\.\d*)?|\.\d+)(?:e-?\d+)?$/.test(text))
    throw new InvalidArgumentError("Give a number, such as 0.5.");
  return Number(text);
}

export function parseFraction(text: string): number {
  const value = parseNumber(text);
  if (value < 0 || value > 1) throw new InvalidArgumentError("Give a number from 0 to 1, such as 0.8.");
  return value;
}

export function integerParser(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function collectValues(text: string, previous: string[] = []): string[] {
  return [...previous, text];
}

export function collectCommaList(text: string, previous: string[] = []): string[] {
  return [...previous, ...text.split(",").flatMap((item) => item.trim() || [])];
}

export function collectProposalIds(text: string, previous: string[] = []): string[] {
  if (collectCommaList(text).length === 0) throw new InvalidArgumentError("The proposal's id is empty.");
  return [...new Set(collectCommaList(text, previous))];
}

export function endTrialOption(): Option {
  return new Option("--yes", "do not ask before ending a running trial");
}

export function budgetOption(defaultText: string): Option {
  return new Option("--budget <usd>", `spending limit in US dollars (default: ${defaultText})`).argParser(parseUsd);
}

export function parseUsd(text: string): number {
  const usd = parseNumber(text.replace(/^\$/, ""));
  if (usd <= 0) throw new InvalidArgumentError("Give an amount above 0.");
  return usd;
}

export function withCaseOptions(command: Command): Command {
  return command
    .option("--checklist <file>", "the checks to score with (default: the skill's evals/checklist.yaml)")
    .option(
      "--cases <file>",
      "test cases as JSON, JSON Lines, YAML, CSV, text or promptfoo tests (default: the skill's evals/evals.json)",
    )
    .option("--test-input <text>", "a test case to use instead of evals.json; can be repeated", collectValues);
}

export function withAgentOptions(command: Command): Command {
  return command
    .optionsGroup("With an agent:")
    .option("--agent <agent>", "run the skill with its tools: claude, codex, or a command that reads the prompt")
    .option("--setup <command>", "a command to run in each workspace before the agent")
    .option("--concurrency <number>", "how many runs of the agent to allow at once (default: 4)", integerParser(1, 24))
    .option("--max-runs <number>", "limit on runs of the skill, for an agent that reports no cost", integerParser(1));
}

/** The skill can be given as an argument or with `--skill`. */
export function withSkillArgument(command: Command): Command {
  return command
    .argument("[skill]", "the name of a skill under skills/ or .claude/skills/, or a path")
    .option("--skill <skill>", "same as the argument");
}

export function withVariadicSkillArgument(
  command: Command,
  help = "names, paths, or folders of skills (default: all local skills)",
): Command {
  return command.argument("[skill...]", help).option("--skill <skill>", "same as the argument", collectValues);
}

// Parsers for the values of options, and the options that several commands share.
import { type Command, InvalidArgumentError, Option } from "commander";

export function toNumber(text: string): number {
  if (!/^-?(?:\d+(?:\.\d*)?|\.\d+)(?:e-?\d+)?$/.test(text))
    throw new InvalidArgumentError("Give a number, such as 0.5.");
  return Number(text);
}

export function toWhole(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

export function budgetOption(fallback: string): Option {
  return new Option("--budget <usd>", `the most to spend, in dollars (default: ${fallback})`).argParser((text) => {
    const usd = toNumber(text.replace(/^\$/, ""));
    if (usd <= 0) throw new InvalidArgumentError("Give an amount above 0.");
    return usd;
  });
}

/** The skill may be named with or without `--skill`. */
export function takingSkill(command: Command): Command {
  return command
    .argument("[skill]", "a folder under skills/ or .claude/skills/, or a path")
    .option("--skill <skill>", "the same as the argument");
}

export function takingSkills(
  command: Command,
  help = "names, paths, or folders of skills (default: all that are here)",
): Command {
  return command.argument("[skill...]", help).option("--skill <skill>", "the same as the argument", repeated);
}

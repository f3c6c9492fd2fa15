// Checks how a command's flags are combined, and formats flags for the commands that the CLI suggests.

import { CliError, commandHint, shellQuote } from "./output.ts";

const toFlag = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** For each entry of `dependencies`, throws if one of its `dependents` is given without any of its `prerequisites`. */
export function requirePrerequisiteFlags<Flags extends object>(
  flags: Flags,
  dependencies: [prerequisites: (keyof Flags & string)[], dependents: (keyof Flags & string)[]][],
): void {
  const isGiven = (name: keyof Flags): boolean => flags[name] !== undefined;
  for (const [prerequisites, dependents] of dependencies) {
    const unusableFlag = !prerequisites.some(isGiven) && dependents.find(isGiven);
    if (unusableFlag) throw new CliError(`${toFlag(unusableFlag)} requires ${prerequisites.map(toFlag).join(" or ")}.`);
  }
}

/**
 * These flags cannot change once a job has started, so they cannot be used with --resume. The exception is a job with
 * --agent: the agent runs on this machine, so the command needs these flags again.
 */
const FLAGS_FIXED_AT_START = ["checklist", "cases", "modelExecute", "against"] as const;

export function refuseFixedFlagsOnResume(
  flags: Partial<Record<"resume" | "agent" | (typeof FLAGS_FIXED_AT_START)[number], unknown>>,
): void {
  const immutableFlag =
    flags.resume !== undefined && !flags.agent && FLAGS_FIXED_AT_START.find((name) => flags[name] !== undefined);
  if (immutableFlag)
    throw new CliError(`--resume cannot be used with ${toFlag(immutableFlag)}, which is fixed when a job starts.`);
}

/** Formats a command for the user to run. Flags that are undefined or false are left out. */
export function commandHintWithFlags(
  command: string,
  flags: Record<string, string | number | boolean | undefined>,
): string {
  const words = Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `--${name}` : [`--${name}`, shellQuote(String(value))];
  });
  return [commandHint(command), ...words].join(" ");
}

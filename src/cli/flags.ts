// Checks how a command's flags are combined, and formats flags for the commands that the CLI suggests.

import { CliError, commandHint, shellQuote } from "./output.ts";

const toFlag = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** Throws if a flag in a rule's `dependants` is given without any of the rule's `needed` flags. */
export function requireDependentFlags<Flags extends object>(
  flags: Flags,
  rules: [needed: (keyof Flags & string)[], dependants: (keyof Flags & string)[]][],
): void {
  const isGiven = (name: keyof Flags): boolean => flags[name] !== undefined;
  for (const [needed, dependants] of rules) {
    const unusableFlag = !needed.some(isGiven) && dependants.find(isGiven);
    if (unusableFlag) throw new CliError(`${toFlag(unusableFlag)} requires ${needed.map(toFlag).join(" or ")}.`);
  }
}

/**
 * These flags are fixed when a job starts, so --resume refuses them. The exception is a job with --agent, which runs on
 * this machine and needs these flags again.
 */
const FIXED_WITHOUT_AGENT = ["checklist", "cases", "modelExecute", "against"] as const;

export function refuseChangesOnResume(
  flags: Partial<Record<"resume" | "agent" | (typeof FIXED_WITHOUT_AGENT)[number], unknown>>,
): void {
  const fixed =
    flags.resume !== undefined && !flags.agent && FIXED_WITHOUT_AGENT.find((name) => flags[name] !== undefined);
  if (fixed) throw new CliError(`--resume cannot be used with ${toFlag(fixed)}, which is fixed when a job starts.`);
}

/** Formats a command for the user to run. Flags that are undefined or false are left out. */
export function commandLine(command: string, flags: Record<string, string | number | boolean | undefined>): string {
  const words = Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `--${name}` : [`--${name}`, shellQuote(String(value))];
  });
  return [commandHint(command), ...words].join(" ");
}

// Reads and saves local mode's settings, which come from the environment and .dev.vars, and compares them with those of
// a running server.

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { parseEnv } from "node:util";
import { writeFileSync } from "atomically";
import { splitLines, stripBom } from "../../lib/text/strings.ts";
import {
  findSettingErrors,
  isSettingName,
  LIMIT_SETTING_NAMES,
  SETTING_NAMES,
  type SettingName,
  type Settings,
  SPEND_CAP_NAMES,
} from "../../platform/config/settings.ts";
import { readText } from "../files/text-file.ts";
import { CliError } from "../output.ts";

const SETTINGS_FILE = ".dev.vars";

type Variables = Record<string, string | undefined>;

const readFileLines = (): string[] => splitLines(existsSync(SETTINGS_FILE) ? stripBom(readText(SETTINGS_FILE)) : "");

/**
 * Parses .dev.vars. Throws on a malformed line, which `parseEnv` would skip, silently leaving the setting at its
 * default.
 */
function readFileVariables(): Variables {
  const lines = readFileLines().map((line) => line.trim());
  const variables = parseEnv(lines.map((line) => (line.startsWith("#") ? "" : line)).join("\n"));
  // The second and later lines of quoted multi-line values.
  const continuationLines = new Set(Object.values(variables).flatMap((value = "") => value.split("\n").slice(1)));
  const malformedIndex = lines.findIndex((line) => {
    const name = /^(?:export\s+)?([\w.-]+)\s*=/.exec(line)?.[1];
    if (name) return isSettingName(name) && !Object.hasOwn(variables, name);
    return (
      line &&
      !line.startsWith("#") &&
      !continuationLines.has(line) &&
      !continuationLines.has(line.replace(/["'`][^"'`]*$/, ""))
    );
  });
  if (malformedIndex < 0) return variables;
  throw new CliError(
    `${SETTINGS_FILE}, line ${malformedIndex + 1}: write it as NAME=value, and close any quote above it.`,
  );
}

/**
 * Reads the settings from the environment, falling back to .dev.vars. An empty value turns a setting off. Throws on an
 * invalid value or a misspelt name, rather than using the default.
 */
export function readLocalSettings(): Settings {
  const fileVars = readFileVariables();
  const variables = { ...fileVars, ...process.env };
  // A spend cap cannot be turned off, so an empty environment variable must not override the cap in the file.
  for (const name of SPEND_CAP_NAMES) variables[name] ||= fileVars[name];
  // Other tools read the base URL from OPENAI_API_BASE. If it names another provider, ignoring it would send that
  // provider's key to OpenAI.
  variables.OPENAI_BASE_URL ??= variables.OPENAI_API_BASE;
  const settingEntries = SETTING_NAMES.map((name) => [name, variables[name]]);
  // The environment also holds other programs' variables, so an environment variable counts as misspelt only if its
  // name resembles that of a spend cap or of the retention period.
  const errors = new Set([
    ...findSettingErrors({ ...fileVars, ...Object.fromEntries(settingEntries) }),
    ...findSettingErrors(variables, LIMIT_SETTING_NAMES),
  ]);
  if (errors.size > 0)
    throw new CliError(`${[...errors].join(" ")} Settings come from the environment and ${SETTINGS_FILE}.`);
  return Object.fromEntries(settingEntries.filter(([, value]) => value));
}

/** Warnings about variables that Whetstone ignores. They are not errors, since another program may use them. */
export function settingWarnings(): string[] {
  const fileVars = readFileVariables();
  const unknownNames = Object.keys(fileVars).filter((name) => !isSettingName(name) && name !== "OPENAI_API_BASE");
  return [
    ...(unknownNames.length > 0
      ? [`${SETTINGS_FILE} sets ${unknownNames.join(", ")}, which Whetstone does not use.`]
      : []),
    ...findSettingErrors({ ...fileVars, ...process.env }),
  ];
}

/** Writes these settings to .dev.vars, keeping its other lines. */
export function saveSettings(settings: Settings): void {
  const isReplaced = (line: string): boolean => Object.keys(parseEnv(line)).some((name) => name in settings);
  const otherLines = readFileLines().filter((line) => !isReplaced(line));
  const newLines = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  writeFileSync(SETTINGS_FILE, `${[otherLines.join("\n").trim(), ...newLines].join("\n").trimStart()}\n`, {
    mode: 0o600,
  });
}

/**
 * Lets a command compare its model settings with a running server's. The values are hashed, so that no model key is
 * written to the data folder.
 */
export type SettingDigests = Partial<Record<SettingName, string>>;

/**
 * The settings that affect model calls, which are compared with a running server's. The regex lists the settings to
 * leave out, so that a newly added setting is compared by default.
 */
const MODEL_SETTINGS = SETTING_NAMES.filter((name) => !/^(?:ADMIN_KEY|PUBLIC_URL|RETENTION_DAYS|TELEGRAM_)/.test(name));

export function settingDigests(settings: Settings): SettingDigests {
  const digests = MODEL_SETTINGS.flatMap((name) => {
    const value = settings[name];
    return value ? [[name, createHash("sha256").update(value).digest("hex")]] : [];
  });
  return Object.fromEntries(digests);
}

/**
 * The model settings in which this command differs from a running server. An embedded server was started by another
 * command, so every setting must match. With `whetstone serve`, only the settings that this command sets must match,
 * and the command uses the server's values for the rest. Only an embedded server has a `leasePort`.
 */
export function differingSettings(
  settings: Settings,
  { leasePort, digests }: { leasePort: number | null; digests: SettingDigests | null },
): SettingName[] {
  if (!digests) return leasePort ? MODEL_SETTINGS : [];
  const ownDigests = settingDigests(settings);
  return MODEL_SETTINGS.filter((name) => (leasePort || ownDigests[name]) && ownDigests[name] !== digests[name]);
}

import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { writeFileSync } from "atomically";
import { SETTING_NAMES, type Settings } from "../../settings.ts";

const FILE = ".dev.vars";

const fileText = (): string => (existsSync(FILE) ? new TextDecoder().decode(readFileSync(FILE)) : "");

/** From the environment, or else from .dev.vars. An empty value turns a setting off. */
export function readSettings(): Settings {
  const file = parseEnv(fileText());
  const entries = SETTING_NAMES.map((name) => [name, process.env[name] ?? file[name]]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** Sets these in .dev.vars, and keeps its other lines. */
export function saveSettings(settings: Settings): void {
  const isReplaced = (line: string): boolean => Object.keys(parseEnv(line)).some((name) => name in settings);
  const kept = fileText()
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !isReplaced(line));
  const added = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  writeFileSync(FILE, `${[...kept, ...added].join("\n").trimStart()}\n`, { mode: 0o600 });
}

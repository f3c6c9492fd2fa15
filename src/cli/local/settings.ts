import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { SETTING_NAMES, type Settings } from "../../settings.ts";

/** From the environment, or else from .dev.vars. An empty value turns a setting off. */
export function readSettings(): Settings {
  const file = existsSync(".dev.vars") ? parseEnv(new TextDecoder().decode(readFileSync(".dev.vars"))) : {};
  const entries = SETTING_NAMES.map((name) => [name, process.env[name] ?? file[name]]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

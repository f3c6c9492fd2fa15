// Lets a command tell whether a running server would call models as the command's own settings say.
import { createHash } from "node:crypto";
import { SETTING_NAMES, type SettingName, type Settings } from "../../platform/config/settings.ts";

/** Hashes, so that no model key is written to the data folder. */
export type SettingDigests = Partial<Record<SettingName, string>>;

/** By exclusion, so that a new setting counts until someone decides otherwise. */
const MODEL_SETTINGS = SETTING_NAMES.filter((name) => !/^(?:ADMIN_KEY|PUBLIC_URL|RETENTION_DAYS|TELEGRAM_)/.test(name));

export function digestsOf(settings: Settings): SettingDigests {
  const digests = MODEL_SETTINGS.flatMap((name) => {
    const value = settings[name];
    return value ? [[name, createHash("sha256").update(value).digest("hex")]] : [];
  });
  return Object.fromEntries(digests);
}

/**
 * An embedded server is another command's, so every setting must agree. `serve` was started to be used, so a command
 * takes from it the settings that it does not give itself.
 */
export function differingSettings(
  settings: Settings,
  { leasePort, digests }: { leasePort: number | null; digests: SettingDigests | null },
): SettingName[] {
  if (!digests) return leasePort ? MODEL_SETTINGS : [];
  const own = digestsOf(settings);
  return MODEL_SETTINGS.filter((name) => (leasePort || own[name]) && own[name] !== digests[name]);
}

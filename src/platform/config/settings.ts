// The names and formats of the settings, and detection of invalid values and misspelt names.

import { distance } from "fastest-levenshtein";

/** A deployed Worker reads these from its secrets. Local mode reads them from the environment or .dev.vars. */
export const SETTING_NAMES = [
  "ADMIN_KEY",
  "PUBLIC_URL",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_BASE_URL",
  "OPENAI_API_KEY",
  "OPENAI_BASE_URL",
  "GEMINI_API_KEY",
  "GEMINI_BASE_URL",
  "OPENROUTER_API_KEY",
  "OPENROUTER_BASE_URL",
  "WORKERS_AI_API_KEY",
  "WORKERS_AI_BASE_URL",
  "LOCAL_MODEL_API_KEY",
  "LOCAL_MODEL_BASE_URL",
  "MODEL_WRITE",
  "MODEL_ANALYSE",
  "MODEL_JUDGE",
  "MODEL_PRICES",
  "MONTHLY_BUDGET_USD",
  "GENERATE_BUDGET_USD",
  "RETENTION_DAYS",
  "TELEGRAM_BOT_TOKEN",
  "TELEGRAM_CHAT_ID",
  "TELEGRAM_WEBHOOK_SECRET",
  "TELEGRAM_API_ROOT",
] as const;

export type SettingName = (typeof SETTING_NAMES)[number];
export type Settings = Partial<Record<SettingName, string>>;

export const SPEND_CAP_NAMES = ["MONTHLY_BUDGET_USD", "GENERATE_BUDGET_USD"] as const;
/**
 * The settings that limit spend or how long data is kept. If one is misspelt, its default applies, which may spend more
 * money or keep more data than the owner intended.
 */
export const LIMIT_SETTING_NAMES = [...SPEND_CAP_NAMES, "RETENTION_DAYS"] as const;

interface ValueFormat {
  accepts(value: string): boolean;
  expected: string;
}

const DOLLARS: ValueFormat = {
  accepts: (value) => value.trim() !== "" && Number.isFinite(Number(value)) && Number(value) >= 0,
  expected: "a number of dollars, such as 25",
};
const HTTP_URL: ValueFormat = {
  accepts: (value) => /^https?:$/.test(URL.parse(value)?.protocol ?? ""),
  expected: "an address that starts with https:// or http://",
};
const FORMATS: Partial<Record<SettingName, ValueFormat>> = {
  MONTHLY_BUDGET_USD: DOLLARS,
  GENERATE_BUDGET_USD: DOLLARS,
  RETENTION_DAYS: { accepts: (value) => /^[1-9]\d{0,4}$/.test(value), expected: "a whole number of days, such as 30" },
  PUBLIC_URL: HTTP_URL,
  ANTHROPIC_BASE_URL: HTTP_URL,
  OPENAI_BASE_URL: HTTP_URL,
  GEMINI_BASE_URL: HTTP_URL,
  OPENROUTER_BASE_URL: HTTP_URL,
  WORKERS_AI_BASE_URL: HTTP_URL,
  LOCAL_MODEL_BASE_URL: HTTP_URL,
  TELEGRAM_API_ROOT: HTTP_URL,
};

export function isSettingName(name: string): name is SettingName {
  return (SETTING_NAMES as readonly string[]).includes(name);
}

const MAX_EDIT_DISTANCE = 2;
const wordsOf = (name: string): string[] => name.toUpperCase().match(/[A-Z\d]+/g) ?? [];

/**
 * Whether `candidate` is `name` with a typo, or in another letter case or word order. For the `LIMIT_SETTING_NAMES`,
 * one word may also be missing or different. A name with a prefix other than WHETSTONE, such as GITHUB_RETENTION_DAYS,
 * is assumed to belong to another program.
 */
function isMisspelling(candidate: string, name: SettingName): boolean {
  const [words, expectedWords] = [wordsOf(candidate).filter((word) => word !== "WHETSTONE"), wordsOf(name)];
  const isNear = (a: string[], b: string[]): boolean => distance(a.join(""), b.join("")) <= MAX_EDIT_DISTANCE;
  if (isNear(words, expectedWords) || isNear(words.toSorted(), expectedWords.toSorted())) return true;
  if (!(LIMIT_SETTING_NAMES as readonly string[]).includes(name)) return false;
  // The first word says what the setting is about, so it may not differ, and may be missing only if two words remain.
  // "CACHE_DAYS" and "DAYS" are therefore not misspellings of RETENTION_DAYS.
  const without = (list: string[], index: number): string[] => list.toSpliced(index, 1);
  const differsInWord = (index: number): boolean =>
    index > 0 && words.length === expectedWords.length && isNear(without(words, index), without(expectedWords, index));
  const lacksWord = (index: number): boolean =>
    (index > 0 || words.length > 1) && isNear(words, without(expectedWords, index));
  return expectedWords.some((_, index) => lacksWord(index) || differsInWord(index));
}

/**
 * Reports each setting that has an invalid value, or that is unset while a variable looks like a misspelling of its
 * name. No message includes a value, since a secret may have been pasted into the wrong place.
 */
export function findSettingErrors(environment: object, names: readonly SettingName[] = SETTING_NAMES): string[] {
  return names.flatMap((name) => {
    const [value, format] = [(environment as Record<string, unknown>)[name], FORMATS[name]];
    if (value === undefined) {
      return Object.keys(environment)
        .filter((candidate) => !isSettingName(candidate) && isMisspelling(candidate, name))
        .map((candidate) => `${candidate} is not a setting. Rename it to ${name}, or set ${name} too.`);
    }
    return value === "" || !format || format.accepts(String(value)) ? [] : `${name} must be ${format.expected}.`;
  });
}

/**
 * When this is passed in place of a cron expression, the scheduled handler only deletes old data, and makes no model
 * calls.
 */
export const CLEANUP_ONLY_CRON = "upkeep";

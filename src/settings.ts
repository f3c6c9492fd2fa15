/** What an owner can set: as secrets when deployed, and locally in the environment or .dev.vars. */
export const SETTING_NAMES = [
  "ADMIN_KEY",
  "PUBLIC_URL",
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_BASE_URL",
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

export type Settings = Partial<Record<(typeof SETTING_NAMES)[number], string>>;

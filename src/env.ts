/** The Worker's bindings and settings. docs/configuration.md describes each setting. */
export interface Env {
  DB: D1Database;
  JOBS: DurableObjectNamespace;
  COURIER: DurableObjectNamespace;
  ADMIN_KEY?: string;
  ANTHROPIC_API_KEY?: string;
  ANTHROPIC_BASE_URL?: string;
  MODEL_WRITE?: string;
  MODEL_ANALYSE?: string;
  MODEL_JUDGE?: string;
  MODEL_PRICES?: string;
  MONTHLY_BUDGET_USD?: string;
  GENERATE_BUDGET_USD?: string;
  TELEGRAM_BOT_TOKEN?: string;
  TELEGRAM_CHAT_ID?: string;
  TELEGRAM_WEBHOOK_SECRET?: string;
  TELEGRAM_API_ROOT?: string;
}

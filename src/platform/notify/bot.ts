// The Telegram Bot API client. The command line imports this file, so it must not depend on the Worker runtime.

import { Api } from "grammy/web";
import type { Settings } from "../config/settings.ts";

export const LONG_POLL_TIMEOUT_SECONDS = 25;

export function hasTelegram(settings: Settings): boolean {
  return Boolean(settings.TELEGRAM_BOT_TOKEN && settings.TELEGRAM_CHAT_ID);
}

export function botApi(settings: Settings): Api {
  const apiRoot = settings.TELEGRAM_API_ROOT?.replace(/\/$/, "");
  // The timeout must be longer than a long-polling `getUpdates` request.
  return new Api(settings.TELEGRAM_BOT_TOKEN ?? "", {
    ...(apiRoot && { apiRoot }),
    timeoutSeconds: LONG_POLL_TIMEOUT_SECONDS + 5,
  });
}

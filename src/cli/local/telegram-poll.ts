import { setTimeout as sleep } from "node:timers/promises";
import { GrammyError } from "grammy/web";
import { SECOND } from "../../lib/time.ts";
import type { Settings } from "../../platform/config/settings.ts";
import { botApi } from "../../platform/notify/bot.ts";

/** Fetches Telegram's updates and hands them to the local webhook, since Telegram cannot reach a laptop. */
export async function pollTelegram(settings: Settings, serverUrl: string): Promise<void> {
  // Not grammy's own polling, which would delete the webhook of a deployment that shares this bot.
  const api = botApi(settings);
  let offset: number | undefined;
  for (;;) {
    try {
      const updates = await api.getUpdates({ offset, timeout: 25, allowed_updates: ["message", "callback_query"] });
      for (const update of updates) {
        if (settings.TELEGRAM_CHAT_ID) await forward(update, serverUrl, settings);
        else if (update.message) console.log(`Telegram: for this chat, set TELEGRAM_CHAT_ID=${update.message.chat.id}`);
        // Only now, so that an update that was not handled comes again.
        offset = update.update_id + 1;
      }
      if (updates.length === 0) await sleep(SECOND / 2);
    } catch (error) {
      const refusal = error instanceof GrammyError ? error : undefined;
      console.warn(`Telegram: ${(error as Error).message}`);
      if (refusal && [401, 404].includes(refusal.error_code))
        return console.warn("Telegram: check TELEGRAM_BOT_TOKEN and start again.");
      await sleep((refusal?.parameters.retry_after ?? (refusal?.error_code === 409 ? 60 : 5)) * SECOND);
    }
  }
}

async function forward(update: object, serverUrl: string, settings: Settings): Promise<void> {
  const response = await fetch(`${serverUrl}/telegram/webhook`, {
    method: "POST",
    headers: { "x-telegram-bot-api-secret-token": settings.TELEGRAM_WEBHOOK_SECRET ?? "" },
    body: JSON.stringify(update),
  });
  if (!response.ok) throw new Error(`an update could not be handled (${response.status})`);
}

// `whetstone telegram setup` checks a bot's token and finds the user's chat. In local mode it saves both in .dev.vars.
// For a deployed server, it registers the webhook and prints the secrets to set.

import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "grammy/web";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { botApi, LONG_POLL_TIMEOUT_SECONDS } from "../../platform/notify/bot.ts";
import { askSecret } from "../ask.ts";
import { readLocalSettings, saveSettings } from "../local/settings.ts";
import { CliError, type CommandResult, commandHint, isInteractive, print, printInfo } from "../output.ts";
import type { Session } from "../session.ts";

const MAX_WAIT_MS = 5 * MINUTE;

interface Options {
  chatId?: string;
  replaceWebhook?: boolean;
}

export async function runTelegramSetup({ url }: Session, options: Options): Promise<CommandResult> {
  const webhook = url && new URL("/telegram/webhook", url).href;
  if (webhook && !webhook.startsWith("https:")) {
    throw new CliError("A Telegram webhook needs an https URL. For a local server, unset WHETSTONE_URL.");
  }
  const settings = readLocalSettings();
  const token = (
    settings.TELEGRAM_BOT_TOKEN ?? (isInteractive() ? await askSecret("The token from @BotFather") : "")
  ).trim();
  if (!/^\d+:[\w-]+$/.test(token))
    throw new CliError("Create a bot with @BotFather, and set its token as TELEGRAM_BOT_TOKEN.");
  const bot = botApi({ ...settings, TELEGRAM_BOT_TOKEN: token });
  const { username } = await bot.getMe().catch((error: Error) => {
    throw new CliError(`${error.message} Check the token, and that Telegram can be reached.`);
  });

  const { url: oldWebhook } = await bot.getWebhookInfo();
  if (oldWebhook && oldWebhook !== webhook && !(webhook && options.replaceWebhook)) {
    const advice = webhook ? "Use another bot, or give --replace-webhook" : "Use a second bot on this machine";
    throw new CliError(`@${username} already has a webhook at ${oldWebhook}. ${advice}.`);
  }
  // Finding the chat automatically needs getUpdates, which Telegram refuses while the bot has a webhook.
  if (oldWebhook && !options.chatId) throw new CliError(`@${username} has a webhook, so give your chat as --chat-id.`);
  const chat_id = options.chatId ?? (await waitForChatId(bot, username));
  await bot.sendMessage(chat_id, "Whetstone will send proposals and reports to this chat.");

  const json = { bot: username, chat_id };
  if (!webhook) {
    saveSettings({ TELEGRAM_BOT_TOKEN: token, TELEGRAM_CHAT_ID: chat_id });
    print(
      `Saved @${username} and the chat ${chat_id} in .dev.vars. Keep that file out of git, and start ${commandHint("serve")}.`,
    );
    return { json };
  }
  const secret = settings.TELEGRAM_WEBHOOK_SECRET ?? randomBytes(32).toString("hex");
  await bot.setWebhook(webhook, { secret_token: secret, allowed_updates: ["message", "callback_query"] });
  print(
    `@${username} now sends updates to ${webhook}. Give the Worker these secrets, each with wrangler secret put NAME:`,
  );
  print(
    `  TELEGRAM_BOT_TOKEN       the bot's token\n  TELEGRAM_CHAT_ID         ${chat_id}\n  TELEGRAM_WEBHOOK_SECRET  ${secret}`,
  );
  return { json: { ...json, webhook, webhook_secret: secret } };
}

/**
 * Waits for the user to message the bot, and returns that chat's id. Anyone can message a bot, and this chat will be
 * able to approve changes, so only a message that contains the one-time code printed here is accepted.
 */
async function waitForChatId(bot: Api, username: string): Promise<string> {
  const code = randomBytes(6).toString("hex");
  printInfo(`Open https://t.me/${username}?start=${code} and press Start, or send this in a group with the bot:`);
  printInfo(`  /start@${username} ${code}`);
  const deadline = Date.now() + MAX_WAIT_MS;
  for (let offset: number | undefined; Date.now() < deadline; await sleep(SECOND / 2)) {
    for (const { update_id, message } of await bot.getUpdates({ offset, timeout: LONG_POLL_TIMEOUT_SECONDS })) {
      if (message?.text?.includes(code)) return String(message.chat.id);
      offset = update_id + 1;
    }
  }
  throw new CliError("No message arrived within 5 minutes. Run this again, or give --chat-id.");
}

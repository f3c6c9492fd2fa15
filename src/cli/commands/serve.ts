// `whetstone serve` runs the Worker on this machine (local mode), with a timer in place of Cloudflare's cron trigger.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GrammyError } from "grammy/web";
import pRetry from "p-retry";
import { createApi } from "../../client/index.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { signInPath } from "../../platform/auth/sign-in-link.ts";
import type { Settings } from "../../platform/config/settings.ts";
import { hasModel, SET_KEY_ADVICE } from "../../platform/llm/endpoints.ts";
import { botApi, hasTelegram, LONG_POLL_TIMEOUT_SECONDS } from "../../platform/notify/bot.ts";
import {
  clearDataFolder,
  findRunningServer,
  readOrCreateAdminKey,
  tryLockFolder,
  writeServerFile,
} from "../local/data-folder.ts";
import { runExample } from "../local/example.ts";
import { DEFAULT_FOLDER, EXAMPLE_FOLDER } from "../local/paths.ts";
import { requeuePausedJobs } from "../local/paused-jobs.ts";
import { PortInUseError, type Runtime, startRuntime } from "../local/runtime.ts";
import { readLocalSettings, settingDigests, settingWarnings } from "../local/settings.ts";
import { CliError, type CommandResult, print, printWarning } from "../output.ts";
import type { Session } from "../session.ts";

const CRON_INTERVAL_MS = 10 * MINUTE;

interface Options {
  port: number;
  data?: string;
  example?: boolean;
  reset?: boolean;
}

/** Returns once the server is up. The server then keeps the process alive. */
export async function runServe(_: Session, { data, example, reset, ...options }: Options): Promise<CommandResult> {
  if (reset && (!example || data !== undefined)) {
    throw new CliError("--reset empties only the example's own folder. Use it with --example and without --data.");
  }
  const localSettings = readLocalSettings();
  for (const warning of settingWarnings()) printWarning(warning);
  const folder = resolve(data ?? (example ? EXAMPLE_FOLDER : DEFAULT_FOLDER));
  if (!tryLockFolder(folder)) {
    const server = await findRunningServer(folder);
    // A server that has a `leasePort` is an embedded server, which another command started.
    const lockHolder = server && !server.leasePort ? `the server on ${server.url}` : "another whetstone command";
    throw new CliError(`${folder} is in use by ${lockHolder}. Stop it, or give another folder with --data.`);
  }
  if (reset) clearDataFolder(folder);

  const adminKey = localSettings.ADMIN_KEY ?? readOrCreateAdminKey(folder);
  // If no webhook secret is configured, this process polls Telegram, and forwards the updates to the Worker's webhook
  // with a temporary secret.
  const pollingSecret =
    localSettings.TELEGRAM_BOT_TOKEN && !localSettings.TELEGRAM_WEBHOOK_SECRET && randomBytes(24).toString("hex");
  const start = async (): Promise<{ runtime: Runtime; settings: Settings }> => {
    const port = options.port || (await findFreePort());
    const settings = {
      PUBLIC_URL: `http://127.0.0.1:${port}`,
      ...localSettings,
      ADMIN_KEY: adminKey,
      ...(pollingSecret && { TELEGRAM_WEBHOOK_SECRET: pollingSecret }),
    };
    return { runtime: await startRuntime({ port, folder, settings, beforeStart: requeuePausedJobs }), settings };
  };
  // With --port 0, another program can take the free port before workerd binds it.
  const { runtime, settings } = await pRetry(start, {
    retries: options.port ? 0 : 3,
    minTimeout: 0,
    shouldRetry: ({ error }) => error instanceof PortInUseError,
  });
  const { url, runCron } = runtime;
  setInterval(runCron, CRON_INTERVAL_MS);
  await runCron();
  writeServerFile(folder, { url, leasePort: null, digests: settingDigests(settings) });
  if (example) await runExample(createApi({ url, key: adminKey }), runtime, settings);
  if (pollingSecret) void pollTelegram(settings, url);

  const dashboard = url + (await signInPath(adminKey));
  const telegramMode = pollingSecret ? "by long polling" : "by webhook";
  print(`Whetstone is serving on ${url}
  Admin key  ${localSettings.ADMIN_KEY ? "from ADMIN_KEY" : adminKey}
  Dashboard  ${dashboard}
  Data       ${folder}
  Model      ${hasModel(localSettings) ? "on" : `off; learning works without one. ${SET_KEY_ADVICE}`}
  Telegram   ${hasTelegram(localSettings) ? telegramMode : "off (set TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID)"}`);
  const admin_key = localSettings.ADMIN_KEY ? null : adminKey;
  return {
    json: {
      url,
      admin_key,
      dashboard,
      data: folder,
      model: hasModel(localSettings),
      telegram: hasTelegram(localSettings),
    },
  };
}

/** The Worker needs its own URL as a setting, so the port must be chosen before it starts. */
async function findFreePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

/** Long-polls Telegram and forwards each update to the local webhook, since Telegram cannot reach a local server. */
async function pollTelegram(settings: Settings, serverUrl: string): Promise<void> {
  // The grammy library's own polling loop is not used, because it would delete the webhook of any deployment that
  // shares this bot.
  const api = botApi(settings);
  let offset: number | undefined;
  for (;;) {
    try {
      const updates = await api.getUpdates({
        offset,
        timeout: LONG_POLL_TIMEOUT_SECONDS,
        allowed_updates: ["message", "callback_query"],
      });
      for (const update of updates) {
        if (settings.TELEGRAM_CHAT_ID) await forwardToWebhook(update, serverUrl, settings);
        else if (update.message) console.log(`Telegram: for this chat, set TELEGRAM_CHAT_ID=${update.message.chat.id}`);
        // Advance the offset only after handling the update, so that Telegram resends an update that failed.
        offset = update.update_id + 1;
      }
      if (updates.length === 0) await sleep(SECOND / 2);
    } catch (error) {
      const apiError = error instanceof GrammyError ? error : undefined;
      console.warn(`Telegram: ${(error as Error).message}`);
      if (apiError && [401, 404].includes(apiError.error_code))
        return console.warn("Telegram: check TELEGRAM_BOT_TOKEN and restart the server.");
      // 409 means that the bot has a webhook or that another process is polling it, so wait longer.
      await sleep((apiError?.parameters.retry_after ?? (apiError?.error_code === 409 ? 60 : 5)) * SECOND);
    }
  }
}

async function forwardToWebhook(update: object, serverUrl: string, settings: Settings): Promise<void> {
  const response = await fetch(`${serverUrl}/telegram/webhook`, {
    method: "POST",
    headers: { "x-telegram-bot-api-secret-token": settings.TELEGRAM_WEBHOOK_SECRET ?? "" },
    body: JSON.stringify(update),
  });
  if (!response.ok) throw new Error(`an update could not be handled (${response.status})`);
}

import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { runExample } from "./example.ts";
import { claimFolder, keptAdminKey, requireFreeFolder } from "./local/data-folder.ts";
import { startRuntime } from "./local/runtime.ts";
import { readSettings } from "./local/settings.ts";
import { pollTelegram } from "./local/telegram-poll.ts";

interface ServeOptions {
  port: number;
  data?: string;
  example?: boolean;
}

export async function serve({ port, data, example }: ServeOptions): Promise<void> {
  const folder = resolve(data ?? (example ? ".whetstone/example" : ".whetstone/data"));
  await requireFreeFolder(folder);
  if (example && data === undefined) rmSync(folder, { recursive: true, force: true });

  const given = readSettings();
  const adminKey = given.ADMIN_KEY ?? keptAdminKey(folder);
  const pollSecret = given.TELEGRAM_BOT_TOKEN && !given.TELEGRAM_WEBHOOK_SECRET && randomBytes(24).toString("hex");
  const settings = { ...given, ADMIN_KEY: adminKey, ...(pollSecret && { TELEGRAM_WEBHOOK_SECRET: pollSecret }) };

  const url = await startRuntime({ port, folder, settings });
  claimFolder(folder, url);
  if (pollSecret) void pollTelegram(settings, url);
  if (example) await runExample(url, adminKey);

  const telegram = pollSecret ? "by long polling" : "by webhook";
  console.log(`Whetstone is serving on ${url}
  Admin key  ${given.ADMIN_KEY ? "from ADMIN_KEY" : adminKey}
  Data       ${folder}
  Model      ${given.ANTHROPIC_API_KEY ? "on" : "off (set ANTHROPIC_API_KEY); learning works without one"}
  Telegram   ${given.TELEGRAM_BOT_TOKEN && given.TELEGRAM_CHAT_ID ? telegram : "off (set TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID)"}`);
}

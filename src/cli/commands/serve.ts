import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { resolve } from "node:path";
import { MINUTE } from "../../lib/time.ts";
import { signInPath } from "../../platform/auth/sign-in-link.ts";
import { hasTelegram } from "../../platform/notify/bot.ts";
import { announceServer, emptyFolder, keptAdminKey, lockFolder, runningServer } from "../local/data-folder.ts";
import { DEFAULT_FOLDER, EXAMPLE_FOLDER } from "../local/defaults.ts";
import { runExample } from "../local/example.ts";
import { digestsOf } from "../local/model-settings.ts";
import { unparkJobs } from "../local/parking.ts";
import { startRuntime } from "../local/runtime.ts";
import { readSettings, settingWarnings } from "../local/settings.ts";
import { pollTelegram } from "../local/telegram-poll.ts";
import { Failure, type Outcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import { say, warn } from "../terminal/output.ts";

const SWEEP_EVERY = 10 * MINUTE;

interface Options {
  port: number;
  data?: string;
  example?: boolean;
  reset?: boolean;
}

/** Returns once the server is up. The server then keeps the process alive. */
export async function run(_: Session, { data, example, reset, ...options }: Options): Promise<Outcome> {
  if (reset && (!example || data !== undefined)) {
    throw new Failure("--reset empties only the example's own folder. Give it with --example, and without --data.");
  }
  const given = readSettings();
  for (const warning of settingWarnings()) warn(warning);
  const folder = resolve(data ?? (example ? EXAMPLE_FOLDER : DEFAULT_FOLDER));
  if (!lockFolder(folder)) {
    const running = await runningServer(folder);
    const user = running && !running.leasePort ? `the server on ${running.url}` : "another whetstone command";
    throw new Failure(`${folder} is in use by ${user}. Stop it, or give another folder with --data.`);
  }
  if (reset) emptyFolder(folder);

  const port = options.port || (await freePort());
  const adminKey = given.ADMIN_KEY ?? keptAdminKey(folder);
  const pollSecret = given.TELEGRAM_BOT_TOKEN && !given.TELEGRAM_WEBHOOK_SECRET && randomBytes(24).toString("hex");
  const settings = {
    PUBLIC_URL: `http://127.0.0.1:${port}`,
    ...given,
    ADMIN_KEY: adminKey,
    ...(pollSecret && { TELEGRAM_WEBHOOK_SECRET: pollSecret }),
  };

  const { url, sweep } = await startRuntime({ port, folder, settings, beforeStart: unparkJobs });
  setInterval(sweep, SWEEP_EVERY);
  await sweep();
  announceServer(folder, { url, leasePort: null, digests: digestsOf(settings) });
  if (pollSecret) void pollTelegram(settings, url);
  if (example) await runExample(url, adminKey);

  const dashboard = url + (await signInPath(adminKey));
  const telegram = pollSecret ? "by long polling" : "by webhook";
  say(`Whetstone is serving on ${url}
  Admin key  ${given.ADMIN_KEY ? "from ADMIN_KEY" : adminKey}
  Dashboard  ${dashboard}
  Data       ${folder}
  Model      ${given.ANTHROPIC_API_KEY ? "on" : "off (set ANTHROPIC_API_KEY); learning works without one"}
  Telegram   ${hasTelegram(given) ? telegram : "off (set TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID)"}`);
  const admin_key = given.ADMIN_KEY ? null : adminKey;
  return {
    json: {
      url,
      admin_key,
      dashboard,
      data: folder,
      model: Boolean(given.ANTHROPIC_API_KEY),
      telegram: hasTelegram(given),
    },
  };
}

/** The Worker is told its own address, so the port must be known before it starts. */
async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

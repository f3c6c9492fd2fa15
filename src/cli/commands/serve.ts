import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GrammyError } from "grammy/web";
import { parse } from "yaml";
import { createApi } from "../../client/index.ts";
import type { Analysis } from "../../features/learn/analysis.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { signInPath } from "../../platform/auth/sign-in-link.ts";
import type { Settings } from "../../platform/config/settings.ts";
import { hasModel, SET_A_KEY } from "../../platform/llm/endpoints.ts";
import { botApi, hasTelegram } from "../../platform/notify/bot.ts";
import { emptyFolder, findRunningServer, lockFolder, storedAdminKey, writeServerFile } from "../local/data-folder.ts";
import { DEFAULT_FOLDER, EXAMPLE_FOLDER, packageFile } from "../local/paths.ts";
import { requeuePausedJobs } from "../local/paused-jobs.ts";
import { startRuntime } from "../local/runtime.ts";
import { readLocalSettings, settingDigests, settingWarnings } from "../local/settings.ts";
import { CliError, type CommandResult, print, printWarning } from "../output.ts";
import { nullIfNotFound, type Session } from "../session.ts";
import { printPatterns } from "./learn.ts";

const CRON_INTERVAL = 10 * MINUTE;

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
  const given = readLocalSettings();
  for (const warning of settingWarnings()) printWarning(warning);
  const folder = resolve(data ?? (example ? EXAMPLE_FOLDER : DEFAULT_FOLDER));
  if (!lockFolder(folder)) {
    const running = await findRunningServer(folder);
    const user = running && !running.leasePort ? `the server on ${running.url}` : "another whetstone command";
    throw new CliError(`${folder} is in use by ${user}. Stop it, or give another folder with --data.`);
  }
  if (reset) emptyFolder(folder);

  const port = options.port || (await freePort());
  const adminKey = given.ADMIN_KEY ?? storedAdminKey(folder);
  const pollSecret = given.TELEGRAM_BOT_TOKEN && !given.TELEGRAM_WEBHOOK_SECRET && randomBytes(24).toString("hex");
  const settings = {
    PUBLIC_URL: `http://127.0.0.1:${port}`,
    ...given,
    ADMIN_KEY: adminKey,
    ...(pollSecret && { TELEGRAM_WEBHOOK_SECRET: pollSecret }),
  };

  const { url, runCron } = await startRuntime({ port, folder, settings, beforeStart: requeuePausedJobs });
  setInterval(runCron, CRON_INTERVAL);
  await runCron();
  writeServerFile(folder, { url, leasePort: null, digests: settingDigests(settings) });
  if (pollSecret) void pollTelegram(settings, url);
  if (example) await runExample(url, adminKey);

  const dashboard = url + (await signInPath(adminKey));
  const telegram = pollSecret ? "by long polling" : "by webhook";
  print(`Whetstone is serving on ${url}
  Admin key  ${given.ADMIN_KEY ? "from ADMIN_KEY" : adminKey}
  Dashboard  ${dashboard}
  Data       ${folder}
  Model      ${hasModel(given) ? "on" : `off; learning works without one. ${SET_A_KEY}`}
  Telegram   ${hasTelegram(given) ? telegram : "off (set TELEGRAM_BOT_TOKEN and TELEGRAM_CHAT_ID)"}`);
  const admin_key = given.ADMIN_KEY ? null : adminKey;
  return {
    json: {
      url,
      admin_key,
      dashboard,
      data: folder,
      model: hasModel(given),
      telegram: hasTelegram(given),
    },
  };
}

/** The Worker needs its own URL as a setting, so the port must be chosen before it starts. */
async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

const SKILL = "example-support-email";

/** Loads the example through the API, as an app would, and prints what Whetstone learns from it. */
async function runExample(url: string, key: string): Promise<void> {
  const read = (name: string): string => readFileSync(packageFile(`examples/support-email/${name}`), "utf8");
  const api = createApi({ url, key });
  const params = { name: SKILL };

  const learned = await api("GET /jobs", { query: { skill: SKILL, kind: "learn", status: "done", limit: 1 } });
  if (learned.items.length > 0) return print("The example is already loaded. Add --reset to start again.\n");

  if (!(await nullIfNotFound(api("GET /skills/{name}", { params })))) {
    await api("PUT /skills/{name}", { params, body: { content: read("SKILL.md") } });
    // The example must be free to try, even if a model key is set.
    await api("PATCH /skills/{name}/settings", { params, body: { model_analysis: false } });
  }
  const emails = parse(read("drafts.yaml")) as { ai_draft: string }[];
  await api("POST /drafts/batch", {
    body: { drafts: emails.map((email) => ({ ...email, skill: SKILL, version: 1 })) },
  });
  const { id } = await api("POST /skills/{name}/learn", { params });
  const { result, error } = await api("GET /jobs/{id}", { params: { id }, query: { wait: 120 } });
  if (!result) throw new Error(`The example's analysis did not finish: ${error}`);

  const analysis = result as Analysis;
  print(`The example is a set of fictional support emails. ${analysis.summary}\n`);
  printPatterns(analysis);
  const curl = `curl -H "Authorization: Bearer $KEY"`;
  const waiting = analysis.patterns.find(({ outcome }) => outcome === "proposed");
  print(`Set KEY to the admin key, and try:\n  ${curl} ${url}/v1/skills/${SKILL}/content`);
  if (waiting) print(`  ${curl} -X POST ${url}/v1/proposals/${waiting.proposal_id}/approve`);
  print();
}

/** Long-polls Telegram and forwards each update to the local webhook, since Telegram cannot reach a local server. */
async function pollTelegram(settings: Settings, serverUrl: string): Promise<void> {
  // grammy's built-in polling would delete the webhook of any deployment that shares this bot.
  const api = botApi(settings);
  let offset: number | undefined;
  for (;;) {
    try {
      const updates = await api.getUpdates({ offset, timeout: 25, allowed_updates: ["message", "callback_query"] });
      for (const update of updates) {
        if (settings.TELEGRAM_CHAT_ID) await forward(update, serverUrl, settings);
        else if (update.message) console.log(`Telegram: for this chat, set TELEGRAM_CHAT_ID=${update.message.chat.id}`);
        // Advance the offset only after handling the update, so that a failed one is delivered again.
        offset = update.update_id + 1;
      }
      if (updates.length === 0) await sleep(SECOND / 2);
    } catch (error) {
      const apiError = error instanceof GrammyError ? error : undefined;
      console.warn(`Telegram: ${(error as Error).message}`);
      if (apiError && [401, 404].includes(apiError.error_code))
        return console.warn("Telegram: check TELEGRAM_BOT_TOKEN and start again.");
      await sleep((apiError?.parameters.retry_after ?? (apiError?.error_code === 409 ? 60 : 5)) * SECOND);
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

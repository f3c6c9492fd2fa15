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
import { botApi, hasTelegram } from "../../platform/notify/bot.ts";
import { announceServer, emptyFolder, keptAdminKey, lockFolder, runningServer } from "../local/data-folder.ts";
import { unparkJobs } from "../local/parking.ts";
import { DEFAULT_FOLDER, EXAMPLE_FOLDER, packageFile } from "../local/paths.ts";
import { startRuntime } from "../local/runtime.ts";
import { digestsOf, readSettings, settingWarnings } from "../local/settings.ts";
import { Failure, type Outcome, say, warn } from "../output.ts";
import { type Session, unlessMissing } from "../session.ts";
import { sayPatterns } from "./learn.ts";

const SWEEP_EVERY = 10 * MINUTE;

interface Options {
  port: number;
  data?: string;
  example?: boolean;
  reset?: boolean;
}

/** Returns once the server is up. The server then keeps the process alive. */
export async function runServe(_: Session, { data, example, reset, ...options }: Options): Promise<Outcome> {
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

const SKILL = "example-support-email";

/** Loads the example through the API, as an app would, and prints what Whetstone learns from it. */
export async function runExample(url: string, key: string): Promise<void> {
  const read = (name: string): string => readFileSync(packageFile(`examples/support-email/${name}`), "utf8");
  const api = createApi({ url, key });
  const params = { name: SKILL };

  const learned = await api("GET /jobs", { query: { skill: SKILL, kind: "learn", status: "done", limit: 1 } });
  if (learned.items.length > 0) return say("The example is as you left it. Add --reset to start it again.\n");

  if (!(await unlessMissing(api("GET /skills/{name}", { params })))) {
    await api("PUT /skills/{name}", { params, body: { content: read("SKILL.md") } });
    // Trying the example must cost nothing, even where a model key is set.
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
  say(`The example is a support team's emails, all invented. ${analysis.summary}\n`);
  sayPatterns(analysis);
  const curl = `curl -H "Authorization: Bearer $KEY"`;
  const waiting = analysis.patterns.find(({ outcome }) => outcome === "proposed");
  say(`Set KEY to the admin key, and try:\n  ${curl} ${url}/v1/skills/${SKILL}/content`);
  if (waiting) say(`  ${curl} -X POST ${url}/v1/proposals/${waiting.proposal_id}/approve`);
  say();
}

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

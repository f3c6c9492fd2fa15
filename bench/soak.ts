// Kills the server again and again under mixed load, while the model and Telegram fail, and then audits what is stored.

import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom } from "../src/lib/stats/random.ts";
import { sum } from "../src/lib/stats/summary.ts";
import { serveLoopback } from "./loopback.ts";
import { type Json, type Server, startServer } from "./server.ts";
import { audit } from "./soak/audit.ts";
import { safeAndRiskyEdits } from "./soak/edits.ts";
import { FAULTS, FaultyModel, MODELS } from "./soak/faulty-model.ts";
import { type Acknowledged, loadOn, SKILLS } from "./soak/load.ts";

const KILLS = Number(process.argv[2] ?? 50);
const LOW_CAP_USD = 0.25;
const BURST_JOBS = 40;
const SECRET = "soak";
const MAX_SECONDS_TO_SETTLE = 300;

const random = seededRandom(process.argv[3] ?? "1");
const model = new FaultyModel(random);
const buttons: string[] = [];
const modelServer = await serveLoopback((_path, body, headers) => model.respond(body, headers));
const telegramServer = await serveLoopback((_path, body) => {
  if (model.possibleFaults.length > 0 && random() < 0.3) {
    const refusal = random() < 0.5 ? { error_code: 502 } : { error_code: 429, parameters: { retry_after: 1 } };
    return Response.json({ ok: false, description: "Not now", ...refusal }, { status: refusal.error_code });
  }
  buttons.push(...(body.reply_markup?.inline_keyboard.flat().map((button: Json) => button.callback_data) ?? []));
  return Response.json({ ok: true, result: true });
});
const settings = {
  ...MODELS,
  // High enough that the load only hits the jobs' budgets. The spend cap is tested separately below.
  MONTHLY_BUDGET_USD: "1000",
  ANTHROPIC_API_KEY: "dummy",
  ANTHROPIC_BASE_URL: modelServer.url,
  TELEGRAM_API_ROOT: telegramServer.url,
  TELEGRAM_BOT_TOKEN: "1:dummy",
  TELEGRAM_CHAT_ID: "1",
  TELEGRAM_WEBHOOK_SECRET: SECRET,
};

let server: Server = await startServer(settings);
const call: Server["call"] = (...request) => server.call(...request);

// The skills come in as a backup from last year, so that the week's pass is due. Every restart then fires its cron again.
const old = SKILLS.map((name) => ({
  type: "row",
  table: "skills",
  row: { name, created_at: "2026-01-01T00:00:00.000Z" },
}));
await call("POST", "/v1/backup", {
  backup_id: "seed",
  records: [{ type: "begin", format: 1, id: "seed", created_at: "" }, ...old, { type: "end" }],
});
for (const skill of SKILLS) {
  await call("PUT", `/v1/skills/${skill}`, { content: "Be kind.\n" });
  await call("PATCH", `/v1/skills/${skill}/settings`, { trial_finals: 20 });
  await call(
    "POST",
    "/v1/drafts/batch",
    Array.from({ length: 10 }, () => ({ skill, ...safeAndRiskyEdits(random) })),
  );
}
await call("PUT", "/v1/skills/searched", { content: model.world.task.content });
await call("PUT", "/v1/skills/arena/champion", { output: "Output 0.", axes: ["clarity"] });

/** Presses a button, and has Telegram deliver the press twice at once. */
async function pressTwice(): Promise<unknown> {
  const data = buttons[Math.floor(random() * buttons.length)];
  if (!data || random() > 0.1) return;
  const update = {
    update_id: Math.floor(random() * 1e9),
    callback_query: { id: "1", from: { id: 1 }, message: { message_id: 1, chat: { id: 1 } }, data },
  };
  const deliver = () =>
    fetch(`${server.url}/telegram/webhook`, {
      method: "POST",
      headers: { "x-telegram-bot-api-secret-token": SECRET },
      body: JSON.stringify(update),
    });
  return Promise.all([deliver(), deliver()]);
}

const acknowledged: Acknowledged = { drafts: new Map(), versions: new Map(), jobs: new Set(), decisions: new Map() };
const serverErrors: string[] = [];
let isUnderLoad = true;
const actors = [...loadOn(call, random, model.world.task, acknowledged), pressTwice].map(async (act) => {
  while (isUnderLoad) {
    await act().catch(({ message }: Error) => message.includes('"status":500') && serverErrors.push(message));
    await sleep(100);
  }
});

/** Skips the minutes until the reservations of killed `generate` calls expire. A job settles its own. */
function expireGenerateReservations(): void {
  for (const file of globSync(join(server.data, "d1/**/*.sqlite"))) {
    using db = new DatabaseSync(file);
    if (!db.prepare("select 1 from sqlite_master where name = 'reservations'").get()) continue;
    db.prepare("update reservations set expires_at = ? where pool = 'generate'").run(new Date().toISOString());
  }
}

for (let kill = 1; kill <= KILLS; kill++) {
  await sleep(500 + random() * 2500);
  const isLast = kill === KILLS;
  if (isLast) isUnderLoad = false;
  await server.kill();
  // The last kill also ends the calls that got no response, which would otherwise wait out their five minutes.
  if (isLast) {
    model.possibleFaults = [];
    expireGenerateReservations();
  }
  server = await startServer(settings, { data: server.data });
}
await Promise.all(actors);

for (let second = 0; second < MAX_SECONDS_TO_SETTLE; second++) {
  const lists = await Promise.all(["queued", "running"].map((status) => call("GET", `/v1/jobs?status=${status}`)));
  await sleep(1000);
  if (lists.every(({ items }) => items.length === 0) && second > 5) break;
}

/** Many jobs race for a low cap in a new data folder, while replies break off. */
async function testSpendCap(): Promise<string[]> {
  await server.close();
  server = await startServer({ ...settings, MONTHLY_BUDGET_USD: String(LOW_CAP_USD) });
  model.possibleFaults = FAULTS.filter((fault) => fault !== "silence");
  const earlier = model.bill.length;
  const burst = Array.from({ length: BURST_JOBS }, async () =>
    server.finish(await call("POST", "/v1/debates", { task: "Say it plainly. ".repeat(500), max_tokens: 200 })),
  );
  const stopped = (await Promise.all(burst)).filter(({ error }) => error?.includes("monthly cap"));
  const billed = sum(model.bill.slice(earlier).map(({ usd }) => usd));
  console.log(
    `Under a cap of $${LOW_CAP_USD}, $${billed.toFixed(3)} was billed and the cap stopped ${stopped.length} jobs.`,
  );
  return billed > 0 && billed <= LOW_CAP_USD && stopped.length > 0 ? [] : ["it did not"];
}

console.log(`${KILLS} kills. Injected model faults:`, Object.fromEntries(model.faults));
const findings = await audit(server, { acknowledged, bill: model.bill, buttons });
findings.push(
  ["no request got a 500", 1, serverErrors],
  ["the monthly cap stops a burst of jobs", BURST_JOBS, await testSpendCap()],
);
for (const [invariant, cases, broken] of findings) {
  console.log(
    broken.length === 0 ? "holds " : "BROKEN",
    `${invariant} (${cases})`,
    ...(broken.length > 0 ? [broken.slice(0, 5)] : []),
  );
}
await server.close();
modelServer.close();
telegramServer.close();
process.exit(findings.some(([, , broken]) => broken.length > 0) ? 1 : 0);

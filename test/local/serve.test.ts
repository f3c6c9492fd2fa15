import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { serveLoopback } from "../../bench/loopback.ts";
import { itemsOf, startServer } from "../../bench/server.ts";
import { FakeTelegram } from "../support/fake-telegram.ts";

async function started(settings = {}, options = {}) {
  const server = await startServer(settings, options);
  onTestFinished(() => server.close());
  return server;
}

/** Serves `answer` on loopback and gives its address. */
async function listening(answer) {
  const { url, close } = await serveLoopback(answer);
  onTestFinished(close);
  return url;
}

/** Editing falls, and every draft was written with the version of its day and follows that version's rules. */
async function expectCoherentHistory({ call }) {
  const read = (path) => call("GET", `/v1/skills/example-support-email${path}`);
  const ratios = (await read("/trend")).weeks.map(({ edit_ratio }) => edit_ratio);
  expect(ratios).toHaveLength(6);
  expect(ratios.at(-1)).toBeLessThan(ratios[0] / 3);
  const { items: versions } = await read("/versions");
  const { items: drafts } = await call("GET", "/v1/drafts?limit=200");
  const { content } = await read("");
  for (const { version, created_at } of drafts)
    expect(version).toBe(versions.find((one) => one.created_at < created_at).version);
  const rules = (await read("/rules")).items.filter(({ status }) => status === "standing");
  expect(rules.length).toBeGreaterThan(5);
  for (const { text, origin, review } of rules) {
    expect(content).toContain(`${text} (auto: ${origin.at.slice(0, 10)})`);
    expect(origin.at).toBe(versions.find(({ version }) => version === origin.version).created_at);
    expect(review).toMatchObject({ verdict: "working", broken: 0 });
  }
}

it("learns from the example, and takes a button press by long polling", async () => {
  const telegram = new FakeTelegram();
  let updates = [];
  const root = await listening((path, body) => {
    if (!path.endsWith("/getUpdates")) return telegram.handle({ url: path, json: async () => body });
    updates = updates.filter(({ update_id }) => update_id >= (body.offset ?? 0));
    return Response.json({ ok: true, result: updates });
  });
  const settings = { TELEGRAM_API_ROOT: root, TELEGRAM_BOT_TOKEN: "1:test-token", TELEGRAM_CHAT_ID: "42" };
  const server = await started(settings, { args: ["--example"] });
  expect(server.output()).toMatch(/invented.*APPLIED .*utilize/s);
  expect(server.output()).toMatch(/PROPOSED .*60.*\n +- .*30 days.*\n +\+ .*60 days/);
  expect(server.output()).toContain('Mina: "A voucher is the safe choice." → "A gift card is the safe choice."');
  await expectCoherentHistory(server);

  const { id } = (await server.call("GET", "/v1/proposals")).items.find(({ summary }) => summary.includes("60"));
  const question = await vi.waitUntil(() => telegram.messages.find(({ text }) => text.includes(id)), 10_000);
  // Messages go out in order, so any about the past weeks would have come before this one.
  const { items: pending } = await server.call("GET", "/v1/proposals?status=pending");
  expect(telegram.messages.filter(({ text }) => !pending.some((open) => text.includes(open.id)))).toEqual([]);
  updates.push(telegram.press(question, "Approve"));
  await vi.waitUntil(() => updates.length === 0, 10_000);
  expect((await server.call("GET", "/v1/skills/example-support-email/prompt")).prompt).toContain("60");
});

it("keeps its key, its writes and its running job through kill -9", async () => {
  let isDown = true;
  let calls = 0;
  const ANTHROPIC_BASE_URL = await listening(() => {
    calls += 1;
    return isDown ? new Promise(() => {}) : Response.json({ error: { message: "invalid key" } }, { status: 401 });
  });
  const settings = { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY: "dummy" };
  const first = await started(settings);
  const draft = (n) => ({
    id: `d${n}`,
    skill: "mail",
    ai_draft: `Text ${n} is good`,
    human_final: `Text ${n} is fine`,
  });
  await first.call("POST", "/v1/drafts/batch", [1, 2, 3, 4].map(draft));
  const job = await first.call("POST", "/v1/skills/mail/learn");
  await vi.waitUntil(() => calls > 0, 10_000);
  await first.call("POST", "/v1/drafts", draft(5));
  await first.kill();

  isDown = false;
  const second = await started(settings, { data: first.data, port: Number(new URL(first.url).port) });
  expect(second.key).toBe(first.key);
  expect((await second.call("GET", "/v1/drafts")).items).toHaveLength(5);
  expect(await second.finish(job)).toMatchObject({
    status: "done",
    result: { finals: 4, model: { status: "failed" } },
  });
});

it("serves nothing but the Worker, and shares neither its folder nor its port", async () => {
  const server = await started();
  for (const path of ["local/explorer/", "local/scheduled", "local/platform-proxy"]) {
    const response = await fetch(`${server.url}/cdn-cgi/${path}`);
    expect([response.status, response.headers.get("content-type")]).toEqual([404, "application/problem+json"]);
  }
  await expect(startServer({}, { data: server.data })).rejects.toThrow("is in use by the server");
  await expect(startServer({}, { port: Number(new URL(server.url).port) })).rejects.toThrow(
    "Choose another with --port",
  );
});

it("leaves no erased text in the data folder's files, and fails no request meanwhile", async () => {
  const server = await started();
  const filesWith = (text) =>
    readdirSync(server.data, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text))
      .map(({ parentPath }) => relative(server.data, parentPath));
  await server.call(
    "POST",
    "/v1/drafts/batch",
    Array.from({ length: 8 }, (_, n) => ({
      skill: "mail",
      author: "frumious",
      input: "Jubjub asks. ".repeat(1000),
      ai_draft: `Order ${n} waits for you at the office today.`,
      human_final: `Order ${n} waits for you at Zorblax Hall today.`,
    })),
  );
  await server.finish(await server.call("POST", "/v1/skills/mail/learn"));
  // D1, and the journal that the skill's object has already cleared.
  expect(new Set(filesWith("Zorblax")).size).toBe(2);

  let [isErasing, stored] = [true, 0];
  const writers = [1, 2, 3].map(async () => {
    for (; isErasing; stored++) await server.call("POST", "/v1/drafts", { skill: "other", ai_draft: "Stays" });
  });
  const job = await server.finish(await server.call("POST", "/v1/erasures", { author: "frumious" }));
  expect(["Zorblax", "Jubjub", "frumious"].flatMap(filesWith)).toEqual([]);
  isErasing = false;
  await Promise.all(writers);
  expect(job).toMatchObject({ status: "done", result: { drafts: 8 } });
  expect(await Array.fromAsync(itemsOf(server, "/v1/drafts?limit=200"))).toHaveLength(stored);

  // An export that is under way has a copy of the draft, so the erasure ends it.
  await server.call("POST", "/v1/drafts", { skill: "mail", author: "late", ai_draft: "Vorpal" });
  const page = await server.call("GET", "/v1/backup");
  await server.finish(await server.call("POST", "/v1/erasures", { author: "late" }));
  expect(filesWith("Vorpal")).toEqual([]);
  await expect(server.call("GET", `/v1/backup?cursor=${encodeURIComponent(page.next_cursor)}`)).rejects.toThrow(
    /409.*drafts were erased.*Start it again/,
  );
});

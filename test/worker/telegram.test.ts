import { env } from "cloudflare:workers";
import { beforeEach, expect, it, vi } from "vitest";
import { servicesOf } from "../../src/platform/config/env.ts";
import { commit } from "../../src/platform/db/client.ts";
import { enqueue, html, wakeOutboxRelay } from "../../src/platform/notify/outbox.ts";
import { edits, learn, post, riskyEdits, safeEdits } from "../support/edits.ts";
import { refusal } from "../support/fake-telegram.ts";
import { api, cron, messageWith, telegram, webhook } from "../support/worker.ts";

const services = servicesOf(env);
const shown = () => telegram.messages.map(({ text }) => text);

async function tell(...texts) {
  await commit(
    services.db,
    texts.flatMap((text) => enqueue(services, text.slice(0, 50), html`<b>${text}</b>`)),
  );
  await wakeOutboxRelay(services);
}

async function question(skill) {
  await post(riskyEdits(skill));
  const [{ proposal_id }] = (await learn(skill)).patterns;
  const status = async () => (await api("GET", `/proposals/${proposal_id}`)).status;
  return { message: await messageWith(`${skill}: approve`), status };
}

beforeEach(() => {
  env.ANTHROPIC_API_KEY = "";
});

it("keeps users' text as text, and fits a long message", async () => {
  await tell('<a href="x">&lt;</a>', `long ${"<😀>".repeat(3000)}`);
  await messageWith("long <😀>");
  expect(shown()[0]).toBe('<a href="x">&lt;</a>');
});

it.each([
  ["an outage", () => refusal(502, "Bad Gateway")],
  ["a rate limit", () => refusal(429, "Too Many Requests", { retry_after: 1 })],
])("delivers each message once and in order after %s", async (what, fault) => {
  const until = Date.now() + 900;
  telegram.intercept = () => (Date.now() < until ? fault() : undefined);
  await tell(`${what} 1`, `${what} 2`);
  await tell(`${what} 1`, `${what} 3`);
  await messageWith(`${what} 3`);
  expect(shown()).toEqual([1, 2, 3].map((n) => `${what} ${n}`));
});

it("stops when it is blocked, and delivers once a cron tick finds the chat open", async () => {
  telegram.intercept = vi.fn(() => refusal(403, "Forbidden: bot was blocked by the user"));
  await tell("blocked");
  await scheduler.wait(1500);
  expect(telegram.intercept).toHaveBeenCalledTimes(1);
  telegram.intercept = () => undefined;
  await cron();
  await messageWith("blocked");
});

it("acts only with the secret and in its own chat", async () => {
  const { message, status } = await question("guarded");
  const press = telegram.press(message, "Reject");
  expect((await webhook(press, "wrong")).status).toBe(401);
  const stranger = structuredClone(press);
  stranger.callback_query.message.chat.id = 43;
  expect((await webhook(stranger)).status).toBe(200);
  env.TELEGRAM_WEBHOOK_SECRET = "";
  expect((await webhook(press, "")).status).toBe(401);
  expect(await status()).toBe("pending");
});

it("acts once on a repeated update, and says why a second decision is refused", async () => {
  const { message, status } = await question("decided");
  const [reject, approve] = ["Reject", "Approve"].map((label) => telegram.press(message, label));
  for (const update of [reject, reject, approve, { update_id: 1, poll: {} }])
    expect((await webhook(update)).status).toBe(200);
  expect(await status()).toBe("rejected");
  expect(telegram.answers.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Rejected/),
    expect.stringMatching(/already rejected/),
  ]);
});

it("quotes drafts only where the skill opts in", async () => {
  expect((await question("private")).message.text).not.toContain("→");
  await api("PATCH", "/skills/open/settings", { telegram_excerpts: true });
  expect((await question("open")).message.text).toMatch(/30.* → .*60/);
});

it("sends no words of a draft in a rule, a diff or a reason unless the skill opts in", async () => {
  await api("PUT", "/skills/worded", { content: "Write." });
  await post(edits("worded", "the office", "card 4111 1111 1111 1111", { count: 12 }), safeEdits("worded"));
  const { patterns, examples } = await learn("worded");
  expect([patterns.map(({ outcome }) => outcome).sort(), typeof examples]).toEqual([["applied", "proposed"], "string"]);
  const { proposal_id } = patterns.find(({ outcome }) => outcome === "proposed");
  await env.DB.prepare("update proposals set reasons = ? where id = ?")
    .bind('[{"code": "contradiction", "detail": "It goes against this line: 4111"}]', proposal_id)
    .run();
  await webhook({ update_id: 3, message: { message_id: 9, chat: { id: 42 }, text: "/pending" } });
  await webhook(telegram.press(await messageWith(proposal_id, "a line of the skill"), "Approve"));
  await messageWith("worded: version 2 is live");
  await messageWith(examples);
  expect(JSON.stringify([shown(), telegram.answers])).not.toMatch(/4111|office|utilize|ships/);
});

it("shows a rule whose wording comes from code", async () => {
  await post(edits("plain", "like **all** of", "like all of"));
  const [{ rule }] = (await learn("plain")).patterns;
  expect((await messageWith("plain: version")).text).toContain(rule);
});

it("resends the pending proposals on /pending", async () => {
  await question("again");
  telegram.messages.length = 0;
  await webhook({ update_id: 2, message: { message_id: 9, chat: { id: 42 }, text: "/pending" } });
  expect((await messageWith("again: approve")).buttons).toHaveLength(2);
});

const command = (update_id, chatId, fields) => ({
  update_id,
  message: { message_id: update_id, chat: { id: chatId, type: "supergroup" }, from: { id: 7 }, ...fields },
});

function useGroup(id) {
  env.TELEGRAM_CHAT_ID = String(id);
  telegram.chatId = id;
}

/** From now on Telegram refuses calls to the old id, and names the new one. */
function upgradeGroup(id) {
  const old = String(telegram.chatId);
  telegram.chatId = id;
  const moved = () => refusal(400, "Bad Request: group chat was upgraded", { migrate_to_chat_id: id });
  telegram.intercept = (_method, body) => (String(body.chat_id) === old ? moved() : undefined);
}

it("lets only a group's administrators decide, and nobody while it cannot tell who they are", async () => {
  useGroup(-100);
  const { message, status } = await question("public");
  await webhook(telegram.press(message, "Approve", 8));
  await webhook(command(10, -100, { text: "/pending", from: { id: 8 } }));
  telegram.intercept = (method) => (method === "getChatAdministrators" ? refusal(502, "Bad Gateway") : undefined);
  await webhook(telegram.press(message, "Approve"));
  expect(await status()).toBe("pending");
  expect(telegram.answers.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^Only an administrator/),
    expect.stringMatching(/Press again/),
  ]);
  expect(await env.DB.prepare("select id from outbox where id = 'pending:10'").first()).toBeNull();

  telegram.intercept = () => undefined;
  await webhook(telegram.press(message, "Approve"));
  expect(await status()).toBe("approved");
  await webhook(command(11, -100, { text: "/pending", from: { id: 1087968824 }, sender_chat: { id: -100 } }));
  expect(await env.DB.prepare("select id from outbox where id = 'pending:11'").first()).not.toBeNull();
});

it("follows a group that becomes a supergroup when a message is refused", async () => {
  useGroup(-200);
  upgradeGroup(-1001234567890123);
  const { message, status } = await question("moved");
  await webhook(telegram.press(message, "Approve"));
  expect(await status()).toBe("approved");
});

it.each([
  [-300, command(20, -300, { migrate_to_chat_id: -1300 })],
  [-400, command(21, -1400, { migrate_from_chat_id: -400 })],
])("follows group %i by Telegram's notice, and no other group", async (id, notice) => {
  useGroup(id);
  upgradeGroup(id - 1000);
  await webhook(notice);
  await webhook(command(22, -1999, { migrate_from_chat_id: -999 }));
  await webhook(command(-id, id - 1000, { text: "/pending" }));
  expect(await messageWith("Proposals to review")).toBeDefined();
});

it("accepts a button press on a message from before the group moved, by the new group's administrators", async () => {
  useGroup(-500);
  const { message, status } = await question("earlier");
  const presses = [8, 7].map((user) => telegram.press(message, "Reject", user));
  upgradeGroup(-1500);
  await webhook(presses[0]);
  expect(await status()).toBe("pending");
  await webhook(presses[1]);
  expect(await status()).toBe("rejected");
});

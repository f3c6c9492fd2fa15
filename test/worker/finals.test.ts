import { env } from "cloudflare:workers";
import { expect, it, vi } from "vitest";
import worker from "../../src/worker.ts";
import { fill } from "../support/fill.ts";
import { rowsReadBy } from "../support/limits.ts";
import { api, cron, finish, model, request } from "../support/worker.ts";

const DAY = 86_400_000;
const REFUND =
  "Hi Tom,\n\nWe apologise for the broken kettle. A refund is on its way to your card and takes five days.";
const LOGIN =
  "Hi Priya,\n\nWe apologise for the trouble. Open Settings, choose Security and reset your password there.";
const edited = (text) => text.replace("We apologise", "Sorry");

const open = async (skill, ai_draft, fields = {}, options = {}) =>
  (await api("POST", "/drafts", { skill, ai_draft, ...fields }, options)).id;
const send = async (body, options = {}) => (await api("POST", "/finals", body, options)).draft_id;
const draft = (id) => api("GET", `/drafts/${id}`);
const unmatched = async (skill) => (await api("GET", "/finals")).items.filter((final) => final.skill === skill);
const keyFor = async (name, skills = undefined) => ({ key: (await api("POST", "/keys", { name, skills })).key });

it("gives a final to its draft, with the sender as author, and keeps the draft's rating", async () => {
  const [refund, login] = [await open("plain", REFUND, { feedback_rating: 4 }), await open("plain", LOGIN)];
  expect(await send({ skill: "plain", human_final: edited(REFUND), author: "mina" })).toBe(refund);
  expect(await draft(refund)).toMatchObject({ human_final: edited(REFUND), author: "mina", feedback_rating: 4 });
  expect((await draft(login)).human_final).toBeNull();
  expect((await api("GET", "/skills/plain/trend")).weeks).toMatchObject([{ finals: 1 }]);
  expect(await unmatched("plain")).toEqual([]);
});

it("stores a retry once, even in parallel or with an identical draft open, and a repeat with its own id again", async () => {
  const body = { skill: "canned", human_final: edited(REFUND) };
  const first = await open("canned", REFUND);
  expect(await Promise.all([send(body), send(body), send(body)])).toEqual([first, first, first]);
  const second = await open("canned", REFUND);
  expect(await send(body)).toBe(first);
  expect((await draft(second)).human_final).toBeNull();
  expect(await send({ ...body, message_id: 2 })).toBe(second);
});

it("does not give a generated draft to a mail that was sent days before it", async () => {
  await api("PUT", "/skills/dated", { content: "Write." });
  model.respond = () => REFUND;
  const { id } = await api("POST", "/skills/dated/generate", { input: "It broke." });
  const body = { skill: "dated", human_final: edited(REFUND) };
  expect(await send({ ...body, message_id: 1, finalized_at: new Date(Date.now() - 3 * DAY).toISOString() })).toBeNull();
  expect(await send({ ...body, message_id: 2 })).toBe(id);
});

it("keeps the loser when two finals race for one draft", async () => {
  const id = await open("race", REFUND);
  const texts = [edited(REFUND), `${REFUND} Thanks!`];
  const results = await Promise.all(texts.map((human_final) => send({ skill: "race", human_final })));
  expect(results.filter(Boolean)).toEqual([id]);
  expect((await draft(id)).human_final).toBe(texts[results.indexOf(id)]);
  expect(await unmatched("race")).toMatchObject([{ preview: texts[results.indexOf(null)] }]);
});

it("matches only the app's own drafts in its own skills, including those stored before owners were recorded", async () => {
  const [shop, other] = [await keyFor("shop"), await keyFor("other")];
  const [owned, legacy] = [await open("owned", REFUND, {}, shop), await open("owned", LOGIN, {}, shop)];
  await env.DB.prepare("update drafts set owner = null where id = ?").bind(legacy).run();
  const restricted = await keyFor("shop", ["a", "b"]);
  for (const key of [other, restricted]) {
    for (const text of [REFUND, LOGIN]) expect(await send({ human_final: edited(text) }, key)).toBeNull();
  }
  expect((await request("POST", "/finals", { skill: "owned", human_final: "Hi" }, restricted)).status).toBe(403);
  expect((await request("GET", "/finals", undefined, shop)).status).toBe(403);
  expect(await send({ human_final: edited(REFUND) }, shop)).toBe(owned);
  expect(await send({ human_final: edited(LOGIN) }, shop)).toBe(legacy);
});

it("keeps an unmatched final once, until it is paired, dropped or sent again after its draft", async () => {
  const bodies = ["Done, thanks.", "See you on Friday.", edited(LOGIN)].map((text) => ({
    skill: "kept",
    human_final: text,
  }));
  for (const body of [...bodies, ...bodies]) expect(await send(body)).toBeNull();
  const [, friday, done] = await unmatched("kept");
  const [refund, login] = [await open("kept", REFUND), await open("kept", LOGIN)];
  expect(await send(bodies[2])).toBe(login);

  expect((await request("POST", `/finals/${done.id}/pair`, { draft_id: login })).status).toBe(409);
  await api("POST", `/finals/${done.id}/pair`, { draft_id: refund });
  await api("DELETE", `/finals/${friday.id}`);
  expect([await send(bodies[0]), await send(bodies[1])]).toEqual([refund, null]);
  expect((await draft(refund)).human_final).toBe("Done, thanks.");
  expect(await unmatched("kept")).toEqual([]);
});

it("erases unmatched finals by author, in any form, and by tag", async () => {
  const senders = [{ author: "Mina.Park@example.com" }, { context: { customer: "C7" } }, { author: "jon" }];
  for (const sender of senders) await send({ skill: "erased", human_final: "Private.", ...sender });
  await finish(await api("POST", "/erasures", { author: "mina park" }));
  await finish(await api("POST", "/erasures", { context: { customer: "c7" } }));
  expect(await unmatched("erased")).toMatchObject([{ author: "jon" }]);
});

it("erases an untagged final that could be an erased draft's, or that mentions the tag's value", async () => {
  const [skill, context] = ["untagged", { customer: "tom@example.com" }];
  for (let twin = 0; twin < 2; twin++) await open(skill, REFUND, { context });
  const copy = "Your new kettle leaves our warehouse on Monday.";
  await open(skill, "We will replace it.", { context, human_final: copy });
  const others = [REFUND.replace("Tom", "Ana"), LOGIN];
  for (const human_final of [edited(REFUND), copy, "Hi Tom,\n\nAll done.", "I wrote to Tom@Example.com.", ...others])
    expect(await send({ skill, human_final })).toBeNull();
  await finish(await api("POST", "/erasures", { context }));
  expect((await unmatched(skill)).map(({ preview }) => preview).reverse()).toEqual(others);
});

it("erases an unmatched final that could be a deleted draft's", async () => {
  const skill = "deleted";
  const [id] = [await open(skill, REFUND), await open(skill, REFUND)];
  for (const human_final of [edited(REFUND), LOGIN]) expect(await send({ skill, human_final })).toBeNull();
  await api("DELETE", `/drafts/${id}`);
  expect(await unmatched(skill)).toMatchObject([{ preview: LOGIN }]);
});

it("accepts the body of a Zendesk trigger, and tells identical macros apart by their ticket", async () => {
  const key = await keyFor("zendesk", ["desk"]);
  const ids = [];
  for (const ticket of [35436, 35437]) ids.push(await open("desk", REFUND, { context: { ticket } }, key));
  const human_final = `<div class="zd-comment" dir="auto"><p>${edited(REFUND).replace("\n\n", "</p><p>")}</p></div>`;
  const body = {
    human_final,
    format: "html",
    author: "mina@example.com",
    context: { ticket: "35436" },
    message_id: "9",
  };
  expect(await send(body, key)).toBe(ids[0]);
  expect((await draft(ids[0])).diff.filter(({ op }) => op === "add")).toEqual([{ op: "add", text: "Sorry" }]);
});

async function deliver(to, headers, body) {
  const setReject = vi.fn();
  const raw = new Response(`From: Mina <Mina@example.com>\r\n${headers.join("\r\n")}\r\n\r\n${body}`).body;
  await worker.email({ from: "bounces@example.net", to, raw, setReject }, env);
  return setReject.mock.calls[0]?.[0];
}

it("takes mail to a secret address as a final, until the address is revoked", async () => {
  const { id, address } = await api("POST", "/mail-addresses", { mailbox: "finals@example.com", skill: "mail" });
  const [refund, login] = [await open("mail", REFUND), await open("mail", LOGIN)];
  const thread = `On Mon, 4 Jan 2027 at 08:12, Tom <tom@example.com> wrote:\n${LOGIN.replace(/^/gm, "> ")}`;
  expect(await deliver(address, ["Auto-Submitted: auto-replied"], LOGIN)).toBeUndefined();
  expect(await deliver(address.toUpperCase(), ["Message-ID: <1@a>"], `${REFUND}\n\n${thread}`)).toBeUndefined();
  expect(await draft(refund)).toMatchObject({ author: "mina@example.com", edit_ratio: 0 });
  expect(await deliver(address, ["Message-ID: <2@a>"], "word ".repeat(60_000))).toContain("256 KB");

  expect(JSON.stringify(await api("GET", "/mail-addresses"))).not.toContain("wsm_");
  await api("DELETE", `/mail-addresses/${id}`);
  for (const to of [address, "finals@example.com"])
    expect(await deliver(to, ["Message-ID: <3@a>"], LOGIN)).toContain("unknown or revoked");
  expect((await draft(login)).human_final).toBeNull();
});

it("reads the text on both sides of an attachment", async () => {
  const { address } = await api("POST", "/mail-addresses", { mailbox: "finals@example.com", skill: "attached" });
  const id = await open("attached", REFUND);
  const [greeting, rest] = REFUND.split("\n\n");
  const parts = [
    `Content-Type: text/plain\r\n\r\n${greeting}`,
    `Content-Type: image/png\r\nContent-Transfer-Encoding: base64\r\n\r\n${`${"A".repeat(76)}\r\n`.repeat(2000)}`,
    `Content-Transfer-Encoding: base64\r\n\r\n${btoa(rest).replace(/.{76}/g, "$&\r\n")}`,
  ];
  await deliver(address, ["Content-Type: multipart/mixed; boundary=B"], `--B\r\n${parts.join("\r\n--B\r\n")}\r\n--B--`);
  expect((await draft(id)).edit_ratio).toBe(0);
});

it("deletes unmatched finals after seven days", async () => {
  await send({ skill: "old", human_final: "Nothing like it." });
  const age = (days) =>
    env.DB.prepare("update finals set received_at = ?").bind(new Date(Date.now() - days * DAY).toISOString());
  for (const [days, left] of [
    [6.9, 1],
    [7.1, 0],
  ]) {
    await age(days).run();
    await cron();
    expect(await unmatched("old")).toHaveLength(left);
  }
});

it("reads no more rows as drafts pile up, and finds an app's or an author's draft beneath them", async () => {
  const key = await keyFor("quiet");
  const [owned, authored] = [await open("busy", REFUND, {}, key), await open("busy", LOGIN, { author: "jon" })];
  const rowsAfter = async (count, round) => {
    await fill("drafts", count, {
      id: `'${round}' || n`,
      skill: "'busy'",
      owner: "'busy'",
      ai_draft: "'Filler ' || n",
    });
    return rowsReadBy(() => send({ skill: "busy", human_final: `Unrelated ${round}.` }));
  };
  const [few, many] = [await rowsAfter(1200, "a"), await rowsAfter(6000, "b")];
  expect(many).toBeLessThanOrEqual(few + 10);
  expect(await send({ skill: "busy", human_final: edited(REFUND) }, key)).toBe(owned);
  expect(await send({ skill: "busy", human_final: edited(LOGIN), author: "jon" })).toBe(authored);
});

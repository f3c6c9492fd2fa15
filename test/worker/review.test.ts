// Deciding several proposals together and changing one rule, through Telegram and the API.
import { beforeEach, expect, it } from "vitest";
import { withoutModelKey } from "../support/dashboard.ts";
import { edits, learn, learnFrom, pending, post, safeEdits } from "../support/edits.ts";
import { refusal } from "../support/fake-telegram.ts";
import { api, messageWith, request, telegram, webhook } from "../support/worker.ts";

beforeEach(withoutModelKey);

const press = (message, label) => webhook(telegram.press(message, label));
const labels = (message) => message.buttons.map(({ text }) => text);
const lastAnswer = () => telegram.answers.at(-1);
const skillOf = (name) => api("GET", `/skills/${name}`);

/** Returns three pending proposals, newest first. */
async function threeWaiting(skill, settings = {}) {
  await api("PUT", `/skills/${skill}`, { content: "Be kind.\n" });
  await api("PATCH", `/skills/${skill}/settings`, { auto_apply: false, ...settings });
  const habit = (from, to) => edits(skill, from, to, { count: 3, author: "Mina <m>" });
  await post(habit("utilize", "use"), habit("purchase", "buy"), habit("get 30", "get 60"));
  await learn(skill);
  return pending(skill);
}

async function listOf(skill) {
  const update_id = Math.floor(Math.random() * 1e9);
  await webhook({ update_id, message: { message_id: 1, chat: { id: 42 }, text: "/pending" } });
  return messageWith(`${skill}: `, "changes to review");
}

async function startTrial(skill) {
  const { version, content } = await skillOf(skill);
  await api("PUT", `/skills/${skill}`, { content: `${content}More.\n` });
  return api("POST", `/skills/${skill}/trials`, { control: version, candidate: version + 1 });
}

it("approves the ticked proposals of a list as one version, and keeps buttons for the rest", async () => {
  const [first, second, third] = await threeWaiting("ticks", { telegram_excerpts: true });
  const list = await listOf("ticks");
  expect(list.text).toMatch(/Mina <m>: “[A-Z][\w ]+ utilize [\w ]+\.” → “[A-Z][\w ]+ use [\w ]+\.”/);
  const staleButton = list.buttons.find(({ text }) => text === "Approve all");
  const tick = telegram.press(list, "☐ 1");
  for (const update of [tick, tick]) await webhook(update);
  for (const label of ["☐ 2", "☐ 3", "☑ 2"]) await press(list, label);

  const late = telegram.press(list, "Approve 2 selected");
  late.callback_query.data = staleButton.callback_data;
  await webhook(late);
  expect(lastAnswer().text).toContain("the selection has changed");

  await press(list, "Approve 2 selected");
  const { version, content } = await skillOf("ticks");
  expect([version, ...[first, second, third].map(({ summary }) => content.includes(summary))]).toEqual([
    2,
    true,
    false,
    true,
  ]);
  expect(list.text).toContain("No. 1, 3, by telegram:owner: Approved 2 changes as version 2");
  expect(labels(list)).toEqual(["☐ 2", "Approve all", "Reject all"]);
  await press(list, "Reject all");
  expect([await pending("ticks"), labels(list)]).toEqual([[], []]);
});

it("quotes no draft or author in a list by default, and says when a tick is not shown", async () => {
  await threeWaiting("quiet");
  const list = await listOf("quiet");
  expect(list.text).not.toMatch(/Mina|utilize/);
  telegram.intercept = (method) => (method.startsWith("edit") ? refusal(429, "Too Many Requests") : undefined);
  await press(list, "☐ 1");
  expect(lastAnswer()).toMatchObject({ show_alert: true, text: expect.stringContaining("press again") });
});

it("warns before a button ends a trial, and again if another trial has begun", async () => {
  const [{ id }] = await threeWaiting("tried");
  const question = await messageWith("tried: approve", id);
  const first = await startTrial("tried");
  // The first release's buttons had the same data.
  expect(question.buttons[0].callback_data).toBe(`approve:${id}`);
  for (const update of [1, 2].map(() => telegram.press(question, "Approve"))) await webhook(update);
  expect((await api("GET", `/trials/${first.id}`)).status).toBe("running");
  expect(lastAnswer().text).toContain("ends the trial");
  expect(labels(question)).toEqual(["Reject", "Approve and end the trial"]);

  await startTrial("tried");
  await press(question, "Approve and end the trial");
  expect(lastAnswer()).toMatchObject({ show_alert: true, text: expect.stringContaining("trial of v3 against v2") });
  await press(question, "Approve and end the trial");
  expect((await skillOf("tried")).version).toBe(4);

  await startTrial("tried");
  const list = await listOf("tried");
  await press(list, "Approve all");
  expect((await skillOf("tried")).version).toBe(5);
  await press(list, "Approve all and end the trial");
  expect((await skillOf("tried")).version).toBe(6);
});

it("warns before Undo ends a trial", async () => {
  await learnFrom("undone", "Be kind.\n", safeEdits("undone"));
  const notice = await messageWith("undone: version 2");
  await api("POST", "/skills/undone/trials", { control: 1, candidate: 2 });
  await press(notice, "Undo");
  expect((await skillOf("undone")).version).toBe(2);
  await press(notice, "Undo and end the trial");
  expect((await skillOf("undone")).content).toBe("Be kind.\n");
});

it("decides several proposals through the API, and none if an id is unknown", async () => {
  const ids = (await threeWaiting("many")).map(({ id }) => id);
  expect((await request("POST", "/proposal-decisions", { ids: [...ids, "prop_x"], status: "approved" })).status).toBe(
    404,
  );
  await api("POST", `/proposals/${ids[0]}/reject`);
  expect(await api("POST", "/proposal-decisions", { ids, status: "approved", reason: "Agreed." })).toMatchObject({
    items: [{ skill: "many", layer: null, ids: [ids[2], ids[1]], version: 2 }],
    skipped: [ids[0]],
  });
  expect((await skillOf("many")).reason).toBe("Agreed.");
  expect((await api("POST", `/proposals/${ids[0]}/reopen`)).status).toBe("pending");
  expect((await request("POST", `/proposals/${ids[1]}/reopen`)).status).toBe(409);
});

it.each([
  ["rule", (rule) => ["rules/undo", { rule }]],
  ["version", () => ["versions/2/undo", {}]],
])("puts a deleted line back where it was when its %s is undone", async (skill, call) => {
  const content =
    "# Tone\n\n* Be kind.\n* Use emoji.\n* Be brief.\n\n# Facts\n\n* Always add emoji.\n* We ship daily.\n";
  await learnFrom(skill, content, edits(skill, "like 😀", "like"));
  const [{ id, changes }] = await pending(skill);
  expect(changes).toContainEqual(expect.objectContaining({ kind: "delete_rule" }));
  const { summary } = await api("POST", `/proposals/${id}/approve`);
  await api("PUT", `/skills/${skill}`, { content: `Intro.\n\n${(await skillOf(skill)).content}` });
  const [path, body] = call(summary);
  const undone = await api("POST", `/skills/${skill}/${path}`, body);
  expect(undone.content).toContain(`Intro.\n\n${content}`);
  expect(undone.content).not.toContain(summary);
});

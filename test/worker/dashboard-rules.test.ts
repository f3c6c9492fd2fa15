// Reviewing several proposals at once, and undoing or rewording one rule.
import { beforeEach, expect, test } from "vitest";
import { cookieOf, fill, open, post as postForm, session, submit, withoutModelKey } from "../support/dashboard.ts";
import { edits, learn, learnFrom, pending, post, safeEdits } from "../support/edits.ts";
import { api } from "../support/worker.ts";

beforeEach(withoutModelKey);

const skillOf = (name) => api("GET", `/skills/${name}`);
const select = (proposals) => Object.fromEntries(proposals.map(({ id }) => [`selected.${id}`, "on"]));

async function twoWaiting(skill) {
  await api("PUT", `/skills/${skill}`, { content: "Be kind.\n" });
  await api("PATCH", `/skills/${skill}/settings`, { auto_apply: false });
  await post(safeEdits(skill, { author: "Mina" }), edits(skill, "purchase", "buy", { author: "Mina" }));
  await learn(skill);
  return pending(skill);
}

test("approving several proposals makes one version, and one of its rules can be reworded and undone", async () => {
  const both = await twoWaiting("batch");
  await fill("/proposals", { intent: "decide", ...select(both) });
  expect(await skillOf("batch")).toMatchObject({
    version: 2,
    content: expect.stringMatching(/^(?=.*purchase).*utilize/s),
  });

  const [{ id, summary }, other] = both;
  await submit("/skills/batch", { intent: "reword", rule: summary, wording: "Costs $& <less>." });
  expect((await skillOf("batch")).content).toMatch(/^- Costs \$& <less>\. \(auto: /m);
  expect((await api("GET", "/skills/batch/rules")).items).toContainEqual(
    expect.objectContaining({ text: "Costs $& <less>.", origin: expect.objectContaining({ proposal_id: id }) }),
  );
  const undo = () => submit("/skills/batch", { intent: "undo", rule: "Costs $& <less>." });
  expect([(await undo()).status, (await undo()).status]).toEqual([303, 409]);
  const { content } = await skillOf("batch");
  expect([content.includes("Costs"), content.includes(other.summary)]).toEqual([false, true]);
  expect((await learn("batch", { force: true })).patterns).toEqual([]);
});

test.each([
  ["one-undone", "rules/undo", (rule) => ({ rule })],
  ["all-undone", "versions/2/undo", () => ({})],
  ["one-reworded", "rules/reword", (rule) => ({ rule, new_text: "Be plain." })],
])("undoing a version removes the rules that a rollback brought back: %s", async (skill, route, bodyOf) => {
  const both = await twoWaiting(skill);
  await fill("/proposals", { intent: "decide", ...select(both) });
  await api("POST", `/skills/${skill}/${route}`, bodyOf(both[0].summary));
  await api("POST", `/skills/${skill}/rollback`, { version: 2 });
  const path = `/skills/${skill}/versions?to=2`;
  await fill(path, { intent: "undo" });
  expect(await skillOf(skill)).toMatchObject({ version: 5, content: "Be kind.\n" });

  expect((await open(path)).html).not.toContain("Undo only v2");
  const again = await postForm(path, { intent: "undo", version: 2 }, await session());
  expect(decodeURIComponent(cookieOf(again))).toContain("The text is unchanged");
  expect((await skillOf(skill)).version).toBe(5);
});

test("a reworded line that a rollback brought back is a rule again, and can be undone again", async () => {
  const content = "Be kind.\n\n- Refunds take 30 days.\n";
  const drafts = edits("reline", "know refunds take 30 days for", "know refunds take 60 days for");
  const [{ proposal_id }] = (await learnFrom("reline", content, drafts)).patterns;
  const { summary, changes } = await api("POST", `/proposals/${proposal_id}/approve`);
  expect(changes[0].kind).toBe("reword");
  for (const [route, body] of [
    ["rules/undo", { rule: summary }],
    ["rules/undo", { rule: summary }],
    ["versions/2/undo", {}],
  ]) {
    await api("POST", "/skills/reline/rollback", { version: 2 });
    expect((await api("POST", `/skills/reline/${route}`, body)).content).toBe(content);
  }
});

test("undoing a rule that changed a line restores that line", async () => {
  const content = 'Be kind.\n\n- Write "utilize" instead of "use".\n';
  const [{ proposal_id }] = (await learnFrom("line", content, safeEdits("line"))).patterns;
  const { summary } = await api("POST", `/proposals/${proposal_id}/approve`);
  expect((await skillOf("line")).content).not.toContain('Write "utilize"');
  await submit("/skills/line", { intent: "undo", rule: summary });
  expect(await skillOf("line")).toMatchObject({ version: 3, content });
});

test("rejected proposals can be reopened and approved, and a decided one is skipped", async () => {
  const both = await twoWaiting("again");
  await fill("/skills/again", { intent: "decide", reject: "on", ...select(both) });
  expect(await pending("again")).toEqual([]);
  await fill(`/proposals/${both[0].id}`, { intent: "reopen" });
  await fill("/skills/again", { intent: "decide", ...select(both) });
  const statuses = await Promise.all(both.map(async ({ id }) => (await api("GET", `/proposals/${id}`)).status));
  expect(statuses).toEqual(["approved", "rejected"]);
  expect((await submit(`/proposals/${both[0].id}`, { intent: "reopen" })).status).toBe(409);
});

test("evidence shows the edited sentence and its author", async () => {
  await twoWaiting("proof");
  const { html } = await open("/proposals?skill=proof");
  expect(html).toMatch(/<span>[A-Z][\w ]+ <del>utilize<\/del><ins>use<\/ins> [\w ]+\.<\/span><a [^>]+>Mina</);
});

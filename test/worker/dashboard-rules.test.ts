// Reviewing several proposals at once, and undoing or rewording one rule.
import { beforeEach, expect, test } from "vitest";
import { fill, open, submit, withoutModelKey } from "../support/dashboard.ts";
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

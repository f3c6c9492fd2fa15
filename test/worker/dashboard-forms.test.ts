// Stale and repeated form submissions, and forms that appear only in rare states.
import { expect, test } from "vitest";
import { fairBallot, isBallot } from "../support/arena.ts";
import { fill, formOn, open, post, submit, withoutModelKey } from "../support/dashboard.ts";
import { learn, post as postDrafts, riskyEdits } from "../support/edits.ts";
import { optimise, optimizeReplies } from "../support/optimize.ts";
import { api, finish, model } from "../support/worker.ts";

async function proposalOf(skill) {
  await api("PUT", `/skills/${skill}`, { content: "Be kind.\n" });
  await api("PATCH", `/skills/${skill}/settings`, { model_analysis: false });
  await postDrafts(riskyEdits(skill));
  return `/proposals/${(await learn(skill)).patterns[0].proposal_id}`;
}

const items = (id) => ({ items: [{ id, words: { max: 9 } }] });
const limits = { window_days: 9, trial_days: 7, trial_finals: 50 };

test.each([
  ["checklist", "checks", "PUT", items("theirs"), { checklist: JSON.stringify(items("mine")) }, "checklist"],
  ["cases", "checks", "PUT", [{ input: "Theirs" }], { cases: "Mine" }, "replace"],
  ["settings", "settings", "PATCH", { model_analysis: false }, { ...limits, model_analysis: "on" }, "save"],
])("a stale form overwrites newer %s only when resubmitted", async (part, tab, method, theirs, mine, intent) => {
  const skill = `/skills/stale-${part}`;
  await api("PUT", skill, { content: "Be brief." });
  await api("PUT", `${skill}/cases`, [{ input: "First" }]);
  const send = await formOn(`${skill}/${tab}`, intent);
  await api(method, `${skill}/${part}`, theirs);
  const newer = await api("GET", `${skill}/${part}`);

  const { status, html } = await send(mine);
  expect([status, await api("GET", `${skill}/${part}`)]).toEqual([409, newer]);
  const [, etag] = /data-rejected.*?name="etag" value="(\w+)"/.exec(html);
  expect((await send({ ...mine, etag })).status).toBe(303);
  expect(await api("GET", `${skill}/${part}`)).not.toEqual(newer);
});

test("a concurrently saved final is shown, not overwritten", async () => {
  await api("POST", "/drafts", { id: "both", skill: "shared", ai_draft: "Dear Jo" });
  const send = await formOn("/drafts/both", "final");
  await api("POST", "/drafts/both/final", { human_final: "Hello Jo" });
  expect((await send({ human_final: "Hi Jo" })).html).toMatch(/<ins>Hello<\/ins>.*Hi Jo<\/textarea>/s);
  expect((await api("GET", "/drafts/both")).human_final).toBe("Hello Jo");
});

test("a draft saved without edits stays identical, although the browser normalises its bytes", async () => {
  const ai_draft = "\nA\0b\r\nc\n";
  await api("POST", "/drafts", { id: "raw", skill: "shared", ai_draft });
  await fill("/drafts/raw", { intent: "final", human_final: "\r\nA\uFFFDb\r\nc\r\n" });
  expect(await api("GET", "/drafts/raw")).toMatchObject({ human_final: ai_draft, edit_ratio: 0 });
});

test("resubmitting a form with different text creates another draft", async () => {
  await api("PUT", "/skills/again", { content: "Greet {{who}}." });
  model.respond = ({ system }) => system;
  const [paste, generate] = await Promise.all(
    ["paste", "generate"].map((to) => formOn("/skills/again/drafts/new", to)),
  );
  const stored = async (sent) => (await api("GET", (await sent).to)).ai_draft;
  for (const who of ["Mina", "Jo"]) {
    expect(await stored(paste({ ai_draft: who }))).toBe(who);
    expect(await stored(generate({ input: "Go", "variable.who": who }))).toBe(`Greet ${who}.`);
  }
});

test("rewording an already approved proposal fails and shows the typed text", async () => {
  const path = await proposalOf("late");
  const send = await formOn(path, "approve");
  await api("POST", `${path}/approve`);
  expect(await send({ new_text: "기한은 60일입니다." })).toMatchObject({
    status: 409,
    html: expect.stringMatching(/your text was not saved.*기한은 60일입니다/s),
  });
});

test("typed text is shown again when the session has expired", async () => {
  const html = await (await post("/tasks/any", { intent: "answer", round: 1, answer: "금요일" })).text();
  expect(html.match(/class="text".*?</g)).toEqual([expect.stringContaining("금요일")]);
});

test.each([
  ["reject", undefined],
  ["explain", "Only for members."],
])("rejecting a proposal leaves the skill unchanged (%s)", async (skill, reason) => {
  const path = await proposalOf(skill);
  await fill(path, { intent: "reject", reason: reason ?? "" });
  expect(await api("GET", path)).toMatchObject({ status: "rejected", decision_reason: reason ?? null });
  expect((await api("GET", `/skills/${skill}`)).version).toBe(1);
  expect((await submit(path, { intent: "reject", reason: "Another" })).status).toBe(409);
});

test("a run at a plateau is resumed with a new strategy", async () => {
  const [idle, helpful] = [optimizeReplies([]), optimizeReplies()];
  model.respond = (one) => (one.user.includes("restructure the skill") ? helpful(one) : idle(one));
  const job = await optimise({ changes_at_once: 1 });
  await fill(`/jobs/${job.id}`, { intent: "resumeAfterPlateau", budget_usd: 3, strategy: "new" });
  expect(await finish(job)).toMatchObject({ budget_usd: 3, result: { verdict: "improved" } });
});

test("with no model key, a job that needs one cannot be resumed", async () => {
  withoutModelKey();
  const { id } = await finish(await api("POST", "/tasks", { request: "Write a note." }));
  expect((await open(`/jobs/${id}`)).html).toMatch(/value="resume"\/><fieldset[^>]*disabled/);
});

test("a champion that needs manual intervention can be kept", async () => {
  model.respond = (seen) =>
    isBallot(seen) ? fairBallot(seen) : seen.fields.includes("gaps") ? { gaps: [] } : "Generated q10";
  await api("PUT", "/skills/shaky", { content: "Write well." });
  await api("PUT", "/skills/shaky/champion", { output: "Old q1", input: "Greet", axes: ["clarity"] });
  for (const quality of [11, 12, 13, 2, 14, 15, 16, 2]) {
    await finish(await api("POST", "/skills/shaky/challenges", { output: `Text q${quality}` }));
  }
  await fill("/skills/shaky/champion", { intent: "keepChampion" });
  expect(await api("GET", "/skills/shaky/champion")).toMatchObject({ status: "active" });
});

// A page says what is so now: who gets which version, what became of a rule, and how a job ended.
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { fairBallot, isBallot } from "../support/arena.ts";
import { fill, formOn, open, withoutModelKey } from "../support/dashboard.ts";
import { edits, learnFrom, post, riskyEdits, safeEdits } from "../support/edits.ts";
import { ask, script } from "../support/tasks.ts";
import { api, finish, model } from "../support/worker.ts";

const htmlOf = async (path) => (await open(path)).html;

async function withVersions(skill, count) {
  for (let n = 1; n <= count; n++) await api("PUT", `/skills/${skill}`, { content: `Text ${n}.\n` });
}
const startTrial = (skill) => api("POST", `/skills/${skill}/trials`, { control: 1, candidate: 2 });

test("during a trial of old versions, no page calls the newest one live", async () => {
  await withVersions("old-arms", 4);
  await startTrial("old-arms");
  for (const tab of ["", "/edit", "/settings"]) {
    expect(await htmlOf(`/skills/old-arms${tab}`)).toMatch(
      /^(?!.*v4 live).*apps get v1 or v2 at random\. They get v4/s,
    );
  }
  expect(await htmlOf("/")).toContain("v1 and v2 on trial");
});

test("a rollback warns of the trial that it ends, also if that began after the page was opened", async () => {
  await withVersions("warned", 3);
  const path = "/skills/warned/versions?from=1&to=3";
  const send = await formOn(path, "rollback");
  const { id } = await startTrial("warned");
  expect(await send()).toMatchObject({ status: 409, html: expect.stringContaining("Rolling back ends the trial") });
  expect((await api("GET", `/trials/${id}`)).status).toBe("running");
  await fill(path, { intent: "rollback" });
  expect((await api("GET", "/skills/warned")).content).toBe("Text 1.\n");
});

test("a finished trial's figures stay as they were, and agree with its effect", async () => {
  await withVersions("frozen", 2);
  const { id } = await startTrial("frozen");
  const send = (version, author, to) =>
    post(edits("frozen", "a b c d", to, { count: 2, author, assignment: `v${version}.${id}` }));
  await send(1, "ana", "a b x y");
  await send(2, "ana", "a b c y");
  // This author edits heavily and got only the candidate, which makes its plain mean the worse one.
  await send(2, "bo", "q r s t u v w");
  const ended = await api("POST", `/trials/${id}/stop`);
  const { control, candidate } = ended.arms;
  expect(candidate.edit_ratio).toBeGreaterThan(control.edit_ratio);
  expect(candidate.paired_edit_ratio / control.paired_edit_ratio).toBeCloseTo(ended.effect.ratio);
  await send(1, "bo", "z");
  await env.DB.prepare("update drafts set edit_ratio = 1 where trial_id = ?").bind(id).run();
  expect(await api("GET", `/trials/${id}`)).toEqual(ended);
});

test("a trial whose control was never edited says so, and tells its outcome in the past tense", async () => {
  await withVersions("unedited", 2);
  const { id } = await startTrial("unedited");
  const drafts = (version, to) => edits("unedited", "a b c", to, { count: 20, assignment: `v${version}.${id}` });
  await post(drafts(1, "a b c"), drafts(2, "x y z"));
  const html = await htmlOf(`/trials/${id}`);
  expect(html).toMatch(
    /Version 2 stayed live, and going back to version 1 was proposed.*Only the candidate was edited/s,
  );
  expect(html).not.toMatch(/Nothing to compare|no limit/);
});

test("a challenger that is the champion's own text is called identical", async () => {
  await api("PUT", "/skills/twin", { content: "Be kind." });
  await api("PUT", "/skills/twin/champion", { output: "Same", axes: ["tone"] });
  const { id } = await finish(await api("POST", "/skills/twin/challenges", { output: "Same" }));
  for (const path of [`/jobs/${id}`, "/jobs?skill=twin", "/skills/twin/champion"]) {
    const html = await htmlOf(path);
    expect(html, path).toContain("The challenger was identical to the champion");
    expect(html, path).not.toMatch(/could not decide|0 blind ballots/);
  }
});

test("a rule's badge follows the text through a deletion, an undo and a rollback", async () => {
  withoutModelKey();
  const [{ proposal_id }] = (await learnFrom("moving", "Be kind.\n", safeEdits("moving"))).patterns;
  const badge = async () => /<\/h1><span class="badge \w+">([^<]*)/.exec(await htmlOf(`/proposals/${proposal_id}`))[1];
  expect(await badge()).toBe("Applied");
  await api("PUT", "/skills/moving", { content: "Be warm.\n" });
  expect(await badge()).toBe("No longer in the text");
  await api("POST", "/skills/moving/versions/2/undo");
  expect(await badge()).toBe("Undone");
  await api("POST", "/skills/moving/rollback", { version: 2 });
  expect(await badge()).toBe("Undone, then restored");
});

test("a reworded rule has its new wording as its title, in the timeline and in its job's report", async () => {
  withoutModelKey();
  const [{ proposal_id, rule }] = (await learnFrom("titled", "Be kind.\n", riskyEdits("titled"))).patterns;
  const { job_id } = await api("POST", `/proposals/${proposal_id}/approve`, { new_text: "Allow two months." });
  for (const path of [`/proposals/${proposal_id}`, "/skills/titled/versions", `/jobs/${job_id}`]) {
    const html = (await htmlOf(path)).replaceAll("&quot;", '"');
    expect([html.includes("Allow two months."), html.includes(rule)], path).toEqual([true, false]);
  }
});

test("a challenger that won after a rewrite is not presented as the submitted text", async () => {
  model.respond = (seen) => (isBallot(seen) ? fairBallot(seen) : "Rewritten q9");
  await api("PUT", "/skills/redone/champion", { output: "Old q5", axes: ["clarity"] });
  const { id } = await finish(await api("POST", "/skills/redone/challenges", { output: "Mine q1", improve: true }));
  expect(await htmlOf(`/jobs/${id}`)).toMatch(/After 1 rewrite by a model, the rewritten text won.*Mine q1/s);
  expect(await htmlOf("/skills/redone/champion")).toContain("after a model rewrote it");
});

test("lists show that a debate was stopped by its budget and that a task was cancelled", async () => {
  withoutModelKey();
  const { id } = await finish(await api("POST", "/tasks", { request: "Write a note." }));
  await env.DB.batch([
    env.DB.prepare("update jobs set status = 'cancelled' where id = ?").bind(id),
    env.DB.prepare(`insert into jobs (id, kind, status, created_at, updated_at, input, result)
      values ('poor', 'debate', 'done', '2027-01-01', '2027-01-01', '{"task": "Go"}', '{"stop_reason": "budget"}')`),
  ]);
  expect(await htmlOf("/tasks")).toMatch(/badge plain">Cancelled/);
  for (const path of ["/debates", "/jobs"])
    expect(await htmlOf(path)).toContain('badge unproven">Stopped by its budget');
});

test("a version that a model wrote is not called manual", async () => {
  script();
  const { result } = await finish(await api("POST", `/tasks/${(await ask()).id}/adopt`, {}));
  expect(await htmlOf(`/skills/${result.skill}/versions`)).toContain("v1 · Written by a model");
});

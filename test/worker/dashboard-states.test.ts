// Pages whose data is missing, deleted or unusual.
import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { DAY } from "../../src/lib/time.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { submitProposals } from "../../src/skills/proposals/submit.ts";
import { fairBallot, isBallot } from "../support/arena.ts";
import { fill, open, submit } from "../support/dashboard.ts";
import { edits, learn, post, riskyEdits, safeEdits } from "../support/edits.ts";
import { apiError } from "../support/fake-model.ts";
import { change, optimise, optimizeReplies, RULE, roundsOf } from "../support/optimize.ts";
import { api, cron, finish, model } from "../support/worker.ts";

async function render(path) {
  const { status, html } = await open(path);
  expect(status, path).toBe(200);
  expect(html, path).not.toMatch(/NaN|undefined|\bnull\b|\[object|\/v1\//);
  return html;
}

async function skillNamed(name) {
  await api("PUT", `/skills/${name}`, { content: "Be kind.\n" });
  await api("PATCH", `/skills/${name}/settings`, { model_analysis: false });
}

test("a skill with only drafts has every tab", async () => {
  await post(safeEdits("bare"));
  for (const tab of ["", "/edit", "/versions", "/drafts", "/checks", "/improve", "/trials", "/settings"]) {
    await render(`/skills/bare${tab}`);
  }
  for (const tab of ["champion", "drafts/new"]) expect(await render(`/skills/bare/${tab}`)).toContain("text first");
  await fill("/skills/bare/edit", { intent: "save", content: "First" });
  expect(await api("GET", "/skills/bare")).toMatchObject({ version: 1, content: "First" });
});

test("the rules, recent changes and the trend come before a skill's text, which may be long", async () => {
  await skillNamed("ordered");
  expect(await render("/skills/ordered")).toMatch(/<h2>Learned rules.*What changed.*Editing by week.*Live text/s);
});

test("error pages do not mention API calls", async () => {
  for (const path of ["/skills/no", "/jobs/no", "/proposals/no", "/drafts/no", "/trials/no", "/tasks/no"]) {
    expect((await open(path)).html).toMatch(/There is no [^/]*\.<\/p>/);
  }
});

test("a held proposal can be approved, which ends the running trial", async () => {
  await skillNamed("queue");
  await post(safeEdits("queue", { assignment: "v1" }));
  await learn("queue");
  await post(edits("queue", "purchase", "buy", { assignment: "v2" }));
  const path = `/proposals/${(await learn("queue")).patterns[0].proposal_id}`;
  expect(await render(path)).toContain("Held until the trial ends");
  expect(await render("/skills/queue/trials")).toMatch(/disabled="">.*A trial is running/);
  const second = await submit("/skills/queue/trials", { intent: "start", control: 1, candidate: 2 });
  expect(second.html).toContain("A trial of this skill is running.</div>");

  await fill(path, { intent: "approve" });
  expect((await api("GET", "/skills/queue")).content).toContain("buy");
  expect((await api("GET", "/trials?skill=queue&status=running")).items).toEqual([]);
});

test("a layer's proposal links to the layer's version", async () => {
  await skillNamed("team");
  const origin = { skill: "team", layer: "지수 / QA", source: "learn", job_id: null, base_version: null };
  const changes = [{ kind: "learned_rule", description: "Sign.", old_text: "", new_text: "Sign as Jisoo." }];
  const verdict = { classification: "risky", reasons: [{ code: "category", detail: "It is personal." }] };
  const offer = { id: "own", summary: "Sign.", changes, verdict, evidence: { figures: "Seen in 3 of 3." } };
  await submitProposals(servicesOf(env), origin, [offer]);
  await fill("/proposals/own", { intent: "approve" });
  const [, link] = /href="([^"]*)">See version 1/.exec(await render("/proposals/own"));
  expect(await render(link.replace("&amp;", "&"))).toMatch(/Layer for 지수 \/ QA.*Sign as Jisoo.*\/proposals\/own/s);
  expect((await api("GET", "/skills/team")).version).toBe(1);
});

test("a candidate that is clearly worse is not drawn as good", async () => {
  for (const content of ["One", "Two"]) await api("PUT", "/skills/worse", { content });
  const { id } = await api("POST", "/skills/worse/trials", { control: 1, candidate: 2 });
  const draft = { skill: "worse", ai_draft: "a b c d e f g h" };
  const pair = [
    { ...draft, assignment: `v1.${id}`, human_final: "x b c d e f g h" },
    { ...draft, assignment: `v2.${id}`, human_final: "s t u v w x g h" },
  ];
  await post(Array(30).fill(pair).flat());
  expect(await render(`/trials/${id}`)).toContain('class="interval worse"');
});

test("a debate shows unquoted weaknesses and ballots that were not counted", async () => {
  let ballots = 0;
  model.respond = (seen) => {
    if (isBallot(seen)) return ballots++ === 0 ? apiError(400, "invalid_request_error", "No.") : fairBallot(seen);
    if (!seen.fields.includes("weaknesses")) return `Text q${model.requests.length}`;
    return { weaknesses: [{ quote: "Not in it", weakness: "Vague.", severity: "MAJOR" }] };
  };
  const { id } = await finish(await api("POST", "/debates", { task: "Greet", rounds: 1 }));
  expect(await render(`/jobs/${id}`)).toMatch(/could not quote the passage.*blind ballots, with \d not counted/s);
});

test("a run's chart labels each marker with its round number", async () => {
  model.respond = optimizeReplies([change("- Idle."), change(RULE)]);
  const job = await optimise();
  await env.DB.prepare(
    "update optimize_rounds set decided_at = '2020-01-01T00:00:00.000Z' where job_id = ? and round = 2",
  )
    .bind(job.id)
    .run();
  expect((await roundsOf(job)).length).toBeGreaterThan(1);
  expect(/dy="20"[^>]*>([^<]*)/.exec(await render(`/jobs/${job.id}`))[1]).toBe("#2");
});

test("a final test with no scores does not show the search scores instead", async () => {
  model.respond = optimizeReplies();
  const { id, result } = await optimise();
  const test = { ...result.test, before: null, after: null, gain: null, interval: null, pairs: 0, checks: [] };
  await env.DB.prepare("update jobs set result = ? where id = ?")
    .bind(JSON.stringify({ ...result, test }), id)
    .run();
  expect(await render(`/jobs/${id}`)).toMatch(
    /Score in the final test<\/dt><dd class="value"><span class="badge unscored"/,
  );
});

test("after retention, pages say what was deleted and keep the statistics", async () => {
  model.respond = optimizeReplies();
  const run = await optimise();
  await skillNamed("aged");
  const { items } = await post(riskyEdits("aged"));
  const { patterns } = await learn("aged");
  // Retention deletes a proposal that quotes expired drafts unless it went live.
  await api("POST", `/proposals/${patterns[0].proposal_id}/approve`);
  Object.assign(env, { RETENTION_DAYS: "30", ANTHROPIC_API_KEY: "" });
  await cron(Date.now() + 31 * DAY);
  const retention = await finish((await api("GET", "/jobs?kind=retention")).items[0]);

  expect(await render(`/jobs/${retention.id}`)).toContain("<dt>Drafts</dt>");
  expect(await render(`/drafts/${items[0].id}`)).toMatch(/% edited.*The text has been deleted/s);
  expect(await render("/skills/aged/drafts")).toContain("deleted after the retention period");
  expect(await render(`/proposals/${patterns[0].proposal_id}`)).toContain("Seen in 8");
  expect(await render(`/proposals/${run.result.proposal.id}`)).toContain("Final test");
  for (const page of ["", "/outputs"]) expect(await render(`/jobs/${run.id}${page}`)).toContain("has deleted this run");
});

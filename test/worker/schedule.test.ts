import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, expect, it, vi } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/lib/time.ts";
import { formatUsd } from "../../src/platform/llm/cost.ts";
import { open } from "../support/dashboard.ts";
import { apiError, message } from "../support/fake-model.ts";
import { safetyReply } from "../support/safety.ts";
import { api, cron, finish, messageWith, model, request, telegram } from "../support/worker.ts";

const RULE = "- End with a clear next step.";
const CASES = Array.from({ length: 30 }, (_, n) => `Ticket number ${n}`);
const CHECKLIST = { items: [{ id: "step", contains: "next step" }] };

/** The editor's rule helps only a skill that calls itself teachable. */
function respond({ fields, system, user }) {
  if (fields.includes("additions") || fields.includes("changes_meaning")) return safetyReply({ fields, user });
  if (!fields.includes("changes"))
    return system.includes("teachable") && system.includes(RULE) ? "A next step." : "Bye.";
  const change = { kind: "add_rule", description: "Ask for a step.", check_id: "step", old_text: "", new_text: RULE };
  return { diagnosis: "No step is given.", changes: [change] };
}

async function skill(name, trait = "stubborn") {
  await api("PUT", `/skills/${name}`, { content: `# Replies\n\nYou are ${trait}.\n` });
  await api("PUT", `/skills/${name}/checklist`, CHECKLIST);
  await api("PUT", `/skills/${name}/cases`, CASES);
  return name;
}

// Each test has days of its own, since a slot's batch is started only once. This is 03:00 in Seoul.
let first = Math.ceil(Date.now() / DAY) * DAY + 18 * HOUR;
async function schedule(skills, more = {}) {
  vi.useFakeTimers({ toFake: ["Date"], now: first - HOUR });
  await api("PUT", "/schedule", { skills, hours: [3], time_zone: "Asia/Seoul", rounds: 2, ...more });
  vi.useRealTimers();
}

const batches = async () => (await api("GET", "/jobs?kind=batch")).items;
async function batchOn(day) {
  await cron(first + day * DAY);
  const job = await finish((await batches())[0]);
  expect(job).toMatchObject({ status: "done", error: null });
  return job.result;
}
const outcomes = ({ skills }) => skills.map(({ skill, outcome, reason }) => `${skill} ${reason ?? outcome}`);
const digests = () => telegram.messages.filter(({ text }) => text.startsWith("Scheduled batch"));

beforeEach(async () => {
  first += 30 * DAY;
  model.respond = respond;
  await api("DELETE", "/schedule");
});

it("starts one batch at the local hour, one for any missed hours, and none once removed", async () => {
  await schedule([await skill("clock")]);
  const before = (await batches()).length;
  const started = async () => (await batches()).length - before;
  await cron(first - MINUTE);
  expect(await started()).toBe(0);
  await Promise.all([cron(first), cron(first)]);
  await batchOn(0.01);
  expect(await started()).toBe(1);
  await batchOn(3.2);
  await cron(first + DAY);
  expect(await started()).toBe(2);
  await api("DELETE", "/schedule");
  await cron(first + 5 * DAY);
  expect(await started()).toBe(2);
});

it("runs the skills in sequence on one budget, continues past one that cannot run, and sends one digest", async () => {
  await api("PUT", "/skills/bare", { content: "No cases." });
  await schedule(["bare", await skill("learns", "teachable"), await skill("stays")], { budget_usd: 3 });
  const result = await batchOn(0);
  expect(outcomes(result)).toEqual(["bare failed", "learns improved", "stays no_gain"]);
  expect((await api("GET", "/skills/learns")).content).toContain(RULE);

  const [one, two] = await Promise.all(result.skills.slice(1).map(({ job_id }) => api("GET", `/jobs/${job_id}`)));
  expect(one.cost_usd).toBeGreaterThan(0);
  expect(one.budget_usd).toBe(1.5);
  expect(two.budget_usd).toBeCloseTo(3 - one.cost_usd, 5);
  expect(result.cost_usd).toBeCloseTo(one.cost_usd + two.cost_usd, 9);
  const [batch] = (await api("GET", "/jobs?kind=batch")).items;
  expect((await open(`/jobs/${batch.id}`)).html).toContain(`${formatUsd(result.cost_usd)} spent`);
  await messageWith("Scheduled batch", "bare: Failed. There are no cases", "learns:", "It is live.", "stays:");
  expect(digests().filter(({ text }) => text.includes("learns"))).toHaveLength(1);
});

it("tries an unchanged skill only once", async () => {
  await schedule([await skill("same")]);
  await finish(await api("POST", "/skills/same/optimize", { dry_run: true }));
  expect(outcomes(await batchOn(0))).toEqual(["same no_gain"]);
  await messageWith("Scheduled batch", "same:");
  const [calls, sent] = [model.requests.length, digests().length];

  await api("PUT", "/skills/same/cases", CASES.toReversed());
  expect(outcomes(await batchOn(1))).toEqual(["same unchanged"]);
  expect([model.requests.length, digests().length]).toEqual([calls, sent]);

  await api("POST", "/skills/same/cases", ["A new kind of ticket"]);
  expect(outcomes(await batchOn(2))).toEqual(["same no_gain"]);
});

it("skips a skill whose run is waiting for a measurement, unless it has waited for a day", async () => {
  await schedule([await skill("measured")]);
  const run = await finish(await api("POST", "/skills/measured/optimize", { metric: {} }));
  expect([run.status, outcomes(await batchOn(0))]).toEqual(["waiting", ["measured already_running"]]);
  await env.DB.prepare("update jobs set updated_at = '2020-01-01T00:00:00.000Z' where id = ?").bind(run.id).run();
  expect(outcomes(await batchOn(1))).toEqual(["measured no_gain"]);
  await api("POST", `/jobs/${run.id}/cancel`);
});

it("counts a manual run without gain as the attempt", async () => {
  await schedule([await skill("by-hand")]);
  await finish(await api("POST", "/skills/by-hand/optimize", { rounds: 2 }));
  expect(outcomes(await batchOn(0))).toEqual(["by-hand unchanged"]);
});

it("skips a skill while its proposal waits, and does not bring a rejected one back", async () => {
  await schedule([await skill("asks", "teachable")]);
  await api("PATCH", "/skills/asks/settings", { auto_apply: false });
  const { proposal } = (await batchOn(0)).skills[0];
  expect(outcomes(await batchOn(1))).toEqual(["asks pending_proposal"]);
  await api("POST", `/proposals/${proposal.id}/reject`);
  expect(outcomes(await batchOn(2))).toEqual(["asks unchanged"]);
});

it("lets a skill that the budget left out go first next time", async () => {
  await schedule([await skill("early"), await skill("late")], { budget_usd: 0.5 });
  expect(outcomes(await batchOn(0))).toEqual(["early no_gain", "late no_budget_left"]);
  await api("POST", "/skills/early/cases", ["A new kind of ticket"]);
  expect(outcomes(await batchOn(1))).toEqual(["late no_gain", "early no_budget_left"]);
});

it("charges a deleted run the whole budget that it was given, which can exceed its share", async () => {
  const costly = await skill("costly", `thorough. ${"Mind every detail. ".repeat(1500)}`);
  await schedule([costly, await skill("cheap")], { budget_usd: 1 });
  let isHeld = true;
  model.respond = async (call) => {
    while (isHeld) await scheduler.wait(20);
    return respond(call);
  };
  await cron(first);
  await vi.waitUntil(() => model.requests.length > 0, 10_000);
  const [run] = (await api("GET", "/jobs?kind=optimize&skill=costly")).items;
  await api("DELETE", "/skills/costly");
  isHeld = false;
  const { result } = await finish((await batches())[0]);
  expect(run.budget_usd).toBeGreaterThan(0.5);
  expect(result.skills[0]).toMatchObject({ skill: "costly", reason: "gone", cost_usd: run.budget_usd });
});

it("continues a batch whose run was deleted before its budget was journalled, as in the first release", async () => {
  await schedule([await skill("doomed"), await skill("next")], { budget_usd: 2 });
  let isHeld = true;
  model.respond = async (call) => {
    while (isHeld) await scheduler.wait(20);
    return respond(call);
  };
  await cron(first);
  await vi.waitUntil(() => model.requests.length > 0, 10_000);
  await api("DELETE", "/skills/doomed");
  const [batch] = await batches();
  const deletedSteps = await runInDurableObject(env.JOBS.getByName(`job:${batch.id}`), (_, { storage }) =>
    storage.sql.exec("delete from journal where key = 'budget:doomed' returning key").toArray(),
  );
  expect(deletedSteps).toHaveLength(1);
  isHeld = false;
  const { status, result } = await finish(batch);
  expect(status).toBe("done");
  expect(result.skills).toMatchObject([{ skill: "doomed", reason: "gone" }, { skill: "next" }]);
});

it("does not count an outage as a run without gain", async () => {
  await schedule([await skill("outage")]);
  model.respond = () => apiError(401, "invalid key");
  expect(outcomes(await batchOn(0))).toEqual(["outage failed"]);
  await messageWith("Scheduled batch", "ANTHROPIC_API_KEY");
  model.respond = respond;
  expect(outcomes(await batchOn(1))).toEqual(["outage no_gain"]);
});

it("does not count a run whose rounds were all skipped as a run without gain", async () => {
  await schedule([await skill("refused")]);
  model.respond = (call) => (call.fields.includes("changes") ? message("", { stop_reason: "refusal" }) : respond(call));
  expect((await batchOn(0)).skills[0]).toMatchObject({
    outcome: "failed",
    summary: expect.stringContaining("refusal"),
  });
  model.respond = respond;
  expect(outcomes(await batchOn(1))).toEqual(["refused no_gain"]);
  expect(outcomes(await batchOn(2))).toEqual(["refused unchanged"]);
});

it("starts no second batch while one is running, and continues after a crash", async () => {
  await schedule([await skill("slow")]);
  let isHeld = true;
  model.respond = async (call) => {
    while (isHeld) await scheduler.wait(20);
    return respond(call);
  };
  await cron(first);
  const [batch] = await batches();
  await vi.waitUntil(() => model.requests.length > 0, 10_000);
  await cron(first + DAY);
  await runInDurableObject(env.JOBS.getByName(`job:${batch.id}`), (_, state) => state.abort("crash")).catch(() => {});
  isHeld = false;
  expect(outcomes((await finish(batch)).result)).toEqual(["slow no_gain"]);
  expect((await batches())[0].id).toBe(batch.id);
  expect((await api("GET", "/jobs?kind=optimize&skill=slow")).items).toHaveLength(1);
});

it("warns of what the runs would lack when a schedule is saved", async () => {
  await api("PUT", "/skills/empty", { content: "No cases." });
  const skills = ["empty", await skill("needy", "{{role}}. Read references/tone.md"), await skill("ready")];
  const warningsAt = async (budget_usd) => (await api("PUT", "/schedule", { skills, hours: [3], budget_usd })).warnings;
  expect(await warningsAt(2)).toEqual([
    "empty cannot run yet. There are no cases.",
    expect.stringMatching(/^needy: .*references\/tone\.md/),
    expect.stringMatching(/^needy: .*unfilled: role/),
  ]);
  expect((await warningsAt(0.01)).at(-1)).toMatch(/^ready cannot run yet.*needs at least/);
  expect((await warningsAt(100_000)).at(-1)).toMatch(/^ready: .*monthly cap/);
});

it.each([
  [{ time_zone: "Seoul" }, 422],
  [{ hours: [24] }, 422],
  [{ budget: 5 }, 422],
  [{ skills: ["nobody"] }, 404],
])("refuses %j and keeps the schedule", async (fault, status) => {
  const stored = await api("PUT", "/schedule", { skills: [await skill("kept")], hours: [3] });
  expect((await request("PUT", "/schedule", { ...stored, ...fault })).status).toBe(status);
  expect(await api("GET", "/schedule")).toEqual({
    skills: ["kept"],
    hours: [3],
    time_zone: "UTC",
    rounds: 10,
    budget_usd: 2,
  });
});

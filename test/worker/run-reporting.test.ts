import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { fill, open } from "../support/dashboard.ts";
import { message, overloaded } from "../support/fake-model.ts";
import {
  CONTENT,
  change,
  EVALS,
  newSkill,
  optimise,
  optimizeReplies,
  RULE,
  roleOf,
  roundsOf,
  start,
} from "../support/optimize.ts";
import { api, finish, messageWith, model, request, telegram, webhook } from "../support/worker.ts";

const SHORT = { rounds: 1, consecutive: 1 };
const calls = (role) => model.requests.filter((call) => roleOf(call) === role);
const resume = async ({ id }, body = {}) => finish(await api("POST", `/jobs/${id}/resume`, body));
const samplesOf = async ({ id }) => (await api("GET", `/jobs/${id}/samples?limit=200`)).items;
const amountIn = (text) => Number(/at least \$(\d+\.\d+)/.exec(text)[1]);
/** The final test starts when the writer gets the first of the cases that are held out. */
const isHeldOut = (searched, { user }) =>
  searched.size >= 8 && ![...searched].some((input) => user.includes(`${input}\n`) || user === input);

async function storedSkill(content = CONTENT) {
  const skill = await newSkill(content);
  await api("PUT", `/skills/${skill}/checklist`, EVALS.checklist);
  await api(
    "PUT",
    `/skills/${skill}/cases`,
    EVALS.cases.map((testCase, n) => ({ ...testCase, id: `case-${n}` })),
  );
  return skill;
}

/** Answers as usual in the search, and through `inTest` in the final test. */
function respondInTest(inTest) {
  const answer = optimizeReplies();
  const searched = new Set();
  model.respond = (call) => {
    const role = roleOf(call);
    if (role !== "write" && role !== "judge") return answer(call);
    if (isHeldOut(searched, call)) return inTest(call, answer);
    if (role === "write") searched.add(call.user);
    return answer(call);
  };
}

beforeEach(() => {
  model.respond = optimizeReplies();
});

describe("before a run spends", () => {
  it.each([
    ["a small budget", CONTENT, 0.2],
    ["a long skill", CONTENT + "A long paragraph of guidance.\n".repeat(8000), 1.5],
  ])("refuses %s, and names an amount that is enough", async (_, content, budget_usd) => {
    const skill = await newSkill(content);
    const { status, body } = await request("POST", `/skills/${skill}/optimize`, { ...EVALS, budget_usd });
    expect([status, model.requests.length]).toEqual([422, 0]);
    const check = await api("POST", `/skills/${skill}/optimize/check`, EVALS);
    expect(amountIn(body.detail)).toBe(check.minimum_budget_usd);
    if (content === CONTENT)
      expect((await optimise({ ...SHORT, budget_usd: amountIn(body.detail) })).result.verdict).toBe("improved");
  });

  it("stops after one output if the outputs cost more than the budget allows, and resumes with the named amount", async () => {
    const answer = optimizeReplies();
    model.respond = (call) =>
      roleOf(call) === "write"
        ? message(answer(call), { usage: { input_tokens: 100, output_tokens: 5000 } })
        : answer(call);
    const job = await optimise({ ...SHORT, budget_usd: 1 });
    expect([job.status, calls("write").length]).toEqual(["failed", 1]);
    expect((await resume(job, { budget_usd: amountIn(job.error) })).result.verdict).toBe("improved");
  });

  it("warns of missing files, placeholders and the monthly cap, in the API and above the start button", async () => {
    const skill = await storedSkill(`${CONTENT}Greet {{name}}. Read references/tone.md.\n`);
    const cap = env.MONTHLY_BUDGET_USD;
    onTestFinished(() => void Object.assign(env, { MONTHLY_BUDGET_USD: cap }));
    env.MONTHLY_BUDGET_USD = "0.01";
    const expected = /references\/tone\.md.*unfilled: name.*monthly cap/s;
    expect((await api("POST", `/skills/${skill}/optimize/check`, {})).warnings.join(" ")).toMatch(expected);
    expect((await open(`/skills/${skill}/improve`)).html.split("Start the run")[0]).toMatch(expected);
    expect((await request("POST", `/skills/${skill}/optimize`, {})).body.code).toBe("spend_cap_reached");
    expect(model.requests).toEqual([]);
  });

  it("says that the original reaches the target, and forecasts no search", async () => {
    const answer = optimizeReplies();
    model.respond = (call) => (roleOf(call) === "write" ? "NEXT: call us." : answer(call));
    const { result, cost_usd } = await optimise({ dry_run: true, consecutive: 1 });
    expect(result.estimate.cost_usd).toBeCloseTo(cost_usd, 6);
    expect((await optimise(SHORT)).result.summary).toMatch(/^The original already reaches the target score\./);
    expect(
      (await request("POST", `/skills/${await newSkill()}/optimize`, { ...EVALS, budget_usd: 0.199 })).body.detail,
    ).toContain("budget of $0.19 is");
  });

  it("gives a dry run's forecast as a range that the budget does not cap", async () => {
    const { result } = await optimise({ dry_run: true, changes_at_once: 1, budget_usd: 0.25 });
    const { cost_usd, cost_range_usd } = result.estimate;
    expect([cost_range_usd.low < cost_usd, cost_usd < cost_range_usd.high, cost_range_usd.high > 0.25]).toEqual([
      true,
      true,
      true,
    ]);
    expect(result.summary).toMatch(/80% interval.*budget of \$0\.25 .* be used up first/);
  });
});

describe("a run that cannot measure", () => {
  it("fails if no change was measured, and tries again when resumed", async () => {
    const answer = optimizeReplies();
    model.respond = (call) => (roleOf(call) === "edit" ? { changes: [] } : answer(call));
    const job = await optimise(SHORT);
    expect(job).toMatchObject({ status: "failed", error: expect.stringContaining("No change could be measured") });
    expect((await open(`/jobs/${job.id}`)).html).toMatch(
      /Resume.*Verdict<\/dt><dd class="value"><span class="badge unscored"/s,
    );
    model.respond = answer;
    expect((await resume(job)).result.verdict).toBe("improved");
  });

  it.each([
    ["judge", "The judge failed", 2 * 12],
    ["edit", "suggests changes failed", 2 * 3],
  ])("stops early when the %s's replies turn unreadable, and loses no sample", async (role, cause, mostCalls) => {
    const answer = optimizeReplies();
    let wasted = 0;
    model.respond = (call) => (roleOf(call) === role && calls("edit").length > 0 && ++wasted ? "Sure!" : answer(call));
    const job = await optimise({ consecutive: 1 });
    expect(job).toMatchObject({
      status: "failed",
      error: expect.stringContaining(cause),
      result: { stop_reason: "failed" },
    });
    expect(wasted).toBeLessThanOrEqual(mostCalls);
    await messageWith("An optimize job failed", job.id, cause);

    const statuses = (await roundsOf(job)).map(({ status }) => status);
    expect(statuses).not.toContain("pending");
    expect((await open(`/jobs/${job.id}`)).html).not.toMatch(/still being|Being tested|Testing/);
    const tooLow = await request("POST", `/jobs/${job.id}/resume`, { budget_usd: job.cost_usd / 2 });
    expect([tooLow.status, tooLow.body.detail]).toEqual([422, expect.stringContaining("already spent")]);

    model.respond = answer;
    expect((await resume(job)).result.verdict).toBe("improved");
    const samples = await samplesOf(job);
    expect(samples.filter(({ failure }) => failure)).toEqual([]);
    expect(calls("write")).toHaveLength(samples.length);
  });

  it("makes the calls that an outage took from the final test again", async () => {
    let [served, isDown] = [0, true];
    respondInTest((call, answer) => (isDown && ++served > 9 ? overloaded() : answer(call)));
    const job = await optimise(SHORT);
    expect(job.status).toBe("failed");
    isDown = false;
    expect((await resume(job)).result).toMatchObject({ verdict: "improved", test: { lost_samples: 0, pairs: 4 } });
    expect((await samplesOf(job)).filter(({ failure }) => failure)).toEqual([]);
  });

  it("proposes nothing without a final test, and refuses to resume with a budget that cannot pay for one", async () => {
    const { promise: release, resolve } = Promise.withResolvers();
    let isInTest = false;
    respondInTest(async (call, answer) => {
      isInTest = true;
      while (isInTest && !(await Promise.race([release, scheduler.wait(5)])));
      return answer(call);
    });
    const started = await start(SHORT);
    await vi.waitUntil(() => isInTest, 20_000);
    const cancelled = await api("POST", `/jobs/${started.id}/cancel`);
    expect(cancelled.result).toMatchObject({ stop_reason: "cancelled", summary: expect.stringContaining("cancelled") });
    resolve(true);
    await scheduler.wait(300);

    const { cost_usd, result } = await finish(started);
    const { status, body } = await request("POST", `/jobs/${started.id}/resume`, { budget_usd: cost_usd + 0.0001 });
    expect([status, result.proposal]).toEqual([422, null]);
    expect((await resume(started, { budget_usd: amountIn(body.detail) })).result.verdict).toBe("improved");
  });

  it("has a stop reason, and no verdict, if it is cancelled while it is queued", async () => {
    let isHeld = true;
    model.respond = async () => {
      while (isHeld) await scheduler.wait(5);
      return "Thanks.";
    };
    const running = await start();
    const queued = await start({ dry_run: true }, running.skill);
    const results = [];
    for (const { id } of [queued, running]) results.push((await api("POST", `/jobs/${id}/cancel`)).result);
    isHeld = false;
    const stopped = { stop_reason: "cancelled", verdict: "inconclusive", content: CONTENT };
    expect(results).toMatchObject([{ ...stopped, dry_run: true }, stopped]);
    expect((await open(`/jobs/${queued.id}`)).html).toContain("The run was cancelled before it had a result.");
  });

  it("fails with the cause if failed calls leave no final test", async () => {
    let isRefusing = true;
    respondInTest((call, answer) =>
      isRefusing && call.system.includes(RULE) ? message("", { stop_reason: "refusal" }) : answer(call),
    );
    const job = await optimise(SHORT);
    expect(job).toMatchObject({ status: "failed", error: expect.stringMatching(/final test could not.*refus/) });
    isRefusing = false;
    expect((await resume(job)).result).toMatchObject({ verdict: "improved", warnings: [] });
  });

  it("measures the baseline again on a resume, if the budget could not pay for it", async () => {
    let job = await optimise({ agent: { name: "mine", fingerprint: "1" } });
    for (; job.status === "waiting"; job = await finish(job)) {
      for (const { key } of job.waiting_for.requests)
        await api("POST", `/jobs/${job.id}/agent-results`, { key, error: "Over budget.", over_budget: true });
    }
    expect(job.error).toBe("The baseline could not be measured. Over budget.");
    expect((await resume(job, { budget_usd: 5 })).status).toBe("waiting");
  });

  it("says how much of the final test could not be scored", async () => {
    let unreadable = "";
    respondInTest((call, answer) => {
      if (roleOf(call) === "write") unreadable ||= call.user;
      return roleOf(call) === "judge" && call.user.includes(`${unreadable}\n`) ? "Sure!" : answer(call);
    });
    const { result } = await optimise(SHORT);
    expect(result.test).toMatchObject({ pairs: 3, lost_samples: 0 });
    expect(result.warnings).toEqual([
      expect.stringMatching(/^\d+ of the final test's \d+ samples could not be scored/),
    ]);
    await messageWith(result.summary, result.warnings[0]);
  });
});

describe("a result", () => {
  it("is not proposed if it measured worse", async () => {
    // The original wins on one held-out case, and the two tie on the others.
    let loser = "";
    respondInTest((call, answer) => {
      if (roleOf(call) === "judge") return answer(call);
      loser ||= call.user;
      return call.user === loser && call.system.includes(RULE) ? "Thanks." : "NEXT: call us.";
    });
    const { result, skill } = await optimise(SHORT);
    expect(result).toMatchObject({ gain: expect.toSatisfy((gain) => gain < 0), proposal: null });
    expect((await api("GET", `/proposals?skill=${skill}`)).items).toEqual([]);
  });

  it("keeps the inputs that it ran, gives each round's evidence, and follows its proposal", async () => {
    const skill = await storedSkill();
    const job = await finish(await api("POST", `/skills/${skill}/optimize`, SHORT));
    const { reason, effect } = (await roundsOf(job))[1];
    expect(reason).toMatch(/Effect: \+0\.\d+ \(95% interval \S+ to \S+\), from \d+ samples with it and \d+ without/);
    expect(effect.interval.low < effect.gain && effect.gain <= effect.interval.high).toBe(true);

    await api(
      "PUT",
      `/skills/${skill}/cases`,
      EVALS.cases.map((_, n) => ({ id: `case-${n}`, input: `Edited ${n}` })),
    );
    const pages = () => Promise.all(["", "/outputs"].map(async (page) => (await open(`/jobs/${job.id}${page}`)).html));
    for (const html of await pages())
      expect([html.includes("Ticket number"), html.includes("Edited")]).toEqual([true, false]);
    // The first release did not log inputs.
    await env.DB.prepare("update optimize_samples set input = null where job_id = ?").bind(job.id).run();
    for (const html of await pages()) expect(html).not.toContain("Edited");

    await api("POST", `/proposals/${job.result.proposal.id}/approve`);
    expect((await finish(job)).result.proposal.status).toBe("approved");
  });

  it("is stacked on another run's only on request, in the API, the dashboard and Telegram", async () => {
    const skill = await newSkill();
    const ids = [];
    for (const ending of ["", " Always.", " Please."]) {
      model.respond = optimizeReplies([change(RULE + ending)]);
      ids.push((await optimise({ ...SHORT, cases: "One ticket" }, skill)).result.proposal.id);
    }
    const [first, second, third] = ids;
    await api("PUT", `/skills/${skill}`, { content: `${CONTENT}Be brief.\n` });
    expect(await api("GET", `/proposals/${first}`)).toMatchObject({
      needs_force: false,
      warnings: [expect.stringContaining("not been tested")],
    });
    await api("POST", `/proposals/${first}/approve`);

    const refused = await request("POST", `/proposals/${second}/approve`);
    expect([refused.status, refused.body.detail]).toEqual([
      409,
      expect.stringContaining("Nobody has tested the two together"),
    ]);
    await webhook(telegram.press(await messageWith(skill, "Always."), "Approve"));
    expect((await api("GET", `/skills/${skill}`)).version).toBe(3);
    await webhook(telegram.press(await messageWith(skill, "Always.", "Nobody has tested"), "Approve anyway"));

    expect((await open(`/proposals/${third}`)).html).toMatch(
      /Nobody has tested.*<button type="submit">Approve anyway/s,
    );
    await fill(`/proposals/${third}`, { intent: "approve" });
    expect((await api("GET", `/skills/${skill}`)).version).toBe(5);
  });
});

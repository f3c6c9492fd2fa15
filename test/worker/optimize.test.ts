import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { learn, post, safeEdits } from "../support/edits.ts";
import { apiError, message, overloaded } from "../support/fake-model.ts";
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
import { api, crash, finish, messageWith, model, request, telegram, webhook } from "../support/worker.ts";

const BEST = `${CONTENT}${RULE}\n`;
const calls = (role) => model.requests.filter((one) => roleOf(one) === role);

beforeEach(() => {
  model.respond = optimizeReplies();
});

describe("a run", () => {
  it("proposes the best text, and leaves the live skill alone until a person approves", async () => {
    const job = await optimise();
    expect(job).toMatchObject({ status: "done", error: null });
    expect(job.result).toMatchObject({
      verdict: "improved",
      content: BEST,
      stop_reason: "target_reached",
      baseline_score: 0,
      final_score: 1,
      interval: { high: 1 },
      test: { basis: "held_out", pairs: 4 },
      proposal: { status: "pending", classification: "risky" },
    });
    expect(await api("GET", `/skills/${job.skill}`)).toMatchObject({ version: 1, content: CONTENT });
    await messageWith("approve this change?", "95% interval");
    await api("POST", `/proposals/${job.result.proposal.id}/approve`);
    expect(await api("GET", `/skills/${job.skill}`)).toMatchObject({ version: 2, content: BEST });
  });

  it("works with one input, and says what that shows", async () => {
    const { result } = await optimise({ cases: "Just this one ticket" });
    expect(result).toMatchObject({ verdict: "improved", test: { basis: "fresh_samples" } });
    expect(result.summary).toContain("for these inputs only");
  });

  it("scores by each case's expectations where there is no checklist", async () => {
    const evals = [1, 2].map((id) => ({ id, prompt: `Ticket ${id}`, expectations: ["Names what comes next"] }));
    const { result } = await optimise({ checklist: null, cases: { evals } });
    expect(result).toMatchObject({ verdict: "improved", content: BEST });
    expect(calls("edit")[0].user).toContain("(Names what comes next): It just stops.");
  });

  it("fills variables, sends attached files unchanged, and names what is missing before it spends", async () => {
    const skill = await newSkill(`${CONTENT}Greet {{name}}. Read references/tone.md and references/faq.md.\n`);
    await api("PUT", `/skills/${skill}/files/references/tone.md`, { content: "Warm, {{name}}." });
    const job = await start({ cases: [{ input: "Ticket one", variables: { name: "Mina" } }] }, skill);
    expect(job.warnings).toEqual([expect.stringContaining("references/faq.md")]);
    const { result } = await finish(job);
    expect(result.content).toContain("Greet {{name}}.");
    expect(
      calls("write").every(({ system }) => system.includes("Greet Mina.") && system.includes("Warm, {{name}}.")),
    ).toBe(true);
    const { reasons } = await api("GET", `/proposals/${result.proposal.id}`);
    expect(reasons.map(({ code }) => code)).toContain("needs");
  });

  it("shows the editor the skill's learnings", async () => {
    const skill = await newSkill();
    await env.DB.prepare(
      "insert into learnings (id, skill, source, job_id, created_at, text, urls) values ('l', ?, 'champion-battle', 'j', '', 'Short closings win.', '[]')",
    )
      .bind(skill)
      .run();
    await optimise({ rounds: 1 }, skill);
    expect(calls("edit")[0].user).toContain("<learnings>\nShort closings win.");
  });

  it("keeps no change that helps by breaking a learned rule", async () => {
    const skill = await newSkill();
    model.respond = () => ({ patterns: [] });
    await post(safeEdits(skill));
    await learn(skill);
    const answer = optimizeReplies([change(RULE), change(RULE), change(RULE)]);
    model.respond = (one) => (roleOf(one) === "write" ? answer(one).replace("call", "utilize") : answer(one));
    const job = await optimise({ rounds: 1 }, skill);
    expect(job.result.verdict).toBe("no_gain");
    expect((await roundsOf(job))[1]).toMatchObject({
      verdict: "breaks_guard",
      reason: expect.stringContaining('learned-rule-1 fails more often: Contains "utilize"'),
    });
  });

  it("does one round in a dry run, proposes nothing and estimates the full run", async () => {
    const { result, skill, cost_usd } = await optimise({ dry_run: true });
    expect(result).toMatchObject({ total_rounds: 1, stop_reason: "dry_run", proposal: null, test: null });
    expect(result.estimate.cost_usd).toBeGreaterThan(cost_usd);
    expect(result.estimate.detectable_gain).toBeGreaterThan(0);
    expect((await api("GET", `/proposals?skill=${skill}`)).items).toEqual([]);
  });

  it.each([
    [{ cases: null }, "There are no cases"],
    [{ checklist: null }, "cannot be scored"],
    [{ target_score: 95 }, "target_score"],
    [{ scheduled: true }, "scheduled"],
    [{ metric: {} }, "cannot be combined with"],
    [{ models: { judge: "unpriced" } }, "no known price"],
  ])("refuses %j before it spends", async (options, cause) => {
    const { status, body } = await request("POST", `/skills/${await newSkill()}/optimize`, { ...EVALS, ...options });
    expect([status >= 400, model.requests.length]).toEqual([true, 0]);
    expect(body.detail).toContain(cause);
  });
});

describe("cost", () => {
  it.each([0.4, 2.5])("never exceeds a budget of $%d, even where every call costs its worst", async (budget_usd) => {
    const answer = optimizeReplies([]);
    model.respond = (one) => {
      const reply = answer(one);
      const usage = { input_tokens: one.text.length, output_tokens: one.body.max_tokens };
      return message(typeof reply === "string" ? reply : JSON.stringify(reply), { usage });
    };
    const job = await optimise({ budget_usd });
    expect(job.result).toMatchObject({ proposal: null, content: CONTENT });
    expect(job.cost_usd).toBeGreaterThan(0);
    expect(job.cost_usd).toBeLessThanOrEqual(budget_usd);
  });

  it("caches the body, with the pending changes after it", async () => {
    await optimise({ rounds: 1 }, await newSkill(`${CONTENT}${"A long paragraph of guidance.\n".repeat(200)}`));
    const firstBlocks = new Set(calls("write").map(({ body }) => JSON.stringify(body.system[0])));
    expect([...firstBlocks].map((block) => JSON.parse(block).cache_control)).toEqual([{ type: "ephemeral" }]);
  });
});

describe("when things fail", () => {
  it("counts a truncated or refused call as missing, never as a zero", async () => {
    const answer = optimizeReplies([]);
    model.respond = (one) => {
      const turn = model.requests.length % 5;
      if (turn < 2) return message("Tha", { stop_reason: turn ? "refusal" : "max_tokens" });
      return answer({ ...one, user: `NEXT: ${one.user}` });
    };
    const job = await optimise();
    expect(job.result).toMatchObject({ baseline_score: 1, stop_reason: "target_reached" });
    const { items } = await api("GET", `/jobs/${job.id}/samples`);
    expect(new Set(items.map(({ score }) => score))).toEqual(new Set([1, null]));
    expect(items.every(({ score, failure }) => (score === null) === Boolean(failure))).toBe(true);
  });

  it("raises the token limit for long outputs, and fails only at the maximum", async () => {
    const answer = optimizeReplies();
    const needing = (tokens) => (one) => {
      const output_tokens = one.body.max_tokens;
      if (roleOf(one) !== "write" || output_tokens >= tokens) return answer(one);
      return message("Tha", { stop_reason: "max_tokens", usage: { input_tokens: 10, output_tokens } });
    };
    const options = { rounds: 1, dry_run: true, budget_usd: 15, models: { execute: "claude-haiku-5-5" } };
    model.respond = needing(30_000);
    expect(await optimise(options)).toMatchObject({ status: "done", result: { baseline_score: 0 } });
    model.respond = needing(100_000);
    expect(await optimise(options)).toMatchObject({ status: "failed", error: expect.stringContaining("cut short") });
  });

  it("reports when the best text is refused more often than the original", async () => {
    const answer = optimizeReplies();
    let turn = 0;
    model.respond = (one) =>
      roleOf(one) === "write" && one.system.includes(RULE) && ++turn % 4 === 0
        ? message("", { stop_reason: "refusal" })
        : answer(one);
    const { result } = await optimise({ rounds: 1 });
    expect(result.test.lost_samples).toBe(6);
    expect(result.summary).toContain("More calls failed with the new text than with the original: 6 more");
  });

  it("skips and logs a round whose editor is refused", async () => {
    const answer = optimizeReplies();
    model.respond = (one) =>
      roleOf(one) === "edit" && calls("edit").length === 1 ? message("", { stop_reason: "refusal" }) : answer(one);
    const job = await optimise();
    expect((await roundsOf(job))[1]).toMatchObject({
      status: "skipped",
      score_after: null,
      reason: expect.stringContaining("refusal"),
    });
    expect(job.result.verdict).toBe("improved");
  });

  it.each([
    ["a dead provider", overloaded, "529", 20],
    ["a bad key", () => apiError(401, "invalid key"), "ANTHROPIC_API_KEY", 20],
    ["no baseline", () => message("", { stop_reason: "refusal" }), "baseline could not be measured", 0],
  ])("fails with the cause on %s, and can be resumed", async (_, fault, cause, after) => {
    const answer = optimizeReplies();
    model.respond = (one) => (model.requests.length > after ? fault() : answer(one));
    const job = await optimise();
    expect(job).toMatchObject({ status: "failed", error: expect.stringContaining(cause) });
    model.respond = answer;
    const resumed = await finish(await api("POST", `/jobs/${job.id}/resume`));
    expect(resumed.result).toMatchObject({ verdict: "improved", content: BEST, baseline_score: 0 });
  });

  /** The same run twice: once in peace, and once with `disturb` while call 31 is in flight. */
  async function disturbed(disturb) {
    const calm = await optimise({ seed: 7 });
    const needed = model.requests.splice(0).length;
    const answer = optimizeReplies();
    let isHeld = true;
    model.respond = async (one) => {
      if (model.requests.length > 30) while (isHeld) await scheduler.wait(5);
      return answer(one);
    };
    const job = await start({ seed: 7 });
    await vi.waitUntil(() => model.requests.length > 30, 20_000);
    await disturb(job, () => {
      isHeld = false;
    });
    const ended = await vi.waitUntil(async () => {
      const now = await finish(job);
      return now.status === "done" && now;
    }, 40_000);
    const story = async (run) =>
      (await roundsOf(run)).map(({ commit, status, score_after }) => [commit, status, score_after]);
    expect(await story(ended)).toEqual(await story(calm));
    expect(ended.result.summary).toBe(calm.result.summary);
    return model.requests.length - needed;
  }

  it("continues after a restart, and repeats only the calls in flight", async () => {
    const repeated = await disturbed(async (job, release) => {
      await crash(job.skill);
      release();
    });
    expect(repeated).toBeGreaterThan(0);
    expect(repeated).toBeLessThanOrEqual(6);
  });

  it("stops on cancel, and pays for nothing twice when resumed", async () => {
    const repeated = await disturbed(async (job, release) => {
      await api("POST", `/jobs/${job.id}/cancel`);
      release();
      await scheduler.wait(300);
      expect(model.requests.length).toBeLessThanOrEqual(36);
      expect((await api("GET", `/jobs/${job.id}/export`)).stop_reason).toBe("cancelled");
      await api("POST", `/jobs/${job.id}/resume`);
    });
    expect(repeated).toBe(0);
  });
});

describe("a plateau", () => {
  const rethinking = (words) => {
    const [idle, helpful] = [optimizeReplies([]), optimizeReplies()];
    return (one) => (one.user.includes(words) ? helpful(one) : idle(one));
  };

  it("is resumed from Telegram with a new strategy, once however often the button is pressed", async () => {
    model.respond = rethinking("restructure the skill");
    const job = await optimise({ changes_at_once: 1 });
    expect(job.result).toMatchObject({ stop_reason: "plateau", verdict: "no_gain", total_rounds: 15, proposal: null });
    for (const route of ["strategy", "resume"]) {
      const { body } = await request("POST", `/jobs/${job.id}/${route}`, { budget_usd: job.cost_usd + 0.001 });
      expect(body.detail).toContain("resume the run with a budget of at least $");
    }
    const notice = await messageWith(job.skill, "plateau");
    for (const update of [telegram.press(notice, "New strategy"), telegram.press(notice, "New strategy")])
      await webhook(update);
    const resumed = await finish(job);
    expect(resumed).toMatchObject({ resumes: 1, result: { verdict: "improved", content: BEST } });
  });

  it("is resumed with a free-text strategy, and proposes only what an approved result still lacks", async () => {
    const checklist = { items: [...EVALS.checklist.items, { id: "sign", contains: "Team" }] };
    const answer = optimizeReplies();
    model.respond = (one) => {
      if (one.user.includes("think of the signature"))
        return { changes: [change("- Sign off.", { check_id: "sign" })] };
      return roleOf(one) === "write" && one.system.includes("Sign off") ? `${answer(one)} Team` : answer(one);
    };
    const job = await optimise({ checklist });
    expect(job.result).toMatchObject({ stop_reason: "plateau", content: BEST });
    await api("POST", `/proposals/${job.result.proposal.id}/approve`);
    const { result } = await finish(
      await api("POST", `/jobs/${job.id}/strategy`, { strategy: "think of the signature" }),
    );
    await api("POST", `/proposals/${result.proposal.id}/approve`);
    expect((await api("GET", `/skills/${job.skill}`)).content).toBe(`${BEST}- Sign off.\n`);
    expect((await request("POST", `/jobs/${job.id}/strategy`, {})).status).toBe(409);
  });

  it("does not propose an approved line again after a segment whose proposal was left undecided", async () => {
    const words = ["one", "two", "three"];
    const checklist = { items: words.map((id) => ({ id, contains: `[${id}]` })) };
    let [due, idle] = ["one", 0];
    model.respond = (one) => {
      if (roleOf(one) === "write") return `Out ${one.system}`;
      const line = one.user.includes(`- [${due}]`) ? `- Idle ${++idle}.` : `- [${due}]`;
      return { changes: [change(line, { check_id: due })] };
    };
    let job = await optimise({ checklist, cases: "One ticket", rounds: 100 });
    await api("POST", `/proposals/${job.result.proposal.id}/approve`);
    for (due of words.slice(1)) job = await finish(await api("POST", `/jobs/${job.id}/strategy`, {}));
    expect((await api("GET", `/proposals?skill=${job.skill}&status=pending`)).items).toHaveLength(1);
    await api("POST", `/proposals/${job.result.proposal.id}/approve`);
    expect(job.result.content).toBe(`${CONTENT}- [one]\n- [two]\n- [three]\n`);
    expect((await api("GET", `/skills/${job.skill}`)).content).toBe(job.result.content);
  });
});

it("exports the log as JSON, and as TSV that a spreadsheet keeps as text", async () => {
  const hostile = change("- Idle.", { description: '=HYPERLINK("x")\tand\nmore' });
  model.respond = optimizeReplies([hostile, change(RULE)]);
  const job = await optimise({ changes_at_once: 1 });
  const log = await api("GET", `/jobs/${job.id}/export`);
  expect(log).toMatchObject({
    skill: job.skill,
    started_at: job.created_at,
    final_score: 1,
    total_rounds: 2,
    kept: 1,
    reverted: 1,
  });
  expect(log.rounds[0].decision).toBe("REVERT");
  expect(log.rounds[1]).toMatchObject({
    round: 2,
    mutation_type: "add_rule",
    mutation_description: `Add ${RULE}`,
    decision: "KEEP",
    patch: { old_text: "", new_text: RULE },
    items_detail: [{ id: "step", result: "PASS", output: "Thanks. NEXT: call us." }],
  });
  const { score_before, score_after, tokens, cost_usd, timestamp } = log.rounds[1];
  expect([score_after - score_before > 0.9, tokens > 0, cost_usd > 0, timestamp >= job.created_at]).toEqual([
    true,
    true,
    true,
    true,
  ]);

  const [header, ...rows] = (await api("GET", `/jobs/${job.id}/export?format=tsv`))
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t"));
  expect(header).toEqual(["iteration", "commit", "metric", "delta", "guard", "guard-metric", "status", "description"]);
  expect(rows.map((row) => [row.length, row[0], row[6]])).toEqual([
    [8, "0", "baseline"],
    [8, "1", "discard"],
    [8, "2", "keep"],
  ]);
  expect(rows[1][7]).toBe(`'=HYPERLINK("x") and more`);
  expect(rows[2][1]).toBe(
    new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(BEST))).toHex(),
  );
});

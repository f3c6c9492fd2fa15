import { env } from "cloudflare:workers";
import { expect, it, vi } from "vitest";
import { fill, open } from "../support/dashboard.ts";
import { CONTENT, optimise, optimizeReplies, RULE, roleOf, start } from "../support/optimize.ts";
import { api, finish, messageWith, model, request } from "../support/worker.ts";

const ONE_CASE = { cases: "Just this one ticket", consecutive: 1, rounds: 1 };
const GOOD = "Thanks. NEXT: call us.";
const buy = async (job, body = {}) => finish(await api("POST", `/jobs/${job.id}/more-samples`, body));
const refusal = async (job, body = {}) => JSON.stringify(await request("POST", `/jobs/${job.id}/more-samples`, body));
const statusOf = async ({ result }) => (await api("GET", `/proposals/${result.proposal.id}`)).status;

/**
 * The rule works throughout the search, and then in one of the final test's pairs only. A first run finds out how many
 * outputs come before the test.
 */
let searchLength: number | undefined;
async function inconclusiveRun() {
  if (searchLength === undefined) {
    model.respond = optimizeReplies();
    const { id } = await optimise({ ...ONE_CASE, seed: 1 });
    searchLength = (await api("GET", `/jobs/${id}/samples?phase=search&limit=1`)).items[0].sample;
  }
  const reply = optimizeReplies();
  let [outputs, successes] = [0, 0];
  model.respond = (one) => {
    if (roleOf(one) !== "write" || ++outputs <= searchLength) return reply(one);
    return one.system.includes(RULE) && ++successes === 1 ? GOOD : "Thanks.";
  };
  const job = await optimise({ ...ONE_CASE, seed: 1 });
  expect(job.result).toMatchObject({ verdict: "inconclusive", proposal: { status: "pending" } });
  return job;
}

it("pools new samples with the old ones, at a stricter level, and replaces the proposal", async () => {
  const first = await inconclusiveRun();
  const { min_usd } = first.result.more_samples;
  expect(await refusal(first, { extra_usd: min_usd / 2 })).toContain("Give at least");
  expect((await request("POST", `/jobs/${first.id}/resume`, {})).status).toBe(409);

  model.respond = optimizeReplies();
  const calls = model.requests.length;
  const job = await buy(first, { extra_usd: min_usd });
  expect(job.result).toMatchObject({ verdict: "improved", test: { extensions: 1 }, more_samples: null, kept: 1 });
  expect(job.result.summary).toContain("97.5% interval");
  const added = job.result.test.pairs - first.result.test.pairs;
  expect(job.result.gain).toBeCloseTo((added + 1) / job.result.test.pairs);
  expect(model.requests.slice(calls).filter((one) => roleOf(one) === "write")).toHaveLength(2 * added);
  expect(job.cost_usd - first.cost_usd).toBeLessThanOrEqual(min_usd);
  expect([await statusOf(first), await statusOf(job)]).toEqual(["rejected", "pending"]);
  expect(await refusal(job)).toContain("already given the verdict improved");
});

it("withdraws the proposal if the gain vanishes, and can be started from the dashboard", async () => {
  const first = await inconclusiveRun();
  const reply = optimizeReplies();
  model.respond = (one) => (roleOf(one) === "write" ? (one.system.includes(RULE) ? "Thanks." : GOOD) : reply(one));
  await fill(`/jobs/${first.id}`, { intent: "moreSamples", extra_usd: String(first.result.more_samples.min_usd) });
  const job = await finish(first);
  expect(job.result).toMatchObject({ verdict: "no_gain", content: CONTENT, proposal: { status: "rejected" } });
  expect((await open(`/jobs/${job.id}`)).html).not.toContain("Take more samples");
});

it("does not advise undoing an approved text that is no longer live", async () => {
  const first = await inconclusiveRun();
  await api("POST", `/proposals/${first.result.proposal.id}/approve`);
  await api("POST", `/skills/${first.skill}/rollback`, { version: 1 });
  const reply = optimizeReplies();
  model.respond = (one) => (roleOf(one) === "write" ? (one.system.includes(RULE) ? "Thanks." : GOOD) : reply(one));
  expect((await buy(first, { extra_usd: first.result.more_samples.min_usd })).result.verdict).toBe("no_gain");
  const { results } = await env.DB.prepare("select id from outbox where id like 'withdrawn:%'").all();
  expect(results).toEqual([]);
});

it("keeps the earlier result if it is cancelled, and says so if an approved text turns out no better", async () => {
  const first = await inconclusiveRun();
  await api("POST", `/proposals/${first.result.proposal.id}/approve`);
  const reply = optimizeReplies();
  let [isSampling, isHeld] = [false, true];
  model.respond = async (one) => {
    isSampling = true;
    while (isHeld) await scheduler.wait(5);
    return roleOf(one) === "write" ? (one.system.includes(RULE) ? "Thanks." : GOOD) : reply(one);
  };
  await api("POST", `/jobs/${first.id}/more-samples`, { extra_usd: first.result.more_samples.min_usd });
  await vi.waitUntil(() => isSampling, 20_000);
  const { result } = await api("POST", `/jobs/${first.id}/cancel`);
  expect(result).toMatchObject({ test: first.result.test, summary: expect.stringContaining("earlier result stands") });
  isHeld = false;
  const job = await finish(await api("POST", `/jobs/${first.id}/resume`));
  expect(job.result).toMatchObject({ verdict: "no_gain", warnings: [expect.stringContaining("Versions page")] });
  await messageWith("More test samples showed no gain. You can undo that version");
  const { html } = await open(`/proposals/${first.result.proposal.id}`);
  expect([html.includes("Versions page"), html.includes("No gain:"), html.includes("Inconclusive:")]).toEqual([
    true,
    true,
    false,
  ]);
});

it("takes more samples through an agent that has used all of its runs", async () => {
  model.respond = optimizeReplies();
  const options = { ...ONE_CASE, checklist: { items: [{ id: "step", contains: "NEXT" }] }, max_runs: 30 };
  let job = await finish(await start({ ...options, agent: { name: "mine", fingerprint: "1" } }));
  // The rule works in the search and in the first pair of the test, and then again in the extension.
  let successesLeft = Number.POSITIVE_INFINITY;
  const runAgent = async () => {
    for (; job.status === "waiting"; job = await finish(job)) {
      if (job.result.kept > 0 && !job.result.test && job.waiting_for.requests.length > 6) successesLeft = 1;
      for (const { key, content } of job.waiting_for.requests) {
        const output = content.includes(RULE) && successesLeft-- > 0 ? GOOD : "Thanks.";
        await api("POST", `/jobs/${job.id}/agent-results`, { key, execution: { output } });
      }
    }
  };
  await runAgent();
  const { verdict, test, more_samples } = job.result;
  expect([verdict, more_samples]).toEqual(["inconclusive", { min_usd: 0, suggested_usd: 0, needs_client: "agent" }]);
  expect((await open(`/jobs/${job.id}`)).html).toContain("--more-samples --agent");

  successesLeft = Number.POSITIVE_INFINITY;
  job = await buy(job);
  await runAgent();
  expect(job.result.test).toMatchObject({ extensions: 1, pairs: 2 * test.pairs });
});

it("extends a test twice at most, and proposes nothing anew once its text is approved", async () => {
  model.respond = optimizeReplies();
  let job = await finish(await start({ cases: null, checklist: null, metric: { final_pairs: 4 }, rounds: 1 }));
  let noise = 0;
  const measureAll = async () => {
    while (job.status === "waiting") {
      const { key, content, round } = job.waiting_for;
      const value = content.includes(RULE) ? 1 + (round === null ? 20 * (-1) ** noise++ : 0) : 0;
      job = await finish(await api("POST", `/jobs/${job.id}/measurements`, { key, value }));
    }
  };
  await measureAll();
  const { id } = job.result.proposal;
  await api("POST", `/proposals/${id}/approve`);
  for (const extensions of [1, 2]) {
    job = await buy(job);
    await measureAll();
    expect(job.result).toMatchObject({ verdict: "inconclusive", test: { extensions, pairs: 4 + 4 * extensions } });
  }
  expect(job.result).toMatchObject({ more_samples: null, proposal: { id, status: "approved" } });
  expect(await refusal(job)).toContain("extended 2 times");
});

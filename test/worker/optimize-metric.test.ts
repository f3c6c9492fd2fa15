import { expect, it } from "vitest";
import { CONTENT, change, newSkill, optimizeReplies, roundsOf } from "../support/optimize.ts";
import { api, finish, model, request } from "../support/worker.ts";

const begin = async (options) => api("POST", `/skills/${await newSkill()}/optimize`, options);

/** Acts as the client, until the job ends. `measure` gives the value for a candidate. */
async function serve(started, measure) {
  const asked = [];
  for (let job = await finish(started); ; job = await finish(job)) {
    if (job.status !== "waiting") return { ...job, asked, rounds: (await roundsOf(job)).slice(1) };
    const candidate = await api("GET", `/jobs/${job.id}/candidate`);
    asked.push(candidate);
    await api("POST", `/jobs/${job.id}/measurements`, {
      key: candidate.key,
      value: measure(candidate),
      output: `${candidate.wants === "guard" ? "Passed. ".repeat(300) : ""}3 slow tests`,
    });
  }
}

async function run(options, lines, measure) {
  model.respond = optimizeReplies(lines.map((line) => (typeof line === "string" ? change(line) : line)));
  return serve(await begin({ rounds: lines.length, ...options }), measure);
}

const resume = async ({ id }, measure) => serve(await api("POST", `/jobs/${id}/resume`), measure);
const verdicts = ({ rounds }) => rounds.map(({ verdict }) => verdict);

it("keeps what lowers the metric and holds the guard, and asks for the guard only then", async () => {
  const job = await run(
    { rounds: 3, metric: { direction: "lower", guard: true, goal: "Seconds that the suite takes" } },
    ["- Slow.", "- Fast.", "- Rash 1.", "- Rash 2.", "- Rash 3."],
    ({ wants, content }) =>
      wants === "guard"
        ? !content.includes("Rash")
        : `${10 + content.includes("Slow") - 2 * content.includes("Fast") - content.includes("Rash")}\n`,
  );
  expect(verdicts(job)).toEqual(["no_help", "helps", "breaks_guard"]);
  expect(job.rounds[2]).toMatchObject({ reworks: 2, guard: "fail" });
  expect(job.asked.filter(({ wants }) => wants === "guard").map(({ round }) => round)).toEqual([0, 2, 3, 3, 3]);
  expect(job.result).toMatchObject({ verdict: "improved", content: `${CONTENT}- Fast.\n`, gain: 2, final_score: 8 });
  expect(job.result.proposal.classification).toBe("risky");
  expect(model.requests[0].user).toMatch(/Seconds that the suite takes.*3 slow tests.*at most 1 changes/s);
  expect(model.requests.map(({ user }) => user).join()).toMatch(/The guard failed\.[^\n]*3 slow tests/);
});

it("compares a numeric guard with the baseline, so that losses cannot accumulate", async () => {
  const added = (content) => content.split("- Add").length - 1;
  const job = await run(
    { rounds: 2, metric: { guard: { direction: "lower", tolerance: 0.05 } } },
    ["- Add 1.", "- Add 2.", "- Add 3.", "- Add 4."],
    ({ wants, content }) => (wants === "metric" ? added(content) : 100 + 4 * added(content)),
  );
  expect(job.rounds.map(({ verdict, guard_metric }) => [verdict, guard_metric])).toEqual([
    ["helps", 104],
    ["breaks_guard", 108],
  ]);
});

it("handles noise with a median, min_delta and a confirming run", async () => {
  const values = {
    0: [5, 5, 5],
    1: [5, 99, 5],
    2: [5.4, 5.4, 5.4],
    3: [9, 9, 9, 7, 7, 7],
    4: [9, 9, 9, 9.05, 9.05, 9.05],
  };
  const job = await run(
    { min_delta: 0.5, metric: { samples: 3, confirm: true } },
    ["- A.", "- B.", "- C.", "- D."],
    ({ round }) => values[round]?.shift() ?? 5,
  );
  expect(verdicts(job)).toEqual(["no_help", "no_help", "not_confirmed", "helps"]);
  // The gain did not come back in the final test.
  expect(job.result).toMatchObject({ verdict: "no_gain", content: CONTENT, proposal: null });
});

it("reverts a round whose value is not a number, fails at two in a row, and keeps its gain when resumed", async () => {
  const values = [1, "", 2, "NaN", null];
  const job = await run({ metric: {} }, ["- A.", "- B.", "- C.", "- D.", "- E."], ({ round }) => values[round]);
  expect(job.rounds.map(({ status }) => status)).toEqual(["metric-error", "keep", "metric-error", "metric-error"]);
  expect(job).toMatchObject({ status: "failed", error: expect.stringMatching(/in a row were not numbers.*Got null/) });
  const resumed = await resume(job, ({ content }) => (content.includes("- B.") ? 2 : 1));
  expect(resumed.result).toMatchObject({ verdict: "improved", content: `${CONTENT}- B.\n` });
});

it("fails if the metric breaks in the final test, and repeats the test when resumed", async () => {
  const job = await run({ metric: {} }, ["- A."], ({ round }) => round ?? "broken");
  expect(job).toMatchObject({ status: "failed", error: expect.stringMatching(/final test could not.*metric values/) });
  const { result } = await resume(job, ({ content }) => Number(content.includes("- A.")));
  expect(result).toMatchObject({ verdict: "improved", test: { pairs: 5, lost_samples: 0 } });
});

it.each([{ guard: { direction: "lower" } }, { confirm: true }])(
  "fails too where the second value of two rounds in a row is not a number, with %j",
  async (metric) => {
    const measured = new Set();
    const job = await run({ metric }, ["- A.", "- B.", "- C."], ({ round }) =>
      round > 0 && measured.has(round) ? "broken" : measured.add(round).size,
    );
    expect([job.status, ...verdicts(job)]).toEqual(["failed", "not_a_number", "not_a_number"]);
  },
);

it("stops at the target, and prunes a line that a later one made redundant", async () => {
  const job = await run({ rounds: 9, target_score: 2, metric: {} }, ["- Some.", "- All."], ({ content }) =>
    content.includes("All") ? 2 : Number(content.includes("Some")),
  );
  expect(verdicts(job)).toEqual(["pruned", "helps"]);
  expect(job.result).toMatchObject({ stop_reason: "target_reached", content: `${CONTENT}- All.\n` });
});

it("fails where the baseline's guard fails, and measures again on a resume", async () => {
  const job = await run({ metric: { guard: true } }, ["- A."], ({ wants }) => (wants === "guard" ? "fail" : 1));
  expect(job).toMatchObject({ status: "failed", error: expect.stringContaining("The guard already fails") });
  const resumed = await resume(job, ({ wants }) => (wants === "guard" ? "pass" : 1));
  expect(resumed.result.stop_reason).toBe("max_rounds");
});

it("rejects a repeated or wrongly typed measurement, and keeps waiting", async () => {
  const job = await finish(await begin({ metric: { guard: true } }));
  const post = async (body) => (await request("POST", `/jobs/${job.id}/measurements`, body)).status;
  const first = { key: job.waiting_for.key, value: 1 };
  expect(await post(first)).toBe(202);
  const { waiting_for } = await finish(job);
  expect([await post(first), await post({ key: waiting_for.key, value: 0 })]).toEqual([409, 422]);
  expect((await finish(job)).waiting_for).toEqual(waiting_for);
});

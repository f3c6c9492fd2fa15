import { env } from "cloudflare:workers";
import { beforeEach, expect, it, vi } from "vitest";
import { cited, fairBallot, GUIDE, isBallot, page, searchReply, searchResult } from "../support/arena.ts";
import { apiError, overloaded } from "../support/fake-model.ts";
import { api, finish, model, request } from "../support/worker.ts";

const GAP = { gap: "It names no date.", lesson: "Name a date.", urls: [GUIDE] };
const isSearch = ({ body }) => body.tools !== undefined;
const isGaps = ({ fields }) => fields.includes("gaps");
const isImprove = ({ user }) => user.includes("<feedback>");

let replies = {};
beforeEach(() => {
  let drafts = 0;
  replies = {
    search: () => searchReply([...searchResult([page(GUIDE)]), cited("Experts name a date.", GUIDE)]),
    gaps: () => ({ gaps: [GAP] }),
    improve: () => "Improved q9",
    execute: () => `Generated q${++drafts}`,
  };
  model.respond = (seen) => {
    if (isBallot(seen)) return fairBallot(seen);
    return replies[isSearch(seen) ? "search" : isGaps(seen) ? "gaps" : isImprove(seen) ? "improve" : "execute"](seen);
  };
});

const BODY = { input: "Where is my refund?", axes: ["clarity"], outputs: ["Given q1", "Given q2"] };
const initialise = async (skill, more = {}) =>
  finish(await api("POST", `/skills/${skill}/champion`, { ...BODY, ...more }));
const learningsOf = async (skill) => (await api("GET", `/learnings?skill=${skill}`)).items;

it("benchmarks a business skill against experts, and keeps only gaps with a real source", async () => {
  replies.gaps = () => ({ gaps: [GAP, { gap: "Invented.", lesson: "Invent.", urls: ["https://example.org/unseen"] }] });
  const job = await initialise("business", { skill_type: "business" });
  expect(job).toMatchObject({ status: "done", budget_usd: 3, result: { winner: "improved", seated: true } });
  expect(await api("GET", "/skills/business/champion")).toMatchObject({
    champion_output: "Improved q9",
    status: "active",
    init_method: "full_benchmark",
    benchmark_source: "online_expert",
    eval_axes_used: ["clarity"],
    created_at: expect.stringMatching(/^\d{4}-/),
    last_used: expect.stringMatching(/^\d{4}-/),
  });
  expect(await learningsOf("business")).toMatchObject([{ source: "champion-init", text: GAP.gap, urls: [GUIDE] }]);
  expect(model.requests.find(isSearch).text).not.toContain("Given");
  expect(model.requests.find(isGaps).user).toContain(`<research>\nExperts name a date. [${GUIDE}]\n</research>`);
  const { gaps } = model.requests.find(isGaps).body.output_config.format.schema.properties;
  expect(gaps.items.properties.urls.items.enum).toEqual([GUIDE]);
  expect(model.requests.find(isImprove).user).toMatch(/Given q2[\s\S]*It names no date/);
  expect(model.requests.find(isImprove).user).not.toContain("Invented");
});

it("generates A and B with the skill, and has a second model review a system skill", async () => {
  await api("PUT", "/skills/system", { content: "---\nname: system\ndescription: d\n---\nWrite for {{team}}." });
  await initialise("system", { outputs: null, skill_type: "system", variables: { team: "support" } });
  const [a, b] = model.requests;
  for (const call of [a, b]) expect(call).toMatchObject({ system: "Write for support.", user: BODY.input });
  expect(model.requests.some(isSearch)).toBe(false);
  expect(model.requests.find(isGaps).user).toContain("Generated q2");
  expect(model.requests.find(isGaps).body.model).not.toBe(a.body.model);
  expect(await api("GET", "/skills/system/champion")).toMatchObject({
    champion_output: "Improved q9",
    benchmark_source: "cross_model",
  });
});

it("keeps the selected output, and learns nothing, if the improved output does not beat it", async () => {
  replies.improve = () => "Only as good q2";
  const { result } = await initialise("unbeaten");
  expect(result).toMatchObject({
    winner: "b",
    champion: { champion_output: "Given q2", benchmark_source: "cross_model" },
  });
  expect(await learningsOf("unbeaten")).toEqual([]);
});

const searchError = { type: "web_search_tool_result_error", error_code: "unavailable" };
it.each([
  ["is switched off", "off", { search: () => apiError(400, "Web search is not enabled") }, "not enabled"],
  ["is forbidden to the account", "forbidden", { search: () => apiError(403, "No search") }, "403: No search"],
  ["is not there", "absent", { search: () => apiError(404, "No such tool") }, "404: No such tool"],
  ["is overloaded", "busy", { search: overloaded }, "529"],
  ["gives a result without content", "hollow", { search: () => searchReply(searchResult(null)) }, "found nothing"],
  [
    "fails inside a 200",
    "inband",
    { search: () => searchReply(searchResult(searchError), "end_turn", 0) },
    "unavailable",
  ],
  ["finds nothing", "empty", { search: () => searchReply(searchResult([])) }, "found nothing"],
  [
    "finds no web address",
    "script",
    { search: () => searchReply(searchResult([page("javascript:1")])) },
    "found nothing",
  ],
  ["finds nothing relevant", "astray", { gaps: () => ({ gaps: [] }) }, "nothing relevant"],
  ["never ends", "endless", { search: () => searchReply(searchResult([page(GUIDE)]), "pause_turn") }, "3 turns"],
])("makes the selected output champion if the search %s", async (_what, skill, changed, note) => {
  Object.assign(replies, changed);
  const { result } = await initialise(skill, { skill_type: "business" });
  expect(result.note).toContain(note);
  expect(result.champion).toMatchObject({ champion_output: "Given q2", benchmark_source: "graceful_degradation" });
  expect(model.requests.some(isImprove)).toBe(false);
});

it("goes on to the match when the search of a due initialisation is forbidden, and does not search again", async () => {
  replies.search = () => apiError(403, "No search");
  await api("PUT", "/skills/due", { content: "Write well." });
  await api("PUT", "/skills/due/champion", { output: "q0", input: "x", axes: ["a"], skill_type: "business" });
  const challenge = async (output) => finish(await api("POST", "/skills/due/challenges", { output }));
  for (const output of ["q1", "q2", "q3"]) await challenge(output);
  expect((await challenge("q4")).result).toMatchObject({
    winner: "challenger",
    initialisation: { due: "unstable", benchmark_source: "graceful_degradation" },
  });
  expect(model.requests.filter(isSearch)).toHaveLength(1);
});

it("sends a paused search back unaltered, and pays for each search", async () => {
  const paused = searchResult([page(GUIDE)]);
  replies.search = ({ body }) =>
    body.messages.length === 1
      ? searchReply(paused, "pause_turn", 2)
      : searchReply([cited("Name a date.", GUIDE)], "end_turn", 0);
  const job = await initialise("paused", { skill_type: "business" });
  expect(job.result.benchmark_source).toBe("online_expert");
  expect(model.requests.findLast(isSearch).body.messages[1]).toEqual({ role: "assistant", content: paused });
  const { results } = await env.DB.prepare("select cost_usd from model_calls where job_id = ? and purpose = 'search'")
    .bind(job.id)
    .all();
  expect(results.map(({ cost_usd }) => cost_usd)).toEqual([expect.closeTo(0.023, 6), expect.closeTo(0.003, 6)]);
});

it("starts no search whose results the budget could not pay for", async () => {
  const { result } = await initialise("thrifty", { skill_type: "business", budget_usd: 0.2 });
  expect(result).toMatchObject({ benchmark_source: "graceful_degradation", note: expect.stringContaining("budget") });
  expect(model.requests.some(isSearch)).toBe(false);
});

it.each([
  ["better", "Mine q20", { winner: "champion", seated: false, champion: { champion_output: "Mine q20" } }, 0],
  ["equal", "Mine q9", { winner: "champion", seated: false, champion: { champion_output: "Mine q9" } }, 0],
  ["worse", "Mine q5", { winner: "improved", seated: true, champion: { champion_output: "Improved q9" } }, 1],
])("compares with a current champion that is %s, on the new axes", async (skill, output, outcome, archived) => {
  await api("PUT", `/skills/${skill}/champion`, { output, axes: ["old"] });
  expect((await initialise(skill)).result).toMatchObject(outcome);
  expect(model.requests.at(-1).text).toMatch(/clarity/);
  expect((await api("GET", `/skills/${skill}/axes`)).axes).toEqual(["clarity"]);
  expect((await api("GET", `/skills/${skill}/champion/archive`)).items).toHaveLength(archived);
});

it("leaves the axes alone when it fails, and after a resume compares with the then current champion", async () => {
  await api("PUT", "/skills/failing/champion", { output: "Mine q5", axes: ["old"] });
  const { respond } = model;
  model.respond = (seen) => (seen.user.includes("Mine q5") ? fairBallot(seen, { quote: "made up" }) : respond(seen));
  const job = await initialise("failing", { skill_type: "business" });
  expect(job.status).toBe("failed");
  expect(await api("GET", "/skills/failing/axes")).toEqual({ axes: ["old"], skill_type: "system" });

  model.respond = respond;
  await finish(await api("POST", "/skills/failing/challenges", { output: "Better q20" }));
  const { result } = await finish(await api("POST", `/jobs/${job.id}/resume`));
  expect(result).toMatchObject({ winner: "champion", champion: { champion_output: "Better q20" } });
  expect(await api("GET", "/skills/failing/axes")).toEqual({ axes: ["clarity"], skill_type: "business" });
});

it("keeps axes that a person stores while it runs", async () => {
  replies.improve = () => api("PUT", "/skills/reworded/axes", { axes: ["mine"] }).then(() => "Improved q9");
  expect((await initialise("reworded")).result.seated).toBe(true);
  expect((await api("GET", "/skills/reworded/axes")).axes).toEqual(["mine"]);
});

it("has a challenge wait for the initialisation before it", async () => {
  replies.improve = () => scheduler.wait(300).then(() => "Improved q9");
  await api("POST", "/skills/queued/champion", BODY);
  const { result } = await finish(await api("POST", "/skills/queued/challenges", { output: "Late q5" }));
  expect(result).toMatchObject({ winner: "champion", champion: { champion_output: "Improved q9" } });
});

it("does not replace a champion that was set manually in the meantime", async () => {
  let isSetManually = false;
  replies.improve = () => vi.waitUntil(() => isSetManually, 10_000).then(() => "Improved q9");
  const job = await api("POST", "/skills/overtaken/champion", BODY);
  await api("PUT", "/skills/overtaken/champion", { output: "Mine" });
  isSetManually = true;
  expect((await finish(job)).result).toMatchObject({
    seated: false,
    output: "Improved q9",
    champion: { champion_output: "Mine" },
  });
});

it("imports axes for many skills, and judges by them", async () => {
  await api("PUT", "/skills/skill-1/axes", { axes: ["old"], skill_type: "business" });
  const file = Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`skill-${n}`, [`axis ${n}`]]));
  file.메일 = { skill_type: "business", axes: [{ name: "정확성", description: "사실만" }] };
  expect((await api("POST", "/axes", file)).skills).toHaveLength(151);
  expect(await api("GET", "/skills/skill-1/axes")).toEqual({ axes: ["axis 1"], skill_type: "business" });
  expect(await api("GET", "/skills/skill-2/axes")).toEqual({ axes: ["axis 2"], skill_type: "system" });

  const { result } = await initialise("메일", { axes: null });
  expect(result.champion).toMatchObject({ eval_axes_used: ["정확성: 사실만"], benchmark_source: "online_expert" });
  expect(model.requests.find(isBallot).user).toContain("정확성: 사실만");
});

it.each([
  ["POST", "/axes", { good: ["a"], bad: [] }, 422, "bad.axes: needs at least one axis"],
  ["POST", "/axes", { "no name": ["a"] }, 422, "as a skill's name"],
  ["GET", "/skills/good/axes", undefined, 404, "no axes yet"],
  ["POST", "/skills/none/champion", { input: "x", axes: ["a"] }, 404, "no version"],
  ["POST", "/skills/none/champion", { ...BODY, outputs: ["one"] }, 422, "two texts"],
  ["PUT", "/skills/none/champion", { output: "x" }, 422, "axes: is required"],
  ["GET", "/skills/none/champion", undefined, 404, "no champion"],
  ["POST", "/skills/none/challenges", { output: "x" }, 409, "no champion"],
  ["GET", "/skills/none/matches", undefined, 404, "no skill"],
])("refuses %s %s %j", async (method, path, body, status, detail) => {
  expect(await request(method, path, body)).toMatchObject({
    status,
    body: { detail: expect.stringContaining(detail) },
  });
  expect(model.requests).toEqual([]);
});

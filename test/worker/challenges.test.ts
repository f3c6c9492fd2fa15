import { env } from "cloudflare:workers";
import { beforeEach, expect, it, vi } from "vitest";
import { servicesOf } from "../../src/platform/config/env.ts";
import { recentLearnings } from "../../src/skills/learnings.ts";
import { candidatesIn, fairBallot, isBallot, qualityOf, voteFor } from "../support/arena.ts";
import { api, crash, cron, finish, messageWith, model, send, telegram } from "../support/worker.ts";

const setChampion = (skill, output, more = {}) =>
  api("PUT", `/skills/${skill}/champion`, { output, axes: ["clarity"], ...more });
const start = (skill, output, more = {}) => api("POST", `/skills/${skill}/challenges`, { output, ...more });
const challenge = async (...args) => (await finish(await start(...args))).result;
const championOf = (skill) => api("GET", `/skills/${skill}/champion`);
const listed = async (path) => (await api("GET", `${path}${path.includes("?") ? "&" : "?"}limit=200`)).items.reverse();
const recordOf = async (skill) => ({
  matches: await listed(`/skills/${skill}/matches`),
  archive: await listed(`/skills/${skill}/champion/archive`),
  learnings: await listed(`/learnings?skill=${skill}`),
});
const generations = () => model.requests.filter(({ system }) => system === "Write well.");
// The days lie in the past, where an alarm for "now" fires at once.
const setDay = (day) => vi.setSystemTime(new Date(`2025-${day}T12:00:00Z`));

beforeEach(() => {
  model.respond = (seen) => {
    if (isBallot(seen)) return fairBallot(seen);
    return seen.fields.includes("gaps") ? { gaps: [] } : "Generated q10";
  };
});

it("makes a winner champion, archives the old champion with its dates, and learns the reason", async () => {
  setDay("01-01");
  const old = await setChampion("win", "Old q1", { input: "First input" });
  setDay("01-05");
  expect((await challenge("win", "New q2", { input: "Second input" })).winner).toBe("challenger");
  expect(await championOf("win")).toMatchObject({
    champion_output: "New q2",
    champion_input: "Second input",
    consecutive_losses: 1,
  });

  const { user } = model.requests[0];
  const labelOf = (text) => candidatesIn(user).find((one) => one.text === text).label;
  expect(user).toContain(`<input for="${labelOf("Old q1")}">First input`);
  expect(user).toContain(`<input for="${labelOf("New q2")}">Second input`);
  expect(model.requests[0].text).not.toMatch(/champion|challenger/i);
  expect(await api("GET", `/skills/win/champion/archive/${old.champion_id}`)).toMatchObject({
    output: "Old q1",
    created_at: "2025-01-01T12:00:00.000Z",
    archived_at: "2025-01-05T12:00:00.000Z",
    archived_because: "beaten",
  });
  expect((await recordOf("win")).learnings).toMatchObject([
    { source: "champion-battle", skill: "win", text: "It says New q2." },
  ]);
});

it("is stable after 5 defences, and counts no streak for an undecided match", async () => {
  await setChampion("stable", "Old q5");
  for (let n = 0; n < 4; n++) expect((await challenge("stable", "Weak q1")).winner).toBe("champion");
  expect(await challenge("stable", "Equal q5")).toMatchObject({
    winner: "undecided",
    champion: { champion_output: "Old q5", status: "active", consecutive_defenses: 4 },
  });
  expect((await challenge("stable", "Weak q1")).champion).toMatchObject({ status: "stable", consecutive_defenses: 5 });
});

it("initialises again when unstable, keeps a champion that is better, and after twice in a month waits for a person", async () => {
  let quality = 10;
  const threeWins = async () => {
    for (let win = 0; win < 3; win++) await challenge("shaky", `Strong q${++quality}`);
    return championOf("shaky");
  };
  setDay("03-20");
  Object.assign(env, { PUBLIC_URL: "https://whetstone.example" });
  const sent = [];
  telegram.intercept = (_method, { text }) => void sent.push(text);
  await api("PUT", "/skills/shaky", { content: "Write well." });
  await setChampion("shaky", "Old q1", { input: "First input" });
  expect(await threeWins()).toMatchObject({ status: "unstable", consecutive_losses: 3, reinit_due: "unstable" });
  expect(generations()).toEqual([]);
  expect(await challenge("shaky", "Weak q2", { input: "Fresh input" })).toMatchObject({
    winner: "champion",
    initialisation: { due: "unstable", winner: "champion" },
    champion: { champion_output: "Strong q13", status: "active", reinit_count_this_month: 1 },
  });
  expect(generations().map(({ user }) => user)).toEqual(["Fresh input", "Fresh input"]);
  expect((await recordOf("shaky")).archive.map(({ archived_because }) => archived_because)).toEqual([
    "beaten",
    "beaten",
    "beaten",
  ]);

  setDay("04-01");
  expect((await threeWins()).reinit_count_this_month).toBe(0);
  expect((await challenge("shaky", "Weak q2")).champion).toMatchObject({
    status: "active",
    reinit_count_this_month: 1,
  });
  await threeWins();
  const held = { status: "manual_intervention_required", reinit_due: null };
  expect((await challenge("shaky", "Weak q2")).champion).toMatchObject({ ...held, reinit_count_this_month: 2 });
  await messageWith("shaky: manual intervention required", "PUT /v1/skills/shaky/champion", "/champion/release");
  expect(sent.join()).toContain('href="https://whetstone.example/skills/shaky/champion"');

  await threeWins();
  setDay("06-01");
  expect((await challenge("shaky", "Strong q99")).champion).toMatchObject({ ...held, reinit_count_this_month: 0 });
  expect(generations()).toHaveLength(6);
  expect(telegram.messages.filter(({ text }) => text.includes("manual intervention"))).toHaveLength(1);
  expect(await api("POST", "/skills/shaky/champion/release")).toMatchObject({
    status: "active",
    champion_output: "Strong q99",
  });
});

it("initialises again after 30 days unused", async () => {
  setDay("07-01");
  await api("PUT", "/skills/idle", { content: "Write well." });
  await setChampion("idle", "Old q5");
  setDay("07-30");
  expect((await challenge("idle", "Weak q1")).initialisation).toBeNull();
  setDay("08-29");
  expect(await challenge("idle", "Good q20", { input: "Late input" })).toMatchObject({
    winner: "challenger",
    initialisation: { due: "unused" },
  });
  expect((await recordOf("idle")).archive).toMatchObject([
    { archived_because: "unused", last_used: "2025-07-30T12:00:00.000Z", defenses: 1 },
    { archived_because: "beaten", init_method: "full_benchmark" },
  ]);
});

it("improves a loser from the judges' reasons, at most twice, for one result", async () => {
  const rewrites = () => model.requests.filter((seen) => !isBallot(seen));
  model.respond = (seen) =>
    isBallot(seen) ? fairBallot(seen, { reason: "It gives a date." }) : `Retry q${qualityOf(seen.user) + 2}`;
  await setChampion("retry", "Secret q6");
  expect(await challenge("retry", "Weak q1", { improve: true })).toMatchObject({
    winner: "champion",
    retries: 2,
    champion: { consecutive_defenses: 1 },
  });
  expect(rewrites()).toHaveLength(2);
  expect(rewrites()[0].user).toContain("It gives a date.");
  expect(rewrites()[0].user).not.toContain("Secret");
  expect(await challenge("retry", "Close q5", { improve: true })).toMatchObject({
    winner: "challenger",
    retries: 1,
    champion: { champion_output: "Retry q7" },
  });
});

it("fails on too few valid ballots, and a resume asks again for the dropped ones", async () => {
  const before = await setChampion("dropped", "Old q1");
  model.respond = (seen) => fairBallot(seen, candidatesIn(seen.user)[0].text === "Old q1" ? { quote: "made up" } : {});
  const job = await start("dropped", "New q2");
  for (const calls of [6, 9]) {
    expect(await finish(job)).toMatchObject({
      status: "failed",
      error: expect.stringContaining("Too few valid ballots (3 of 6)"),
    });
    expect(model.requests).toHaveLength(calls);
    expect(await championOf("dropped")).toEqual(before);
    if (calls === 9) model.respond = (seen) => fairBallot(seen);
    await api("POST", `/jobs/${job.id}/resume`);
  }
  expect((await finish(job)).result.winner).toBe("challenger");
  expect(model.requests).toHaveLength(10);
});

it("judges again if a champion is set manually during a match", async () => {
  let isSetManually = false;
  model.respond = (seen) => vi.waitUntil(() => isSetManually, 10_000).then(() => fairBallot(seen));
  await setChampion("swapped", "Old q1");
  const job = await start("swapped", "New q2");
  await vi.waitUntil(() => model.requests.length === 2);
  await setChampion("swapped", "Mine q9");
  isSetManually = true;
  expect((await finish(job)).result).toMatchObject({
    winner: "champion",
    champion: { champion_output: "Mine q9", consecutive_defenses: 1 },
  });
  expect(await recordOf("swapped")).toMatchObject({
    matches: [{}],
    archive: [{ archived_because: "seated_by_hand" }],
    learnings: [],
  });
});

async function expectOneWin(skill, job) {
  await cron(Date.now() + 3_600_000);
  expect((await finish(job)).result).toMatchObject({ winner: "challenger" });
  expect(await championOf(skill)).toMatchObject({ champion_output: "New q2", consecutive_losses: 1 });
  expect(await recordOf(skill)).toMatchObject({ matches: [{ job_id: job.id }], archive: [{}], learnings: [{}] });
}

it("neither loses nor doubles a result when killed between ballots", async () => {
  await setChampion("killed", "Old q1");
  model.respond = (seen) => {
    const calls = model.requests.length;
    if (calls <= 2) return voteFor(candidatesIn(seen.user)[0]);
    return calls <= 4 ? scheduler.wait(20_000) : fairBallot(seen);
  };
  const job = await start("killed", "New q2");
  await vi.waitUntil(() => model.requests.length === 4);
  await crash("killed");
  await expectOneWin("killed", job);
  expect(model.requests).toHaveLength(6);
});

it.each(["before", "after"])("neither loses nor doubles a result when killed %s D1 takes it", async (when) => {
  const skill = `killed-${when}`;
  await setChampion(skill, "Old q1");
  let isHanging = false;
  const batch = env.DB.batch.bind(env.DB);
  const spy = vi.spyOn(env.DB, "batch").mockImplementation(async (statements) => {
    if (!statements.some(({ statement }) => statement.includes('insert into "matches"'))) return batch(statements);
    spy.mockRestore();
    if (when === "after") await batch(statements);
    isHanging = true;
    await scheduler.wait(20_000);
  });
  const job = await start(skill, "New q2");
  await vi.waitUntil(() => isHanging, 10_000);
  const stored = await env.DB.prepare("select count(*) as n from matches where skill = ?").bind(skill).first("n");
  expect(stored).toBe(when === "after" ? 1 : 0);
  await crash(skill);
  await expectOneWin(skill, job);
  expect(model.requests).toHaveLength(2);
});

it("decides 50 concurrent challenges one after another", async () => {
  const first = await setChampion("crowd", "Old q0");
  const outputs = Array.from({ length: 50 }, (_, n) => `Entry ${n} q${n + ((n * 7) % 11)}`);
  const started = await Promise.all(outputs.map((output) => start("crowd", output)));
  const jobs = await Promise.all(started.map(finish));
  const { matches, archive, learnings } = await recordOf("crowd");
  expect(matches.map(({ job_id }) => job_id).sort()).toEqual(jobs.map(({ id }) => id).sort());

  let reign = { id: first.champion_id, output: "Old q0", defences: 0, losses: 0 };
  const beaten = [];
  for (const match of matches) {
    const at = jobs.findIndex(({ id }) => id === match.job_id);
    const lead = Math.sign(qualityOf(outputs[at]) - qualityOf(reign.output));
    const winner = ["champion", "undecided", "challenger"][lead + 1];
    expect(match).toMatchObject({ winner, champion_before: reign.id });
    expect(jobs[at].result.winner).toBe(winner);
    if (lead < 0) reign = { ...reign, defences: reign.defences + 1, losses: 0 };
    if (lead > 0) {
      beaten.push(reign.id);
      reign = { id: match.champion_after, output: outputs[at], defences: 0, losses: reign.losses + 1 };
    }
    expect(match).toMatchObject({
      champion_after: reign.id,
      consecutive_defenses: reign.defences,
      consecutive_losses: reign.losses,
    });
  }
  expect(archive.map(({ id }) => id)).toEqual(beaten);
  expect(learnings).toHaveLength(beaten.length);
  expect(await championOf("crowd")).toMatchObject({
    champion_output: reign.output,
    consecutive_defenses: reign.defences,
  });
});

it("exports learnings, and proposes one that recurs once, as risky", async () => {
  const lessons = [
    "Give a concrete deadline.",
    "Thank the reader.",
    "Always give concrete deadlines.",
    "Give a concrete deadline.",
  ];
  const win = async (quality) => {
    model.respond = (seen) =>
      fairBallot(seen, { reason: "Line one.\nLine two.", lesson: lessons[quality - 1] ?? lessons[0] });
    return (await challenge("recurs", `New q${quality}`)).proposal_ids;
  };
  await api("PUT", "/skills/recurs", { content: "Write well." });
  await setChampion("recurs", "Old q0");
  for (const quality of [1, 2, 3]) expect(await win(quality)).toEqual([]);
  const [id] = await win(4);
  expect(await listed("/proposals?skill=recurs")).toMatchObject([
    { id, status: "pending", classification: "risky", summary: lessons[0] },
  ]);
  await messageWith("recurs: approve this change?", "3 different matches");
  expect((await api("GET", "/skills/recurs")).version).toBe(1);

  await api("POST", `/proposals/${id}/approve`, { new_text: "Say by when." });
  for (const quality of [5, 6, 7]) expect(await win(quality)).toEqual([]);
  expect((await api("GET", "/skills/recurs")).content).toContain("Say by when.");
  expect(await recentLearnings(servicesOf(env), "recurs")).toEqual([lessons[0], lessons[2], lessons[1]]);

  const file = await send("/v1/learnings/export?skill=recurs", { headers: { authorization: "Bearer test-admin-key" } });
  expect(file.headers.get("content-type")).toContain("application/x-ndjson");
  const lines = new TextDecoder()
    .decode(await file.arrayBuffer())
    .trimEnd()
    .split("\n");
  expect(lines.map((line) => JSON.parse(line)).reverse()).toEqual((await recordOf("recurs")).learnings);
});

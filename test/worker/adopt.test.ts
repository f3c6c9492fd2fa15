import { env } from "cloudflare:workers";
import { expect, it, vi } from "vitest";
import { exportAll } from "../support/backup.ts";
import { fill } from "../support/dashboard.ts";
import { overloaded } from "../support/fake-model.ts";
import { answer, ask, callsTo, criterion, failing, NOTE, REQUEST, rated, script, stages } from "../support/tasks.ts";
import { api, finish, messageWith, model, request } from "../support/worker.ts";

const adopt = async ({ id }, options = {}) => finish(await api("POST", `/tasks/${id}/adopt`, options));
const stored = async (skill) => ({
  ...(await api("GET", `/skills/${skill}`)),
  checklist: (await request("GET", `/skills/${skill}/checklist`)).body,
  cases: (await api("GET", `/skills/${skill}/cases`)).items,
});
const OWN = { checklist: { items: [{ id: "mine", question: "Is it mine?" }] }, cases: [{ input: "My own case" }] };

async function storeOwn(skill) {
  await api("PUT", `/skills/${skill}`, { content: "My own text." });
  await api("PUT", `/skills/${skill}/checklist`, OWN.checklist);
  await api("PUT", `/skills/${skill}/cases`, OWN.cases);
}

it("makes a valid skill with a checklist for any input and cases, once", async () => {
  script();
  const task = await ask();
  const job = await adopt(task);
  expect(job.result).toMatchObject({
    skill: "meeting-notes",
    created: true,
    version: 1,
    cases_status: "accepted",
    warnings: [],
  });

  const skill = await stored("meeting-notes");
  expect(skill.content).toBe(
    "---\nname: meeting-notes\ndescription: Writes short notes that move a meeting.\n---\n\nWrite a short, friendly note.\n",
  );
  expect(skill.checklist.items).toMatchObject([
    { id: "at-most-30-words", words: { max: 30 } },
    { id: "polite", question: "Is it polite?" },
    { question: "Does it propose the day that the input names?" },
  ]);
  expect(skill.cases).toHaveLength(20);
  expect(await adopt(task)).toEqual(job);
  expect(stages().slice(4)).toEqual(["adopt", "cases"]);
  expect(JSON.stringify(model.requests.map(({ body }) => body.output_config))).not.toContain("$ref");
  expect(await api("GET", `/tasks/${task.id}`)).toEqual({ ...task, adopted_as: "meeting-notes" });
});

it("makes no second skill when a task is adopted again with other options", async () => {
  script({ adopt: { name: "again", description: "Notes.", instructions: "Be brief.", reworded_criteria: [] } });
  const task = await ask();
  await adopt(task, { count: 5 });
  const { result } = await adopt(task, { replace_checklist: true });
  expect(result).toMatchObject({ skill: "again", created: false, version: 1, cases_status: "drafted" });
});

it("makes two whole skills where two adoptions want one name at once", async () => {
  const cases = (input) => () =>
    vi.waitUntil(() => callsTo("cases").length === 2, 10_000).then(() => ({ cases: [{ input }] }));
  script({ cases: (call) => cases(`Case ${callsTo("cases").length}`)(call) });
  const both = [await ask(), await ask()];
  const results = (await Promise.all(both.map((task) => adopt(task, { name: "twice" })))).map(({ result }) => result);
  expect(results.map(({ skill }) => skill).sort()).toEqual(["twice", expect.stringMatching(/^twice-\w{6}$/)]);
  for (const { skill, cases } of results) expect((await stored(skill)).cases).toMatchObject(cases);
});

const TAKERS = {
  text: (skill) => api("PUT", `/skills/${skill}`, { content: "Someone else's." }),
  draft: (skill) => api("POST", "/drafts", { skill, ai_draft: "Hi" }),
  settings: (skill) => api("PATCH", `/skills/${skill}/settings`, { auto_apply: false }),
};
const rowsOf = async (skill) => (await exportAll()).filter(({ row }) => row?.skill === skill || row?.name === skill);

it.each(Object.keys(TAKERS))("refuses a name that has a %s, before it spends anything", async (kind) => {
  const name = `has-${kind}`;
  await TAKERS[kind](name);
  script();
  const task = await ask();
  const { status, body } = await request("POST", `/tasks/${task.id}/adopt`, { name, replace_checklist: true });
  expect([status, body.detail]).toEqual([409, expect.stringContaining("Choose another name")]);
  const page = await fill(`/tasks/${task.id}`, { intent: "adopt", name });
  expect([page.status, page.html]).toEqual([409, expect.stringContaining("Choose another name")]);
  expect(callsTo("adopt")).toEqual([]);
});

it("takes another name, and leaves the other skill alone, if a draft takes the name at the last moment", async () => {
  script();
  const task = await ask();
  const batch = env.DB.batch.bind(env.DB);
  const spy = vi.spyOn(env.DB, "batch").mockImplementation(async (statements) => {
    if (!statements.some(({ statement }) => statement.includes('insert into "checklists"'))) return batch(statements);
    spy.mockRestore();
    await TAKERS.draft("snatched");
    return batch(statements);
  });
  const { result } = await adopt(task, { name: "snatched" });
  expect(result).toMatchObject({ skill: expect.stringMatching(/^snatched-\w{6}$/), created: true });
  expect(result.warnings).toEqual([expect.stringContaining(`The new skill is named "${result.skill}"`)]);
  expect((await rowsOf("snatched")).map(({ table }) => table)).toEqual(["drafts", "skills"]);
});

it.each(["taken", "회의 메모"])("never overwrites another skill that has the suggested name %s", async (name) => {
  await api("PUT", "/skills/taken", { content: "Someone else's." });
  script({
    adopt: { name, description: "회의 메모를 <짧게> 씁니다.", instructions: "짧게 쓰세요.", reworded_criteria: [] },
  });
  const { result } = await adopt(await ask("민아에게 회의를 금요일로 옮기자는 메모를 써 줘"));
  expect(result).toMatchObject({ skill: expect.stringMatching(/^(taken|skill)-\w{6}$/), created: true, warnings: [] });
  expect(await stored("taken")).toMatchObject({ version: 1, cases: [] });
});

it("drafts just the checklist and cases for the task's own skill", async () => {
  await api("PUT", "/skills/bare", { content: "My own text." });
  script();
  const { result } = await adopt(await ask(REQUEST, { skill: "bare" }), { count: 5 });
  expect(result).toMatchObject({ skill: "bare", created: false, checklist_stored: true });
  expect(await stored("bare")).toMatchObject({
    version: 1,
    content: "My own text.",
    checklist: result.checklist,
    cases: { length: 5 },
  });
  expect(callsTo("cases")[0].user).toContain("My own text.");
});

it("keeps a checklist and cases that a person stored, unless told to replace the checklist", async () => {
  await storeOwn("owned");
  script();
  const task = await ask();
  const { result } = await adopt(task, { name: "owned", into_existing: true, count: 5 });
  expect(result).toMatchObject({ checklist_stored: false, cases_status: "drafted", warnings: { length: 2 } });
  expect(await stored("owned")).toMatchObject({ content: "My own text.", ...OWN });
  expect((await api("GET", "/skills/owned/cases?status=drafted")).items).toHaveLength(5);

  await adopt(task, { name: "owned", replace_checklist: true });
  expect(await stored("owned")).toMatchObject({ version: 1, checklist: result.checklist, cases: OWN.cases });
});

it("keeps its paid work, and the other skill, if the name is taken between a failure and a resume", async () => {
  script({ cases: overloaded });
  const task = await ask();
  expect(await adopt(task, { name: "raced" })).toMatchObject({
    status: "failed",
    error: expect.stringContaining("529"),
  });
  expect((await request("GET", "/skills/raced")).status).toBe(404);

  await storeOwn("raced");
  script();
  expect((await adopt(task, { name: "raced" })).result).toMatchObject({
    created: true,
    skill: expect.stringMatching(/^raced-/),
  });
  expect((await api("GET", "/skills/raced/cases?status=drafted")).items).toEqual([]);
  expect(await stored("raced")).toMatchObject({ version: 1, ...OWN });
  expect(callsTo("adopt")).toHaveLength(1);
});

it.each([
  ["adopt", { name: "x", description: "x", instructions: " ", reworded_criteria: [] }, "no instructions"],
  ["cases", { cases: [] }, "no new case"],
])("stores nothing after an empty %s reply, and resumes when called again", async (stage, reply, cause) => {
  script({ [stage]: reply });
  const [task, name] = [await ask(), `empty-${stage}`];
  expect((await adopt(task, { name })).error).toContain(cause);
  expect((await request("GET", `/skills/${name}`)).status).toBe(404);
  script();
  expect((await adopt(task, { name })).result.created).toBe(true);
});

it("stores nothing in a dry run", async () => {
  script();
  const { result } = await adopt(await ask(), { name: "dry", dry_run: true });
  expect(result).toMatchObject({ content: expect.stringContaining("name: dry"), cases: { length: 20 }, version: null });
  expect((await request("GET", "/skills/dry")).status).toBe(404);
});

it("drafts a checklist and cases from a skill alone", async () => {
  await api("PUT", "/skills/alone", { content: 'Never say "synergy".' });
  script({ criteria: { criteria: [criterion("Is it clear?"), criterion("No synergy?", "lacks", "synergy")] } });
  await finish(await api("POST", "/skills/alone/adopt"));
  expect(await stored("alone")).toMatchObject({
    version: 1,
    checklist: { items: [{ lacks: ["synergy"] }, { question: "Is it clear?" }] },
    cases: { length: 20 },
  });
});

it("refuses a task without a seed", async () => {
  script({ interview: rated(0, 0, 0, ["What?"]) });
  const { status, body } = await request("POST", `/tasks/${(await ask("Write")).id}/adopt`);
  expect([status, body.detail]).toEqual([409, "The task has no seed to adopt: its status is needs_answer."]);
});

it("goes from a vague request through adopt to a finished optimiser run", async () => {
  const rule = "Name the new day in the first sentence.";
  const check_id = "propose-day-input-names";
  const change = { kind: "add_rule", description: "Ask for the day.", check_id, old_text: "", new_text: rule };
  script({
    interview: [rated(0.4, 0.4, 0.4, ["Which day?"]), rated(1)],
    execute: ({ system }) => (system.includes(rule) ? NOTE : "Hi, could we move our call?"),
    judge: (call) => (call.user.includes(NOTE) ? failing() : failing("c3", check_id))(call),
    mutate: { diagnosis: "The notes name no day.", changes: [change] },
  });
  const task = await answer(await ask("Move my call"), "Friday");
  expect(task.report.verdict).toBe("short");
  const { result: adopted } = await adopt(task, { name: "whole-way" });

  const run = await finish(await api("POST", "/skills/whole-way/optimize"));
  expect(run).toMatchObject({ status: "done", result: { verdict: "improved" } });
  expect(run.result.content).toContain(rule);
  expect(callsTo("execute").at(-1).user).toMatch(/^Move meeting number/);
  expect(callsTo("judge").at(-1).user).toContain("Does it propose the day that the input names?");
  expect((await api("GET", "/skills/whole-way")).content).toBe(adopted.content);
  await messageWith("whole-way");
});

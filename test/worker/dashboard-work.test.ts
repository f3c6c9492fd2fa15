// What a person types in the dashboard is kept, and an error says what to fix.
import { expect, test } from "vitest";
import { alertOf, cookieOf, fill, formOn, open, post } from "../support/dashboard.ts";
import { learnFrom, riskyEdits } from "../support/edits.ts";
import { api, finish, model } from "../support/worker.ts";

const createSkill = (name) => api("PUT", `/skills/${name}`, { content: "Be kind.\n" });
const limits = { window_days: 9, trial_days: 7, trial_finals: 50 };

test("Approve uses the wording in the form", async () => {
  const { patterns } = await learnFrom("worded", "Be kind.\n", riskyEdits("worded"));
  await fill(`/proposals/${patterns[0].proposal_id}`, { intent: "approve", new_text: "Allow two months." });
  expect((await api("GET", "/skills/worded")).content).toMatch(/^(?!.*60).*Allow two months\./s);
});

test("a checklist's comments survive a save, and a later change through the API", async () => {
  await createSkill("noted");
  const checklist = "# Agreed with legal\nitems:\n  - id: short # Phones\n    words: {max: 9}\n";
  await fill("/skills/noted/checks", { intent: "checklist", checklist });
  expect((await open("/skills/noted/checks")).html).toContain(checklist);
  const items = [
    { id: "first", lacks: "sorry" },
    { id: "short", words: { max: 20 } },
  ];
  await api("PUT", "/skills/noted/checklist", { items });
  expect((await open("/skills/noted/checks")).html).toMatch(/# Agreed with legal.*id: short # Phones.*max: 20/s);
});

test.each([
  [
    "lines",
    "Where is it?\r\nCan I swap it, please?\r\n환불해 주세요",
    "auto",
    ["Where is it?", "Can I swap it, please?", "환불해 주세요"],
  ],
  ["csv", 'question,answer\nWhere?,Here\n"When, then?",Now', "auto", ["Where?", "When, then?"]],
  ["cells", "Question\tAnswer\nWhere?\tHere\nWhen?\tNow", "auto", ["Where?", "When?"]],
  ["mail", "Hi,\n\nWhere is it?", "text", ["Hi,\n\nWhere is it?"]],
  ["unclear", "Hi,\n\nWhere is it?", "auto", []],
  ["table", "customer,reply\nWhere?,Here", "auto", []],
])("pasted cases are split as they look, or refused: %s", async (skill, cases, layout, inputs) => {
  await createSkill(skill);
  const { status } = await fill(`/skills/${skill}/checks`, { intent: "add", cases, layout });
  expect(status).toBe(inputs.length > 0 ? 303 : 422);
  expect((await api("GET", `/skills/${skill}/cases`)).items.map(({ input }) => input)).toEqual(inputs);
});

test("a form that was sent while signed out is saved by signing in", async () => {
  await createSkill("away");
  const fields = { intent: "save", base_version: 1, content: "Mine" };
  const refused = await post("/skills/away/edit", { ...fields, admin_key: "a-wrong-key" });
  expect(refused.status).toBe(401);
  expect(await refused.text()).toMatch(
    /^(?!.*a-wrong-key).*action="\/skills\/away\/edit".*name="content" value="Mine"/s,
  );
  expect((await api("GET", "/skills/away")).version).toBe(1);
  const accepted = await post("/skills/away/edit", { ...fields, admin_key: "test-admin-key" });
  expect(cookieOf(accepted)).toContain("whetstone_session");
  expect((await api("GET", "/skills/away")).content).toBe("Mine");
});

test("a failed match, debate or task shows what was typed, and the task can be followed up", async () => {
  await api("PUT", "/skills/down/champion", { output: "Old", axes: ["clarity"] });
  model.respond = () => new Response("{}", { status: 401 });
  for (const [path, body] of [
    ["/skills/down/challenges", { output: "Typed with care" }],
    ["/debates", { task: "Typed with care" }],
    ["/tasks", { request: "Typed with care" }],
  ]) {
    const { id, status } = await finish(await api("POST", path, body));
    expect([status, (await open(`/jobs/${id}`)).html]).toEqual(["failed", expect.stringContaining("Typed with care")]);
    if (path === "/tasks") expect((await fill(`/tasks/${id}`, { intent: "follow", request: "Less" })).status).toBe(303);
  }
});

test("resending the key form creates no second key, and the list shows a key's prefix and last use", async () => {
  await createSkill("desk");
  const send = await formOn("/keys", "create");
  const [key] = /wsk_\w{48}/.exec((await send({ name: "desk" })).html);
  expect(alertOf(await send({ name: "desk" }))).toContain("already created");
  expect((await api("GET", "/keys")).items).toMatchObject([{ prefix: key.slice(0, 10), last_used_at: null }]);
  await api("GET", "/skills/desk/prompt", undefined, { key });
  expect((await open("/keys")).html).toMatch(new RegExp(`${key.slice(0, 10)}….*Last used`));
});

test.each([
  ["/debates", { intent: "start", task: "Go", budget_usd: 0 }, "“Budget in dollars” must be more than 0."],
  ["/debates", { intent: "start", task: "Go", rounds: 1.5 }, "“Maximum rounds” must be a whole number."],
  ["/tasks", { intent: "start", request: " " }, "“What do you need?” must not be empty."],
  [
    "/skills/support/settings",
    { intent: "save", ...limits, trial_finals: 9000 },
    "“Maximum finals per trial” must be at most 5,000.",
  ],
  ["/keys", { intent: "create", name: "" }, "“App name” must be filled in."],
  [
    "/skills/support/settings",
    { intent: "save", ...limits, judge: "claude-haiku-55" },
    '“Model for judging” names an unknown model, "claude-haiku-55". Did you mean "claude-haiku-5-5"?',
  ],
  [
    "/keys",
    { intent: "create", name: "app", skills: "suport" },
    '“Allowed skills” has "suport", but there is no such skill. Did you mean "support"?',
  ],
])("an error on %s names the field by its label", async (path, fields, message) => {
  await createSkill("support");
  const response = await fill(path, fields);
  expect(alertOf(response)).toBe(message);
  expect(response.html.match(/aria-invalid/g)).toHaveLength(1);
});

// The checklist editor, the champion tab and the Admin pages.
import { expect, test, vi } from "vitest";
import { readBatches, validateBackup } from "../../src/features/backup/file.ts";
import { nextBatch } from "../../src/features/optimize/schedule.ts";
import { fairBallot } from "../support/arena.ts";
import { exportAll } from "../support/backup.ts";
import { alertOf, fill, formOn, hiddenFields, open, submit } from "../support/dashboard.ts";
import { api, finish, model, request } from "../support/worker.ts";

const createSkill = (name, content = "Be kind.\n") => api("PUT", `/skills/${name}`, { content });

test("the form makes checks of every kind, and refuses a stale edit", async () => {
  await createSkill("formed");
  const path = "/skills/formed/checks";
  const items = async () => (await api("GET", "/skills/formed/checklist")).items;
  const add = (fields) => submit(path, { intent: "addCheck", ...fields });
  await add({ name: "kind", kind: "judged", question: "Is it kind?", weight: 2, words_max: 5 });
  await add({
    name: "form",
    kind: "text",
    words_max: 9,
    characters_min: 0,
    lacks: "a \r\n\r\nb",
    whole_words: "on",
    json: "allow_fence",
    guard: "on",
  });
  await add({
    name: "work",
    kind: "agent",
    file: "out/*.md",
    file_state: "changed",
    regex: "^# ",
    avoids_tool: "rm",
    command: "true",
  });
  expect(await items()).toEqual([
    { id: "kind", question: "Is it kind?", weight: 2, guard: false },
    {
      id: "form",
      weight: 1,
      guard: true,
      words: { max: 9 },
      characters: { min: 0 },
      lacks: ["a", "b"],
      whole_words: true,
      json: "allow_fence",
    },
    {
      id: "work",
      weight: 1,
      guard: false,
      file: "out/*.md",
      changed: true,
      regex: "^# ",
      avoids_tool: "rm",
      command: "true",
    },
  ]);

  for (const [fields, message] of [
    [{ name: "kind", question: "Again?" }, "“Short name” is already the name of another check."],
    [{ words_max: 1.5 }, "“Most words” must be a whole number."],
    [{ words_min: 9, words_max: 1 }, "“Fewest words” must not be more than “Most words”, which is 1."],
    [{ regex: "(?=a)" }, "“Must match the pattern” cannot be used:"],
    [{ kind: "agent", file: "../x" }, "“File” cannot be used: expected a path inside the workspace"],
  ]) {
    const kind = fields.question ? "judged" : "text";
    expect(alertOf(await add({ name: "new", kind, ...fields }))).toContain(message);
  }

  const [editFirst, moveFirst, removeFirst] = await Promise.all(
    ["editCheck", "moveCheck", "removeCheck"].map((intent) => formOn(path, intent)),
  );
  await moveFirst();
  expect((await moveFirst()).status).toBe(409);
  expect((await editFirst({ name: "kind", kind: "judged", question: "Theirs?" })).status).toBe(303);
  const stale = await editFirst({ name: "kind", kind: "judged", question: "Mine?" });
  expect([stale.status, (await removeFirst()).status]).toEqual([409, 409]);
  expect(stale.html).toMatch(/This changed while you were editing.*Theirs.*Mine\?<\/textarea>/s);
  expect(await items()).toMatchObject([{ id: "form" }, { question: "Theirs?" }, { id: "work" }]);
});

test("the champion tab shows a running and a failed match, and the criteria that now apply", async () => {
  await api("PUT", "/skills/tabbed/champion", { output: "Old q1", axes: ["clarity"] });
  await fill("/skills/tabbed/champion", { intent: "criteria", axes: "warmth" });
  let mayVote = false;
  model.respond = (seen) => vi.waitUntil(() => mayVote, 30_000).then(() => fairBallot(seen));
  const running = await api("POST", "/skills/tabbed/challenges", { output: "New q2" });
  await vi.waitUntil(() => model.requests.length > 0);
  expect((await open("/skills/tabbed/champion")).html).toMatch(
    /Current criteria.*<li>warmth.*data-live.*under way.*New q2/s,
  );
  mayVote = true;
  await finish(running);
  model.respond = () => new Response("{}", { status: 401 });
  await finish(await api("POST", "/skills/tabbed/challenges", { output: "Third q3" }));
  const { html } = await open("/skills/tabbed/champion");
  expect(html).toMatch(/failed before a decision.*Third q3.*The challenger won.*New q2.*Former champions.*Old q1/s);
  expect(html).not.toContain("data-live");
});

test("the schedule is set, checked, protected from a stale tab and stopped", async () => {
  await createSkill("nightly");
  await createSkill("tooled", "---\nallowed-tools: Bash\n---\nRun scripts/fill.py.\n");
  const save = await formOn("/schedule", "save");
  const fields = { "skill.nightly": "on", hours: "15, 03:00", time_zone: "Asia/Seoul", rounds: 5, budget_usd: 1 };
  expect(alertOf(await save({ ...fields, hours: "3:30" }))).toContain("“Hours of the day” must be whole hours");
  expect(alertOf(await save({ ...fields, "skill.tooled": "on" }))).toContain("tooled needs tools");
  const { to } = await save(fields);
  expect(await api("GET", "/schedule")).toEqual({
    skills: ["nightly"],
    hours: [15, 3],
    time_zone: "Asia/Seoul",
    rounds: 5,
    budget_usd: 1,
  });
  expect((await open(to)).html).toMatch(/Next batch: \S+ (03|15):00 \(Asia\/Seoul\), in .*Cannot run/s);
  expect((await save({ ...fields, rounds: 9 })).status).toBe(409);
  const stop = await formOn("/schedule", "stop");
  await api("PUT", "/schedule", { skills: ["nightly"], hours: [4] });
  expect(alertOf(await stop({}))).toMatch(/The schedule was not stopped, because.*stop it again/);
  await fill("/schedule", { intent: "stop" });
  expect((await request("GET", "/schedule")).status).toBe(404);
});

test.each([
  ["Asia/Kathmandu", 3, "2027-01-04 03:00", "2027-01-04T12:07Z", "2027-01-05 03:00", "2027-01-04T21:15Z"],
  // Daylight saving time skips 02:00 on this day.
  ["America/New_York", 2, "2027-03-13 02:00", "2027-03-13T20:00Z", "2027-03-14 02:00", "2027-03-14T07:00Z"],
  ["UTC", 3, "2027-01-01 03:00", "2027-01-04T12:07Z", "2027-01-04 03:00", "2027-01-04T12:07Z"],
])("the next batch in %s", (time_zone, hour, settled, now, slot, at) => {
  expect(nextBatch({ hours: [hour], time_zone }, settled, Date.parse(now))).toEqual({ slot, at: Date.parse(at) });
});

test.each([
  [{ author: "JO" }, { author: "Jo" }, { author: "jo" }],
  [{ tag: "Customer", value: "ÉCOLE" }, { context: { customer: "école" } }, { context: { CUSTOMER: "École" } }],
  [{ tag: "id", value: "ab1" }, { context: { id: " AB1" } }, { context: { ID: "ＡＢ１" } }],
  [{ tag: "name", value: "Acme\\Jo" }, { context: { name: "acme\\jo" } }, { context: { name: "ACME\\JO", id: "7" } }],
])("an erasure deletes what its preview counted, and nothing before it is confirmed: %j", async (fields, ...owners) => {
  const skill = `erased-${fields.tag?.toLowerCase() ?? "author"}`;
  const drafts = [...owners, { author: "joe", context: { customer: "other" } }];
  await api(
    "POST",
    "/drafts/batch",
    drafts.map((owner, n) => ({ ...owner, skill, ai_draft: `Draft ${n}` })),
  );
  const stored = async () => (await api("GET", `/drafts?skill=${skill}`)).items.length;
  const { html } = await submit("/erasure", { intent: "preview", ...fields });
  expect([html, await stored()]).toEqual([
    expect.stringContaining(`2 drafts with any finals and feedback: 2 in ${skill}.`),
    3,
  ]);

  const confirm = () => submit("/erasure", hiddenFields(html, "erase"));
  const { to } = await confirm();
  expect((await confirm()).to).toBe(to);
  await finish({ id: to.split("/").at(-1) });
  expect([(await open(to)).html, await stored()]).toEqual([expect.stringContaining("The erasure is complete"), 1]);
  expect((await open("/erasure")).html).toContain("Erased 2 drafts and 0 tasks");
});

test("the downloaded backup is a valid file with every record, and is not restored over data", async () => {
  await api("PUT", "/skills/saved/champion", { output: "Line\u2028둘", axes: ["tone"] });
  const { html: text } = await submit("/backup", { intent: "download" });
  const file = { name: "backup", open: () => new Blob([text]).stream() };
  await validateBackup(file);
  const records = (await Array.fromAsync(readBatches(file))).flat();
  const isStable = ({ type, table }) => type === "object" || table === "versions";
  expect(records.filter(isStable)).toEqual((await exportAll()).filter(isStable));
  expect((await open("/backup")).html).toMatch(/^(?!.*type="file").*nothing can be restored into it/s);
});

test.each([
  ["/mail-addresses", { intent: "create", mailbox: "a@example.com", skill: "suport" }, 'Did you mean "support"?'],
  ["/mail-addresses", { intent: "create", mailbox: "a@example.com", app: "helpdsk" }, 'Did you mean "helpdesk"?'],
  ["/erasure", { intent: "preview", author: "jo", skill: "suport" }, 'Did you mean "support"?'],
])("%s catches a misspelt name", async (path, fields, message) => {
  await createSkill("support");
  await api("POST", "/keys", { name: "helpdesk" });
  expect(alertOf(await submit(path, fields))).toContain(message);
});

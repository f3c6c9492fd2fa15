import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { itemsOf, startServer } from "../../bench/server.ts";
import { CHECKLIST, EVALS, GOOD_RULE, makeProject, replyTo, SKILL, serveModel } from "../support/cli.ts";

async function setUp() {
  const model = await serveModel();
  const files = {
    "skills/mail/SKILL.md": SKILL,
    "skills/mail/evals/checklist.yaml": CHECKLIST,
    "skills/mail/evals/evals.json": EVALS,
  };
  const project = makeProject(files, model.settings);
  onTestFinished(project.remove);
  onTestFinished(model.close);
  const data = join(project.folder, ".whetstone/data");
  return { model, project, data, isServed: () => existsSync(join(data, "server")) };
}

/** Holds the editor's reply back until the function that this gives is called. */
function holdEditor(model) {
  const { promise, resolve } = Promise.withResolvers();
  model.respond = async (request) => {
    if (request.fields.includes("changes")) await promise;
    return replyTo(request);
  };
  return resolve;
}
const edits = (model) => model.requests.filter(({ fields }) => fields.includes("changes")).length;

it("resumes a run after Ctrl-C, and pays for no call twice", async () => {
  const { model, project, isServed } = await setUp();
  const release = holdEditor(model);
  const { child, printed, ended } = project.start("optimize", "--write", "--rounds", "1");
  await vi.waitUntil(() => edits(model) > 0, 60_000);
  const [pid] = project.read(".whetstone/data/server").split(" ");
  process.kill(-child.pid, "SIGINT");
  await vi.waitUntil(() => printed.err.includes("Waiting for the model calls"), 30_000);
  release();
  const { code, err } = await ended;
  expect([code, isServed(), project.read("skills/mail/SKILL.md")]).toEqual([130, false, SKILL]);
  await vi.waitFor(() => expect(() => process.kill(Number(pid), 0)).toThrow(), 10_000);

  const [, hint] = /Resume with: whetstone (.*)/.exec(err);
  expect((await project.run(...hint.split(" "))).code).toBe(0);
  expect([project.read("skills/mail/SKILL.md"), edits(model)]).toEqual([`${SKILL}${GOOD_RULE}\n`, 1]);
});

it("serves commands that overlap from one embedded server", async () => {
  const { project, isServed } = await setUp();
  const made = await Promise.all(["a", "b", "c"].map((name) => project.run("keys", "create", name)));
  expect(made.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(isServed()).toBe(false);
  expect((await project.json("keys")).items).toHaveLength(3);
  expect(project.read(".whetstone/data/.gitignore")).toBe("*\n");
});

it("never uses another command's model key or spend cap", async () => {
  const { model, project } = await setUp();
  const release = holdEditor(model);
  const first = project.start("optimize", "--rounds", "1");
  await vi.waitUntil(() => edits(model) > 0, 60_000);
  const runWith = (settings, ...args) => {
    const own = project.env;
    project.env = { ...own, ...settings };
    const ended = project.run(...args);
    project.env = own;
    return ended;
  };
  const [keyless, capped, status] = await Promise.all([
    runWith({ ANTHROPIC_API_KEY: undefined }, "debate", "Tea or coffee?"),
    runWith({ MONTHLY_BUDGET_USD: "0" }, "debate", "Tea or coffee?"),
    runWith({ ANTHROPIC_API_KEY: undefined }, "status"),
  ]);
  release();
  await first.ended;
  expect(model.requests.filter(({ user }) => user.includes("Tea or coffee?"))).toEqual([]);
  expect(keyless).toMatchObject({ code: 1, err: expect.stringContaining("different values for ANTHROPIC_API_KEY.") });
  expect(capped).toMatchObject({ code: 1, err: expect.stringContaining("different values for MONTHLY_BUDGET_USD.") });
  expect(status.code).toBe(0);
});

it("starts no server with a bad setting, and doctor names it", async () => {
  const { project, data } = await setUp();
  project.write(".dev.vars", "RETENTION_DAYS=30d\n");
  for (const args of [["doctor"], ["status"], ["serve", "--port", "0"]]) {
    const { code, out, err } = await project.run(...args);
    expect([code, out + err]).toEqual([1, expect.stringContaining("RETENTION_DAYS must be a whole number")]);
  }
  expect(existsSync(data)).toBe(false);
});

it("runs retention for someone who only uses commands, and starts nothing else", async () => {
  const { model, project } = await setUp();
  const drafts = [1, 2, 3, 4, 5].map((n) => ({ skill: "mail", ai_draft: `Snark ${n}`, human_final: `Boojum ${n}` }));
  const server = await startServer();
  onTestFinished(server.close);
  await server.call("POST", "/v1/drafts/batch", drafts);
  const records = await Array.fromAsync(itemsOf(server, "/v1/backup"));
  for (const { table, row } of records) if (row && table === "drafts") row.stored_at = "2020-01-01T00:00:00.000Z";
  project.write("old.jsonl", records.map((record) => JSON.stringify(record)).join("\n"));
  expect((await project.run("restore", "old.jsonl")).code).toBe(0);

  project.write(".dev.vars", "RETENTION_DAYS=30\n");
  await project.run("export", "new.jsonl");
  expect(project.read("old.jsonl")).toContain("Boojum");
  expect(project.read("new.jsonl")).not.toMatch(/Snark|Boojum/);
  expect(project.read("new.jsonl").match(/"kind":"\w+"/g)).toEqual(['"kind":"retention"']);
  expect(model.requests).toEqual([]);
});

it("keeps what was done in the example until it is reset", async () => {
  const { project } = await setUp();
  const pushAfterStart = async (...args) => {
    const { child, printed, ended } = project.start("serve", "--port", "0", "--example", ...args);
    onTestFinished(() => void child.kill());
    await vi.waitUntil(() => printed.out.includes("Dashboard"), 60_000);
    const { items } = await project.json("push", "--data", ".whetstone/example");
    child.kill();
    await ended;
    return items.map(({ state }) => state);
  };
  expect(await pushAfterStart()).toEqual(["created"]);
  expect(await pushAfterStart()).toEqual(["unchanged"]);
  expect(await pushAfterStart("--reset")).toEqual(["created"]);
  expect((await project.run("serve", "--reset")).err).toContain("only the example's own folder");
});

it("uses a running server, and leaves a stopped one's jobs for the next", async () => {
  const { model, project, data } = await setUp();
  const release = holdEditor(model);
  const first = await startServer(model.settings, { data });
  onTestFinished(first.kill);
  await project.run("push");
  project.write(".dev.vars", "MONTHLY_BUDGET_USD=2\n");
  expect((await project.run("debate", "Tea?")).err).toMatch(/serve on \S+ has different values for MONTHLY_BUDGET_USD/);
  project.write(".dev.vars", "");
  const job = await first.call("POST", "/v1/skills/mail/optimize", { rounds: 1 });
  await vi.waitUntil(() => edits(model) > 0, 60_000);
  await first.kill();
  release();

  const calls = model.requests.length;
  // A command that stays for a while, in which an alarm would fire.
  await project.run("optimize", "--verify", "sleep 3; exit 1");
  expect((await project.run("status")).out).toContain("It continues with the next whetstone serve");
  expect(model.requests).toHaveLength(calls);

  const second = await startServer(model.settings, { data });
  onTestFinished(second.kill);
  expect(await second.finish(job)).toMatchObject({ status: "done", result: { verdict: "improved" } });
});

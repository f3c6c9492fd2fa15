import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { startServer } from "../../bench/server.ts";
import { CHECKLIST, EVALS, GOOD_RULE, makeProject, ROOT, replyTo, SKILL, serveModel } from "../support/cli.ts";

beforeAll(() => void execFileSync(process.execPath, ["scripts/build.ts"], { cwd: ROOT }), 120_000);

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

  const [, hint] = /Go on with: whetstone (.*)/.exec(err);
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

it("uses a running server, and leaves a stopped one's jobs for the next", async () => {
  const { model, project, data } = await setUp();
  const release = holdEditor(model);
  const first = await startServer(model.settings, { data });
  onTestFinished(first.kill);
  await project.run("push");
  const job = await first.call("POST", "/v1/skills/mail/optimize", { rounds: 1 });
  await vi.waitUntil(() => edits(model) > 0, 60_000);
  await first.kill();
  release();

  const calls = model.requests.length;
  // A command that stays for a while, in which an alarm would fire.
  await project.run("optimize", "--verify", "sleep 3; exit 1");
  expect((await project.run("status")).out).toContain("It goes on with the next whetstone serve");
  expect(model.requests).toHaveLength(calls);

  const second = await startServer(model.settings, { data });
  onTestFinished(second.kill);
  expect(await second.finish(job)).toMatchObject({ status: "done", result: { verdict: "improved" } });
});

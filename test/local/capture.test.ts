import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, it, vi } from "vitest";
import { recordEvent } from "../../src/cli/capture/claude-code.ts";
import { Recorder } from "../../src/cli/capture/recorder.ts";
import { Repository } from "../../src/cli/capture/repository.ts";
import { ROOT } from "../support/cli.ts";
import { useServer } from "../support/cli-server.ts";
import { claudeSession, initRepository, runHooks } from "../support/fake-claude-code.ts";

const fixture = useServer();
const SECRET = `ghp_${"a1B2".repeat(9)}`;

function makeClone() {
  const project = fixture.project();
  symlinkSync(join(ROOT, "bin/whetstone.js"), join(project.outside, "whetstone"));
  project.env.PATH = [project.outside, dirname(process.execPath), process.env.PATH].join(delimiter);
  const repository = initRepository(project);
  repository.commit({ ".gitignore": "private/\n" });
  const stored = async () => {
    const { items } = await fixture.server.call("GET", `/v1/drafts?skill=${project.name}`);
    const drafts = await Promise.all(items.map(({ id }) => fixture.server.call("GET", `/v1/drafts/${id}`)));
    return drafts.toSorted((a, b) => a.ai_draft.localeCompare(b.ai_draft));
  };
  /** A session whose events skip the shell and the background sync, which is faster. */
  const quickSession = () => {
    const clone = new Repository(project.folder);
    const recorder = new Recorder(clone, clone.config());
    return claudeSession(project, (event) => recordEvent(recorder, event));
  };
  return Object.assign(project, repository, { stored, quickSession });
}

it("captures a draft, a correction and the commit through the plugin's hooks, and only after opting in", async () => {
  const project = makeClone();
  const before = claudeSession(project);
  before.say(`/${project.name} first`);
  before.write("before.md", "Not captured.\n");
  before.stop();
  expect(existsSync(join(project.folder, ".whetstone"))).toBe(false);

  await project.run("push");
  await project.run("capture", "on");
  const claude = claudeSession(project);
  claude.say("Write the release notes");
  claude.useSkill(project.name);
  claude.write("notes.md", "We are thrilled to ship exports!\n");
  // The person interrupts, so the turn has no Stop.
  claude.say("Weniger Werbung, bitte");
  claude.edit("notes.md", "are thrilled to ship", "ship");
  project.commit({ "notes.md": "We ship exports.\r\n" });
  claude.stop();
  const expected = {
    ai_draft: "We are thrilled to ship exports!\n",
    input: "Write the release notes",
    feedback_comment: "Weniger Werbung, bitte",
    human_final: "We ship exports.\n",
    author: "Mina",
    version: 1,
  };
  await vi.waitFor(async () => expect(await project.stored()).toMatchObject([expected]), {
    timeout: 30_000,
    interval: 200,
  });

  // Neither a damaged queue nor a missing command reaches the agent.
  project.write(".whetstone/capture/queue.sqlite", "not a database");
  claude.stop();
  project.env.PATH = "/usr/bin:/bin";
  runHooks(project, { hook_event_name: "Stop" });
});

it("sends no ignored file, secret, unrelated work or unrelated prompt", async () => {
  const project = makeClone();
  await project.run("capture", "on");
  writeFileSync(join(project.outside, "outside.md"), "");
  symlinkSync(join(project.outside, "outside.md"), join(project.folder, "link.md"));
  project.write(".gitattributes", "vault.md filter=git-crypt\n");
  const claude = project.quickSession();
  claude.say(`/${project.name} with the token ${SECRET}`);
  for (const path of ["private/a.md", ".env.local", "link.md", "vault.md", `${project.home}/extra.md`, "later.md"])
    claude.write(path, `Text of ${path}\n`);
  claude.write("setup.md", `Log in with ${SECRET}\n`);
  claude.write("image.png", "\0PNG");
  claude.write("notes.md", "A first attempt.\n");
  claude.write("notes.md", "Plain notes.\n");
  claude.stop();
  claude.say("Too many tests fail, fix them");
  claude.write("src/fix.ts", "export {};\n");
  claude.stop();
  claude.say(`Mention ${SECRET}`);
  claude.edit("notes.md", "notes", `notes ${SECRET}`);
  claude.end();
  project.commit({ ".gitignore": "private/\nlater.md\n" });

  const { err } = await project.run("capture", "sync");
  expect(err.match(/may hold a secret/g)).toHaveLength(4);
  expect(await project.stored()).toMatchObject([
    { ai_draft: "Plain notes.\n", input: null, feedback_comment: null, human_final: null },
  ]);
  expect(project.read(".whetstone/capture/queue.sqlite")).not.toContain(SECRET);
});

it("takes as the final only the person's own commit of that draft", async () => {
  const project = makeClone();
  await project.run("capture", "on");
  const claude = project.quickSession();
  const turn = (path, text, during = () => {}) => {
    claude.say(`/${project.name} for ${path}`);
    claude.write(path, text);
    during();
    claude.stop();
  };
  turn("a.md", "A by the agent.\n", () => project.commit());
  turn("b.md", "B by the agent.\n");
  project.commit({ "b.md": "B by Jo.\n" }, "--author", "Jo <jo@example.com>");
  turn("c.md", "C first.\n");
  project.commit({ "c.md": "C first, edited.\n" });
  turn("c.md", "C second.\n");
  project.commit({ "c.md": "C second, edited.\n" });
  project.commit({ "c.md": "C second, amended.\n" }, "--amend");
  turn("d.md", "D by the agent.\n");
  project.env.GIT_COMMITTER_DATE = new Date(Date.now() + 15 * 86_400_000).toISOString();
  project.commit({ "d.md": "D, edited too late.\n" });
  await project.run("capture", "sync");
  const finals = (await project.stored()).map(({ human_final }) => human_final);
  expect(finals).toEqual([null, null, "C first, edited.\n", "C second, amended.\n", null]);
});

it("serves other agents with plain commands, queues without a server, and syncs before learning", async () => {
  const project = makeClone();
  const files = ["Exports", "Imports", "Search", "Billing"].map((topic) => [
    `${topic}.md`,
    `${topic} shipped. You can utilize the new page today.\n`,
  ]);
  for (const [path, text] of files) project.write(path, text);
  const draft = () => project.run("capture", "draft", project.name, ...files.map(([path]) => path));
  expect(await draft()).toMatchObject({ code: 1, err: expect.stringContaining("Capture is off") });

  await project.run("capture", "on");
  const { WHETSTONE_URL } = project.env;
  project.env.WHETSTONE_URL = undefined;
  expect(await draft()).toMatchObject({ code: 0, err: expect.stringContaining("stays in the queue") });
  project.env.WHETSTONE_URL = WHETSTONE_URL;
  await project.run("capture", "feedback", "Billing.md", "Too stiff", "--rating", "2");
  project.commit(Object.fromEntries(files.map(([path, text]) => [path, text.replace("utilize", "use")])));
  await project.call("PUT", "", { content: "Write notes." });
  await project.call("PATCH", "/settings", { model_analysis: false });
  expect((await project.run("learn", project.name)).out).toMatch(/APPLIED .*utilize/);
  expect((await project.stored())[0]).toMatchObject({ feedback_comment: "Too stiff", feedback_rating: 2 });
});

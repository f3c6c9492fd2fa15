// Installs the package outside the checkout and uses it. This needs the npm registry, so it is no part of `npm test`.
// It runs on the first Node in PATH that is not the checkout's own, which should be the oldest one supported.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, expect, it, onTestFinished, vi } from "vitest";
import { CHECKLIST, GOOD_RULE, makeProject, ROOT, SKILL, serveModel } from "../support/cli.ts";

const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
  ),
  PATH,
};
const exec = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;

const scratch = mkdtempSync(join(tmpdir(), "whetstone-package-"));
const source = join(scratch, "source");
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

const SOURCES = {
  async "npm pack"() {
    await exec(ROOT, "npm", "pack", "--pack-destination", scratch);
    return join(
      scratch,
      readdirSync(scratch).find((name) => name.endsWith(".tgz")),
    );
  },
  /** A repository of the working tree, so that what is not yet committed is tested too. */
  async "a git URL"() {
    mkdirSync(source);
    const paths = (await exec(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")).split("\0");
    for (const path of paths) if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(source, path));
    await exec(source, "git", "init");
    await exec(source, "git", "add", ".");
    await exec(source, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Test");
    return `git+${pathToFileURL(source)}`;
  },
};

const APP = `import { createApi } from "whetstone/client";
const api = createApi({ url: "URL", key: "KEY" });
const { version } = await api("GET /skills/{name}", { params: { name: "example-support-email" } });
// @ts-expect-error: a version is a number
version.length;
console.log(version);
`;
const OFFLINE_APP = `import { createClient } from "NAME";
const whetstone = createClient({ url: "https://whetstone.test", key: "key", fetch: () => Promise.reject(new Error()) });
const served = await whetstone.getPrompt("email", { fallback: "Greet {{name}}.", variables: { name: "Ana" } });
// @ts-expect-error: a prompt is a text
served.prompt.toFixed;
console.log(served.prompt);
`;
const STRICT_TYPE_CHECK = [
  join(ROOT, "node_modules/typescript/bin/tsc"),
  ...["--noEmit", "--allowJs", "--checkJs", "--strict", "--module", "nodenext", "app.js"],
];

it("installs the client alone, under its own name or in place of the whole package", async () => {
  const project = makeProject({ "package.json": '{"type": "module"}' });
  onTestFinished(project.remove);
  await exec(ROOT, "npm", "pack", "./packages/client", "--pack-destination", project.folder);
  const tarball = readdirSync(project.folder).find((name) => name.endsWith(".tgz"));
  await exec(project.folder, "npm", "install", "--offline", "--no-audit", `./${tarball}`, `whetstone@file:${tarball}`);
  const installed = readdirSync(join(project.folder, "node_modules")).filter((name) => name !== ".package-lock.json");
  expect(installed).toEqual(["whetstone", "whetstone-client"]);

  for (const name of ["whetstone-client", "whetstone/client"]) {
    project.write("app.js", OFFLINE_APP.replace("NAME", name));
    expect(await exec(project.folder, "node", "app.js")).toBe("Greet Ana.\n");
    await exec(project.folder, process.execPath, ...STRICT_TYPE_CHECK);
  }
});

it.each(Object.keys(SOURCES))("works when installed from %s", async (from) => {
  console.log(`Installing from ${from} on Node ${await exec(scratch, "node", "--version")}`);
  const model = await serveModel();
  const files = {
    "package.json": '{"type": "module"}',
    "skills/mail/SKILL.md": SKILL,
    "skills/mail/evals/checklist.yaml": CHECKLIST,
  };
  const project = makeProject(files, { PATH, ...model.settings }, ["node_modules/.bin/whetstone"]);
  onTestFinished(project.remove);
  onTestFinished(model.close);
  await exec(project.folder, "npm", "install", "--no-audit", "--no-fund", await SOURCES[from]());

  const server = project.start("serve", "--example", "--port", "0");
  onTestFinished(() => void server.child.kill());
  const banner = () => /serving on (\S+)\n +Admin key +(\S+)/.exec(server.printed.out);
  await vi.waitUntil(() => banner() || server.child.exitCode !== null, 120_000);
  expect(server.printed).toMatchObject({ out: expect.stringMatching(/APPLIED .*utilize.*\/sign-in\?token=/s) });
  const [, url, key] = banner();

  project.write("app.js", APP.replace("URL", url).replace("KEY", key));
  expect(await exec(project.folder, "node", "app.js")).toBe("7\n");
  await exec(project.folder, process.execPath, ...STRICT_TYPE_CHECK);

  // Even a launcher that is killed outright takes its server with it.
  server.child.kill("SIGKILL");
  await vi.waitFor(() => expect(fetch(`${url}/health`)).rejects.toThrow(), 30_000);

  const drafts = "node_modules/whetstone/examples/support-email/drafts.yaml";
  expect((await project.json("import", drafts, "--skill", "support")).files).toMatchObject([{ added: 14 }]);
  expect(await project.run("learn", "support")).toMatchObject({
    code: 0,
    out: expect.stringMatching(/APPLIED .*utilize/),
  });

  const flags = [
    "--test-input",
    "Where is my order?",
    "--rounds",
    "10",
    "--target-score",
    "0.95",
    "--consecutive",
    "3",
  ];
  expect(await project.json("optimize", "--skill", "mail", ...flags, "--write")).toMatchObject({
    code: 0,
    verdict: "improved",
  });
  expect(project.read("skills/mail/SKILL.md")).toContain(GOOD_RULE);
  expect((await project.run("optimize", "--skill", "mail", ...flags)).code).toBe(2);
});

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CHECKLIST, EVALS, ROOT, SKILL } from "../support/cli.ts";
import { useServer } from "../support/cli-server.ts";

const fixture = useServer();
const EXAMPLE = join(ROOT, "examples/support-email/drafts.yaml");
const rejected = async (project) =>
  (await project.call("GET", "/rules")).items.filter(({ status }) => status === "rejected");

async function learn(project) {
  await project.call("PATCH", "/settings", { model_analysis: false });
  return project.json("import", EXAMPLE, "--skill", project.name, "--learn");
}

it("merges hand edits with what was learned and approved, both ways", async () => {
  const project = fixture.project();
  await project.run("push");
  await learn(project);
  const [proposal] = (await project.json("review", project.name)).items;
  expect(await project.json("review", "--approve", proposal.id)).toMatchObject({
    code: 0,
    status: "approved",
    version: 3,
  });

  const edited = SKILL.replace("Be kind.", "Be warm.");
  project.write(project.file, edited);
  expect((await project.run("status")).out).toMatch(
    /edits to push and changes to pull\n.*version 2, applied.*\n.*version 3, approved.*60 days/,
  );
  expect((await project.json("push")).items).toMatchObject([{ state: "updated", version: 4, other_way_due: true }]);
  expect(project.read(project.file)).toBe(edited);
  project.write(project.file, edited.replace("warm", "friendly"));
  await project.run("push");
  expect(await rejected(project)).toEqual([]);
  expect((await project.run("status")).out).toContain("version 3, approved");

  await project.run("pull");
  expect(project.read(project.file)).toMatch(/Be friendly\..*utilize.*60 days/s);
  expect(project.read(project.file)).toBe((await project.call("GET")).content);
  expect((await project.json("status")).items).toMatchObject([{ state: "in_sync", not_pulled: [] }]);

  project.write(project.file, project.read(project.file).replace(/^.*utilize.*\n/m, ""));
  expect((await project.run("diff")).out).toMatch(/^-- Write "use"/m);
  expect((await project.run("push")).err).toContain('counts as rejected: Write "use"');
  expect(await rejected(project)).toMatchObject([{ text: expect.stringContaining("utilize") }]);
  expect(await project.json("rollback", project.name)).toMatchObject({
    version: 7,
    content: expect.stringContaining("utilize"),
  });
});

it("keeps what the server has learned on a file's first push", async () => {
  const project = fixture.project();
  const { learned } = await learn(project);
  expect(learned).toMatchObject([{ version: 1 }]);
  expect((await project.run("push")).code).toBe(0);
  expect((await project.call("GET")).content).toMatch(/Be kind\.\n\n## Learned rules\n.*utilize/s);
  expect(await rejected(project)).toEqual([]);
});

it("reports a conflict and changes neither side", async () => {
  const project = fixture.project();
  await project.run("push");
  const [ours, theirs] = [SKILL.replace("brief", "short"), SKILL.replace("brief", "\x1b[2Jterse")];
  project.write(project.file, ours);
  await project.call("PUT", "", { content: theirs });
  for (const command of ["push", "pull"]) {
    const { code, out } = await project.run(command);
    expect([code, out]).toEqual([
      3,
      expect.stringContaining("line 8\n  file    Be short.\n  server  Be \\u001b[2Jterse."),
    ]);
  }
  expect([project.read(project.file), (await project.call("GET")).content]).toEqual([ours, theirs]);
  await project.run("pull", "--prefer", "server");
  expect(project.read(project.file)).toBe(theirs);
});

it("pushes neither an empty file nor one with a git conflict in it", async () => {
  const conflict = "<<<<<<< HEAD\nBe warm.\n=======\nBe nice.\n>>>>>>> other\n";
  const project = fixture.project({ "SKILL.md": SKILL + conflict });
  expect(await project.json("push")).toEqual({
    code: 3,
    error: expect.stringContaining(`${project.file}, line 13: a git`),
  });
  project.write(project.file, "\n");
  expect(await project.json("push")).toEqual({ code: 1, error: expect.stringContaining(`${project.file} is empty`) });
  project.write(project.file, `${SKILL}\n~~~\n${conflict}~~~\n`);
  expect((await project.json("push")).items).toMatchObject([{ state: "created" }]);
});

it("does not report success for a command that did nothing", async () => {
  const project = fixture.project();
  expect(await project.json("review", "--approve", "")).toEqual({
    code: 1,
    error: expect.stringContaining("The proposal's id is empty."),
  });
  expect(await project.json()).toEqual({ code: 1, error: "Name a command. --help lists them." });
  expect(await project.json("rollback", "--version", "1")).toEqual({
    code: 1,
    error: expect.stringContaining("unknown"),
  });
  expect((await project.run("--version")).out).toMatch(/^\d+\.\d+\.\d+\n$/);
});

it("carries the files and evals of a skill to another project", async () => {
  const text = `${SKILL}See [tone](references/tone.md) and [tests](evals/evals.json).\n`;
  const files = {
    "references/tone.md": "Calm.\n",
    "notes.md": "Private.",
    "evals/checklist.yaml": CHECKLIST,
    "evals/evals.json": EVALS,
  };
  const project = fixture.project({ "SKILL.md": text, ...files });
  expect((await project.json("push", "skills")).items[0].files.sort()).toEqual([
    "evals/checklist.yaml",
    "evals/evals.json",
    "references/tone.md",
  ]);

  const other = fixture.project();
  await other.run("pull", project.name);
  expect([other.read(project.file), other.read(`${project.home}/references/tone.md`)]).toEqual([text, "Calm.\n"]);
  expect((await other.json("status", project.name)).items).toMatchObject([{ state: "in_sync" }]);
  other.write(`${project.home}/references/tone.md`, "Lively.\n");
  await other.run("push", project.name);
  await project.run("push");
  await project.run("pull");
  expect(project.read(`${project.home}/references/tone.md`)).toBe("Lively.\n");

  project.write(project.file, SKILL);
  rmSync(join(project.folder, project.home, "references"), { recursive: true });
  await project.run("push");
  expect((await project.call("GET", "/files")).items).toEqual([]);
});

it("neither reads nor writes outside the skill's folder", async () => {
  const project = fixture.project({
    "SKILL.md": `${SKILL}Read [a](../../../secret.md), [b](link.md) and [c](references/secret.md).\n`,
  });
  const home = join(project.folder, project.home);
  const elsewhere = join(project.outside, "elsewhere");
  mkdirSync(elsewhere);
  for (const folder of [project.outside, elsewhere]) writeFileSync(join(folder, "secret.md"), "secret");
  symlinkSync(join(project.outside, "secret.md"), join(home, "link.md"));
  symlinkSync(elsewhere, join(home, "references"));
  symlinkSync(join(elsewhere, "new.md"), join(home, "dangling.md"));
  expect((await project.run("push")).err).toContain("link.md is outside the skill's folder");
  expect((await project.call("GET", "/files")).items).toEqual([]);

  for (const path of ["link.md", "references/new.md", "dangling.md", "fine.md"])
    await project.call("PUT", `/files/${path}`, { content: "pulled" });
  await project.run("pull", "--prefer", "server");
  expect([readdirSync(elsewhere), readFileSync(join(home, "link.md"), "utf8")]).toEqual([["secret.md"], "secret"]);
  expect(existsSync(join(home, "fine.md"))).toBe(true);
});

it("imports a file once, and nothing of one with a bad row", async () => {
  const project = fixture.project();
  const sheet = (word) =>
    `id;draft;final\n${Array.from({ length: 1200 }, (_, n) => `${n};${word} ${n};Final ${n}\n`).join("")}`;
  const importing = async (text) => {
    project.write("past.csv", text);
    return project.json("import", "past.csv", "--skill", project.name);
  };
  expect(await importing(`${sheet("May")}x;;Final`)).toEqual({
    code: 1,
    error: expect.stringContaining("past.csv: Line 1202: the draft is empty"),
  });
  expect((await importing(sheet("May"))).files).toMatchObject([{ added: 1200 }]);
  expect((await importing(sheet("May"))).files).toMatchObject([{ added: 0, already_there: 1200 }]);
  for (const added of [1, 0])
    expect((await importing("id,draft,final\n1,June,Final")).files).toMatchObject([{ added }]);
  expect(await fixture.server.call("GET", "/v1/drafts/1")).toMatchObject({ ai_draft: "May 1", human_final: "Final 1" });
  const unicodeText = Buffer.from("\uFEFFdraft\tfinal\tdate\r\ncafé\t카페\t12-Oct-25\r\n", "utf16le");
  expect((await importing(unicodeText)).files).toMatchObject([{ added: 1 }]);
  expect((await importing("draft,final\ncafé,카페")).files).toMatchObject([{ already_there: 1 }]);
  expect((await importing(Buffer.from("draft,final\na,b\ncafé,c", "latin1"))).error).toContain(
    "past.csv, line 3: this is not UTF-8",
  );
});

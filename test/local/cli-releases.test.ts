import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { useServer } from "../support/cli-server.ts";

const fixture = useServer();
const folders = (project) => readdirSync(join(project.folder, "skills"));

it("shows a label that is behind, and promotes it", async () => {
  const project = fixture.project();
  await project.run("push");
  await project.call("PUT", "/labels/production", { version: 1 });
  await project.call("PUT", "", { content: "Be brief.\n" });
  expect((await project.run("status")).out).toContain(`run whetstone promote production ${project.name}`);
  expect((await project.run("promote", "production")).out).toMatch(/-Be kind.*from version 1 to version 2/s);
  await project.call("DELETE");
});

it("renames the server's skill and the folder after a confirmation, and follows someone else's rename", async () => {
  const project = fixture.project({ "SKILL.md": "---\r\nname: 'mail2'\r\n---\r\nname: mail2\r\n" });
  await project.run("push");
  expect((await project.run("rename", project.name, "second")).code).toBe(3);
  await project.run("rename", project.name, "second", "--yes");
  expect(project.read("skills/second/SKILL.md")).toBe("---\r\nname: 'second'\r\n---\r\nname: mail2\r\n");

  await fixture.server.call("POST", "/v1/skills/second/rename", { name: "third" });
  expect(await project.run("push")).toMatchObject({ code: 3, err: expect.stringContaining('renamed to "third"') });
  await project.run("pull", "--all");
  expect(folders(project)).toEqual(["third"]);
  expect((await project.run("delete", "third", "--yes")).code).toBe(0);
  expect((await fixture.server.call("GET", "/v1/skills")).items).toEqual([]);
  expect(existsSync(join(project.folder, "skills/third/SKILL.md"))).toBe(true);
});

it("does not pull back a folder that was renamed by hand", async () => {
  const project = fixture.project();
  await project.run("push");
  renameSync(join(project.folder, project.home), join(project.folder, "skills/moved"));
  expect((await project.run("push")).err).toContain(`whetstone rename ${project.name} moved`);
  await project.run("pull", "--all");
  expect(folders(project)).toEqual(["moved"]);
});

it("undoes a rule by its words, and warns a script that it ends a trial", async () => {
  const project = fixture.project();
  const rules = "- Be brief. (auto: 2027-01-04)\n- Be warm. (auto: 2027-01-04)\n";
  for (const content of ["Write.\n", `Write.\n${rules}`]) await project.call("PUT", "", { content });
  await project.call("POST", "/trials", { control: 1, candidate: 2 });
  expect(await project.run("rules", "--undo", "be")).toMatchObject({
    code: 1,
    err: expect.stringContaining("2 rules"),
  });
  expect(await project.run("rules", "--undo", "brief")).toMatchObject({
    code: 0,
    err: expect.stringContaining("ends the trial of v2 against v1"),
  });
  expect((await project.call("GET")).content).toBe("Write.\n- Be warm. (auto: 2027-01-04)\n");
});

it("does not ask for a pull after approving a personal rule, which is not in the file", async () => {
  const project = fixture.project();
  await project.run("push");
  const drafts = Array.from({ length: 16 }, (_, n) => ({
    skill: project.name,
    author: n % 2 ? "ana" : "bo",
    ai_draft: `Order ${n} waits for you at the office today.`,
    human_final: `Order ${n} waits for you at the ${n % 2 ? "depot" : "office"} today.`,
  }));
  await fixture.server.call("POST", "/v1/drafts/batch", drafts);
  await fixture.server.finish(await project.call("POST", "/learn"));
  const [{ id }] = (await fixture.server.call("GET", `/v1/proposals?skill=${project.name}&status=pending`)).items;
  expect((await project.run("review", "--approve", id)).out).toBe(
    `Approved as version 1 of ana's personal rules in ${project.name}.\n`,
  );
});

import { expect, it, onTestFinished } from "vitest";
import { SkillFolder } from "../../../src/cli/files/skill-folder.ts";
import { makeProject, SKILL } from "../../support/cli.ts";

it("does not overwrite a file that changed during a command, and exits with 3", () => {
  const project = makeProject({ "SKILL.md": SKILL });
  onTestFinished(project.remove);
  const skill = new SkillFolder(`${project.folder}/SKILL.md`);
  expect(() => skill.replaceMainFile("What was read earlier.", "New.")).toThrow(expect.objectContaining({ exit: 3 }));
  expect(project.read("SKILL.md")).toBe(SKILL);
});

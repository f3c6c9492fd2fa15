import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { createProgram } from "../../../src/cli/agents/programs.ts";
import { changesBetween, violationsOf, Workspace } from "../../../src/cli/agents/workspace.ts";
import { readChecklist } from "../../../src/evals/checklist.ts";

const toFiles = (texts) =>
  Object.entries(texts).map(([path, text]) => ({ path, bytes: Buffer.from(text), mode: 0o644 }));

it("checks the files that a run left, and never follows a link", () => {
  const workspace = new Workspace("skill");
  onTestFinished(() => workspace.remove());
  workspace.add(toFiles({ "in.csv": "a", "same.txt": "b", "old.txt": "c" }));
  const before = workspace.snapshot();
  workspace.add(
    toFiles({
      "in.csv": "b",
      "same.txt": "b",
      "out/a.json": "{}",
      "out/b.json": "{",
      "out/c.bin": "\0",
      "skill/x": "",
    }),
  );
  rmSync(join(workspace.root, "old.txt"));
  symlinkSync(import.meta.filename, join(workspace.root, "link.txt"));
  const after = workspace.snapshot();
  const changes = changesBetween(before, after);
  expect(workspace.readChangedFiles(changes).map(({ path, change, text }) => [change, path, text])).toEqual([
    ["modified", "in.csv", "b"],
    ["added", "link.txt", null],
    ["deleted", "old.txt", null],
    ["added", "out/a.json", "{}"],
    ["added", "out/b.json", "{"],
    ["added", "out/c.bin", null],
  ]);

  const outcome = {
    answer: "Done",
    toolCalls: ["Bash: rm -rf x"],
    paths: [...after.keys()],
    changes,
    readText: (path) => workspace.readText(path),
  };
  const violations = (item) =>
    violationsOf(readChecklist({ items: [{ id: "a", ...item }] }).items[0], outcome).join(" ");
  const passing = [
    { file: "out/" },
    { file: "./out/c.bin" },
    { file: "same.txt", changed: false },
    { file: "old.txt", exists: false },
  ];
  expect(passing.map(violations)).toEqual(["", "", "", ""]);
  expect(violations({ file: "out/*.json", json: true })).toMatch(/^out\/b\.json: Is not valid JSON/);
  expect(violations({ file: "*.txt", changed: false })).toContain("old.txt was deleted.");
  expect(violations({ file: "same.txt", changed: true })).toBe("same.txt was not changed.");
  expect(violations({ file: "*.pdf" })).toBe("There is no file *.pdf.");
  expect(violations({ avoids_tool: "rm -rf", calls_tool: "git" })).toMatch(/No tool call matches \/git\/.*rm -rf x/);
  expect(() => violations({ file: "../x" })).toThrow("inside the workspace");
});

it.each([
  ["claude", '{"type":"result","subtype":"success","is_error":true,"result":"Not logged in"}', "Not logged in"],
  [
    "codex",
    '{"type":"item.completed","item":{"type":"agent_message","text":"Hm"}}\n{"type":"turn.failed","error":{"message":"401"}}',
    "401",
  ],
])("reads a failed run of %s as no answer, and never bypasses its sandbox", (name, stdout, error) => {
  const program = createProgram(name);
  expect(program.parseOutput(`A notice\n${stdout}\n`)).toMatchObject({ answer: null, error });
  expect(["execute", "judge"].flatMap((role) => program.command(role, 1)).join(" ")).not.toMatch(/danger|bypass|yolo/i);
});

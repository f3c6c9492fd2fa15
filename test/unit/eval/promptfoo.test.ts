import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { casesFile } from "../../../src/cli/files/evals.ts";
import { readCases } from "../../../src/evals/cases.ts";
import { checksFor, isJudged } from "../../../src/evals/checklist.ts";
import { checkMechanically } from "../../../src/evals/mechanical.ts";
import { makeProject } from "../../support/cli.ts";

/** Reads the first of the files. */
function read(files) {
  const project = makeProject(files);
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => [project.remove(), stderr.mockRestore()]);
  const cases = casesFile.read(join(project.folder, Object.keys(files)[0]));
  return { cases, warnings: stderr.mock.calls.join("\n"), folder: project.folder };
}

it.each([
  ["equals", "Paris", " Paris\n", "Paris."],
  ["not-equals", "a.c", "abc", "a.c"],
  ["contains", "Paris", "In Paris", "in paris"],
  ["icontains", "{{city}}", "in LYON", "in Nice"],
  ["not-icontains", "sorry", "Yes", "Sorry"],
  ["contains-any", ["a+b", "c"], "a+b", "aab"],
  ["not-contains-any", ["x", "y"], "z", "y"],
  ["icontains-all", "one, two", "TWO and ONE", "one"],
  ["regex", "^\\d+$", "42", "4a"],
  ["starts-with", "Dear", "Dear Al", "My Dear"],
  ["is-json", undefined, '{"a": 1}', "{a}"],
  ["word-count", { max: 2 }, "one two", "one two three"],
])("maps %s", (type, value, passing, failing) => {
  const tests = [{ vars: { city: "Lyon" }, assert: [{ type, value }] }];
  const [check] = checksFor(null, read({ "tests.json": JSON.stringify(tests) }).cases[0]);
  expect([passing, failing].map((output) => checkMechanically(check, output).result)).toEqual(["PASS", "FAIL"]);
});

it("reads a configuration with its defaults, references and tables, and names the code that it does not run", () => {
  const { cases, warnings, folder } = read({
    "promptfooconfig.yaml": `
prompts: ["Answer: {{ question }}"]
defaultTest: { assert: [{ type: javascript, value: "file://check.js" }] }
tests:
  - description: capital
    vars: { question: [France?, Peru?] }
    assert: [{ type: llm-rubric, value: Names a city, weight: 2 }, { type: contains, value: x, transform: output.trim() }]
  - description: only code
    vars: { question: "file://question.txt" }
  - file://more.csv
  - file://generate.js`,
    "question.txt": "Why?",
    "more.csv": "question,__expected1,__expected2\nTwo and two?,4,similar(0.8): four\nTime?,note: noon,\n",
    "generate.js": 'require("fs").writeFileSync(__dirname + "/ran", "")',
  });
  expect(cases.map(({ input }) => input)).toEqual([
    "Answer: France?",
    "Answer: Peru?",
    "Answer: Two and two?",
    "Answer: Time?",
  ]);
  expect(cases[0]).toMatchObject({ id: "capital 1", checks: [{ question: "Names a city", weight: 2 }] });
  expect(checksFor(null, cases[0]).every(isJudged)).toBe(true);
  expect(cases.slice(2).map(({ checks }) => checks)).toMatchObject([[{ equals: "4" }], [{ equals: "note: noon" }]]);
  expect(warnings).toMatch(/generate\.js.*javascript \(5\).*contains after a transform.*similar.*1 test .*only code/s);
  expect(existsSync(join(folder, "ran"))).toBe(false);
  expect(readCases(JSON.parse(JSON.stringify(cases)))).toEqual(cases);
});

it.each([".env", "../secret.txt"])("does not read %s for a test", (path) => {
  const files = { "tests.yaml": `- vars: { question: "file://${path}" }`, [path]: "KEY=1" };
  expect(() => read(files)).toThrow("hidden or outside the project");
});

import { expect, it } from "vitest";
import { casesFile } from "../../../src/cli/files/evals.ts";
import { readCases } from "../../../src/evals/cases.ts";

const FILE = {
  skill_name: "Sheets",
  owner: { team: "data" },
  evals: [
    {
      id: 1,
      name: "sum",
      prompt: "Sum it",
      expected_output: "A sum",
      files: [],
      assertions: [{ text: "Says 12", by: "Kim" }],
    },
    { id: 2, prompt: "Sort it", expected_output: "A sorted list", metadata: { slow: true } },
    { id: "007", prompt: "Plot it", priority: 3 },
  ],
};
const [sum, sort, plot] = readCases(FILE);
const rewritten = (cases) => JSON.parse(casesFile.serialise(cases, "sheets", JSON.stringify(FILE)));

it("changes only what changed on the server", () => {
  const cases = [
    { ...sum, input: "Add it up", expectations: ["Says 12", "Is short"] },
    { ...sort, expectations: ["The output fits this: A list"] },
    plot,
    { id: "4", input: "Print it", variables: { size: "A4" } },
  ];
  const [first, second, third] = FILE.evals;
  expect(rewritten(cases)).toEqual({
    ...FILE,
    evals: [
      { ...first, prompt: "Add it up", assertions: [...first.assertions, "Is short"] },
      { ...second, expected_output: "A list" },
      third,
      { id: 4, prompt: "Print it", variables: { size: "A4" } },
    ],
  });
  expect(readCases(rewritten(cases))).toEqual(cases);
});

it("drops a removed case, and keeps a field that the server never had", () => {
  expect(rewritten([{ id: "007", input: "Plot it" }]).evals).toEqual([FILE.evals[2]]);
});

it("writes a new file in skill-creator's form", () => {
  expect(JSON.parse(casesFile.serialise([sort], "sheets"))).toEqual({
    skill_name: "sheets",
    evals: [{ id: 2, prompt: "Sort it", expected_output: "A sorted list" }],
  });
});

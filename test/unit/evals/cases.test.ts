import { describe, expect, it } from "vitest";
import { casesInputSchema, readCases } from "../../../src/evals/cases.ts";

const inputs = (...args) => readCases(...args).map(({ input }) => input);

describe("every format", () => {
  const clean = readCases([
    { input: 'Late, again;\n"why"?', variables: { name: "Kim" } },
    { input: "환불해 주세요", variables: { name: "이수" } },
  ]);
  const rows = (d) => `"Late, again;\n""why""?"${d}Kim\n환불해 주세요${d}이수\n`;

  it.each([
    ["JSON", JSON.stringify(clean, null, 2)],
    ["JSON under a key", JSON.stringify({ cases: clean })],
    ["JSON Lines", `\uFEFF${clean.map((one) => JSON.stringify(one)).join("\r\n\r\n")}\r\n`],
    ["flat records", clean.map(({ input, variables }) => ({ prompt: input, ...variables }))],
    ["CSV", `input,name\n${rows(",")}`],
    ["TSV", `prompt\tname\n${rows("\t")}`],
    ["Excel's CSV", `\uFEFFMy cases;\n;\n Input ;name;\n;\n${rows(";")};;\n`.replaceAll("\n", "\r\n")],
  ])("gives the same cases and ids: %s", (_, source) => {
    expect(casesInputSchema.parse(source)).toEqual(clean);
  });

  it("gives a case the same id at any position", () => {
    expect(readCases(["a", "b"])).toEqual(readCases(["b", "a"]).reverse());
  });

  it("counts a repeated input once, with all its expectations", () => {
    const source = [{ input: "a", expectations: ["x"] }, "b", { input: "a ", expectations: ["x", "y"] }];
    expect(readCases(source).map((one) => one.expectations)).toEqual([["x", "y"], undefined]);
  });
});

describe("text", () => {
  it("is one input unless horizontal rules divide it", () => {
    expect(inputs("[urgent] Hello,\n\nit broke.\n")).toEqual(["[urgent] Hello,\n\nit broke."]);
    expect(inputs("one\r\ntwo\r\n---\r\nthree\r\n---\r\n")).toEqual(["one\ntwo", "three"]);
  });

  it("is not mistaken for CSV because it mentions input", () => {
    for (const text of ["Please check the form, input, and output.\nThanks", "Fix this.\nInput\n1 2 3"]) {
      expect(inputs(text)).toEqual([text]);
    }
  });

  it("is one input per line on request", () => {
    expect(inputs("one\n\ntwo\n", "lines")).toEqual(["one", "two"]);
  });
});

describe("CSV", () => {
  it("keeps commas and inch marks in a single column", () => {
    expect(inputs('input\nHello, you\nA 5" nail\n"Two\nlines"', "csv")).toEqual([
      "Hello, you",
      'A 5" nail',
      "Two\nlines",
    ]);
  });

  it("reads ids, and one expectation per line", () => {
    expect(readCases('ID,Input,Expectations\n7,Hi,"Greets\nIs short"\n8,Bye,')).toEqual([
      { id: "7", input: "Hi", expectations: ["Greets", "Is short"] },
      { id: "8", input: "Bye" },
    ]);
  });
});

it("recognises a field however it is spaced and capitalised", () => {
  const clean = readCases([{ input: "Hi", expected_output: "A greeting" }]);
  expect(readCases("Input,Expected Output\nHi,A greeting", "csv")).toEqual(clean);
  expect(readCases([{ Input: "Hi", expectedOutput: "A greeting" }])).toEqual(clean);
  expect(readCases([{ input: "Hi", Prompt: "p", ID: 7 }])).toMatchObject([{ variables: { Prompt: "p", ID: "7" } }]);
});

it("reads skill-creator's evals.json", () => {
  const evals = [
    { id: 1, prompt: "Sum it", expected_output: "A sum", files: ["evals/files/a.csv"], expectations: ["Says 12"] },
    { id: 2, prompt: "Plot it", files: [], assertions: ["Has axes", { text: "Has a title" }] },
    { id: 3, prompt: "Sort it", expected_output: "A sorted list" },
  ];
  expect(readCases(JSON.stringify({ skill_name: "sheets", evals }))).toEqual([
    { id: "1", input: "Sum it", expectations: ["Says 12"], files: ["evals/files/a.csv"] },
    { id: "2", input: "Plot it", expectations: ["Has axes", "Has a title"] },
    { id: "3", input: "Sort it", expectations: ["The output fits this: A sorted list"] },
  ]);
});

it.each([
  [[], undefined, "no cases"],
  [["a", " "], undefined, "Case 2, input: must not be empty"],
  [[{ text: "a" }], undefined, 'Case 1 has no "input"'],
  [[{ input: "a", expectatons: ["x"] }], undefined, "Case 1, expectatons: unknown key"],
  ["id,input\n1,a\n1,b", "csv", 'Line 2 and Line 3 have the same id, "1"'],
  ['{"input": "a"}\n{"input": }', undefined, "Line 2 is not valid JSON"],
  ['[{"input": "a"},]', undefined, "not valid JSON"],
  ['// exported\n[{"input": "a"}]', undefined, "not valid JSON"],
  ["text,name\na,b", "csv", 'a column named "input"'],
  ["Title\ninput,name\nHello, you,Kim", "csv", "Line 3 has a value in column 3"],
  ["input,name\n,Kim", "csv", 'Line 2 has no "input"'],
  ['input,name\n"Hello,Kim\nBye,Lee', "csv", "not valid CSV"],
  ["input,name,name\na,b,c", "csv", 'Two columns are named "name"'],
  ["input\ncaf\uFFFD", "csv", "Save the file as UTF-8"],
  [Array.from({ length: 1001 }, (_, n) => `${n}`), undefined, "more than 1000 cases"],
  [Array.from({ length: 20 }, (_, n) => n + "가".repeat(30_000)), undefined, "more than 1 MB"],
])("rejects invalid cases %#", (source, format, message) => {
  expect(() => readCases(source, format)).toThrow(message);
});

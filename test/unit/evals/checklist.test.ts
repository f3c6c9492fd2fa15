import { describe, expect, it } from "vitest";
import { checklistInputSchema, checksFor, readChecklist, scoreOf } from "../../../src/evals/checklist.ts";

const YAML = `name: replies
version: 1.0
description: What a good reply does.
items:
  - id: 어조
    question: Is it warm?
    weight: 3
  - id: 2
    words: { max: 80 }
  - id: no-refund
    lacks: refund
    guard: true
scoring:
  method: weighted_average
`;
const judged = (count) => Array.from({ length: count }, (_, n) => ({ id: `q${n}`, question: "Is it good?" }));

describe("reading a checklist", () => {
  it("fills in weights and guards", () => {
    expect(readChecklist(YAML).items).toEqual([
      { id: "어조", question: "Is it warm?", weight: 3, guard: false },
      { id: "2", words: { max: 80 }, weight: 1, guard: false },
      { id: "no-refund", lacks: ["refund"], weight: 1, guard: true },
    ]);
  });

  it("reads the same from a Windows file, from JSON text and from its own result", () => {
    const clean = readChecklist(YAML);
    for (const source of [`\uFEFF${YAML.replaceAll("\n", "\r\n")}`, JSON.stringify(clean, null, "\t"), clean]) {
      expect(checklistInputSchema.parse(source)).toEqual(clean);
    }
  });

  it("counts only judged items towards the limit of six", () => {
    expect(readChecklist({ items: [...judged(6), { id: "json", json: true }] }).items).toHaveLength(7);
    expect(() => readChecklist({ items: judged(7) })).toThrow("7 items are judged by a model, and at most 6");
  });

  it.each([
    [{ question: "Ok?", wieght: 2 }, 'Item 2 ("b"): unknown key "wieght"'],
    [{ question: "Ok?", guard: "no" }, 'Item 2 ("b"), guard'],
    [{ question: "Ok?", weight: -1 }, 'Item 2 ("b"), weight'],
    [{}, "needs a question"],
    [{ id: "q0", question: "Ok?" }, 'two items have the id "q0"'],
    [{ words: { maximum: 3 } }, 'unknown key "maximum"'],
    [{ words: { min: 5, max: 3 } }, "min is above max"],
    [{ contains: "" }, "contains"],
    [{ regex: "(a)\\1" }, "no lookarounds or backreferences"],
    [{ regex: "a(?=b)" }, "no lookarounds or backreferences"],
    [{ regex: "/hello/i" }, "without slashes"],
    [{ regex: "[ab]{1,1000}[cd]{1,1000}" }, "too much repetition"],
    [{ regex: "a", case_sensitive: false }, "go with contains or lacks"],
  ])("refuses the item %j", (item, message) => {
    expect(() => readChecklist({ items: [...judged(1), { id: "b", ...item }] })).toThrow(message);
  });

  it.each([
    ["", "expected the keys"],
    ["items: []", "at least one item"],
    ["items:\n  - id: a\n    question: Is it: good?", "line 3"],
    ["items: [{id: a, question: b, weight: 1, weight: 2}]", "unique"],
    ["items: [{id: a, question: b, weight: 0}]", "every weight is 0"],
    [`${YAML}guards: [a]`, 'unknown key "guards"'],
    [YAML.replace("weighted_average", "minimum"), "scoring, method"],
    [`${YAML}${"#".repeat(64_000)}`, "longer than 64000"],
  ])("rejects invalid file %#", (text, message) => {
    expect(checklistInputSchema.safeParse(text).error.issues[0].message).toContain(message);
  });
});

describe("scoring", () => {
  const checks = checksFor(readChecklist(YAML), { id: "c1", input: "Hi", expectations: ["Greets back"] });
  const results = (...verdicts) => verdicts.map((result, n) => ({ id: checks[n].id, result, reason: "" }));

  it("gives every check a question, and adds the case's expectations", () => {
    expect(checks.map(({ id, question }) => [id, question])).toEqual([
      ["어조", "Is it warm?"],
      ["2", "Does it have at most 80 words?"],
      ["no-refund", 'Does it avoid "refund"?'],
      ["c1#1", "Greets back"],
    ]);
  });

  it("averages by weight, without the guards", () => {
    expect(scoreOf(checks, results("PASS", "FAIL", "FAIL", "PASS"))).toBe(0.8);
    expect(scoreOf(checks, results("PASS", "FAIL", "PASS", "PASS"))).toBe(0.8);
  });

  it("has no score when a result is missing or only guards are checked", () => {
    expect(scoreOf(checks, results("PASS", "PASS", "PASS"))).toBeNull();
    expect(scoreOf([checks[2]], results("PASS", "PASS", "PASS"))).toBeNull();
  });
});

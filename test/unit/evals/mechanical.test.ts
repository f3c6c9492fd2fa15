import { expect, it } from "vitest";
import { readChecklist } from "../../../src/evals/checklist.ts";
import { checkMechanically } from "../../../src/evals/mechanical.ts";

const check = (item, output) => checkMechanically(readChecklist({ items: [{ id: "a", ...item }] }).items[0], output);

it.each([
  [{ words: { min: 2, max: 3 } }, "one two three\n", "one two three four"],
  [{ words: { min: 3 } }, "我们今天去北京", "北京"],
  [{ characters: { max: 2 } }, `${"한".normalize("NFD")}😀\n`, "abc"],
  [{ characters: { max: 0 } }, " ", "a"],
  [{ contains: ["Thanks", 404] }, "THANKS for the 404", "Thanks"],
  [{ contains: "Kim", case_sensitive: true }, "Kim", "kim"],
  [{ contains: "감사" }, "감사합니다".normalize("NFD"), "고맙습니다"],
  [{ lacks: "don't" }, "Do not", "Don’t"],
  [{ lacks: "a.b" }, "axb", "a.b"],
  [{ lacks: "ai", whole_words: true }, "said naïai", "He said AI."],
  [{ lacks: "AI", whole_words: true }, "这是MAIL", "这是AI模型"],
  [{ lacks: "AI", whole_words: true }, "email로 보냈습니다", "AI는 좋습니다"],
  [{ contains: "AI", whole_words: true }, "생성형AI", "생성형AIR"],
  [{ lacks: "사과", whole_words: true }, "수사과에 문의하세요", "먼저 사과를 드립니다"],
  [{ regex: "(?i)^dear .*bye$" }, "Dear Kim, bye\n", "Oh dear Kim, bye"],
  [{ regex: "(?m)^Kim$" }, "Hi\r\nKim\r\nBye", "Hi Kim"],
  [{ not_regex: "\\d{3}-\\d{4}" }, "Call me", "Call 555-0100"],
  [{ json: true }, ' {"a": [1]} ', '```json\n{"a": 1}\n```'],
  [{ json: "allow_fence" }, '```json\n{"a": 1}\n```', "```json\n{a: 1}\n```"],
  [{ contains: "a", lacks: "b" }, "a", "ab"],
])("%j passes %j and fails %j", (item, good, bad) => {
  expect([check(item, good).result, check(item, bad).result]).toEqual(["PASS", "FAIL"]);
});

it("says what is wrong, for the editor", () => {
  expect(check({ words: { max: 2 }, lacks: ["sorry", "alas"] }, "So very sorry").reason).toBe(
    'Has 3 words, and needs at most 2. Contains "sorry".',
  );
});

it("finishes a pattern on which a backtracking engine never would", () => {
  expect(check({ regex: "^(a+)+$" }, `${"a".repeat(250_000)}!`).result).toBe("FAIL");
});

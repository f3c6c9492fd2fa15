import { expect, it } from "vitest";
import { checkMechanically } from "../../../src/evals/mechanical.ts";
import { criterionReplySchema, nameCriteria, parseCriteria } from "../../../src/features/tasks/criteria.ts";
import { criterionVerdicts } from "../../../src/features/tasks/report.ts";

const SOURCE =
  'Say "Best wishes", in JSON, never AI, and match ^Dear or (?<=x)y. Use 100 to 1,000 words, or 200자. Refund $150 (auto: 2027-01-03).';
const read = (check, value, source = SOURCE) =>
  parseCriteria([criterionReplySchema.parse({ question: "Good?", check, value })], source)[0];
const PLAIN = { id: "c1", question: "Good?", weight: 1, guard: false };

it.each([
  ["max_words", "100", { words: { max: 100 } }],
  ["max_words", "999", { words: { max: 999 } }],
  ["MIN_WORDS", " 1,000 words", { words: { min: 1000 } }],
  ["max_characters", "200자", { characters: { max: 200 } }],
  ["contains", '"best wishes"', { contains: ["best wishes"], whole_words: true }],
  ["regex", "^Dear", { regex: "^Dear" }],
  ["valid_json", "", { json: true }],
])("checks %s %s mechanically", (check, value, demand) => {
  expect(read(check, value)).toEqual({ ...PLAIN, ...demand });
});

it.each([
  ["max_words", "short"],
  ["max_words", "50-100"],
  ["max_words", "3 sentences"],
  ["max_words", "0"],
  ["max_words", "150"],
  ["max_words", "20"],
  ["min_words", "1"],
  ["max_words", "9".repeat(30)],
  ["max_characters", "1천자"],
  ["contains", ""],
  ["contains", "a friendly greeting"],
  ["regex", "(?<=x)y"],
  ["sentiment", "positive"],
])("leaves %s %s to the judge", (check, value) => {
  expect(read(check, value)).toEqual(PLAIN);
});

it.each([
  ["AI", SOURCE, "She said so.", false],
  ["AI", SOURCE, "An AI did.", true],
  ["AI", "AI라는 말은 쓰지 마세요", "AI는 좋습니다.", true],
  ["AI", "AI라는 말은 쓰지 마세요", "email로 보냈습니다.", false],
  ["C++", "C++ 이야기를 써 줘", "C++는 빠릅니다.", true],
  ["죄송", "Write a delay notice in Korean for our customers, and never say 죄송 in it", "죄송합니다.", true],
  ["AI", "Write a long and friendly notice for the customers of 한빛, and never say AI", "AI가 답합니다.", true],
])("looks for %s, as %s asks, in %s", (phrase, source, output, isThere) => {
  const passes = (check) => checkMechanically(read(check, phrase, source), output).result === "PASS";
  expect([passes("contains"), passes("lacks")]).toEqual([isThere, !isThere]);
});

it("checks a length mechanically if only the question states it, and reports what was checked", () => {
  const reply = { question: "Does it fit 280 characters?", check: "max_characters", value: "280" };
  expect(criterionVerdicts(parseCriteria([reply], "Write a tweet."), "Hello", [])).toMatchObject([
    { checked_by: "code", result: "PASS", reason: "Does it have at most 280 characters? Yes." },
  ]);
});

it.each([7, 9, 25])("fits %d judged criteria into six and drops none", (count) => {
  const questions = Array.from({ length: count }, (_, n) => `Is point ${n} made?`);
  const criteria = parseCriteria(
    [...questions, questions[0]].map((question) => ({ question, check: "judge", value: "" })),
    "",
  );
  expect(criteria).toHaveLength(6);
  expect(criteria.flatMap(({ question }) => question.split(" AND "))).toEqual(questions);
  expect(criteria.reduce((sum, { weight }) => sum + weight, 0)).toBe(count);
});

it("names each criterion after its question, in any script, and never repeats a name", () => {
  const questions = ["Is it polite?", "Is the result polite?", "정중한가요?", "Is it?", `A${"𠮷".repeat(30)}`];
  const named = nameCriteria(questions.map((question) => ({ ...PLAIN, question })));
  expect(named.map(({ id }) => id)).toEqual(["polite", "polite-2", "정중한가요", "c1", `a${"𠮷".repeat(19)}`]);
});

import { expect, it } from "vitest";
import { findRecurringLearnings, isSameAdvice } from "../../../src/features/arena/champion/learnings.ts";

it.each([
  ["Give a concrete deadline for the next step.", "Always state concrete deadlines for next steps.", true],
  ["환불 날짜를 구체적으로 밝힌다.", "환불 날짜는 구체적으로 밝히세요.", true],
  ["写明具体的退款日期。", "请写明具体退款日期", true],
  ["Nenne eine konkrete Frist.", "Nenne immer eine konkrete Frist!", true],
  ["Give a concrete deadline.", "Give the customer's name.", false],
  ["Mention the refund policy.", "Do not mention the refund policy.", false],
  ["Use it.", "Do so.", false],
])("%s / %s: %s", (one, other, isSame) => {
  expect(isSameAdvice(one, other)).toBe(isSame);
});

const ADVICE = "Give a concrete deadline.";
const from = (...jobs) => jobs.map((job_id) => ({ job_id, text: "Why.", lesson: ADVICE }));
const recurrence = (recent, known = {}) =>
  findRecurringLearnings(recent[0], recent, { proposed: [], lines: [], ...known });

it("proposes advice only if it is new and comes from three different jobs", () => {
  expect(recurrence(from("1", "2", "3"))).toHaveLength(3);
  expect(recurrence(from("1", "2", "2"))).toBeNull();
  expect(recurrence(from("1", "2", "3"), { proposed: ["Always give concrete deadlines."] })).toBeNull();
  expect(recurrence(from("1", "2", "3"), { lines: [`- ${ADVICE}`] })).toBeNull();
});

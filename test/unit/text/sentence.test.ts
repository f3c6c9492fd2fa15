import { expect, it } from "vitest";
import { sentenceOfEdit } from "../../../src/lib/diff/sentence.ts";
import { measureEdit, toSegments } from "../../../src/lib/diff/word-diff.ts";

const DRAFT = `Dear Carlos,

I apologize for any frustration. I just saw your mail today. Since refunds are available within 30 days, you are eligible. We just need your Order Number.

Let me know if there's anything else I can help with!

Kind regards,
Maya`;
const FINAL = `Hi Carlos,

I just saw your note today. Refunds are available within 14 days, so you are not. We need your order number.

Reply "credit" and I'll apply it.

Best,
Maya`;
const MARKS = { keep: (text) => text, remove: (text) => `[${text}]`, add: (text) => `{${text}}` };

it.each([
  ["Dear", "Hi", "[Dear]{Hi} Carlos,"],
  ["Kind regards", "Best", "[Kind regards,]{Best,}"],
  ["I apologize for any frustration.", "", "[I apologize for any frustration.]"],
  ["anything else", "", "[Let me know if there's anything else I can help with!]"],
  ["", 'Reply "credit"', '{Reply "credit" and I\'ll apply it.}'],
  ["30", "14", "[Since refunds]{Refunds} are available within [30]{14} days, {so }you are [eligible.]{not.}"],
  ["just", "", "We [just ]need your [Order Number.]{order number.}"],
  ["Order Number", "order number", "We [just ]need your [Order Number.]{order number.}"],
  ["Maya", "", undefined],
  ["Dear", "Hello", undefined],
])("shows only the sentence in which %j became %j, however much else was rewritten", (before, after, expected) => {
  const sentence = sentenceOfEdit(toSegments(DRAFT, FINAL, measureEdit(DRAFT, FINAL).runs), { before, after });
  expect(sentence?.map(({ op, text }) => MARKS[op](text)).join("")).toBe(expected);
});

import { expect, test } from "vitest";
import { containsQuote } from "../../../src/lib/text/prompt.ts";

const TEXT = "We’re sorry.\n\nThe “blue”  one costs 30 dollars.";

test.each(["We're sorry. The", '"blue" one', '"costs 30 dollars"', " one\ncosts ", "The 'blue.'", "one costs."])(
  "finds %j",
  (quote) => {
    expect(containsQuote(TEXT, quote)).toBe(true);
  },
);

test.each([
  "",
  "  ",
  '""',
  '"',
  "we're sorry",
  "costs 14 dollars",
  "sorry … one",
  "costs 14.",
  "costs 3.0",
  "costs 3.",
  "one cost.",
])("does not find %j", (quote) => {
  expect(containsQuote(TEXT, quote)).toBe(false);
});

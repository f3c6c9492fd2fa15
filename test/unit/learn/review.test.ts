import { describe, expect, it } from "vitest";
import { compilePattern } from "../../../src/evals/mechanical.ts";
import { mechanicalCheckFor } from "../../../src/features/learn/pattern.ts";
import { reviewMinedRule } from "../../../src/features/learn/review/verdict.ts";

const SHORT = "Your order ships on Monday.";
const LONG = `${SHORT} We have packed it with care, and the carrier will send you a link to follow it.`;
const finals = (count, draft, final = draft) => Array.from({ length: count }, (_, n) => ({ id: `${n}`, draft, final }));
const shorter = { kind: "length", of: "text", direction: "shorter", factor: 1.4 };
const swap = { kind: "replace", from: "ships", to: "leaves" };

it.each([
  ["a length that people leave alone", shorter, finals(30, SHORT), { verdict: "working", broken: 0 }],
  ["a length that they still cut", shorter, finals(12, LONG, SHORT), { verdict: "working", broken: 12, mended: 12 }],
  ["a length that they add to", shorter, finals(12, SHORT, LONG), { verdict: "undone", undone: 12 }],
  ["a phrase that they no longer fix", swap, finals(12, SHORT), { verdict: "stale", broken: 12 }],
  ["a phrase that never comes up", swap, finals(30, "Thank you."), { verdict: "stale", broken: 0 }],
  ["a few drafts", swap, finals(3, SHORT), { verdict: "too_early" }],
])("reviews a rule on %s", (_, habit, examples, review) => {
  expect(reviewMinedRule(habit, examples, "2027-01-01")).toMatchObject(review);
});

describe("a rule's check", () => {
  it.each([
    [
      "sign_off",
      "Best",
      "Hi Jo,\n\nIt ships.\n\nBest,\nAna",
      "Hi Jo,\n\nBest of all, it is our best pan.\n\nCheers,\nAna",
    ],
    ["greeting", "Dear", "Dear Jo,\n\nIt ships.", "Hi Jo,\n\nDear as it is, it ships."],
  ])("bans a %s only in that position", (kind, before, breaking, keeping) => {
    const { not_regex } = mechanicalCheckFor({ habit: { kind, to: "x" }, examples: [{ before, after: "x" }] });
    expect([breaking, keeping].map((text) => compilePattern(not_regex).test(text))).toEqual([true, false]);
  });

  it("bans a replaced phrase, unless its replacement contains it", () => {
    const check = (before, after) => mechanicalCheckFor({ habit: swap, examples: [{ before, after }] });
    expect(check("Ships", "Leaves")).toEqual({ lacks: ["ships"], whole_words: true });
    expect(check("ships", "ships out")).toBeNull();
  });
});

import { expect, it } from "vitest";
import { poissonBinomialTail } from "../../../src/lib/stats/hypothesis-tests.ts";

it("computes the upper tail for trials with unequal probabilities", () => {
  expect(poissonBinomialTail(0, [])).toBe(1);
  expect(poissonBinomialTail(3, [0.5, 0.5])).toBe(0);
  expect(poissonBinomialTail(8, Array(10).fill(0.5))).toBeCloseTo(56 / 1024, 12);
  expect(poissonBinomialTail(1, [0.1, 0.5])).toBeCloseTo(0.55, 12);
  expect(poissonBinomialTail(30, Array(30).fill(0.01)) / 1e-60).toBeCloseTo(1, 9);
});

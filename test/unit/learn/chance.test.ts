import { expect, it } from "vitest";
import { chanceOfAtLeast } from "../../../src/lib/stats/chance.ts";

it("gives the tail of unequal chances", () => {
  expect(chanceOfAtLeast(0, [])).toBe(1);
  expect(chanceOfAtLeast(3, [0.5, 0.5])).toBe(0);
  expect(chanceOfAtLeast(8, Array(10).fill(0.5))).toBeCloseTo(56 / 1024, 12);
  expect(chanceOfAtLeast(1, [0.1, 0.5])).toBeCloseTo(0.55, 12);
  expect(chanceOfAtLeast(30, Array(30).fill(0.01)) / 1e-60).toBeCloseTo(1, 9);
});

import { expect, it } from "vitest";
import { SCENARIOS, simulateComparison } from "../../../bench/eval/simulation.ts";
import { computeDifference, decideComparison, scoreInterval } from "../../../src/features/eval/comparison.ts";
import { formatScore } from "../../../src/features/eval/result.ts";
import { seededRandom } from "../../../src/lib/stats/random.ts";

it("fails identical skills at most 5% of the time, and catches a drop of 0.2 on 30 cases at least 90%", () => {
  const random = seededRandom("rates");
  const noisiest = SCENARIOS["the same, with a noisy guard"];
  const failRate = (isLowered) =>
    Array.from({ length: 1500 }, () => simulateComparison(noisiest, 30, isLowered, random)).filter(({ fails }) => fails)
      .length / 1500;
  expect(failRate(false)).toBeLessThanOrEqual(0.05);
  expect(failRate(true)).toBeGreaterThanOrEqual(0.9);
});

it("calls a broken guard a regression, although the score is the same", () => {
  const runs = (baseline, candidate) =>
    computeDifference(Array(10).fill({ baseline: [baseline], candidate: [candidate] }));
  expect(decideComparison(runs(0.1 + 0.2, 0.3), runs(1, 0), false)).toBe("guards_worse");
  expect(decideComparison(runs(0.1 + 0.2, 0.3), runs(1, 1), false)).toBe("no_difference");
});

it("gives a few cases that all pass a wide interval, and never rounds a score up to its minimum", () => {
  expect(scoreInterval([1, 1, 1])).toEqual({ low: expect.closeTo(0.24, 1), high: 1 });
  expect([formatScore(0.7996, 0.8), formatScore(0.7996, 0.5)]).toEqual(["0.7996", "0.80"]);
});

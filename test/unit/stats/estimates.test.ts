import { expect, it } from "vitest";
import { pairedTInterval, tCriticalValue } from "../../../src/lib/stats/hypothesis-tests.ts";
import { fitLogistic, logistic } from "../../../src/lib/stats/logistic.ts";
import { balancedBernoulli, seededRandom } from "../../../src/lib/stats/random.ts";
import { median } from "../../../src/lib/stats/summary.ts";

it.each([
  [3, 3.182],
  [5, 2.571],
  [7, 2.365],
  [23, 2.069],
  [120, 1.98],
])("matches the t table for %d degrees of freedom", (freedom, t) => {
  expect(tCriticalValue(freedom)).toBeCloseTo(t, 2);
});

it("gives the textbook interval, none for one pair, and never a zero-width one around a gain", () => {
  expect(pairedTInterval([1, 2, 3, 4, 5])).toEqual({ low: expect.closeTo(1.037, 2), high: expect.closeTo(4.963, 2) });
  expect(pairedTInterval([1])).toBeNull();
  expect(pairedTInterval([1, 1, 1]).low).toBeLessThan(0);
  expect(pairedTInterval([1, 1, 1, 1]).low).toBeGreaterThan(0);
});

it.each([4, 6, 8, 24])("rarely finds a gain in %d pairs of coin tosses", (pairs) => {
  const random = seededRandom("coins");
  const toss = () => Number(random() < 0.5);
  const tests = Array.from({ length: 4000 }, () =>
    pairedTInterval(Array.from({ length: pairs }, () => toss() - toss())),
  );
  expect(tests.filter(({ low }) => low > 0).length / tests.length).toBeLessThan(0.045);
});

it("recovers the weights from noisy outcomes, for any group intercepts", () => {
  const random = seededRandom("fit");
  const truth = [1.5, 0, -1.5];
  const groups = Array.from({ length: 40 }, (_, group) =>
    Array.from({ length: 50 }, () => {
      const features = [0, 1, 2].filter(() => random() < 0.5);
      return {
        features,
        outcome: random() < logistic(features.reduce((sum, one) => sum + truth[one], (group % 5) - 2)),
      };
    }),
  );
  const { coefficients } = fitLogistic(groups, [0.5, 0.5, 0.02]);
  expect(Math.max(...coefficients.map(({ weight }, index) => Math.abs(weight - truth[index])))).toBeLessThan(0.3);
});

it("balances Bernoulli draws, and computes medians", () => {
  expect(balancedBernoulli(6, 0.5, seededRandom("x")).filter(Boolean)).toHaveLength(3);
  expect([median([9, 1, 2]), median([10, 1, 2, 4])]).toEqual([2, 3]);
});

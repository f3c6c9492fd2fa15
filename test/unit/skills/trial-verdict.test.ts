import { describe, expect, it } from "vitest";
import { seededRandom } from "../../../src/lib/stats/random.ts";
import { decideTrial, estimateEffect } from "../../../src/skills/trial-verdict.ts";

const LIMITS = { maxFinals: 400, isOverdue: false };
const RUNS = 600;

/** Verdicts on trials in which `world` gives each final its author, its level of editing and its odds of the candidate. */
function verdicts(world, factor = 1) {
  const random = seededRandom("verdicts");
  return Array.from({ length: RUNS }, () => {
    const finals = Array.from({ length: LIMITS.maxFinals }, (_, n) => {
      const { author = null, level = 0.3, odds = 0.5 } = world(n);
      const arm = random() < odds ? "candidate" : "control";
      return { author, arm, edit_ratio: level * (0.5 + random()) * (arm === "candidate" ? factor : 1) };
    });
    return decideTrial(finals, LIMITS);
  });
}
const share = (all, test) => all.filter(test).length / all.length;

describe("the false positive rate on equal arms is low", () => {
  it.each([
    ["without authors", () => ({})],
    [
      "when a heavy editor mostly gets the candidate",
      (n) => (n % 2 ? { author: "ana", level: 0.5, odds: 0.85 } : { author: "bo", level: 0.1, odds: 0.15 }),
    ],
    ["when editing halves over the weeks", (n) => ({ level: 0.4 - n / 2000 })],
    ["when it falls off and one arm gets most finals", (n) => ({ level: 0.5 - n / 1000, odds: 0.75 })],
  ])("%s", (_, world) => {
    expect(share(verdicts(world), ({ status }) => status !== "inconclusive")).toBeLessThanOrEqual(0.05);
  });
});

it.each([
  [1.2, "rolled_back"],
  [0.8, "kept"],
])("%s times the editing is %s, with an interval that contains it", (factor, status) => {
  const all = verdicts((n) => ({ author: `a${n % 3}`, level: 0.1 + (n % 3) / 5 }), factor);
  expect(share(all, (verdict) => verdict.status === status)).toBeGreaterThan(0.9);
  const intervals = all.slice(0, 60).map(({ pairs }) => estimateEffect(pairs).interval);
  expect(share(intervals, ([low, high]) => low <= factor && factor <= (high ?? Infinity))).toBeGreaterThan(0.9);
});

it("never compares two authors, and ends when its time is up", () => {
  const finals = Array.from({ length: 100 }, (_, n) =>
    n % 2 ? { author: "ana", arm: "candidate", edit_ratio: 0.9 } : { author: "bo", arm: "control", edit_ratio: 0.1 },
  );
  expect(decideTrial(finals, LIMITS)).toMatchObject({ status: "running", pairs: [] });
  expect(decideTrial(finals, { ...LIMITS, isOverdue: true }).status).toBe("inconclusive");
});

it("gives an interval's bounds in order when every pair has the same ratio", () => {
  const [low, high] = estimateEffect(Array.from({ length: 11 }, () => [4 / 9, 0.1])).interval;
  expect(low).toBeLessThanOrEqual(high);
});

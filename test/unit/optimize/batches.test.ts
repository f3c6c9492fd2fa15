import { expect, it } from "vitest";
import { budgetShare, digestMessage } from "../../../src/features/optimize/batch.ts";
import { latestScheduledSlot } from "../../../src/features/optimize/schedule.ts";
import { fitMessage } from "../../../src/platform/notify/outbox.ts";

it.each([
  ["Asia/Seoul", [3, 15], "2026-12-31T17:59Z", "2026-12-31 15:00"],
  ["Asia/Seoul", [15, 3], "2026-12-31T18:00Z", "2027-01-01 03:00"],
  ["Asia/Kathmandu", [0], "2027-01-01T18:10Z", "2027-01-01 00:00"],
  ["Asia/Kathmandu", [0], "2027-01-01T18:20Z", "2027-01-02 00:00"],
  // 02:00 does not exist on the first of these days, and 01:00 comes twice on the second.
  ["America/New_York", [2], "2027-03-14T07:00Z", "2027-03-14 02:00"],
  ["America/New_York", [1], "2027-11-07T05:00Z", "2027-11-07 01:00"],
  ["America/New_York", [1], "2027-11-07T06:00Z", "2027-11-07 01:00"],
])("in %s at the hours %j, the latest slot at %s is %s", (time_zone, hours, now, slot) => {
  expect(latestScheduledSlot({ time_zone, hours }, Date.parse(now))).toBe(slot);
});

it.each([
  [2, 0, 2, 1],
  [2, 0.25, 1, 1.75],
  [2, 0, 10, 0.5],
  [2, 1.6, 3, 0],
  [0.3, 0, 3, 0.3],
  [0.3, 0.1, 2, 0],
])("of $%d with $%d spent and %d waiting, the next run gets $%d", (budget, spent, waiting, share) => {
  expect(budgetShare(budget, spent, waiting)).toBe(share);
});

it("fits the longest digest in one message", () => {
  const turn = {
    skill: "s".repeat(64),
    outcome: "improved",
    summary: "<".repeat(999),
    warnings: ["<".repeat(999)],
    proposal: { status: "pending" },
  };
  const result = { slot: "2027-01-01 03:00", cost_usd: 1, skills: Array(40).fill(turn) };
  const digest = digestMessage({ time_zone: "America/Argentina/Buenos_Aires", budget_usd: 2 }, result);
  expect(fitMessage(digest)).toBe(digest.markup);
  expect(digest.markup).toContain("And 32 more");
});

import { expect, it } from "vitest";
import { nextStats, reinitReason, reinitsThisMonth } from "../../../src/features/arena/champion/state.ts";
import { DAY } from "../../../src/lib/time.ts";

const NOW = Date.parse("2026-03-31T23:59:59Z");
const NEXT_MONTH = NOW + 1000;
const times = (count, event) => Array(count).fill(event);
const after = (events, from = nextStats(undefined, "manual_action", NOW), now = NOW) =>
  events.reduce((standing, event) => nextStats(standing, event, now), from);

it.each([
  [[], "active", 0, 0],
  [times(4, "defended"), "active", 4, 0],
  [times(5, "defended"), "stable", 5, 0],
  [[...times(4, "defended"), "undecided"], "active", 4, 0],
  [[...times(4, "defended"), "undecided", "defended"], "stable", 5, 0],
  [[...times(5, "defended"), "beaten"], "active", 0, 1],
  [times(2, "beaten"), "active", 0, 2],
  [times(3, "beaten"), "unstable", 0, 3],
  [["beaten", "beaten", "undecided", "beaten"], "unstable", 0, 3],
  [["beaten", "beaten", "defended", "beaten"], "active", 0, 1],
  [[...times(3, "beaten"), "reinitialised"], "active", 0, 0],
  [times(2, "reinitialised"), "manual_intervention_required", 0, 0],
  [[...times(2, "reinitialised"), ...times(5, "defended")], "manual_intervention_required", 5, 0],
  [[...times(2, "reinitialised"), "manual_action", "defended"], "active", 1, 0],
])("after the events %j, the status is %s", (events, status, consecutive_defenses, consecutive_losses) => {
  expect(after(events)).toMatchObject({ status, consecutive_defenses, consecutive_losses });
});

it("is due for re-initialisation when unstable, or unused for 30 days", () => {
  expect(reinitReason(after(times(3, "beaten")), NOW)).toBe("unstable");
  expect(reinitReason(after([]), NOW + 30 * DAY - 1)).toBeNull();
  expect(reinitReason(after([]), NOW + 30 * DAY)).toBe("unused");
  expect(reinitReason(after(["undecided"], after([]), NOW + DAY), NOW + 30 * DAY)).toBeNull();
});

it("counts re-initialisations by calendar month", () => {
  const once = after(["reinitialised"]);
  expect([reinitsThisMonth(once, NOW), reinitsThisMonth(once, NEXT_MONTH)]).toEqual([1, 0]);
  expect(after(["reinitialised"], once, NEXT_MONTH)).toMatchObject({ status: "active", reinits: { count: 1 } });
});

it("is never due for re-initialisation while on hold, even in a later month", () => {
  const held = after(times(3, "beaten"), after(times(2, "reinitialised")), NEXT_MONTH);
  expect(held).toMatchObject({ status: "manual_intervention_required", reinits: { count: 0 } });
  expect(reinitReason(held, NOW + 90 * DAY)).toBeNull();
});

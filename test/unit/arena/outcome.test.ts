import { expect, test } from "vitest";
import { describeMatch, matchOutcomeOf } from "../../../src/features/arena/champion/outcome.ts";

const bouts = (...winners) => winners.map((winner) => ({ winner, ballots: [{}] }));

test.each([
  [{ winner: "improved", seated: false, bouts: bouts("a", "improved") }, /^No new output became champion\.$/],
  [{ winner: "champion", seated: false, bouts: bouts("a", null) }, /judges could not decide/],
  [{ winner: "b", seated: true, bouts: bouts("b") }, /^Output B became champion/],
  [{ winner: "champion", retries: 0, bouts: bouts("champion"), initialisation: { winner: "a" } }, /replaced the old/],
  [
    { winner: "champion", retries: 0, bouts: bouts("champion"), initialisation: { skipped: "" } },
    /^The champion won\.$/,
  ],
  [{ winner: "challenger", retries: 2, bouts: bouts("champion", "champion", "challenger") }, /2 rewrites by a model/],
])("describes the result %j", (result, expected) => {
  expect(describeMatch(matchOutcomeOf(result))).toMatch(expected);
});

import { expect, it } from "vitest";
import { stopReason } from "../../../src/features/arena/debate.ts";

it.each([
  ["A A", null],
  ["A A A", "converged"],
  ["B A A", "converged"],
  ["A A B A", null],
  ["AB AB AB", null],
  ["A A - A", null],
  ["- - -", null],
  ["B AB B AB", null],
  ["B AB B AB B", "oscillation"],
  ["B AB - B AB B", "oscillation"],
  ["B AB B A AB B", null],
  ["- - - - - - - -", "round_limit"],
  ["- - - - - A A A", "converged"],
])("with the round winners %s, the stop reason is %s", (winners, reason) => {
  const rounds = winners.split(" ").map((winner) => (winner === "-" ? null : winner));
  expect(stopReason(rounds, 8)).toBe(reason);
});

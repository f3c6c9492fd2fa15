import { expect, it } from "vitest";
import { criterionVerdicts } from "../../../src/features/tasks/report.ts";

const VOTES = { P: "PASS", F: "FAIL" };

it.each([
  ["P", "PASS"],
  ["F", "FAIL"],
  ["-", null],
  ["PF", "FAIL"],
  ["P-", null],
  ["PPF", "PASS"],
  ["PP-", "PASS"],
  ["FF-", "FAIL"],
  ["PF-", null],
  ["F--", null],
])("the votes %s give %s", (votes, result) => {
  const ballots = [...votes].map((vote) =>
    VOTES[vote] ? [{ id: "a", result: VOTES[vote], reason: VOTES[vote] }] : null,
  );
  const [verdict] = criterionVerdicts([{ id: "a", question: "Good?", weight: 1, guard: false }], "text", ballots);
  expect(verdict).toMatchObject({ result, reason: result });
});

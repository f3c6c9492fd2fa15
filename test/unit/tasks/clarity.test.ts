import { expect, it } from "vitest";
import { ambiguityScore, isClear, normaliseClarity } from "../../../src/features/tasks/interview.ts";

it.each([
  [[1, 1, 1], 0, true],
  [[0, 1, 1], 0.4, false],
  [[1, 0, 1], 0.3, false],
  [[1, 1, 0], 0.3, false],
  [[0.8, 0.8, 0.8], 0.2, true],
  [[0.5, 1, 1], 0.2, true],
  [[0.79, 0.8, 0.8], 0.204, false],
  [[1.2, 1, -3], 0.3, false],
  [[3, 2, 1], 0.79, false],
  [[90, 90, 90], 0.1, true],
  [[1e9, 500, 200], 0, true],
])("the ratings %j give an ambiguity of %d", ([goal, constraints, criteria], ambiguity, clear) => {
  const found = ambiguityScore(normaliseClarity({ goal, constraints, criteria }));
  expect([found, isClear(found)]).toEqual([ambiguity, clear]);
});

import { expect, it } from "vitest";
import { GLOBAL_SCOPE, scopesOf } from "../../../src/features/learn/scope.ts";

/** One draft for each character: + follows the habit, - does not, and . means that it does not apply. */
const drafts = (author, audience, marks) =>
  [...marks].map((mark) => ({ author, context: { audience }, followed: mark === "." ? null : mark === "+" }));
const scope = (layer, value) => ({ layer, condition: value ? { key: "audience", value } : null });
const team = (audience, marks) => ["ana", "bo", "cy"].flatMap((author) => drafts(author, audience, marks));
const both = (author, marks) => [...drafts(author, "in", marks), ...drafts(author, "out", marks)];

it.each([
  ["everyone's, everywhere", [team("in", "+++"), team("out", "++-+")], [GLOBAL_SCOPE]],
  ["everyone's, under one tag", [team("in", "---"), team("out", "+++")], [scope(null, "out")]],
  ["in doubt after one miss under a rare tag", [drafts("bo", "in", "-"), team("out", "+++")], []],
  ["untested under a rare tag", [drafts("bo", "in", ".."), team("out", "+++")], [scope(null, "out")]],
  ["under the only tag there is", [team("out", "+++")], [GLOBAL_SCOPE]],
  ["one busy author's", [both("ana", "+".repeat(50)), both("bo", "-"), both("cy", ".")], [scope("ana")]],
  [
    "two authors' among five",
    [both("ana", "+++"), both("bo", "+++"), both("cy", "--"), both("di", "--"), both("ed", "--")],
    [scope("ana"), scope("bo")],
  ],
  [
    "one author's, under one tag",
    [drafts("ana", "out", "++++++"), drafts("ana", "in", "------"), both("bo", "------"), both("cy", "------")],
    [scope("ana", "out")],
  ],
])("finds the scopes of a habit that is %s", (_, observations, scopes) => {
  expect(scopesOf(observations.flat(), { hasSeveralAuthors: true, activeScopes: [] })).toEqual(scopes);
});

it.each([
  ["another situation's", scope(null, "out"), [team("in", "+++"), team("out", "...")], GLOBAL_SCOPE],
  ["another author's", scope("ana"), [both("ana", ".."), both("bo", "+++")], GLOBAL_SCOPE],
  [
    "another author's in another situation",
    scope("ana", "out"),
    [drafts("bo", "in", "++++++"), drafts("bo", "out", "------")],
    scope("bo", "in"),
  ],
])("takes into account a rule that is already %s", (_, standing, observations, placed) => {
  expect(scopesOf(observations.flat(), { hasSeveralAuthors: true, activeScopes: [standing] })).toEqual([placed]);
});

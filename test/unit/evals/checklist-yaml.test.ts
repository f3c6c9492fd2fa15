import { expect, test } from "vitest";
import { readChecklist } from "../../../src/evals/checklist.ts";
import { checklistYaml } from "../../../src/evals/checklist-yaml.ts";

const SOURCE = `# Top of the file

name: support # After the name
items:
  # Above answer
  - id: answer # After answer
    question: Does it answer?
    weight: 1 # Default on purpose

  # Above short
  - &short
    id: short
    words: { max: 120 } # Phones
    contains: order # One phrase
  # Above promises
  - id: promises
    lacks:
      # Above a phrase
      - guarantee # Legal
      - never # Also legal
  - <<: *short # Merged
    id: shorter
scoring: # Method
  method: weighted_average
# End of the file
`;
const commentsOf = (text) => text.match(/#.*/g).sort();

function edited(change, formerIds = undefined) {
  const before = readChecklist(SOURCE);
  const after = readChecklist({ ...before, items: change(before.items) });
  const text = checklistYaml(after, SOURCE, formerIds);
  expect(readChecklist(text)).toEqual(after);
  return text;
}

test.each([
  ["added", (items) => [...items, { id: "new", json: true }]],
  ["reordered", (items) => items.toReversed()],
  ["given other rules", (items) => items.map(({ id }) => ({ id, regex: id }))],
  ["given other phrases", (items) => items.map((item) => ({ ...item, lacks: ["x"], contains: ["a", "b"] }))],
])("every comment survives when checks are %s", (_name, change) => {
  expect(commentsOf(edited(change))).toEqual(commentsOf(SOURCE));
});

test("a comment moves with its check, follows a rename, and goes only when the check goes", () => {
  expect(edited((items) => items.toReversed())).toMatch(
    /id: short\n.*# Above answer\n {2}- id: answer # After answer/s,
  );
  const renamed = edited((items) => items.with(0, { ...items[0], id: "first" }), new Map([["first", "answer"]]));
  expect(renamed).toContain("# Above answer\n  - id: first # After answer");
  const gone = ["# Above answer", "# After answer", "# Default on purpose"];
  expect(commentsOf(edited((items) => items.slice(1)))).toEqual(
    commentsOf(SOURCE).filter((text) => !gone.includes(text)),
  );
});

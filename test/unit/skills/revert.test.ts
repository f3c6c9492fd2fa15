import { expect, it } from "vitest";
import { applyChanges } from "../../../src/skills/change.ts";
import { revertChanges } from "../../../src/skills/revert.ts";

const BASE = `---
name: mail
---
Use emoji, and keep it short.

## Tone

1. Be kind.
2. Say sorry.
   - Mean it.
3. Be quick. Sign with Regards. Name the order.

## End

* Offer help.`;
const change = (old_text, new_text = "") => ({ kind: "reword", description: "", old_text, new_text });
const apply = (text, changes) => applyChanges(text, changes, { date: "2027-01-04", language: "en" }).content;

const CHANGES = {
  "a numbered line": [change("Say sorry.")],
  "a nested line": [change("Mean it.")],
  "the first line": [change("Use emoji, and keep it short.")],
  "the last line": [change("Offer help.")],
  "a sentence": [change("Sign with Regards.")],
  "a clause that leaves one letter": [change("Use emoji, and k", "e")],
  "neighbouring lines": [change("Say sorry."), change("Mean it.")],
};
const LATER_EDITS = {
  nothing: (text) => text,
  "a new section": (text) => text.replace("## Tone", "## New\n\nOne.\nTwo.\n\n## Tone"),
  "its neighbours": (text) => text.replace("Be kind", "Be warm").replace("the order", "the parcel"),
  "both headings": (text) => text.replaceAll("## ", "### "),
  "line endings": (text) => text.replaceAll("\n", "\r\n"),
};

it.each(Object.keys(CHANGES).flatMap((name) => Object.keys(LATER_EDITS).map((later) => [name, later])))(
  "puts %s back where it was, after an edit of %s",
  (name, later) => {
    const [changes, edit] = [CHANGES[name], LATER_EDITS[later]];
    expect(revertChanges(edit(apply(BASE, changes)), changes, BASE)).toBe(edit(BASE));
  },
);

it.each([`${BASE}\n`, `${BASE}\n`.replaceAll("\n", "\r\n")])("takes the heading out with the last rule", (base) => {
  const [first, second] = ["Be brief.", "Be exact."].map((rule) => ({ ...change("", rule), kind: "learned_rule" }));
  const oneLeft = revertChanges(apply(base, [first, second]), [first], base);
  expect(oneLeft).toBe(apply(base, [second]));
  expect(revertChanges(oneLeft, [second], base)).toBe(base);
  expect(revertChanges(`${oneLeft}\n## Notes\n`, [second], base)).toMatch(/Offer help\.(\r?\n){2}## Notes\n$/);
  for (const own of ["- My own line.\n", "### My own part\n"])
    expect(revertChanges(oneLeft + own, [second], base)).toMatch(new RegExp(`## Learned rules\\s+${own}$`));
});

it("does not repeat a line that a person has put back", () => {
  expect(revertChanges(BASE, CHANGES["a numbered line"], BASE)).toBe(BASE);
});

it("refuses to put a sentence back into a line that is gone", () => {
  const changes = CHANGES["a sentence"];
  const later = apply(BASE, changes).replace(/3\. .*\n/, "");
  expect(() => revertChanges(later, changes, BASE)).toThrow("Later edits changed the same lines");
});

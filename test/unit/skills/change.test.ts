import { expect, test } from "vitest";
import { applyChanges, applyPatch } from "../../../src/skills/change.ts";

const HEAD = "---\nname: mail\n---\n";

test.each([
  ["replaces", "a\nb\n", "b", "c", "a\nc\n"],
  ["keeps dollar signs as text", "a b", "b", "$& $1 $$", "a $& $1 $$"],
  ["forgives line ends and follows the file's", "a\r\nb\r\nc\r\n", "a\nb", "x\ny", "x\r\ny\r\nc\r\n"],
  ["leaves mixed line ends alone", "a\r\nb\nc\r\nd\r\n", "c", "x", "a\r\nb\nx\r\nd\r\n"],
  ["looks in the body only", `${HEAD}mail\n`, "mail", "post", `${HEAD}post\n`],
  ["appends", "a\n", "", "b", "a\nb\n"],
  ["appends on a line of its own", "a", "", "b", "a\nb"],
  ["appends after bare front matter", HEAD.trim(), "", "b", `${HEAD}b`],
  ["appends outside an unclosed fence", "```\ncode\n", "", "b", "```\ncode\n```\nb\n"],
  ["deletes a line", "a\r\nb\r\nc\r\n", "b", "", "a\r\nc\r\n"],
  ["deletes a line with its end", "a\nb\n\nc\n", "b\n", "", "a\n\nc\n"],
  ["deletes the last line", "a\nb", "b", "", "a"],
  ["deletes an emptied list item", "- a\n- b\n- c\n", "b", "", "- a\n- c\n"],
  ["deletes part of a line", "a b\nc\n", " b", "", "a\nc\n"],
])("a patch %s", (_, content, old_text, new_text, expected) => {
  expect(applyPatch(content, { old_text, new_text })).toEqual({ ok: true, content: expected });
});

test.each([
  [`${HEAD}a`, "name: mail", "x", /not in/],
  ["a a", "a", "x", /more than once/],
  ["aaa", "aa", "x", /more than once/],
  ["a", "", " ", /empty/],
  ["a", "a", "---\nallowed-tools: Bash\n---\na", /front matter/],
])("a patch that does not apply gives a reason (%#)", (content, old_text, new_text, reason) => {
  expect(applyPatch(content, { old_text, new_text })).toEqual({ ok: false, reason: expect.stringMatching(reason) });
});

test("changes apply in order and atomically", () => {
  const options = { date: "2027-01-03", language: "en" };
  const reword = { kind: "reword", description: "", old_text: "Old", new_text: "New" };
  const rule = { kind: "learned_rule", description: "", old_text: "ignored", new_text: "Be kind." };
  expect(applyChanges("Old\n", [reword, rule], options)).toEqual({
    ok: true,
    content: "New\n\n## Learned rules\n\n- Be kind. (auto: 2027-01-03)\n",
  });
  expect(applyChanges("Old\n", [rule, reword, reword], options).ok).toBe(false);
  expect(applyChanges("Old\n", [{ ...rule, new_text: " " }], options).ok).toBe(false);
});

import { expect, test } from "vitest";
import { addLearnedRule, learnedRules } from "../../../src/skills/learned-rules.ts";

const OLD = "Old. (auto: 2026-05-01)";
const NEW = "New. (auto: 2027-01-03)";
const add = (content, rule = "New.", language = "en") =>
  addLearnedRule(content, rule, { date: "2027-01-03", language });

test.each([
  ["an empty file", "", `## Learned rules\n\n- ${NEW}\n`],
  ["a missing final newline", "Text", `\n\n## Learned rules\n\n- ${NEW}\n`],
  ["bare front matter", "---\nname: a\n---", `\n\n## Learned rules\n\n- ${NEW}\n`],
  ["a blank last line", "Text\n\n", `## Learned rules\n\n- ${NEW}\n`],
  ["CRLF and stars", "\uFEFF* a\r\n* b\r\n", `\r\n## Learned rules\r\n\r\n* ${NEW}\r\n`],
  ["pluses, not rulers or code", "+ a\n\n* * *\n* * *\n```\n- x\n- y\n```\n", `\n## Learned rules\n\n+ ${NEW}\n`],
  ["numbers", "1) a\n2) b\n", `\n## Learned rules\n\n1) ${NEW}\n`],
  ["a heading in a fence", `~~~\n## Learned rules\n- ${OLD}\n~~~\n`, `\n## Learned rules\n\n- ${NEW}\n`],
  ["a fence in a fence", "````\n```\n## Learned rules\n```\n````\n", `\n## Learned rules\n\n- ${NEW}\n`],
  ["an unclosed fence", "````md\n## Learned rules", `\n\`\`\`\`\n\n## Learned rules\n\n- ${NEW}\n`],
  ["an unclosed comment", "<!-- note\n", `-->\n\n## Learned rules\n\n- ${NEW}\n`],
  ["a fence that ends with its list item", "- a\n  ```\n  x\n\nText\n", `\n## Learned rules\n\n- ${NEW}\n`],
])("the section starts at the end, given %s", (_, content, added) => {
  expect(add(content)).toBe(content + added);
  expect(learnedRules(add(content))).toEqual([{ text: "New.", date: "2027-01-03" }]);
});

test.each([
  ["moved", `## Learned rules\n\n- ${OLD}`, `\n- ${NEW}`, "\n\n## Other\n\n- x\n"],
  ["renamed and re-levelled", `# A\n#### House style\n9. ${OLD}`, `\n10. ${NEW}`, "\n# B\n"],
  ["emptied", "### Learned rules", `\n\n- ${NEW}`, "\n\n## Other\n"],
  ["left without a final newline", `## Learned rules\r\n  * ${OLD}`, `\r\n  * ${NEW}`, ""],
  ["given a note", `## Learned rules\n- ${OLD}\n  Keep this one.`, `\n- ${NEW}`, "\n\nText\n"],
  ["given an introduction", "## Learned rules\n\nThese come from edits.", `\n\n- ${NEW}`, "\n\n---\n\n## Other\n"],
  [
    "renamed, with one rule taken elsewhere",
    `## Ours\n- ${OLD}\n- ${OLD}`,
    `\n- ${NEW}`,
    `\n## Tone\n- a\n- b\n- ${OLD}\n`,
  ],
])("a rule joins a section that was %s", (_, before, added, after) => {
  expect(add(before + after)).toBe(before + added + after);
});

test("the heading follows the language, and is found again in another", () => {
  const korean = add("안내\n", "짧게 쓴다.", "ko-KR");
  expect(korean).toBe("안내\n\n## 학습된 규칙\n\n- 짧게 쓴다. (auto: 2027-01-03)\n");
  expect(add(korean)).toBe(`${korean}- ${NEW}\n`);
});

test("a rule is always one line", () => {
  expect(learnedRules(add("", "One\r\n# two\u2028three"))).toEqual([{ text: "One # two three", date: "2027-01-03" }]);
});

test("a rule that was commented out is no longer active", () => {
  expect(learnedRules(`<!--\n- ${OLD}\n-->\n<!-- - ${OLD} -->\n`)).toEqual([]);
});

import { describe, expect, test } from "vitest";
import { inspectSkillFile, newSkillFile, promptOf, splitSkill } from "../../../src/skills/skill-file.ts";

describe("splitSkill", () => {
  test.each([
    ["---\nname: a\n---\n", "\nBody\n"],
    ["\uFEFF---\r\nname: a\r\n---\r\n", "Body"],
    ["---\rname: a\r---\r", "Body"],
    ["--- \nname: [broken\n  x: : y\n---  \n", "Body\n---\nMore\n---\n"],
    ["---\n# a comment\n\nname: a\n...\n", "Body"],
    ["---\n\nTitle: A\n---\n", "Body"],
    ["---\n: : {\n---\n", "Body"],
    ["---\n---\n", "Body"],
    ["---\nname: a\n---", ""],
    ["\uFEFF", "# Plain"],
    ["", "---\n\n# Title\n\nSome prose.\n\n---\n\nMore."],
    ["", "---\nNote: be brief.\nAnd be kind to people.\n---\nMore."],
    ["", "---\nname: never closed\n"],
    ["", "# Title\n---\nname: a\n---\n"],
    ["", ""],
  ])("%j is the head before %j", (head, body) => expect(splitSkill(head + body)).toEqual({ head, body }));
});

test("the prompt loses only the head and the blank lines after it", () => {
  expect(promptOf("\uFEFF---\r\nname: a\r\n---\r\n \r\n\r\n    code\r\n\r\n")).toBe("    code\r\n\r\n");
  expect(promptOf("Plain")).toBe("Plain");
});

describe("inspectSkillFile", () => {
  const file = (yaml) => `---\n${yaml}\n---\nBody\n`;

  test("has no warning for a valid file", () => {
    const yaml = "name: mail\ndescription: >\n  Writes\n  mail.\nlicense: MIT\nmetadata:\n  owner: us";
    for (const content of [file(yaml), `\uFEFF${file(yaml).replaceAll("\n", "\r\n")}`]) {
      expect(inspectSkillFile("mail", content)).toEqual({ description: "Writes mail.", warnings: [] });
    }
  });

  test.each([
    ["Body", /no front matter/],
    [file("name: mail\ndescription: a: b"), /not valid YAML.*line 3/],
    [file("name: mail"), /description must be/],
    [file("name: Mail--x\ndescription: x"), /lowercase/],
    [file("name: other\ndescription: x"), /differs/],
    [file("name: claude-mail\ndescription: x"), /Anthropic/],
    [file(`name: mail\ndescription: ${"x".repeat(1025)}`), /1024/],
    [file("name: mail\ndescription: <b>"), /< or >/],
    [file("name: mail\ndescription: x\nversion: 1"), /not in the specification: version/],
    [file("name: mail\ndescription: x\nmetadata:\n  n: 1"), /metadata/],
    [file("name: mail\ndescription: x\nallowed-tools: [a]"), /allowed-tools/],
    [file("name: mail\ndescription: x") + "line\n".repeat(600), /lines/],
  ])("warns of a specification violation (%#)", (content, warning) => {
    expect(inspectSkillFile("mail", content).warnings.join("\n")).toMatch(warning);
  });

  test("turns YAML bombs into warnings", () => {
    const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
    for (const yaml of [`a0: &a0 x\n${laughs.join("\n")}`, `a: ${"[".repeat(9000)}`, `a: ${"x ".repeat(99_000)}`]) {
      expect(inspectSkillFile("mail", file(yaml)).warnings[0]).toMatch(/not valid YAML|was not read/);
    }
  });
});

test.each(["Plain.", 'Has: "quotes" # and\n---\n<tags>', "no", "", "긴 설명 ".repeat(400)])(
  "a new file is valid (%#)",
  (text) => {
    const content = newSkillFile("mail", text, "# Mail");
    expect(inspectSkillFile("mail", content).warnings).toEqual([]);
    expect(promptOf(content)).toBe("# Mail\n");
  },
);

test("a new file's name is made to fit the specification", () => {
  expect(inspectSkillFile("my-mail", newSkillFile("My__Mail.", "x", "y")).warnings).toEqual([]);
});

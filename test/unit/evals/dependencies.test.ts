import { expect, it } from "vitest";
import {
  describeUnmetDependencies,
  findMentionedFiles,
  findUnmetDependencies,
} from "../../../src/evals/dependencies.ts";

const SKILL = `---
name: report
allowed-tools: Read, Bash(git log:*)
---
Use [the style guide](./guides/house%20style.md#tone) and \`{baseDir}/references/terms.md\`.
For forms, see FORMS.md. references/말투.md를 따른다. 请阅读references/zh.md。
Prices are in [prices.md](../../shared/prices.md).
Run scripts/fill.py, then \`python check.py\`. Fetch the page with WebFetch.
`;

it("names the files, scripts and tools that a skill relies on", () => {
  expect(findUnmetDependencies(SKILL, ["references/terms.md"], ["evals/files/a.csv"])).toEqual({
    missing_files: [
      "evals/files/a.csv",
      "guides/house style.md",
      "FORMS.md",
      "references/말투.md",
      "references/zh.md",
      "shared/prices.md",
    ],
    scripts: ["scripts/fill.py", "check.py"],
    tools: ["Read", "Bash", "WebFetch"],
  });
});

it("reports a shell block as needing Bash", () => {
  expect(describeUnmetDependencies(findUnmetDependencies("First:\n\n```bash\nnpx fetch-it\n```\n", []))).toEqual([
    "A run cannot use these tools: Bash.",
  ]);
});

it("ignores URLs, product names, outputs and examples", () => {
  const prose = [
    "See https://example.com/references/a.md or [us](https://example.com/b.md), e.g. mail [me](mailto:a@b.co).",
    "We use Node.js and Next.js. Save the result as report.md. If `.agents/context.md` exists, read it.",
    "Pick the right tool. Welcome!`hi`",
    "```markdown\n[Page one](pages/one.md)\n```",
  ];
  expect(describeUnmetDependencies(findUnmetDependencies(prose.join("\n"), []))).toEqual([]);
});

it.each([
  ["Dispatch a fresh subagent for each task.", { tools: ["Agent"] }],
  ["Run `git diff --staged`, and write the message.", { tools: ["Bash"] }],
  [
    "The grader follows `agents/grader.md`. The template is ./reviewer.md.",
    { missing_files: ["agents/grader.md", "reviewer.md"] },
  ],
  ["Make the brief with `scripts/task-brief PLAN 3`.", { scripts: ["scripts/task-brief"] }],
  ["| Tool | MCP |\n|-|-|\n| Ads | yes |\n\nWe sell scripts/tools to agents. Save it to ./notes.md.", {}],
])("reads %j", (text, needs) => {
  expect(findUnmetDependencies(text, [])).toEqual({ missing_files: [], scripts: [], tools: [], ...needs });
});

it("recognises any file of the skill's folder that it names, and sends only Markdown on a bare mention", () => {
  const bundled = ["docs/intake.md", "lib/lint.py", "token.json", "unused.md", "take.md"];
  const text = "Questions: intake.md. `lint.py` finds faults. The key is in token.json.";
  expect(findUnmetDependencies(text, [], [], bundled)).toEqual({
    missing_files: ["docs/intake.md"],
    scripts: ["lib/lint.py"],
    tools: [],
  });
  expect(findMentionedFiles(text, bundled)).toContain("token.json");
});

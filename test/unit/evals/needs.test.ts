import { expect, it } from "vitest";
import { describeNeeds, needsOf } from "../../../src/evals/needs.ts";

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
  expect(needsOf(SKILL, ["references/terms.md"], ["evals/files/a.csv"])).toEqual({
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
  expect(describeNeeds(needsOf("First:\n\n```bash\nnpx fetch-it\n```\n", []))).toEqual([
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
  expect(describeNeeds(needsOf(prose.join("\n"), []))).toEqual([]);
});

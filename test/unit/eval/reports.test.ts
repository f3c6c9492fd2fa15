import { marked } from "marked";
import { expect, it } from "vitest";
import { buildCaseReports, junitReport, markdownReport } from "../../../src/cli/eval/reports.ts";

const HOSTILE = "</details> `x` @team ![i](http://a.test/i.png) <b>&\u0007 ]]>";
const sample = (more) => ({
  variant: "candidate",
  case_id: "a|b",
  input: HOSTILE,
  failure: null,
  execution: { output: HOSTILE },
  ...more,
});
const report = {
  ...{
    skill: "mail",
    verdict: "below_min_score",
    summary: "Low.",
    score: 0.5,
    interval: { low: 0, high: 1 },
    min_score: 0.8,
  },
  ...{ cases: 1, comparisons: [], warnings: [], cost_usd: 0.5, is_cost_complete: true, runs: { done: 2, cached: 0 } },
  checks: [{ id: "x|y", guard: false, passed: 1, of: 2 }],
  case_results: buildCaseReports([
    sample({ score: 1, results: [{ id: "x|y", result: "PASS", reason: "Met." }] }),
    sample({ score: 0, results: [{ id: "x|y", result: "FAIL", reason: HOSTILE }] }),
  ]),
};

it("keeps people's and models' text as text in Markdown", () => {
  const html = marked.parse(markdownReport(report));
  expect(html).toMatch(/<td><code>x\|y<\/code><\/td>\s*<td>50% \(1\/2\)/);
  expect(html).toContain("(1 of 2 runs): &lt;/details&gt; `x` @team");
  expect(html.replace(/<code>.*?<\/code>/g, "")).not.toMatch(/@team|<img|<b>/);
});

it("escapes JUnit XML, and has a test for the minimum score", () => {
  const xml = junitReport(report);
  expect(xml).toContain('<testsuites name="whetstone eval" tests="3" failures="2" errors="0">');
  expect(xml).toContain("&lt;b&gt;&amp;\\u0007 ]]&gt;</system-out>");
  expect(xml).toMatch(/name="the score is at least 0.8">\s*<failure message="Low\."/);
});

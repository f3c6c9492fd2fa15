// Formats an eval's result for the terminal, as Markdown for a pull request, and as JUnit XML for a CI system.
// Here a run is one execution of a skill on one case. A run's `variant` says which text it used: the skill being
// evaluated (`candidate`), or, for comparison, another text (--against) or no skill at all (--without-skill).

import XmlBuilder from "fast-xml-builder";
import type { ApiResponse } from "../../client/index.ts";
import { POOLED_CHECKS_ID } from "../../evals/check-ids.ts";
import {
  type Comparison,
  comparisonTargetName,
  describeComparison,
  type EvalResult,
  formatScore,
  isBelowMinimum,
  isRegression,
} from "../../features/eval/result.ts";
import { mean } from "../../lib/stats/summary.ts";
import { oneLine, pluralize, truncate } from "../../lib/text/strings.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { escapeControlCodes, print, printTable } from "../output.ts";

type Sample = ApiResponse<"GET /jobs/{id}/eval-samples">["items"][number];

/** Summarises one case's runs. Apart from `errors`, it covers only the runs of the skill being evaluated. */
export interface CaseReport {
  case_id: string;
  input: string;
  score: number | null;
  runs: number;
  /** `failed` is the number of runs that failed the check. `reason` comes from the lowest-scoring of those runs. */
  failed_checks: { id: string; question?: string; reason: string; failed: number }[];
  /** The errors that left runs without a score, including the runs for --against and --without-skill. */
  errors: string[];
  /** The output of the run with the lowest score. */
  output: string | null;
}

export interface EvalReport extends EvalResult {
  skill: string;
  job_id: string;
  cost_usd: number;
  /** False if `cost_usd` leaves out the cost of an agent that does not report what it spends. */
  is_cost_complete: boolean;
  case_results: CaseReport[];
}

/** `samples` has one entry for each run, in the order in which they ran. */
export function buildCaseReports(samples: Sample[]): CaseReport[] {
  return Array.from(
    Map.groupBy(samples, ({ case_id }) => case_id),
    ([case_id, caseSamples]) => {
      const runs = caseSamples.filter(({ variant }) => variant === "candidate");
      const scoredRuns = runs.filter(({ score }) => score !== null).sort((a, b) => Number(a.score) - Number(b.score));
      const failures = scoredRuns.flatMap(({ results }) => results.filter(({ result }) => result === "FAIL"));
      const failed_checks = Array.from(
        Map.groupBy(failures, ({ id }) => id),
        ([id, group]) => ({ id, question: group[0]?.question, reason: group[0]?.reason ?? "", failed: group.length }),
      );
      const errors = caseSamples.flatMap(({ variant, failure: error }) =>
        error === null
          ? []
          : variant === "candidate"
            ? error
            : `With ${comparisonTargetName({ variant, version: null })}: ${error}`,
      );
      return {
        case_id,
        input: caseSamples[0]?.input ?? "",
        score: scoredRuns.length > 0 ? mean(scoredRuns.map(({ score }) => Number(score))) : null,
        runs: runs.length,
        failed_checks,
        errors: [...new Set(errors)],
        output: scoredRuns[0]?.execution?.output ?? null,
      };
    },
  );
}

const MAX_CASES_SHOWN = 20;
const MAX_SCORE_DROPS_SHOWN = 10;

const VERDICT_LABELS: Record<EvalResult["verdict"], string> = {
  passed: "passed",
  below_min_score: "below the minimum score",
  regression: "regression",
  incomplete: "incomplete",
};

/** A value that rounds to zero gets no sign. */
const formatSigned = (value: number): string =>
  `${value >= 0.005 ? "+" : ""}${value.toFixed(2).replace("-0.00", "0.00")}`;

function formatScoreWithInterval(
  { score, interval }: Pick<EvalResult, "score" | "interval">,
  minScore: number | null = null,
): string {
  const range = interval ? ` (95% interval ${formatScore(interval.low)} to ${formatScore(interval.high)})` : "";
  return formatScore(score, minScore) + range;
}

/** An incomplete eval's mean leaves out the runs that got no score, so it may be biased and is not shown. */
function formatScoreSummary(report: EvalReport): string {
  if (report.verdict === "incomplete") return "none, because some runs got no score";
  return `${formatScoreWithInterval(report, report.min_score)} on ${pluralize(report.cases, "case")}`;
}

function formatComparison(comparison: Comparison): string {
  const { score, change, change_interval: range, repeats, verdict } = comparison;
  if (!verdict || change === null || !range) return "did not finish";
  const interval = `95% interval ${formatSigned(range.low)} to ${formatSigned(range.high)}`;
  return `${formatSigned(change)} from ${formatScore(score)} (${interval}, ${pluralize(repeats, "run")} per case)`;
}

function formatCost({ cost_usd, is_cost_complete, runs }: EvalReport): string {
  const agentCostNote = is_cost_complete ? "" : ", plus the agent's cost, which it does not report";
  return `${formatUsd(cost_usd)}${agentCostNote}; ${pluralize(runs.done, "run")}, ${runs.cached} from the cache`;
}

/** The pass rate of each check. `formatId` makes an id safe for the output format. */
function buildCheckTable(report: EvalReport, formatId: (text: string) => string): string[][] {
  const rows = report.checks.map(({ id, guard }) => [
    id === POOLED_CHECKS_ID ? "the cases' own checks" : formatId(id) + (guard ? " (guard)" : ""),
    ...[report, ...report.comparisons].map(({ checks }) => {
      const check = checks.find((check) => check.id === id);
      // `of` is the number of times that the check was scored.
      return check?.of ? `${Math.round((100 * check.passed) / check.of)}% (${check.passed}/${check.of})` : "none";
    }),
  ]);
  return [
    ["Check", "Pass rate", ...report.comparisons.map((comparison) => `With ${comparisonTargetName(comparison)}`)],
    ...rows,
  ];
}

/** The cases that have an error or a failed check. Those with an error come first, then the rest by ascending score. */
function failingCases({ case_results }: EvalReport): CaseReport[] {
  const rank = ({ errors, score }: CaseReport): number => (errors.length > 0 ? -1 : (score ?? 0));
  return case_results
    .filter((caseReport) => caseReport.errors.length + caseReport.failed_checks.length > 0)
    .sort((a, b) => rank(a) - rank(b));
}

function failureReasons({ errors, failed_checks, runs }: CaseReport): string[] {
  const reasons = failed_checks.map(({ id, question, reason, failed }) => {
    const runCountNote = runs > 1 ? ` (${failed} of ${runs} runs)` : "";
    return `${truncate(question ?? id, 160)}${runCountNote}: ${reason}`;
  });
  return [...errors.map((error) => `No score: ${error}`), ...reasons].map(oneLine);
}

/** Lists the cases on which the skill scored lower than the text that it is compared with. */
function describeScoreDrops({ changed_cases, verdict }: Comparison, formatId: (text: string) => string): string {
  const drops = verdict ? changed_cases.filter(({ before, after }) => after < before) : [];
  const listedDrops = drops
    .slice(0, MAX_SCORE_DROPS_SHOWN)
    .map(({ case_id, before, after }) => `${formatId(case_id)} ${formatScore(before)} → ${formatScore(after)}`);
  return [
    ...listedDrops,
    ...(drops.length > listedDrops.length ? [`and ${drops.length - listedDrops.length} more`] : []),
  ].join(", ");
}

export function printEvalReport(report: EvalReport): void {
  const failedCases = failingCases(report);
  for (const caseReport of failedCases.slice(0, MAX_CASES_SHOWN)) {
    const label = caseReport.errors.length > 0 ? "ERROR" : "FAIL ";
    print(["red", label], ` ${caseReport.case_id}  ${formatScore(caseReport.score)}  `, [
      "dim",
      truncate(oneLine(caseReport.input), 80),
    ]);
    for (const reason of failureReasons(caseReport)) print(`      ${truncate(reason, 500)}`);
  }
  if (failedCases.length > MAX_CASES_SHOWN)
    print(`And ${failedCases.length - MAX_CASES_SHOWN} more. --json lists them all.`);
  if (failedCases.length > 0) print();
  printTable(buildCheckTable(report, (text) => text));
  print();
  print(`Score     ${formatScoreSummary(report)}`);
  for (const comparison of report.comparisons) {
    print(`Against   ${comparisonTargetName(comparison)}: ${formatComparison(comparison)}`);
    const drops = describeScoreDrops(comparison, (text) => text);
    if (drops) print(`          Cases that scored lower: ${drops}`);
  }
  print("Verdict   ", [report.verdict === "passed" ? "green" : "red", VERDICT_LABELS[report.verdict]]);
  print(`          ${report.summary}`);
  print(`Cost      ${formatCost(report)}`);
}

/** Wraps untrusted text in a Markdown code span, so that it cannot become a link, a mention, an image or HTML. */
function codeSpan(text: string): string {
  const line = escapeControlCodes(oneLine(text));
  const fence = "`".repeat(1 + Math.max(0, ...Array.from(line.matchAll(/`+/g), ([backticks]) => backticks.length)));
  return fence.length > 1 || line === "" ? `${fence} ${line} ${fence}` : fence + line + fence;
}

/** Limits the list of failing cases, because GitHub refuses a comment of more than 65,536 characters. */
const MAX_DETAILS_LENGTH = 45_000;

export function markdownReport(report: EvalReport): string {
  const [header = [], ...rows] = buildCheckTable(report, (text) => codeSpan(text).replaceAll("|", "\\|"));
  const table = [header, header.map(() => "-"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  const summaryItems = [
    `- **Score:** ${formatScoreSummary(report)}`,
    ...report.comparisons.map((comparison) => {
      const drops = describeScoreDrops(comparison, codeSpan);
      const dropsNote = drops && `. Cases that scored lower: ${drops}`;
      return `- **Against ${comparisonTargetName(comparison)}:** ${formatComparison(comparison)}${dropsNote}`;
    }),
    `- **Cost:** ${formatCost(report)}`,
    ...report.warnings.map((warning) => `- **Warning:** ${codeSpan(truncate(warning, 1000))}`),
  ];

  const failedCases = failingCases(report);
  let totalLength = 0;
  const details = failedCases
    .map((caseReport) => {
      const { case_id, score, input } = caseReport;
      const reasons = failureReasons(caseReport).map((reason) => `  - ${codeSpan(truncate(reason, 400))}`);
      return [`- ${codeSpan(case_id)} (${formatScore(score)}): ${codeSpan(truncate(input, 160))}`, ...reasons].join(
        "\n",
      );
    })
    .filter((item) => {
      totalLength += item.length;
      return totalLength <= MAX_DETAILS_LENGTH;
    });
  if (details.length < failedCases.length) details.push(`- And ${failedCases.length - details.length} more.`);
  const detailsOpening = `<details><summary>${pluralize(failedCases.length, "failing case")}</summary>`;
  const parts = [
    `### Eval of ${codeSpan(report.skill)}: ${VERDICT_LABELS[report.verdict]}`,
    report.summary,
    summaryItems.join("\n"),
    table.join("\n"),
    ...(failedCases.length > 0 ? [detailsOpening, details.join("\n"), "</details>"] : []),
  ];
  return `${parts.join("\n\n")}\n`;
}

interface JunitTest {
  name: string;
  failures: string[];
  errors: string[];
  output?: string | null;
}

/** The report has one test for each case, and one for each condition that the eval must meet to pass. */
export function junitReport(report: EvalReport): string {
  const { skill, verdict, summary, min_score, comparisons } = report;
  // In an incomplete eval, every condition is reported as an error instead of a pass or a failure.
  const errors = verdict === "incomplete" ? [summary] : [];
  const conditionTest = (name: string, failureMessage: string | false): JunitTest => ({
    name,
    errors,
    failures: failureMessage && errors.length === 0 ? [failureMessage] : [],
  });
  const conditions = [
    conditionTest("every run has a score", false),
    ...(min_score === null
      ? []
      : [conditionTest(`the score is at least ${min_score}`, isBelowMinimum(report) && summary)]),
    ...comparisons.map((comparison) =>
      conditionTest(
        `no regression from ${comparisonTargetName(comparison)}`,
        isRegression(comparison) && describeComparison(comparison),
      ),
    ),
  ];
  const cases = report.case_results.map((caseReport) => ({
    name: `${caseReport.case_id}: ${truncate(oneLine(caseReport.input), 80)}`,
    errors: caseReport.errors,
    failures: caseReport.errors.length > 0 ? [] : failureReasons(caseReport),
    output: caseReport.output,
  }));

  // XML 1.0 cannot hold control characters, even as entities.
  const sanitise = (text: string): string => escapeControlCodes(text).replace(/[\uFFFE\uFFFF]/g, "\uFFFD");
  const problemElement = (lines: string[]): object | undefined =>
    lines.length > 0
      ? { "@_message": sanitise(oneLine(lines[0] ?? "")), "#text": sanitise(lines.join("\n")) }
      : undefined;
  const countAttributes = (tests: JunitTest[]): object => ({
    "@_tests": tests.length,
    "@_failures": tests.filter(({ failures }) => failures.length > 0).length,
    "@_errors": tests.filter(({ errors }) => errors.length > 0).length,
  });
  const suiteElement = (name: string, tests: JunitTest[]): object => ({
    "@_name": name,
    ...countAttributes(tests),
    testcase: tests.map((test) => ({
      "@_classname": name,
      "@_name": sanitise(test.name),
      failure: problemElement(test.failures),
      error: problemElement(test.errors),
      "system-out": test.output ? sanitise(truncate(test.output, 10_000)) : undefined,
    })),
  });
  const testsuite = [suiteElement(skill, cases), suiteElement(`${skill}.verdict`, conditions)];
  return new XmlBuilder({ ignoreAttributes: false, format: true, suppressBooleanAttributes: false }).build({
    "?xml": { "@_version": "1.0", "@_encoding": "UTF-8" },
    testsuites: { "@_name": "whetstone eval", ...countAttributes([...cases, ...conditions]), testsuite },
  });
}

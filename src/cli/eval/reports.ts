// An eval's result for the terminal, as Markdown for a pull request, and as JUnit XML for a CI system.

import XmlBuilder from "fast-xml-builder";
import type { ApiResponse } from "../../client/index.ts";
import {
  baselineName,
  type Comparison,
  describeComparison,
  type EvalResult,
  formatScore,
  isBelowMinimum,
  isRegression,
  POOLED_CHECKS_ID,
} from "../../features/eval/result.ts";
import { mean } from "../../lib/stats/summary.ts";
import { oneLine, pluralize, truncate } from "../../lib/text/strings.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { escapeControlCodes, print, printTable } from "../output.ts";

type Sample = ApiResponse<"GET /jobs/{id}/eval-samples">["items"][number];

/** Summarises one case's runs. Apart from `errors`, it covers only the skill being evaluated, not the comparisons. */
export interface CaseReport {
  case_id: string;
  input: string;
  score: number | null;
  runs: number;
  /** `failed` is the number of runs that failed the check. `reason` comes from the lowest-scoring of those runs. */
  failed_checks: { id: string; question?: string; reason: string; failed: number }[];
  /** Why runs got no score, including the runs for --against and --without-skill. */
  errors: string[];
  /** The output of the run with the lowest score. */
  output: string | null;
}

export interface EvalReport extends EvalResult {
  skill: string;
  job_id: string;
  cost_usd: number;
  /** False if an agent ran, and did not say what it cost. */
  is_cost_complete: boolean;
  case_results: CaseReport[];
}

/** `samples` are in the order in which they ran. */
export function reportCases(samples: Sample[]): CaseReport[] {
  return Array.from(
    Map.groupBy(samples, ({ case_id }) => case_id),
    ([case_id, all]) => {
      const runs = all.filter(({ variant }) => variant === "candidate");
      const scored = runs.filter(({ score }) => score !== null).sort((a, b) => Number(a.score) - Number(b.score));
      const failures = scored.flatMap(({ results }) => results.filter(({ result }) => result === "FAIL"));
      const failed_checks = Array.from(
        Map.groupBy(failures, ({ id }) => id),
        ([id, group]) => ({ id, question: group[0]?.question, reason: group[0]?.reason ?? "", failed: group.length }),
      );
      const errors = all.flatMap(({ variant, failure }) =>
        failure === null
          ? []
          : variant === "candidate"
            ? failure
            : `With ${baselineName({ variant, version: null })}: ${failure}`,
      );
      return {
        case_id,
        input: all[0]?.input ?? "",
        score: scored.length > 0 ? mean(scored.map(({ score }) => Number(score))) : null,
        runs: runs.length,
        failed_checks,
        errors: [...new Set(errors)],
        output: scored[0]?.execution?.output ?? null,
      };
    },
  );
}

const MAX_CASES_SHOWN = 20;
const MAX_SCORE_DROPS_SHOWN = 10;

const VERDICTS: Record<EvalResult["verdict"], string> = {
  passed: "passed",
  below_min_score: "below the minimum score",
  regression: "regression",
  incomplete: "incomplete",
};

const formatSigned = (value: number): string =>
  `${value >= 0.005 ? "+" : ""}${value.toFixed(2).replace("-0.00", "0.00")}`;

function scoreText({ score, interval }: Pick<EvalResult, "score" | "interval">, minimum: number | null = null): string {
  const range = interval ? ` (95% interval ${formatScore(interval.low)} to ${formatScore(interval.high)})` : "";
  return formatScore(score, minimum) + range;
}

/** The score of an incomplete eval leaves out the runs that got no score, so it is never shown as the skill's score. */
function scoreSummary(report: EvalReport): string {
  if (report.verdict === "incomplete") return "none, because some runs got no score";
  return `${scoreText(report, report.min_score)} on ${pluralize(report.cases, "case")}`;
}

function comparisonText(comparison: Comparison): string {
  const { score, change, change_interval: range, repeats, verdict } = comparison;
  if (!verdict || change === null || !range) return "did not finish";
  const interval = `95% interval ${formatSigned(range.low)} to ${formatSigned(range.high)}`;
  return `${formatSigned(change)} from ${formatScore(score)} (${interval}, ${pluralize(repeats, "run")} per case)`;
}

function costText({ cost_usd, is_cost_complete, runs }: EvalReport): string {
  const unknown = is_cost_complete ? "" : ", plus the agent's cost, which it does not report";
  return `${formatUsd(cost_usd)}${unknown}; ${pluralize(runs.done, "run")}, ${runs.cached} from the cache`;
}

function checkRows(report: EvalReport, quote: (text: string) => string): string[][] {
  const rows = report.checks.map(({ id, guard }) => [
    id === POOLED_CHECKS_ID ? "the cases' own checks" : quote(id) + (guard ? " (guard)" : ""),
    ...[report, ...report.comparisons].map(({ checks }) => {
      const check = checks.find((one) => one.id === id);
      return check?.of ? `${Math.round((100 * check.passed) / check.of)}% (${check.passed}/${check.of})` : "none";
    }),
  ]);
  return [["Check", "Pass rate", ...report.comparisons.map((one) => `With ${baselineName(one)}`)], ...rows];
}

/** Cases without a score come first, then the lowest scores. */
function failingCases({ case_results }: EvalReport): CaseReport[] {
  const rank = ({ errors, score }: CaseReport): number => (errors.length > 0 ? -1 : (score ?? 0));
  return case_results
    .filter((one) => one.errors.length + one.failed_checks.length > 0)
    .sort((a, b) => rank(a) - rank(b));
}

function failureReasons({ errors, failed_checks, runs }: CaseReport): string[] {
  const reasons = failed_checks.map(({ id, question, reason, failed }) => {
    const frequency = runs > 1 ? ` (${failed} of ${runs} runs)` : "";
    return `${truncate(question ?? id, 160)}${frequency}: ${reason}`;
  });
  return [...errors.map((error) => `No score: ${error}`), ...reasons].map(oneLine);
}

function describeScoreDrops({ changed_cases, verdict }: Comparison, quote: (text: string) => string): string {
  const drops = verdict ? changed_cases.filter(({ before, after }) => after < before) : [];
  const shown = drops
    .slice(0, MAX_SCORE_DROPS_SHOWN)
    .map(({ case_id, before, after }) => `${quote(case_id)} ${formatScore(before)} → ${formatScore(after)}`);
  return [...shown, ...(drops.length > shown.length ? [`and ${drops.length - shown.length} more`] : [])].join(", ");
}

export function printEvalReport(report: EvalReport): void {
  const failing = failingCases(report);
  for (const one of failing.slice(0, MAX_CASES_SHOWN)) {
    const label = one.errors.length > 0 ? "ERROR" : "FAIL ";
    print(["red", label], ` ${one.case_id}  ${formatScore(one.score)}  `, ["dim", truncate(oneLine(one.input), 80)]);
    for (const reason of failureReasons(one)) print(`      ${truncate(reason, 500)}`);
  }
  if (failing.length > MAX_CASES_SHOWN) print(`And ${failing.length - MAX_CASES_SHOWN} more. --json lists them all.`);
  if (failing.length > 0) print();
  printTable(checkRows(report, (text) => text));
  print();
  print(`Score     ${scoreSummary(report)}`);
  for (const comparison of report.comparisons) {
    print(`Against   ${baselineName(comparison)}: ${comparisonText(comparison)}`);
    const drops = describeScoreDrops(comparison, (text) => text);
    if (drops) print(`          Lower on: ${drops}`);
  }
  print("Verdict   ", [report.verdict === "passed" ? "green" : "red", VERDICTS[report.verdict]]);
  print(`          ${report.summary}`);
  print(`Cost      ${costText(report)}`);
}

/** In a code span, a user's or a model's text cannot become a link, a mention, an image or HTML. */
function codeSpan(text: string): string {
  const line = escapeControlCodes(oneLine(text));
  const fence = "`".repeat(1 + Math.max(0, ...Array.from(line.matchAll(/`+/g), ([run]) => run.length)));
  return fence.length > 1 || line === "" ? `${fence} ${line} ${fence}` : fence + line + fence;
}

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_DETAILS_LENGTH = 45_000;

export function markdownReport(report: EvalReport): string {
  const [header = [], ...rows] = checkRows(report, (text) => codeSpan(text).replaceAll("|", "\\|"));
  const table = [header, header.map(() => "-"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  const facts = [
    `- **Score:** ${scoreSummary(report)}`,
    ...report.comparisons.map((comparison) => {
      const drops = describeScoreDrops(comparison, codeSpan);
      return `- **Against ${baselineName(comparison)}:** ${comparisonText(comparison)}${drops && `. Lower on ${drops}`}`;
    }),
    `- **Cost:** ${costText(report)}`,
    ...report.warnings.map((warning) => `- **Warning:** ${codeSpan(truncate(warning, 1000))}`),
  ];

  const failing = failingCases(report);
  let length = 0;
  const details = failing
    .map((one) => {
      const reasons = failureReasons(one).map((reason) => `  - ${codeSpan(truncate(reason, 400))}`);
      return [
        `- ${codeSpan(one.case_id)} (${formatScore(one.score)}): ${codeSpan(truncate(one.input, 160))}`,
        ...reasons,
      ].join("\n");
    })
    .filter((item) => {
      length += item.length;
      return length <= MAX_DETAILS_LENGTH;
    });
  if (details.length < failing.length) details.push(`- And ${failing.length - details.length} more.`);
  const summary = `<details><summary>${pluralize(failing.length, "failing case")}</summary>`;
  const parts = [
    `### Eval of ${codeSpan(report.skill)}: ${VERDICTS[report.verdict]}`,
    report.summary,
    facts.join("\n"),
    table.join("\n"),
    ...(failing.length > 0 ? [summary, details.join("\n"), "</details>"] : []),
  ];
  return `${parts.join("\n\n")}\n`;
}

interface TestCase {
  name: string;
  failures: string[];
  errors: string[];
  output?: string | null;
}

/** One test for each case, and one for each condition that sets the exit code. */
export function junitReport(report: EvalReport): string {
  const { skill, verdict, summary, min_score, comparisons } = report;
  const errors = verdict === "incomplete" ? [summary] : [];
  const conditionTest = (name: string, failure: string | false): TestCase => ({
    name,
    errors,
    failures: failure && errors.length === 0 ? [failure] : [],
  });
  const conditions = [
    conditionTest("every run has a score", false),
    ...(min_score === null
      ? []
      : [conditionTest(`the score is at least ${min_score}`, isBelowMinimum(report) && summary)]),
    ...comparisons.map((one) =>
      conditionTest(`no regression from ${baselineName(one)}`, isRegression(one) && describeComparison(one)),
    ),
  ];
  const cases = report.case_results.map((one) => ({
    name: `${one.case_id}: ${truncate(oneLine(one.input), 80)}`,
    errors: one.errors,
    failures: one.errors.length > 0 ? [] : failureReasons(one),
    output: one.output,
  }));

  // XML 1.0 cannot hold control characters, even as entities.
  const clean = (text: string): string => escapeControlCodes(text).replace(/[\uFFFE\uFFFF]/g, "\uFFFD");
  const problemElement = (lines: string[]): object | undefined =>
    lines.length > 0 ? { "@_message": clean(oneLine(lines[0] ?? "")), "#text": clean(lines.join("\n")) } : undefined;
  const counts = (tests: TestCase[]): object => ({
    "@_tests": tests.length,
    "@_failures": tests.filter(({ failures }) => failures.length > 0).length,
    "@_errors": tests.filter(({ errors }) => errors.length > 0).length,
  });
  const suite = (name: string, tests: TestCase[]): object => ({
    "@_name": name,
    ...counts(tests),
    testcase: tests.map((test) => ({
      "@_classname": name,
      "@_name": clean(test.name),
      failure: problemElement(test.failures),
      error: problemElement(test.errors),
      "system-out": test.output ? clean(truncate(test.output, 10_000)) : undefined,
    })),
  });
  const testsuite = [suite(skill, cases), suite(`${skill}.verdict`, conditions)];
  return new XmlBuilder({ ignoreAttributes: false, format: true, suppressBooleanAttributes: false }).build({
    "?xml": { "@_version": "1.0", "@_encoding": "UTF-8" },
    testsuites: { "@_name": "whetstone eval", ...counts([...cases, ...conditions]), testsuite },
  });
}

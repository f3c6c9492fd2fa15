import type { Case } from "./cases.ts";
import type { Check, Checklist } from "./checklist.ts";
import { questionOf } from "./mechanical.ts";

export interface CheckResult {
  id: string;
  result: "PASS" | "FAIL";
  reason: string;
}

/** The checklist's items, and the case's expectations as judged checks of weight 1 with ids such as `case-id#2`. */
export function checksFor(checklist: Checklist | null | undefined, testCase?: Case): Check[] {
  const items = (checklist?.items ?? []).map((item) => ({ ...item, question: questionOf(item) }));
  const expected = (testCase?.expectations ?? []).map((question, index) => ({
    id: `${testCase?.id}#${index + 1}`,
    question,
    weight: 1,
    guard: false,
  }));
  return [...items, ...expected];
}

/**
 * The weighted share of checks that passed, guards left out. Null when nothing is scored, or when a scored check has
 * no result: missing data is neither a zero nor a reason to average over the rest.
 */
export function scoreOf(checks: Check[], results: CheckResult[]): number | null {
  let [passed, total] = [0, 0];
  for (const { id, weight } of checks.filter((check) => !check.guard)) {
    const found = results.find((result) => result.id === id);
    if (!found) return null;
    total += weight;
    if (found.result === "PASS") passed += weight;
  }
  return total > 0 ? passed / total : null;
}

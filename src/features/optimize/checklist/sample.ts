import type { CheckResult } from "../../../evals/checklist.ts";
import type { Failure, Usage } from "../../../platform/llm/request.ts";

export type Phase = "baseline" | "search" | "test_original" | "test_best";

/** A check's result, and the part of the sample's score that hangs on it. */
export type Mark = CheckResult & { guard: boolean; share: number };

/** One execution of one text on one case, judged. */
export interface Sample {
  number: number;
  phase: Phase;
  caseId: string;
  /** The changes that the text held, by `attemptOf`. */
  attempts: string[];
  output: string | null;
  marks: Mark[];
  /** Null where a call failed. That is missing data, and `failure` says why. */
  score: number | null;
  failure: Failure | null;
  usages: Usage[];
}

export type Scored = Sample & { score: number };

export function isScored(sample: Sample): sample is Scored {
  return sample.score !== null;
}

export const EXPECTATIONS = "expectations#";

/** Each case has its own expectations, so they are counted together as one check. */
export function columnOf(checkId: string): string {
  return checkId.includes("#") ? EXPECTATIONS : checkId;
}

/** Whether the sample's text had these changes and no others. */
export function holdsExactly(sample: Sample, attempts: string[]): boolean {
  return sample.attempts.length === attempts.length && holdsAll(sample, attempts);
}

export function holdsAll(sample: Sample, attempts: string[]): boolean {
  return attempts.every((attempt) => sample.attempts.includes(attempt));
}

export function failsGuard({ marks }: Sample): boolean {
  return marks.some(({ guard, result }) => guard && result === "FAIL");
}

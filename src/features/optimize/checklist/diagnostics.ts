import type { Case } from "../../../evals/cases.ts";
import { mean } from "../../../lib/stats/summary.ts";
import { truncate } from "../../../lib/text/strings.ts";
import { brokenGuards, type ChangeEffect } from "../decision.ts";
import { attemptId, type CheckDetail, type RoundWithChange, type SearchRound } from "../search/round.ts";
import type { SearchState } from "../search/state.ts";
import { columnOf, holdsAll, holdsExactly, type Mark, type Scored } from "./samples.ts";

const OUTPUT_SHOWN = 1000;

/** What a round's log says of its change. `kept` are the other changes of the best text. */
export function detailsOf(
  round: RoundWithChange,
  effect: ChangeEffect,
  samples: Scored[],
  kept: RoundWithChange[],
): Pick<SearchRound, "before" | "after" | "guard" | "checks"> {
  const attempt = attemptId(round);
  const others = kept.filter((other) => other !== round).map(attemptId);
  const before = measuredScore(samples, others);
  const after = measuredScore(samples, [...others, attempt]);
  const withIt = samples.filter(({ attempts }) => attempts.includes(attempt));
  const hasGuards = effect.checks.some(({ guard }) => guard);
  return {
    ...(before !== null && after !== null ? { before, after } : { before: effect.before, after: effect.after }),
    guard: hasGuards ? (brokenGuards(effect).length > 0 ? "fail" : "pass") : null,
    checks: effect.checks.map(({ error: _, ...check }) => ({ ...check, ...exampleOf(check.id, withIt) })),
  };
}

/** The plain mean of one exact text, if it has met every case that any text has. It needs no regression then. */
function measuredScore(samples: Scored[], attempts: string[]): number | null {
  const cases = [...Map.groupBy(samples, ({ caseId }) => caseId).values()];
  const score = mean(
    cases.map((ofCase) => mean(ofCase.filter((one) => holdsExactly(one, attempts)).map((sample) => sample.score))),
  );
  return Number.isNaN(score) ? null : score;
}

/** The latest verdict on a check, with the output that got it. */
function exampleOf(column: string, samples: Scored[]): Pick<CheckDetail, "result" | "reason" | "output"> {
  const sample = samples.findLast(({ marks }) => marks.some(({ id }) => columnOf(id) === column));
  const marks = sample?.marks.filter(({ id }) => columnOf(id) === column) ?? [];
  const mark = marks.find(({ result }) => result === "FAIL") ?? marks[0];
  if (!mark) return { result: null, reason: null, output: null };
  return {
    result: mark.result,
    reason: truncate(mark.reason, 500),
    output: truncate(sample?.output ?? "", OUTPUT_SHOWN),
  };
}

/** Tells the editor how a change made guards worse. */
export function complaintOf(round: RoundWithChange, effect: ChangeEffect, samples: Scored[]): string {
  const marks = samples.filter(({ attempts }) => attempts.includes(attemptId(round))).flatMap((sample) => sample.marks);
  const reasonOn = (guard: string): string =>
    marks.findLast(({ id, result }) => id === guard && result === "FAIL")?.reason ?? "";
  return brokenGuards(effect)
    .map((id) => `The guard ${id} fails more often: ${truncate(reasonOn(id), 300)}`)
    .join(" ");
}

export function baselineChecks(samples: Scored[]): CheckDetail[] {
  const columns = Map.groupBy(
    samples.flatMap(({ marks }) => marks),
    ({ id }) => columnOf(id),
  );
  return [...columns].map(([id, marks]) => {
    const rate = mean(marks.map(({ result }) => Number(result === "PASS")));
    return { id, guard: marks.some(({ guard }) => guard), before: rate, after: rate, ...exampleOf(id, samples) };
  });
}

/** With this many changes on trial for a check, more would only blur their effects. */
const PENDING_PER_CHECK = 4;
const RECENT_SAMPLES = 12;
const EXAMPLES = 2;

/**
 * The failures that no change is known to mend, for the editor. A failure counts only if its text held every kept
 * and pending change for that check: otherwise the editor would mend the same fault twice.
 */
export function failuresOf(samples: Scored[], ledger: SearchState, cases: Case[]): Record<string, string> | null {
  const entries = samples.flatMap((sample) =>
    sample.marks.filter(({ share }) => share > 0).map((mark) => ({ mark, sample })),
  );
  const columns = Map.groupBy(entries, ({ mark }) => columnOf(mark.id));
  const { kept, pending } = ledger;

  const failures = [...columns].flatMap(([id, column]) => {
    const concerns = ({ idea }: RoundWithChange): boolean => {
      const aim = columnOf(idea.check_id ?? "");
      return aim === id || !columns.has(aim);
    };
    if (pending.filter(concerns).length >= PENDING_PER_CHECK) return [];
    const needed = [...kept, ...pending].filter(concerns).map(attemptId);
    return column
      .filter(({ sample }) => holdsAll(sample, needed))
      .slice(-RECENT_SAMPLES)
      .filter(({ mark }) => mark.result === "FAIL");
  });
  if (failures.length === 0) return null;

  const caseOf = ({ caseId }: Scored): Case | undefined => cases.find(({ id }) => id === caseId);
  const examples = [...new Set(failures.map(({ sample }) => sample))]
    .sort((a, b) => b.number - a.number)
    .slice(0, EXAMPLES);
  return {
    failures: failures.map(({ mark, sample }) => failureLine(mark, caseOf(sample))).join("\n"),
    failed_examples: examples
      .map(
        (sample) =>
          `Input: ${truncate(caseOf(sample)?.input ?? "", 300)}\nOutput: ${truncate(sample.output ?? "", 700)}`,
      )
      .join("\n\n"),
  };
}

function failureLine({ id, reason }: Mark, testCase: Case | undefined): string {
  const expectation = id.includes("#") && testCase?.expectations?.[Number(id.split("#").at(-1)) - 1];
  return `${id}${expectation ? ` (${truncate(expectation, 300)})` : ""}: ${truncate(reason, 300)}`;
}

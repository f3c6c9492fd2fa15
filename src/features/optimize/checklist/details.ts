import { mean } from "../../../lib/stats/summary.ts";
import { truncate } from "../../../lib/text/strings.ts";
import { attemptOf, type CheckDetail, type Round, type RoundWithIdea } from "../search/round.ts";
import type { Effect } from "./effects.ts";
import { columnOf, holdsExactly, type Scored } from "./sample.ts";
import { brokenGuards } from "./verdicts.ts";

const OUTPUT_SHOWN = 1000;

/** What a round's log says of its change. `kept` are the other changes of the best text. */
export function detailsOf(
  round: RoundWithIdea,
  effect: Effect,
  samples: Scored[],
  kept: RoundWithIdea[],
): Pick<Round, "before" | "after" | "guard" | "checks"> {
  const attempt = attemptOf(round);
  const others = kept.filter((other) => other !== round).map(attemptOf);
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
export function complaintOf(round: RoundWithIdea, effect: Effect, samples: Scored[]): string {
  const marks = samples.filter(({ attempts }) => attempts.includes(attemptOf(round))).flatMap((sample) => sample.marks);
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

import { columnOf, holdsExactly, type Mark, type Scored } from "./sample.ts";

/** A line is not given up on fewer samples than this. */
const FEWEST_SAMPLES = 6;

export type Review = { verdict: "needed" | "needless" } | { verdict: "unsure"; caseIds: string[] };

/**
 * The rule for whether the best text can do without a kept change. A later change can make an earlier one needless,
 * and a regression that adds effects up is slow to see that. So this looks at the text without the change, on each
 * case where the change seemed to mend `check`. One failure of what the change is known to pass settles it.
 */
export function reviewOf(attempt: string, others: string[], check: string, samples: Scored[]): Review {
  const marksOf = (chosen: Scored[], result: Mark["result"]): Set<string> =>
    new Set(chosen.flatMap(({ marks }) => marks.filter((mark) => mark.result === result).map(({ id }) => id)));
  const witnesses = [...Map.groupBy(samples, ({ caseId }) => caseId)].flatMap(([caseId, ofCase]) => {
    const passedWith = marksOf(
      ofCase.filter(({ attempts }) => attempts.includes(attempt)),
      "PASS",
    );
    const failedWithout = marksOf(
      ofCase.filter(({ attempts }) => !attempts.includes(attempt)),
      "FAIL",
    );
    const isMended = [...passedWith.intersection(failedWithout)].some((id) => columnOf(id) === check);
    const without = ofCase.filter((sample) => holdsExactly(sample, others));
    return isMended
      ? { caseId, tries: without.length, isMissed: !marksOf(without, "FAIL").isDisjointFrom(passedWith) }
      : [];
  });

  if (witnesses.length === 0 || witnesses.some(({ isMissed }) => isMissed)) return { verdict: "needed" };
  const each = Math.ceil(FEWEST_SAMPLES / witnesses.length);
  const caseIds = witnesses.flatMap(({ caseId, tries }) => Array<string>(Math.max(0, each - tries)).fill(caseId));
  return caseIds.length > 0 ? { verdict: "unsure", caseIds } : { verdict: "needless" };
}

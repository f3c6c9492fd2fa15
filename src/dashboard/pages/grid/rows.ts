// Turns the runs of two texts into the rows of a grid of cases by checks. A run without a score is missing data: it is
// neither a failure nor a difference.

import { mean } from "../../../lib/stats/summary.ts";

/** Which of the two compared texts a run used. */
export type Side = "before" | "after";

export interface GridRun {
  /** The rowid of the run's row in the table of samples. */
  rowid: number;
  case_id: string;
  side: Side;
  score: number | null;
  failedCheckIds: string[];
}

/** The runs of one case with one text. */
export interface SideSummary {
  scoredCount: number;
  unscoredCount: number;
  /** The mean of the scored runs. */
  score: number | null;
  /** How many of the scored runs failed each check. */
  failures: Map<string, number>;
  /** The run to show: the worst scored run, or an unscored run if none has a score. */
  representativeRun: GridRun | undefined;
}

export type GridRow = { case_id: string } & Record<Side, SideSummary>;

/** The floating-point tolerance for comparing scores. */
const EPSILON = 1e-9;

function summarize(runs: GridRun[]): SideSummary {
  const scoredRuns = runs.filter((run): run is GridRun & { score: number } => run.score !== null);
  const failures = new Map<string, number>();
  for (const id of scoredRuns.flatMap(({ failedCheckIds }) => failedCheckIds))
    failures.set(id, (failures.get(id) ?? 0) + 1);
  return {
    scoredCount: scoredRuns.length,
    unscoredCount: runs.length - scoredRuns.length,
    score: scoredRuns.length > 0 ? mean(scoredRuns.map(({ score }) => score)) : null,
    failures,
    representativeRun:
      scoredRuns.toSorted((a, b) => a.score - b.score || b.failedCheckIds.length - a.failedCheckIds.length)[0] ??
      runs[0],
  };
}

function scoreChange({ before, after }: GridRow): number {
  return before.score === null || after.score === null ? 0 : after.score - before.score;
}

/** Sorts the cases by how much their score dropped, largest drop first, and then by lowest score. */
export function buildRows(runs: GridRun[]): GridRow[] {
  return Array.from(
    Map.groupBy(runs, ({ case_id }) => case_id),
    ([case_id, caseRuns]) => {
      const { before = [], after = [] } = Object.groupBy(caseRuns, ({ side }) => side);
      return { case_id, before: summarize(before), after: summarize(after) };
    },
  ).sort(
    (a, b) =>
      Math.min(scoreChange(a), 0) - Math.min(scoreChange(b), 0) ||
      (a.after.score ?? 1) - (b.after.score ?? 1) ||
      a.case_id.localeCompare(b.case_id, "en", { numeric: true }),
  );
}

function hasDifference(row: GridRow): boolean {
  const { before, after } = row;
  if (before.scoredCount === 0 || after.scoredCount === 0) return false;
  const failureRate = ({ failures, scoredCount }: SideSummary, id: string): number =>
    (failures.get(id) ?? 0) / scoredCount;
  const checkIds = [...before.failures.keys(), ...after.failures.keys()];
  return (
    Math.abs(scoreChange(row)) > EPSILON || checkIds.some((id) => failureRate(before, id) !== failureRate(after, id))
  );
}

export const ROW_FILTERS = {
  // This filter also looks at the score, because retention deletes the results of the checks but keeps the score.
  failures: ({ after }: GridRow): boolean => after.failures.size > 0 || (after.score ?? 1) < 1 - EPSILON,
  differences: hasDifference,
  unscored: ({ before, after }: GridRow): boolean => before.unscoredCount + after.unscoredCount > 0,
};

export interface Tally {
  passed: number;
  total: number;
}

/** Counts the passes of these checks, summed over all of the checks and all scored runs. */
export function tallyOf({ scoredCount, failures }: SideSummary, checkIds: string[]): Tally {
  const total = scoredCount * checkIds.length;
  return { passed: checkIds.reduce((passed, id) => passed - (failures.get(id) ?? 0), total), total };
}

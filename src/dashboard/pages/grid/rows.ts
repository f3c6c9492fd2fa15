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
  /** The ids of the checks that the run failed. */
  failed: string[];
}

/** The runs of one case with one text. */
export interface SideSummary {
  scored: number;
  unscored: number;
  score: number | null;
  /** How many of the scored runs failed each check. */
  failures: Map<string, number>;
  /** The run to show: the one that did worst, or an unscored one if none has a score. */
  shownRun: GridRun | undefined;
}

export type GridRow = { case_id: string } & Record<Side, SideSummary>;

const TOLERANCE = 1e-9;

function summarize(runs: GridRun[]): SideSummary {
  const scored = runs.filter((run): run is GridRun & { score: number } => run.score !== null);
  const failures = new Map<string, number>();
  for (const id of scored.flatMap(({ failed }) => failed)) failures.set(id, (failures.get(id) ?? 0) + 1);
  return {
    scored: scored.length,
    unscored: runs.length - scored.length,
    score: scored.length > 0 ? mean(scored.map(({ score }) => score)) : null,
    failures,
    shownRun: scored.toSorted((a, b) => a.score - b.score || b.failed.length - a.failed.length)[0] ?? runs[0],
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

function differs(row: GridRow): boolean {
  const { before, after } = row;
  if (before.scored === 0 || after.scored === 0) return false;
  const rate = ({ failures, scored }: SideSummary, id: string): number => (failures.get(id) ?? 0) / scored;
  const ids = [...before.failures.keys(), ...after.failures.keys()];
  return Math.abs(scoreChange(row)) > TOLERANCE || ids.some((id) => rate(before, id) !== rate(after, id));
}

export const ROW_FILTERS = {
  // This also tests the score, because retention deletes the results of the checks but keeps the score.
  failures: ({ after }: GridRow): boolean => after.failures.size > 0 || (after.score ?? 1) < 1 - TOLERANCE,
  differences: differs,
  unscored: ({ before, after }: GridRow): boolean => before.unscored + after.unscored > 0,
};

export interface Tally {
  passed: number;
  total: number;
}

/** Counts the passes of these checks, summed over all of the checks and all scored runs. */
export function tallyOf({ scored, failures }: SideSummary, checkIds: string[]): Tally {
  const total = scored * checkIds.length;
  return { passed: checkIds.reduce((passed, id) => passed - (failures.get(id) ?? 0), total), total };
}

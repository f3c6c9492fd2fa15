// Builds the rows of the results grid, which compares two texts of a skill. Each row summarises the samples of one
// case. A sample without a score is missing data: it counts as neither a failure nor a difference between the texts.

import { mean, SCORE_TOLERANCE } from "../../../lib/stats/summary.ts";

/** Which of the two compared texts a sample used. If the grid shows only one text, it is the `after` side. */
export type Side = "before" | "after";

export interface GridSample {
  /** The sample's SQLite rowid. */
  rowid: number;
  case_id: string;
  side: Side;
  score: number | null;
  failedCheckIds: string[];
}

/** The samples of one case with one text. */
export interface SideSummary {
  scoredCount: number;
  unscoredCount: number;
  /** The mean score, or null if no sample has a score. */
  score: number | null;
  /** How many of the scored samples failed each check. */
  failuresByCheck: Map<string, number>;
  /** The sample to show: the one with the lowest score, or an unscored one if none has a score. */
  representativeSample: GridSample | undefined;
}

export type GridRow = { case_id: string } & Record<Side, SideSummary>;

function summarize(samples: GridSample[]): SideSummary {
  const scoredSamples = samples.filter((sample): sample is GridSample & { score: number } => sample.score !== null);
  const failuresByCheck = new Map<string, number>();
  for (const id of scoredSamples.flatMap(({ failedCheckIds }) => failedCheckIds))
    failuresByCheck.set(id, (failuresByCheck.get(id) ?? 0) + 1);
  return {
    scoredCount: scoredSamples.length,
    unscoredCount: samples.length - scoredSamples.length,
    score: scoredSamples.length > 0 ? mean(scoredSamples.map(({ score }) => score)) : null,
    failuresByCheck,
    representativeSample:
      scoredSamples.toSorted((a, b) => a.score - b.score || b.failedCheckIds.length - a.failedCheckIds.length)[0] ??
      samples[0],
  };
}

function scoreChange({ before, after }: GridRow): number {
  return before.score === null || after.score === null ? 0 : after.score - before.score;
}

/** Sorts the cases by how much their score dropped, largest drop first, and then by lowest score. */
export function buildRows(samples: GridSample[]): GridRow[] {
  return Array.from(
    Map.groupBy(samples, ({ case_id }) => case_id),
    ([case_id, caseSamples]) => {
      const { before = [], after = [] } = Object.groupBy(caseSamples, ({ side }) => side);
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
  const failureRate = ({ failuresByCheck, scoredCount }: SideSummary, id: string): number =>
    (failuresByCheck.get(id) ?? 0) / scoredCount;
  const checkIds = [...before.failuresByCheck.keys(), ...after.failuresByCheck.keys()];
  return (
    Math.abs(scoreChange(row)) > SCORE_TOLERANCE ||
    checkIds.some((id) => failureRate(before, id) !== failureRate(after, id))
  );
}

export const ROW_FILTERS = {
  // A score below 1 also counts as a failure, because retention deletes a sample's check results but keeps its score.
  failures: ({ after }: GridRow): boolean => after.failuresByCheck.size > 0 || (after.score ?? 1) < 1 - SCORE_TOLERANCE,
  differences: hasDifference,
  unscored: ({ before, after }: GridRow): boolean => before.unscoredCount + after.unscoredCount > 0,
};

export interface PassCount {
  passed: number;
  total: number;
}

/** Counts how often the given checks passed, over all of the scored samples. */
export function countPasses({ scoredCount, failuresByCheck }: SideSummary, checkIds: string[]): PassCount {
  const total = scoredCount * checkIds.length;
  return { passed: checkIds.reduce((passed, id) => passed - (failuresByCheck.get(id) ?? 0), total), total };
}

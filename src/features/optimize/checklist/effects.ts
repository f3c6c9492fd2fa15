import { fitLogistic, logistic } from "../../../lib/stats/logistic.ts";
import { mean, sum } from "../../../lib/stats/summary.ts";
import { columnOf, type Mark, type Scored } from "./sample.ts";

/** How likely a change is to move a check much, before any sample is seen. */
const CHANCE_OF_EFFECT = { aimedAt: 0.6, unknown: 0.25, other: 0.015 };
/** Older discarded changes are counted as noise, which bounds the time of a fit. */
const DISCARDS_FITTED = 24;

/** A change whose effect is wanted. */
export interface FittedChange {
  attempt: string;
  checkId: string | null;
  isKept: boolean;
}

/** The best text's expected result without and with a change. `error` is the standard error of the difference. */
export interface Estimate {
  before: number;
  after: number;
  error: number;
}

export interface Effect extends Estimate {
  /** The same for each check's pass rate. */
  checks: (Estimate & { id: string; guard: boolean })[];
}

type Entry = Mark & { sample: Scored };

/**
 * Tells apart the effects of changes that shared executions. Each check gets a regression of its results on which
 * changes were present, with a level for each case, since some cases are harder than others.
 */
export function estimateEffects(samples: Scored[], candidates: FittedChange[]): Effect[] {
  const entries = samples.flatMap((sample) => sample.marks.map((mark) => ({ ...mark, sample })));
  const columns = Map.groupBy(entries, ({ id }) => columnOf(id));
  const live = candidates.map(({ attempt }) => attempt);
  const discarded = [...new Set(samples.flatMap(({ attempts }) => attempts))].filter((one) => !live.includes(one));
  const fitted = [...live, ...discarded.slice(-DISCARDS_FITTED)];
  const caseCount = new Set(samples.map(({ caseId }) => caseId)).size;

  const perColumn = [...columns].map(([id, column]) => {
    const guard = column.some((entry) => entry.guard);
    const chances = fitted.map((_, index) => {
      const aim = columnOf(candidates[index]?.checkId ?? "");
      if (aim === id) return CHANCE_OF_EFFECT.aimedAt;
      return guard || !columns.has(aim) ? CHANCE_OF_EFFECT.unknown : CHANCE_OF_EFFECT.other;
    });
    const groups = [...Map.groupBy(column, (entry) => `${entry.sample.caseId}\n${entry.id}`).values()];
    const share = sum(groups.map(([entry]) => entry?.share ?? 0)) / caseCount;
    return { id, guard, share, estimates: estimateColumn(groups, fitted, chances, candidates) };
  });

  return candidates.map((_, index) => {
    const parts = perColumn.map(({ id, guard, share, estimates }) => ({
      id,
      guard,
      share,
      ...(estimates[index] as Estimate),
    }));
    return {
      before: sum(parts.map(({ share, before }) => share * before)),
      after: sum(parts.map(({ share, after }) => share * after)),
      error: Math.hypot(...parts.map(({ share, error }) => share * error)),
      checks: parts.map(({ share: _share, ...check }) => check),
    };
  });
}

function estimateColumn(
  groups: Entry[][],
  fitted: string[],
  chances: number[],
  candidates: FittedChange[],
): Estimate[] {
  const results = new Set(groups.flat().map(({ result }) => result));
  if (results.size === 1) {
    const rate = Number(results.has("PASS"));
    return candidates.map(() => ({ before: rate, after: rate, error: 0 }));
  }
  const observe = ({ sample, result }: Entry) => ({
    features: sample.attempts.map((attempt) => fitted.indexOf(attempt)).filter((index) => index >= 0),
    outcome: result === "PASS",
  });
  const {
    weights,
    variances,
    intercepts: levels,
  } = fitLogistic(
    groups.map((group) => group.map(observe)),
    chances,
  );
  const ofBest = sum(weights.filter((_, index) => candidates[index]?.isKept));
  const rateAt = (shift: number): number => mean(levels.map((level) => logistic(level + shift)));

  return candidates.map(({ isKept }, index) => {
    const weight = weights[index] || 1e-6;
    const without = isKept ? ofBest - weight : ofBest;
    const [before, after] = [rateAt(without), rateAt(without + weight)];
    return { before, after, error: ((after - before) / weight) * Math.sqrt(variances[index] ?? 0) };
  });
}

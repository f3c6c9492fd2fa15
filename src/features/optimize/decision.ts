import { fitLogistic, logistic } from "../../lib/stats/logistic.ts";
import { clamp, mean, sum } from "../../lib/stats/summary.ts";
import { columnOf, holdsExactly, type Mark, type Scored } from "./checklist/samples.ts";
import type { MetricOptions } from "./options.ts";
import type { RoundVerdict } from "./search/round.ts";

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
export interface EffectEstimate {
  before: number;
  after: number;
  error: number;
}

export interface ChangeEffect extends EffectEstimate {
  /** The same for each check's pass rate. */
  checks: (EffectEstimate & { id: string; guard: boolean })[];
}

type Entry = Mark & { sample: Scored };

/**
 * Tells apart the effects of changes that shared executions. Each check gets a regression of its results on which
 * changes were present, with a level for each case, since some cases are harder than others.
 */
export function estimateEffects(samples: Scored[], candidates: FittedChange[]): ChangeEffect[] {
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
      ...(estimates[index] as EffectEstimate),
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
): EffectEstimate[] {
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

type Range = [tight: number, ample: number];

/** The chance of a real gain that a change needs, on a tight budget and on an ample one. */
const TO_KEEP: Range = [0.8, 0.97];
const TO_KEEP_WHEN_DUE: Range = [0.55, 0.9];
const TO_STAY_AT_THE_END: Range = [0.5, 0.75];
const TO_STAY = 0.4;
/** The chance at which a tie, or a kept change, is taken as settled. */
const SETTLED = 0.85;
/** The chance of harm at which a guard counts as broken. A kept change is looked at again and again, so it gets more. */
const BROKEN = { pending: 0.8, kept: 0.95 };
/** From this chance of harm on, a guard is looked into further. */
const SUSPECT = 0.5;
/** How many samples a change is on trial for, at least and at most. */
const AGE = { toDiscard: 6, toKeep: 12, toTie: 24, due: 72 };
const FEWEST_SCORED = 3;
/** A smaller gain is noise, whatever `min_delta` says. */
const SMALLEST_GAIN = 0.002;
/** A score, or a guard's pass rate, that moves by less than this has not moved. */
const TIE = 0.02;

/** What is known of a change. */
export interface ChangeEvidence {
  effect: ChangeEffect;
  shortens: boolean;
  /** Samples ordered since it went on trial. */
  age: number;
  /** Of the samples that held it, how many were scored and how many are missing. */
  scored: number;
  missing: number;
}

export interface Bar {
  minDelta: number;
  /** From 0, where the budget is tight, to 1, where it pays for all the evidence that one could want. */
  care: number;
  /** How many samples the budget still holds for each round to come. */
  samplesPerRound: number;
  /** No more samples will be taken. */
  isLastCall: boolean;
}

/** The rule for a change on trial. */
export function verdictOnPending({ effect, shortens, age, scored, missing }: ChangeEvidence, bar: Bar): RoundVerdict {
  const isDue = bar.isLastCall || age >= AGE.due;
  if (scored < FEWEST_SCORED) {
    if (missing >= FEWEST_SCORED && (scored === 0 || isDue)) return "missing_data";
    return isDue ? "unfinished" : "pending";
  }
  const holdsGuards = brokenGuards(effect).length === 0;
  const helps = chanceToHelp(effect, bar.minDelta);
  const isSuspect = holdsGuards && !isDue && brokenGuards(effect, SUSPECT).length > 0;
  if (isDue ? helps >= needed(TO_KEEP_WHEN_DUE, bar) : helps >= needed(TO_KEEP, bar) && age >= AGE.toKeep) {
    if (isSuspect) return "pending";
    return holdsGuards ? "helps" : "breaks_guard";
  }
  if (shortens) {
    const ties = chanceAbove(effect, -TIE);
    if (ties >= SETTLED && age >= AGE.toTie && !isSuspect) return holdsGuards ? "shorter" : "no_help";
    if (ties >= TO_STAY && !isDue) return "pending";
  }
  if (isDue) return bar.isLastCall ? "unfinished" : "no_help";
  // With little money, a new idea is a better bet than more samples of a doubtful one.
  const hopeless = clamp(1 / bar.samplesPerRound, 0.1, TO_STAY);
  return helps < hopeless && age >= AGE.toDiscard ? "no_help" : "pending";
}

/** The rule for a kept change, as more samples come in. */
export function verdictOnKept(evidence: ChangeEvidence, bar: Bar): "stays" | "pruned" {
  const least = bar.isLastCall ? needed(TO_STAY_AT_THE_END, bar) : TO_STAY;
  const isBroken = brokenGuards(evidence.effect, bar.isLastCall ? BROKEN.pending : BROKEN.kept).length > 0;
  return isBroken || standingOf(evidence, bar.minDelta) < least ? "pruned" : "stays";
}

/** How likely a kept change is to deserve its place. One that shortens the skill need only do no harm. */
export function standingOf({ effect, shortens }: ChangeEvidence, minDelta: number): number {
  return shortens ? chanceAbove(effect, -TIE) : chanceToHelp(effect, minDelta);
}

/** Promising changes go into more samples, so that the others are tried beside what will be kept. */
export function chanceToInclude(standing: number, isKept: boolean, effect?: ChangeEffect): number {
  if (effect && brokenGuards(effect, SUSPECT).length > 0) return 0.5;
  return isKept && standing >= SETTLED ? 1 : clamp(standing, 0.3, 0.8);
}

export function chanceToHelp(effect: EffectEstimate, minDelta: number): number {
  return chanceAbove(effect, Math.max(minDelta, SMALLEST_GAIN));
}

export function brokenGuards({ checks }: ChangeEffect, sureness = BROKEN.pending): string[] {
  return checks.filter((check) => check.guard && 1 - chanceAbove(check, -TIE) >= sureness).map(({ id }) => id);
}

function needed([tight, ample]: Range, { care }: Bar): number {
  return tight + care * (ample - tight);
}

/** The chance that the true difference is above `margin`, by the logistic likeness of the normal curve. */
function chanceAbove({ before, after, error }: EffectEstimate, margin: number): number {
  return logistic((1.702 * (after - before - margin)) / Math.max(error, 1e-9));
}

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

/** Differences this small come from floating point. */
const EPSILON = 1e-12;

/** A number, or a command's output that is one and nothing else. */
export function parseMetricValue(value: unknown): number | null {
  const isNumeral = typeof value === "string" && /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(value.trim());
  const number = isNumeral ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : null;
}

/** How much better `value` is than `than`. */
export function metricGain(value: number, than: number, direction: MetricOptions["direction"]): number {
  return direction === "higher" ? value - than : than - value;
}

/** The rule for one measurement of a change against the best so far. */
export function decideOnMetricGain(gain: number, minDelta: number, shortens: boolean): RoundVerdict {
  if (gain > minDelta + EPSILON) return "helps";
  return shortens && gain >= -minDelta - EPSILON ? "shorter" : "no_help";
}

export function isConfirmedBy(first: number, second: number, within: number): boolean {
  return Math.abs(second - first) <= within * Math.abs(first) + EPSILON;
}

/** Measured against the baseline, so that small losses cannot add up. */
export function metricGuardHolds(
  value: number,
  baseline: number,
  guard: Exclude<MetricOptions["guard"], boolean>,
): boolean {
  return metricGain(value, baseline, guard.direction) >= -guard.tolerance * Math.abs(baseline) - EPSILON;
}

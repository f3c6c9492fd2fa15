import { mean, sumOfSquares } from "./summary.ts";

export interface ConfidenceInterval {
  low: number;
  high: number;
}

/** Where the expansion below is off in the third digit or sooner. */
const T_FOR_FEW = [12.706, 4.303, 3.182, 2.776];
const Z = 1.959964;
/** The normal quantile for a power of 80%. */
const Z_POWER = 0.841621;

/** The 97.5% quantile of Student's t, by Fisher's expansion. */
export function tCriticalValue(freedom: number): number {
  return (
    T_FOR_FEW[freedom - 1] ??
    Z +
      (Z ** 3 + Z) / (4 * freedom) +
      (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * freedom ** 2) +
      (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / (384 * freedom ** 3) +
      (79 * Z ** 9 + 776 * Z ** 7 + 1482 * Z ** 5 - 1920 * Z ** 3 - 945 * Z) / (92160 * freedom ** 4)
  );
}

/**
 * The two-sided 95% t interval of the mean difference, or null for fewer than two pairs. A few coarse scores can
 * agree by luck, so the spread is taken to be at least that of one pair showing no difference.
 */
export function pairedTInterval(differences: number[]): ConfidenceInterval | null {
  const count = differences.length;
  if (count < 2) return null;
  const centre = mean(differences);
  const squares = Math.max(sumOfSquares(differences), centre ** 2);
  const margin = tCriticalValue(count - 1) * Math.sqrt(squares / (count - 1) / count);
  return { low: centre - margin, high: centre + margin };
}

/** About the smallest true difference that the interval sets above zero in four tests of five. */
export function minDetectableEffect(spreadOfPairs: number, count: number): number {
  return ((tCriticalValue(count - 1) + Z_POWER) * spreadOfPairs) / Math.sqrt(count);
}

export interface Proportion {
  hits: number;
  of: number;
}

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let i = 1; i <= k; i++) sum += Math.log((n - k + i) / i);
  return sum;
}

/** Fisher's exact test: the chance that `high` would be at least this far ahead of `low` if both were alike. */
export function fisherExactPValue(high: Proportion, low: Proportion): number {
  const hits = high.hits + low.hits;
  const all = logChoose(high.of + low.of, hits);
  let chance = 0;
  for (let own = high.hits; own <= Math.min(hits, high.of); own++) {
    chance += Math.exp(logChoose(high.of, own) + logChoose(low.of, hits - own) - all);
  }
  return Math.min(1, chance);
}

/** The chance that at least `hits` of some independent events happen, each with a chance of its own. */
export function poissonBinomialTail(hits: number, chances: number[]): number {
  if (hits <= 0) return 1;
  // exactly[k] is the chance of k hits so far. Summing the tail directly keeps very small results accurate.
  const exactly = new Float64Array(hits);
  exactly[0] = 1;
  let reached = 0;
  for (const chance of chances) {
    reached += (exactly[hits - 1] as number) * chance;
    for (let k = hits - 1; k >= 0; k--)
      exactly[k] = (exactly[k] as number) * (1 - chance) + (exactly[k - 1] ?? 0) * chance;
  }
  return reached;
}

/** Two measures taken under like conditions. Neither is negative. */
export type MatchedPair = [control: number, candidate: number];

/** The shares of wealth that are staked side by side, from those that suit a slight effect to those for a plain one. */
const STAKES = [0.15, 0.3, 0.6];
/** A fair game ever multiplies a gambler's wealth by 40 with a chance of 2.5% at most. Two gamblers make it 5%. */
const WEALTH_TO_WIN = 40;
const LARGEST_RATIO = 100;

/**
 * Bets on each pair in turn that the candidate is `side` of `ratio` times the control, and gives the wealth after each.
 * If it is that multiple, each difference is as likely up as down, and the bets are fair however large they are.
 * So they can be sized by the differences so far, and the test is as keen on light edits as on heavy ones.
 */
function* wealthAfterEach(pairs: MatchedPair[], ratio: number, side: 1 | -1): Generator<number> {
  const wealths = STAKES.map(() => 1);
  let squares = 0;
  let informative = 0;
  for (const [control, candidate] of pairs) {
    const difference = side * (candidate - ratio * control);
    squares += difference ** 2;
    if (difference !== 0) {
      const standardised = difference / Math.sqrt(squares / ++informative);
      STAKES.forEach((stake, at) => {
        wealths[at] = (wealths[at] as number) * (1 + Math.tanh(stake * standardised));
      });
    }
    yield mean(wealths);
  }
}

/** The first moment at which the candidate is clearly higher or lower. It stays valid when asked after every pair. */
export function sequentialTest(pairs: MatchedPair[]): { side: "higher" | "lower"; pairs: number } | null {
  const winsAfter = (side: 1 | -1): number =>
    [...wealthAfterEach(pairs, 1, side)].findIndex((wealth) => wealth >= WEALTH_TO_WIN) + 1 || Number.POSITIVE_INFINITY;
  const [higher, lower] = [winsAfter(1), winsAfter(-1)];
  return higher === lower ? null : { side: higher < lower ? "higher" : "lower", pairs: Math.min(higher, lower) };
}

/** The ratios of candidate to control that the same bets have not ruled out: a 95% interval. Null is no upper end. */
export function ratioConfidenceInterval(pairs: MatchedPair[]): [low: number, high: number | null] {
  const edge = (side: 1 | -1): number | null => {
    const isRuledOut = (logRatio: number): boolean =>
      wealthAfterEach(pairs, Math.exp(logRatio), side).some((wealth) => wealth >= WEALTH_TO_WIN);
    let [out, within] = [-side * Math.log(LARGEST_RATIO), side * Math.log(LARGEST_RATIO)];
    if (!isRuledOut(out)) return null;
    // The first halving falls on a ratio of 1, so the interval leaves that out exactly when there is a clear lead.
    for (let halving = 0; halving < 16; halving++) {
      const middle = (out + within) / 2;
      if (isRuledOut(middle)) out = middle;
      else within = middle;
    }
    return Math.exp(within);
  };
  return [edge(1) ?? 0, edge(-1)];
}

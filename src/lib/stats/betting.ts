import { mean } from "./summary.ts";

/** Two measures taken under like conditions. Neither is negative. */
export type Matched = [control: number, candidate: number];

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
function* wealthAfterEach(pairs: Matched[], ratio: number, side: 1 | -1): Generator<number> {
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
export function firstClearLead(pairs: Matched[]): { side: "higher" | "lower"; pairs: number } | null {
  const winsAfter = (side: 1 | -1): number =>
    [...wealthAfterEach(pairs, 1, side)].findIndex((wealth) => wealth >= WEALTH_TO_WIN) + 1 || Number.POSITIVE_INFINITY;
  const [higher, lower] = [winsAfter(1), winsAfter(-1)];
  return higher === lower ? null : { side: higher < lower ? "higher" : "lower", pairs: Math.min(higher, lower) };
}

/** The ratios of candidate to control that the same bets have not ruled out: a 95% interval. Null is no upper end. */
export function ratioInterval(pairs: Matched[]): [low: number, high: number | null] {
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

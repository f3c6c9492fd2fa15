import { MIN_OCCURRENCES } from "./habit.ts";
import { type Change, holdersIn, type Pair, repeated } from "./pair.ts";

/** How much a text was edited. */
export interface Churn {
  tokens: number;
  removed: number;
  added: number;
  /** Changes that removed something, and those among them that put nothing in its place. */
  changes: number;
  cuts: number;
}

/** What these people do anyway, against which a habit must stand out. */
export interface Background {
  /** The changes of each pair, without those so common in the set that they are plainly habits themselves. */
  stray: Map<Pair, Change[]>;
  /** Pairs that count as separate evidence. */
  independent: Set<Pair>;
  /** How many different tokens stand in enough drafts to start a habit. */
  vocabulary: number;
  /** How often each token was written in, and all of them. */
  written: Map<string, number>;
  writtenInAll: number;
}

/** With more changes than this a final is a rewrite, and another rewrite of the same draft meets the same flaws. */
const REWRITE = 10;

export function backgroundOf(pairs: Pair[]): Background {
  const common = new Set(
    repeated(pairs, Math.max(MIN_OCCURRENCES, pairs.length / 2), ({ changes }) =>
      changes.map((change): [string, Change] => [`${change.before}\n${change.after}`, change]),
    ).flat(),
  );
  const stray = new Map(pairs.map((pair) => [pair, pair.changes.filter((change) => !common.has(change))]));
  const rewrites = Map.groupBy(
    pairs.filter((pair) => pair.changes.length > REWRITE),
    (pair) => pair.draft.text,
  );
  const repeats = new Set([...rewrites.values()].flatMap((same) => same.slice(1)));
  const written = new Map<string, number>();
  for (const { final, addedBy } of pairs) {
    for (const [at, key] of final.keys.entries()) if (addedBy[at]) written.set(key, (written.get(key) ?? 0) + 1);
  }
  const shared = [...holdersIn(pairs).values()].filter((holders) => holders >= MIN_OCCURRENCES);
  return {
    stray,
    independent: new Set(pairs).difference(repeats),
    vocabulary: shared.length,
    written,
    writtenInAll: [...written.values()].reduce((sum, count) => sum + count, 0),
  };
}

export function churnOf(tokens: number, changes: Change[]): Churn {
  const churn = { tokens, removed: 0, added: 0, changes: 0, cuts: 0 };
  for (const { from, to, newFrom, newTo } of changes) {
    churn.removed += to - from;
    churn.added += newTo - newFrom;
    churn.changes += Number(to > from);
    churn.cuts += Number(newTo === newFrom);
  }
  return churn;
}

import { MIN_OCCURRENCES } from "../finding.ts";
import { memo } from "./memo.ts";
import { tally } from "./observe.ts";
import { isUnmatched, type Sentence } from "./outline.ts";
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
  /** The same in figures. */
  churn(pair: Pair): Churn;
  /** Pairs that count as separate evidence. */
  independent: Set<Pair>;
  /** The sentences that stand in several drafts and are nearly always cut, and so are habits themselves. */
  stock: Set<string>;
  /** How often emoji, greetings and the like are changed back and forth. */
  restlessness: number;
  /** How many different tokens stand in enough drafts to start a habit. */
  vocabulary: number;
  /** How often each token was written in, and all of them. */
  written: Map<string, number>;
  writtenInAll: number;
}

/** With more changes than this a final is a rewrite, and another rewrite of the same draft meets the same flaws. */
const REWRITE = 10;
const ALWAYS_CUT = 0.9;

export function backgroundOf(pairs: Pair[]): Background {
  const common = new Set(
    repeated(pairs, Math.max(MIN_OCCURRENCES, pairs.length / 2), ({ changes }) =>
      changes.map((change): [string, Change] => [`${change.before}\n${change.after}`, change]),
    ).flat(),
  );
  const stray = new Map(pairs.map((pair) => [pair, pair.changes.filter((change) => !common.has(change))]));
  const rewrites = Map.groupBy(
    pairs.filter(
      ({ changes, outline }) => changes.length + 2 * outline.draft.sentences.filter(isUnmatched).length > REWRITE,
    ),
    ({ outline }) => outline.draft.text,
  );
  const repeats = new Set([...rewrites.values()].flatMap((same) => same.slice(1)));
  const written = new Map<string, number>();
  for (const { final, addedBy } of pairs) {
    for (const [at, key] of final.keys.entries()) if (addedBy[at]) written.set(key, (written.get(key) ?? 0) + 1);
  }
  const shared = [...holdersIn(pairs).values()].filter((holders) => holders >= MIN_OCCURRENCES);
  return {
    stray,
    churn: memo((pair) => churnOf(pair.draft.keys.length, stray.get(pair) ?? [])),
    independent: new Set(pairs).difference(repeats),
    stock: stockOf(pairs.filter((pair) => !repeats.has(pair))),
    restlessness: restlessnessOf(pairs),
    vocabulary: shared.length,
    written,
    writtenInAll: [...written.values()].reduce((sum, count) => sum + count, 0),
  };
}

function stockOf(pairs: Pair[]): Set<string> {
  const groups = repeated(pairs, MIN_OCCURRENCES, ({ outline }) =>
    outline.draft.sentences.map((sentence): [string, Sentence] => [sentence.phrase, sentence]),
  );
  const isCut = (group: Sentence[]): boolean => group.filter(isUnmatched).length >= group.length * ALWAYS_CUT;
  return new Set(groups.filter(isCut).flatMap(([first]) => first?.phrase ?? []));
}

/** The largest share of drafts in which one such thing is changed against the grain of the others, and back. */
function restlessnessOf(pairs: Pair[]): number {
  const features = (["emoji", "exclamation", "list"] as const).map((feature) =>
    Math.min(
      ...[{ from: feature }, { to: feature }].map((way) => tally({ kind: "feature", ...way }, pairs).shown.length),
    ),
  );
  const formulas = (["greeting", "sign_off"] as const).map((kind) => {
    const changed = pairs
      .map(({ outline: { draft, final } }) => [draft[kind]?.formula, final[kind]?.formula])
      .filter(([from, to]) => from !== to);
    const given = new Set(changed.map(([from]) => from));
    return changed.filter(([, to]) => given.has(to)).length / 2;
  });
  return (2 * Math.max(...features, ...formulas)) / Math.max(1, pairs.length);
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

import { type Pair, repeated } from "../pair.ts";
import { isGrammar, isMark, isParticle, keysOf, phraseAt, type Tokens, trimRange } from "../tokens.ts";

import { pairsIn, shortlist } from "./shortlist.ts";

export const LONGEST_PHRASE = 40;
/** A change of more tokens than this says nothing about the phrases in it. */
const LONGEST_CHANGE = 300;

interface Run {
  pair: Pair;
  tokens: Tokens;
  from: number;
  to: number;
  /** The end of the change that the run lies in. */
  limit: number;
}

/** The phrases that several drafts lost, or several finals gained: whole changes, and the parts that changes share. */
export function repeatedRuns(pairs: Pair[], side: "before" | "after", least: number): string[] {
  const other = side === "before" ? "after" : "before";
  const whole = repeated(pairs, least, (pair) =>
    pair.changes
      .filter((change) => change[other] === "")
      .map((change) => [change[side], { pair, phrase: change[side] }]),
  ).map((group) => ({ phrase: group[0]?.phrase ?? "", support: pairsIn(group) }));

  const shared: typeof whole = [];
  const growing = grow(
    pairs.flatMap((pair) => emptyRuns(pair, side)),
    least,
  );
  for (let runs = growing.pop(); runs; runs = growing.pop()) {
    const { tokens, from, to } = runs[0] as Run;
    // A run that always follows the same changed token is the tail of a longer one, which is found from its own start.
    if (runs.every((run) => isTail(run, side) && run.tokens.keys[run.from - 1] === tokens.keys[from - 1])) continue;
    const longer = to - from < LONGEST_PHRASE ? grow(runs, least) : [];
    growing.push(...longer);
    // What changes happen to share may stop anywhere, so it is cut back to words that can end a phrase.
    if (!longer.some((group) => group.length === runs.length))
      shared.push({ phrase: trimmed(tokens, from, to), support: pairsIn(runs) });
  }
  // A single word that turns up in finals says nothing about where it belongs.
  const telling = side === "before" ? shared : shared.filter(({ phrase }) => keysOf(phrase).length > 2);
  const marks = side === "before" ? lostMarks(pairs, least) : [];
  return [whole, telling, marks]
    .flatMap((found) => shortlist(found, pairs))
    .map(({ phrase }) => phrase)
    .filter((phrase) => {
      const keys = keysOf(phrase);
      const isWorded = keys.length > 0 && keys.length <= LONGEST_PHRASE && !isParticle(keys[0] as string);
      return isWorded && (!keys.every(isMark) || (side === "before" && keys.length === 1));
    });
}

/** Marks that go from several drafts, alone or within a rewording. */
function lostMarks(pairs: Pair[], least: number): { phrase: string; support: number }[] {
  return repeated(pairs, least, (pair) =>
    pair.changes.flatMap(({ before }) => keysOf(before).filter(isMark)).map((phrase) => [phrase, { pair, phrase }]),
  ).map((group) => ({ phrase: group[0]?.phrase ?? "", support: pairsIn(group) }));
}

function emptyRuns(pair: Pair, side: "before" | "after"): Run[] {
  const tokens = side === "before" ? pair.draft : pair.final;
  return pair.changes.flatMap((change) => {
    const [start, limit] = side === "before" ? [change.from, change.to] : [change.newFrom, change.newTo];
    if (limit - start > LONGEST_CHANGE) return [];
    return Array.from({ length: limit - start }, (_, k) => ({ pair, tokens, from: start + k, to: start + k, limit }));
  });
}

/** Lengthens runs by a token within their sentence, and groups those that enough pairs still share. */
function grow(runs: Run[], least: number): Run[][] {
  const open = runs.filter(({ tokens, from, to, limit }) => to < limit && (to === from || !tokens.opens[to]));
  return [...Map.groupBy(open, ({ tokens, to }) => tokens.keys[to]).values()]
    .filter((group) => group.length >= least && pairsIn(group) >= least)
    .map((group) => group.map(({ pair, tokens, from, to, limit }) => ({ pair, tokens, from, to: to + 1, limit })));
}

function isTail({ pair, tokens, from }: Run, side: "before" | "after"): boolean {
  const changeOf = side === "before" ? pair.removedBy : pair.addedBy;
  return !tokens.opens[from] && changeOf[from - 1] === changeOf[from];
}

/** A sentence's first word stays, so that "This PR" does not become "PR". */
function trimmed(tokens: Tokens, from: number, to: number): string {
  const [first, last] = trimRange(tokens.keys, from, to, isGrammar);
  return phraseAt(
    tokens,
    tokens.opens[from] && last > first && !isMark(tokens.keys[from] as string) ? from : first,
    last,
  );
}

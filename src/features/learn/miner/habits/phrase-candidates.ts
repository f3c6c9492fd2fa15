import { MIN_OCCURRENCES } from "../../finding.ts";
import type { Habit } from "../habit.ts";
import { frequencyOf, tally } from "../observe.ts";
import { type Change, holdersIn, type Pair, pairsIn, repeated, toChange } from "../pair.ts";
import { isGrammar, isMark, isParticle, isWord, keysOf, phraseAt, type Tokens, trimRange } from "../tokens.ts";

interface Made {
  pair: Pair;
  change: Change;
}

/** A neighbouring word belongs to a habit only if nearly every instance has it, so that none is picked for its luck. */
const SHARED = 0.8;
/** How much more often a habit must hold with a neighbouring word for that word to go into the rule. */
const WORTH_A_WORD = 0.2;
const MOST_JOINED = 6;

/** Changes that repeat, each with as much of its context as it needs: "30 days" for "30", "in order to" for "in order". */
export function proposeReplacements(pairs: Pair[]): Habit[] {
  const groups = repeated(pairs, MIN_OCCURRENCES, (pair) =>
    [...pair.changes, ...joinedChanges(pair)]
      .filter((change) => Math.max(change.to - change.from, change.newTo - change.newFrom) <= LONGEST_PHRASE)
      .map((change): [string, Made] => [`${change.before}\n${change.after}`, { pair, change }]),
  );
  const candidates = groups.map((group) => ({ group, phrase: group[0]?.change.before ?? "", support: pairsIn(group) }));
  return shortlist(candidates, pairs).flatMap(({ group }) => {
    const { before, after } = (group[0] as Made).change;
    if (before === after || isParticle(before.split(" ")[0] as string)) return [];
    const isPunctuation = [before, after].flatMap(keysOf).every(isMark);
    const [left, right] = isPunctuation ? [] : [neighbour(group, -1), neighbour(group, 1)];
    const within = (lead = "", trail = ""): Habit => {
      const [from = "", to = ""] = [before, after].map((phrase) => [lead, phrase, trail].filter(Boolean).join(" "));
      return to === "" ? { kind: "drop", phrase: from } : { kind: "replace", from, to };
    };
    const wider = [right && within("", right), left && within(left), left && right && within(left, right)];
    const choices = wider.filter((habit) => typeof habit === "object");
    if (before === "") return isFixedInsertion(after) ? bestOf(choices, pairs) : [];
    const isFigure = /^\d\S*$/.test(before);
    const endsOpen = after === "" && keysOf(before).length === 2 && (right === "to" || right === "of");
    if (endsOpen) return [within("", right)];
    if (isFigure && /^(?:business|working|calendar)$/.test(right ?? ""))
      return [within("", `${right} ${neighbour(group, 2) ?? ""}`.trim())];
    return bestOf(isFigure && choices.length > 0 ? choices : [within(), ...choices], pairs);
  });
}

/** A word or two slipped in beside a certain word, such as "not". More than that is an addition. */
const isFixedInsertion = (after: string): boolean => keysOf(after).length <= 2;

function bestOf(choices: Habit[], pairs: Pair[]): Habit[] {
  if (choices.length < 2) return choices;
  const frequencies = choices.map((habit) => frequencyOf(tally(habit, pairs)));
  const best = Math.max(...frequencies);
  return choices.filter((_, index) => (frequencies[index] as number) >= best - WORTH_A_WORD).slice(0, 1);
}

/** The kept word that nearly always stands so many places from a change, within its sentence. */
function neighbour(group: Made[], side: -1 | 1 | 2): string | undefined {
  const words = group.map(({ pair: { draft, removedBy }, change }) => {
    const at = side < 0 ? change.from - 1 : change.to + side - 1;
    const key = draft.keys[at] ?? "";
    return isWord(key) && !removedBy[at] && !draft.opens[side < 0 ? change.from : at] ? key : undefined;
  });
  return [...Map.groupBy(words, (word) => word)].find(([, same]) => same.length >= SHARED * group.length)?.[0];
}

/** Changes a word or two apart may be one: "make use of" for "use", "thank you for reaching out" for "thanks for writing". */
function joinedChanges(pair: Pair): Change[] {
  const isOneForOne = (change: Change): boolean => change.to - change.from === 1 && change.newTo - change.newFrom === 1;
  const isWorded = ({ before, after }: Change): boolean => !isMark(before || after);
  const joined: Change[] = [];
  pair.changes.forEach((first, index) => {
    let previous = first;
    for (const next of pair.changes.slice(index + 1, index + MOST_JOINED)) {
      const isNear = next.from - previous.to <= 2 && !pair.draft.opens.slice(previous.to, next.from + 1).includes(true);
      if (!isNear || !isWorded(previous) || !isWorded(next) || (isOneForOne(previous) && isOneForOne(next))) break;
      joined.push(toChange(pair, { from: first.from, to: next.to, newFrom: first.newFrom, newTo: next.newTo }));
      previous = next;
    }
  });
  return joined;
}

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

/** How many candidates of one kind are counted in full, by each of the two rankings. It bounds the time. */
const MOST = 100;

/**
 * The candidates that most drafts show, and those that look most regular: shown by many of the drafts that hold the
 * phrase's rarest token.
 */
export function shortlist<Item extends { phrase: string; support: number }>(items: Item[], pairs: Pair[]): Item[] {
  if (items.length <= 2 * MOST) return items;
  const holdersOf = (key: string): number => holdersIn(pairs).get(key) ?? 0;
  const best = (score: (item: Item) => number): Item[] =>
    items
      .map((item) => ({ item, score: score(item) }))
      .sort((a, b) => b.score - a.score)
      .slice(0, MOST)
      .map(({ item }) => item);
  const regularity = ({ phrase, support }: Item): number =>
    support ** 2 / Math.max(support, Math.min(...keysOf(phrase).map(holdersOf)));
  return [...new Set([...best(({ support }) => support), ...best(regularity)])];
}

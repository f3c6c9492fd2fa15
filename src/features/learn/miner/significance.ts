import { poissonBinomialTail } from "../../../lib/stats/hypothesis-tests.ts";
import { mean } from "../../../lib/stats/summary.ts";
import { MIN_OCCURRENCES } from "../finding.ts";
import { reverseOf } from "./habit.ts";
import { typesOf } from "./habits/sentence-types.ts";
import { cutsSentences, type Seen, type Tally, tally } from "./observe.ts";
import { isUnmatched, type Sentence } from "./outline.ts";
import { type Change, holdersIn, memo, type Pair, repeated } from "./pair.ts";
import { keysOf, type Span } from "./tokens.ts";

/** The share of sets without any habit in which one family of patterns may yield a finding. */
const FALSE_ALARMS = 0.01;
/** No edit is taken to be rarer than this by accident, however tidy the other drafts are. */
const LEAST_CHANCE = 0.04;
/** Some words are rewritten more readily than others with no habit behind it. This many times the average is allowed. */
const UNEVENNESS = 1.5;
/** How many patterns of the fixed kinds a draft typically offers. */
const FIXED_PATTERNS = 10;
const TYPICAL_TOKENS = 100;
/** Variety in one thing casts doubt on a habit in another, but only so much. */
const MOST_RESTLESS = 0.35;
/** A habit must be followed more than this many times as often as it is undone. */
const LEAD = 3;
/** Articles and prepositions take each other's place whenever grammar is mended, so such a swap needs far more proof. */
const GRAMMAR_WORD = /^\p{Ll}{1,3}$/u;
const GRAMMAR_DOUBT = 1000;

/** One way to show a habit real: the drafts that count, each one's chance of doing so by accident, the patterns tried. */
interface Test {
  counts: "clean" | "followed";
  chance(churn: Churn, places: number): number;
  tried: number;
}

/**
 * Whether a habit shows more often than these people's other editing would make it, by a margin that allows for every
 * pattern that could have been found in its place (Bonferroni).
 */
export function beatsChance(counted: Tally, pairs: Pair[], background: Background): boolean {
  const trials = counted.offered.filter(({ pair }) => background.independent.has(pair));
  if (cutsSentences(counted)) return beatsOtherCuts(counted, trials, background) && outweighsUndoing(counted, pairs);
  const churns = trials.map((seen) => otherChurn(seen, background));
  const offering = new Set(trials.map(({ pair }) => pair));
  const pooled = churns.reduce(sum, churnOf(0, []));
  const overall = pairs
    .filter((pair) => !offering.has(pair))
    .map(background.churn)
    .reduce(sum, pooled);
  return testsFor(counted, background).some(({ counts, chance, tried }) => {
    const hits = trials.filter((seen) => seen[counts]).length;
    const chances = trials.map(({ places }, index) =>
      Math.min(1, Math.max(chance(churns[index] as Churn, places), chance(pooled, places), chance(overall, places))),
    );
    const isRare = hits >= MIN_OCCURRENCES && poissonBinomialTail(hits, chances) * tried <= FALSE_ALARMS;
    return isRare && outweighsUndoing(counted, pairs);
  });
}

/** Whether a kind of sentence is cut more often than the sentences around it, courtesies and stock sentences aside. */
function beatsOtherCuts({ habit }: Tally, trials: Seen[], { vocabulary, stock }: Background): boolean {
  const side = habit.kind === "cut" && habit.undone ? "final" : "draft";
  const others = trials.map(({ pair, sentences }) => {
    const rest = pair.outline[side].sentences.filter(
      (other) =>
        !sentences.includes(other) && typesOf(other).length === 0 && !(isUnmatched(other) && stock.has(other.phrase)),
    );
    return { cut: rest.filter(isUnmatched).length, of: rest.length };
  });
  const usual = mean(others.map(({ cut, of }) => cut / Math.max(1, of)));
  const isListed = habit.kind === "first_line" || (habit.kind === "cut" && habit.by === "type");
  const chances = others.map(({ cut, of }) => {
    const share = (cut + 2 * usual) / (of + 2);
    return Math.max(LEAST_CHANCE, isListed ? share : 1 - (1 - Math.max(usual, share)) ** UNEVENNESS);
  });
  const hits = trials.filter(({ clean }) => clean).length;
  const tried = isListed ? FIXED_PATTERNS : 2 * vocabulary;
  return hits >= MIN_OCCURRENCES && poissonBinomialTail(hits, chances) * tried <= FALSE_ALARMS;
}

/** People who change A to B about as readily as B to A have no habit, only variety. */
function outweighsUndoing({ habit, offered, shown }: Tally, pairs: Pair[]): boolean {
  const reverse = tally(reverseOf(habit), pairs);
  const unwanted = habit.kind === "replace" ? habit.from : habit.kind === "drop" ? habit.phrase : undefined;
  const writtenIn = pairs.filter(({ changes }) => changes.some(({ after }) => after === unwanted));
  const undone = unwanted === undefined ? reverse.shown.length : writtenIn.length;
  const undoing = reverse.shown.length / (reverse.offered.length + 2);
  return (
    shown.length > LEAD * undone &&
    poissonBinomialTail(
      shown.length,
      offered.map(() => undoing),
    ) <= FALSE_ALARMS
  );
}

function testsFor({ habit, shown }: Tally, background: Background): Test[] {
  const phrases = 2 * background.vocabulary;
  const cut: Test = { counts: "clean", chance: (churn, places) => places * rate(churn.cuts, churn), tried: phrases };
  const fixed = (counts: Test["counts"], share: number, most = 1): Test => ({
    counts,
    chance: (churn) => Math.max(LEAST_CHANCE, Math.min(most, share * rewritten(churn))),
    tried: FIXED_PATTERNS,
  });
  switch (habit.kind) {
    case "rewrite":
      // A whole sentence never comes out the same three times by accident.
      return [fixed("clean", 0)];
    case "replace": {
      const fresh = keysOf(habit.to).filter((key) => !keysOf(habit.from).includes(key));
      if (fresh.length === 0) return [cut];
      // The replacement was picked after the fact, so its first appearance proves nothing.
      const same = chanceOfWriting(fresh, shown.length, background);
      const chance = (churn: Churn, places: number): number => places * rate(churn.changes - churn.cuts, churn) * same;
      const isGrammar = GRAMMAR_WORD.test(habit.from) && GRAMMAR_WORD.test(habit.to);
      return [{ counts: "clean", chance, tried: (phrases / same) * (isGrammar ? GRAMMAR_DOUBT : 1) }];
    }
    case "drop": {
      const length = habit.phrase.split(/(?<=\S)[ '-]/).length;
      const touched = (churn: Churn): number => Math.min(1, rate(churn.removed + churn.changes * (length - 1), churn));
      const gone: Test = {
        counts: "followed",
        chance: (churn) => 1 - (1 - touched(churn)) ** UNEVENNESS,
        tried: phrases,
      };
      // Cuts follow the bounds of sentences and clauses anyway, so only a short phrase is rare to hit exactly.
      if (length > 6 || shown.some(({ position }) => position === "sentence")) return [gone];
      return [cut, gone];
    }
    case "add": {
      const length = keysOf(habit.phrase).length;
      const same = chanceOfWriting(keysOf(habit.phrase), shown.length, background);
      const chance = (churn: Churn): number =>
        Math.max(LEAST_CHANCE / length, rate(churn.added, churn) * TYPICAL_TOKENS * same);
      return [{ counts: length > 2 ? "followed" : "clean", chance, tried: phrases }];
    }
    case "spelling":
    case "imperative":
      return [fixed("followed", 1 / 3)];
    case "ending":
      return [{ ...fixed("followed", 1 / 2), tried: 10 * FIXED_PATTERNS }];
    case "length":
      // A rewrite is as likely to come out longer as shorter. Only a thorough one does so by much.
      if (habit.factor < 1.25) return [fixed("followed", 2, 0.5)];
      return [
        {
          ...fixed("followed", 0),
          chance: (churn) => LEAST_CHANCE + rate(Math.min(churn.removed, churn.added), churn) / 2,
        },
      ];
    default: {
      // Emoji, markers and marks outlive a rewording and go only with their passage.
      const outlivesWords = habit.kind === "feature" && habit.to === undefined;
      const least = Math.min(MOST_RESTLESS, background.restlessness);
      return [fixed("clean", 1 / 3), fixed("followed", outlivesWords ? 2 / 3 : UNEVENNESS)].map((test) => ({
        ...test,
        chance: (churn, places) => Math.max(least, test.chance(churn, places)),
      }));
    }
  }
}

const rewritten = (churn: Churn): number => rate(Math.max(churn.removed, churn.added), churn);

/** The chance that new text holds just this phrase, going by its rarest token and leaving the habit's own uses out. */
function chanceOfWriting(keys: string[], uses: number, { written, writtenInAll }: Background): number {
  const others = Math.max(0, Math.min(...keys.map((key) => written.get(key) ?? 0)) - uses);
  return (others + 1) / (Math.max(0, writtenInAll - uses * keys.length) + 20);
}

/** A count per token, a little above zero where nothing was seen. */
const rate = (count: number, { tokens }: Churn): number => (count + 0.25) / (tokens + 10);

/** A draft's editing without the habit's own, which would otherwise be held against it. */
function otherChurn({ pair, removed, added, clean, position }: Seen, { stray }: Background): Churn {
  const isOwn = (spans: Span[]): Set<number | undefined> =>
    new Set(clean || position === "sentence" ? spans.map(([start]) => start) : []);
  const [went, came] = [isOwn(removed), isOwn(added)];
  const others = (stray.get(pair) ?? []).filter(({ from, newFrom, before }) =>
    before === "" ? !came.has(pair.final.starts[newFrom]) : !went.has(pair.draft.starts[from]),
  );
  return churnOf(pair.draft.keys.length, others);
}

function sum(a: Churn, b: Churn): Churn {
  return {
    tokens: a.tokens + b.tokens,
    removed: a.removed + b.removed,
    added: a.added + b.added,
    changes: a.changes + b.changes,
    cuts: a.cuts + b.cuts,
  };
}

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

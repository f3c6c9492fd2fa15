import { chanceOfAtLeast } from "../../stats/chance.ts";
import { type Background, type Churn, churnOf } from "./background.ts";
import { MIN_OCCURRENCES, reverseOf } from "./habit.ts";
import { type Seen, type Tally, tally } from "./observe.ts";
import type { Pair } from "./pair.ts";
import { keysOf, type Span } from "./tokens.ts";

/** The share of sets without any habit in which one family of patterns may yield a finding. */
const FALSE_ALARMS = 0.01;
/** No edit is taken to be rarer than this by accident, however tidy the other drafts are. */
const LEAST_CHANCE = 0.04;
/** Some words are rewritten more readily than others with no habit behind it. This many times the average is allowed. */
const UNEVENNESS = 1.5;
/** How many patterns of the fixed kinds a draft typically offers. */
const FIXED_PATTERNS = 10;

/**
 * Whether a habit shows more often than these people's other editing would make it, by a margin that allows for every
 * pattern that could have been found in its place (Bonferroni).
 */
export function beatsChance({ habit, offered }: Tally, pairs: Pair[], background: Background): boolean {
  const trials = offered.filter(({ pair }) => background.independent.has(pair));
  const churns = trials.map((seen) => otherChurn(seen, background));
  const pooled = churns.reduce(sum, churnOf(0, []));
  const reverse = tally(reverseOf(habit), pairs);
  // People who change A to B as readily as B to A have no habit, only variety.
  const undoing = reverse.shown.length / (reverse.offered.length + 2);

  const passes = (
    hit: (seen: Seen) => boolean,
    chance: (churn: Churn, places: number) => number,
    tried: number,
  ): boolean => {
    const hits = trials.filter(hit).length;
    const chances = trials.map(({ places }, index) =>
      Math.min(1, Math.max(chance(churns[index] as Churn, places), chance(pooled, places))),
    );
    const outweighsUndoing =
      chanceOfAtLeast(
        hits,
        trials.map(() => undoing),
      ) <= FALSE_ALARMS;
    return hits >= MIN_OCCURRENCES && outweighsUndoing && chanceOfAtLeast(hits, chances) * tried <= FALSE_ALARMS;
  };
  const isClean = (seen: Seen): boolean => seen.clean;
  const isFollowed = (seen: Seen): boolean => seen.followed;
  const phrases = 2 * background.vocabulary;

  switch (habit.kind) {
    case "replace": {
      // The replacement was picked after the fact, so its first appearance proves nothing.
      const same = chanceOfWriting(habit.to, trials.filter(isFollowed).length, background);
      return passes(
        isClean,
        (churn, places) => places * rate(churn.changes - churn.cuts, churn) * same,
        phrases / same,
      );
    }
    case "drop": {
      const length = habit.phrase.split(/(?<=\S)[ '-]/).length;
      // A long phrase goes as one piece, so it is no likelier to be cut than a word is.
      const isShort = length <= 4 && !offered.some(({ position }) => position === "sentence");
      if (isShort && passes(isClean, (churn, places) => places * rate(churn.cuts, churn), phrases)) return true;
      const touched = (churn: Churn): number => Math.min(1, rate(churn.removed + churn.changes * (length - 1), churn));
      return passes(isFollowed, (churn) => 1 - (1 - touched(churn)) ** UNEVENNESS, phrases);
    }
    case "add": {
      const same = chanceOfWriting(habit.phrase, trials.filter(isFollowed).length, background);
      const chance = (churn: Churn): number =>
        Math.max(LEAST_CHANCE / keysOf(habit.phrase).length, rate(churn.added, churn) * 100 * same);
      return passes(keysOf(habit.phrase).length > 2 ? isFollowed : isClean, chance, phrases);
    }
    case "ending":
      return passes(isFollowed, (churn) => Math.max(LEAST_CHANCE, rate(churn.removed, churn) / 2), 10 * FIXED_PATTERNS);
    case "length": {
      // A rewrite is as likely to come out longer as shorter, and seldom by much.
      const seldom = habit.factor > 1.25 ? 0.2 : 1;
      return passes(
        isFollowed,
        (churn) => Math.max(LEAST_CHANCE, Math.min(0.5, 2 * rewritten(churn)) * seldom),
        FIXED_PATTERNS,
      );
    }
    default:
      return (
        passes(isClean, (churn) => Math.max(LEAST_CHANCE, rewritten(churn) / 3), FIXED_PATTERNS) ||
        passes(isFollowed, (churn) => Math.max(LEAST_CHANCE, rewritten(churn) * UNEVENNESS), FIXED_PATTERNS)
      );
  }
}

const rewritten = (churn: Churn): number => rate(Math.max(churn.removed, churn.added), churn);

/** The chance that new text holds just this phrase, going by its rarest token and leaving the habit's own uses out. */
function chanceOfWriting(phrase: string, uses: number, { written, writtenInAll }: Background): number {
  const keys = keysOf(phrase);
  const others = Math.max(0, Math.min(...keys.map((key) => written.get(key) ?? 0)) - uses);
  return (others + 1) / (Math.max(0, writtenInAll - uses * keys.length) + 20);
}

/** A count per token, a little above zero where nothing was seen. */
const rate = (count: number, { tokens }: Churn): number => (count + 0.25) / (tokens + 10);

/** A draft's editing without the habit's own, which would otherwise be held against it. */
function otherChurn({ pair, removed, added, clean }: Seen, { stray }: Background): Churn {
  const isOwn = (spans: Span[]): Set<number | undefined> => new Set(clean ? spans.map(([start]) => start) : []);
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

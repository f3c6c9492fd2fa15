import { MIN_OCCURRENCES } from "../finding.ts";
import { type Habit, keyOf } from "./habit.ts";
import { changesLength, sizeWithout } from "./habits/length.ts";
import { implies, isGlue } from "./implies.ts";
import { memo } from "./memo.ts";
import { frequencyOf, type Seen, type Tally } from "./observe.ts";
import type { Pair } from "./pair.ts";
import { keysOf, type Span } from "./tokens.ts";

/** Dropping more sentences than this is a wish for shorter text as much as a dislike of each. */
const MOST_DROPPED_SENTENCES = 2;

/** One habit gives one rule: the best-fitting description takes the edits, and others need edits of their own. */
export function chooseDistinct(tallies: Tally[]): Tally[] {
  const taken = memo(({ draft, final }: Pair) => ({
    removed: new Uint8Array(draft.text.length),
    added: new Uint8Array(final.text.length),
  }));
  const isOwn = (habit: Habit, seen: Seen, wholeLength: boolean): boolean => {
    const { removed, added } = taken(seen.pair);
    if (habit.kind !== "length") return freeShare([seen.removed, removed], [seen.added, added]) > 0.5;
    return (
      wholeLength || changesLength(habit, sizeWithout(seen.pair.draft, removed), sizeWithout(seen.pair.final, added))
    );
  };

  const regroups = tallies.some(({ habit }) => habit.kind === "length" && habit.of === "sentences");
  // A semicolon is a choice of its own, and explains the shorter sentences that come of dropping it.
  const candidates = tallies.filter(({ habit }) => !(regroups && isGlue(habit) && !keyOf(habit).includes(";")));
  const chosen: Tally[] = [];
  for (const next of candidates.sort((a, b) => fitOf(b) - fitOf(a))) {
    const wholeLength = chosen.filter(dropsSentence).length > MOST_DROPPED_SENTENCES;
    const own = next.shown.filter((seen) => isOwn(next.habit, seen, wholeLength));
    if (own.length < Math.max(MIN_OCCURRENCES, next.shown.length * 0.6)) continue;
    if (!chosen.some(({ habit }) => implies(habit, next.habit))) chosen.push(next);
    for (const { pair, removed, added } of next.shown) {
      for (const span of removed) taken(pair).removed.fill(1, ...span);
      for (const span of added) taken(pair).added.fill(1, ...span);
    }
  }
  return chosen;
}

export function dropsSentence({ habit, shown }: Tally): boolean {
  return habit.kind === "drop" && shown.filter(({ position }) => position === "sentence").length * 2 > shown.length;
}

/** Many drafts, few exceptions and clean edits make a good description. Length comes last: it explains anything. */
function fitOf(tally: Tally): number {
  const { habit, shown } = tally;
  const support = shown.length * frequencyOf(tally);
  if (habit.kind === "length") return -1 / support;
  const cleanShare = shown.filter(({ clean }) => clean).length / shown.length;
  return support * (0.6 + 0.4 * cleanShare) * preferenceFor(tally);
}

/** Between close fits, the whole phrase is better than a part of it, and a general rule better than one case of it. */
function preferenceFor({ habit, shown }: Tally): number {
  switch (habit.kind) {
    case "replace":
      return 1.02 + 0.02 * Math.min(8, keysOf(habit.from).length);
    case "drop":
    case "add":
      return 1 + 0.02 * Math.min(8, keysOf(habit.phrase).length);
    case "ending":
      return 1.1 + 0.01 * habit.from.length;
    case "feature": {
      // One word that always changes, with its ending, is a phrase to replace and no change of register.
      const cases = new Set(
        shown.flatMap(({ pair, removed }) => removed.map((span) => pair.draft.text.slice(...span).toLowerCase())),
      );
      return habit.from && habit.to && cases.size <= 2 ? 0.9 : 1.25;
    }
    default:
      return 1.25;
  }
}

function freeShare(...sides: [Span[], Uint8Array][]): number {
  let [free, all] = [0, 0];
  for (const [spans, taken] of sides) {
    for (const [start, end] of spans) {
      all += end - start;
      for (let at = start; at < end; at++) free += 1 - (taken[at] as number);
    }
  }
  return free / Math.max(1, all);
}

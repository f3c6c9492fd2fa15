import { followed, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { memo } from "../memo.ts";
import { occurrences, type Pair } from "../pair.ts";
import { isMark, keysOf, spanAt, textAt } from "../tokens.ts";
import { holdsUnmatched, sightSentence } from "./cuts.ts";
import { changedSpans, changesAt, positionOf, standalone, surroundingGap } from "./places.ts";

/** How far a replacement may stand from the phrase's place, nearest first. */
const SHIFTS = [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6];
/** In a very long draft, the first places of a phrase speak for the rest. */
const MOST_PLACES = 200;

const sidesOf = memo(({ from, to }: HabitOf<"replace">): [string[], string[]] => [keysOf(from), keysOf(to)]);
const phraseOf = memo(({ phrase }: HabitOf<"drop" | "add">): string[] => keysOf(phrase));

/** Followed when at least half of the phrase's places now hold the replacement. */
export function sightReplace(habit: HabitOf<"replace">, pair: Pair): Sighting | undefined {
  const { draft, final } = pair;
  const [from, to] = sidesOf(habit);
  const all = standalone(draft, from, to);
  if (all.length === 0) return undefined;
  if (standalone(final, from, to).length * 2 > all.length) return ignored(all.length);

  const places = all.slice(0, MOST_PLACES);
  const replacements = new Set(occurrences(final, to));
  const made = places.flatMap((at) => {
    const gap = surroundingGap(pair, at, at + from.length);
    if (!gap) return [];
    // The replacement stands as far from one end of the changed stretch as the phrase did, give or take.
    const expected = [gap.newFrom + at - gap.from, gap.newTo - (gap.to - at - from.length) - to.length];
    const newAt = SHIFTS.flatMap((shift) => expected.map((start) => start + shift)).find(
      (start) => start >= gap.newFrom && start + to.length <= gap.newTo && replacements.delete(start),
    );
    const fits = gap.to - gap.from === from.length && gap.newTo - gap.newFrom === to.length;
    // A mark hangs on the word before it, and changes by accident when that does.
    const clean = fits && !(from.every(isMark) && pair.removedBy[at - 1]);
    return newAt === undefined ? [] : [{ at, newAt, clean }];
  });
  const first = made.find(({ clean }) => clean) ?? made[0];
  if (!first || made.length * 2 < places.length) return ignored(places.length);
  return followed({
    places: places.length,
    clean: first.clean,
    removed: made.flatMap(({ at }) => changedSpans(draft, pair.removedBy, at, from.length)),
    added: made.flatMap(({ newAt }) => changedSpans(final, pair.addedBy, newAt, to.length)),
    edit: {
      before: textAt(draft, first.at, first.at + from.length),
      after: textAt(final, first.newAt, first.newAt + to.length),
    },
    position: positionOf(draft, first.at, from.length),
  });
}

/** Followed when at least half of the phrase's places are gone, whatever came instead. */
export function sightDrop(habit: HabitOf<"drop">, pair: Pair): Sighting | undefined {
  const keys = phraseOf(habit);
  const places = occurrences(pair.draft, keys);
  if (places.length === 0) return sightSentence(habit, pair);
  if (occurrences(pair.final, keys).length * 2 > places.length) return ignored(places.length);
  const gone = places.slice(0, MOST_PLACES).filter((at) => pair.removedBy.slice(at, at + keys.length).some(Boolean));
  const isClean = (at: number): boolean =>
    pair.removedBy[at]?.before === habit.phrase && pair.removedBy[at].after === "";
  const first = gone.find(isClean) ?? gone[0];
  if (first === undefined) return ignored(places.length);
  const changes = changesAt(pair.removedBy, gone, keys.length);
  // A word or two put in the phrase's place makes this a replacement, and the reviewer must see them.
  const standIn = changes.find(
    ({ from, before, newFrom, newTo }) => from === first && before === habit.phrase && newTo - newFrom <= 3,
  );
  return followed({
    places: places.length,
    clean: isClean(first),
    removed: changes.map((change) => spanAt(pair.draft, change.from, change.to)),
    added: changes.map((change) => spanAt(pair.final, change.newFrom, change.newTo)),
    edit: {
      before: textAt(pair.draft, first, first + keys.length),
      after: standIn ? textAt(pair.final, standIn.newFrom, standIn.newTo) : "",
    },
    position: positionOf(pair.draft, first, keys.length),
  });
}

/** Offered by every draft that lacks the phrase. */
export function sightAdd(habit: HabitOf<"add">, pair: Pair): Sighting | undefined {
  const keys = phraseOf(habit);
  if (occurrences(pair.draft, keys).length > 0 || holdsUnmatched(pair.outline.draft, habit.phrase)) return undefined;
  const places = occurrences(pair.final, keys);
  const [first] = places;
  if (first === undefined) return sightSentence(habit, pair) ?? ignored();
  const changes = changesAt(pair.addedBy, places.slice(0, MOST_PLACES), keys.length);
  return followed({
    clean: changes.some((change) => change.after === habit.phrase && change.before === ""),
    added: changes.map((change) => spanAt(pair.final, change.newFrom, change.newTo)),
    edit: { before: "", after: textAt(pair.final, first, first + keys.length) },
    position: positionOf(pair.final, first, keys.length),
  });
}

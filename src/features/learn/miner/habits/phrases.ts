import type { Gap } from "../../../../lib/diff/align.ts";
import { followed, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { type Change, memo, occurrences, type Pair } from "../pair.ts";
import { isMark, isSentence, keysOf, type Span, spanAt, type Tokens, textAt } from "../tokens.ts";
import { holdsUnmatched, sightSentence } from "./sentences.ts";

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

/** The places of a phrase, without those where it is already part of its replacement. */
export function standalone(tokens: Tokens, from: string[], to: string[]): number[] {
  const places = occurrences(tokens, from);
  if (places.length === 0 || to.length <= from.length) return places;
  const offsets = [...to.keys()].filter((offset) => from.every((key, k) => to[offset + k] === key));
  const inside = new Set(occurrences(tokens, to).flatMap((at) => offsets.map((offset) => at + offset)));
  return places.filter((at) => !inside.has(at));
}

/** For each place between two tokens of the draft, the change that only inserts there. */
const insertionsIn = memo(
  ({ changes }: Pair) =>
    new Map(changes.filter((change) => change.before === "").map((change) => [change.from, change])),
);

/** Tokens `from` up to `to` of the draft, widened to the ends of the changes in them, and what became of them. */
export function surroundingGap(pair: Pair, from: number, to: number): Gap | undefined {
  const inside = pair.removedBy.slice(from, to).filter((change) => change !== undefined);
  const insertions = insertionsIn(pair);
  const changes = [...inside];
  for (let at = from; at <= to; at++) {
    const insertion = insertions.get(at);
    const touchesPhrase = (at > from && at < to) || !pair.removedBy[at === from ? from : to - 1];
    if (insertion && touchesPhrase) changes.push(insertion);
  }
  changes.sort((a, b) => a.from - b.from);
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last) return undefined;
  const [lead, trail] = [Math.max(0, first.from - from), Math.max(0, to - last.to)];
  return { from: first.from - lead, to: last.to + trail, newFrom: first.newFrom - lead, newTo: last.newTo + trail };
}

/** The tokens of a phrase that changed. Those that only give it context are not the habit's to take. */
export function changedSpans(tokens: Tokens, changeOf: (Change | undefined)[], at: number, length: number): Span[] {
  return changeOf.slice(at, at + length).flatMap((change, k) => (change ? [spanAt(tokens, at + k, at + k + 1)] : []));
}

export function changesAt(changeOf: (Change | undefined)[], places: number[], length: number): Change[] {
  return [...new Set(places.flatMap((at) => changeOf.slice(at, at + length)))].filter((change) => change !== undefined);
}

export function positionOf(tokens: Tokens, at: number, length: number): Sighting["position"] {
  if (isSentence(tokens, at, at + length)) return "sentence";
  return tokens.opens[at] ? "opening" : undefined;
}

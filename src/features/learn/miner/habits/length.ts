import { sum } from "../../../../lib/stats/summary.ts";
import { followed, type Habit, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { isUnmatched, type Sentence } from "../outline.ts";
import { memo, type Pair } from "../pair.ts";
import { isWord, type Tokens } from "../tokens.ts";
import { typesOf } from "./sentence-types.ts";

export interface Size {
  words: number;
  sentences: number;
}

const FEWEST_WORDS = 3;

/** A small change needs many drafts to tell it from chance, and a large one few, so both are tried. */
export const LENGTH_HABITS: Habit[] = (["shorter", "longer"] as const).flatMap((direction): Habit[] => [
  { kind: "length", of: "text", direction, factor: 1.12 },
  { kind: "length", of: "text", direction, factor: 1.4 },
  { kind: "length", of: "sentences", direction, factor: 1.4 },
]);

/** What other habits account for in a pair. */
export interface Explained {
  sentences: Set<Sentence>;
  /** One flag for each character of the shared texts. */
  removed: Uint8Array;
  added: Uint8Array;
}

export function sightLength(habit: HabitOf<"length">, pair: Pair): Sighting | undefined {
  const [was, is] = sizesOf(habit, pair);
  if (was.words <= FEWEST_WORDS) return undefined;
  return changesLength(habit, was, is) ? followed({}) : ignored();
}

export function changesLength({ of, direction, factor }: HabitOf<"length">, was: Size, is: Size): boolean {
  const [long, short] = direction === "shorter" ? [was, is] : [is, was];
  if (of === "text") return long.words >= short.words * factor && long.words - short.words >= FEWEST_WORDS;
  // Cutting text alone also moves the mean. This habit is splitting or joining sentences.
  const regrouped = short.sentences > long.sentences && short.words < long.words * 1.25;
  return regrouped && long.words / long.sentences >= (short.words / short.sentences) * factor;
}

/** The sizes of a draft and its final, without the frame, courtesies that were cut, and whatever else is explained. */
export function sizesOf({ of }: HabitOf<"length">, pair: Pair, explained?: Explained): [was: Size, is: Size] {
  const sizeOf = (side: "draft" | "final", marked: Uint8Array | undefined): Size => {
    const shared = marked ? sizeWithout(pair[side], marked) : sharedSize(pair[side]);
    const others = pair.outline[side].sentences.filter(
      (sentence) =>
        of === "text" && isUnmatched(sentence) && typesOf(sentence).length === 0 && !explained?.sentences.has(sentence),
    );
    return { ...shared, words: shared.words + sum(others.map(({ words }) => words)) };
  };
  return [sizeOf("draft", explained?.removed), sizeOf("final", explained?.added)];
}

const sharedSize = memo((tokens: Tokens): Size => sizeWithout(tokens));

/** The size of a text without the characters that are marked. */
function sizeWithout({ keys, starts, opens }: Tokens, marked?: Uint8Array): Size {
  const size = { words: 0, sentences: 0 };
  const isMarked = (at: number): boolean => marked?.[starts[at] ?? -1] === 1;
  let opened = false;
  keys.forEach((key, at) => {
    // A sentence that starts only because a marked full stop was put in does not count.
    opened ||= opens[at] === true && !(isMarked(at - 1) && !isMarked(at - 2));
    if (!isWord(key) || isMarked(at)) return;
    size.words++;
    if (opened) size.sentences++;
    opened = false;
  });
  return size;
}

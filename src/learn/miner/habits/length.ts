import { followed, type Habit, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { memo } from "../memo.ts";
import type { Pair } from "../pair.ts";
import { isWord, type Tokens } from "../tokens.ts";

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

export function sightLength(habit: HabitOf<"length">, { draft, final }: Pair): Sighting | undefined {
  const [was, is] = [sizeOf(draft), sizeOf(final)];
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

export const sizeOf = memo((tokens: Tokens): Size => sizeWithout(tokens));

/** The size of a text without the characters that are marked. */
export function sizeWithout({ keys, starts, opens }: Tokens, marked?: Uint8Array): Size {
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

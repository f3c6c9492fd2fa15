import { MIN_OCCURRENCES } from "../../finding.ts";
import { followed, type Habit, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { memo } from "../memo.ts";
import { type Change, type Pair, repeated } from "../pair.ts";
import { spanAt, type Tokens, textAt } from "../tokens.ts";

const LONGEST_ENDING = 7;
const MOST_ENDINGS = 30;
const SPELLED = /^[\p{L}\p{M}]{2,40}$/u;
const SYLLABIC = /^[가-힣]/;

/** One change of ending on several different words: "-ise" for "-ize", "-음" for "-습니다". */
export function proposeEndings(pairs: Pair[]): Habit[] {
  return repeated(pairs, MIN_OCCURRENCES, (pair) => pair.changes.flatMap(endingsOf))
    .filter((group) => new Set(group.map(({ word }) => word)).size >= MIN_OCCURRENCES)
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_ENDINGS)
    .flatMap(([first]) => first?.habit ?? []);
}

function endingsOf({ before, after }: Change): [string, { habit: Habit; word: string }][] {
  const [word, newWord] = [before, after].map((phrase) => phrase.slice(phrase.lastIndexOf(" ") + 1)) as [
    string,
    string,
  ];
  if (word === newWord || !SPELLED.test(word) || !SPELLED.test(newWord)) return [];
  let shared = 0;
  while (word[shared] === newWord[shared]) shared++;
  // With one letter of the stem, "-ur" for "-r" reads as "-our" for "-or".
  return [shared - 1, shared].flatMap((stem) => {
    const [from, to] = [word.slice(stem), newWord.slice(stem)];
    if (stem < shortestStem(word) || from === "" || Math.max(from.length, to.length) > LONGEST_ENDING) return [];
    return [[`${from}>${to}`, { habit: { kind: "ending", from, to }, word }]];
  });
}

/** Followed when at least half of the words with the old ending took the new one. */
export function sightEnding({ from, to }: HabitOf<"ending">, pair: Pair): Sighting | undefined {
  const { draft, final } = pair;
  const places = (byLastLetter(draft).get(from.slice(-1)) ?? []).filter((at) => {
    const word = draft.keys[at] as string;
    const isDone = to.length > from.length && word.endsWith(to);
    return word.endsWith(from) && !isDone && word.length - from.length >= shortestStem(word);
  });
  if (places.length === 0) return undefined;
  const made = places.flatMap((at) => {
    const change = pair.removedBy[at];
    if (!change) return [];
    const nearby = final.keys.slice(change.newFrom, Math.min(change.newTo, change.newFrom + 20));
    const offset = nearby.indexOf((draft.keys[at] as string).slice(0, -from.length) + to);
    return offset < 0 ? [] : [{ at, newAt: change.newFrom + offset }];
  });
  const [first] = made;
  if (!first || made.length * 2 < places.length) return ignored(places.length);
  return followed({
    places: places.length,
    clean: true,
    removed: made.map(({ at }) => spanAt(draft, at, at + 1)),
    added: made.map(({ newAt }) => spanAt(final, newAt, newAt + 1)),
    edit: { before: textAt(draft, first.at, first.at + 1), after: textAt(final, first.newAt, first.newAt + 1) },
  });
}

const shortestStem = (word: string): number => (SYLLABIC.test(word) ? 1 : 3);
const byLastLetter = memo(({ keys }: Tokens) => Map.groupBy(keys.keys(), (at) => (keys[at] as string).slice(-1)));

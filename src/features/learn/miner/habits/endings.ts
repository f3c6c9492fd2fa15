import { MIN_OCCURRENCES } from "../../finding.ts";
import type { Habit, HabitOf, Sighting } from "../habit.ts";
import { memo } from "../memo.ts";
import { type Change, type Pair, repeated } from "../pair.ts";
import type { Tokens } from "../tokens.ts";
import { sightWords } from "./word-forms.ts";

const LONGEST_ENDING = 7;
const MOST_ENDINGS = 30;
const SPELLED = /^[\p{L}\p{M}]{2,40}$/u;
const SYLLABIC = /^[가-힣]/;

/** One change of ending on several different words: "-음" for "-습니다". */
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
  const { draft } = pair;
  const places = (byLastLetter(draft).get(from.slice(-1)) ?? []).filter((at) => {
    const word = draft.keys[at] as string;
    const isDone = to.length > from.length && word.endsWith(to);
    return word.endsWith(from) && !isDone && word.length - from.length >= shortestStem(word);
  });
  return sightWords(pair, places, (word, other) => other === word.slice(0, -from.length) + to);
}

const shortestStem = (word: string): number => (SYLLABIC.test(word) ? 1 : 3);
const byLastLetter = memo(({ keys }: Tokens) => Map.groupBy(keys.keys(), (at) => (keys[at] as string).slice(-1)));

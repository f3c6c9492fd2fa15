// Habits that change the form of many different words in one way.
import { MIN_OCCURRENCES } from "../../finding.ts";
import { dialectOf, keepsMeaning } from "../equivalents.ts";
import { followed, type Habit, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { type Change, memo, type Pair, repeated } from "../pair.ts";
import { spanAt, type Tokens, textAt } from "../tokens.ts";
import { sightDrop, sightReplace } from "./phrases.ts";

/** How far into a change the new form of a word is looked for. */
const REACH = 20;
/** A commit's subject may have a prefix such as "fix(api): " before its verb. */
const BEFORE_VERB = /^(?:[\w-]+(?:\([^)\n]*\))?!?: |\[[^\]\n]*\] )?/;

/** Followed when at least half of the words at these places took a form that `isNewForm` accepts. */
export function sightWords(
  pair: Pair,
  places: number[],
  isNewForm: (word: string, other: string) => boolean,
): Sighting | undefined {
  const { draft, final } = pair;
  if (places.length === 0) return undefined;
  const made = places.flatMap((at) => {
    const change = pair.removedBy[at];
    if (!change) return [];
    const nearby = final.keys.slice(change.newFrom, Math.min(change.newTo, change.newFrom + REACH));
    const offset = nearby.findIndex((other) => isNewForm(draft.keys[at] as string, other));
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

const byDialect = memo(({ keys }: Tokens) => Map.groupBy(keys.keys(), (at) => dialectOf(keys[at] as string)));

export function sightSpelling({ to }: HabitOf<"spelling">, pair: Pair): Sighting | undefined {
  const places = byDialect(pair.draft).get(to === "british" ? "american" : "british") ?? [];
  return sightWords(pair, places, (before, after) => dialectOf(after) === to && keepsMeaning({ before, after }));
}

export function sightImperative({ undone }: HabitOf<"imperative">, pair: Pair): Sighting | undefined {
  const { draft, outline } = pair;
  const opening = outline.draft.sentences[0];
  if (outline.draft.greeting || !opening || opening.partners.length === 0) return undefined;
  const at = draft.starts.indexOf(BEFORE_VERB.exec(draft.text.slice(0, 100))?.[0].length ?? 0);
  const isInflected = /^[a-z]{2,}(?:ed|s|ing)$/.test(draft.keys[at] ?? "");
  const isBaseOf = (base: string, word: string): boolean =>
    base.length > 2 && new RegExp(`^${base.replace(/[ey]$/, "[eiy]?")}.?(?:e?d|e?s|ing)$`).test(word);
  const isWord = (key: string): boolean => /^[a-z]+$/.test(key);
  return sightWords(
    pair,
    at >= 0 && isInflected !== Boolean(undone) ? [at] : [],
    (word, other) => isWord(word) && isWord(other) && (undone ? isBaseOf(word, other) : isBaseOf(other, word)),
  );
}

/** Followed when at least half of its swaps that the draft gives occasion for were made. */
export function sightRegister({ swaps }: HabitOf<"register">, pair: Pair): Sighting | undefined {
  const sightings = swaps.flatMap(([from, to]) => {
    if (from === "") return [];
    return (
      (to ? sightReplace({ kind: "replace", from, to }, pair) : sightDrop({ kind: "drop", phrase: from }, pair)) ?? []
    );
  });
  const made = sightings.filter((sighting) => sighting.followed);
  if (sightings.length === 0) return undefined;
  if (!made[0] || made.length * 2 < sightings.length) return ignored(sightings.length);
  const [removed, added] = [made.flatMap(({ removed }) => removed), made.flatMap(({ added }) => added)];
  return followed({ ...made[0], places: sightings.length, removed, added });
}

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

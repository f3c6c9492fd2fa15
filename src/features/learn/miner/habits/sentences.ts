// Habits of whole sentences: those that people cut or add.
import { MIN_OCCURRENCES } from "../../finding.ts";
import { keepsMeaning } from "../equivalents.ts";
import { followed, type Habit, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { isUnmatched, type Sentence, type Side } from "../outline.ts";
import { memo, type Pair, pairsIn, repeated } from "../pair.ts";
import { isGrammar, isWord, keysOf, type Span, spanAt, stemOf, type Tokens, textAt, tokenize } from "../tokens.ts";
import { SENTENCE_TYPES, TYPES, typesOf } from "./sentence-types.ts";

const LONGEST_OPENING = 8;
const LONGEST_MENTION = 3;
const LONGEST_SENTENCE = 600;
/** How many openings, mentions or sentences are counted in full. */
const MOST = 25;

export function proposeCuts(pairs: Pair[]): Habit[] {
  const unmatched = (side: Side): Sentence[] =>
    side.sentences.filter(
      (sentence) => isUnmatched(sentence) && sentence.words > 0 && sentence.text.length <= LONGEST_SENTENCE,
    );
  const common = (side: "draft" | "final", phrasesOf: (sentence: Sentence) => string[]): string[] =>
    repeated(pairs, MIN_OCCURRENCES, (pair) =>
      unmatched(pair.outline[side])
        .flatMap(phrasesOf)
        .map((phrase): [string, { pair: Pair; phrase: string }] => [phrase, { pair, phrase }]),
    )
      .map((group) => ({ phrase: group[0]?.phrase ?? "", support: pairsIn(group) }))
      .sort((a, b) => b.support - a.support || b.phrase.length - a.phrase.length)
      .slice(0, MOST)
      .map(({ phrase }) => phrase);
  // A sentence of a known type needs no other description.
  const untyped = (phrasesOf: (keys: string[]) => string[]) => (sentence: Sentence) =>
    typesOf(sentence).length > 0 ? [] : phrasesOf(keysOf(sentence.phrase));
  return [
    { kind: "first_line" },
    ...TYPES.map((value): Habit => ({ kind: "cut", by: "type", value })),
    ...common("draft", ({ phrase }) => [phrase]).map((phrase): Habit => ({ kind: "drop", phrase })),
    ...common("final", ({ phrase }) => [phrase]).map((phrase): Habit => ({ kind: "add", phrase })),
    ...common("draft", ({ section }) => (section ? [section] : [])).map(
      (value): Habit => ({ kind: "cut", by: "section", value }),
    ),
    ...common("final", untyped(openingsOf)).map(
      (value): Habit => ({ kind: "cut", by: "opening", value, undone: true }),
    ),
    ...common("draft", untyped(openingsOf)).map((value): Habit => ({ kind: "cut", by: "opening", value })),
    ...common("draft", untyped(mentionsOf)).map((value): Habit => ({ kind: "cut", by: "mention", value })),
  ];
}

/** The ways that a sentence could be said to begin, none of which stops at an article or a preposition. */
function openingsOf(keys: string[]): string[] {
  return keys.slice(0, Math.min(LONGEST_OPENING, keys.length - 1)).flatMap((key, at) => {
    const isLabel = key === ":" && at > 0 && at <= 2;
    const isLongEnough = at > 0 || /\d/.test(keys[1] ?? "");
    return isLabel || (isLongEnough && !isGrammar(key) && !/\d/.test(key)) ? [keys.slice(0, at + 1).join(" ")] : [];
  });
}

/** The stems of each few words in a row that begin and end with a telling one. */
function mentionsOf(keys: string[]): string[] {
  return keys.flatMap((first, from) => {
    if (isGrammar(first) || /\d/.test(first)) return [];
    const run = keys.slice(from, from + LONGEST_MENTION);
    return run.flatMap((last, at) =>
      isGrammar(last) || !run.slice(0, at).every(isWord)
        ? []
        : [
            run
              .slice(0, at + 1)
              .map(stemOf)
              .join(" "),
          ],
    );
  });
}

const stemmed = memo(({ phrase }: Sentence): string => ` ${keysOf(phrase).map(stemOf).join(" ")} `);

export function isOfKind({ by, value }: HabitOf<"cut">, sentence: Sentence): boolean {
  if (by === "section") return sentence.section === value;
  if (by === "type") return typesOf(sentence).includes(value);
  return by === "opening" ? `${sentence.phrase} `.startsWith(`${value} `) : stemmed(sentence).includes(` ${value} `);
}

/** Followed when at least half of the sentences of the kind are gone. */
export function sightCut(habit: HabitOf<"cut">, pair: Pair): Sighting | undefined {
  const [had, has] = [pair.outline.draft, pair.outline.final].map(({ sentences }) =>
    sentences.filter((sentence) => isOfKind(habit, sentence)),
  ) as [Sentence[], Sentence[]];
  if (habit.undone) {
    const [added] = has.filter(isUnmatched);
    if (had.length > 0) return undefined;
    return added
      ? followed({ clean: true, sentences: [added], edit: { before: "", after: added.text }, position: "sentence" })
      : ignored();
  }
  // Where only the words go and the sentence stays, people dislike the words.
  const gone = habit.by === "type" ? had : had.filter(isUnmatched);
  const first = gone.find(isUnmatched) ?? gone[0];
  if (had.length === 0) return undefined;
  if (habit.by === "section" && gone.length < had.length) return ignored(had.length);
  if (!first || has.length * 2 > had.length || gone.length * 2 < had.length) return ignored(had.length);
  const clauses = pair.changes.filter(
    ({ from, to }) => habit.by === "type" && SENTENCE_TYPES[habit.value].test(textAt(pair.draft, from, to)),
  );
  return followed({
    places: had.length,
    clean: isUnmatched(first) && (habit.by !== "mention" || first.standIns.length === 0),
    sentences: gone.filter(isUnmatched),
    removed: clauses.map(({ from, to }) => spanAt(pair.draft, from, to)),
    edit: { before: first.text, after: first.partners[0]?.text ?? "" },
    position: "sentence",
  });
}

/** The words that stand for an opening or a mention in one of its sentences, as they are written there. */
export function wordsFor({ by, value }: HabitOf<"cut">, sentence: string): string {
  const tokens = tokenize(sentence);
  const wanted = keysOf(value);
  const keys = by === "mention" ? tokens.keys.map(stemOf) : tokens.keys;
  const at = Math.max(
    0,
    keys.findIndex((_, from) => wanted.every((key, offset) => keys[from + offset] === key)),
  );
  return textAt(tokens, at, at + wanted.length);
}

/** A phrase that is a whole sentence of one text, and is missing from the other. */
export function sightSentence(habit: HabitOf<"drop" | "add">, { outline }: Pair): Sighting | undefined {
  const [own, other] = habit.kind === "drop" ? [outline.draft, outline.final] : [outline.final, outline.draft];
  const sentences = unmatchedIn(own).get(habit.phrase);
  if (!sentences?.[0] || holdsUnmatched(other, habit.phrase)) return undefined;
  const text = withoutMarks(sentences[0].text);
  const edit = habit.kind === "drop" ? { before: text, after: "" } : { before: "", after: text };
  return followed({ clean: true, sentences, edit, position: "sentence" });
}

const unmatchedIn = memo(({ sentences }: Side) => Map.groupBy(sentences.filter(isUnmatched), ({ phrase }) => phrase));
const unmatchedPhrases = memo((side: Side): string => ` ${[...unmatchedIn(side).keys()].join(" \n ")} `);

/** Whether a phrase stands in a sentence that the other text lacks. */
export function holdsUnmatched(side: Side, phrase: string): boolean {
  return unmatchedPhrases(side).includes(` ${phrase} `);
}

export function withoutMarks(sentence: string): string {
  const tokens = tokenize(sentence);
  const end = tokens.keys.findLastIndex((key) => !/^[.!。！]$/.test(key)) + 1;
  return textAt(tokens, 0, end);
}

export function sightFirstLine({ undone }: HabitOf<"first_line">, { outline }: Pair): Sighting | undefined {
  const { draft, final } = outline;
  const [lineEnd, isOneLine] = [draft.text.indexOf("\n"), !final.text.includes("\n")];
  if (undone) return lineEnd >= 0 ? undefined : isOneLine ? ignored() : followed({});
  const below = draft.sentences.filter(({ span }) => span[0] > lineEnd);
  if (lineEnd < 0 || below.length === 0) return undefined;
  const keepsFirstLine = draft.sentences.some(({ span, partners }) => span[0] < lineEnd && partners.length > 0);
  if (!isOneLine || !keepsFirstLine || !below.every(isUnmatched)) return ignored();
  return followed({ clean: true, sentences: below, edit: { before: draft.text.slice(lineEnd).trim(), after: "" } });
}

// Stock sentences that people always change into the same other one.

const MOST_REWRITES = 25;

function successorOf({ partners, standIns }: Sentence): Sentence | undefined {
  const [next, ...others] = partners.length > 0 ? partners : standIns;
  return others.length === 0 && next && next.partners.length <= 1 ? next : undefined;
}

export function proposeRewrites(pairs: Pair[]): Habit[] {
  const groups = repeated(pairs, MIN_OCCURRENCES, (pair) =>
    pair.outline.draft.sentences.flatMap((sentence): [string, [Sentence, Sentence]][] => {
      const next = successorOf(sentence);
      const isChanged = next && next.phrase !== sentence.phrase && sentence.words > 0 && next.words > 0;
      return isChanged ? [[`${sentence.phrase}\n${next.phrase}`, [sentence, next]]] : [];
    }),
  );
  return groups
    .slice(0, MOST_REWRITES)
    .flatMap((group) => group.slice(0, 1))
    .filter(([sentence, next]) => !keepsMeaning({ before: sentence.text, after: next.text }, { ignoreMarks: true }))
    .map(([sentence, next]) => ({ kind: "rewrite", from: sentence.phrase, to: next.phrase }));
}

export function sightRewrite({ from, to }: HabitOf<"rewrite">, pair: Pair): Sighting | undefined {
  const sentence = pair.outline.draft.sentences.find(({ phrase }) => phrase === from);
  if (!sentence) return undefined;
  const next = successorOf(sentence);
  if (next?.phrase !== to) return ignored();
  return followed({
    clean: true,
    sentences: [sentence, next].filter(isUnmatched),
    removed: spansOf(sentence, pair.draft),
    added: spansOf(next, pair.final),
    edit: { before: withoutMarks(sentence.text), after: withoutMarks(next.text) },
    position: "sentence",
  });
}

function spansOf(sentence: Sentence, { text }: Tokens): Span[] {
  const start = text.indexOf(sentence.text);
  return start < 0 ? [] : [[start, start + sentence.text.length]];
}

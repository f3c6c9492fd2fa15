// Finds and tests habits of deleting, adding or rewriting whole sentences. A `cut` habit deletes every sentence of some
// kind or, if it is `undone` (reversed), adds one. It selects sentences `by` their type (such as apologies), their
// section, their opening (first words) or a mention (a phrase anywhere in them). A `drop` habit deletes one exact
// phrase.
//
// A sentence's `counterparts` are the sentences of the other text that it is aligned with. It is unmatched if it has
// none, because it was deleted or added. Its `substitutes` are then the new sentences in its place. A habit is
// "followed" in a draft if the person made its edit. That edit is "standalone" if the text around it is unchanged. A
// sentence's `phrase` is its normalised tokens, joined by spaces.

import { MIN_OCCURRENCES } from "../../../../skills/gate.ts";
import { keepsMeaning } from "../equivalents.ts";
import { followedMatch, type Habit, type HabitMatch, type HabitOf, notFollowedMatch } from "../habit.ts";
import { isUnmatched, type Sentence, type TextOutline } from "../outline.ts";
import { type AlignedPair, frequentPhrases, groupsRecurringAcrossPairs, memoize } from "../pair.ts";
import {
  indexOfSequence,
  isStopWord,
  isWord,
  type Span,
  spanAt,
  splitPhrase,
  stemOf,
  type Tokens,
  textAt,
  tokenize,
} from "../tokens.ts";
import { SENTENCE_PATTERNS, SENTENCE_TYPE_NAMES, sentenceTypesOf } from "./sentence-types.ts";

const MAX_OPENING_TOKENS = 8;
const MAX_MENTION_TOKENS = 3;
const MAX_SENTENCE_CHARACTERS = 600;
/** The maximum number of candidates of each kind: openings, mentions, sections and whole sentences. */
const MAX_CANDIDATES = 25;
const MAX_REWRITE_CANDIDATES = 25;

export function wholeSentenceCandidates(pairs: AlignedPair[]): Habit[] {
  const unmatchedSentencesOf = (outline: TextOutline): Sentence[] =>
    outline.sentences.filter(
      (sentence) => isUnmatched(sentence) && sentence.words > 0 && sentence.text.length <= MAX_SENTENCE_CHARACTERS,
    );
  const topPhrases = (side: "draft" | "final", phrasesOf: (sentence: Sentence) => string[]): string[] =>
    frequentPhrases(pairs, (pair) => unmatchedSentencesOf(pair.outline[side]).flatMap(phrasesOf))
      .sort((a, b) => b.support - a.support || b.phrase.length - a.phrase.length)
      .slice(0, MAX_CANDIDATES)
      .map(({ phrase }) => phrase);
  // A sentence of a known type, such as an apology, is already covered by the candidate for that type.
  const unlessKnownType = (phrasesOf: (tokens: string[]) => string[]) => (sentence: Sentence) =>
    sentenceTypesOf(sentence).length > 0 ? [] : phrasesOf(splitPhrase(sentence.phrase));
  return [
    { kind: "first_line" },
    ...SENTENCE_TYPE_NAMES.map((value): Habit => ({ kind: "cut", by: "type", value })),
    ...topPhrases("draft", ({ phrase }) => [phrase]).map((phrase): Habit => ({ kind: "drop", phrase })),
    ...topPhrases("final", ({ phrase }) => [phrase]).map((phrase): Habit => ({ kind: "add", phrase })),
    ...topPhrases("draft", ({ section }) => (section ? [section] : [])).map(
      (value): Habit => ({ kind: "cut", by: "section", value }),
    ),
    ...topPhrases("final", unlessKnownType(openingsOf)).map(
      (value): Habit => ({ kind: "cut", by: "opening", value, undone: true }),
    ),
    ...topPhrases("draft", unlessKnownType(openingsOf)).map((value): Habit => ({ kind: "cut", by: "opening", value })),
    ...topPhrases("draft", unlessKnownType(mentionsOf)).map((value): Habit => ({ kind: "cut", by: "mention", value })),
  ];
}

/**
 * The openings of a sentence that could identify it, as normalised tokens: "please note", or "tip :" for "Tip: …". No
 * opening ends in a stop word or a number.
 */
function openingsOf(tokens: string[]): string[] {
  return tokens.slice(0, Math.min(MAX_OPENING_TOKENS, tokens.length - 1)).flatMap((token, index) => {
    const isColonAfterLeadIn = token === ":" && index > 0 && index <= 2;
    // A single word is enough only if a number follows it, as in "Step 1".
    const isLongEnough = index > 0 || /\d/.test(tokens[1] ?? "");
    return isColonAfterLeadIn || (isLongEnough && !isStopWord(token) && !/\d/.test(token))
      ? [tokens.slice(0, index + 1).join(" ")]
      : [];
  });
}

/** The stemmed n-grams of up to three words that begin and end with a content word. */
function mentionsOf(tokens: string[]): string[] {
  return tokens.flatMap((first, from) => {
    if (isStopWord(first) || /\d/.test(first)) return [];
    const ngram = tokens.slice(from, from + MAX_MENTION_TOKENS);
    return ngram.flatMap((last, index) =>
      isStopWord(last) || !ngram.slice(0, index).every(isWord)
        ? []
        : [
            ngram
              .slice(0, index + 1)
              .map(stemOf)
              .join(" "),
          ],
    );
  });
}

const stemmedPhraseOf = memoize(({ phrase }: Sentence): string => ` ${splitPhrase(phrase).map(stemOf).join(" ")} `);

function isSelectedBy({ by, value }: HabitOf<"cut">, sentence: Sentence): boolean {
  if (by === "section") return sentence.section === value;
  if (by === "type") return sentenceTypesOf(sentence).includes(value);
  return by === "opening"
    ? `${sentence.phrase} `.startsWith(`${value} `)
    : stemmedPhraseOf(sentence).includes(` ${value} `);
}

/**
 * The habit counts as followed if at least half of the sentences that it selects are gone, or all of them for a
 * section. A reversed habit counts as followed if the draft has no such sentence and the person added one.
 */
export function matchSentenceDeletion(habit: HabitOf<"cut">, pair: AlignedPair): HabitMatch | undefined {
  const [inDraft, inFinal] = [pair.outline.draft, pair.outline.final].map(({ sentences }) =>
    sentences.filter((sentence) => isSelectedBy(habit, sentence)),
  ) as [Sentence[], Sentence[]];
  if (habit.undone) {
    const [added] = inFinal.filter(isUnmatched);
    if (inDraft.length > 0) return undefined;
    return added
      ? followedMatch({
          isStandaloneEdit: true,
          sentences: [added],
          edit: { before: "", after: added.text },
          position: "sentence",
        })
      : notFollowedMatch();
  }
  // If a sentence stays and loses only the opening or mention, that is a `drop` habit and not a `cut`.
  const removed = habit.by === "type" ? inDraft : inDraft.filter(isUnmatched);
  const first = removed.find(isUnmatched) ?? removed[0];
  if (inDraft.length === 0) return undefined;
  if (habit.by === "section" && removed.length < inDraft.length) return notFollowedMatch(inDraft.length);
  if (!first || inFinal.length * 2 > inDraft.length || removed.length * 2 < inDraft.length)
    return notFollowedMatch(inDraft.length);
  // An apology, for example, may be deleted as one clause of a sentence that otherwise stays.
  const clauseChanges = pair.changes.filter(
    ({ from, to }) => habit.by === "type" && SENTENCE_PATTERNS[habit.value].test(textAt(pair.draft, from, to)),
  );
  return followedMatch({
    occurrences: inDraft.length,
    isStandaloneEdit: isUnmatched(first) && (habit.by !== "mention" || first.substitutes.length === 0),
    sentences: removed.filter(isUnmatched),
    removed: clauseChanges.map(({ from, to }) => spanAt(pair.draft, from, to)),
    edit: { before: first.text, after: first.counterparts[0]?.text ?? "" },
    position: "sentence",
  });
}

/** A habit's opening or mention as it is written in `sentence`. The habit itself stores it normalised or stemmed. */
export function originalWordingOf({ by, value }: HabitOf<"cut">, sentence: string): string {
  const tokens = tokenize(sentence);
  const phraseTokens = splitPhrase(value);
  const sentenceTokens = by === "mention" ? tokens.normalised.map(stemOf) : tokens.normalised;
  const index = Math.max(0, indexOfSequence(sentenceTokens, phraseTokens));
  return textAt(tokens, index, index + phraseTokens.length);
}

/** Tests a `drop` or `add` habit whose phrase is a whole sentence that was deleted or added. */
export function matchPhraseAsSentence(
  habit: HabitOf<"drop" | "add">,
  { outline }: AlignedPair,
): HabitMatch | undefined {
  const [source, other] = habit.kind === "drop" ? [outline.draft, outline.final] : [outline.final, outline.draft];
  const sentences = unmatchedSentencesByPhrase(source).get(habit.phrase);
  if (!sentences?.[0] || isInUnmatchedSentence(other, habit.phrase)) return undefined;
  const text = withoutEndPunctuation(sentences[0].text);
  const edit = habit.kind === "drop" ? { before: text, after: "" } : { before: "", after: text };
  return followedMatch({ isStandaloneEdit: true, sentences, edit, position: "sentence" });
}

const unmatchedSentencesByPhrase = memoize(({ sentences }: TextOutline) =>
  Map.groupBy(sentences.filter(isUnmatched), ({ phrase }) => phrase),
);
const joinedUnmatchedPhrases = memoize(
  (outline: TextOutline): string => ` ${[...unmatchedSentencesByPhrase(outline).keys()].join(" \n ")} `,
);

/** Whether a phrase occurs in a sentence that the other text lacks. */
export function isInUnmatchedSentence(outline: TextOutline, phrase: string): boolean {
  return joinedUnmatchedPhrases(outline).includes(` ${phrase} `);
}

function withoutEndPunctuation(sentence: string): string {
  const tokens = tokenize(sentence);
  const end = tokens.normalised.findLastIndex((token) => !/^[.!。！]$/.test(token)) + 1;
  return textAt(tokens, 0, end);
}

/** Tests the habit of deleting everything after the first line or, if reversed, of adding lines to a one-line draft. */
export function matchKeepOnlyFirstLine(
  { undone: isReversed }: HabitOf<"first_line">,
  { outline }: AlignedPair,
): HabitMatch | undefined {
  const { draft, final } = outline;
  const [firstLineEnd, isFinalOneLine] = [draft.text.indexOf("\n"), !final.text.includes("\n")];
  if (isReversed) return firstLineEnd >= 0 ? undefined : isFinalOneLine ? notFollowedMatch() : followedMatch({});
  const laterSentences = draft.sentences.filter(({ span }) => span[0] > firstLineEnd);
  if (firstLineEnd < 0 || laterSentences.length === 0) return undefined;
  const keepsFirstLine = draft.sentences.some(
    ({ span, counterparts }) => span[0] < firstLineEnd && counterparts.length > 0,
  );
  if (!isFinalOneLine || !keepsFirstLine || !laterSentences.every(isUnmatched)) return notFollowedMatch();
  return followedMatch({
    isStandaloneEdit: true,
    sentences: laterSentences,
    edit: { before: draft.text.slice(firstLineEnd).trim(), after: "" },
  });
}

/** The sentence in the final that this draft sentence became, if there is exactly one. */
function finalVersionOf({ counterparts, substitutes }: Sentence): Sentence | undefined {
  const [rewritten, ...others] = counterparts.length > 0 ? counterparts : substitutes;
  return others.length === 0 && rewritten && rewritten.counterparts.length <= 1 ? rewritten : undefined;
}

/**
 * A candidate habit for each boilerplate sentence that people repeatedly rewrite in the same way. Rewrites that are
 * known to keep the meaning, such as a swap of synonyms, are left out.
 */
export function rewriteCandidates(pairs: AlignedPair[]): Habit[] {
  const groups = groupsRecurringAcrossPairs(pairs, MIN_OCCURRENCES, (pair) =>
    pair.outline.draft.sentences.flatMap((sentence): [string, [Sentence, Sentence]][] => {
      const rewritten = finalVersionOf(sentence);
      const isChanged = rewritten && rewritten.phrase !== sentence.phrase && sentence.words > 0 && rewritten.words > 0;
      return isChanged ? [[`${sentence.phrase}\n${rewritten.phrase}`, [sentence, rewritten]]] : [];
    }),
  );
  return groups
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_REWRITE_CANDIDATES)
    .flatMap((group) => group.slice(0, 1))
    .filter(
      ([sentence, rewritten]) =>
        !keepsMeaning({ before: sentence.text, after: rewritten.text }, { ignorePunctuation: true }),
    )
    .map(([sentence, rewritten]) => ({ kind: "rewrite", from: sentence.phrase, to: rewritten.phrase }));
}

export function matchRewrite({ from, to }: HabitOf<"rewrite">, pair: AlignedPair): HabitMatch | undefined {
  const sentence = pair.outline.draft.sentences.find(({ phrase }) => phrase === from);
  if (!sentence) return undefined;
  const rewritten = finalVersionOf(sentence);
  if (rewritten?.phrase !== to) return notFollowedMatch();
  return followedMatch({
    isStandaloneEdit: true,
    sentences: [sentence, rewritten].filter(isUnmatched),
    removed: spansOf(sentence, pair.draft),
    added: spansOf(rewritten, pair.final),
    edit: { before: withoutEndPunctuation(sentence.text), after: withoutEndPunctuation(rewritten.text) },
    position: "sentence",
  });
}

function spansOf(sentence: Sentence, { text }: Tokens): Span[] {
  const start = text.indexOf(sentence.text);
  return start < 0 ? [] : [[start, start + sentence.text.length]];
}

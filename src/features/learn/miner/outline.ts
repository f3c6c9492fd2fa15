// Splits a text into its outline (header lines, greeting, sentences and sign-off), and aligns the sentences of a draft
// with those of its final.

import { sum } from "../../../lib/stats/summary.ts";
import { FUNCTION_WORDS, lettersAndDigits } from "../../../lib/text/phrases.ts";
import { findMessageParts, type MessageParts } from "./message-parts.ts";
import {
  isPunctuation,
  isWord,
  phraseAt,
  type Span,
  splitPhrase,
  stemOf,
  type Tokens,
  tokenize,
  trimRange,
} from "./tokens.ts";

/** A sentence, a line of a list or a header line. */
export interface Sentence {
  text: string;
  /** Its normalised tokens, joined by spaces, without leading or trailing punctuation. */
  phrase: string;
  /** The number of words. */
  words: number;
  span: Span;
  /** Whether it is a message header, such as "Subject: …". A Markdown heading is not a header. */
  isHeader: boolean;
  /** The Markdown heading that the sentence is under, in the same form as `phrase`. */
  section: string;
  /** The sentences that it is aligned with in the other text (draft or final). Empty if it was deleted or added. */
  counterparts: Sentence[];
  /** For a sentence deleted from the draft: the sentences added in its place, any of which may be its replacement. */
  substitutes: Sentence[];
}

export interface TextOutline extends Omit<MessageParts, "headers"> {
  text: string;
  sentences: Sentence[];
}

/** The outlines of a draft and its final, with their sentences aligned. */
export interface AlignedOutlines {
  draft: TextOutline;
  final: TextOutline;
}

/** Two sentences match if they share this fraction of the shorter one's words. */
const MIN_OVERLAP = 0.5;
/** Sentences at the same position in both texts must share more than this fraction of the longer one, in characters. */
const MIN_OVERLAP_AT_SAME_POSITION = 0.2;
/** Two sentences at the same position need no overlap at all if neither has more words than this. */
const SHORT_SENTENCE_WORDS = 3;
/** Text in parentheses is not split into sentences. Each parenthesis is looked for within this many characters. */
const MAX_PARENTHESIS_DISTANCE = 120;
/** Limits on the inverted index lookup in `matchByWords`, which keep its running time linear. */
const MAX_SENTENCES_PER_STEM = 40;
const MAX_CANDIDATES_PER_SENTENCE = 6;

export const isUnmatched = ({ counterparts }: Sentence): boolean => counterparts.length === 0;

/**
 * Outlines both texts and aligns their sentences. `sharedTokens` holds the draft's and the final's tokens, each without
 * any sentence, greeting or sign-off that the other text lacks.
 */
export function alignOutlines(
  draftText: string,
  finalText: string,
): { outline: AlignedOutlines; sharedTokens: [Tokens, Tokens] } {
  const draftTokens = tokenize(draftText);
  const finalTokens = finalText === draftText ? draftTokens : tokenize(finalText);
  const [draftParts, finalParts] = findMessageParts(draftText, finalText);
  const [draft, final] = [outlineOf(draftTokens, draftParts), outlineOf(finalTokens, finalParts)];
  matchExactly(draft.sentences, final.sentences);
  matchByWords(draft.sentences.filter(isUnmatched), final.sentences.filter(isUnmatched));
  matchByPosition(draft.sentences, final.sentences);
  return {
    outline: { draft, final },
    sharedTokens: [tokensSharedWith(draftTokens, draft, final), tokensSharedWith(finalTokens, final, draft)],
  };
}

function outlineOf(tokens: Tokens, { headers, greeting, sign_off }: MessageParts): TextOutline {
  const { text, normalised, starts, ends, startsSentence } = tokens;
  const partSpans = [...headers, greeting?.span, sign_off?.span].filter((span) => span !== undefined);
  // The header line, greeting or sign-off that contains a token. Undefined for a token in the message's body.
  const partAt = (index: number): Span | undefined =>
    partSpans.find(([start, end]) => (starts[index] as number) >= start && (starts[index] as number) < end);
  // Punctuation that touches the previous token, such as a closing quotation mark, belongs to the sentence before it.
  const isAttachedPunctuation = (index: number): boolean =>
    isPunctuation(normalised[index] as string) && starts[index] === ends[index - 1];
  const isInParentheses = (index: number): boolean =>
    /^[^(\n]*\)/.test(text.slice(starts[index], (starts[index] as number) + MAX_PARENTHESIS_DISTANCE)) &&
    /\([^)\n]*$/.test(text.slice(Math.max(0, (starts[index] as number) - MAX_PARENTHESIS_DISTANCE), starts[index]));
  const firstTokenIndexes: number[] = [];
  for (let index = 0, needsSentenceBreak = false; index < normalised.length; index++) {
    const part = partAt(index);
    needsSentenceBreak ||= index === 0 || part !== partAt(index - 1) || (!part && startsSentence[index] === true);
    if (!needsSentenceBreak || (index > 0 && (isAttachedPunctuation(index) || isInParentheses(index)))) continue;
    firstTokenIndexes.push(index);
    needsSentenceBreak = false;
  }
  // A list marker belongs to the line that it starts, and an emoji to the sentence before it.
  const sentenceStartOffset = (index: number | undefined): number => {
    if (index === undefined) return text.length;
    const [from, to] = [ends[index - 1] ?? 0, starts[index] as number];
    const lineEnd = text.slice(from, to).lastIndexOf("\n");
    return index === 0 ? 0 : lineEnd < 0 ? to : from + lineEnd + 1;
  };
  let section = "";
  const sentences = firstTokenIndexes.flatMap((first, sentenceIndex): Sentence[] => {
    const part = partAt(first);
    if (part && !headers.includes(part)) return [];
    const [from, to] = trimRange(
      normalised,
      first,
      firstTokenIndexes[sentenceIndex + 1] ?? normalised.length,
      isPunctuation,
    );
    const start = sentenceStartOffset(first);
    const sentenceText = text.slice(start, sentenceStartOffset(firstTokenIndexes[sentenceIndex + 1])).trimEnd();
    const words = normalised.slice(from, to).filter(isWord).length;
    const span: Span = [start, start + sentenceText.length];
    const phrase = phraseAt(tokens, from, to);
    if (/^\s*#{1,6} /.test(sentenceText)) section = phrase;
    return [
      {
        text: sentenceText.trimStart(),
        phrase,
        section,
        words,
        span,
        isHeader: Boolean(part),
        counterparts: [],
        substitutes: [],
      },
    ];
  });
  return { text, greeting, sign_off, sentences };
}

function linkCounterparts(one: Sentence, other: Sentence): void {
  one.counterparts.push(other);
  other.counterparts.push(one);
}

function matchExactly(draft: Sentence[], final: Sentence[]): void {
  const unmatched = Map.groupBy(final.toReversed(), ({ phrase }) => phrase);
  for (const sentence of draft) {
    const identical = unmatched.get(sentence.phrase)?.pop();
    if (identical) linkCounterparts(sentence, identical);
  }
}

/** The stems of a sentence's content words, or of all its words if it has only function words. */
function stemsIn({ phrase }: Sentence): Set<string> {
  const words = splitPhrase(phrase).filter(isWord);
  const contentWords = words.filter((word) => !FUNCTION_WORDS.has(word));
  return new Set((contentWords.length > 0 ? contentWords : words).map(stemOf));
}

/**
 * Greedy matching by Dice coefficient, with an inverted index to find candidates. A sentence can have several matches,
 * but each of its stems counts towards only one. So a sentence that was split in two matches both halves, but a
 * sentence that only repeats an already matched sentence stays unmatched.
 */
function matchByWords(draft: Sentence[], final: Sentence[]): void {
  const toEntry = (sentence: Sentence): { sentence: Sentence; stemCount: number; unusedStems: Set<string> } => {
    const unusedStems = stemsIn(sentence);
    return { sentence, stemCount: unusedStems.size, unusedStems };
  };
  const sentencesByStem = new Map<string, ReturnType<typeof toEntry>[]>();
  for (const finalEntry of final.map(toEntry)) {
    for (const stem of finalEntry.unusedStems)
      (sentencesByStem.get(stem) ?? sentencesByStem.set(stem, []).get(stem))?.push(finalEntry);
  }
  const candidates = draft.map(toEntry).flatMap((draftEntry) => {
    const postingLists = [...draftEntry.unusedStems]
      .map((stem) => sentencesByStem.get(stem) ?? [])
      .filter(({ length }) => length <= MAX_SENTENCES_PER_STEM);
    return [...new Set(postingLists.flat())]
      .filter(({ sentence }) => sentence.isHeader === draftEntry.sentence.isHeader)
      .map((finalEntry) => ({
        draftEntry,
        finalEntry,
        dice:
          (2 * draftEntry.unusedStems.intersection(finalEntry.unusedStems).size) /
          (draftEntry.stemCount + finalEntry.stemCount),
      }))
      .sort((a, b) => b.dice - a.dice)
      .slice(0, MAX_CANDIDATES_PER_SENTENCE);
  });
  for (const { draftEntry, finalEntry } of candidates.sort((a, b) => b.dice - a.dice)) {
    const sharedStems = draftEntry.unusedStems.intersection(finalEntry.unusedStems);
    const [shorter, longer] = [
      Math.min(draftEntry.stemCount, finalEntry.stemCount),
      Math.max(draftEntry.stemCount, finalEntry.stemCount),
    ];
    // One shared word may be a coincidence, unless one sentence has only that stem, or neither has more than two.
    const hasEnoughSharedStems = sharedStems.size > 1 || shorter === 1 || longer <= 2;
    if (!hasEnoughSharedStems || sharedStems.size < shorter * MIN_OVERLAP) continue;
    linkCounterparts(draftEntry.sentence, finalEntry.sentence);
    for (const entry of [draftEntry, finalEntry]) entry.unusedStems = entry.unusedStems.difference(sharedStems);
  }
}

/**
 * Groups unmatched sentences by their anchor, the last matched sentence before them, and pairs up those that have the
 * same anchor in both texts.
 */
function matchByPosition(draft: Sentence[], final: Sentence[]): void {
  const unmatchedByAnchor = (
    sentences: Sentence[],
    anchorOf: (matched: Sentence) => Sentence,
  ): Map<Sentence | undefined, Sentence[]> => {
    let anchor: Sentence | undefined;
    const entries = sentences.flatMap((sentence) => {
      if (isUnmatched(sentence)) return sentence.isHeader ? [] : [{ sentence, anchor }];
      anchor = anchorOf(sentence);
      return [];
    });
    const groups = Map.groupBy(entries, (entry) => entry.anchor);
    return new Map([...groups].map(([key, group]) => [key, group.map(({ sentence }) => sentence)]));
  };
  const addedByAnchor = unmatchedByAnchor(final, (matched) => matched);
  const lastCounterpart = ({ counterparts }: Sentence): Sentence =>
    counterparts.reduce((a, b) => (b.span[0] > a.span[0] ? b : a));
  for (const [anchor, deleted] of unmatchedByAnchor(draft, lastCounterpart)) {
    const substitutes = addedByAnchor.get(anchor) ?? [];
    for (const [index, sentence] of deleted.entries()) {
      const other = substitutes.length === deleted.length ? substitutes[index] : undefined;
      if (other && isSimilar(sentence, other)) linkCounterparts(sentence, other);
      else sentence.substitutes = other ? [other] : substitutes;
    }
  }
}

function isSimilar(one: Sentence, other: Sentence): boolean {
  if (Math.max(one.words, other.words) <= SHORT_SENTENCE_WORDS) return true;
  const [stems, otherStems] = [one, other].map(
    ({ phrase }) => new Set(splitPhrase(phrase).filter(isWord).map(stemOf)),
  ) as [Set<string>, Set<string>];
  const totalLength = (stems: Set<string>): number => sum([...stems].map((stem) => stem.length));
  return (
    totalLength(stems.intersection(otherStems)) >
    MIN_OVERLAP_AT_SAME_POSITION * Math.max(totalLength(stems), totalLength(otherStems))
  );
}

/** The tokens of a text without its unmatched sentences, and without a greeting or sign-off whose words changed. */
function tokensSharedWith(tokens: Tokens, outline: TextOutline, other: TextOutline): Tokens {
  const changedPartSpans = (["greeting", "sign_off"] as const).flatMap((kind) => {
    const part = outline[kind];
    return part && lettersAndDigits(part.text) !== lettersAndDigits(other[kind]?.text ?? "") ? [part.span] : [];
  });
  // Keep an unmatched heading if the text below it is matched, since removing it is only a formatting change.
  const isHeadingOfMatchedText = (index: number): boolean =>
    /^#{1,6} /.test(outline.sentences[index]?.text ?? "") && Boolean(outline.sentences[index + 1]?.counterparts.length);
  const unmatched = outline.sentences.filter(
    (sentence, index) => isUnmatched(sentence) && !isHeadingOfMatchedText(index),
  );
  const removed = [...changedPartSpans, ...unmatched.map(({ span }) => span)].sort((a, b) => a[0] - b[0]);
  return removed.length === 0 ? tokens : tokenize(removeSpans(outline.text, removed));
}

/** Removes the spans, keeping the adjacent whitespace that has the most line breaks so that paragraphs stay apart. */
function removeSpans(text: string, spans: Span[]): string {
  const lineCount = (space: string): number => space.split("\n").length;
  const parts: string[] = [];
  let separator = "";
  const keepLargerSeparator = (space: string): void => {
    if (separator === "" || lineCount(space) > lineCount(separator)) separator = space;
  };
  for (let index = 0; index <= spans.length; index++) {
    const piece = text.slice(spans[index - 1]?.[1] ?? 0, spans[index]?.[0]);
    keepLargerSeparator(piece.slice(0, piece.length - piece.trimStart().length));
    if (piece.trim() === "") continue;
    parts.push(parts.length > 0 ? separator : "", piece.trim());
    separator = piece.slice(piece.trimEnd().length);
  }
  return parts.join("");
}

// Splits a draft and its final into header lines, greeting, sentences and sign-off, and aligns their sentences.

import { sum } from "../../../lib/stats/summary.ts";
import { FUNCTION_WORDS, lettersAndDigits } from "../../../lib/text/phrases.ts";
import { findMessageParts, type MessageParts } from "./message-parts.ts";
import {
  isPunctuation,
  isWord,
  keysOf,
  phraseAt,
  type Span,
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
  isHeader: boolean;
  /** The Markdown heading that the sentence is under, in the same form as `phrase`. */
  section: string;
  /** The sentences of the other text that it is aligned with. Empty if it was cut or added. */
  counterparts: Sentence[];
  /** Possible replacements for an unmatched sentence: the final's unmatched sentences at the same position. */
  substitutes: Sentence[];
}

export interface TextOutline extends Omit<MessageParts, "headers"> {
  text: string;
  sentences: Sentence[];
}

export interface Outline {
  draft: TextOutline;
  final: TextOutline;
}

/**
 * Two sentences match if they share this fraction of the shorter one's words. Sentences at the same position in both
 * texts need less overlap.
 */
const MIN_OVERLAP = 0.5;
const MIN_OVERLAP_AT_SAME_POSITION = 0.2;
const SHORT_SENTENCE_WORDS = 3;
const MAX_PARENTHESIS_LENGTH = 120;
/** A stem that occurs in more sentences than this is not used for lookup. These limits keep the running time linear. */
const MAX_SENTENCES_PER_STEM = 40;
const MAX_CANDIDATES = 6;

export const isUnmatched = ({ counterparts }: Sentence): boolean => counterparts.length === 0;

/** Returns the outline, and the tokens of each text without the sentences and salutations that the other text lacks. */
export function compareOutlines(draftText: string, finalText: string): { outline: Outline; shared: [Tokens, Tokens] } {
  const draftTokens = tokenize(draftText);
  const finalTokens = finalText === draftText ? draftTokens : tokenize(finalText);
  const [draftParts, finalParts] = findMessageParts(draftText, finalText);
  const [draft, final] = [outlineOf(draftTokens, draftParts), outlineOf(finalTokens, finalParts)];
  matchExactly(draft.sentences, final.sentences);
  matchByWords(draft.sentences.filter(isUnmatched), final.sentences.filter(isUnmatched));
  matchByPosition(draft.sentences, final.sentences);
  return {
    outline: { draft, final },
    shared: [sharedPart(draftTokens, draft, final), sharedPart(finalTokens, final, draft)],
  };
}

function outlineOf(tokens: Tokens, { headers, greeting, sign_off }: MessageParts): TextOutline {
  const { text, keys, starts, ends, startsSentence } = tokens;
  const blocks = [...headers, greeting?.span, sign_off?.span].filter((span) => span !== undefined);
  const blockAt = (index: number): Span | undefined =>
    blocks.find(([start, end]) => (starts[index] as number) >= start && (starts[index] as number) < end);
  // A closing quotation mark belongs to the sentence before it.
  const isAttached = (index: number): boolean =>
    isPunctuation(keys[index] as string) && starts[index] === ends[index - 1];
  const isInBrackets = (index: number): boolean =>
    /^[^(\n]*\)/.test(text.slice(starts[index], (starts[index] as number) + MAX_PARENTHESIS_LENGTH)) &&
    /\([^)\n]*$/.test(text.slice(Math.max(0, (starts[index] as number) - MAX_PARENTHESIS_LENGTH), starts[index]));
  const firstTokens: number[] = [];
  for (let index = 0, needsBreak = false; index < keys.length; index++) {
    const block = blockAt(index);
    needsBreak ||= index === 0 || block !== blockAt(index - 1) || (!block && startsSentence[index] === true);
    if (!needsBreak || (index > 0 && (isAttached(index) || isInBrackets(index)))) continue;
    firstTokens.push(index);
    needsBreak = false;
  }
  // A list marker belongs to the line that it starts, and an emoji to the sentence before it.
  const startOf = (index: number | undefined): number => {
    if (index === undefined) return text.length;
    const [from, to] = [ends[index - 1] ?? 0, starts[index] as number];
    const lineEnd = text.slice(from, to).lastIndexOf("\n");
    return index === 0 ? 0 : lineEnd < 0 ? to : from + lineEnd + 1;
  };
  let section = "";
  const sentences = firstTokens.flatMap((first, sentenceIndex): Sentence[] => {
    const block = blockAt(first);
    if (block && !headers.includes(block)) return [];
    const [from, to] = trimRange(keys, first, firstTokens[sentenceIndex + 1] ?? keys.length, isPunctuation);
    const start = startOf(first);
    const sentenceText = text.slice(start, startOf(firstTokens[sentenceIndex + 1])).trimEnd();
    const words = keys.slice(from, to).filter(isWord).length;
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
        isHeader: Boolean(block),
        counterparts: [],
        substitutes: [],
      },
    ];
  });
  return { text, greeting, sign_off, sentences };
}

function link(one: Sentence, other: Sentence): void {
  one.counterparts.push(other);
  other.counterparts.push(one);
}

function matchExactly(draft: Sentence[], final: Sentence[]): void {
  const unmatched = Map.groupBy(final.toReversed(), ({ phrase }) => phrase);
  for (const sentence of draft) {
    const same = unmatched.get(sentence.phrase)?.pop();
    if (same) link(sentence, same);
  }
}

/** The stems of a sentence's content words, or of all its words if it has only function words. */
function stemsIn({ phrase }: Sentence): Set<string> {
  const words = keysOf(phrase).filter(isWord);
  const contentWords = words.filter((key) => !FUNCTION_WORDS.has(key));
  return new Set((contentWords.length > 0 ? contentWords : words).map(stemOf));
}

/**
 * Greedy matching by Dice coefficient, with an inverted index to find candidates. Each stem is used for one match only,
 * so a split sentence matches both halves, but a sentence that only repeats an already matched sentence stays
 * unmatched.
 */
function matchByWords(draft: Sentence[], final: Sentence[]): void {
  const entry = (sentence: Sentence): { sentence: Sentence; size: number; unusedStems: Set<string> } => {
    const unusedStems = stemsIn(sentence);
    return { sentence, size: unusedStems.size, unusedStems };
  };
  const sentencesByStem = new Map<string, ReturnType<typeof entry>[]>();
  for (const other of final.map(entry)) {
    for (const stem of other.unusedStems)
      (sentencesByStem.get(stem) ?? sentencesByStem.set(stem, []).get(stem))?.push(other);
  }
  const candidates = draft.map(entry).flatMap((source) => {
    const lists = [...source.unusedStems]
      .map((stem) => sentencesByStem.get(stem) ?? [])
      .filter(({ length }) => length <= MAX_SENTENCES_PER_STEM);
    return [...new Set(lists.flat())]
      .filter(({ sentence }) => sentence.isHeader === source.sentence.isHeader)
      .map((other) => ({
        source,
        other,
        dice: (2 * source.unusedStems.intersection(other.unusedStems).size) / (source.size + other.size),
      }))
      .sort((a, b) => b.dice - a.dice)
      .slice(0, MAX_CANDIDATES);
  });
  for (const { source, other } of candidates.sort((a, b) => b.dice - a.dice)) {
    const common = source.unusedStems.intersection(other.unusedStems);
    const [shorter, longer] = [Math.min(source.size, other.size), Math.max(source.size, other.size)];
    // One shared word may be a coincidence, unless the sentences have hardly any other words.
    const isEnough = common.size > 1 || shorter === 1 || longer <= 2;
    if (!isEnough || common.size < shorter * MIN_OVERLAP) continue;
    link(source.sentence, other.sentence);
    for (const side of [source, other]) side.unusedStems = side.unusedStems.difference(common);
  }
}

/** Pairs up the unmatched sentences that follow the same matched sentence in both texts. */
function matchByPosition(draft: Sentence[], final: Sentence[]): void {
  const gapsIn = (
    sentences: Sentence[],
    anchorOf: (kept: Sentence) => Sentence,
  ): Map<Sentence | undefined, Sentence[]> => {
    let anchor: Sentence | undefined;
    const placed = sentences.flatMap((sentence) => {
      if (isUnmatched(sentence)) return sentence.isHeader ? [] : [{ sentence, anchor }];
      anchor = anchorOf(sentence);
      return [];
    });
    const gaps = Map.groupBy(placed, (place) => place.anchor);
    return new Map([...gaps].map(([key, gap]) => [key, gap.map(({ sentence }) => sentence)]));
  };
  const added = gapsIn(final, (kept) => kept);
  const lastCounterpart = ({ counterparts }: Sentence): Sentence =>
    counterparts.reduce((a, b) => (b.span[0] > a.span[0] ? b : a));
  for (const [anchor, cut] of gapsIn(draft, lastCounterpart)) {
    const substitutes = added.get(anchor) ?? [];
    for (const [index, sentence] of cut.entries()) {
      const other = substitutes.length === cut.length ? substitutes[index] : undefined;
      if (other && isSimilar(sentence, other)) link(sentence, other);
      else sentence.substitutes = other ? [other] : substitutes;
    }
  }
}

function isSimilar(one: Sentence, other: Sentence): boolean {
  if (Math.max(one.words, other.words) <= SHORT_SENTENCE_WORDS) return true;
  const [stems, otherStems] = [one, other].map(({ phrase }) => new Set(keysOf(phrase).filter(isWord).map(stemOf))) as [
    Set<string>,
    Set<string>,
  ];
  const length = (stems: Set<string>): number => sum([...stems].map((stem) => stem.length));
  return (
    length(stems.intersection(otherStems)) > MIN_OVERLAP_AT_SAME_POSITION * Math.max(length(stems), length(otherStems))
  );
}

/** A text without its unmatched sentences, and without a greeting or sign-off whose words changed. */
function sharedPart(tokens: Tokens, outline: TextOutline, other: TextOutline): Tokens {
  const salutations = (["greeting", "sign_off"] as const).flatMap((kind) => {
    const part = outline[kind];
    return part && lettersAndDigits(part.text) !== lettersAndDigits(other[kind]?.text ?? "") ? [part.span] : [];
  });
  // Keep an unmatched heading if the text below it is matched, since removing it is only a formatting change.
  const isHeading = (index: number): boolean =>
    /^#{1,6} /.test(outline.sentences[index]?.text ?? "") && Boolean(outline.sentences[index + 1]?.counterparts.length);
  const sentences = outline.sentences.filter((sentence, index) => isUnmatched(sentence) && !isHeading(index));
  const removed = [...salutations, ...sentences.map(({ span }) => span)].sort((a, b) => a[0] - b[0]);
  return removed.length === 0 ? tokens : tokenize(removeSpans(outline.text, removed));
}

/** Removes the spans, keeping the largest whitespace break next to each so that paragraphs stay separate. */
function removeSpans(text: string, spans: Span[]): string {
  const breaks = (space: string): number => space.split("\n").length;
  const parts: string[] = [];
  let widest = "";
  const widen = (space: string): void => {
    if (widest === "" || breaks(space) > breaks(widest)) widest = space;
  };
  for (let index = 0; index <= spans.length; index++) {
    const piece = text.slice(spans[index - 1]?.[1] ?? 0, spans[index]?.[0]);
    widen(piece.slice(0, piece.length - piece.trimStart().length));
    if (piece.trim() === "") continue;
    parts.push(parts.length > 0 ? widest : "", piece.trim());
    widest = piece.slice(piece.trimEnd().length);
  }
  return parts.join("");
}

// Finds the sentence in which one phrase was replaced by another. A diff of the whole texts cannot show that, because
// after a heavy rewrite a single change in the diff can span several paragraphs.

import { oneLine } from "../text/strings.ts";
import { type DiffSegment, measureEdit, toSegments } from "./word-diff.ts";

const SENTENCE_END = /(?<=[.!?]\s|[。！？\n])/;
/**
 * If many sentences contain the phrase, only this many are tried, because each may be compared with every changed
 * sentence of the other text.
 */
const MAX_SENTENCES_TRIED = 4;
/**
 * Two sentences with a higher edit ratio than this count as unrelated, unless one contains the edit's old phrase and
 * the other its new phrase.
 */
const MAX_EDIT_RATIO = 0.75;

/** Rebuilds the old or the new text from a diff. */
export function sideOfDiff(segments: DiffSegment[], side: "before" | "after"): string {
  const omitted = side === "before" ? "add" : "remove";
  return segments.map(({ op, text }) => (op === omitted ? "" : text)).join("");
}

const sentencesOf = (text: string): string[] =>
  text.split(SENTENCE_END).flatMap((sentence) => oneLine(sentence).trim() || []);
const normalize = (text: string): string => oneLine(text).trim().toLowerCase();
const countOccurrences = (phrase: string, text: string): number =>
  phrase ? normalize(text).split(phrase).length - 1 : 0;

/** The old or the new side of an edit. */
interface EditSide {
  /** Empty on the old side of an insertion, and on the new side of a deletion. */
  phrase: string;
  /** The sentences of this side's text that are not in the other side's text. */
  sentences: string[];
}

/**
 * Finds a sentence that contains the phrase of `source`, and pairs it with the most similar sentence of `target`, or
 * with an empty string if it has no counterpart.
 */
function findSentencePair(source: EditSide, target: EditSide): [string, string] | undefined {
  const withPhrase = ({ phrase, sentences }: EditSide): string[] =>
    sentences.filter((sentence) => normalize(sentence).includes(phrase));
  const candidates = withPhrase(target);
  for (const sentence of withPhrase(source).slice(0, MAX_SENTENCES_TRIED)) {
    if (!target.phrase && normalize(sentence) === source.phrase) return [sentence, ""];
    const [closest] = candidates
      .map((text) => ({ text, ratio: measureEdit(sentence, text).ratio }))
      .filter(({ ratio }) => target.phrase || ratio <= MAX_EDIT_RATIO)
      .sort((a, b) => a.ratio - b.ratio);
    if (!closest && target.phrase) return undefined;
    const counterpart = closest?.text ?? "";
    const phraseCountChanged = [source, target].some(
      ({ phrase }) => countOccurrences(phrase, sentence) !== countOccurrences(phrase, counterpart),
    );
    // The phrases are equal if only their case was changed.
    if (phraseCountChanged || source.phrase === target.phrase) return [sentence, counterpart];
  }
  return undefined;
}

/** The diff of the first sentence that went from containing `edit.before` to containing `edit.after`, if any. */
export function sentenceOfEdit(
  segments: DiffSegment[],
  edit: { before: string; after: string },
): DiffSegment[] | undefined {
  const [oldSentences, newSentences] = [
    sentencesOf(sideOfDiff(segments, "before")),
    sentencesOf(sideOfDiff(segments, "after")),
  ];
  const difference = (a: string[], b: string[]): string[] => [...new Set(a).difference(new Set(b))];
  const removed = { phrase: normalize(edit.before), sentences: difference(oldSentences, newSentences) };
  const added = { phrase: normalize(edit.after), sentences: difference(newSentences, oldSentences) };
  const pair = removed.phrase ? findSentencePair(removed, added) : findSentencePair(added, removed)?.toReversed();
  if (!pair) return undefined;
  const [before = "", after = ""] = pair;
  return toSegments(before, after, measureEdit(before, after).runs);
}

// Splits a draft's diff into edited passages of whole sentences, and compares the words on the two sides of an edit:
// its text before and its text after.

import type { Gap } from "../../../lib/diff/align.ts";
import { measureEdit } from "../../../lib/diff/word-diff.ts";
import { createMasker } from "../../../lib/text/mask.ts";
import { foldedWords } from "../../../lib/text/phrases.ts";
import { containsQuote } from "../../../lib/text/prompt.ts";
import { splitWords } from "../../../lib/text/words.ts";
import type { Edit } from "../../../skills/gate.ts";
import type { DraftPair } from "../finding.ts";

/** The characters [from, to) of the draft became [newFrom, newTo) of the final. */
type ChangedRange = Gap;

/** The whole sentences that one change touches. */
export interface Passage {
  /** The sentences as they were before the edit and after it, unmasked. The gate reads these. */
  original: Edit;
  /** The same sentences with contact details masked. The model reads these. */
  masked: Edit;
  /** The part of `masked` from the first changed word to the last. */
  changedPart: Edit;
  /** The rest of the sentences, to the left and to the right of `changedPart`, masked. */
  restOfSentence: [left: string, right: string];
  /** The unchanged text between the previous passage's `changedPart` and this one's, masked. */
  unchangedBefore: string;
}

/** A draft split into edited passages and unchanged text. */
export interface DraftDiff {
  id: string;
  passages: Passage[];
  /** The unchanged text after the last passage's `changedPart`, masked. */
  unchangedTail: string;
}

const SENTENCE_END = /[.!?…]["'”’)]{0,3}(?=\s)|[。！？\n]/g;
/** How many characters to look back for the end of a sentence: its punctuation, closing quotes and spaces. */
const SENTENCE_END_LOOKBEHIND = 6;

export function diffDraft({ id, draft, final }: DraftPair): DraftDiff {
  const maskDraft = createMasker(draft);
  const maskFinal = draft === final ? maskDraft : createMasker(final);
  const maskedEditOf = ({ from, to, newFrom, newTo }: ChangedRange): Edit => ({
    before: maskDraft(from, to).trim(),
    after: maskFinal(newFrom, newTo).trim(),
  });
  let previousEnd = 0;
  const passages = groupBySentence(draft, final).map(({ change, left, right }) => {
    const sentenceRange = widen(change, left.length, right.length);
    const unchangedBefore = maskDraft(previousEnd, change.from);
    previousEnd = change.to;
    const original = {
      before: draft.slice(sentenceRange.from, sentenceRange.to).trim(),
      after: final.slice(sentenceRange.newFrom, sentenceRange.newTo).trim(),
    };
    const restOfSentence: Passage["restOfSentence"] = [
      maskDraft(sentenceRange.from, change.from),
      maskDraft(change.to, sentenceRange.to),
    ];
    return {
      original,
      masked: maskedEditOf(sentenceRange),
      changedPart: maskedEditOf(change),
      restOfSentence,
      unchangedBefore,
    };
  });
  return { id, passages, unchangedTail: maskDraft(previousEnd, draft.length) };
}

/**
 * Narrows a passage to the part that contains a quote, and returns that part unmasked. The part is one line if both
 * sides have the same number of lines, one sentence if text was only deleted or only added, and otherwise the whole
 * passage.
 */
export function editForQuote({ original }: Passage, quote: string): Edit {
  const hasQuote = ({ before, after }: Edit): boolean => containsQuote(`${before}\n${after}`, quote);
  const sentencesOf = (text: string): string[] => text.split(/(?<=[.!?…])\s+|(?<=[。！？])|\n+/);
  const [before, after] = [original.before.split(/\n+/), original.after.split(/\n+/)];
  const parts =
    original.before && original.after
      ? before.flatMap((line, index) =>
          before.length === after.length ? { before: line, after: after[index] ?? "" } : [],
        )
      : sentencesOf(original.before + original.after).map((text) => ({
          before: original.before && text,
          after: original.after && text,
        }));
  return parts.find(hasQuote) ?? original;
}

/** Merges the changes within each sentence, and returns them with the rest of that sentence on each side. */
function groupBySentence(draft: string, final: string): { change: ChangedRange; left: string; right: string }[] {
  const groups: { change: ChangedRange; left: string; right: string }[] = [];
  const { runs } = measureEdit(draft, final);
  const isSentenceBreak = (offset: number, newOffset: number): boolean =>
    isBetweenSentences(draft, offset) && isBetweenSentences(final, newOffset);
  // `runs` is a flat list of (kept, removed, added) lengths. `offset` is a position in the draft, and `newOffset` is
  // the corresponding position in the final.
  for (let run = 0, offset = 0, newOffset = 0; run < runs.length; run += 3) {
    const [keptLength = 0, removedLength = 0, addedLength = 0] = runs.slice(run, run + 3);
    const [from, newFrom] = [offset + keptLength, newOffset + keptLength];
    const keptText = draft.slice(offset, from);
    const sentenceBreaks = [
      ...(isSentenceBreak(offset, newOffset) ? [0] : []),
      ...Array.from(keptText.matchAll(SENTENCE_END), (match) => match.index + match[0].length),
      ...(isSentenceBreak(from, newFrom) ? [keptLength] : []),
    ];
    const last = groups.at(-1);
    [offset, newOffset] = [from + removedLength, newFrom + addedLength];
    if (last && sentenceBreaks.length > 0) last.right = keptText.slice(0, sentenceBreaks[0]);
    if (removedLength + addedLength === 0) continue;
    if (last && sentenceBreaks.length === 0) Object.assign(last.change, { to: offset, newTo: newOffset });
    else
      groups.push({
        change: { from, to: offset, newFrom, newTo: newOffset },
        left: keptText.slice(sentenceBreaks.at(-1)),
        right: "",
      });
  }
  return groups;
}

function isBetweenSentences(text: string, offset: number): boolean {
  const before = text.slice(Math.max(offset - SENTENCE_END_LOOKBEHIND, 0), offset);
  return offset === 0 || offset === text.length || text[offset] === "\n" || /[.!?…。！？\n]["'”’)]*\s*$/.test(before);
}

/** Extends a changed range by `left` and `right` characters, in both the draft and the final. */
function widen({ from, to, newFrom, newTo }: ChangedRange, left: number, right: number): ChangedRange {
  return { from: from - left, to: to + right, newFrom: newFrom - left, newTo: newTo + right };
}

/** The normalised words of a text, including in scripts without spaces. */
export function wordsOf(text: string): string[] {
  return splitWords(text).flatMap(foldedWords);
}

/** The words that are in `text` but not in `other`. */
export function wordsOnlyIn(text: string, other: string): Set<string> {
  return new Set(wordsOf(text)).difference(new Set(wordsOf(other)));
}

/** The words that only one side of an edit has. */
export function changedWords(before: string, after: string): Set<string> {
  return wordsOnlyIn(before, after).union(wordsOnlyIn(after, before));
}

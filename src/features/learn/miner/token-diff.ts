// The word-level diff between a draft and its final: an LCS alignment, adjusted so that the same edit is reported as
// the same change in every draft.

import { align, findGaps, type Gap, lcsAlign } from "../../../lib/diff/align.ts";
import { isPunctuation, type Tokens, trimRange } from "./tokens.ts";

/** How far `slideChanges` may move a changed range. */
const MAX_SLIDE_TOKENS = 40;

/**
 * A token diff whose changes are split as a person would see them: sentence by sentence, with changes to words separate
 * from changes to punctuation. Each `Gap` is a range of the draft's tokens and the range of the final that replaced it.
 */
export function findChanges(draft: Tokens, final: Tokens): Gap[] {
  const ids = new Map<string, number>();
  const idOf = (token: string): number => ids.get(token) ?? ids.set(token, ids.size).size - 1;
  const toIds = ({ normalised }: Tokens): Int32Array => new Int32Array(normalised.map(idOf));
  const { alignment } = align(toIds(draft), toIds(final), lcsAlign);
  const removed = Array.from(alignment, (counterpart) => counterpart < 0);
  const added = final.normalised.map(() => true);
  for (const counterpart of alignment) if (counterpart >= 0) added[counterpart] = false;
  slideChanges(draft, removed, added);
  slideChanges(final, added, removed);
  // Rebuild the alignment, since the changes may have moved.
  let counterpart = -1;
  removed.forEach((isRemoved, i) => {
    if (!isRemoved) counterpart = added.indexOf(false, counterpart + 1);
    alignment[i] = isRemoved ? -1 : counterpart;
  });
  return findGaps(alignment, added.length)
    .flatMap((gap) => splitAtSentenceBoundaries(gap, draft, final))
    .flatMap((gap) => splitOffPunctuation(gap, draft, final))
    .filter((gap) => gap.to > gap.from || gap.newTo > gap.newFrom);
}

/**
 * Where tokens repeat, a diff can place a changed range at several equivalent positions. Like git's slider heuristic,
 * this moves each range to where it joins another range, lines up with a change in the other text or starts a sentence.
 * `changed` flags this text's changed tokens and is updated in place. `otherChanged` flags those of the other text.
 */
function slideChanges({ normalised, startsSentence }: Tokens, changed: boolean[], otherChanged: boolean[]): void {
  // The positions, counted in unchanged tokens, at which the other text has a change.
  const otherChangePositions = new Set<number>();
  let unchangedCount = 0;
  for (const isChanged of otherChanged) {
    if (isChanged) otherChangePositions.add(unchangedCount);
    else unchangedCount++;
  }
  unchangedCount = 0;
  for (let start = 0, end = 0; end < normalised.length; start = end) {
    if (!changed[start]) {
      unchangedCount++;
      end++;
      continue;
    }
    const slide = (step: 1 | -1): void => {
      changed[step > 0 ? end : start - 1] = true;
      changed[step > 0 ? start : end - 1] = false;
      start += step;
      end += step;
      unchangedCount += step;
      while (changed[start - 1]) start--;
      while (changed[end]) end++;
    };
    while (changed[end]) end++;
    for (let n = 0; n < MAX_SLIDE_TOKENS && start > 0 && normalised[start - 1] === normalised[end - 1]; n++) slide(-1);
    for (let n = 0; n < MAX_SLIDE_TOKENS && end < normalised.length && normalised[start] === normalised[end]; n++)
      slide(1);
    const positionScore = (shift: number): number =>
      2 * Number(otherChangePositions.has(unchangedCount - shift)) +
      Number(startsSentence[start - shift]) +
      Number(startsSentence[end - shift]);
    let bestShift = 0;
    for (
      let shift = 1;
      shift <= Math.min(start, MAX_SLIDE_TOKENS) && normalised[start - shift] === normalised[end - shift];
      shift++
    ) {
      if (changed[start - shift]) break;
      if (positionScore(shift) > positionScore(bestShift)) bestShift = shift;
    }
    for (; bestShift > 0; bestShift--) slide(-1);
  }
}

/** Splits a change at sentence boundaries, so that whole deleted or added sentences become separate changes. */
function splitAtSentenceBoundaries(gap: Gap, draft: Tokens, final: Tokens): Gap[] {
  const boundaries = sentenceStarts(draft, gap.from, gap.to);
  const newBoundaries = sentenceStarts(final, gap.newFrom, gap.newTo);
  if (boundaries.length < 2 && newBoundaries.length < 2) return [gap];
  if (boundaries.length === 0) boundaries.push(gap.to);
  if (newBoundaries.length === 0) newBoundaries.push(gap.newTo);
  const canPairBoundaries =
    boundaries.length === newBoundaries.length || boundaries.length === 1 || newBoundaries.length === 1;
  // If the boundaries cannot be paired, split only at the first and the last.
  const splitCount = canPairBoundaries ? Math.max(boundaries.length, newBoundaries.length) : 2;
  const boundaryAt = (list: number[], step: number): number =>
    list.at(step < splitCount - 1 && step < list.length ? step : -1) as number;
  const pieces: Gap[] = [];
  let { from, newFrom } = gap;
  for (let step = 0; step <= splitCount; step++) {
    const [to, newTo] =
      step < splitCount ? [boundaryAt(boundaries, step), boundaryAt(newBoundaries, step)] : [gap.to, gap.newTo];
    pieces.push({ from, to, newFrom, newTo });
    [from, newFrom] = [to, newTo];
  }
  return pieces;
}

function sentenceStarts({ startsSentence }: Tokens, from: number, to: number): number[] {
  const starts: number[] = [];
  for (let i = from; i <= to; i++) if (startsSentence[i]) starts.push(i);
  return starts;
}

/**
 * Splits replaced punctuation off as a separate change. Punctuation that was merely removed or added along with words
 * is left out of the changes.
 */
function splitOffPunctuation(gap: Gap, draft: Tokens, final: Tokens): Gap[] {
  const [wordsFrom, wordsTo] = trimRange(draft.normalised, gap.from, gap.to, isPunctuation);
  const [newWordsFrom, newWordsTo] = trimRange(final.normalised, gap.newFrom, gap.newTo, isPunctuation);
  if (wordsFrom === wordsTo && newWordsFrom === newWordsTo) return [gap];
  const words = { from: wordsFrom, to: wordsTo, newFrom: newWordsFrom, newTo: newWordsTo };
  // If one side is only punctuation, align it with the other side's trailing punctuation, or else with its leading
  // punctuation.
  if (wordsFrom === wordsTo && newWordsTo === gap.newTo) words.from = words.to = gap.to;
  if (newWordsFrom === newWordsTo && wordsTo === gap.to) words.newFrom = words.newTo = gap.newTo;
  const leading = { from: gap.from, to: words.from, newFrom: gap.newFrom, newTo: words.newFrom };
  const trailing = { from: words.to, to: gap.to, newFrom: words.newTo, newTo: gap.newTo };
  const isReplacement = (punctuation: Gap): boolean =>
    punctuation.to > punctuation.from && punctuation.newTo > punctuation.newFrom;
  const isStandalonePunctuation = (punctuation: Gap): boolean =>
    (wordsFrom === wordsTo && punctuation.to > punctuation.from) ||
    (newWordsFrom === newWordsTo && punctuation.newTo > punctuation.newFrom);
  return [leading, words, trailing].filter(
    (part) => part === words || isReplacement(part) || isStandalonePunctuation(part),
  );
}

import { align, findGaps, type Gap, lcsAlign } from "../../../lib/diff/align.ts";
import { isMark, type Tokens, trimRange } from "./tokens.ts";

const LONGEST_SLIDE = 40;

/** What changed between two texts, cut where a person would cut it: words apart from marks, sentences apart. */
export function findChanges(draft: Tokens, final: Tokens): Gap[] {
  const ids = new Map<string, number>();
  const idOf = (key: string): number => ids.get(key) ?? ids.set(key, ids.size).size - 1;
  const numbered = ({ keys }: Tokens): Int32Array => new Int32Array(keys.map(idOf));
  const { alignment } = align(numbered(draft), numbered(final), lcsAlign);
  const removed = Array.from(alignment, (partner) => partner < 0);
  const added = final.keys.map(() => true);
  for (const partner of alignment) if (partner >= 0) added[partner] = false;
  settle(draft, removed, added);
  settle(final, added, removed);
  let partner = -1;
  removed.forEach((isRemoved, i) => {
    if (!isRemoved) partner = added.indexOf(false, partner + 1);
    alignment[i] = isRemoved ? -1 : partner;
  });
  return findGaps(alignment, added.length)
    .flatMap((gap) => splitSentences(gap, draft, final))
    .flatMap((gap) => splitMarks(gap, draft, final))
    .filter((gap) => gap.to > gap.from || gap.newTo > gap.newFrom);
}

/**
 * Repeated words let a changed stretch sit in several places. Slides each to where it joins another, faces a change in
 * the other text or starts a sentence, so that the same edit looks the same in every draft.
 */
function settle({ keys, opens }: Tokens, changed: boolean[], otherChanged: boolean[]): void {
  const facesChange = new Set<number>();
  let kept = 0;
  for (const isChanged of otherChanged) {
    if (isChanged) facesChange.add(kept);
    else kept++;
  }
  kept = 0;
  for (let start = 0, end = 0; end < keys.length; start = end) {
    if (!changed[start]) {
      kept++;
      end++;
      continue;
    }
    const slide = (step: 1 | -1): void => {
      changed[step > 0 ? end : start - 1] = true;
      changed[step > 0 ? start : end - 1] = false;
      start += step;
      end += step;
      kept += step;
      while (changed[start - 1]) start--;
      while (changed[end]) end++;
    };
    while (changed[end]) end++;
    for (let n = 0; n < LONGEST_SLIDE && start > 0 && keys[start - 1] === keys[end - 1]; n++) slide(-1);
    for (let n = 0; n < LONGEST_SLIDE && end < keys.length && keys[start] === keys[end]; n++) slide(1);
    const merit = (back: number): number =>
      2 * Number(facesChange.has(kept - back)) + Number(opens[start - back]) + Number(opens[end - back]);
    let best = 0;
    for (let back = 1; back <= Math.min(start, LONGEST_SLIDE) && keys[start - back] === keys[end - back]; back++) {
      if (changed[start - back]) break;
      if (merit(back) > merit(best)) best = back;
    }
    for (; best > 0; best--) slide(-1);
  }
}

/** Sentences that went or came whole are changes of their own, apart from the edits on either side. */
function splitSentences(gap: Gap, draft: Tokens, final: Tokens): Gap[] {
  const cuts = sentenceStarts(draft, gap.from, gap.to);
  const newCuts = sentenceStarts(final, gap.newFrom, gap.newTo);
  if (cuts.length < 2 && newCuts.length < 2) return [gap];
  if (cuts.length === 0) cuts.push(gap.to);
  if (newCuts.length === 0) newCuts.push(gap.newTo);
  const paired = cuts.length === newCuts.length || cuts.length === 1 || newCuts.length === 1;
  const steps = paired ? Math.max(cuts.length, newCuts.length) : 2;
  const cutAt = (list: number[], step: number): number =>
    list.at(step < steps - 1 && step < list.length ? step : -1) as number;
  const pieces: Gap[] = [];
  let { from, newFrom } = gap;
  for (let step = 0; step <= steps; step++) {
    const [to, newTo] = step < steps ? [cutAt(cuts, step), cutAt(newCuts, step)] : [gap.to, gap.newTo];
    pieces.push({ from, to, newFrom, newTo });
    [from, newFrom] = [to, newTo];
  }
  return pieces;
}

function sentenceStarts({ opens }: Tokens, from: number, to: number): number[] {
  const starts: number[] = [];
  for (let i = from; i <= to; i++) if (opens[i]) starts.push(i);
  return starts;
}

/** A mark that became another mark is a change of its own. Marks that only went or came with words are set aside. */
function splitMarks(gap: Gap, draft: Tokens, final: Tokens): Gap[] {
  const [first, last] = trimRange(draft.keys, gap.from, gap.to, isMark);
  const [newFirst, newLast] = trimRange(final.keys, gap.newFrom, gap.newTo, isMark);
  if (first === last && newFirst === newLast) return [gap];
  const words = { from: first, to: last, newFrom: newFirst, newTo: newLast };
  // Marks that stand alone face the other side's closing marks, or else its opening ones.
  if (first === last && newLast === gap.newTo) words.from = words.to = gap.to;
  if (newFirst === newLast && last === gap.to) words.newFrom = words.newTo = gap.newTo;
  const lead = { from: gap.from, to: words.from, newFrom: gap.newFrom, newTo: words.newFrom };
  const trail = { from: words.to, to: gap.to, newFrom: words.newTo, newTo: gap.newTo };
  const isSwap = (marks: Gap): boolean => marks.to > marks.from && marks.newTo > marks.newFrom;
  const standsAlone = (marks: Gap): boolean =>
    (first === last && marks.to > marks.from) || (newFirst === newLast && marks.newTo > marks.newFrom);
  return [lead, words, trail].filter((part) => part === words || isSwap(part) || standsAlone(part));
}

import type { Gap } from "../../../lib/diff/align.ts";
import { measureEdit } from "../../../lib/diff/word-diff.ts";
import { createMasker } from "../../../lib/text/mask.ts";
import { foldedWords } from "../../../lib/text/phrases.ts";
import { containsQuote } from "../../../lib/text/prompt.ts";
import { splitWords } from "../../../lib/text/words.ts";
import type { Edit } from "../../../skills/gate.ts";
import type { Example } from "../finding.ts";

/** The whole sentences that one change touches. */
export interface Passage {
  /** As written, for the gate. */
  real: Edit;
  /** With contact details masked, for the model. */
  masked: Edit;
  /** Masked, and only from the first word that changed to the last. */
  core: Edit;
  /** What the sentences hold before and after the core, masked. */
  around: [left: string, right: string];
  /** The masked text that stayed, from the core before up to this one. */
  lead: string;
}

/** A draft cut into what was edited and what was not. */
export interface CutDraft {
  id: string;
  passages: Passage[];
  /** The masked text that stayed after the last core. */
  tail: string;
}

const SENTENCE_END = /[.!?…]["'”’)]{0,3}(?=\s)|[。！？\n]/g;

export function readExample({ id, draft, final }: Example): CutDraft {
  const maskDraft = createMasker(draft);
  const maskFinal = draft === final ? maskDraft : createMasker(final);
  const masked = ({ from, to, newFrom, newTo }: Gap): Edit => ({
    before: maskDraft(from, to).trim(),
    after: maskFinal(newFrom, newTo).trim(),
  });
  let end = 0;
  const passages = bySentence(draft, final).map(({ change, left, right }) => {
    const whole = widen(change, left.length, right.length);
    const lead = maskDraft(end, change.from);
    end = change.to;
    const real = {
      before: draft.slice(whole.from, whole.to).trim(),
      after: final.slice(whole.newFrom, whole.newTo).trim(),
    };
    const around: Passage["around"] = [maskDraft(whole.from, change.from), maskDraft(change.to, whole.to)];
    return { real, masked: masked(whole), core: masked(change), around, lead };
  });
  return { id, passages, tail: maskDraft(end, draft.length) };
}

/**
 * The real edit behind a quote. Of several lines that were replaced one for one, that is the quote's line, and of
 * several sentences that were only cut or only added, its sentence.
 */
export function editAround({ real }: Passage, quote: string): Edit {
  const holdsQuote = ({ before, after }: Edit): boolean => containsQuote(`${before}\n${after}`, quote);
  const sentencesOf = (text: string): string[] => text.split(/(?<=[.!?…])\s+|(?<=[。！？])|\n+/);
  const [before, after] = [real.before.split(/\n+/), real.after.split(/\n+/)];
  const parts =
    real.before && real.after
      ? before.flatMap((line, at) => (before.length === after.length ? { before: line, after: after[at] ?? "" } : []))
      : sentencesOf(real.before + real.after).map((text) => ({
          before: real.before && text,
          after: real.after && text,
        }));
  return parts.find(holdsQuote) ?? real;
}

/** Joins the changes of one sentence, and gives the rest of that sentence on each side. */
function bySentence(draft: string, final: string): { change: Gap; left: string; right: string }[] {
  const groups: { change: Gap; left: string; right: string }[] = [];
  const { runs } = measureEdit(draft, final);
  const isBreak = (at: number, newAt: number): boolean =>
    isBetweenSentences(draft, at) && isBetweenSentences(final, newAt);
  for (let run = 0, at = 0, newAt = 0; run < runs.length; run += 3) {
    const [keptLength = 0, removed = 0, added = 0] = runs.slice(run, run + 3);
    const [from, newFrom] = [at + keptLength, newAt + keptLength];
    const kept = draft.slice(at, from);
    const breaks = [
      ...(isBreak(at, newAt) ? [0] : []),
      ...Array.from(kept.matchAll(SENTENCE_END), (match) => match.index + match[0].length),
      ...(isBreak(from, newFrom) ? [keptLength] : []),
    ];
    const last = groups.at(-1);
    [at, newAt] = [from + removed, newFrom + added];
    if (last && breaks.length > 0) last.right = kept.slice(0, breaks[0]);
    if (removed + added === 0) continue;
    if (last && breaks.length === 0) Object.assign(last.change, { to: at, newTo: newAt });
    else groups.push({ change: { from, to: at, newFrom, newTo: newAt }, left: kept.slice(breaks.at(-1)), right: "" });
  }
  return groups;
}

function isBetweenSentences(text: string, at: number): boolean {
  const before = text.slice(Math.max(at - 6, 0), at);
  return at === 0 || at === text.length || text[at] === "\n" || /[.!?…。！？\n]["'”’)]*\s*$/.test(before);
}

function widen({ from, to, newFrom, newTo }: Gap, left: number, right: number): Gap {
  return { from: from - left, to: to + right, newFrom: newFrom - left, newTo: newTo + right };
}

/** The folded words of a text, also in a script that has no spaces. */
export function wordsOf(text: string): string[] {
  return splitWords(text).flatMap(foldedWords);
}

/** The words that `own` has and `other` lacks. */
export function wordsOnlyIn(own: string, other: string): Set<string> {
  return new Set(wordsOf(own)).difference(new Set(wordsOf(other)));
}

/** The words that only one side of an edit has. */
export function changedWords(before: string, after: string): Set<string> {
  return wordsOnlyIn(before, after).union(wordsOnlyIn(after, before));
}

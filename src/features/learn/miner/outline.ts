// Compares a draft and its final by their largest units: header lines, greeting, sentences and sign-off.

import { sum } from "../../../lib/stats/summary.ts";
import { FUNCTION_WORDS, lettersAndDigits } from "../../../lib/text/phrases.ts";
import { type Frame, framesOf } from "./message-parts.ts";
import { isMark, isWord, keysOf, phraseAt, type Span, stemOf, type Tokens, tokenize, trimRange } from "./tokens.ts";

/** A sentence, a line of a list or a header line. */
export interface Sentence {
  text: string;
  /** Its token keys, without the marks at either end. */
  phrase: string;
  words: number;
  span: Span;
  isHeader: boolean;
  /** The phrase of the Markdown heading that it is or stands under. */
  section: string;
  /** The other text's sentences that it became or came from. None if it was cut or added. */
  partners: Sentence[];
  /** The other text's sentences without a partner that stand in its place. */
  standIns: Sentence[];
}

export interface Side extends Omit<Frame, "headers"> {
  text: string;
  sentences: Sentence[];
}

export interface Outline {
  draft: Side;
  final: Side;
}

/** Two sentences are one if they share this much of the shorter one's words, or the lesser share in the same place. */
const SAME_SENTENCE = 0.5;
const SAME_IN_PLACE = 0.2;
const SHORT_SENTENCE = 3;
const LONGEST_ASIDE = 120;
/** A word in more sentences than this does not help to find one. The bounds keep the time linear. */
const MAX_POSTINGS = 40;
const MAX_CANDIDATES = 6;

export const isUnmatched = ({ partners }: Sentence): boolean => partners.length === 0;

/** The outline, and the tokens of what the two texts have in common at that level. */
export function compareOutlines(draftText: string, finalText: string): { outline: Outline; shared: [Tokens, Tokens] } {
  const draftTokens = tokenize(draftText);
  const finalTokens = finalText === draftText ? draftTokens : tokenize(finalText);
  const [draftFrame, finalFrame] = framesOf(draftText, finalText);
  const [draft, final] = [sideOf(draftTokens, draftFrame), sideOf(finalTokens, finalFrame)];
  matchExactly(draft.sentences, final.sentences);
  matchByWords(draft.sentences.filter(isUnmatched), final.sentences.filter(isUnmatched));
  matchByPlace(draft.sentences, final.sentences);
  return {
    outline: { draft, final },
    shared: [sharedPart(draftTokens, draft, final), sharedPart(finalTokens, final, draft)],
  };
}

function sideOf(tokens: Tokens, { headers, greeting, sign_off }: Frame): Side {
  const { text, keys, starts, ends, opens } = tokens;
  const blocks = [...headers, greeting?.span, sign_off?.span].filter((span) => span !== undefined);
  const blockAt = (at: number): Span | undefined =>
    blocks.find(([start, end]) => (starts[at] as number) >= start && (starts[at] as number) < end);
  // A closing quotation mark belongs to the sentence before it.
  const isAttached = (at: number): boolean => isMark(keys[at] as string) && starts[at] === ends[at - 1];
  const isInBrackets = (at: number): boolean =>
    /^[^(\n]*\)/.test(text.slice(starts[at], (starts[at] as number) + LONGEST_ASIDE)) &&
    /\([^)\n]*$/.test(text.slice(Math.max(0, (starts[at] as number) - LONGEST_ASIDE), starts[at]));
  const firsts: number[] = [];
  for (let at = 0, isDue = false; at < keys.length; at++) {
    const block = blockAt(at);
    isDue ||= at === 0 || block !== blockAt(at - 1) || (!block && opens[at] === true);
    if (!isDue || (at > 0 && (isAttached(at) || isInBrackets(at)))) continue;
    firsts.push(at);
    isDue = false;
  }
  // A list's marker goes with the line that it starts, and an emoji with the sentence that it follows.
  const startOf = (at: number | undefined): number => {
    if (at === undefined) return text.length;
    const [from, to] = [ends[at - 1] ?? 0, starts[at] as number];
    const lineEnd = text.slice(from, to).lastIndexOf("\n");
    return at === 0 ? 0 : lineEnd < 0 ? to : from + lineEnd + 1;
  };
  let section = "";
  const sentences = firsts.flatMap((first, index): Sentence[] => {
    const block = blockAt(first);
    if (block && !headers.includes(block)) return [];
    const [from, to] = trimRange(keys, first, firsts[index + 1] ?? keys.length, isMark);
    const start = startOf(first);
    const own = text.slice(start, startOf(firsts[index + 1])).trimEnd();
    const words = keys.slice(from, to).filter(isWord).length;
    const span: Span = [start, start + own.length];
    const phrase = phraseAt(tokens, from, to);
    if (/^\s*#{1,6} /.test(own)) section = phrase;
    return [
      { text: own.trimStart(), phrase, section, words, span, isHeader: Boolean(block), partners: [], standIns: [] },
    ];
  });
  return { text, greeting, sign_off, sentences };
}

function link(one: Sentence, other: Sentence): void {
  one.partners.push(other);
  other.partners.push(one);
}

function matchExactly(draft: Sentence[], final: Sentence[]): void {
  const waiting = Map.groupBy(final.toReversed(), ({ phrase }) => phrase);
  for (const sentence of draft) {
    const same = waiting.get(sentence.phrase)?.pop();
    if (same) link(sentence, same);
  }
}

/** The stems that say what a sentence is about. One that has only small words is known by those. */
function stemsIn({ phrase }: Sentence): Set<string> {
  const words = keysOf(phrase).filter(isWord);
  const telling = words.filter((key) => !FUNCTION_WORDS.has(key));
  return new Set((telling.length > 0 ? telling : words).map(stemOf));
}

/** Closest pairs first. A stem serves one pair only, so a split sentence finds both halves and a restatement finds none. */
function matchByWords(draft: Sentence[], final: Sentence[]): void {
  const entry = (sentence: Sentence): { sentence: Sentence; size: number; free: Set<string> } => {
    const free = stemsIn(sentence);
    return { sentence, size: free.size, free };
  };
  const postings = new Map<string, ReturnType<typeof entry>[]>();
  for (const other of final.map(entry)) {
    for (const stem of other.free) (postings.get(stem) ?? postings.set(stem, []).get(stem))?.push(other);
  }
  const candidates = draft.map(entry).flatMap((own) => {
    const lists = [...own.free].map((stem) => postings.get(stem) ?? []).filter(({ length }) => length <= MAX_POSTINGS);
    return [...new Set(lists.flat())]
      .filter(({ sentence }) => sentence.isHeader === own.sentence.isHeader)
      .map((other) => ({ own, other, dice: (2 * own.free.intersection(other.free).size) / (own.size + other.size) }))
      .sort((a, b) => b.dice - a.dice)
      .slice(0, MAX_CANDIDATES);
  });
  for (const { own, other } of candidates.sort((a, b) => b.dice - a.dice)) {
    const common = own.free.intersection(other.free);
    const [shorter, longer] = [Math.min(own.size, other.size), Math.max(own.size, other.size)];
    // One word in common is chance, unless it is all that one of them says.
    const isTelling = common.size > 1 || shorter === 1 || longer <= 2;
    if (!isTelling || common.size < shorter * SAME_SENTENCE) continue;
    link(own.sentence, other.sentence);
    for (const side of [own, other]) side.free = side.free.difference(common);
  }
}

/** Sentences without a partner that follow the same kept sentence stand in each other's place. */
function matchByPlace(draft: Sentence[], final: Sentence[]): void {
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
  const lastPartner = ({ partners }: Sentence): Sentence => partners.reduce((a, b) => (b.span[0] > a.span[0] ? b : a));
  for (const [anchor, cut] of gapsIn(draft, lastPartner)) {
    const standIns = added.get(anchor) ?? [];
    for (const [at, own] of cut.entries()) {
      const other = standIns.length === cut.length ? standIns[at] : undefined;
      if (other && isAlike(own, other)) link(own, other);
      else own.standIns = other ? [other] : standIns;
    }
  }
}

function isAlike(one: Sentence, other: Sentence): boolean {
  if (Math.max(one.words, other.words) <= SHORT_SENTENCE) return true;
  const [own, theirs] = [one, other].map(({ phrase }) => new Set(keysOf(phrase).filter(isWord).map(stemOf))) as [
    Set<string>,
    Set<string>,
  ];
  const length = (stems: Set<string>): number => sum([...stems].map((stem) => stem.length));
  return length(own.intersection(theirs)) > SAME_IN_PLACE * Math.max(length(own), length(theirs));
}

/** A text without its unmatched sentences, and without a greeting or sign-off whose words changed. */
function sharedPart(tokens: Tokens, own: Side, other: Side): Tokens {
  const frame = (["greeting", "sign_off"] as const).flatMap((kind) => {
    const part = own[kind];
    return part && lettersAndDigits(part.text) !== lettersAndDigits(other[kind]?.text ?? "") ? [part.span] : [];
  });
  // A heading is a matter of format while the text below it stays.
  const isHeading = (at: number): boolean =>
    /^#{1,6} /.test(own.sentences[at]?.text ?? "") && Boolean(own.sentences[at + 1]?.partners.length);
  const sentences = own.sentences.filter((sentence, at) => isUnmatched(sentence) && !isHeading(at));
  const gone = [...frame, ...sentences.map(({ span }) => span)].sort((a, b) => a[0] - b[0]);
  return gone.length === 0 ? tokens : tokenize(without(own.text, gone));
}

/** Each hole closes to the widest break that it touched, so that paragraphs stay apart. */
function without(text: string, holes: Span[]): string {
  const breaks = (space: string): number => space.split("\n").length;
  const parts: string[] = [];
  let widest = "";
  const widen = (space: string): void => {
    if (widest === "" || breaks(space) > breaks(widest)) widest = space;
  };
  for (let hole = 0; hole <= holes.length; hole++) {
    const piece = text.slice(holes[hole - 1]?.[1] ?? 0, holes[hole]?.[0]);
    widen(piece.slice(0, piece.length - piece.trimStart().length));
    if (piece.trim() === "") continue;
    parts.push(parts.length > 0 ? widest : "", piece.trim());
    widest = piece.slice(piece.trimEnd().length);
  }
  return parts.join("");
}

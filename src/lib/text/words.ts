/** Scripts that are written without spaces between words. */
export const UNSPACED_SCRIPT =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

// The segmenter slows down on long input, so it gets a clause at a time. Cutting at punctuation means that an edit
// cannot move the cuts in the text after it.
const CLAUSE = /[^。、，！？；]{1,200}[。、，！？；]?|./gsu;

const segmenter = new Intl.Segmenter("und", { granularity: "word" });

/** Where each word of a text starts and ends. */
export interface WordOffsets {
  text: string;
  starts: number[];
  ends: number[];
}

/** As `\s`, which is asked only in the range where few scripts have their letters. */
export function isSpaceAt(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  if (code < 0x1680) return code === 32 || (code >= 9 && code <= 13) || code === 0xa0;
  return (code <= 0x3000 || code === 0xfeff) && /\s/.test(text.charAt(at));
}

/** Words are runs between white space, punctuation attached. Runs in scripts without spaces are cut by dictionary. */
export function findWords(text: string): WordOffsets {
  const words: WordOffsets = { text, starts: [], ends: [] };
  const mayBeUnspaced = UNSPACED_SCRIPT.test(text);
  for (let at = 0; at < text.length; at++) {
    if (isSpaceAt(text, at)) continue;
    const start = at;
    while (at < text.length && !isSpaceAt(text, at)) at++;
    words.starts.push(start);
    if (mayBeUnspaced) {
      for (const cut of cutsIn(text.slice(start, at))) {
        words.ends.push(start + cut);
        words.starts.push(start + cut);
      }
    }
    words.ends.push(at);
  }
  return words;
}

export function splitWords(text: string): string[] {
  const { starts, ends } = findWords(text);
  return starts.map((start, index) => text.slice(start, ends[index]));
}

export function countWords(text: string): number {
  return findWords(text).starts.length;
}

/** The places inside a run at which a new word starts. */
function cutsIn(run: string): number[] {
  if (run.length < 2 || !UNSPACED_SCRIPT.test(run)) return [];
  const cuts: number[] = [];
  let hasLetters = false;
  for (const { 0: clause, index: clauseStart } of run.matchAll(CLAUSE)) {
    for (const { index, isWordLike } of segmenter.segment(clause)) {
      if (isWordLike && hasLetters) cuts.push(clauseStart + index);
      hasLetters ||= isWordLike === true;
    }
  }
  return cuts;
}

/**
 * The source of a pattern for a run of letters and digits, or one character of a script without spaces. Unlike the
 * segmenter's words, these stay the same when a line is wrapped or its punctuation changes.
 */
export const TERM = `${UNSPACED_SCRIPT.source}|(?:(?!${UNSPACED_SCRIPT.source})[\\p{L}\\p{N}\\p{M}]){1,100}`;

const TERMS = new RegExp(TERM, "gu");

export function splitTerms(text: string): string[] {
  return text.match(/[^\0-\u0dff]/.test(text) ? TERMS : /[\p{L}\p{N}\p{M}]{1,100}/gu) ?? [];
}

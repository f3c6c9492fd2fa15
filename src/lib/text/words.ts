// Splits text into words or terms, including in scripts that are written without spaces. A word keeps its punctuation.
// A term is a run of letters and digits, or one character of a script without spaces.

/** Scripts that are written without spaces between words. */
export const UNSPACED_SCRIPT =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

// `Intl.Segmenter` is slow on long input, so it gets one clause at a time. Splitting at punctuation also ensures that
// an edit does not shift the word boundaries in later clauses.
const CLAUSE = /[^。、，！？；]{1,200}[。、，！？；]?|./gsu;

/** Created on first use, because creating a segmenter loads data that most commands never need. */
let segmenter: Intl.Segmenter | undefined;

/** Where each word of a text starts and ends. */
export interface WordOffsets {
  text: string;
  starts: number[];
  ends: number[];
}

/** Equivalent to `\s`, but avoids the regular expression for most characters. */
export function isSpaceAt(text: string, offset: number): boolean {
  const code = text.charCodeAt(offset);
  if (code < 0x1680) return code === 32 || (code >= 9 && code <= 13) || code === 0xa0;
  return (code <= 0x3000 || code === 0xfeff) && /\s/.test(text.charAt(offset));
}

/** Splits at white space, keeping punctuation attached. Scripts without spaces are split by `Intl.Segmenter`. */
export function findWords(text: string): WordOffsets {
  const words: WordOffsets = { text, starts: [], ends: [] };
  const hasUnspacedScript = UNSPACED_SCRIPT.test(text);
  for (let offset = 0; offset < text.length; offset++) {
    if (isSpaceAt(text, offset)) continue;
    const start = offset;
    while (offset < text.length && !isSpaceAt(text, offset)) offset++;
    words.starts.push(start);
    if (hasUnspacedScript) {
      for (const boundary of wordBoundaries(text.slice(start, offset))) {
        words.ends.push(start + boundary);
        words.starts.push(start + boundary);
      }
    }
    words.ends.push(offset);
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

/** The offsets inside a run of non-space characters at which a new word starts. */
function wordBoundaries(run: string): number[] {
  if (run.length < 2 || !UNSPACED_SCRIPT.test(run)) return [];
  segmenter ??= new Intl.Segmenter("und", { granularity: "word" });
  const boundaries: number[] = [];
  let hasSeenWord = false;
  for (const { 0: clause, index: clauseStart } of run.matchAll(CLAUSE)) {
    for (const { index, isWordLike } of segmenter.segment(clause)) {
      if (isWordLike && hasSeenWord) boundaries.push(clauseStart + index);
      hasSeenWord ||= isWordLike === true;
    }
  }
  return boundaries;
}

/** The regex source for a term. Unlike words, terms stay the same when a line is wrapped or its punctuation changes. */
export const TERM = `${UNSPACED_SCRIPT.source}|(?:(?!${UNSPACED_SCRIPT.source})[\\p{L}\\p{N}\\p{M}]){1,100}`;

const TERMS = new RegExp(TERM, "gu");

export function splitTerms(text: string): string[] {
  // The scripts without spaces start at U+0E00 (Thai), so text below that code point can use a simpler pattern.
  return text.match(/[^\0-\u0dff]/.test(text) ? TERMS : /[\p{L}\p{N}\p{M}]{1,100}/gu) ?? [];
}

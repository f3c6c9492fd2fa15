/** Scripts that are written without spaces between words. */
export const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;

// The segmenter slows down on long input, so it gets a clause at a time. Cutting at punctuation means that an edit
// cannot move the cuts in the text after it.
const CLAUSE = /[^。、，！？；]{1,200}[。、，！？；]?|./gsu;
const segmenter = new Intl.Segmenter("und", { granularity: "word" });

/** Words are runs between white space, punctuation attached. Runs in scripts without spaces are cut by dictionary. */
export function splitWords(text: string): string[] {
  const runs: string[] = text.match(/\S+/g) ?? [];
  if (!UNSPACED.test(text)) return runs;
  return runs.flatMap((run) => (run.length > 1 && UNSPACED.test(run) ? cutRun(run) : run));
}

export function countWords(text: string): number {
  return splitWords(text).length;
}

/** Where each of the text's pieces starts. Only white space may lie between them. */
export function locate(text: string, pieces: string[]): number[] {
  let end = 0;
  return pieces.map((piece) => {
    const start = text.indexOf(piece, end);
    end = start + piece.length;
    return start;
  });
}

function cutRun(run: string): string[] {
  const words: string[] = [];
  let word = "";
  let hasLetters = false;
  for (const [clause] of run.matchAll(CLAUSE)) {
    for (const { segment, isWordLike } of segmenter.segment(clause)) {
      if (isWordLike && hasLetters) {
        words.push(word);
        word = "";
      }
      word += segment;
      hasLetters ||= isWordLike === true;
    }
  }
  words.push(word);
  return words;
}

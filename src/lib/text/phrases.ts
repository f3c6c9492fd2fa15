// Helpers for finding phrases and words in a text, and for normalising them before a comparison.

/** A phrase in quotation marks or backticks. An apostrophe inside a word is not a quotation mark. */
export const QUOTED_PHRASE =
  /"[^"\n]{1,200}"|“[^“”\n]{1,200}”|„[^„“\n]{1,200}“|‘[^‘\n]{1,200}’(?![a-z])|「[^「」\n]{1,200}」|«[^«»\n]{1,200}»|`[^`\n]{1,200}`|(?<![\p{L}\p{N}])'[^'\n]{1,200}(?:'(?=[a-z])[^'\n]{1,200})?'(?![a-z\d])/gu;

export function quotedPhrases(text: string): string[] {
  return (text.match(QUOTED_PHRASE) ?? []).map((quoted) => quoted.slice(1, -1));
}

/** Normalises for comparison: NFKC, lower case and straight apostrophes. */
export function foldText(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/[’ʼ]/g, "'");
}

/** The words of a text after `foldText`, split at spaces and punctuation. */
export function foldedWords(text: string): string[] {
  return foldText(text).match(/[\p{L}\p{M}\p{N}]+(?:'\p{L}+)?/gu) ?? [];
}

/** Only the letters and digits, so that spacing, case and punctuation cannot hide a match. */
export function lettersAndDigits(text: string): string {
  return foldText(text).replace(/[^\p{L}\p{M}\p{N}]+/gu, "");
}

export function wordSet(words: string): Set<string> {
  return new Set(words.trim().split(/\s+/));
}

export const FUNCTION_WORDS = wordSet(`
  a an the and or but so if as of to in on at by for from with into than that this these those it its it's is are be
  was were been do does you your we our us i me my they them their he she his her any all each every some such when
  where which what how will would can could should may have has had there up out off`);

/**
 * Memoises a function of a list of texts, keyed by the array's identity. The result is recomputed if the array has been
 * mutated.
 */
export function memoizeByList<Result>(compute: (texts: string[]) => Result): (texts: string[]) => Result {
  const cache = new WeakMap<string[], { texts: string[]; result: Result }>();
  return (texts) => {
    const cached = cache.get(texts);
    if (cached?.texts.length === texts.length && cached.texts.every((text, index) => text === texts[index]))
      return cached.result;
    const result = compute(texts);
    cache.set(texts, { texts: [...texts], result });
    return result;
  };
}

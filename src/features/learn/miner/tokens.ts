// The miner's tokenizer, and helpers for tokens and phrases. A phrase is a string of normalised tokens, joined by
// spaces.

import { PICTOGRAPH } from "../../../lib/text/emoji.ts";
import { FUNCTION_WORDS } from "../../../lib/text/phrases.ts";
import { splitWords, UNSPACED_SCRIPT } from "../../../lib/text/words.ts";

/** A half-open range of character offsets. */
export type Span = [start: number, end: number];

/** A text as words and punctuation. Emoji and Markdown markers are left out: `habits/features.ts` counts them. */
export interface Tokens {
  text: string;
  /** The normalised form of each token, which ignores an initial capital and the shape of an apostrophe. */
  normalised: string[];
  /** The character offsets at which each token starts and ends. */
  starts: number[];
  ends: number[];
  /**
   * Whether a sentence or a line starts at each token. One extra entry, which is true, stands for the end of the text.
   */
  startsSentence: boolean[];
}

const WORD_CHARACTER = String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED_SCRIPT.source}--[ーㄱ-ㅣ\ufe0f\u20e3]]`;
/**
 * The alternatives, in order: a list marker, Korean letters outside a syllable ("ㅋㅋ"), a URL, an abbreviation, a word
 * or number, a run of a script that is written without spaces, and punctuation.
 */
const TOKEN = new RegExp(
  [
    String.raw`(^[ \t]{0,8}(?:[\-+•–]|\d{1,2}[.\)])[ \t])`,
    "[ㄱ-ㅣ]+",
    String.raw`https?://\S*[\w\/]`,
    String.raw`(?:[A-Za-z]\.){2,6}|(?:Mrs?|Ms|Dr|vs)\.`,
    String.raw`${WORD_CHARACTER}+(?:(?:['’@._\-]|(?<=\d)[,:](?=\d))${WORD_CHARACTER}+)*`,
    String.raw`([[${UNSPACED_SCRIPT.source}ー]--\p{P}]+)`,
    String.raw`\.{2,}|-{2,}|[!?]{2,}|[[\p{P}\p{Sc}\p{Sm}]--[*#_>•]--${PICTOGRAPH}]`,
  ].join("|"),
  "gmv",
);
const WORD_START = /^[\p{L}\p{N}\p{Sc}&%]/u;
const ENDS_SENTENCE = /^[.!?…。！？।؟]+$/;
/** Korean particles become separate tokens, prefixed with "+", so that a noun is the same token with any particle. */
const WORD_WITH_KOREAN_PARTICLE =
  /^([가-힣]{2,12}?)(께서는|에게는|에서는|에게|께서|에서|으로|에는|부터|까지|[은는이가을를께에의도로과와])$/;
const EMOJI_BEFORE_CAPITAL = new RegExp(String.raw`${PICTOGRAPH}\S* \p{Lu}$`, "u");
const JAPANESE_CASE_PARTICLES = /^(?:[でと]?[はがをにへ])+$/;
const JAPANESE_PARTICLE = /^[ぁ-ん]{1,3}$/;
/** Maps a Korean particle's variants to one form, and a closing bracket or quotation mark to the opening one. */
const CANONICAL_FORMS = new Map(
  "은:는 이:가 을:를 과:와 으로:로 ):( ）:（ ]:[ ”:“ „:“ »:« 」:「 ’:‘"
    .split(" ")
    .map((pair) => pair.split(":") as [string, string]),
);

export function tokenize(text: string): Tokens {
  const tokens: Tokens = { text, normalised: [], starts: [], ends: [], startsSentence: [] };
  let lineEnd = -1;
  const add = (token: string, start: number, length: number): void => {
    const previous = tokens.normalised.at(-1) ?? "";
    const gap = start - (tokens.ends.at(-1) ?? 0);
    const isCapitalAfterEmoji = gap > 2 && EMOJI_BEFORE_CAPITAL.test(text.slice(start - gap, start + 1));
    tokens.startsSentence.push(start > lineEnd || ENDS_SENTENCE.test(previous) || isCapitalAfterEmoji);
    // `>>> 0` turns -1 (no further line break) into an offset beyond the end of the text.
    if (start > lineEnd) lineEnd = text.indexOf("\n", start) >>> 0;
    tokens.normalised.push(token);
    tokens.starts.push(start);
    tokens.ends.push(start + length);
  };
  for (const { 0: token, 1: listMarker, 2: unspaced, index } of text.matchAll(TOKEN)) {
    if (listMarker) continue;
    const { 1: stem, 2: particle } = WORD_WITH_KOREAN_PARTICLE.exec(token) ?? [];
    if (stem && particle) {
      add(stem, index, stem.length);
      add(`+${CANONICAL_FORMS.get(particle) ?? particle}`, index + stem.length, particle.length);
    } else if (unspaced) {
      let start = index;
      for (const word of segmentUnspaced(token)) {
        add(start > index && JAPANESE_PARTICLE.test(word) ? `+${word}` : word, start, word.length);
        start += word.length;
      }
    } else add(normaliseToken(token), index, token.length);
  }
  tokens.startsSentence.push(true);
  return tokens;
}

/**
 * Splits text that is written without spaces into words. `Intl.Segmenter` breaks Japanese verb endings into syllables,
 * so those are rejoined. Otherwise a rule could quote half a word.
 */
function segmentUnspaced(run: string): string[] {
  const words: string[] = [];
  for (const piece of splitWords(run)) {
    const last = words.at(-1) ?? "";
    const isVerbEnding =
      /^[ぁ-ん]+$/.test(piece) && /[ぁ-ん]$|^[おご]?\p{sc=Han}$/u.test(last) && !/^[をおご]$/.test(piece);
    if (
      (isVerbEnding && (!JAPANESE_CASE_PARTICLES.test(last) || JAPANESE_CASE_PARTICLES.test(piece))) ||
      // These honorific prefixes belong to the word that follows them.
      /^[おご]$/.test(last)
    )
      words[words.length - 1] += piece;
    else words.push(piece);
  }
  return words;
}

function normaliseToken(token: string): string {
  if (token.length === 1 && !isWord(token)) return CANONICAL_FORMS.get(token) ?? token;
  const normalised = token.includes("’") ? token.replaceAll("’", "'") : token;
  const lower = normalised.toLowerCase();
  return lower === normalised || lower.slice(1) === normalised.slice(1) ? lower : normalised;
}

export const isWord = (token: string): boolean => WORD_START.test(token);
/** Whether a token is a Korean or Japanese grammatical particle, which `tokenize` prefixes with "+". */
export const isParticle = (token: string): boolean => token.length > 1 && token.startsWith("+");
export const isPunctuation = (token: string): boolean => !isWord(token) && !isParticle(token);

/**
 * Whether a token is a function word, a particle or punctuation. `FUNCTION_WORDS` covers only English, so any
 * very short word also counts.
 */
export function isStopWord(token: string): boolean {
  return (
    !isWord(token) ||
    FUNCTION_WORDS.has(token.replace(/'.*/, "")) ||
    /^(?:\p{Ll}{1,3}|[ぁ-ん]+|[\p{sc=Han}가-힣])$/u.test(token)
  );
}

/** A crude stem that works in any language: the first five letters, or the first two syllables in Korean. */
export function stemOf(token: string): string {
  return /^[가-힣]/.test(token)
    ? token.slice(0, 2)
    : token
        .toLowerCase()
        .slice(0, 5)
        .replace(/(?<=.{3})s$/, "");
}

/** Narrows the range `from` to `to` by removing the tokens at either end that match `shouldTrim`. */
export function trimRange(
  tokens: string[],
  from: number,
  to: number,
  shouldTrim: (token: string) => boolean,
): [from: number, to: number] {
  let [first, last] = [from, to];
  while (last > first && shouldTrim(tokens[last - 1] as string)) last--;
  while (first < last && shouldTrim(tokens[first] as string)) first++;
  return [first, last];
}

/** The phrase made of the tokens in the range [from, to). */
export function phraseAt(tokens: Tokens, from: number, to: number): string {
  return to === from + 1 ? (tokens.normalised[from] as string) : tokens.normalised.slice(from, to).join(" ");
}

export function splitPhrase(phrase: string): string[] {
  return phrase === "" ? [] : phrase.split(" ");
}

/** The stems of a phrase's content words. */
export function contentStems(phrase: string): string[] {
  return splitPhrase(phrase)
    .filter((token) => !isStopWord(token))
    .map(stemOf);
}

/** Where `sequence` first occurs in `tokens`, or -1. */
export function indexOfSequence(tokens: string[], sequence: string[]): number {
  return tokens.findIndex((_, index) => sequence.every((token, offset) => tokens[index + offset] === token));
}

export function spanAt(tokens: Tokens, from: number, to: number): Span {
  return to > from ? [tokens.starts[from] as number, tokens.ends[to - 1] as number] : [0, 0];
}

export function textAt(tokens: Tokens, from: number, to: number): string {
  return tokens.text.slice(...spanAt(tokens, from, to));
}

/** Whether the tokens make up whole sentences, with or without the final punctuation. */
export function coversWholeSentences({ normalised, startsSentence }: Tokens, from: number, to: number): boolean {
  return startsSentence[from] === true && (startsSentence[to] === true || ENDS_SENTENCE.test(normalised[to] ?? ""));
}

// The miner's tokenizer, and helpers for token keys and phrases. A key is a token's normalised form, and a phrase is a
// sequence of keys joined by spaces.

import { PICTOGRAPH } from "../../../lib/text/emoji.ts";
import { FUNCTION_WORDS } from "../../../lib/text/phrases.ts";
import { splitWords, UNSPACED_SCRIPT } from "../../../lib/text/words.ts";

/** Character offsets: the first, and one past the last. */
export type Span = [start: number, end: number];

/** A text as words and punctuation. Emoji and Markdown markers are left out: `habits/features.ts` counts them. */
export interface Tokens {
  text: string;
  /** The normalised form of each token, which ignores an initial capital and the shape of an apostrophe. */
  keys: string[];
  starts: number[];
  ends: number[];
  /**
   * Whether a sentence or a line starts at each token. One extra entry, which is true, stands for the end of the text.
   */
  startsSentence: boolean[];
}

const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED_SCRIPT.source}--[ーㄱ-ㅣ\ufe0f\u20e3]]`;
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
    String.raw`${LETTER}+(?:(?:['’@._\-]|(?<=\d)[,:](?=\d))${LETTER}+)*`,
    String.raw`([[${UNSPACED_SCRIPT.source}ー]--\p{P}]+)`,
    String.raw`\.{2,}|-{2,}|[!?]{2,}|[[\p{P}\p{Sc}\p{Sm}]--[*#_>•]--${PICTOGRAPH}]`,
  ].join("|"),
  "gmv",
);
const WORD = /^[\p{L}\p{N}\p{Sc}&%]/u;
const ENDS_SENTENCE = /^[.!?…。！？।؟]+$/;
/** Korean particles become separate tokens, prefixed with "+", so that a noun has the same key whatever follows it. */
const WORD_WITH_KOREAN_PARTICLE =
  /^([가-힣]{2,12}?)(께서는|에게는|에서는|에게|께서|에서|으로|에는|부터|까지|[은는이가을를께에의도로과와])$/;
const EMOJI_BEFORE_CAPITAL = new RegExp(String.raw`${PICTOGRAPH}\S* \p{Lu}$`, "u");
const JAPANESE_CASE_PARTICLES = /^(?:[でと]?[はがをにへ])+$/;
const JAPANESE_PARTICLE = /^[ぁ-ん]{1,3}$/;
/**
 * Variants of one Korean particle share a key, and a closing bracket or quotation mark has the key of its opening one.
 */
const CANONICAL_KEYS = new Map(
  "은:는 이:가 을:를 과:와 으로:로 ):( ）:（ ]:[ ”:“ „:“  »:« 」:「 ’:‘"
    .split(" ")
    .map((pair) => pair.split(":") as [string, string]),
);

export function tokenize(text: string): Tokens {
  const tokens: Tokens = { text, keys: [], starts: [], ends: [], startsSentence: [] };
  let lineEnd = -1;
  const add = (key: string, start: number, length: number): void => {
    const previous = tokens.keys.at(-1) ?? "";
    const gap = start - (tokens.ends.at(-1) ?? 0);
    const followsEmoji = gap > 2 && EMOJI_BEFORE_CAPITAL.test(text.slice(start - gap, start + 1));
    tokens.startsSentence.push(start > lineEnd || ENDS_SENTENCE.test(previous) || followsEmoji);
    // `>>> 0` turns -1 (no further line break) into an offset beyond the end of the text.
    if (start > lineEnd) lineEnd = text.indexOf("\n", start) >>> 0;
    tokens.keys.push(key);
    tokens.starts.push(start);
    tokens.ends.push(start + length);
  };
  for (const { 0: token, 1: listMarker, 2: unspaced, index } of text.matchAll(TOKEN)) {
    if (listMarker) continue;
    const { 1: stem, 2: particle } = WORD_WITH_KOREAN_PARTICLE.exec(token) ?? [];
    if (stem && particle) {
      add(stem, index, stem.length);
      add(`+${CANONICAL_KEYS.get(particle) ?? particle}`, index + stem.length, particle.length);
    } else if (unspaced) {
      let start = index;
      for (const word of segmentUnspaced(token)) {
        add(start > index && JAPANESE_PARTICLE.test(word) ? `+${word}` : word, start, word.length);
        start += word.length;
      }
    } else add(keyOf(token), index, token.length);
  }
  tokens.startsSentence.push(true);
  return tokens;
}

/**
 * `Intl.Segmenter` splits Japanese verb endings into syllables. This rejoins them, so that no rule quotes half a word.
 */
function segmentUnspaced(run: string): string[] {
  const words: string[] = [];
  for (const piece of splitWords(run)) {
    const last = words.at(-1) ?? "";
    const isEnding =
      /^[ぁ-ん]+$/.test(piece) && /[ぁ-ん]$|^[おご]?\p{sc=Han}$/u.test(last) && !/^[をおご]$/.test(piece);
    if (
      (isEnding && (!JAPANESE_CASE_PARTICLES.test(last) || JAPANESE_CASE_PARTICLES.test(piece))) ||
      /^[おご]$/.test(last)
    )
      words[words.length - 1] += piece;
    else words.push(piece);
  }
  return words;
}

function keyOf(token: string): string {
  if (token.length === 1 && !isWord(token)) return CANONICAL_KEYS.get(token) ?? token;
  const normalised = token.includes("’") ? token.replaceAll("’", "'") : token;
  const lower = normalised.toLowerCase();
  return lower === normalised || lower.slice(1) === normalised.slice(1) ? lower : normalised;
}

export const isWord = (key: string): boolean => WORD.test(key);
export const isParticle = (key: string): boolean => key.length > 1 && key.startsWith("+");
export const isPunctuation = (key: string): boolean => !isWord(key) && !isParticle(key);

/**
 * Whether a key is a function word, a particle or punctuation. Any very short word also counts, to cover languages
 * other than English.
 */
export function isStopWord(key: string): boolean {
  return (
    !isWord(key) ||
    FUNCTION_WORDS.has(key.replace(/'.*/, "")) ||
    /^(?:\p{Ll}{1,3}|[ぁ-ん]+|[\p{sc=Han}가-힣])$/u.test(key)
  );
}

/** A crude stem that works in any language: the first five letters, or the first two syllables in Korean. */
export function stemOf(key: string): string {
  return /^[가-힣]/.test(key)
    ? key.slice(0, 2)
    : key
        .toLowerCase()
        .slice(0, 5)
        .replace(/(?<=.{3})s$/, "");
}

/** Narrows the range `from` to `to` by dropping the keys at either end that match `shouldTrim`. */
export function trimRange(keys: string[], from: number, to: number, shouldTrim: (key: string) => boolean): Span {
  let [first, last] = [from, to];
  while (last > first && shouldTrim(keys[last - 1] as string)) last--;
  while (first < last && shouldTrim(keys[first] as string)) first++;
  return [first, last];
}

/** Tokens `from` up to `to` as one comparable string. */
export function phraseAt(tokens: Tokens, from: number, to: number): string {
  return to === from + 1 ? (tokens.keys[from] as string) : tokens.keys.slice(from, to).join(" ");
}

export function keysOf(phrase: string): string[] {
  return phrase === "" ? [] : phrase.split(" ");
}

/** The stems of a phrase's content words. */
export function contentStems(phrase: string): string[] {
  return keysOf(phrase)
    .filter((key) => !isStopWord(key))
    .map(stemOf);
}

/** Where `sequence` first occurs in `keys`, or -1. */
export function indexOfSequence(keys: string[], sequence: string[]): number {
  return keys.findIndex((_, index) => sequence.every((key, offset) => keys[index + offset] === key));
}

export function spanAt(tokens: Tokens, from: number, to: number): Span {
  return to > from ? [tokens.starts[from] as number, tokens.ends[to - 1] as number] : [0, 0];
}

export function textAt(tokens: Tokens, from: number, to: number): string {
  return tokens.text.slice(...spanAt(tokens, from, to));
}

/** Whether the tokens make up whole sentences, with or without the final punctuation. */
export function isSentence({ keys, startsSentence }: Tokens, from: number, to: number): boolean {
  return startsSentence[from] === true && (startsSentence[to] === true || ENDS_SENTENCE.test(keys[to] ?? ""));
}

import { FUNCTION_WORDS } from "../../../lib/text/phrases.ts";
import { splitWords, UNSPACED_SCRIPT } from "../../../lib/text/words.ts";

/** Character offsets: the first, and one past the last. */
export type Span = [start: number, end: number];

/** A text as words and punctuation marks. Emoji and Markdown markers are left out: they are habits of their own. */
export interface Tokens {
  text: string;
  /** What is compared: a capital at the start of a word and the shape of an apostrophe do not count. */
  keys: string[];
  starts: number[];
  ends: number[];
  /** Whether a sentence or a line starts at each token, and true for the end of the text. */
  opens: boolean[];
}

const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED_SCRIPT.source}--[ーㄱ-ㅣ\ufe0f\u20e3]]`;
const TOKEN = new RegExp(
  [
    String.raw`(^[ \t]{0,8}(?:[\-+•–]|\d{1,2}[.\)])[ \t])`,
    "[ㄱ-ㅣ]+",
    String.raw`https?://\S*[\w\/]`,
    String.raw`(?:[A-Za-z]\.){2,6}|(?:Mrs?|Ms|Dr|vs)\.`,
    String.raw`${LETTER}+(?:(?:['’@._\-]|(?<=\d)[,:](?=\d))${LETTER}+)*`,
    String.raw`([[${UNSPACED_SCRIPT.source}ー]--\p{P}]+)`,
    String.raw`\.{2,}|-{2,}|[!?]{2,}|[[\p{P}\p{Sc}\p{Sm}]--[*#_>•]--\p{Extended_Pictographic}]`,
  ].join("|"),
  "gmv",
);
const WORD = /^[\p{L}\p{N}\p{Sc}&%]/u;
const ENDS_SENTENCE = /^[.!?…。！？।؟]+$/;
/** Korean particles are tokens of their own, so that a noun is the same noun whatever follows it. */
const PARTICLE =
  /^([가-힣]{2,12}?)(께서는|에게는|에서는|에게|께서|에서|으로|에는|부터|까지|[은는이가을를께에의도로과와])$/;
const EMOJI_BEFORE_CAPITAL = /\p{Extended_Pictographic}\S* \p{Lu}$/u;
const CASE_PARTICLES = /^(?:[でと]?[はがをにへ])+$/;
const JAPANESE_PARTICLE = /^[ぁ-ん]{1,3}$/;
/** Particles that vary only with the sound before them, and marks that come in pairs, share a key. */
const SAME_KEY = new Map(
  "은:는 이:가 을:를 과:와 으로:로 ):( ）:（ ]:[ ”:“ „:“  »:« 」:「 ’:‘"
    .split(" ")
    .map((pair) => pair.split(":") as [string, string]),
);

export function tokenize(text: string): Tokens {
  const tokens: Tokens = { text, keys: [], starts: [], ends: [], opens: [] };
  let lineEnd = -1;
  const add = (key: string, start: number, length: number): void => {
    const previous = tokens.keys.at(-1) ?? "";
    const gap = start - (tokens.ends.at(-1) ?? 0);
    const followsEmoji = gap > 2 && EMOJI_BEFORE_CAPITAL.test(text.slice(start - gap, start + 1));
    tokens.opens.push(start > lineEnd || ENDS_SENTENCE.test(previous) || followsEmoji);
    if (start > lineEnd) lineEnd = text.indexOf("\n", start) >>> 0;
    tokens.keys.push(key);
    tokens.starts.push(start);
    tokens.ends.push(start + length);
  };
  for (const { 0: token, 1: listMarker, 2: unspaced, index } of text.matchAll(TOKEN)) {
    if (listMarker) continue;
    const { 1: stem, 2: particle } = PARTICLE.exec(token) ?? [];
    if (stem && particle) {
      add(stem, index, stem.length);
      add(`+${SAME_KEY.get(particle) ?? particle}`, index + stem.length, particle.length);
    } else if (unspaced) {
      let start = index;
      for (const word of wholeWords(token)) {
        add(start > index && JAPANESE_PARTICLE.test(word) ? `+${word}` : word, start, word.length);
        start += word.length;
      }
    } else add(keyOf(token), index, token.length);
  }
  tokens.opens.push(true);
  return tokens;
}

/** The segmenter cuts Japanese verb endings into syllables. They are joined again, so that no rule quotes half a word. */
function wholeWords(run: string): string[] {
  const words: string[] = [];
  for (const piece of splitWords(run)) {
    const last = words.at(-1) ?? "";
    const isEnding =
      /^[ぁ-ん]+$/.test(piece) && /[ぁ-ん]$|^[おご]?\p{sc=Han}$/u.test(last) && !/^[をおご]$/.test(piece);
    if ((isEnding && (!CASE_PARTICLES.test(last) || CASE_PARTICLES.test(piece))) || /^[おご]$/.test(last))
      words[words.length - 1] += piece;
    else words.push(piece);
  }
  return words;
}

function keyOf(token: string): string {
  if (token.length === 1 && !isWord(token)) return SAME_KEY.get(token) ?? token;
  const plain = token.includes("’") ? token.replaceAll("’", "'") : token;
  const lower = plain.toLowerCase();
  return lower === plain || lower.slice(1) === plain.slice(1) ? lower : plain;
}

export const isWord = (key: string): boolean => WORD.test(key);
export const isParticle = (key: string): boolean => key.length > 1 && key.startsWith("+");
export const isMark = (key: string): boolean => !isWord(key) && !isParticle(key);

/** Articles, prepositions, particles and marks. Outside English they are told by their shortness. */
export function isGrammar(key: string): boolean {
  return (
    !isWord(key) ||
    FUNCTION_WORDS.has(key.replace(/'.*/, "")) ||
    /^(?:\p{Ll}{1,3}|[ぁ-ん]+|[\p{sc=Han}가-힣])$/u.test(key)
  );
}

/** What a word's inflected forms share, roughly. */
export function stemOf(key: string): string {
  return /^[가-힣]/.test(key)
    ? key.slice(0, 2)
    : key
        .toLowerCase()
        .slice(0, 5)
        .replace(/(?<=.{3})s$/, "");
}

/** Keys `from` up to `to`, without those at either end that `isLoose` holds for. */
export function trimRange(keys: string[], from: number, to: number, isLoose: (key: string) => boolean): Span {
  let [first, last] = [from, to];
  while (last > first && isLoose(keys[last - 1] as string)) last--;
  while (first < last && isLoose(keys[first] as string)) first++;
  return [first, last];
}

/** Tokens `from` up to `to` as one comparable string. */
export function phraseAt(tokens: Tokens, from: number, to: number): string {
  return to === from + 1 ? (tokens.keys[from] as string) : tokens.keys.slice(from, to).join(" ");
}

export function keysOf(phrase: string): string[] {
  return phrase === "" ? [] : phrase.split(" ");
}

export function spanAt(tokens: Tokens, from: number, to: number): Span {
  return to > from ? [tokens.starts[from] as number, tokens.ends[to - 1] as number] : [0, 0];
}

export function textAt(tokens: Tokens, from: number, to: number): string {
  return tokens.text.slice(...spanAt(tokens, from, to));
}

/** Whether the tokens make up whole sentences, with or without the last one's closing mark. */
export function isSentence({ keys, opens }: Tokens, from: number, to: number): boolean {
  return opens[from] === true && (opens[to] === true || ENDS_SENTENCE.test(keys[to] ?? ""));
}

// Minimal edits to a sentence of a skill: swapping a few words, or removing one instruction.

import { FUNCTION_WORDS, foldText, QUOTED_PHRASE } from "../../lib/text/phrases.ts";
import { escapeRegExp } from "../../lib/text/strings.ts";
import type { Edit } from "../gate.ts";
import { LIST_ITEM } from "../markdown-lines.ts";
import { parseClauses } from "./claims.ts";

/**
 * An edit that makes a line of a skill agree with a new rule. Its `kind` says what it does. `swap` replaces words so
 * that the line states the rule, `sentence` removes a whole sentence, `part` removes one clause or one item of a
 * series, and `example` corrects an example text in the skill.
 */
export type ConflictResolution = Edit & { kind: "swap" | "sentence" | "part" | "example" };

type Span = [start: number, end: number];

const SENTENCE_BREAK = /(?<=[.!?]["”*]*)(?<!\b(?:e\.g|i\.e|Mrs?|Ms|Dr|etc|vs)\.)\s+(?=\S)|(?<=。)/g;
const PART_BREAK = /[,;] (?:and |but |then |und |et |y )?| (?:and|but|und|et|y) (?:then )?|(?<=[고며]),? /g;
const DEPENDENT_CLAUSE = /^(?:never|not|only|otherwise|unless|except|especially|such|like|e\.g)\b/;
const MAX_WORDS_IN_REMOVED_PART = 14;

export function splitIntoSentences(line: string): string[] {
  const text = line.replace(LIST_ITEM, "").trim();
  return splitSpans(text, SENTENCE_BREAK).map((span) => text.slice(...span));
}

/** The spans of a sentence's parts. A part is a clause, or one item of a series such as "A, B and C". */
export function sentencePartSpans(sentence: string): Span[] {
  return splitSpans(sentence.replace(/[.!。]$/, ""), PART_BREAK);
}

/** The spans between matches of `pattern`. Quoted phrases are never split. */
function splitSpans(text: string, pattern: RegExp): Span[] {
  const findSpans = (regex: RegExp): Span[] =>
    Array.from(text.matchAll(regex), ({ 0: match, index }) => [index, index + match.length]);
  const quotedSpans = findSpans(QUOTED_PHRASE);
  const breaks = findSpans(pattern).filter(
    ([at]) => at < text.length && !quotedSpans.some(([start, end]) => at > start && at < end),
  );
  return [...breaks.map(([start]) => start), text.length].map((end, at) => [breaks[at - 1]?.[1] ?? 0, end]);
}

/** The spans where a phrase occurs in a text as whole words. */
export function findPhraseSpans(phrase: string, text: string): Span[] {
  const wordCharacter = String.raw`[\p{LC}\p{N}]`;
  const pattern = new RegExp(`(?<!${wordCharacter})${escapeRegExp(phrase)}(?!${wordCharacter})`, "giu");
  return Array.from(text.matchAll(pattern), ({ 0: match, index }) => [index, index + match.length]);
}

/**
 * The edit that replaces each span with `words`. Its `before` is normally the whole sentence. If another clause has a
 * quoted phrase or a number, `before` is only the affected clauses, so that an edit to that other clause can be applied
 * too.
 */
export function swapWords(sentence: string, spans: Span[], words: string): ConflictResolution {
  const parts = sentencePartSpans(sentence);
  const from = parts.findLast(([start]) => start <= (spans[0]?.[0] ?? 0))?.[0] ?? 0;
  const to = parts.find(([, end]) => end >= (spans.at(-1)?.[1] ?? 0))?.[1] ?? sentence.length;
  const hasQuoteOrNumberElsewhere = /[\d"“„「]/.test(sentence.slice(0, from) + sentence.slice(to));
  const [editStart, editEnd] = hasQuoteOrNumberElsewhere ? [from, to] : [0, sentence.length];
  const unchangedSegments = [...spans, [editEnd]].map(([start], at) =>
    sentence.slice(spans[at - 1]?.[1] ?? editStart, start),
  );
  return { before: sentence.slice(editStart, editEnd), after: unchangedSegments.join(words), kind: "swap" };
}

/**
 * Whether a part of a sentence is an instruction by itself: it asks for or forbids something, or it starts like an
 * imperative, with a content word and then a function word ("mention the price").
 */
function isIndependentClause(part: string): boolean {
  const [first = "", second = ""] = foldText(part).split(" ");
  if (DEPENDENT_CLAUSE.test(foldText(part)) && !/^never (?!in |for |when |with |on |to )/.test(foldText(part)))
    return false;
  return !FUNCTION_WORDS.has(first) && (parseClauses(part)[0]?.polarity !== undefined || FUNCTION_WORDS.has(second));
}

/**
 * Removes what a sentence says about a topic: one clause, one item of a series, or the whole sentence if it says
 * nothing else. Given a part of the sentence, `findTopicWords` returns the words in it that name the topic, if any. The
 * result is undefined if a person has to make the edit, as when the sentence has a condition or an exception.
 */
export function removeClause(
  sentence: string,
  findTopicWords: (part: string) => string | undefined,
): ConflictResolution | undefined {
  const spans = sentencePartSpans(sentence);
  const parts = spans.map((span) => sentence.slice(...span));
  const [partIndex = -1, ...otherMatchIndexes] = [...parts.keys()].filter((index) =>
    findTopicWords(parts[index] as string),
  );
  const [part, span, nextPart] = [parts[partIndex], spans[partIndex], parts[partIndex + 1]];
  if (part === undefined || !span || sentence.includes("|") || /^\W*(?:if|when|unless)\b/i.test(sentence))
    return undefined;
  const sentenceRemoval = { before: sentence, after: "", kind: "sentence" } as const;
  // A part such as "the customer's name" belongs to the greeting or sign-off that the sentence describes.
  const isAboutTopic = (index: number): boolean =>
    index === partIndex ||
    otherMatchIndexes.includes(index) ||
    /^(?:the|their) \S+(?: \S+)? name$/.test(parts[index] ?? "");
  if (parts.every((_, index) => isAboutTopic(index)) && /\b(?:open|start|greet|sign|clos|end)/i.test(part))
    return sentenceRemoval;
  if (otherMatchIndexes.length > 0 || part.split(" ").length > MAX_WORDS_IN_REMOVED_PART) return undefined;
  if (nextPart === undefined && partIndex === 0) return sentenceRemoval;

  const nextStart = spans[partIndex + 1]?.[0] ?? span[1];
  if (nextPart === undefined || isIndependentClause(nextPart)) {
    if (partIndex > 0) return { before: sentence.slice(spans[partIndex - 1]?.[1], span[1]), after: "", kind: "part" };
    return { before: sentence.slice(0, nextStart + 1), after: sentence.charAt(nextStart).toUpperCase(), kind: "part" };
  }
  // One item of a series, as in "Use emoji, plain words and the order number".
  const topicStart = part.toLowerCase().lastIndexOf(foldText(findTopicWords(part) ?? ""));
  const isSeriesItem =
    topicStart + (findTopicWords(part) ?? "").length === part.length &&
    !DEPENDENT_CLAUSE.test(foldText(nextPart)) &&
    /^(?:, | and )$/.test(sentence.slice(span[1], nextStart)) &&
    !/^(?:with|in|for|so|if|when|as|to|which|or)\b/.test(nextPart);
  return isSeriesItem
    ? {
        before: sentence.slice(span[0], nextStart) + nextPart,
        after: part.slice(0, topicStart) + nextPart,
        kind: "part",
      }
    : undefined;
}

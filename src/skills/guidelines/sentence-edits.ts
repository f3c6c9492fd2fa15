// Minimal edits to a sentence of a skill: swapping a few words, or removing one instruction.

import { FUNCTION_WORDS, foldText, QUOTED_PHRASE } from "../../lib/text/phrases.ts";
import { escapeRegExp } from "../../lib/text/strings.ts";
import type { Edit } from "../gate.ts";
import { LIST_ITEM } from "../markdown-lines.ts";
import { parseClauses } from "./claims.ts";

/**
 * An edit that makes a line of a skill agree with a new rule. `swap` replaces words so that the line states the rule,
 * `sentence` removes the whole sentence, `part` removes a part of it, and `example` corrects an example.
 */
export type ConflictResolution = Edit & { kind: "swap" | "sentence" | "part" | "example" };

type Span = [start: number, end: number];

const SENTENCE_BREAK = /(?<=[.!?]["”*]*)(?<!\b(?:e\.g|i\.e|Mrs?|Ms|Dr|etc|vs)\.)\s+(?=\S)|(?<=。)/g;
const PART_BREAK = /[,;] (?:and |but |then |und |et |y )?| (?:and|but|und|et|y) (?:then )?|(?<=[고며]),? /g;
const DEPENDENT_CLAUSE = /^(?:never|not|only|otherwise|unless|except|especially|such|like|e\.g)\b/;
const MAX_REMOVABLE_WORDS = 14;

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
 * Replaces each span with `words`. If another clause has a quoted phrase or a number, the edit covers only the affected
 * clauses, so that a later edit to the other clause still applies.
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
 * nothing else. `findTopic` returns the words of a part that name the topic. Returns undefined if a person has to make
 * the edit, as when the sentence has a condition or an exception.
 */
export function removeClause(
  sentence: string,
  findTopic: (part: string) => string | undefined,
): ConflictResolution | undefined {
  const spans = sentencePartSpans(sentence);
  const parts = spans.map((span) => sentence.slice(...span));
  const [at = -1, ...otherMatches] = [...parts.keys()].filter((index) => findTopic(parts[index] as string));
  const [part, span, nextPart] = [parts[at], spans[at], parts[at + 1]];
  if (part === undefined || !span || sentence.includes("|") || /^\W*(?:if|when|unless)\b/i.test(sentence))
    return undefined;
  const sentenceRemoval = { before: sentence, after: "", kind: "sentence" } as const;
  const isAboutTopic = (index: number): boolean =>
    index === at || otherMatches.includes(index) || /^(?:the|their) \S+(?: \S+)? name$/.test(parts[index] ?? "");
  if (parts.every((_, index) => isAboutTopic(index)) && /\b(?:open|start|greet|sign|clos|end)/i.test(part))
    return sentenceRemoval;
  if (otherMatches.length > 0 || part.split(" ").length > MAX_REMOVABLE_WORDS) return undefined;
  if (nextPart === undefined && at === 0) return sentenceRemoval;

  const nextStart = spans[at + 1]?.[0] ?? span[1];
  if (nextPart === undefined || isIndependentClause(nextPart)) {
    if (at > 0) return { before: sentence.slice(spans[at - 1]?.[1], span[1]), after: "", kind: "part" };
    return { before: sentence.slice(0, nextStart + 1), after: sentence.charAt(nextStart).toUpperCase(), kind: "part" };
  }
  // One item of a series, as in "Use emoji, plain words and the order number".
  const topicStart = part.toLowerCase().lastIndexOf(foldText(findTopic(part) ?? ""));
  const isSeriesItem =
    topicStart + (findTopic(part) ?? "").length === part.length &&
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

import type { Edit } from "../../skills/gate.ts";
import { plainWords, quotedPhrases, squash } from "../../skills/risks/phrases.ts";
import { containsQuote } from "../../text/quote.ts";
import { type Finding, MIN_OCCURRENCES } from "../finding.ts";
import type { MarkedDraft } from "./marks.ts";
import type { Passage } from "./passages.ts";
import type { SuspectedPattern } from "./patterns.ts";

interface Occurrence {
  draft: MarkedDraft;
  quote: Edit;
  passages: Passage[];
}

/** Turns the model's marks into findings. Whatever it left out or cannot show counts against a pattern. */
export function countPatterns(patterns: SuspectedPattern[], drafts: MarkedDraft[], knownRules: string[]): Finding[] {
  return patterns.flatMap(({ applies_when: _, ...pattern }, at) => {
    const occurrences = drafts.flatMap((draft) => occurrenceIn(draft, at + 1) ?? []);
    const fresh = occurrences.filter(({ quote }) => !knownRules.some((rule) => accountsFor(rule, quote)));
    if (fresh.length < MIN_OCCURRENCES) return [];

    const triggers = repeatedQuotes(occurrences);
    const applies = drafts.filter(
      (draft) =>
        occurrences.some((occurrence) => occurrence.draft === draft) ||
        !isRuledOut(draft, at + 1) ||
        triggers.some((trigger) => holds(draft, trigger)),
    );
    return {
      ...pattern,
      key: `model:${squash(pattern.rule).slice(0, 200).toWellFormed()}`,
      found_by: "model" as const,
      applies: applies.length,
      followed: occurrences.length,
      occasion_ids: applies.map(({ reading }) => reading.id),
      draft_ids: occurrences.map(({ draft }) => draft.reading.id),
      // Whole sentences, unmasked: a quote could step around the number that changed beside it.
      edits: occurrences.flatMap(({ draft, passages }) =>
        passages.map(({ real }) => ({ draft_id: draft.reading.id, ...real })),
      ),
    };
  });
}

function occurrenceIn(draft: MarkedDraft, pattern: number): Occurrence | undefined {
  const quotes = draft.entries.flatMap(({ followed }) => followed.filter((mark) => mark.pattern === pattern));
  const quote = quotes.find((mark) => draft.reading.passages.some(({ masked }) => isPartOf(masked, mark)));
  const passages = draft.reading.passages.filter(({ masked }) => quotes.some((mark) => isPartOf(masked, mark)));
  return quote && { draft, quote, passages };
}

/** Each side of the quote stands on its side of the edit, and one of them is not just words that stayed. */
function isPartOf(edit: Edit, { before, after }: Edit): boolean {
  const stands = (text: string, quote: string): boolean => quote.trim() === "" || containsQuote(text, quote);
  const changed = (own: string, other: string, quote: string): boolean =>
    quote.trim() !== "" &&
    (!containsQuote(other, quote) || own.split(quote).length > Math.max(other.split(quote).length, 2));
  return (
    stands(edit.before, before) &&
    stands(edit.after, after) &&
    (changed(edit.before, edit.after, before) || changed(edit.after, edit.before, after))
  );
}

function isRuledOut({ entries, abridged }: MarkedDraft, pattern: number): boolean {
  const rulesOut = ({ not_applicable, followed }: MarkedDraft["entries"][number]): boolean =>
    not_applicable.includes(pattern) && !followed.some((mark) => mark.pattern === pattern);
  return !abridged && entries.length > 0 && entries.every(rulesOut);
}

/** Words that were edited away in several drafts. Any draft that holds them gave occasion, whatever the model says. */
function repeatedQuotes(occurrences: Occurrence[]): string[] {
  const groups = Map.groupBy(occurrences, ({ quote }) => plainWords(quote.before).join(" "));
  return [...groups].filter(([words, group]) => words !== "" && group.length > 1).map(([words]) => words);
}

function holds({ reading }: MarkedDraft, words: string): boolean {
  const draft = [...reading.passages.flatMap(({ lead, masked }) => [lead, masked.before]), reading.tail];
  return ` ${plainWords(draft.join(" ")).join(" ")} `.includes(` ${words} `);
}

/** Whether the words that changed are just those a known rule quotes, which makes a pattern that rule reworded. */
function accountsFor(rule: string, { before, after }: Edit): boolean {
  const changed = new Set(plainWords(before)).symmetricDifference(new Set(plainWords(after)));
  return changed.size > 0 && changed.isSubsetOf(new Set(quotedPhrases(rule).flatMap(plainWords)));
}

import { plainWords, quotedPhrases, squash } from "../../skills/risks/phrases.ts";
import { containsExactQuote, containsQuote } from "../../text/quote.ts";
import { type Finding, MIN_OCCURRENCES } from "../finding.ts";
import type { MarkedDraft } from "./marks.ts";
import type { Passage } from "./passages.ts";
import type { SuspectedPattern } from "./patterns.ts";

interface Occurrence {
  draft: MarkedDraft;
  /** The quoted words, if they are the draft's and not the person's. */
  removed: string;
  /** Those of the quoted words that only one side of the edit has. */
  changed: Set<string>;
  passages: Passage[];
}

/** Turns the model's marks into findings. Whatever it left out or cannot show counts against a pattern. */
export function countPatterns(patterns: SuspectedPattern[], drafts: MarkedDraft[], knownRules: string[]): Finding[] {
  return patterns.flatMap(({ applies_when: _, ...pattern }, at) => {
    const occurrences = drafts.flatMap((draft) => occurrenceIn(draft, at + 1) ?? []);
    const fresh = occurrences.filter(({ changed }) => !knownRules.some((rule) => accountsFor(rule, changed)));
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
      basis: "model_unchecked" as const,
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

/** How a pattern fared in one draft, by the model's word and, where it was followed, by a quote that code has found. */
export function markOn(draft: MarkedDraft, pattern: number): "followed" | "unproven" | "ignored" | "not_offered" {
  if (occurrenceIn(draft, pattern)) return "followed";
  if (draft.entries.some(({ followed }) => followed.some((mark) => mark.pattern === pattern))) return "unproven";
  return isRuledOut(draft, pattern) ? "not_offered" : "ignored";
}

function occurrenceIn(draft: MarkedDraft, pattern: number): Occurrence | undefined {
  const marks = draft.entries.flatMap(({ followed }) => followed.filter((mark) => mark.pattern === pattern));
  const proven = marks.flatMap(({ quote }) =>
    draft.reading.passages.flatMap((passage) => {
      const { before, after } = passage.masked;
      if (isChangedIn(before, after, quote)) return { passage, quote, removed: quote, other: after };
      return isChangedIn(after, before, quote) ? { passage, quote, removed: "", other: before } : [];
    }),
  );
  const [first] = proven;
  if (!first) return undefined;
  const changed = new Set(plainWords(first.quote)).difference(new Set(plainWords(first.other)));
  return { draft, removed: first.removed, changed, passages: [...new Set(proven.map(({ passage }) => passage))] };
}

/** Whether the quote stands on its own side of an edit, and is not just words that stayed. */
function isChangedIn(own: string, other: string, quote: string): boolean {
  if (!containsQuote(own, quote)) return false;
  // The change may lie in the very stop that a quote is otherwise forgiven.
  const isInOther = containsExactQuote(own, quote) ? containsExactQuote(other, quote) : containsQuote(other, quote);
  return !isInOther || own.split(quote).length > Math.max(other.split(quote).length, 2);
}

function isRuledOut({ entries, abridged }: MarkedDraft, pattern: number): boolean {
  const rulesOut = ({ not_applicable, followed }: MarkedDraft["entries"][number]): boolean =>
    not_applicable.includes(pattern) && !followed.some((mark) => mark.pattern === pattern);
  return !abridged && entries.length > 0 && entries.every(rulesOut);
}

/** Words that were edited away in several drafts. Any draft that holds them gave occasion, whatever the model says. */
function repeatedQuotes(occurrences: Occurrence[]): string[] {
  const groups = Map.groupBy(occurrences, ({ removed }) => plainWords(removed).join(" "));
  return [...groups].filter(([words, group]) => words !== "" && group.length > 1).map(([words]) => words);
}

function holds({ reading }: MarkedDraft, words: string): boolean {
  const draft = [...reading.passages.flatMap(({ lead, core }) => [lead, core.before]), reading.tail];
  return ` ${plainWords(draft.join(" ")).join(" ")} `.includes(` ${words} `);
}

/** Whether the words that changed are just those a known rule quotes, which makes a pattern that rule reworded. */
function accountsFor(rule: string, changed: Set<string>): boolean {
  return changed.size > 0 && changed.isSubsetOf(new Set(quotedPhrases(rule).flatMap(plainWords)));
}

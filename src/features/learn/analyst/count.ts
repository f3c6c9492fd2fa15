import { quotedPhrases } from "../../../lib/text/phrases.ts";
import { containsExactQuote, containsQuote } from "../../../lib/text/prompt.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import type { Edit } from "../../../skills/gate.ts";
import { hasComplaint, isRatedLow } from "../feedback.ts";
import { type Finding, isEdited, MIN_CORRECTIONS, MIN_OCCURRENCES } from "../finding.ts";
import type { MarkedDraft } from "./annotate.ts";
import { editAround, wordsOf, wordsOnlyIn } from "./passages.ts";
import type { SuspectedPattern } from "./patterns.ts";
import { maskedComment } from "./render.ts";

/** A pattern with more than this share of its drafts explained by other findings is those findings again. */
const MOSTLY = 0.8;

interface Occurrence {
  draft: MarkedDraft;
  /** The quoted words, if they are the draft's and not the person's. */
  removed: string;
  /** Those of the quoted words that only one side of the edit has. */
  changed: Set<string>;
  /** None where it shows in feedback, and not in an edit. */
  edits: Edit[];
}

export interface Counted {
  finding: Finding;
  /** Why too few drafts show it, if that is so. */
  shortfall: string | null;
  occurrences: Occurrence[];
}

export function leastDraftsFor({ isFact }: SuspectedPattern): number {
  return isFact ? MIN_CORRECTIONS : MIN_OCCURRENCES;
}

/** Turns the model's marks for one pattern into a finding. Whatever it left out or cannot show counts against it. */
export function countPattern(pattern: SuspectedPattern, number: number, marked: MarkedDraft[]): Counted {
  const least = leastDraftsFor(pattern);
  const inEdits = marked.flatMap((draft) => occurrenceIn(draft, number) ?? []);
  const inEither = marked.flatMap((draft) => occurrenceIn(draft, number) ?? feedbackIn(draft, number) ?? []);
  // Feedback counts only where edits are too few, so that it can never lift a rule to the frequency of a safe one.
  const needsFeedback = inEdits.length < least && inEither.length > inEdits.length;
  const occurrences = needsFeedback ? inEither : inEdits;
  const drafts = needsFeedback ? marked : marked.filter(({ source }) => source.final !== undefined);

  const triggers = repeatedQuotes(occurrences);
  const applies = drafts.filter(
    (draft) =>
      occurrences.some((occurrence) => occurrence.draft === draft) ||
      !isRuledOut(draft, number) ||
      triggers.some((trigger) => holds(draft, trigger)),
  );
  const { key, name, change, reason, rule, category, line_edit } = pattern;
  const finding: Finding = {
    ...{ key, name, change, reason, rule, category, ...(line_edit && { line_edit }) },
    found_by: "model",
    basis: needsFeedback ? "feedback" : "model_unchecked",
    applies: applies.length,
    followed: occurrences.length,
    occasion_ids: applies.map(({ source }) => source.id),
    draft_ids: occurrences.map(({ draft }) => draft.source.id),
    // Whole sentences, unmasked: a quote could step around the number that changed beside it.
    edits: occurrences.flatMap(({ draft, edits }) => edits.map((edit) => ({ draft_id: draft.source.id, ...edit }))),
  };

  const unproven = marked.filter((draft) => quotesFor(draft, number).length > 0).length - inEither.length;
  const shortfall = [
    `It shows in ${occurrences.length} of the ${pluralize(marked.length, "draft")} that the model marked, and needs ${least}.`,
    unproven > 0 && `In ${unproven} more, the model's quote is not part of an edit or a complaint.`,
  ];
  return { finding, occurrences, shortfall: occurrences.length < least ? shortfall.filter(Boolean).join(" ") : null };
}

/** The findings and rules whose own words are nearly all that a pattern's quotes changed. None if it adds to them. */
export function explainedBy<Other extends Pick<Finding, "rule" | "edits">>(
  { occurrences }: Counted,
  least: number,
  others: Other[],
): Other[] {
  const explains = ({ rule, edits }: Other, { draft, changed }: Occurrence): boolean => {
    const own = edits.flatMap(({ draft_id, before, after }) => (draft_id === draft.source.id ? [before, after] : []));
    return changed.size > 0 && changed.isSubsetOf(new Set([...own, ...quotedPhrases(rule)].flatMap(wordsOf)));
  };
  const fresh = occurrences.filter((occurrence) => !others.some((other) => explains(other, occurrence)));
  if (fresh.length >= least && fresh.length >= (1 - MOSTLY) * occurrences.length) return [];
  return others
    .map((other) => ({ other, drafts: occurrences.filter((occurrence) => explains(other, occurrence)).length }))
    .filter(({ drafts }) => drafts > 0)
    .sort((a, b) => b.drafts - a.drafts)
    .map(({ other }) => other);
}

/** How a pattern fared in one draft, by the model's word and, where it was followed, by a quote that code has found. */
export function markOn(draft: MarkedDraft, pattern: number): "followed" | "unproven" | "ignored" | "not_offered" {
  if (occurrenceIn(draft, pattern)) return "followed";
  if (quotesFor(draft, pattern).length > 0) return "unproven";
  return isRuledOut(draft, pattern) ? "not_offered" : "ignored";
}

function quotesFor({ entries }: MarkedDraft, pattern: number): string[] {
  return entries.flatMap(({ followed }) => followed.flatMap((mark) => (mark.pattern === pattern ? [mark.quote] : [])));
}

function occurrenceIn(draft: MarkedDraft, pattern: number): Occurrence | undefined {
  const proven = quotesFor(draft, pattern).flatMap((quote) =>
    draft.reading.passages.flatMap((passage) => {
      const { before, after } = passage.masked;
      if (isChangedIn(before, after, quote)) return { passage, quote, removed: quote, other: after };
      return isChangedIn(after, before, quote) ? { passage, quote, removed: "", other: before } : [];
    }),
  );
  const [first] = proven;
  if (!first) return undefined;
  const changed = wordsOnlyIn(first.quote, first.other);
  const edits = new Map(
    proven.map(({ passage, quote }) => editAround(passage, quote)).map((edit) => [JSON.stringify(edit), edit]),
  );
  return { draft, removed: first.removed, changed, edits: [...edits.values()] };
}

/** A complaint speaks for itself. A low rating without words or edits can only speak against the draft's own text. */
function feedbackIn(draft: MarkedDraft, pattern: number): Occurrence | undefined {
  const { source, reading } = draft;
  const isBareRating = isRatedLow(source) && !isEdited(source);
  const text = hasComplaint(source) ? maskedComment(source) : isBareRating ? reading.tail : "";
  const isShown = quotesFor(draft, pattern).some((quote) => containsQuote(text, quote));
  return isShown ? { draft, removed: "", changed: new Set(), edits: [] } : undefined;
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
  const groups = Map.groupBy(occurrences, ({ removed }) => wordsOf(removed).join(" "));
  return [...groups].filter(([words, group]) => words !== "" && group.length > 1).map(([words]) => words);
}

function holds({ reading }: MarkedDraft, words: string): boolean {
  const draft = [...reading.passages.flatMap(({ lead, core }) => [lead, core.before]), reading.tail];
  return ` ${wordsOf(draft.join(" ")).join(" ")} `.includes(` ${words} `);
}

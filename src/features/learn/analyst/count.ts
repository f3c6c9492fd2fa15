// Counts the drafts that show each of the model's patterns. The model has annotated each draft with the patterns that
// the person followed (edited the draft as the pattern describes, or asked for that edit), and a quote as evidence. An
// annotation counts only if code finds its quote in an edit or in feedback.

import { quotedPhrases } from "../../../lib/text/phrases.ts";
import { containsExactQuote, containsQuote } from "../../../lib/text/prompt.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import type { Edit } from "../../../skills/gate.ts";
import { MIN_OCCURRENCES } from "../../../skills/gate.ts";
import { hasComplaint, isRatedLow } from "../feedback.ts";
import { type Finding, isEdited, MIN_CORRECTED_DRAFTS } from "../finding.ts";
import type { AnnotatedDraft } from "./annotate.ts";
import { editForQuote, wordsOf, wordsOnlyIn } from "./passages.ts";
import type { CandidatePattern } from "./patterns.ts";
import { maskedComment } from "./render.ts";

/** A pattern is a duplicate if other findings already account for more than this share of its occurrences. */
const MAX_EXPLAINED_SHARE = 0.8;

/** A draft in which code has verified the model's quote for a pattern. */
interface Occurrence {
  draft: AnnotatedDraft;
  /** The quote, if it is text that the person removed. Otherwise empty. */
  removedQuote: string;
  /** The words of the quote that occur on only one side of the edit. */
  changedWords: Set<string>;
  /** The edits that contain the quote. Empty if the quote comes from feedback instead of an edit. */
  edits: Edit[];
}

export interface PatternCount {
  finding: Finding;
  /** A message saying that too few drafts show the pattern. Null if enough drafts show it. */
  tooFewDraftsReason: string | null;
  occurrences: Occurrence[];
}

/** The number of drafts that must show a pattern before it is proposed. Fewer are needed if it corrects a fact. */
export function minDraftsFor({ isFact }: CandidatePattern): number {
  return isFact ? MIN_CORRECTED_DRAFTS : MIN_OCCURRENCES;
}

/** Builds the finding for one pattern. A missing or unverified annotation counts as "applies but was not followed". */
export function countPattern(
  pattern: CandidatePattern,
  patternNumber: number,
  annotated: AnnotatedDraft[],
): PatternCount {
  const minDrafts = minDraftsFor(pattern);
  const inEdits = annotated.flatMap((draft) => editOccurrenceIn(draft, patternNumber) ?? []);
  const inEditsOrFeedback = annotated.flatMap(
    (draft) => editOccurrenceIn(draft, patternNumber) ?? feedbackOccurrenceIn(draft, patternNumber) ?? [],
  );
  // Feedback counts only if there are too few edits, and the finding then always needs review. So feedback can never
  // make a rule frequent enough to be applied automatically.
  const countsFeedback = inEdits.length < minDrafts && inEditsOrFeedback.length > inEdits.length;
  const occurrences = countsFeedback ? inEditsOrFeedback : inEdits;
  const drafts = countsFeedback ? annotated : annotated.filter(({ source }) => source.final !== undefined);

  const removedPhrases = repeatedlyRemovedPhrases(occurrences);
  const applicableDrafts = drafts.filter(
    (draft) =>
      occurrences.some((occurrence) => occurrence.draft === draft) ||
      !isMarkedNotApplicable(draft, patternNumber) ||
      removedPhrases.some((phrase) => draftContains(draft, phrase)),
  );
  const { key, name, change, reason, rule, category, line_edit } = pattern;
  const finding: Finding = {
    ...{ key, name, change, reason, rule, category, ...(line_edit && { line_edit }) },
    found_by: "model",
    // `basis` tells the gate what is known about the rule's effect on meaning. "model_unchecked" means that the meaning
    // check has not run yet.
    basis: countsFeedback ? "feedback" : "model_unchecked",
    // The number of drafts that the pattern applies to, and the number of those in which people followed it.
    applies: applicableDrafts.length,
    followed: occurrences.length,
    applicable_ids: applicableDrafts.map(({ source }) => source.id),
    draft_ids: occurrences.map(({ draft }) => draft.source.id),
    // The gate gets whole, unmasked sentences, since a short quote could omit a number that changed next to it.
    edits: occurrences.flatMap(({ draft, edits }) => edits.map((edit) => ({ draft_id: draft.source.id, ...edit }))),
  };

  const unverifiedCount =
    annotated.filter((draft) => quotesFor(draft, patternNumber).length > 0).length - inEditsOrFeedback.length;
  const shortfallParts = [
    `It appears in ${occurrences.length} of the ${pluralize(annotated.length, "draft")} ` +
      `that the model annotated, and needs ${minDrafts}.`,
    unverifiedCount > 0 &&
      `In ${unverifiedCount} more, the model's quote is not part of an edit or of critical feedback.`,
  ];
  return {
    finding,
    occurrences,
    tooFewDraftsReason: occurrences.length < minDrafts ? shortfallParts.filter(Boolean).join(" ") : null,
  };
}

/**
 * The findings or rules in `others` that the pattern duplicates, best match first. A finding or rule explains an
 * occurrence of the pattern if its own edits or quoted phrases contain all the words that changed. The result is empty
 * if enough occurrences are left unexplained.
 */
export function findDuplicates<Other extends Pick<Finding, "rule" | "edits">>(
  { occurrences }: PatternCount,
  minDrafts: number,
  others: Other[],
): Other[] {
  const explains = ({ rule, edits }: Other, { draft, changedWords }: Occurrence): boolean => {
    const editTexts = edits.flatMap(({ draft_id, before, after }) =>
      draft_id === draft.source.id ? [before, after] : [],
    );
    return (
      changedWords.size > 0 && changedWords.isSubsetOf(new Set([...editTexts, ...quotedPhrases(rule)].flatMap(wordsOf)))
    );
  };
  const unexplained = occurrences.filter((occurrence) => !others.some((other) => explains(other, occurrence)));
  if (unexplained.length >= minDrafts && unexplained.length >= (1 - MAX_EXPLAINED_SHARE) * occurrences.length)
    return [];
  return others
    .map((other) => ({ other, explainedCount: occurrences.filter((occurrence) => explains(other, occurrence)).length }))
    .filter(({ explainedCount }) => explainedCount > 0)
    .sort((a, b) => b.explainedCount - a.explainedCount)
    .map(({ other }) => other);
}

/**
 * Whether the person made a pattern's edit in a draft (`followed`), or could have and did not (`ignored`). The result
 * is `unverified` if the model says that the person made the edit, but the model's quote is not part of any edit.
 */
export function verifiedAnnotationOf(
  draft: AnnotatedDraft,
  patternNumber: number,
): "followed" | "unverified" | "ignored" | "not_applicable" {
  if (editOccurrenceIn(draft, patternNumber)) return "followed";
  if (quotesFor(draft, patternNumber).length > 0) return "unverified";
  return isMarkedNotApplicable(draft, patternNumber) ? "not_applicable" : "ignored";
}

function quotesFor({ annotations }: AnnotatedDraft, patternNumber: number): string[] {
  return annotations.flatMap(({ followed }) =>
    followed.flatMap(({ pattern, quote }) => (pattern === patternNumber ? [quote] : [])),
  );
}

function editOccurrenceIn(draft: AnnotatedDraft, patternNumber: number): Occurrence | undefined {
  const verified = quotesFor(draft, patternNumber).flatMap((quote) =>
    draft.diff.passages.flatMap((passage) => {
      const { before, after } = passage.masked;
      if (quotesChangedText(before, after, quote)) return { passage, quote, removedQuote: quote, otherSide: after };
      return quotesChangedText(after, before, quote) ? { passage, quote, removedQuote: "", otherSide: before } : [];
    }),
  );
  const [first] = verified;
  if (!first) return undefined;
  const changedWords = wordsOnlyIn(first.quote, first.otherSide);
  const edits = new Map(
    verified.map(({ passage, quote }) => editForQuote(passage, quote)).map((edit) => [JSON.stringify(edit), edit]),
  );
  return { draft, removedQuote: first.removedQuote, changedWords, edits: [...edits.values()] };
}

/**
 * Verifies an annotation that is based on feedback. The model's quote must be in the comment or, for an unedited draft
 * with only a low rating, in the draft's text.
 */
function feedbackOccurrenceIn(draft: AnnotatedDraft, patternNumber: number): Occurrence | undefined {
  const { source, diff } = draft;
  const hasOnlyLowRating = isRatedLow(source) && !isEdited(source);
  // In an unedited draft, `unchangedTail` is the whole text.
  const text = hasComplaint(source) ? maskedComment(source) : hasOnlyLowRating ? diff.unchangedTail : "";
  const isQuoted = quotesFor(draft, patternNumber).some((quote) => containsQuote(text, quote));
  return isQuoted ? { draft, removedQuote: "", changedWords: new Set(), edits: [] } : undefined;
}

/**
 * Whether the quote occurs in `side` and includes text that the edit changed. One of `side` and `otherSide` is the text
 * before the edit, and the other is the text after it.
 */
function quotesChangedText(side: string, otherSide: string, quote: string): boolean {
  if (!containsQuote(side, quote)) return false;
  // Quote matching normally ignores final punctuation, but that may be exactly what changed.
  const isInOther = containsExactQuote(side, quote)
    ? containsExactQuote(otherSide, quote)
    : containsQuote(otherSide, quote);
  // A quote on both sides still counts if it is repeated in `side`, and occurs there more often than in `otherSide`.
  return !isInOther || side.split(quote).length > Math.max(otherSide.split(quote).length, 2);
}

/** If the model saw only part of a draft (`abridged`), it cannot know that a pattern does not apply. */
function isMarkedNotApplicable({ annotations, abridged }: AnnotatedDraft, patternNumber: number): boolean {
  const marksNotApplicable = ({ not_applicable, followed }: AnnotatedDraft["annotations"][number]): boolean =>
    not_applicable.includes(patternNumber) && !followed.some(({ pattern }) => pattern === patternNumber);
  return !abridged && annotations.length > 0 && annotations.every(marksNotApplicable);
}

/**
 * Phrases that were removed from several drafts. The pattern applies to any draft that contains such a phrase, even if
 * the model marked the pattern as not applicable there.
 */
function repeatedlyRemovedPhrases(occurrences: Occurrence[]): string[] {
  const groups = Map.groupBy(occurrences, ({ removedQuote }) => wordsOf(removedQuote).join(" "));
  return [...groups].filter(([words, group]) => words !== "" && group.length > 1).map(([words]) => words);
}

function draftContains({ diff }: AnnotatedDraft, phrase: string): boolean {
  const draftParts = [
    ...diff.passages.flatMap(({ unchangedBefore, changedPart }) => [unchangedBefore, changedPart.before]),
    diff.unchangedTail,
  ];
  return ` ${wordsOf(draftParts.join(" ")).join(" ")} `.includes(` ${phrase} `);
}

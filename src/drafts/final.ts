// Stores what a person did with a draft: the final text, and a rating or a comment.

import { and, eq, isNull, lte, or, sql } from "drizzle-orm";
import { measureEdit } from "../lib/diff/word-diff.ts";
import { Problem } from "../lib/errors.ts";
import { cleanPair, isDiscarded, type TextFormat } from "../lib/mail/clean.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { type Db, retryTransient, type Write } from "../platform/db/client.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { type FeedbackInput, type FinalInput, hasFeedback } from "./input.ts";
import { type DraftRow, type DraftView, requireDraftRow, toDraftView } from "./read.ts";
import { concludeDecidedTrials } from "./trials/conclude.ts";

export type FinalColumns = Pick<
  DraftRow,
  | "format"
  | "edit_ratio"
  | "edit_ratio_exact"
  | "edit_runs"
  | "pair_length"
  | "feedback_rating"
  | "feedback_comment"
  | "feedback_stored_at"
> & { human_final: string; finalized_at: string; final_stored_at: string };

/** The `drafts` columns that store a final, including its edit ratio and its run-length encoded diff (`edit_runs`). */
export function finalColumns(aiDraft: string, format: TextFormat, final: FinalInput): FinalColumns {
  const pair = cleanPair(aiDraft, final.human_final, format);
  const { ratio, exact, runs } = measureEdit(pair.draft, pair.final);
  const now = timestamp();
  return {
    format,
    human_final: final.human_final,
    edit_ratio: ratio,
    edit_ratio_exact: exact,
    edit_runs: runs,
    // `pair_length` is the combined length of the two texts. It is null if the author discarded the draft (the final is
    // blank), which keeps the edit out of analyses. The trend and trials still count such a draft as fully edited.
    pair_length: isDiscarded(pair) ? null : pair.draft.length + pair.final.length,
    feedback_rating: final.feedback_rating ?? null,
    feedback_comment: final.feedback_comment ?? null,
    // Analyses skip a discarded draft's edit. Setting this timestamp makes them still read its feedback.
    feedback_stored_at: isDiscarded(pair) && hasFeedback(final) ? now : null,
    finalized_at: final.finalized_at ?? now,
    final_stored_at: now,
  };
}

/**
 * Replaces a draft's final, unless the stored final is newer or retention has deleted the texts (`text_dropped_at`).
 * Feedback fields that are omitted keep their stored values. Resending the same final leaves its timestamps and edit
 * summary unchanged, so that the next analysis does not treat a retry as a new edit.
 *
 * `sent_final_hash` is given if the final came in the same request as its draft. It identifies a retry of that request.
 */
export function replaceFinal(db: Db, id: string, final: FinalColumns & { sent_final_hash?: string | null }): Write {
  const rating = sql`coalesce(${final.feedback_rating}, ${drafts.feedback_rating})`;
  const comment = sql`coalesce(${final.feedback_comment}, ${drafts.feedback_comment})`;
  const isSameText = sql`${drafts.human_final} is ${final.human_final} and ${drafts.format} = ${final.format}`;
  const isSameTextAndComment = sql`${isSameText} and ${drafts.feedback_comment} is ${comment}`;
  return db
    .update(drafts)
    .set({
      ...final,
      // `stored_at` is when the draft or its final was last received, so even a retry updates it.
      stored_at: final.final_stored_at,
      feedback_rating: rating,
      feedback_comment: comment,
      finalized_at: sql`iif(${isSameText}, ${drafts.finalized_at}, ${final.finalized_at})`,
      final_stored_at: sql`iif(${isSameTextAndComment}, ${drafts.final_stored_at}, ${final.final_stored_at})`,
      feedback_stored_at: sql`iif(${isSameTextAndComment}, ${drafts.feedback_stored_at}, coalesce(${final.feedback_stored_at}, ${drafts.feedback_stored_at}))`,
      edit_summary: sql`iif(${isSameTextAndComment}, ${drafts.edit_summary}, null)`,
    })
    .where(
      and(
        eq(drafts.id, id),
        isNull(drafts.text_dropped_at),
        or(isNull(drafts.finalized_at), lte(drafts.finalized_at, final.finalized_at)),
      ),
    );
}

export async function saveFinal(services: Services, draft: DraftRow, final: FinalInput): Promise<DraftView> {
  if (draft.text_dropped_at)
    throw new Problem(
      "expired",
      "This draft is older than the retention period, so its text has been deleted. Send it again under a new id.",
    );
  const columns = finalColumns(draft.ai_draft, final.format ?? draft.format, final);
  await retryTransient(() => services.db.batch([replaceFinal(services.db, draft.id, columns)]));
  await concludeDecidedTrials(services, [draft.trial_id]);
  return toDraftView(await requireDraftRow(services, draft.id));
}

export type FeedbackColumns = Pick<DraftRow, "feedback_rating" | "feedback_comment"> & { feedback_stored_at: string };

/** Null if there is neither a rating nor a comment. */
export function feedbackColumns(feedback: FeedbackInput): FeedbackColumns | null {
  if (!hasFeedback(feedback)) return null;
  return {
    feedback_rating: feedback.feedback_rating ?? null,
    feedback_comment: feedback.feedback_comment ?? null,
    feedback_stored_at: timestamp(),
  };
}

/**
 * Fields that are omitted keep their stored values. Resending the same feedback leaves its timestamp unchanged, so that
 * the next analysis does not treat a retry as new feedback.
 */
export function replaceFeedback(
  db: Db,
  id: string,
  feedback: FeedbackColumns & { sent_final_hash?: string | null },
): Write {
  const rating = sql`coalesce(${feedback.feedback_rating}, ${drafts.feedback_rating})`;
  const comment = sql`coalesce(${feedback.feedback_comment}, ${drafts.feedback_comment})`;
  const isSame = sql`${drafts.feedback_rating} is ${rating} and ${drafts.feedback_comment} is ${comment}`;
  return db
    .update(drafts)
    .set({
      ...feedback,
      feedback_rating: rating,
      feedback_comment: comment,
      feedback_stored_at: sql`iif(${isSame}, ${drafts.feedback_stored_at}, ${feedback.feedback_stored_at})`,
    })
    .where(and(eq(drafts.id, id), isNull(drafts.text_dropped_at)));
}

/** Stores a rating or a comment, whether or not the draft has a final. */
export async function saveFeedback(services: Services, draft: DraftRow, feedback: FeedbackInput): Promise<DraftView> {
  if (draft.text_dropped_at)
    throw new Problem("expired", "This draft is older than the retention period, so it no longer accepts feedback.");
  const columns = feedbackColumns(feedback);
  if (columns) await retryTransient(() => services.db.batch([replaceFeedback(services.db, draft.id, columns)]));
  return toDraftView(await requireDraftRow(services, draft.id));
}

import { and, eq, isNull, sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { type Db, retryTransient, type Write } from "../platform/db/client.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { type FeedbackInput, hasFeedback } from "./input.ts";
import { type DraftRow, type DraftView, requireDraftRow, viewOf } from "./read.ts";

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

/** A field that is not sent again stays. The same feedback again keeps its time, so a retry is nothing new to learn from. */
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
    throw new Problem(409, "This draft is older than the retention period, so it takes no more feedback.");
  const columns = feedbackColumns(feedback);
  if (columns) await retryTransient(() => services.db.batch([replaceFeedback(services.db, draft.id, columns)]));
  return viewOf(await requireDraftRow(services, draft.id));
}

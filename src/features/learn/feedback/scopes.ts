import { clip } from "../../../lib/text/clip.ts";
import type { Finding } from "../finding.ts";
import { type Fitted, fitToScopes, type LearningSet } from "../fit.ts";
import type { AnyDraft } from "./opinion.ts";

const COMMENTS_KEPT = { count: 5, length: 300 };

/** `drafts` are the examples, and the drafts that have feedback and no final. */
export type FeedbackSet = LearningSet & { drafts: AnyDraft[] };

/** `fitToScopes` for a finding without a habit, which may rest on drafts without a final. */
export function fitWithFeedback(finding: Finding, set: FeedbackSet, least?: number): Fitted[] {
  // Without a habit, only the drafts' ids, authors and tags are read.
  const examples = set.drafts.map((draft) => ({ final: draft.draft, ...draft }));
  return fitToScopes(finding, { ...set, examples }, least).map((fitted) => {
    if (fitted.basis !== "feedback") return fitted;
    const comments = set.drafts
      .filter(({ id, comment, rating }) => fitted.draft_ids.includes(id) && (comment || rating))
      .slice(0, COMMENTS_KEPT.count)
      .map(({ id, comment, rating }) => ({
        draft_id: id,
        comment: comment && clip(comment, COMMENTS_KEPT.length),
        rating,
      }));
    return { ...fitted, comments };
  });
}

// A fingerprint describes a stored draft with hashes in place of its texts. `whetstone import` compares fingerprints
// with the rows of a file, to tell which rows are already stored.

import { normalizeNewlines } from "../lib/text/strings.ts";
import type { DraftInput } from "./input.ts";

/** How many hex digits of each text's SHA-256 are kept. */
export const FINGERPRINT_LENGTH = 32;

/** `ai_draft`, `human_final`, `input` and `feedback_comment` are truncated hashes of the texts. */
export interface DraftFingerprint {
  id: string;
  skill: string;
  /** Null once retention has deleted the texts. */
  ai_draft: string | null;
  human_final: string | null;
  input: string | null;
  feedback_comment: string | null;
  author: string | null;
  context: Record<string, string> | null;
  format: "text" | "html";
  feedback_rating: number | null;
  /** Null if the final was sent without a date. */
  finalized_at: string | null;
  /**
   * The full SHA-256 of `serializeFinalAndFeedback`'s result, for the final or feedback that was sent together with the
   * draft.
   */
  sent_final_hash: string | null;
}

/**
 * The input to `sent_final_hash`. That hash identifies a retry of the request that stored the draft, even after the
 * stored final is replaced.
 */
export function serializeFinalAndFeedback({
  human_final,
  feedback_rating,
  feedback_comment,
}: Partial<DraftInput>): string {
  return JSON.stringify([human_final, feedback_rating ?? null, feedback_comment ?? null]);
}

/** Removes the differences that re-saving a file can introduce: line endings, outer whitespace and Unicode form. */
export function normalizeForHash(text: string | null | undefined): string {
  return normalizeNewlines(text ?? "")
    .trim()
    .normalize();
}

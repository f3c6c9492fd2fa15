import { normalizeNewlines } from "../lib/text/strings.ts";
import type { DraftInput } from "./input.ts";

export const FINGERPRINT_LENGTH = 32;

/** What an import needs to tell whether a row is already stored. Each text is replaced by a prefix of its SHA-256. */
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
  /** The full SHA-256 of `serializeFinal`, for the final that was sent with the draft. */
  sent_final_hash: string | null;
}

/** Identifies a final as it was sent, so that a retry is recognised even after the final has been replaced. */
export function serializeFinal({ human_final, feedback_rating, feedback_comment }: Partial<DraftInput>): string {
  return JSON.stringify([human_final, feedback_rating ?? null, feedback_comment ?? null]);
}

/** Removes the differences that re-saving a file can introduce: line endings, outer whitespace and Unicode form. */
export function normalizeForHash(text: string | null | undefined): string {
  return normalizeNewlines(text ?? "")
    .trim()
    .normalize();
}

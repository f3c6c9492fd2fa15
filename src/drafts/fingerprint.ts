import { normalizeNewlines } from "../lib/text/strings.ts";
import type { DraftInput } from "./input.ts";

export const FINGERPRINT_LENGTH = 32;

/** What an import needs to tell whether a row is stored already. Each text is the start of its SHA-256, in hex. */
export interface DraftFingerprint {
  id: string;
  skill: string;
  /** Null once retention has dropped the texts. */
  ai_draft: string | null;
  human_final: string | null;
  input: string | null;
  feedback_comment: string | null;
  author: string | null;
  context: Record<string, string> | null;
  format: "text" | "html";
  feedback_rating: number | null;
  /** Null where the final came without a date. */
  finalized_at: string | null;
  /** The whole SHA-256 of `sentFinal`, for the final that came with the draft. */
  sent_final_hash: string | null;
}

/** Identifies a final as it was sent, so that sending it again is known for a retry, whatever has come since. */
export function serializeFinal({ human_final, feedback_rating, feedback_comment }: Partial<DraftInput>): string {
  return JSON.stringify([human_final, feedback_rating ?? null, feedback_comment ?? null]);
}

/** What is hashed. It is equal for texts that differ only as two saves of one file do. */
export function normalizeForHash(text: string | null | undefined): string {
  return normalizeNewlines(text ?? "")
    .trim()
    .normalize();
}

import { createHash } from "node:crypto";
import { comparable, FINGERPRINT_LENGTH, type Fingerprint, sentFinal } from "../../drafts/fingerprint.ts";
import type { DraftInput } from "../../drafts/input.ts";

const PREFIX = "import_";

const sha256 = (text: string): string =>
  createHash("sha256")
    .update(text)
    .digest()
    .toString("hex", 0, FINGERPRINT_LENGTH / 2);

/** As the server's fingerprints hold a text. */
export function hashOf(text: string | null | undefined): string | null {
  return text == null ? null : sha256(comparable(text));
}

/** Whether the stored draft came with this very final, though it may have got a later one since. */
export function wasSent(draft: DraftInput, { sent_final_hash }: Fingerprint): boolean {
  return sent_final_hash?.startsWith(sha256(sentFinal(draft))) ?? false;
}

/** Comes from the content alone. Stored data has these ids, so the formula must not change. */
export function contentId({ skill, ai_draft, human_final, input, author }: DraftInput): string {
  return PREFIX + sha256(JSON.stringify([skill, ai_draft, human_final, input, author].map(comparable)));
}

/** Tells apart the rows of one content, such as a canned reply that was sent on many days. */
export function datedId(id: string, clock: string | undefined): string {
  return clock ? `${id}_${sha256(clock).slice(0, 8)}` : id;
}

/** The id of the `nth` of several rows that are alike in everything. */
export function numberedId(id: string, nth: number): string {
  return nth > 1 ? `${id}_${nth}` : id;
}

export function isDerivedId(id: string): boolean {
  return id.startsWith(PREFIX);
}

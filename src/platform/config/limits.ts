/** The most that one text may hold, in UTF-8 bytes. */
export const MAX_TEXT_BYTES = 256 * 1024;
export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;
export const MAX_BATCH_DRAFTS = 1000;
/** Leaves room for a job's result within D1's 2 MB row. */
export const MAX_JOB_INPUT_BYTES = 1024 * 1024;

/** How long a text that a model writes may be, unless a request says otherwise, and at most. */
export const DEFAULT_REPLY_TOKENS = 4096;
export const MAX_REPLY_TOKENS = 32_000;

const encoder = new TextEncoder();

export function byteLength(text: string): number {
  return encoder.encode(text).length;
}

export function fitsIn(text: string, bytes: number): boolean {
  // A UTF-16 unit takes at most three bytes, so most texts need no counting.
  return text.length * 3 <= bytes || (text.length <= bytes && byteLength(text) <= bytes);
}

import { clip } from "../../lib/text/clip.ts";

/** A model's words as they go into the record: trimmed, bounded and valid Unicode. */
export function kept(words: string, length: number): string {
  return clip(words.trim(), length).toWellFormed();
}

import { diffArrays } from "diff";
import { lineEndOf } from "../skills/markdown-lines.ts";

const BOM = "\uFEFF";
/** The search is quadratic in the lines changed. Past this many, every line gets the file's usual end. */
const MAX_CHANGED_LINES = 2000;

/** A file's text as a textarea can hold it. */
export function forEditing(content: string): string {
  return content.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** Gives an edited text the BOM and the line ends of its original, which a textarea cannot carry. */
export function asSavedLike(original: string, edited: string): string {
  const usual = lineEndOf(original);
  const ends = original.match(/\r\n|\n|\r/g) ?? [];
  const lines = edited.split("\n");
  const parts = diffArrays(forEditing(original).split("\n"), lines, { maxEditLength: MAX_CHANGED_LINES }) ?? [];

  const ownEnds: (string | undefined)[] = [];
  let passed = 0;
  for (const { added, removed, count } of parts) {
    if (!removed) for (let line = 0; line < count; line++) ownEnds.push(added ? undefined : ends[passed + line]);
    if (!added) passed += count;
  }
  const text = lines.map((line, at) => (at < lines.length - 1 ? line + (ownEnds[at] ?? usual) : line)).join("");
  return original.startsWith(BOM) && !text.startsWith(BOM) ? BOM + text : text;
}

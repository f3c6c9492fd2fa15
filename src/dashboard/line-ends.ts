import { diffArrays } from "diff";
import { LINE_END, withLineFeeds, withoutBom } from "../lib/text/lines.ts";
import { lineEndOf } from "../skills/markdown-lines.ts";

const BOM = "\uFEFF";

/** The search is quadratic in the lines changed. Past this many, every line gets the file's usual end. */
const MAX_CHANGED_LINES = 2000;

/** A file's text as a textarea can hold it. */
export function forEditing(content: string): string {
  return withLineFeeds(withoutBom(content)).replaceAll("\0", "\uFFFD");
}

/** Gives an edited text its original's BOM, and the bytes of each line left alone, which a textarea cannot carry. */
export function asSavedLike(original: string, edited: string): string {
  const usual = lineEndOf(original);
  const ownLines = withoutBom(original).split(LINE_END);
  const ownEnds = original.match(LINE_END) ?? [];
  const lines = edited.split("\n");
  const parts = diffArrays(forEditing(original).split("\n"), lines, { maxEditLength: MAX_CHANGED_LINES }) ?? [];

  // Where each line stood in the original, or -1 for a new one.
  const places: number[] = [];
  let passed = 0;
  for (const { added, removed, count } of parts) {
    if (!removed) for (let line = 0; line < count; line++) places.push(added ? -1 : passed + line);
    if (!added) passed += count;
  }
  const text = lines
    .map((line, at) => {
      const place = places[at] ?? -1;
      return (ownLines[place] ?? line) + (at < lines.length - 1 ? (ownEnds[place] ?? usual) : "");
    })
    .join("");
  return original.startsWith(BOM) && !text.startsWith(BOM) ? BOM + text : text;
}

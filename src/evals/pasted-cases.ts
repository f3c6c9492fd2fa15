// Reads cases that a person typed or pasted. There is no file extension to indicate the format.

import { normalizeNewlines } from "../lib/text/strings.ts";
import { CASE_SEPARATOR, type Case, detectFormat, readCases } from "./cases.ts";
import { findCsvHeader } from "./csv.ts";
import { ParseError } from "./parsing.ts";

/**
 * How the pasted cases are separated. With `lines`, each line is a case. With `text`, cases are separated by lines of
 * `---`, and a text without such a line is one case.
 */
export const PASTE_LAYOUTS = ["auto", "lines", "text"] as const;

/** Whether the first line is a row of short column names, and the second line contains the same delimiter. */
function looksLikeTable(text: string): boolean {
  const [firstLine = "", secondLine = ""] = text.split("\n", 2);
  const header = findCsvHeader(firstLine, /^\p{L}[\p{L}\p{N}_]*$/u);
  const isColumnName = (name: string): boolean => /^[\p{L}\p{N}_-]+(?: [\p{L}\p{N}_-]+)?$/u.test(name);
  // A space after a comma indicates prose rather than CSV.
  return (
    header !== undefined &&
    !firstLine.includes(", ") &&
    header.names.every(isColumnName) &&
    secondLine.includes(header.delimiter)
  );
}

/** The layout `auto` detects how the cases are separated, and throws `ParseError` if that is ambiguous. */
export function readPastedCases(pasted: string, layout: (typeof PASTE_LAYOUTS)[number] = "auto"): Case[] {
  if (layout !== "auto") return readCases(pasted, layout);
  const text = normalizeNewlines(pasted).trim();
  if (detectFormat(text) !== "text" || CASE_SEPARATOR.test(text) || !text.includes("\n")) return readCases(pasted);
  if (looksLikeTable(text)) {
    throw new ParseError('This looks like a table. Name the column that holds the inputs "input", and add it again.');
  }
  // Paragraphs, indentation or a line such as "Hi Jo," suggest one multi-line input rather than one case per line.
  if (/\n\s|[,:][ \t]*\n/.test(text)) {
    throw new ParseError("This could be one case or several. Choose how the cases are separated, and add them again.");
  }
  return readCases(text, "lines");
}

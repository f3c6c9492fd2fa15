// Undoes the automatic changes made by mail clients and text editors, so that a diff shows only the author's edits.
// Throughout this folder, `draft` is the text before editing and `final` is the text as it was sent.

import { normalizeNewlines } from "../text/strings.ts";
import { detectMarkup, htmlToText, isHtml } from "./html.ts";
import { isProse, isSentFromLine, lineOverlaps } from "./lines.ts";
import { stripPreamble } from "./preamble.ts";
import { stripSignature } from "./signature.ts";
import { stripThread } from "./thread.ts";
import { restoreTypography } from "./typography.ts";

export type TextFormat = "text" | "html";

export interface CleanedPair {
  draft: string;
  final: string;
}

/** Two lines that share a prefix or suffix of this length are treated as the same line, possibly edited. */
const LINE_AFFIX_LENGTH = 16;

/**
 * Normalises both texts. In the final, it also strips quoted threads, banners and signatures, and undoes automatic
 * typography such as curly quotes. Nothing is stripped from the draft. The final is empty if no message remains.
 */
export function cleanPair(rawDraft: string, rawFinal: string, format: TextFormat): CleanedPair {
  const isHtmlFormat = format === "html";
  const [before, after] = isHtmlFormat ? htmlPairToText(rawDraft, rawFinal) : [rawDraft, rawFinal];
  const draft = normalize(before);
  const unstrippedFinal = normalize(after);
  if (unstrippedFinal === draft) return { draft, final: draft };
  let final = hasNothingAppended(draft, unstrippedFinal)
    ? stripPreamble(unstrippedFinal, draft)
    : stripSignature(stripPreamble(stripThread(unstrippedFinal, draft), draft), draft);
  // `htmlToText` adds ">" before quotes and "--" before signatures. Remove them unless the draft has them too.
  if (isHtmlFormat && !/^>/m.test(draft)) final = final.replace(/^>+ ?/gm, "");
  if (isHtmlFormat && !/^--$/m.test(draft)) final = final.replace(/^--\n+/gm, "");
  return { draft, final: restoreTypography(draft, final, isHtmlFormat) };
}

/** Whether the author discarded the draft: the final is blank, or has only a signature or a quoted thread. */
export function isDiscarded({ final }: CleanedPair): boolean {
  return final === "";
}

function htmlPairToText(draft: string, final: string): [string, string] {
  // If the draft is HTML and the final is plain text, the final could not keep the draft's markup, so ignore it.
  const markup = detectMarkup(isHtml(draft) && !isHtml(final) ? "" : draft);
  return [htmlToText(normalizeNewlines(draft), markup), htmlToText(normalizeNewlines(final), markup)];
}

function normalize(source: string): string {
  let text = normalizeNewlines(source);
  if (/[^\0-\x7f]/.test(text)) text = toNfc(text.replace(/[\u00a0\u202f]/g, " ").replace(/[\u200b\ufeff]/g, ""));
  if (/[ \t]\n/.test(text)) text = text.replace(/[^\n]+/g, (line) => line.trimEnd());
  text = text.trim();
  if (!text.includes("\n\n\n")) return text;
  // Some mail clients double every line break. Then no two lines are adjacent, and paragraphs are four breaks apart.
  const hasDoubledBreaks = text.includes("\n\n\n\n") && !/[^\n]\n[^\n]/.test(text);
  return text.replace(/\n{2,}/g, (breaks) => (hasDoubledBreaks && breaks.length === 2 ? "\n" : "\n\n"));
}

/** Converts to Unicode NFC in chunks, because reordering a very long run of combining marks takes quadratic time. */
function toNfc(text: string): string {
  return text
    .split(/(\p{M}{32})/u)
    .map((piece) => piece.normalize("NFC"))
    .join("");
}

/**
 * Whether the search for a thread and a signature can be skipped: the final has no more lines than the draft, quotes
 * nothing, and either ends with the draft's last line (possibly edited) or is a single line of prose.
 */
function hasNothingAppended(draft: string, final: string): boolean {
  const [draftLines, finalLines] = [draft.split("\n"), final.split("\n")];
  const [draftLastLine, finalLastLine] = [draftLines.at(-1) ?? "", finalLines.at(-1) ?? ""];
  if (finalLines.length > draftLines.length || finalLines.some((line) => line.startsWith(">"))) return false;
  if (finalLines.length === 1 && isProse(final) && !isSentFromLine(final) && !final.startsWith("--")) return true;
  // A short line, such as a name, could also be the last line of an earlier mail in the thread, so it must match
  // exactly and be at the same position.
  if (draftLastLine.length <= LINE_AFFIX_LENGTH)
    return finalLines.length === draftLines.length && draftLastLine === finalLastLine;
  if (
    finalLastLine.startsWith(draftLastLine.slice(0, LINE_AFFIX_LENGTH)) ||
    finalLastLine.endsWith(draftLastLine.slice(-LINE_AFFIX_LENGTH))
  )
    return true;
  return (
    finalLines.length === draftLines.length &&
    isProse(finalLastLine) &&
    lineOverlaps([finalLastLine], draftLastLine)[0]?.isInOtherText === true
  );
}

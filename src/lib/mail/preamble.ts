// Strips the preamble of a final: what a mail gateway or mail client puts above the message, such as a banner, a
// confidentiality notice or the mail being answered.

import {
  endsWithColon,
  fieldLabel,
  hasDate,
  isDashedTitle,
  isGreetingOrClosing,
  isHeading,
  isHorizontalRule,
  isName,
  isProse,
  isQuoted,
  isSubjectLine,
  lineOverlaps,
  mayBeGreeting,
} from "./lines.ts";
import { splitParagraphs } from "./paragraphs.ts";

/**
 * A tag such as "[EXTERNAL]". A tag with digits is excluded, because it may be a ticket number that the author added.
 */
const BANNER_TAG = /^\W{0,4}[[【<][\p{Lu}\p{Lo} :!-]{2,40}[\]】>](?!\()\*{0,4} ?/u;
const MIN_HEADER_FIELDS = 3;

/**
 * Removes the preamble from a final. A line can be removed only if it is above all the text that came from the draft.
 */
export function stripPreamble(final: string, draft: string): string {
  const [lines, draftLines] = [final.split("\n"), draft.split("\n")];
  const draftFirstLine = draftLines[0] as string;
  if (lines[0] === draftFirstLine || draftLines.some(isHeading)) return final;
  const draftHasGreeting = mayBeGreeting(draftLines.find((line) => line !== "" && !fieldLabel(line)) ?? "");
  const draftFirstLineIndex = lines.findIndex(
    (line) => line === draftFirstLine || line.replace(BANNER_TAG, "") === draftFirstLine,
  );
  // Removes any banner tag from the start of that line.
  if (draftFirstLineIndex >= 0) lines[draftFirstLineIndex] = draftFirstLine;
  // The opening line is the draft's first line, or the greeting that replaced it.
  const openingLineIndex =
    draftFirstLineIndex < 0 && draftHasGreeting ? findReplacementGreeting(lines, draft) : draftFirstLineIndex;
  if (openingLineIndex < 0) return final;

  const linesAbove = lines.slice(0, openingLineIndex);
  const blocks = splitParagraphs(linesAbove, 0);
  const draftFieldLabels = new Set(draftLines.map(fieldLabel));
  const overlaps = lineOverlaps(blankQuotedLines(linesAbove), draft);
  const opensWithGreeting = draftHasGreeting && isGreetingOrClosing(lines[openingLineIndex] as string);
  // The author may have written something above the opening line. The message then starts at that block.
  const firstMessageBlock = blocks.find(({ start: blockStart, lines: block }, index) => {
    const first = block[0] as string;
    const isQuote = isQuoted(block.at(-1) as string) && (draftHasGreeting || index > 0 || block.some(endsWithColon));
    const leadsIntoQuote = endsWithColon(block.at(-1) as string) && isQuoted(blocks[index + 1]?.lines[0] ?? "");
    if (block.some((_, offset) => overlaps[blockStart + offset]?.isInOtherText)) return true;
    if (isQuote || leadsIntoQuote || BANNER_TAG.test(first)) return false;
    if (
      !draftHasGreeting ||
      block.some((line) => isSubjectLine(line) || (fieldLabel(line) && draftFieldLabels.has(fieldLabel(line))))
    )
      return true;
    return !(fieldLabel(first) || isNotice(first) || (opensWithGreeting && isProse(block.join(" "))));
  });
  const isReplyBelowEarlierMail = draftFirstLineIndex > 0 && startsEarlierMail(blocks[0]?.lines ?? []);
  return lines
    .slice(isReplyBelowEarlierMail ? openingLineIndex : (firstMessageBlock?.start ?? openingLineIndex))
    .join("\n");
}

/** The index of the greeting that replaced the draft's greeting, or -1. */
function findReplacementGreeting(lines: string[], draft: string): number {
  const bodyStart = lineOverlaps(blankQuotedLines(lines), draft).findIndex(({ isInOtherText }) => isInOtherText);
  const index = blankQuotedLines(lines.slice(0, bodyStart + 1)).findIndex(
    (line) => mayBeGreeting(line) && !endsWithColon(line) && !fieldLabel(line) && !BANNER_TAG.test(line),
  );
  // A closing phrase has the same form as a greeting, but a name follows it.
  return index < 0 || isName(lines[index + 1] || lines[index + 2] || "") ? -1 : index;
}

function blankQuotedLines(lines: string[]): string[] {
  return lines.map((line) => (isQuoted(line) ? "" : line));
}

/** Whether a line looks like a notice: it uses horizontal rules, brackets, a warning sign or all capitals. */
function isNotice(line: string): boolean {
  const isAllCaps = /\p{Lu}{4}/u.test(line) && !/[\p{Ll}\p{Lo}\d]/u.test(line);
  return isHorizontalRule(line) || isDashedTitle(line) || isAllCaps || /^(?:[[【⚠]|\*{3})/u.test(line);
}

/**
 * Whether a block is the headers or the attribution line ("On Monday, Anna wrote:") of an earlier mail that is included
 * without ">" markers.
 */
function startsEarlierMail(block: string[]): boolean {
  return block.some(hasDate) && (block.filter(fieldLabel).length >= MIN_HEADER_FIELDS || endsWithColon(block[0] ?? ""));
}

// Strips the thread (the earlier mails that a reply quotes) from a final. An attribution is the line that introduces an
// earlier mail, such as "On Monday, Anna wrote:".

import {
  endsSentence,
  endsWithColon,
  fieldLabel,
  hasDate,
  hasEmailAddress,
  hasTime,
  isCodeFence,
  isDashedTitle,
  isGreetingOrClosing,
  isHeading,
  isHorizontalRule,
  isListItem,
  isName,
  isProse,
  isQuoted,
  lineOverlaps,
} from "./lines.ts";

const MAX_ATTRIBUTION_LINES = 3;
const MAX_HEADER_LINES = 10;
const MAX_ONE_LINE_HEADER_LENGTH = 250;
/** A help desk's "reply above this line" marker, which can appear above or below the reply. */
const REPLY_MARKER = /^#{2}- .{1,200} -#{2}$/;
const MAY_HAVE_THREAD = /^>|^##-|\d[:.h]\d\d|[:：]/m;

/** A final's lines, with what is known about them from the draft. */
interface IndexedMail {
  lines: string[];
  /** Prefix sums: how many of the draft's word bigrams occur above each line. The last entry is the total. */
  draftBigramsAbove: number[];
  /** Prefix sums: how many lines from the draft occur above each line. */
  draftLinesAbove: number[];
  /** The labels of the draft's own "Label: value" lines that have not yet been seen in the final. */
  unseenDraftFieldLabels: Set<string | undefined>;
}

/** Removes the earlier mails that a final quotes. Inline replies between and below quoted lines are kept. */
export function stripThread(final: string, draft: string): string {
  if (!MAY_HAVE_THREAD.test(final)) return final;
  const draftLines = draft.split("\n");
  const mail = indexMail(final, draft);
  const { lines } = mail;
  const draftHasHeadings = draftLines.some(isHeading);
  let unmatchedDraftQuoteCount = draftLines.filter(
    (line, index) => isQuoted(line) && !isQuoted(draftLines[index - 1] ?? ""),
  ).length;
  let reply: string[] = [];
  let [isInCodeBlock, isInThread] = [false, false];

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as string;
    if (isCodeFence(line)) isInCodeBlock = !isInCodeBlock;
    if (isInCodeBlock) reply.push(line);
    else if (isQuoted(line)) {
      const end = endOfQuote(lines, index);
      const quote = lines.slice(index, end);
      const attributionLineCount = countAttributionLinesAbove(mail, index);
      const isAttributed = attributionLineCount > 0 || line.startsWith(">>") || startsWithAttribution(quote);
      const isAtEnd = end === lines.length;
      const looksLikeAuthorsQuotation =
        endsWithColon(lines[previousLineIndex(lines, index)] ?? "") || /^> ?(?:\*\*|\[!|["“])/.test(line);
      if (isMostlyFromDraft(mail, index, end) || (unmatchedDraftQuoteCount > 0 && !isAttributed)) {
        unmatchedDraftQuoteCount--;
        for (const quotedLine of quote) reply.push(quotedLine);
      } else if (isAttributed || isInThread || (isAtEnd && !draftHasHeadings && !looksLikeAuthorsQuotation)) {
        isInThread = true;
        reply.length = Math.max(0, reply.length - attributionLineCount);
        if (isAtEnd) reply = stripTrailingSeparator(reply, draftLines);
      } else for (const quotedLine of quote) reply.push(quotedLine);
      index = end - 1;
    } else if (startsUnquotedThread(mail, index)) {
      reply = stripTrailingSeparator(reply, draftLines);
      break;
    } else if (!REPLY_MARKER.test(line) || hasLineFromDraft(mail, index, index + 1)) reply.push(line);
  }
  return reply
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

function indexMail(final: string, draft: string): IndexedMail {
  const lines = final.split("\n");
  const [draftBigramsAbove, draftLinesAbove] = [[0], [0]];
  for (const { sharedBigrams, isInOtherText } of lineOverlaps(lines, draft)) {
    draftBigramsAbove.push((draftBigramsAbove.at(-1) as number) + (isInOtherText ? sharedBigrams : 0));
    draftLinesAbove.push((draftLinesAbove.at(-1) as number) + Number(isInOtherText));
  }
  return {
    lines,
    draftBigramsAbove,
    draftLinesAbove,
    unseenDraftFieldLabels: new Set(draft.split("\n").map(fieldLabel)),
  };
}

function rangeSum(prefixSums: number[], from: number, to: number): number {
  return (prefixSums[to] as number) - (prefixSums[from] as number);
}

function hasLineFromDraft({ draftLinesAbove }: IndexedMail, from: number, to: number): boolean {
  return rangeSum(draftLinesAbove, from, to) > 0;
}

function isMostlyFromDraft({ lines, draftLinesAbove }: IndexedMail, from: number, to: number): boolean {
  return rangeSum(draftLinesAbove, from, to) * 2 > lines.slice(from, to).filter((line) => /[^>\s]/.test(line)).length;
}

/** The index of the previous line, skipping one blank line. */
function previousLineIndex(lines: string[], index: number): number {
  return lines[index - 1] === "" ? index - 2 : index - 1;
}

/** The index after a quote's last line. Within a quote, even a line such as ">5 items" counts as quoted. */
function endOfQuote(lines: string[], start: number): number {
  let end = start;
  while (lines[end]?.startsWith(">")) end++;
  return end;
}

/**
 * A mail's headers typically have three kinds of value: an email address, a time of day and a date. Returns how many of
 * these kinds the lines contain.
 */
function countHeaderValueKinds(lines: string[]): number {
  return [hasEmailAddress, hasTime, hasDate].filter((has) => lines.some(has)).length;
}

/**
 * Whether a quote begins with its own attribution. Apple Mail puts the attribution or the headers inside the quote.
 */
function startsWithAttribution(quote: string[]): boolean {
  const firstLines = quote.slice(0, MAX_ATTRIBUTION_LINES);
  const fields = firstLines.filter((line) => fieldLabel(line.replace(/^>+ ?/, "")));
  return (firstLines.some(endsWithColon) || fields.length >= 2) && countHeaderValueKinds(firstLines) >= 2;
}

/** The number of attribution lines above a quote, including a blank line after them. */
function countAttributionLinesAbove(mail: IndexedMail, quoteStart: number): number {
  const { lines } = mail;
  const last = previousLineIndex(lines, quoteStart);
  if (last < 0 || isQuoted(lines[last] as string)) return 0;
  let first = last;
  // A mail client wraps a long attribution anywhere, even inside the address.
  for (
    let index = last - 1;
    index > last - MAX_ATTRIBUTION_LINES && mayContinueOnNextLine(lines[index] ?? "");
    index--
  ) {
    if (countHeaderValueKinds(lines.slice(index, index + 1)) > 0 && !hasLineFromDraft(mail, index, index + 1))
      first = index;
  }
  if (hasLineFromDraft(mail, first, last + 1)) return 0;
  const attribution = lines.slice(first, last + 1);
  const lastLine = lines[last] as string;
  const headerValueKindCount = countHeaderValueKinds(attribution);
  if (!endsWithColon(lastLine)) return headerValueKindCount >= 2 && !endsSentence(lastLine) ? quoteStart - first : 0;
  // "Anna wrote:" could be the author's own introduction to a quotation. It counts as an attribution only if it has an
  // email address or both a date and a time, is below the sign-off, or is the first line and has a date or a time.
  const isDatedFirstLine = first === 0 && headerValueKindCount > 0 && hasLineFromDraft(mail, quoteStart, lines.length);
  return headerValueKindCount >= 2 ||
    attribution.some(hasEmailAddress) ||
    isDatedFirstLine ||
    isBelowSignOff(lines, first)
    ? quoteStart - first
    : 0;
}

function isBelowSignOff(lines: string[], index: number): boolean {
  const nameIndex = previousLineIndex(lines, index);
  return (
    nameIndex > 2 &&
    isName(lines[nameIndex] as string) &&
    isGreetingOrClosing(lines[previousLineIndex(lines, nameIndex)] ?? "")
  );
}

/** A full stop after fewer than five letters may end an abbreviation, such as "Oct.", rather than a sentence. */
function mayContinueOnNextLine(line: string): boolean {
  return line !== "" && !isQuoted(line) && !/[!?。]$|\p{L}{5}\.$/u.test(line.slice(-8));
}

/**
 * Whether this line starts the headers or attribution of an earlier mail that has no ">" markers. Such a mail runs to
 * the end of the final.
 */
function startsUnquotedThread(mail: IndexedMail, index: number): boolean {
  const { lines, draftBigramsAbove } = mail;
  if (lines[index] === "") return false;
  const above = lines[previousLineIndex(lines, index)] ?? "";
  const isBelowSeparator = isHorizontalRule(above) || isDashedTitle(above);
  const headerConfidence = fieldLabel(lines[index] as string)
    ? headerConfidenceAt(mail, index, isBelowSeparator)
    : undefined;
  const confidence = headerConfidence ?? attributionConfidenceAt(mail, index, isBelowSeparator);
  if (!confidence) return false;
  // An earlier mail should not contain text from the draft, but it may share a line with the draft, such as a sign-off
  // that the author replaced. So with strong confidence, it is enough that most of the shared text is above this line.
  const draftBigramsBelow = rangeSum(draftBigramsAbove, index, lines.length);
  return (
    draftBigramsBelow === 0 || (confidence === "strong" && draftBigramsBelow < (draftBigramsAbove[index] as number))
  );
}

/** How strongly a line appears to start an earlier mail. Undefined means that it does not. */
type Confidence = "strong" | "weak" | undefined;

function headerConfidenceAt(
  { lines, unseenDraftFieldLabels }: IndexedMail,
  index: number,
  isBelowSeparator: boolean,
): Confidence {
  if (fieldLabel(lines[index - 1] ?? "")) return undefined;
  const window = lines.slice(index, index + MAX_HEADER_LINES);
  const isDoubleSpaced = window[1] === "";
  const candidates = isDoubleSpaced ? window.filter((_, offset) => offset % 2 === 0) : window;
  const end = candidates.findIndex(
    (line, offset) => line === "" || (isDoubleSpaced && offset > 0 && !fieldLabel(line)),
  );
  const block = end < 0 ? candidates : candidates.slice(0, end);
  const fields = block.filter(fieldLabel);
  const above = lines[index - 1] ?? "";
  const isBelowDashedTitle = isDashedTitle(above) && !isHorizontalRule(above);
  // If most labels are in the draft, the block is the draft's own (an itinerary, say), even if its values were edited.
  if (fields.filter((field) => unseenDraftFieldLabels.delete(fieldLabel(field))).length * 2 > fields.length)
    return undefined;
  const [blockHasEmailAddress, blockHasTime, blockHasDate] = [
    block.some(hasEmailAddress),
    block.some(hasTime),
    block.some(hasDate),
  ];
  if (fields.length >= 3 && blockHasEmailAddress && blockHasTime && (blockHasDate || isBelowSeparator)) return "strong";
  if (fields.length >= 3 && isBelowSeparator && blockHasTime && blockHasDate) return "strong";
  if (
    fields.length >= 2 &&
    isBelowSeparator &&
    (blockHasEmailAddress || blockHasTime || blockHasDate || isBelowDashedTitle)
  )
    return "weak";
  const hasBody = index + block.length < lines.length;
  if (hasBody && fields.length >= 3 && countHeaderValueKinds(block) > 0 && isBelowSignOff(lines, index)) return "weak";
  return hasBody && fields.length >= (blockHasEmailAddress ? 3 : 4) && countHeaderValueKinds(block) >= 2
    ? "weak"
    : undefined;
}

function attributionConfidenceAt(mail: IndexedMail, index: number, isBelowSeparator: boolean): Confidence {
  const { lines } = mail;
  const line = lines[index] as string;
  if (!/\p{Nd}/u.test(line)) return undefined;
  // Some phones put the "---- Original message ----" title, the headers and the earlier mail on one line.
  const lineStart = line.slice(0, MAX_ONE_LINE_HEADER_LENGTH);
  if (/^-{4}/.test(line) && countHeaderValueKinds([lineStart]) > 2 && !hasLineFromDraft(mail, index, index + 1))
    return "strong";
  // Lotus Notes summarises a mail in one line, with the date and time between dashes.
  const dateTime = /-{3}(\d[^\n]{8,30}?)-{3}/.exec(lineStart)?.[1] ?? "";
  if (hasDate(dateTime) && hasTime(dateTime) && !hasLineFromDraft(mail, index, index + 1)) return "strong";
  if (!mayContinueOnNextLine(line)) return undefined;
  const end =
    !endsWithColon(line) && lines[index + 1] && endsWithColon(lines[index + 1] as string) ? index + 2 : index + 1;
  const attribution = lines.slice(index, end);
  const headerValueKindCount = countHeaderValueKinds(attribution);
  const next = lines[end] || lines[end + 1];
  if (
    headerValueKindCount < 2 ||
    !next ||
    (headerValueKindCount === 2 && isListItem(next)) ||
    lines.slice(end, end + 3).some(isQuoted) ||
    hasLineFromDraft(mail, index, end)
  )
    return undefined;
  if (endsWithColon(attribution.at(-1) as string) || isDashedTitle(line))
    return headerValueKindCount > 2 ? "strong" : "weak";
  // Help desk software puts a name and a time above each earlier message.
  return isBelowSeparator && !fieldLabel(line) && !isProse(line) ? "weak" : undefined;
}

/** Removes the horizontal rules and "Original message" lines that precede a thread. */
function stripTrailingSeparator(reply: string[], draftLines: string[]): string[] {
  const isSeparator = (line: string): boolean => line === "" || isHorizontalRule(line) || isDashedTitle(line);
  let end = reply.findLastIndex((line) => !isSeparator(line)) + 1;
  const last = reply[end - 1] ?? "";
  // Also remove a title that stands alone, such as "Begin forwarded message:".
  if (endsWithColon(last) && !isProse(last) && !reply[end - 2] && !draftLines.includes(last)) end--;
  // If the draft itself ends with a separator line, that line is kept.
  const draftLastLineIndex = reply.indexOf(draftLines.at(-1) as string, end);
  return reply.slice(0, draftLastLineIndex < 0 ? end : draftLastLineIndex + 1);
}
